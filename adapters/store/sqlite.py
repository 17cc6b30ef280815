"""SQLite in WAL mode with full sync: connections, locks, errors and eventsourcing's recorder."""

import os
import sqlite3
import time
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path

from eventsourcing.sqlite import (
    SQLiteAggregateRecorder,
    SQLiteApplicationRecorder,
    SQLiteCursor,
    SQLiteDatastore,
)

from gisrelay.adapters.store import schema
from gisrelay.adapters.store.sql import (
    MISSING_TABLE_ADVICE,
    Dialect,
    Parameters,
    Row,
    TableSize,
    scalar,
)
from gisrelay.domain.catalogue import StoragePhrase
from gisrelay.domain.errors import MissingComponentError, StorageError
from gisrelay.domain.values import Instant

LOCK_WAIT_SECONDS = 10.0
READER_WAIT_SECONDS = 0.1
"""How long emptying the WAL waits for readers. Writers wait meanwhile."""

_ADVICE = {
    "SQLITE_BUSY": "is locked by another process; try again when it has finished",
    "SQLITE_FULL": "is full; free some disk space, and nothing stored will be lost",
    "SQLITE_NOTADB": "is not an SQLite database",
    "SQLITE_CORRUPT": "is damaged; restore it from a backup",
    "SQLITE_READONLY": "cannot be written to; check its permissions, and its folder's",
    "SQLITE_CANTOPEN": "cannot be opened; check its permissions, and its folder's",
}
_TYPED = "CASE typeof({{0}}) WHEN '{}' THEN {{0}} ELSE {} END"
_TABLE_SIZES = """
    SELECT coalesce(tbl_name, name), sum(iif(type = 'index', 0, pgsize)),
           sum(iif(type = 'index', pgsize, 0))
    FROM dbstat('main', 1) LEFT JOIN sqlite_master USING (name) GROUP BY 1
"""
# A file of over 1 GiB has one page that SQLite keeps empty for its locks.
_FREE_BYTES = f"""
    SELECT page_size * (freelist_count + (page_size * page_count > {2**30}))
    FROM pragma_page_size, pragma_page_count, pragma_freelist_count
"""

# Any column can hold any type. Stand-ins for NULL and bytes sort where those do: first and last.
_DIALECT = Dialect(
    position="rowid",
    relations="SELECT name FROM sqlite_master",
    size_of="length({0})",
    as_text=_TYPED.format("text", "iif({0} IS NULL, '', char(1114111))"),
    as_blob=_TYPED.format("blob", "x''"),
    as_integer=_TYPED.format("integer", "0"),
)


class Sqlite:
    """An SQLite `Database`. With no path it is in memory, for one thread alone.

    A file that may not be written to is opened for reading, and is left exactly as it is.
    """

    is_unsafe_after_fork = True
    has_outbox = False

    def __init__(self, path: Path | None, *, read_only: bool = False) -> None:
        self.path = path
        self.name = path.name if path else ""
        self.is_in_memory = path is None
        if path and not read_only:
            _create_private(path)
        self.read_only = path is not None and (read_only or not _is_writable(path))

    def __str__(self) -> str:
        return str(self.path)

    def now(self) -> Instant:
        return time.time()

    def exists(self) -> bool:
        return self.path is None or _exists(self.path)

    def check_fit(self) -> None:
        if self.path and _exists(self.path) and not _is_writable(self.path):
            raise StorageError(f"the database {self} {_ADVICE['SQLITE_READONLY']}")

    def connect(self) -> "SqliteConnection":
        connection = SqliteConnection(self)
        try:
            self._prepare(connection)
        except BaseException:
            connection.close()
            raise
        return connection

    def _prepare(self, connection: "SqliteConnection") -> None:
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute("PRAGMA secure_delete = ON")
        # A batch changes more pages than the defaults hold, and they would be written twice.
        connection.execute("PRAGMA cache_size = -8000")
        connection.execute("PRAGMA wal_autocheckpoint = 8000")
        is_ready = self._is_ready(connection)
        if not self.read_only:  # a backup comes back without its WAL mode
            connection.execute_until_locked("PRAGMA journal_mode = WAL")
        if is_ready:
            return
        connection.execute_until_locked("BEGIN IMMEDIATE")
        if not self._is_ready(connection):  # unless another process was quicker
            SQLiteApplicationRecorder(_JoinedDatastore(connection)).create_table()
            for statement in schema.creation(str(uuid.uuid4())):
                connection.define(statement)
        connection.commit()

    def _is_ready(self, connection: "SqliteConnection") -> bool:
        tables = {name for (name,) in connection.execute(_DIALECT.relations)}
        if not tables and not self.read_only:
            return False
        if not {"format", "stored_events"} <= tables:
            raise StorageError(f"the database {self} is empty, or belongs to another program")
        schema.checked_format(scalar(connection.execute("SELECT version FROM format")), self)
        return True


