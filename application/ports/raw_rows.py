"""The port through which the audit reads stored rows, unpacked but not decoded, trusting none."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from gisrelay.application.ports.work import Job, Urgency
from gisrelay.domain.organisation import Scope
from gisrelay.domain.values import Instant, Stage


class EventRow(NamedTuple):
    """A row of the log, not decoded."""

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
    """The columns of the table `work` that the audit can check."""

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
    """The columns of the table `pauses` that the audit can check."""

    org: str
    house: str
    operation: str
    cause: str
    paused: bytes
    since: Instant
    probe_at: Instant | None
    probe: str | None


class StreamRows(NamedTuple):
    """All the rows that any table holds for one stream.

    `derived` has the rows of each derived table, without the column that names the stream.
    """

    stream: str
    events: Sequence[EventRow]
    vault_rows: Sequence[VaultRow]
    derived: dict[str, list[tuple[Any, ...]]]


class RawRows(Protocol):
    """Reads stored rows. The log's and the vault's values have the right types even if damaged."""

    def events(self, after: int, limit: int) -> Sequence[EventRow]:
        """Return the events that follow a position."""

    def stream(self, stream: str) -> Sequence[EventRow]:
        """Return a stream's events, in the order of their versions."""

    def vault_row(self, ref: str) -> VaultRow | None: ...

    def stream_rows(self) -> Iterator[StreamRows]:
        """Yield the rows of each stream that any table mentions, one stream in memory at a time."""

    def pauses(self) -> Sequence[tuple[Any, ...]]:
        """Return the table of pauses, with the columns of `PauseRow`."""

    def misordered(self) -> Sequence[str]:
        """Return the tables whose rows are not in the order of the events that made them."""

    def miscounted(self, hours: Mapping[tuple[str, int, str], int]) -> Sequence[str]:
        """Return the tables of counters that differ from the rows which they count.

        `hours` has the log's own count of settled records, by organisation, hour and status.
        """
