"""The store on SQLite: WAL, full sync, safe among threads and processes."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path

from gisrelay.actors.ports import Ids
from gisrelay.adapters.store.groups import GroupCommit
from gisrelay.adapters.store.sql import scalar
from gisrelay.adapters.store.sqlite_connection import Connection
from gisrelay.adapters.store.tables import Tables
from gisrelay.domain.errors import StorageError

FORMAT = 1


class SqliteStore:
    """One connection writes, and each reader borrows another."""

    def __init__(self, path: Path | None, ids: Ids, *, read_only: bool = False) -> None:
        """Open or create the database. With no path it is in memory, for one thread alone.

        A file that may not be written to is opened for reading, and is left exactly as it is.
        """
        self._path = path
        self._ids = ids
        self._pid = os.getpid()
        self._closed = False
        self._readers: list[Connection] = []
        if path and not read_only:
            _create_private(path)
        self.read_only = path is not None and (read_only or not _is_writable(path))
        self._writer = Connection(path, ids, read_only=self.read_only)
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
            reader = Connection(self._path, self._ids, read_only=self.read_only)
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

    def scrub(self, *, thoroughly: bool) -> None:
        self._check_usable()
        with self._commits.exclusive():
            if thoroughly:  # moving rows between pages leaves copies that deleting does not find
                self._writer.insist("VACUUM")
            self._writer.empty_wal(patiently=thoroughly)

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
        self._writer.execute("PRAGMA synchronous = FULL")
        self._writer.execute("PRAGMA secure_delete = ON")
        is_ready = self._is_ready()
        if not self.read_only:  # a backup comes back without its WAL mode
            self._writer.insist("PRAGMA journal_mode = WAL")
        if is_ready:
            return
        with self.write():
            if self._is_ready():  # another process was quicker
                return
            self._writer.recorder.create_table()
            schema = files(__package__).joinpath("schema.sql").read_text(encoding="utf-8")
            for statement in schema.split(";\n"):
                self._writer.execute(statement)
            self._writer.execute(
                "INSERT INTO format (version) VALUES (:format)", {"format": FORMAT}
            )

    def _is_ready(self) -> bool:
        tables = {name for (name,) in self._writer.execute("SELECT name FROM sqlite_master")}
        if not tables and not self.read_only:
            return False
        if not {"format", "stored_events"} <= tables:
            raise StorageError(f"the database {self._path} is empty, or belongs to another program")
        found = scalar(self._writer.execute("SELECT version FROM format"))
        if not isinstance(found, int) or found < 1:
            raise StorageError(f"the database {self._path} is damaged: it has no format number")
        if found != FORMAT:
            raise StorageError(
                f"the database {self._path} has format {found}, from a newer gisrelay; "
                f"this one reads format {FORMAT}, so upgrade it"
            )
        return True


def _is_writable(path: Path) -> bool:
    """Root may write anything, but has been told not to by a file that nobody may write to."""
    allowed = os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)
    return allowed and bool(path.stat().st_mode & 0o222)


def _create_private(path: Path) -> None:
    """The file will hold personal data. SQLite gives its side files the same permissions."""
    try:
        # Never open a file that exists: closing it would drop this process's SQLite locks.
        path.touch(mode=0o600, exist_ok=False)
    except FileExistsError:
        return
    except OSError as error:
        raise StorageError(f"the database {path} cannot be created: {error.strerror}") from error