class SqliteConnection:
    """A `Connection` to SQLite."""

    dialect = _DIALECT

    def __init__(self, database: Sqlite) -> None:
        self._database = database
        self._data_version = None
        self._is_open = True
        self._lock_wait_seconds = LOCK_WAIT_SECONDS
        try:
            self.raw = sqlite3.connect(
                _address(database.path, read_only=database.read_only),
                timeout=LOCK_WAIT_SECONDS,
                isolation_level=None,
                check_same_thread=False,
                cached_statements=512,
                uri=True,
            )
        except sqlite3.DatabaseError as error:
            raise self.storage_error(error) from error
        self.recorder = SQLiteAggregateRecorder(_JoinedDatastore(self))

    def application_recorder(self) -> SQLiteApplicationRecorder:
        return SQLiteApplicationRecorder(self.recorder.datastore)

    def execute(self, statement: str, parameters: Parameters = (), /) -> list[Row]:
        try:
            return self.raw.execute(statement, parameters).fetchall()
        except sqlite3.DatabaseError as error:
            raise self.storage_error(error) from error

    def pipeline(self) -> AbstractContextManager[None]:
        return nullcontext()

    def define(self, statement: str) -> None:
        self.execute(statement)

    def stream(self, statement: str, parameters: Parameters, rows_at_once: int) -> Iterator[Row]:
        try:
            cursor = self.raw.execute(statement, parameters)
            while rows := cursor.fetchmany(min(rows_at_once, 100)):
                yield from rows
        except sqlite3.DatabaseError as error:
            raise self.storage_error(error) from error

    def is_alive(self) -> bool:
        return self._is_open

    def begin_reading(self) -> None:
        self._wait_for_locks(LOCK_WAIT_SECONDS)
        self.execute("BEGIN")

    def begin_writing(self, waited_seconds: float) -> bool:
        # A deferred transaction that has read fails at once if another process has written.
        self.execute_until_locked("BEGIN IMMEDIATE", waited_seconds)
        earlier, self._data_version = (
            self._data_version,
            scalar(self.execute("PRAGMA data_version")),
        )
        return bool(earlier == self._data_version)

    def commit(self) -> None:
        self.execute("COMMIT")

    def rollback(self) -> None:
        with suppress(sqlite3.DatabaseError):
            self.raw.rollback()

    def scrub(self, *, thoroughly: bool) -> None:
        if thoroughly:  # moving rows between pages leaves copies that deleting does not find
            self.execute_until_locked("VACUUM")
        # This moves the WAL into the database and cuts it to nothing, which a reader can hold up.
        self._wait_for_locks(READER_WAIT_SECONDS)
        deadline = time.monotonic() + LOCK_WAIT_SECONDS
        while scalar(self.execute("PRAGMA wal_checkpoint(TRUNCATE)")) and thoroughly:
            if time.monotonic() > deadline:
                raise StorageError(
                    f"another process is reading {self._database}, so deleted content stays in "
                    "its WAL for now; repeat this when that has finished"
                )
            time.sleep(0.01)

    def shrink(self) -> None:
        self.scrub(thoroughly=True)

    def table_sizes(self) -> list[TableSize]:
        if not scalar(self.execute("SELECT sqlite_compileoption_used('ENABLE_DBSTAT_VTAB')")):
            raise MissingComponentError(StoragePhrase.NO_DBSTAT(database=str(self._database)))
        return list(map(TableSize._make, self.execute(_TABLE_SIZES)))

    def free_bytes(self) -> int:
        return int(scalar(self.execute(_FREE_BYTES)))

    def close(self) -> None:
        self._is_open = False
        self.raw.close()

    def execute_until_locked(self, statement: str, waited_seconds: float = 0) -> None:
        """Run a statement that takes a lock, and try again every millisecond until it has it.

        SQLite's own waiting backs off so far that a busy worker would starve this connection.
        """
        deadline = time.monotonic() + LOCK_WAIT_SECONDS - waited_seconds
        self._wait_for_locks(0.002)
        try:
            while not self._has_run(statement, deadline):
                time.sleep(0.001)
        except sqlite3.DatabaseError as error:
            raise self.storage_error(error) from error

    def storage_error(self, error: sqlite3.DatabaseError) -> StorageError:
        """Translate sqlite3's error into one that says what the user can do about it."""
        name = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
        cause = _ADVICE.get(name, f"failed: {error}")
        if str(error).startswith("no such table"):
            cause += f"; {MISSING_TABLE_ADVICE}"
        return StorageError(f"the database {self._database} {cause}")

    def _wait_for_locks(self, seconds: float) -> None:
        if seconds != self._lock_wait_seconds:
            self.execute(f"PRAGMA busy_timeout = {seconds * 1000:.0f}")
            self._lock_wait_seconds = seconds

    def _has_run(self, statement: str, deadline: float) -> bool:
        try:
            self.raw.execute(statement).fetchall()
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() > deadline:
                raise
            return False
        return True


