"""The ports of the job table, `work`, and of the pauses that hold its jobs back.

The job table has four roles: `Work`, `DueJobs`, `Leases` and `Parking`.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import IntEnum, StrEnum
from typing import NamedTuple, Protocol

from gisrelay.domain.organisation import Cause, Paused, Scope
from gisrelay.domain.replies import Failure
from gisrelay.domain.values import Instant, Ref, Stage


class Urgency(IntEnum):
    """How much a job counts when a worker decides whether it is idle."""

    PRESSING = 0
    FOLLOW_UP = 1  # a recheck or a probe that has begun
    ROUTINE = 2  # a recheck that has not begun


class Rank(IntEnum):
    """The order of an organisation's due jobs. Begun work goes before new reading."""

    CALL = 0  # the next call of a message that exists already
    NEXT_STEP = 1  # of an upload, or of a record that needs no more reading before it
    RECHECK = 2
    NEW_READING = 3  # a snapshot, the linking before it, or a page of an export
    BACKGROUND = 4  # a scheduled comparison


EVERY_EXPORT = "exports"
"""The `batch` of the jobs that read for an export, and the focus of a worker that runs them all."""


class Job(NamedTuple):
    """A row of the job table: what is to be done next for a stream, and when.

    `subject` is the stream. A message's job is its next call, and any other job says what it
    `needs`. Records with the same scope and `batch` can share a message. Jobs with a `deadline` go
    first.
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
        """The job's place among due jobs of equal deadline.

        The table's indexes repeat it in SQL.
        """
        if self.urgency is Urgency.ROUTINE:
            return Rank.RECHECK
        if self.needs is None:
            return Rank.CALL
        if self.needs is Stage.COMPARE:
            return Rank.BACKGROUND
        is_new = self.needs in (Stage.LINK, Stage.READ, Stage.EXPORT)
        return Rank.NEW_READING if is_new else Rank.NEXT_STEP

    @property
    def own_operation(self) -> str:
        """The operation of the job's own subject.

        A record that is to be read has the export as its scope, and its own operation in `batch`.
        """
        is_read = self.needs in (Stage.READ, Stage.CHECK)
        return self.batch.partition(" ")[0] if is_read else self.scope.operation


class Search(NamedTuple):
    """Which due jobs are wanted, and in what order."""

    ranks: Sequence[Rank] = tuple(Rank)
    by_deadline: bool = True
    may_read: bool = True  # if not, snapshots, read-backs and comparisons are passed over
    only: str | None = None  # the one subject that may run, or `EVERY_EXPORT`
    oldest_in: Scope | None = None  # only the jobs of this scope, ordered by age alone


class JobSuspension(StrEnum):
    """Why a job is not running although it is due: what it sleeps for, or that it is parked.

    It is stored in the column `holdup`, and is not in the log. `AttentionCause` says instead why a
    record needs attention, which follows from its events.
    """

    RECORD = "record"  # a parent, named by the host's key
    PLACE = "place"  # a row in GIS, named by its natural key
    BOOK = "book"
    UPLOAD = "upload"
    PARKED = "parked"


@dataclass(frozen=True, slots=True)
class Awaited:
    """What a sleeping job waits for: a record by its key or natural key, a book, or an upload.

    Or it waits for the `reading` by date with that name, which is counted as a book is.
    """

    operation: str | None = None
    key: str | None = None
    natural_key: str | None = None
    book: str | None = None
    upload: str | None = None
    reading: str | None = None

    @property
    def suspension(self) -> JobSuspension:
        """The kind of thing that is awaited. Unlike a key, it is not personal."""
        if self.upload or self.book or self.reading:
            return JobSuspension.UPLOAD if self.upload else JobSuspension.BOOK
        return JobSuspension.PLACE if self.natural_key else JobSuspension.RECORD


@dataclass(frozen=True, slots=True)
class Arrival:
    """The outcome of a call to GIS, stored but not yet decided on."""

    version: int
    begun_at: Instant
    status: int
    failure: Failure | None
    reason: str
    reply: Ref | None
    poll: Ref | None


@dataclass(frozen=True, slots=True)
class Parked:
    """A job that kept failing, and is set aside until an operator lets it run again."""

    subject: str
    scope: Scope
    failures: int
    traceback: Ref


class DueJobs(Protocol):
    """Finds the jobs that may run, for the supervisor to choose from."""

    def orgs(self, due_by: Instant) -> Sequence[str]:
        """Return the organisations that have a job which is awake and due by that time."""

    def due(
        self, org: str, now: Instant, horizon: Instant, *, limit: int, search: Search = ...
    ) -> Sequence[Job]:
        """Return jobs that no lease, pause or parking holds back: by deadline, rank and age.

        Routine jobs and probes count as due only up to `horizon`.
        """

    def first_of_each(self, orgs: Sequence[str], now: Instant, horizon: Instant) -> Sequence[Job]:
        """Return the job that `due` would give first for each organisation, in a few queries.

        An organisation whose jobs have deadlines is left out.
        """

    def due_after(self, pressing: Instant, routine: Instant, limit: int) -> Sequence[Job]:
        """Return routine jobs that are due after `routine`, and others due after `pressing`."""

    def is_unchanged(self, job: Job) -> bool:
        """Return whether the table still holds exactly this job, neither asleep nor parked."""

    def alike(self, job: Job, now: Instant, limit: int) -> Sequence[str]:
        """Return the due records that can share a message with the job's, by deadline and age.

        One that waits out a lease is not due, or it could fill the batch and shut the job out.
        """

    def in_any_house(self, job: Job, batch: str, now: Instant, limit: int) -> Sequence[str]:
        """Return the due records like the job's in any house that no pause holds back.

        Their own batch begins with `batch`. In all else it is as `alike`.
        """

    def next_change(self, now: Instant) -> Instant | None:
        """Return the next time at which a job or a probe falls due, or a lease ends."""

    def has_unpaused(self, urgency: Urgency, only: str | None = None) -> bool:
        """Return whether a job at least that urgent is free to run, now or later.

        A pause's probe counts as a follow-up. `only` narrows the question as in a `Search`.
        """

    def has_any(self, scope: Scope, urgency: Urgency) -> bool:
        """Return whether the scope has a job at least that urgent, which could serve as a probe."""


class Leases(Protocol):
    """Says which worker is running each job, and keeps the answer to the job's call."""

    def lease(self, subject: str, worker: str, until: Instant) -> None:
        """Reserve a job for a worker until that time."""

    def renew(self, subjects: Collection[str], worker: str, until: Instant) -> None:
        """Move the end of those leases that the worker still holds."""

    def release(self, subject: str) -> None:
        """Clear a job's lease, arrival and failures, after it has run without failing."""

    def holder(self, subject: str) -> str | None:
        """Return the worker that leased the job, even if the lease has run out."""

    def leased_after(self, moment: Instant) -> Sequence[tuple[str, str]]:
        """Return the subject and the worker of each lease that ends after that moment."""

    def arrival(self, subject: str) -> Arrival | None:
        """Return the job's answer from GIS, if one is stored and not yet decided on."""

    def put_arrival(self, subject: str, arrival: Arrival) -> None:
        """Store an answer, so that it is not lost if the worker dies before deciding on it."""


