"""The database as the actors see it: the log, the vault, and tables derived from those."""

from collections.abc import Callable, Collection, Container, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from enum import IntEnum, StrEnum
from typing import NamedTuple, Protocol, TypeVar

from gisrelay.actors.aggregates import AnyEvent
from gisrelay.actors.ports.archive import Archive
from gisrelay.actors.ports.hosting import Handlers, Outbox, Workers
from gisrelay.actors.ports.oversight import Oversight
from gisrelay.domain.export.events import Purpose
from gisrelay.domain.incoming import Feed
from gisrelay.domain.organisation import Cause, Paused, Scope
from gisrelay.domain.record import events as record_events
from gisrelay.domain.record.events import Finding, Settled, Status
from gisrelay.domain.record.state import Phase
from gisrelay.domain.replies import Failure
from gisrelay.domain.values import Instant, Ref, Stage

_Result = TypeVar("_Result")


class Recorded(NamedTuple):
    """An event in its place in the log. The names are those that `eventsourcing` expects."""

    originator_id: str
    originator_version: int
    at: Instant
    event: AnyEvent
    digest: str = ""  # set when it is read from its stream


class Head(NamedTuple):
    """The version and hash of a stream's last event. An empty stream has version 0."""

    version: int
    digest: str


class ConflictError(Exception):
    """The stream has moved on since it was read."""


class Log(Protocol):
    """Hash-chained streams of events."""

    def read(self, stream: str, start: int = 1) -> Sequence[Recorded]:
        """The events from version `start` on. A broken chain is a `DamagedStreamError`."""

    def head(self, stream: str) -> Head: ...

    def version(self, stream: str) -> int: ...

    def positions(self, stream: str) -> Sequence[int]:
        """Where each of the stream's events stands in the whole log."""

    def hashes(self, after: int, limit: int) -> Sequence[tuple[int, bytes]]:
        """The positions and hashes of the events that follow a position."""

    def scan(self, after: int = 0) -> Iterator[tuple[int, Recorded]]:
        """The whole log in order, each event with its position. Chains are not checked."""

    def append(self, events: Sequence[Recorded]) -> str:
        """Add events to one stream, and return the last one's hash.

        Raises `ConflictError` unless they come next in it.
        """


class Kind(StrEnum):
    """What a piece of vault content is."""

    KEY = "key"
    CONTENT = "content"
    HELD = "held"
    IDS = "ids"
    PAGE = "page"
    REQUEST = "request"
    REPLY = "reply"
    ERRORS = "errors"
    NOTE = "note"
    TRACEBACK = "traceback"
    FINGERPRINTS = "fingerprints"
    PARTS = "parts"


class Vault(Protocol):
    """Whatever may be personal, filed under the stream that it belongs to."""

    def put(self, stream: str, kind: Kind, content: bytes) -> Ref: ...

    def get(self, ref: Ref) -> bytes: ...

    def refs(self, stream: str) -> Sequence[Ref]:
        """What is filed under a stream."""

    def all_of(self, kind: Kind) -> Iterator[tuple[str, Ref, bytes]]:
        """Every piece of a kind, with its stream."""

    def delete(self, refs: Collection[Ref]) -> None: ...


class Urgency(IntEnum):
    """How a job bears on being idle."""

    PRESSING = 0
    FOLLOW_UP = 1  # a recheck or a probe that has begun
    ROUTINE = 2  # a recheck that has not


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
    def own_operation(self) -> str:
        """A record that is to be read has the export as its scope, and its own in `batch`."""
        is_read = self.needs in (Stage.READ, Stage.CHECK)
        return self.batch.partition(" ")[0] if is_read else self.scope.operation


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
        self, org: str, now: Instant, horizon: Instant, *, limit: int, only: str | None = None
    ) -> Sequence[Job]:
        """Its most urgent, then its longest-due jobs that no lease, pause or parking holds back."""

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


class Standing(NamedTuple):
    """A record as its shown item stands. `message` is the one that it waits for."""

    record: str
    org: str
    operation: str
    key: str
    house: str
    item: int
    status: Status
    phase: Phase
    gis_id: str | None
    message: str | None
    finding: Finding | None
    errors: Ref | None
    basis: record_events.Basis | None
    waiting: int | None  # a newer item, held up by this one
    overtaken: bool
    export: str | None  # that reads it
    blocked: bool  # by a rejected ending, whose `errors` it shows
    ids: Ref | None
    due: Instant | None  # unless it needs nothing more
    since: Instant  # it was submitted, or else came to this status
    cause: str | None = None  # for which it needs attention


class Counted(NamedTuple):
    """What a record is counted under."""

    status: Status | None = None
    cause: str | None = None
    due: Instant | None = None


@dataclass(frozen=True, slots=True)
class Selection:
    """Narrows records down. None matches all."""

    org: str | None = None
    operation: str | None = None
    key: str | None = None
    house: str | None = None
    status: Status | None = None


@dataclass(frozen=True, slots=True)
class Settlement:
    """An entry of the feed of outcomes."""

    cursor: int
    record: str
    org: str
    operation: str
    key: str
    settled: Settled


