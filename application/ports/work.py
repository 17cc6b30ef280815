"""The due-time table, and the pauses that hold its jobs back."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import IntEnum, StrEnum
from typing import NamedTuple, Protocol

from gisrelay.domain.organisation import Cause, Paused, Scope
from gisrelay.domain.replies import Failure
from gisrelay.domain.values import Instant, Ref, Stage


class Urgency(IntEnum):
    """How a job bears on being idle."""

    PRESSING = 0
    FOLLOW_UP = 1  # a recheck or a probe that has begun
    ROUTINE = 2  # a recheck that has not


class Rank(IntEnum):
    """Which of an organisation's due jobs goes first: begun work before new reading."""

    CALL = 0  # of a message that has been made
    NEXT_STEP = 1  # of a record that has been read, or needs no reading; or of an upload
    RECHECK = 2
    NEW_READING = 3  # a snapshot, or a page of an export


class Job(NamedTuple):
    """A row of the due-time table: a message's next call, or what another subject `needs`.

    Records with one scope and `batch` can share a message. Jobs with a `deadline` go first.
    """

    subject: str
    scope: Scope
    due_at: Instant
    urgency: Urgency = Urgency.PRESSING
    needs: Stage | None = None
    batch_limit: int | None = None
    batch: str = ""
    deadline: Instant | None = None

    @property
    def rank(self) -> Rank:
        """Its place among due jobs of equal deadline. The table's indexes say the same in SQL."""
        if self.urgency is Urgency.ROUTINE:
            return Rank.RECHECK
        if self.needs is None:
            return Rank.CALL
        return Rank.NEW_READING if self.needs in (Stage.READ, Stage.EXPORT) else Rank.NEXT_STEP

    @property
    def own_operation(self) -> str:
        """A record that is to be read has the export as its scope, and its own in `batch`."""
        is_read = self.needs in (Stage.READ, Stage.CHECK)
        return self.batch.partition(" ")[0] if is_read else self.scope.operation


class Search(NamedTuple):
    """Which due jobs are wanted, and in what order."""

    ranks: Sequence[Rank] = tuple(Rank)
    by_deadline: bool = True
    may_read: bool = True  # if not, snapshots and read-backs are passed over
    only: str | None = None  # the one subject that may run
    oldest_in: Scope | None = None  # the jobs of this scope alone, and by age alone


class Holdup(StrEnum):
    """Why a job counts for nothing: what it sleeps for, or that it is parked."""

    RECORD = "record"
    PLACE = "place"
    BOOK = "book"
    UPLOAD = "upload"
    PARKED = "parked"


@dataclass(frozen=True, slots=True)
class Awaited:
    """What a sleeping job waits for: a record by its key or natural key, a book, a file."""

    operation: str | None = None
    key: str | None = None
    natural_key: str | None = None
    book: str | None = None
    upload: str | None = None

    @property
    def holdup(self) -> Holdup:
        """Its kind, which names nothing personal."""
        if self.upload or self.book:
            return Holdup.UPLOAD if self.upload else Holdup.BOOK
        return Holdup.PLACE if self.natural_key else Holdup.RECORD


@dataclass(frozen=True, slots=True)
class Arrival:
    """An answer that is stored and not yet decided on."""

    version: int
    begun_at: Instant
    status: int
    failure: Failure | None
    reason: str
    reply: Ref | None
    poll: Ref | None


@dataclass(frozen=True, slots=True)
class Parked:
    """A job that was set aside."""

    subject: str
    scope: Scope
    failures: int
    traceback: Ref


class Work(Protocol):
    """The due-time table. `horizon` bounds which routine jobs and probes count as due."""

    def put(self, job: Job) -> None:
        """Add or reschedule a job, keeping its lease, arrival and failures. That wakes it."""

    def sleep(self, subject: str, awaited: Awaited) -> None:
        """Let a job count for nothing until it is woken."""

    def wake(self, org: str, awaited: Awaited) -> None: ...

    def awaited(self, subject: str) -> Awaited | None: ...

    def sleepers(self, org: str | None) -> Sequence[tuple[str, str, int]]:
        """How many jobs sleep, by organisation and operation."""

    def operations(self) -> Sequence[str]:
        """Those that any job is of."""

    def remove(self, subject: str) -> None: ...

    def exists(self, subject: str) -> bool: ...

    def orgs(self, due_by: Instant) -> Sequence[str]:
        """The organisations with a job whose time has come by then."""

    def due(
        self, org: str, now: Instant, horizon: Instant, *, limit: int, search: Search = ...
    ) -> Sequence[Job]:
        """Return jobs that no lease, pause or parking holds back: by deadline, rank and age."""

    def due_after(self, pressing: Instant, routine: Instant, limit: int) -> Sequence[Job]:
        """Return routine jobs that are due after `routine`, and others due after `pressing`."""

    def leased_after(self, moment: Instant) -> Sequence[tuple[str, str]]:
        """Return the subject and the worker of each lease that ends after that moment."""

    def is_unchanged(self, job: Job) -> bool:
        """Whether the job still stands as it did, and is awake."""

    def alike(self, job: Job, now: Instant, limit: int) -> Sequence[str]:
        """The due records that can share a message with the job's record, oldest first."""

    def next_change(self, now: Instant) -> Instant | None:
        """The next time at which a job or a probe falls due, or a lease ends."""

    def has_unpaused(self, urgency: Urgency, only: str | None = None) -> bool:
        """Whether a job that urgent is free to run, now or later. A probe is a follow-up."""

    def has_any(self, scope: Scope, urgency: Urgency) -> bool:
        """Whether a job that urgent in the scope could serve as a probe, now or later."""

    def lease(self, subject: str, worker: str, until: Instant) -> None: ...

    def renew(self, subjects: Collection[str], worker: str, until: Instant) -> None:
        """Move the end of those leases that the worker still holds."""

    def holder(self, subject: str) -> str | None: ...

    def arrival(self, subject: str) -> Arrival | None: ...

    def put_arrival(self, subject: str, arrival: Arrival) -> None: ...

    def release(self, subject: str) -> None:
        """End a good turn: clear the lease, the arrival and the failures."""

    def failures(self, subject: str) -> int: ...

    def set_back(self, subject: str, due_at: Instant, traceback: Ref | None) -> None:
        """Count a failed turn and end the lease. With a traceback, park the job."""

    def unpark(self, subject: str) -> None: ...

    def is_parked(self, subject: str) -> bool: ...

    def parked(self) -> Sequence[Parked]: ...


@dataclass(frozen=True, slots=True)
class Pause:
    """A pause in force. `probe` is the message that it lets through."""

    paused: Paused
    since: Instant
    probe_at: Instant | None
    probes: int = 0
    probe: str | None = None


class Pauses(Protocol):
    """The pauses in force, and the streams that record them."""

    def all(self) -> Sequence[Pause]: ...

    def put(self, pause: Pause) -> None: ...

    def remove(self, scope: Scope, cause: Cause) -> None: ...

    def stream(self, org: str) -> str | None: ...

    def put_stream(self, org: str, stream: str) -> None: ...
