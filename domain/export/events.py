"""The events of an export. Their names, fields and enum values are stored, and must not change."""

from dataclasses import dataclass
from enum import StrEnum
from typing import TypeAlias

from gisrelay.domain.values import Instant, Ref

Cursor: TypeAlias = tuple[tuple[str, str], ...]
"""The fields that ask for a later page."""


class Purpose(StrEnum):
    """Who wants an export's rows: the host, the books, a feed, the directory, or a comparison."""

    HOST = "host"
    BOOK = "book"
    INCOMING = "incoming"
    DIRECTORY = "directory"  # for `orgs`, `houses` or `book`
    SURVEY = "survey"  # for `diff` or `pull`
    SCHEDULED = "scheduled"  # for a round of comparisons
    CONTROL = "control"  # for the control check
    BY_DATE = "by date"  # for the snapshots or read-backs of many records

    @property
    def compares(self) -> bool:
        """Whether a recipe reads the rows, to compare them with our records."""
        return self in (Purpose.SURVEY, Purpose.SCHEDULED, Purpose.CONTROL)


@dataclass(frozen=True, slots=True)
class Ordered:
    """An export was ordered, with the query `content`.

    A `linked` query has references to follow. Any export but the host's has a `name`. A feed's
    round ends on a `day`, and a control check is about a `record`.
    """

    org: str
    operation: str
    purpose: Purpose
    content: Ref
    linked: bool = False
    name: str = ""
    day: str = ""
    not_before: Instant = 0
    house: str = ""  # set so that missing rights to this house pause no other
    record: str | None = None
    optional: bool = False  # there is another way to its rows, so a refusal pauses nothing
    earlier_tries: int = 0  # exports in a row that failed before this one


@dataclass(frozen=True, slots=True)
class Linked:
    """The query's references were replaced by GIS's ids, and `content` is the result."""

    content: Ref


@dataclass(frozen=True, slots=True)
class PageOrdered:
    """A message was made to ask for the export's next page."""

    message: str


@dataclass(frozen=True, slots=True)
class PageFailed:
    """The page's message failed, hung or was partial, and none of its rows count."""

    message: str


@dataclass(frozen=True, slots=True)
class PageRead:
    """A whole page was stored. `cursor` asks for the next page, if there is one.

    For a feed, `rows` counts only the new rows, and the page `repeats` if it has others too.
    """

    message: str
    rows: int
    page: Ref | None
    cursor: Cursor = ()
    repeats: bool = False


@dataclass(frozen=True, slots=True)
class Ended:
    """The export ended: after its last page, or early with `errors`.

    If the errors are `transient`, another export may do better.
    """

    errors: Ref | None = None
    transient: bool = False


@dataclass(frozen=True, slots=True)
class Dropped:
    """The export's query and rows were deleted from the vault."""

    pieces: tuple[Ref, ...]


Event: TypeAlias = Ordered | Linked | PageOrdered | PageFailed | PageRead | Ended | Dropped