class Records(Protocol):
    """Finds records by the host's key, and keeps the map to GIS's ids."""

    def put(self, standing: Standing) -> None: ...

    def remove(self, record: str) -> None: ...

    def find(self, org: str, operation: str, key: str) -> str | None: ...

    def find_all(self, places: Collection[tuple[str, str, str]]) -> Sequence[str]:
        """The records that there are, by organisation, operation and key."""

    def get(self, record: str) -> Standing | None: ...

    def last_cause(self, record: str) -> str | None:
        """That of a record whose row is known to have one."""

    def tally(self, org: str, operation: str, before: Counted, after: Counted) -> None:
        """Move a record from some counters to others."""

    def oldest_pending(self) -> Instant | None:
        """When the item was submitted that has been pending longest."""

    def select(self, selection: Selection) -> Iterator[Standing]: ...

    def count(self, org: str | None) -> Sequence[tuple[str, str, Status, int]]:
        """Records by organisation, operation and status."""

    def put_claims(self, record: str, org: str, operation: str, claims: Collection[str]) -> None:
        """Replace the natural keys and GIS ids that belong to the record."""

    def rival(self, record: str, org: str, operation: str, claim: str) -> str | None:
        """Another record that has the claim."""

    def claimants(self, claim: str) -> Sequence[str]:
        """The records, of any organisation, that have the claim."""

    def prefetch_claims(self, claims: Collection[str]) -> None:
        """A hint that those will be asked about."""

    def claims_like(self, prefix: str) -> Sequence[tuple[str, str, str]]:
        """The claims that begin so, each with its record and organisation."""

    def has_claim_like(self, prefix: str) -> bool: ...

    def add_settlement(self, record: str, settled: Settled, hour: int) -> None: ...

    def last_cursor(self) -> int: ...

    def settlements(self, after: int, limit: int) -> Sequence[Settlement]: ...


class Ending(NamedTuple):
    """When a message ended whose raw XML is still kept."""

    is_import: bool
    at: Instant


class Messages(Protocol):
    """Finds messages by the other GUIDs that they are known by, and by when they ended."""

    def put_aliases(self, message: str, guids: Collection[str]) -> None: ...

    def known_as(self, guid: str) -> str | None: ...

    def put_ending(self, message: str, ending: Ending | None) -> None: ...

    def ended_before(self, moment: Instant, *, imports: bool, limit: int) -> Sequence[str]: ...


class ExportRow(NamedTuple):
    """An export, as far as it must be found. It is `kept` until its rows are dropped."""

    stream: str
    org: str
    operation: str
    purpose: str
    name: str
    ended_at: Instant | None
    complete: int
    kept: int


class Exports(Protocol):
    """Finds exports by what they are for, and by when they ended."""

    def put(self, row: ExportRow) -> None: ...

    def latest(self, purpose: Purpose, name: str, org: str | None, *, complete: bool) -> str | None:
        """The last one ordered, or the last that is `complete`, of an organisation or of any."""

    def under_way(self, org: str, operation: str) -> Sequence[str]:
        """The host's that have not ended, newest first."""

    def kept(self, purpose: Purpose, ended_before: Instant, limit: int) -> Sequence[str]: ...


class IncomingRow(NamedTuple):
    """An entry of the feed of incoming work. An erased one has no `page`."""

    stream: str
    org: str
    feed: str
    fingerprint: str
    gis_id: str
    received_at: Instant
    due: Instant | None
    page: Ref | None


class IncomingWork(Protocol):
    """The feed of incoming work."""

    def put(self, row: IncomingRow) -> None: ...

    def has(self, org: str, feed: Feed, fingerprint: str) -> bool: ...

    def after(self, cursor: int, limit: int) -> Sequence[tuple[int, IncomingRow]]: ...

    def due_of(self, org: str, gis_id: str | None) -> Instant | None:
        """When GIS wants the answer to the request with that id."""

    def due_between(self, start: Instant, end: Instant) -> Sequence[IncomingRow]: ...


class Transaction(Protocol):
    """One consistent view of the database."""

    @property
    def connection_key(self) -> object:
        """It changes with the connection, and a new one may lead to an older copy of the data."""

    @property
    def log(self) -> Log: ...

    @property
    def vault(self) -> Vault: ...

    @property
    def work(self) -> Work: ...

    @property
    def pauses(self) -> Pauses: ...

    @property
    def records(self) -> Records: ...

    @property
    def messages(self) -> Messages: ...

    @property
    def exports(self) -> Exports: ...

    @property
    def incoming(self) -> IncomingWork: ...

    @property
    def archive(self) -> Archive: ...

    @property
    def workers(self) -> Workers: ...

    @property
    def handlers(self) -> Handlers: ...

    @property
    def outbox(self) -> Outbox: ...

    @property
    def oversight(self) -> Oversight: ...

    def prefetch(self, records: Collection[str], *, but_known: Container[str]) -> None:
        """A hint that those records will be restored, unless their state is known, and read."""

    def prefetch_rows(self, records: Collection[str]) -> None:
        """A hint that they will be changed."""

    def owe_scrub(self, *, owed: bool) -> None:
        """Note that an erasure's content may linger in the files, or that it no longer does."""

    def is_scrub_owed(self) -> bool: ...

    def clear_derived(self) -> None:
        """Empty every table that the log and the vault can fill again."""

    def savepoint(self) -> AbstractContextManager[None]:
        """Undo what the block wrote if it raises."""


class Store(Protocol):
    """Every failure of the database is a `StorageError`."""

    @property
    def read_only(self) -> bool: ...

    @property
    def has_outbox(self) -> bool:
        """Whether a host's open transaction can write to it and hold up no worker."""

    def read(self) -> AbstractContextManager[Transaction]: ...

    def write(self) -> AbstractContextManager[Transaction]:
        """Writers see each other's work whole. The block ends once its work is durable."""

    def run(self, work: Callable[[Transaction], _Result]) -> _Result:
        """Likewise, in a commit that other threads' work may share."""

    def scrub(self, *, thoroughly: bool) -> None:
        """Leave no copy of deleted content in the database's files. `thoroughly` may be slow."""

    def close(self) -> None: ...
