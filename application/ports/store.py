"""The database as the use cases see it: the log, the vault, and the tables derived from them."""

from collections.abc import Callable, Collection, Container, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from enum import StrEnum
from typing import NamedTuple, Protocol, TypeVar

from eventsourcing.persistence import ApplicationRecorder
from msgspec import Struct

from gisrelay.application.aggregates import AnyEvent
from gisrelay.application.ports.comparisons import Comparisons
from gisrelay.application.ports.console_queries import ConsoleQueries
from gisrelay.application.ports.host_tables import Handlers, Outbox
from gisrelay.application.ports.house_index import HouseIndex
from gisrelay.application.ports.input_files import InputFiles
from gisrelay.application.ports.raw_rows import RawRows
from gisrelay.application.ports.read_models import (
    Claims,
    Exports,
    IncomingWork,
    Messages,
    OutcomeFeed,
    Records,
    StreamStates,
)
from gisrelay.application.ports.receipts import Receipts
from gisrelay.application.ports.space import SpaceLine
from gisrelay.application.ports.work import DueJobs, Leases, Parking, Pauses, Work
from gisrelay.application.ports.worker_tables import Workers
from gisrelay.domain.errors import StorageError
from gisrelay.domain.values import Instant, Ref

_Result = TypeVar("_Result")


class Recorded(NamedTuple):
    """An event with its stream, version and time.

    The id and version are named as in eventsourcing.
    """

    originator_id: str
    originator_version: int
    at: Instant
    event: AnyEvent
    digest: str = ""  # the event's hash, which is set when it is read from the log


class Head(Struct, frozen=True, gc=False):
    """The version and hash of a stream's last event. An empty stream has version 0."""

    version: int
    digest: str


class ConflictError(Exception):
    """Another writer has appended to the stream since it was read."""


class NewerFormatError(StorageError):
    """A newer gisrelay has made or upgraded the database, so trying again cannot help."""


class Log(Protocol):
    """The log of events. Each event holds the hash of the one before it in its stream."""

    def read(self, stream: str, start: int = 1) -> Sequence[Recorded]:
        """Return a stream's events from version `start` on.

        Raises `DamagedStreamError` if their hash chain is broken.
        """

    def head(self, stream: str) -> Head:
        """Return the version and hash of the stream's last event."""

    def digest_at(self, stream: str, version: int) -> str | None:
        """Return the hash of the stream's event of that version, if it has one.

        Raises `DamagedStreamError` if the next event holds another.
        """

    def version(self, stream: str) -> int:
        """Return the version of the stream's last event, or 0 if it has none."""

    def positions(self, stream: str) -> Sequence[int]:
        """Return the position in the whole log of each of the stream's events."""

    def first_position(self, stream: str) -> int:
        """Return the position in the whole log of the stream's first event."""

    def hashes(self, after: int, limit: int) -> Sequence[tuple[int, bytes]]:
        """Return the positions and hashes of the events that follow a position."""

    def scan(self, after: int = 0) -> Iterator[tuple[int, Recorded]]:
        """Yield the whole log in order, each event with its position. Chains are not checked."""

    def recorder(self) -> ApplicationRecorder:
        """Return `eventsourcing`'s recorder, to read the log with while this transaction lasts."""

    def unpack(self, stored: bytes) -> bytes:
        """Return an event's JSON, given its state as the recorder reads it."""

    def append(self, events: Sequence[Recorded]) -> str:
        """Append events to one stream, and return the last one's hash.

        Raises `ConflictError` unless their versions follow the stream's last.
        """


class Kind(StrEnum):
    """What a row of the vault holds."""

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
    MENTION = "mention"
    DRIFT = "drift"


class Vault(Protocol):
    """Holds whatever may be personal, apart from the log, so that it can be erased."""

    def put(self, stream: str, kind: Kind, content: bytes) -> Ref:
        """Store content under the stream that it belongs to, and return its reference."""

    def get(self, ref: Ref) -> bytes:
        """Return content. Raises `DamagedStreamError` if it was altered, `RelayError` if lost."""

    def decoded(self, ref: Ref, decode: Callable[[bytes], _Result]) -> _Result:
        """Return content as `decode` makes it. Never change that: later calls may get it too."""

    def refs(self, stream: str) -> Sequence[Ref]:
        """Return the references of all the content that is stored under a stream."""

    def all_of(self, kind: Kind) -> Iterator[tuple[str, Ref, bytes | None]]:
        """Yield the stream, reference and content of every row of one kind, without checking it.

        The content is None if it is too damaged to unpack.
        """

    def delete(self, refs: Collection[Ref]) -> None: ...


class DerivedTables(Protocol):
    """The tables that the projection fills from the log and the vault."""

    @property
    def records(self) -> Records: ...

    @property
    def claims(self) -> Claims: ...

    @property
    def house_index(self) -> HouseIndex: ...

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

    @property
    def stream_states(self) -> StreamStates: ...

    def clear_derived(self) -> None:
        """Empty all these tables. Any that has been dropped is created again."""


class Transaction(DerivedTables, Protocol):
    """One consistent view of the database, with a port for each role."""

    @property
    def connection_key(self) -> object:
        """An object that changes whenever the connection does.

        A new connection may lead to an older copy of the data, such as a restored backup.
        """

    @property
    def is_upgraded(self) -> bool:
        """False when reading an older format, whose derived tables follow that format's rules."""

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
    def receipts(self) -> Receipts: ...

    @property
    def input_files(self) -> InputFiles: ...
    @property
    def comparisons(self) -> Comparisons: ...

    @property
    def console_queries(self) -> ConsoleQueries: ...

    def prefetch(self, records: Collection[str], *, but_known: Container[str]) -> None:
        """Read those records' events and content at once, ahead of loading them one by one.

        Events are not kept for the streams in `but_known`, whose state the caller has.
        """

    def prefetch_rows(self, records: Collection[str]) -> None:
        """Read those records' jobs and claims at once, ahead of changing them."""

    def owe_scrub(self, *, owed: bool) -> None:
        """Note whether erased content may linger in the database's files."""

    def is_scrub_owed(self) -> bool:
        """Return whether erased content may still linger in the database's files."""

    def space(self) -> Iterable[SpaceLine]:
        """Measure every part of the database. It reads all of it."""

    def savepoint(self) -> AbstractContextManager[None]:
        """Open a block whose writes are undone if it raises."""


class Store(Protocol):
    """Opens transactions on the database. Every failure of the database is a `StorageError`."""

    @property
    def read_only(self) -> bool: ...

    @property
    def has_outbox(self) -> bool:
        """Whether a host can submit within its own open transaction without holding up workers."""

    def read(self) -> AbstractContextManager[Transaction]:
        """Open a transaction that sees one moment, and holds up no writer."""

    def write(self) -> AbstractContextManager[Transaction]:
        """Open a transaction that writes, one at a time.

        The block ends once its work is durable.
        """

    def run(self, work: Callable[[Transaction], _Result]) -> _Result:
        """Run `work` in a writing transaction, in a commit that other threads' work may share."""

    def scrub(self, *, thoroughly: bool) -> None:
        """Leave no copy of deleted content in the database's files.

        `thoroughly` may be slow. Without it, this gives up silently if a reader is in the way.
        """

    def compact(self) -> None:
        """Pack the rows that are stored plain, and give unused room back to the disk."""

    def close(self) -> None: ...
