"""The tables that serve a host. They are not derived from the log."""

from collections.abc import Collection, Sequence
from typing import NamedTuple, Protocol

from gisrelay.domain.values import Instant, Ref


class Progress(NamedTuple):
    """A handler has taken, or owes, every outcome up to `cursor`."""

    name: str
    cursor: int = 0
    worker: str | None = None
    leased_until: Instant | None = None


class PendingOutcome(NamedTuple):
    """An outcome that a handler is yet to take. With a `traceback`, it is parked.

    Of a record's, only the first is ever due.
    """

    handler: str
    cursor: int
    record: str
    failures: int = 0
    due_at: Instant | None = None
    traceback: Ref | None = None

    @property
    def subject(self) -> str:
        """Its name for an operator."""
        return f"handler:{self.handler}:{self.cursor}"


class Handlers(Protocol):
    """The host's handlers of outcomes, by name."""

    def all(self) -> Sequence[Progress]: ...

    def progress(self, name: str) -> Progress: ...

    def put(self, progress: Progress) -> None: ...

    def put_pending(self, pending: PendingOutcome) -> None: ...

    def clear(self, pending: PendingOutcome) -> None: ...

    def pending_for(self, records: Collection[str]) -> Sequence[PendingOutcome]:
        """By any handler, in order."""

    def due(self, name: str, now: Instant, limit: int) -> Sequence[PendingOutcome]: ...

    def owe(self, pending: PendingOutcome) -> None: ...  # OLD NAME

    def owed_for(self, records: Collection[str]) -> Sequence[PendingOutcome]: ...  # OLD NAME

    def next_due_at(self, name: str) -> Instant | None: ...

    def parked(self) -> Sequence[PendingOutcome]: ...


class OutboxRow(NamedTuple):
    """A record that a host has committed. With a `refusal`, it could not be stored."""

    position: int
    org: str
    operation: str
    key: str
    submission: bytes
    refusal: str | None

    @property
    def subject(self) -> str:
        """Its name for an operator."""
        return f"outbox:{self.position}"


class Outbox(Protocol):
    """What hosts have submitted in their own transactions."""

    def identity(self) -> str:
        """Tells this database from any other."""

    def waiting_orgs(self) -> Sequence[str]: ...

    def count_waiting(self, org: str | None) -> int: ...

    def waiting(self, orgs: Collection[str], limit: int, limit_bytes: int) -> Sequence[OutboxRow]:
        """The oldest of each organisation in equal shares, and at least one if there is any."""

    def refused(self) -> Sequence[OutboxRow]:
        """Without their submissions."""

    def set_refusal(self, position: int, refusal: str | None) -> None: ...

    def remove(self, position: int) -> None: ...
