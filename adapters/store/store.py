"""The `Store` port on any database. One connection writes, and each reader borrows another."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar
from weakref import WeakSet

from gisrelay.adapters.store.compacting import pack_plain_rows
from gisrelay.adapters.store.group_commit import GroupCommitQueue
from gisrelay.adapters.store.schema import FORMAT, checked_format
from gisrelay.adapters.store.session import Session
from gisrelay.adapters.store.sql import Database, NoAnswerError
from gisrelay.adapters.store.transaction import SqlTransaction
from gisrelay.adapters.store.upgrading import upgrade
from gisrelay.application.ports import Ids
from gisrelay.application.ports.store import Transaction
from gisrelay.domain.errors import ClosedError, RelayError, StorageError
from gisrelay.domain.timing import Timing

logger = logging.getLogger("gisrelay")

_IDLE_READERS = 2
_WAIT_SECONDS = 2.0  # for a transaction to end, before a fork or on closing

_Result = TypeVar("_Result")


class SqlStore:
    """The `Store` port. It is safe among threads and processes and across a fork, and reconnects.

    An older format is read as it is, and upgraded at the first write. `timing` is for the due times
    that the upgrade works out again.
    """

    def __init__(self, database: Database, ids: Ids, timing: Timing | None = None) -> None:
        self.database = database
        self.read_only = database.read_only
        self.has_outbox = database.has_outbox
        self._ids = ids
        self._timing = timing or Timing()
        self._closed = False
        self._inherited: list[SqlTransaction] = []
        self._adopting: dict[int, threading.Lock] = {}
        self._start_afresh()
        if not database.is_in_memory:
            database.connect().close()  # so that a bad one is refused now
            _OPEN.add(self)

    def _start_afresh(self) -> None:
        self._writer: SqlTransaction | None = None
        self._readers: list[SqlTransaction] = []
        self._borrowed = 0
        self._unanswered_at = float("-inf")
        self._writing = threading.Condition(threading.Lock())
        self._pooling = threading.Condition()
        self._paused: dict[int, list[threading.Condition]] = {}  # by the thread that forks
        self._group_commit = GroupCommitQueue(self.write)
        self._pid = os.getpid()  # set last, since other threads then take the store as ready

    @contextmanager
    def read(self) -> Iterator[SqlTransaction]:
        self._check_usable()
        if self.database.is_in_memory:
            yield self._writer or self._connected_writer()
            return
        with self._pooling:
            reader = self._readers.pop() if self._readers else None
            self._borrowed += 1
        is_reusable = False
        try:
            reader = self._begin_on(reader, Session.begin_reading)
            # Statements that were prepared for an older format would not survive its upgrade.
            is_reusable = checked_format(reader.stamp().version, self.database) == FORMAT
            yield reader
        finally:
            self._give_back(reader, is_reusable=is_reusable)

    @contextmanager
    def write(self, *, even_if_moved_to: str | None = None) -> Iterator[SqlTransaction]:
        self._check_usable()
        queued_at = time.monotonic()
        with self._holding_the_writer():
            waited = time.monotonic() - queued_at
            with self._transaction(waited, even_if_moved_to) as writer:
                if writer.is_upgraded:
                    yield writer
                    return
                self._upgrade(writer)
            # In a transaction of its own, so that a write that fails does not undo the upgrade.
            with self._transaction(0, even_if_moved_to) as writer:
                yield writer

    def run(self, work: Callable[[Transaction], _Result]) -> _Result:
        self._check_usable()
        return self._group_commit.run(work)

    def scrub(self, *, thoroughly: bool) -> None:
        self._check_usable()
        with self._holding_the_writer():
            (self._writer or self._connected_writer()).sql.connection.scrub(thoroughly=thoroughly)

    def compact(self) -> None:
        pack_plain_rows(self.read, self.write)
        with self._holding_the_writer():
            (self._writer or self._connected_writer()).sql.connection.shrink()

    def close(self) -> None:
        self._closed = True
        if os.getpid() != self._pid:
            return
        with self._pooling:
            self._close_readers()
        # A writer that waits for a locked database closes its connection itself.
        if self._writing.acquire(timeout=_WAIT_SECONDS):
            self._close_writer()
            self._writing.release()

    def before_fork(self) -> None:
        """Close every connection, and open none until the fork is over."""
        if os.getpid() != self._pid:
            return
        locks = (self._writing, self._pooling)
        held = [each for each in locks if each.acquire(timeout=_WAIT_SECONDS)]
        self._paused[threading.get_ident()] = held
        if len(held) == len(locks):
            self._pooling.wait_for(lambda: not self._borrowed, _WAIT_SECONDS)
            self._close_readers()
            self._close_writer()

    def after_fork(self) -> None:
        """Let the parent process use the store again."""
        if os.getpid() == self._pid:
            for lock in self._paused.pop(threading.get_ident(), ()):
                lock.release()

    @contextmanager
    def _transaction(
        self, waited_seconds: float, even_if_moved_to: str | None
    ) -> Iterator[SqlTransaction]:
        last, self._writer = self._writer, None
        writer = self._writer = self._begin_on(last, lambda sql: sql.begin_writing(waited_seconds))
        try:
            version, moved_to = writer.stamp()
            checked_format(version, self.database)
            if moved_to not in (None, even_if_moved_to):
                raise StorageError(
                    f"the database {self.database} was moved to {moved_to}; use that"
                )
            yield writer
            writer.sql.commit()
        except BaseException:
            writer.sql.rollback()
            raise

    def _upgrade(self, writer: SqlTransaction) -> None:
        logger.info("upgrading the database %s to format %d", self.database, FORMAT)
        try:
            upgrade(writer, self._timing, self.database.now())
        except NoAnswerError:
            raise
        except RelayError as error:
            raise StorageError(
                f"the upgrade to format {FORMAT} failed, and has changed nothing: {error}"
            ) from error

    @contextmanager
    def _holding_the_writer(self) -> Iterator[None]:
        queued_at = time.monotonic()
        with self._writing:
            # Otherwise the queued threads would wait out a frozen server one after another.
            if self._unanswered_at > queued_at:
                raise NoAnswerError(f"the database {self.database} does not answer")
            try:
                self._check_usable()
                yield
            except NoAnswerError:
                self._unanswered_at = time.monotonic()
                raise
            finally:
                if self._closed:
                    self._close_writer()

    def _check_usable(self) -> None:
        if self._closed:
            raise ClosedError(f"the database {self.database} is closed")
        if (pid := os.getpid()) != self._pid:
            # Each process makes its own lock, since an inherited one may be held for ever.
            with self._adopting.setdefault(pid, threading.Lock()):
                if pid != self._pid:
                    self._adopt()

    def _adopt(self) -> None:
        """Make the store usable in a child process, without touching the parent's connections."""
        if self.database.is_unsafe_after_fork and (self._writer or self._readers or self._borrowed):
            raise StorageError(
                f"the database {self.database} was being used as this process was forked; "
                "finish reading results before a fork"
            )
        # They are kept, since dropping them would close them and could end the parent's sessions.
        self._inherited += filter(None, [self._writer, *self._readers])
        self._start_afresh()

    def _connected_writer(self) -> SqlTransaction:
        self._writer = SqlTransaction(Session(self.database.connect()), self._ids)
        return self._writer

    def _begin_on(
        self, tables: SqlTransaction | None, begin: Callable[[Session], None]
    ) -> SqlTransaction:
        """Begin a transaction on that connection, or on a new one if there is none or it has died.

        An idle connection may have died with its server, and that should not fail the caller.
        """
        if tables and not tables.sql.connection.is_alive():
            tables.sql.connection.close()
            tables = None
        tables = tables or SqlTransaction(Session(self.database.connect()), self._ids)
        try:
            begin(tables.sql)
        except BaseException:
            tables.sql.connection.close()
            raise
        return tables

    def _give_back(self, reader: SqlTransaction | None, *, is_reusable: bool) -> None:
        if reader:
            reader.sql.rollback()
        with self._pooling:
            self._borrowed -= 1
            if reader and is_reusable and not self._closed and len(self._readers) < _IDLE_READERS:
                self._readers.append(reader)
            elif reader:
                reader.sql.connection.close()
            self._pooling.notify_all()

    def _close_readers(self) -> None:
        while self._readers:
            self._readers.pop().sql.connection.close()

    def _close_writer(self) -> None:
        if self._writer:
            self._writer.sql.connection.close()
        self._writer = None


_OPEN: WeakSet[SqlStore] = WeakSet()


def _on_each_store(action: Callable[[SqlStore], None]) -> None:
    for store in list(_OPEN):
        action(store)


# SQLite's locks are not inherited, yet a child with its parent's connection believes it has them.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=lambda: _on_each_store(SqlStore.before_fork),
        after_in_parent=lambda: _on_each_store(SqlStore.after_fork),
    )
