"""The files of records that operators hand in through the console, and what became of each."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple, Protocol

from gisrelay.domain.record.events import Status
from gisrelay.domain.values import Instant


class Stage(StrEnum):
    """How far an input file has got."""

    DRAFT = "draft"  # it waits to be confirmed
    SUBMITTING = "submitting"  # a process is storing its records, or was until it died
    SUBMITTED = "submitted"


class Part(StrEnum):
    """A large or personal piece of an input file, which is stored and deleted by itself."""

    CONTENT = "content"  # the file's own bytes
    REPORT = "report"
    REFUSED = "refused"  # the refused rows, to give back
    STORED = "stored"  # a bit for each line that has been stored, until all have
    LISTS = "lists"  # a workbook's lists for look-up, which name nobody


@dataclass(frozen=True, slots=True)
class InputFile:
    """A file of records that an operator has handed in. Only its `name` may be a resident's.

    `org` was chosen for the rows that name none, and `orgs` are all those that the file is about.
    It `has_strays` while some row may be about another. Each preview has a new `revision`, and
    is made under an operator's `limit` to some organisations, or none. The process that stores the
    records is the `holder`. After an erasure the file `is_purged`.
    """

    id: str
    name: str
    size_bytes: int
    added_by: str
    added_at: Instant
    expires_at: Instant
    limit: tuple[str, ...] | None = None
    org: str = ""
    orgs: tuple[str, ...] = ()
    has_strays: bool = True
    operation: str = ""
    revision: str = ""
    stage: Stage = Stage.DRAFT
    holder: str = ""
    held_until: Instant = 0
    confirmed_by: str = ""
    confirmed_at: Instant = 0
    records: int = 0  # how many it has, the refused ones too
    refused: int = 0
    is_purged: bool = False

    @property
    def has_lost_rows(self) -> bool:
        """Whether an erasure has deleted rows of the file that never became records."""
        return self.is_purged and (self.refused > 0 or self.stage is not Stage.SUBMITTED)


class FileRecord(NamedTuple):
    """A record of a confirmed file, at its `place` there. `cells` has its rows, until erased."""

    record: str
    item: int
    place: int
    is_new: bool
    cells: bytes | None


class StatusCount(NamedTuple):
    """How many of a file's records have a status, and how many of those the file changed."""

    records: int
    new: int


class InputFiles(Protocol):
    """The tables of input files and of remembered columns. They are not derived from the log.

    A record's status here is that of the file's own version: `SUPERSEDED` once a later one has
    come, and None once it is erased.
    """

    def get(self, file: str) -> InputFile | None: ...

    def put(self, file: InputFile) -> None: ...

    def remove(self, file: str) -> None:
        """Delete a file with all that is kept of it."""

    def recent(
        self, org: str | None, before: int, now: Instant, limit: int
    ) -> Sequence[tuple[int, InputFile]]:
        """Return the unexpired files before a position, newest first, each with its position."""

    def all(self) -> Sequence[InputFile]: ...

    def expired(self, now: Instant, limit: int) -> Sequence[str]:
        """Return the files whose time is up."""

    def part(self, file: str, part: Part) -> bytes | None: ...

    def put_part(self, file: str, part: Part, content: bytes | None) -> None:
        """Store a part in place of the earlier one, or with None delete it."""

    def put_record(self, file: str, record: FileRecord) -> None:
        """Note a record of the file. One that is not new leaves an earlier note as it is."""

    def tallies(self, file: str) -> Mapping[Status | None, StatusCount]:
        """Count the file's records by status."""

    def records(self, file: str, status: Status, after: int, limit: int) -> Iterator[FileRecord]:
        """Yield the records with that status which follow a place, in the file's order."""

    def erase_cells(self, records: Collection[str]) -> set[str]:
        """Delete the rows of those records, and return the files that had any of them."""

    def columns(self, org: str) -> Mapping[str, Mapping[str, str]]:
        """Return by operation what an organisation's own headings are remembered to mean."""

    def put_columns(self, org: str, operation: str, meanings: Mapping[str, str]) -> None: ...
