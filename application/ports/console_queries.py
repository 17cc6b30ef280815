"""The queries behind the operator's pages. None of them costs more as the tables grow."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from gisrelay.application.ports.host_tables import PendingOutcome
from gisrelay.domain.record.events import Status
from gisrelay.domain.values import Instant


class Group(NamedTuple):
    """The records or jobs of one operation that share a cause, in one organisation or in all.

    `cause` is a stored `AttentionCause` or a `JobSuspension`.
    """

    cause: str
    operation: str
    org: str | None = None


class Member(NamedTuple):
    """A record or a job in a group. Members are listed by `org` and then by `position`."""

    org: str
    position: int
    subject: str


class Stretch(NamedTuple):
    """A run of one organisation's records of one operation, in the order of a date and position.

    It begins `after` that date and position, and has only dates before its `end`.
    """

    org: str
    operation: str
    after: tuple[Instant, int]
    end: Instant


class Dated(NamedTuple):
    """A record of a `Stretch`, with its date and position."""

    at: Instant
    position: int
    record: str


class Mark(NamedTuple):
    """A moment in the database, so that an action covers only what an operator was shown.

    `position` is that of the log's last event, and `holds` numbers the latest suspension of a job.
    """

    position: int
    holds: int


class Dues(NamedTuple):
    """Counts one operation's records that are not yet in GIS, and are late or due soon."""

    org: str
    operation: str
    late: int
    soon: int
    earliest: Instant


class ConsoleQueries(Protocol):
    """Reads the counters, and pages through the rows that they count."""

    def mark(self) -> Mark:
        """Return the present moment in the database."""

    def sizes(self, org: str | None) -> Sequence[tuple[Group, int]]:
        """Return each group that has members, with their number, largest first."""

    def sizes_by_org(self) -> Sequence[tuple[Group, int]]:
        """Return each organisation's groups that have members, with their number."""

    def orgs_with_groups(self) -> Sequence[str]:
        """Return the organisations that have members in any group."""

    def needing_attention(self, group: Group, after: Member | None, limit: int) -> Sequence[Member]:
        """Return a page of the records that need attention for the group's cause."""

    def suspended(
        self, group: Group, after: Member | None, limit: int, mark: Mark | None = None
    ) -> Sequence[Member]:
        """Return a page of the jobs that sleep, or are parked, for the group's cause.

        With a `mark`, only jobs that have been suspended ever since that moment are returned.
        """

    def with_status(self, status: Status, stretch: Stretch, limit: int) -> Sequence[Dated]:
        """Return the first records of a stretch that have the status, dated by when they got it."""

    def with_deadline(self, stretch: Stretch, limit: int) -> Sequence[Dated]:
        """Return the first records of a stretch that are not yet in GIS, dated by deadline."""

    def failed_outcomes(
        self, limit: int, org: str | None, after: tuple[str, int] = ("", 0)
    ) -> Sequence[PendingOutcome]:
        """Return the parked outcomes that follow a handler's name and a cursor."""

    def refused_outbox_rows(self, limit: int, org: str | None) -> Sequence[tuple[str, str, str]]:
        """Return the organisation, key and refusal of outbox rows that could not be stored."""

    def dues(self, now: Instant, soon: Instant, org: str | None) -> Sequence[Dues]:
        """Count the records that are late at `now` or due by `soon`, for each operation."""

    def first_due(self, dues: Dues, limit: int) -> Sequence[str]:
        """Return the keys of the records in `dues` that are due earliest."""

    def hours(self, span_seconds: int, org: str | None) -> Sequence[tuple[int, str, int]]:
        """Count records by final status and its hour, over the span up to the last such hour."""

    def orgs_in_house(self, house: str) -> Sequence[str]:
        """Return the organisations that have records in a house."""

    def in_house(self, house: str, org: str, after: int, limit: int) -> Sequence[Member]:
        """Return an organisation's records in a house after that position, oldest first."""

    def keyed(self, key: str, limit: int, org: str | None, *, whole: bool) -> Sequence[str]:
        """Return the records with that key or, unless it is `whole`, one that begins with it."""

    def claiming(self, claim: str, limit: int, org: str | None, *, whole: bool) -> Sequence[str]:
        """Return the records with that claim or, unless it is `whole`, one that begins with it."""