class _JoinedDatastore(SQLiteDatastore):
    """Makes eventsourcing's recorder work inside our transaction instead of opening its own."""

    def __init__(self, connection: SqliteConnection) -> None:
        super().__init__("", originator_id_type="text")
        self._connection = connection

    @contextmanager
    def transaction(self, *, commit: bool) -> Iterator[SQLiteCursor]:  # noqa: ARG002
        try:
            cursor = self._connection.raw.cursor()
            cursor.row_factory = sqlite3.Row
            yield SQLiteCursor(cursor)
        except sqlite3.DatabaseError as error:
            raise self._connection.storage_error(error) from error


def _address(path: Path | None, *, read_only: bool) -> str:
    if path is None:
        return ":memory:"
    if not read_only:
        return path.absolute().as_uri()
    # Beside a WAL, SQLite reads that too. Without one, it would have to create files to look.
    has_wal = _exists(path.with_name(f"{path.name}-wal"))
    return f"{path.absolute().as_uri()}?{'mode=ro' if has_wal else 'immutable=1'}"


def _exists(path: Path) -> bool:
    try:
        return path.exists()
    except OSError as error:  # such as a folder that may not be entered
        raise StorageError(f"{path} cannot be opened: {error.strerror}") from error


def _is_writable(path: Path) -> bool:
    """Return whether the file may be written to.

    Even for root, a file with no write bit may not.
    """
    allowed = os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)
    return allowed and bool(path.stat().st_mode & 0o222)


def _create_private(path: Path) -> None:
    """Create the file for its owner alone, since it will hold personal data.

    SQLite gives its WAL and shared memory the same permissions.
    """
    try:
        # Never open a file that exists: closing it would drop this process's SQLite locks.
        path.touch(mode=0o600, exist_ok=False)
    except FileExistsError:
        return
    except OSError as error:
        raise StorageError(f"the database {path} cannot be created: {error.strerror}") from error
