"""One SQLite connection: its locks, its errors in our words, and eventsourcing's recorder on it."""

import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from eventsourcing.persistence import IntegrityError
from eventsourcing.sqlite import SQLiteApplicationRecorder, SQLiteCursor, SQLiteDatastore

from gisrelay.actors.ports import Ids
from gisrelay.adapters.store.sql import Parameters
from gisrelay.adapters.store.tables import Tables
from gisrelay.domain.errors import StorageError

LOCK_WAIT_SECONDS = 10.0

_ADVICE = {
    "SQLITE_BUSY": "is locked by another process; try again when it has finished",
    "SQLITE_FULL": "is full; free some disk space, and nothing stored will be lost",
    "SQLITE_NOTADB": "is not an SQLite database",
    "SQLITE_CORRUPT": "is damaged; restore it from a backup",
    "SQLITE_READONLY": "cannot be written to; check its permissions, and its folder's",
    "SQLITE_CANTOPEN": "cannot be opened; check its permissions, and its folder's",
}


class Connection:
    """The `Sql` port. With no path the database is in memory."""

    def __init__(self, path: Path | None, ids: Ids) -> None:
        self._path = path
        with self.errors():
            self.raw = sqlite3.connect(
                path or ":memory:", LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False
            )
        self.recorder = _Recorder(_Joined(self))
        self.tables = Tables(self, self.recorder, ids)

    def execute(self, statement: str, parameters: Parameters | None = None, /) -> sqlite3.Cursor:
        try:
            return self.raw.execute(statement, parameters or {})
        except sqlite3.DatabaseError as error:
            raise self.ours(error) from error

    def executemany(self, statement: str, parameters: Iterable[Parameters], /) -> None:
        with self.errors():
            self.raw.executemany(statement, parameters)

    @contextmanager
    def errors(self) -> Iterator[None]:
        """Raise the block's database errors as ours."""
        try:
            yield
        except sqlite3.DatabaseError as error:
            raise self.ours(error) from error

    def ours(self, error: sqlite3.DatabaseError) -> Exception:
        """A failure of the database is the user's to mend. A wrong statement is a bug."""
        if isinstance(error, sqlite3.IntegrityError):
            return IntegrityError(error)
        name = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
        return StorageError(f"the database {self._path} {_ADVICE.get(name, f'failed: {error}')}")

    def begin(self, waited_seconds: float) -> None:
        # A deferred transaction that has read fails at once if another process has written.
        self.insist("BEGIN IMMEDIATE", waited_seconds)

    def commit(self) -> None:
        try:
            self.execute("COMMIT")
        finally:
            self.rollback()

    def rollback(self) -> None:
        with self.errors():
            self.raw.rollback()

    def insist(self, statement: str, waited_seconds: float = 0) -> None:
        """Take a lock. SQLite's own waiting backs off so far that a busy worker starves it."""
        deadline = time.monotonic() + LOCK_WAIT_SECONDS - waited_seconds
        with self.errors():
            self.raw.execute("PRAGMA busy_timeout = 2")
            while True:
                try:
                    self.raw.execute(statement)
                except sqlite3.OperationalError as error:
                    busy = error.sqlite_errorname.startswith("SQLITE_BUSY")
                    if not busy or time.monotonic() > deadline:
                        raise
                    time.sleep(0.001)
                else:
                    return


class _Joined(SQLiteDatastore):
    """Makes eventsourcing's recorder work inside our transaction instead of opening its own."""

    def __init__(self, connection: Connection) -> None:
        super().__init__("", originator_id_type="text")
        self._connection = connection

    @contextmanager
    def transaction(self, *, commit: bool) -> Iterator[SQLiteCursor]:  # noqa: ARG002
        try:
            cursor = self._connection.raw.cursor()
            cursor.row_factory = sqlite3.Row
            yield SQLiteCursor(cursor)
        except sqlite3.DatabaseError as error:
            raise self._connection.ours(error) from error


class _Recorder(SQLiteApplicationRecorder):
    def select_notification_ids(self, originator_id: str) -> list[int]:
        with self.datastore.transaction(commit=False) as cursor:
            cursor.execute(
                "SELECT rowid FROM stored_events WHERE originator_id = ? ORDER BY rowid",
                [originator_id],
            )
            return [row[0] for row in cursor.fetchall()]
