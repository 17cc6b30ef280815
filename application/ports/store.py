"""The database as the actors see it: the log, the vault, and tables derived from those."""

from collections.abc import Callable, Collection, Container, Iterator, Sequence
from contextlib import AbstractContextManager
from enum import StrEnum
from typing import NamedTuple, Protocol, TypeVar

from eventsourcing.persistence import ApplicationRecorder

from gisrelay.application.aggregates import AnyEvent
from gisrelay.application.ports.console_queries import ConsoleQueries
from gisrelay.application.ports.host_tables import Handlers, Outbox
from gisrelay.application.ports.raw_rows import RawRows
from gisrelay.application.ports.read_models import (
    Claims,
    Exports,
    IncomingWork,
    Messages,
    OutcomeFeed,
    Records,
)
from gisrelay.application.ports.work import DueJobs, Leases, Parking, Pauses, Work
from gisrelay.application.ports.worker_tables import Workers
from gisrelay.domain.errors import StorageError
from gisrelay.domain.values import Instant, Ref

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


class NewerFormatError(StorageError):
    """A newer gisrelay has made or upgraded the database, so trying again cannot help."""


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

    def recorder(self) -> ApplicationRecorder:
        """Return `eventsourcing`'s recorder, to read the log with while this transaction lasts."""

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
    SOURCE = "source"


class Vault(Protocol):
    """Whatever may be personal, filed under the stream that it belongs to."""

    def put(self, stream: str, kind: Kind, content: bytes) -> Ref: ...

    def get(self, ref: Ref) -> bytes: ...

    def refs(self, stream: str) -> Sequence[Ref]:
        """What is filed under a stream."""

    def all_of(self, kind: Kind) -> Iterator[tuple[str, Ref, bytes]]:
        """Every piece of a kind, with its stream."""

    def delete(self, refs: Collection[Ref]) -> None: ...


class DerivedTables(Protocol):
    """The tables that the projection fills from the log and the vault."""

    @property
    def records(self) -> Records: ...

    @property
    def claims(self) -> Claims: ...

    @property
    def outcome_feed(self) -> OutcomeFeed: ...

    @property
    def messages(self) -> Messages: ...

    @property
    def exports(self) -> Exports: ...

    @property
    def incoming(self) -> IncomingWork: ...

    @property
    def work(self) -> Work: ...

    @property
    def pauses(self) -> Pauses: ...

    def clear_derived(self) -> None:
        """Empty all these tables. Any that has been dropped is created again."""


class Transaction(DerivedTables, Protocol):
    """One consistent view of the database."""

    @property
    def connection_key(self) -> object:
        """It changes with the connection, and a new one may lead to an older copy of the data."""

    @property
    def is_upgraded(self) -> bool:
        """False for a reader of an older format, whose derived tables follow that one's rules."""

    @property
    def log(self) -> Log: ...

    @property
    def vault(self) -> Vault: ...

    @property
    def due_jobs(self) -> DueJobs: ...

    @property
    def leases(self) -> Leases: ...

    @property
    def parking(self) -> Parking: ...

    @property
    def raw_rows(self) -> RawRows: ...

    @property
    def workers(self) -> Workers: ...

    @property
    def handlers(self) -> Handlers: ...

    @property
    def outbox(self) -> Outbox: ...

    @property
    def console_queries(self) -> ConsoleQueries: ...

    def prefetch(self, records: Collection[str], *, but_known: Container[str]) -> None:
        """A hint that those records will be restored, unless their state is known, and read."""

    def prefetch_rows(self, records: Collection[str]) -> None:
        """A hint that they will be changed."""

    def owe_scrub(self, *, owed: bool) -> None:
        """Note that an erasure's content may linger in the files, or that it no longer does."""

    def is_scrub_owed(self) -> bool: ...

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
