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
from gisrelay.adapters.store.sqlite_archive import SqliteArchive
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

    def __init__(self, path: Path | None, ids: Ids, *, read_only: bool = False) -> None:
        self._path = path
        with self.errors():
            self.raw = sqlite3.connect(
                _address(path, read_only=read_only),
                timeout=LOCK_WAIT_SECONDS,
                isolation_level=None,
                check_same_thread=False,
                uri=True,
            )
        self.recorder = SQLiteApplicationRecorder(_Joined(self))
        self.tables = Tables(self, self.recorder, SqliteArchive(self), ids)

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

    def empty_wal(self, *, patiently: bool) -> None:
        """Move the WAL into the database and cut it to nothing, which a reader can hold up."""
        deadline = time.monotonic() + LOCK_WAIT_SECONDS
        while self.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0] and patiently:
            if time.monotonic() > deadline:
                raise StorageError(
                    f"another process is reading {self._path}, so deleted content stays in its "
                    "WAL for now; repeat this when that has finished"
                )
            time.sleep(0.01)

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


def _address(path: Path | None, *, read_only: bool) -> str:
    if path is None:
        return ":memory:"
    if not read_only:
        return path.absolute().as_uri()
    # Beside a WAL, SQLite reads that too. Without one, it would have to create files to look.
    has_wal = path.with_name(f"{path.name}-wal").exists()
    return f"{path.absolute().as_uri()}?{'mode=ro' if has_wal else 'immutable=1'}"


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
