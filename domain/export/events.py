"""What can happen to an export. Names and fields are a storage contract."""

from dataclasses import dataclass
from enum import StrEnum
from typing import TypeAlias

from gisrelay.domain.values import Instant, Ref

Cursor: TypeAlias = tuple[tuple[str, str], ...]
"""The fields that ask for a later page."""


class Purpose(StrEnum):
    """Who wants the rows."""

    HOST = "host"
    BOOK = "book"
    INCOMING = "incoming"


@dataclass(frozen=True, slots=True)
class Ordered:
    """`content` is the query. A book or a feed has a `name`, and a feed's round ends on a `day`."""

    org: str
    operation: str
    purpose: Purpose
    content: Ref
    linked: bool = False
    name: str = ""
    day: str = ""
    not_before: Instant = 0
    house: str = ""  # whose missing rights are to pause no other


@dataclass(frozen=True, slots=True)
class Linked:
    """The query's references were followed, and this is what will be asked."""

    content: Ref


@dataclass(frozen=True, slots=True)
class PageOrdered:
    """That message asks for the next page."""

    message: str


@dataclass(frozen=True, slots=True)
class PageFailed:
    """The message failed, hung or was partial, and none of its rows count."""

    message: str


@dataclass(frozen=True, slots=True)
class PageRead:
    """A whole page, with the way to the next one if there is any.

    Of a feed's page, `rows` are the new ones. It `repeats` if it has others too.
    """

    message: str
    rows: int
    page: Ref | None
    cursor: Cursor = ()
    repeats: bool = False


@dataclass(frozen=True, slots=True)
class Ended:
    """No more pages will be asked for. Without `errors`, there were no more."""

    errors: Ref | None = None
    transient: bool = False


@dataclass(frozen=True, slots=True)
class Dropped:
    """The query and the rows are gone from the vault."""

    pieces: tuple[Ref, ...]


Event: TypeAlias = Ordered | Linked | PageOrdered | PageFailed | PageRead | Ended | Dropped