class Parking(Protocol):
    """Counts each job's failures, and sets aside the jobs that keep failing."""

    def failures(self, subject: str) -> int:
        """Return how many times in a row the job has failed."""

    def set_back(self, subject: str, due_at: Instant, traceback: Ref | None) -> None:
        """Count a failure, end the lease and set the next try. With a traceback, park the job."""

    def unpark(self, subject: str) -> None:
        """Let a parked job run again, with no failures counted."""

    def is_parked(self, subject: str) -> bool: ...

    def parked(self) -> Sequence[Parked]:
        """Return every parked job, oldest first."""


class Work(Protocol):
    """Adds and removes jobs, puts them to sleep and wakes them."""

    def put(self, job: Job) -> None:
        """Add or reschedule a job, and wake it. Its lease, arrival and failures are kept."""

    def remove(self, subject: str) -> None: ...

    def prefetch(self, subjects: Collection[str]) -> None:
        """Read those subjects' jobs at once, so that changing each of them costs no query."""

    def exists(self, subject: str) -> bool: ...

    def messages(self, org: str, operation: str) -> Sequence[str]:
        """Return the organisation's messages of that operation which have a call still to make."""

    def operations(self) -> Sequence[str]:
        """Return the name of every operation that has a job."""

    def sleep(self, subject: str, awaited: Awaited) -> None:
        """Suspend a job until `wake` is called with the same `awaited`."""

    def wake(self, org: str, awaited: Awaited) -> None:
        """Resume the organisation's jobs that sleep for exactly that."""

    def awaited(self, subject: str) -> Awaited | None:
        """Return what the job sleeps for, or None if it is awake."""

    def sleepers(self, org: str | None) -> Sequence[tuple[str, str, int]]:
        """Count the sleeping jobs by organisation and operation."""


@dataclass(frozen=True, slots=True)
class Pause:
    """A pause that is in force. `probe` is the one message that may pass, to test for its end."""

    paused: Paused
    since: Instant
    probe_at: Instant | None
    probes: int = 0
    probe: str | None = None


class Pauses(Protocol):
    """The pauses in force, and the streams that record them."""

    def all(self) -> Sequence[Pause]: ...

    def put(self, pause: Pause) -> None:
        """Add a pause, or replace the one with the same scope and cause."""

    def remove(self, scope: Scope, cause: Cause) -> None: ...

    def stream(self, org: str) -> str | None:
        """Return the stream of an organisation's pauses, if it has ever been paused."""

    def put_stream(self, org: str, stream: str) -> None: ...
