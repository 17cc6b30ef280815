"""What an operator asks of the database. No answer costs more as the tables grow."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from gisrelay.domain.values import Instant


class Group(NamedTuple):
    """What is held up by one cause, in one organisation or in all."""

    cause: str
    operation: str
    org: str | None = None


class Member(NamedTuple):
    """A record, or another job, in a group. They are listed by `org` and `position`."""

    org: str
    position: int
    subject: str


class Mark(NamedTuple):
    """A moment in the database: its last event, and the last time that a job was held up."""

    position: int
    holds: int


class Dues(NamedTuple):
    """The records of one operation that are not yet in GIS, and are due."""

    org: str
    operation: str
    late: int
    soon: int
    earliest: Instant


class ConsoleQueries(Protocol):
    """Reads the counters, and pages through what they count."""

    def mark(self) -> Mark: ...

    def sizes(self, org: str | None) -> Sequence[tuple[Group, int]]:
        """Each group that has members, and how many."""

    def needing_attention(self, group: Group, after: Member | None, limit: int) -> Sequence[Member]:
        """The records that the log gives that cause."""

    def suspended(
        self, group: Group, after: Member | None, limit: int, mark: Mark | None = None
    ) -> Sequence[Member]:
        """The jobs that sleep, or are parked, for that cause; with a `mark`, ever since then."""

    def failed_outcomes(self, limit: int) -> Sequence[tuple[str, str]]:
        """Those that a handler has parked: its name, and the record."""

    def refused_outbox_rows(self, limit: int) -> Sequence[tuple[str, str, str]]:
        """Refused rows of the outbox: organisation, key and cause."""

    def dues(self, now: Instant, soon: Instant, org: str | None) -> Sequence[Dues]: ...

    def first_due(self, dues: Dues, limit: int) -> Sequence[str]:
        """The keys of those that are due earliest."""

    def hours(self, span_seconds: int) -> Sequence[tuple[int, str, int]]:
        """Items by the hour and status that they settled in, back from the last such hour."""

    def in_house(self, house: str, after: int, limit: int) -> Sequence[Member]:
        """The house's records past that position, oldest first."""

    def keyed_like(self, prefix: str, limit: int) -> Sequence[str]:
        """The records whose keys begin so, in the order of their keys."""

    troubled, held, refused_posts = needing_attention, suspended, refused_outbox_rows  # OLD NAME
