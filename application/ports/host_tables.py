"""The ports of the tables that serve a host: handlers and the outbox. Neither is in the log."""

from collections.abc import Collection, Sequence
from typing import NamedTuple, Protocol

from gisrelay.domain.values import Instant, Ref


class Progress(NamedTuple):
    """How far a handler has come. Each outcome up to `cursor` is handled, or is pending."""

    name: str
    cursor: int = 0
    worker: str | None = None
    leased_until: Instant | None = None


class PendingOutcome(NamedTuple):
    """An outcome that a handler has yet to take. With a `traceback`, it is parked.

    Only the first of a record's pending outcomes is ever due, so that they stay in order.
    """

    handler: str
    cursor: int
    record: str
    failures: int = 0
    due_at: Instant | None = None
    traceback: Ref | None = None

    @property
    def subject(self) -> str:
        """The name by which an operator refers to this outcome."""
        return f"handler:{self.handler}:{self.cursor}"


class Handlers(Protocol):
    """Keeps each handler's progress, and the backlog of its pending outcomes."""

    def all(self) -> Sequence[Progress]: ...

    def progress(self, name: str) -> Progress:
        """Return a handler's progress. A new handler starts at cursor 0."""

    def put(self, progress: Progress) -> None: ...

    def put_pending(self, pending: PendingOutcome) -> None:
        """Add an outcome to the backlog, or update its failures and due time."""

    def clear(self, pending: PendingOutcome) -> None:
        """Remove an outcome from the backlog."""

    def pending_for(self, records: Collection[str]) -> Sequence[PendingOutcome]:
        """Return those records' pending outcomes, ordered by handler and cursor."""

    def due(self, name: str, now: Instant, limit: int) -> Sequence[PendingOutcome]:
        """Return the handler's pending outcomes whose time has come, earliest first."""

    def next_due_at(self, name: str) -> Instant | None: ...

    def parked(self) -> Sequence[PendingOutcome]: ...

    def count_parked(self) -> int: ...


class OutboxRow(NamedTuple):
    """A record that a host committed in its own transaction.

    With a `refusal`, it was not stored.
    """

    position: int
    org: str
    operation: str
    key: str
    submission: bytes
    refusal: str | None

    @property
    def subject(self) -> str:
        """The name by which an operator refers to this row."""
        return f"outbox:{self.position}"


class Outbox(Protocol):
    """Holds what hosts have submitted in their own transactions, until a worker stores it."""

    def identity(self) -> str:
        """Return the random id that tells this database from any other."""

    def waiting_orgs(self) -> Sequence[str]: ...

    def count_waiting(self, org: str | None) -> int: ...

    def waiting(self, orgs: Collection[str], limit: int, limit_bytes: int) -> Sequence[OutboxRow]:
        """Return each organisation's oldest rows in equal shares, and at least one if any waits."""

    def refused(self) -> Sequence[OutboxRow]:
        """Return the rows that could not be stored, without their submissions."""

    def count_refused(self) -> int: ...

    def set_refusal(self, position: int, refusal: str | None) -> None:
        """Mark a row as refused, or with None let it wait again."""

    def remove(self, position: int) -> None: ...
