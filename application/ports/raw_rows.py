"""The database as an auditor sees it: rows as they lie, trusted in nothing."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from gisrelay.application.ports.work import Job, Urgency
from gisrelay.domain.organisation import Scope
from gisrelay.domain.values import Instant, Stage


class EventRow(NamedTuple):
    """A row of the log."""

    position: int
    stream: str
    version: int
    topic: str
    state: bytes


class VaultRow(NamedTuple):
    """A row of the vault."""

    stream: str
    ref: str
    kind: str
    secret: bytes
    content: bytes


class WorkRow(NamedTuple):
    """What the columns of `work` should hold, as far as they can be checked."""

    org: str
    house: str
    operation: str
    due_at: Instant
    urgency: Urgency
    needs: Stage | None
    batch_limit: int | None
    batch: str
    deadline: Instant | None
    awaited: str | None
    leased_until: Instant | None
    failures: int
    traceback: str | None
    holdup: str | None
    held_operation: str | None

    def job(self, subject: str) -> Job:
        """Return the job that the row stands for."""
        return Job(subject, Scope(*self[:3]), *self[3:9])


class PauseRow(NamedTuple):
    """What the columns of `pauses` should hold, as far as they can be checked."""

    org: str
    house: str
    operation: str
    cause: str
    paused: bytes
    since: Instant
    probe_at: Instant | None
    probe: str | None


class StreamRows(NamedTuple):
    """All that any table holds under one stream. `derived` has the rows by table, less that id."""

    stream: str
    events: Sequence[EventRow]
    vault_rows: Sequence[VaultRow]
    derived: dict[str, list[tuple[Any, ...]]]


class RawRows(Protocol):
    """Whatever has been done to the tables, values come back in the right types."""

    def events(self, after: int, limit: int) -> Sequence[EventRow]:
        """The events that follow a position."""

    def stream(self, stream: str) -> Sequence[EventRow]: ...

    def vault_row(self, ref: str) -> VaultRow | None: ...

    def stream_rows(self) -> Iterator[StreamRows]:
        """One for each id that any table mentions. Memory holds one at a time."""

    def pauses(self) -> Sequence[tuple[Any, ...]]:
        """Return the table of pauses, with the columns of `PauseRow`."""

    def misordered(self) -> Sequence[str]:
        """Return the tables whose rows are not in the order of the events that made them."""

    def miscounted(self, hours: Mapping[tuple[int, str], int]) -> Sequence[str]:
        """The tables of counters that differ from what they count. `hours` are the log's."""
