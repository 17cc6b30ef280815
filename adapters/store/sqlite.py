"""The store on SQLite: WAL, full sync, safe among threads and processes."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path

from eventsourcing.persistence import IntegrityError
from eventsourcing.sqlite import SQLiteApplicationRecorder, SQLiteCursor, SQLiteDatastore

from gisrelay.actors.ports import Ids
from gisrelay.adapters.store.groups import GroupCommit
from gisrelay.adapters.store.sql import scalar
from gisrelay.adapters.store.tables import Tables
from gisrelay.domain.errors import StorageError

FORMAT = 1
LOCK_WAIT_SECONDS = 10.0

_ADVICE = {
    "SQLITE_BUSY": "is locked by another process; try again when it has finished",
    "SQLITE_FULL": "is full; free some disk space, and nothing stored will be lost",
    "SQLITE_NOTADB": "is not an SQLite database",
    "SQLITE_CORRUPT": "is damaged; restore it from a backup",
    "SQLITE_READONLY": "cannot be written to; check its permissions, and its folder's",
    "SQLITE_CANTOPEN": "cannot be opened; check its permissions, and its folder's",
}


class _Joined(SQLiteDatastore):
    """Makes eventsourcing's recorder work inside our transaction instead of opening its own."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        super().__init__("", originator_id_type="text")
        self._connection = connection

    @contextmanager
    def transaction(self, *, commit: bool) -> Iterator[SQLiteCursor]:  # noqa: ARG002
        cursor = self._connection.cursor()
        cursor.row_factory = sqlite3.Row
        try:
            yield SQLiteCursor(cursor)
        except sqlite3.IntegrityError as error:
            raise IntegrityError(error) from error


class _Recorder(SQLiteApplicationRecorder):
    def select_notification_ids(self, originator_id: str) -> list[int]:
        with self.datastore.transaction(commit=False) as cursor:
            cursor.execute(
                "SELECT rowid FROM stored_events WHERE originator_id = ? ORDER BY rowid",
                [originator_id],
            )
            return [row[0] for row in cursor.fetchall()]


class _Connection:
    def __init__(self, path: Path | None, ids: Ids) -> None:
        self._path = path
        with self.errors():
            self.raw = sqlite3.connect(
                path or ":memory:", LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False
            )
            self.raw.execute("PRAGMA synchronous = FULL")
        self.recorder = _Recorder(_Joined(self.raw))
        self.tables = Tables(self.raw, self.recorder, ids)

    @contextmanager
    def errors(self) -> Iterator[None]:
        """Turn the database's failures into ours. A statement that is wrong stays a bug."""
        try:
            yield
        except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
            raise
        except sqlite3.DatabaseError as error:
            # When SQLite has rolled back by itself, our own rollback fails and hides why.
            cause = error.__context__ if isinstance(error.__context__, sqlite3.Error) else error
            name = "_".join(getattr(cause, "sqlite_errorname", "").split("_")[:2])
            advice = _ADVICE.get(name, f"failed: {cause}")
            raise StorageError(f"the database {self._path} {advice}") from cause

    def begin(self) -> None:
        # A deferred transaction that has read fails at once if another process has written.
        self._insist("BEGIN IMMEDIATE")

    def commit(self) -> None:
        try:
            with self.errors():
                self.raw.execute("COMMIT")
        finally:
            self.rollback()

    def rollback(self) -> None:
        with self.errors():
            self.raw.rollback()

    def use_wal(self) -> None:
        self._insist("PRAGMA journal_mode = WAL")

    def _insist(self, statement: str) -> None:
        """Take a lock. SQLite's own waiting backs off so far that a busy worker starves it."""
        deadline = time.monotonic() + LOCK_WAIT_SECONDS
        with self.errors():
            self.raw.execute("PRAGMA busy_timeout = 2")
            try:
                while True:
                    try:
                        self.raw.execute(statement)
                    except sqlite3.OperationalError as error:
                        busy = error.sqlite_errorname.startswith("SQLITE_BUSY")
                        if not busy or time.monotonic() > deadline:
                            raise
                    else:
                        return
            finally:
                self.raw.execute(f"PRAGMA busy_timeout = {LOCK_WAIT_SECONDS * 1000:.0f}")


class SqliteStore:
    """One connection writes, and each reader borrows another."""

    def __init__(self, path: Path | None, ids: Ids) -> None:
        """Open or create the database. With no path it is in memory, for one thread alone."""
        self._path = path
        self._ids = ids
        self._pid = os.getpid()
        self._closed = False
        self._readers: list[_Connection] = []
        if path:
            _create_private(path)
        self._writer = _Connection(path, ids)
        self._commits = GroupCommit(self._writer)
        try:
            self._prepare()
        except BaseException:
            self._writer.raw.close()
            raise

    @contextmanager
    def read(self) -> Iterator[Tables]:
        self._check_usable()
        if self._path is None:
            yield self._writer.tables
            return
        try:
            reader = self._readers.pop()
        except IndexError:
            reader = _Connection(self._path, self._ids)
        try:
            with reader.errors():
                reader.raw.execute("BEGIN")
                yield reader.tables
        finally:
            reader.rollback()
            self._readers.append(reader)

    @contextmanager
    def write(self) -> Iterator[Tables]:
        self._check_usable()
        with self._commits.turn(), self._writer.errors(), self._writer.tables.savepoint():
            yield self._writer.tables

    def close(self) -> None:
        if self._closed or os.getpid() != self._pid:
            return
        self._closed = True
        with self._commits.exclusive():
            for connection in (*self._readers, self._writer):
                connection.raw.close()

    def _check_usable(self) -> None:
        if self._closed:
            raise StorageError(f"the database {self._path} is closed")
        if os.getpid() != self._pid:
            raise StorageError("an SQLite connection cannot cross a fork; connect in the child")

    def _prepare(self) -> None:
        if self._is_ready():
            return
        self._writer.use_wal()
        with self.write():
            if self._is_ready():  # another process was quicker
                return
            self._writer.recorder.create_table()
            schema = files(__package__).joinpath("schema.sql").read_text(encoding="utf-8")
            for statement in schema.split(";\n"):
                self._writer.raw.execute(statement)
            self._writer.raw.execute("INSERT INTO format VALUES (?)", [FORMAT])

    def _is_ready(self) -> bool:
        with self._writer.errors():
            tables = {
                name for (name,) in self._writer.raw.execute("SELECT name FROM sqlite_master")
            }
            if not tables:
                return False
            if not {"format", "stored_events"} <= tables:
                raise StorageError(f"the database {self._path} belongs to another program")
            found = scalar(self._writer.raw.execute("SELECT version FROM format"))
        if found != FORMAT:
            raise StorageError(
                f"the database {self._path} has format {found}, from a newer gisrelay; "
                f"this one reads format {FORMAT}, so upgrade it"
            )
        return True


def _create_private(path: Path) -> None:
    """The file will hold personal data. SQLite gives its side files the same permissions."""
    try:
        # Never open a file that exists: closing it would drop this process's SQLite locks.
        path.touch(mode=0o600, exist_ok=False)
    except FileExistsError:
        return
    except OSError as error:
        raise StorageError(f"the database {path} cannot be created: {error.strerror}") from error
