"""Buffers one connection's writes to send them in bulk, and caches what it has read.

A statement costs far more than a row, above all on PostgreSQL. So the tables put and delete rows
through the session, which sends them together: before a query that names their table, or at the
commit. A write and a query may each say which *part* of the table they keep to, such as one
organisation's rows, and a query does not wait for the writes to other parts.

The caches stay true because writers share one lock. They are emptied whenever another writer has
had that lock.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence, Set
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import chain, compress, cycle
from operator import itemgetter
from types import TracebackType
from typing import Any

from msgspec import Struct

from gisrelay.adapters.store.sql import Connection, Parameters, Row
from gisrelay.domain.errors import StorageError

MAX_CACHED_BYTES = 40 * 2**20
ENTRY_BYTES = 400
"""Roughly how much memory a cache spends on one row."""

_MAX_BUFFERED_WRITES = 5_000
_ROWS_PER_INSERT = 32
_KEYS_PER_QUERY = (1, 8, 32, 128)  # few sizes, so that few statements must be prepared


@dataclass(frozen=True, eq=False)
class Table:
    """Describes a table to the session.

    The first `key_size` columns are a row's key, and the first `fixed` columns never change. With
    no `fixed`, rows are only ever added. `insert`, if given, adds them in place of plain SQL.
    A table `stands_alone` if its rows may be sent ahead of other tables' earlier writes.
    """

    name: str
    columns: Sequence[str]
    key_size: int = 1
    fixed: int | None = None
    insert: Callable[[Connection, list[Row]], object] | None = None
    stands_alone: bool = False


class _Write(Struct, gc=False):
    """A row to put, or the key of one to delete. The garbage collector need not walk thousands."""

    table: Table
    values: Row
    deletes: bool = False


class Session:
    """A connection with a write buffer and caches. It runs one transaction after another."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.is_writing = False
        self._buffer: list[_Write] = []
        self._buffered_parts: dict[str, set[str | None]] = defaultdict(set)  # by table
        self._savepoints: list[_Savepoint] = []
        self._has_written = False
        self._caches: list[dict[Any, Any]] = []
        self._cached_bytes = 0

    def begin_reading(self) -> None:
        """Begin a transaction that reads, with empty caches."""
        self.is_writing = False
        self._clear_caches()
        self.connection.begin_reading()

    def begin_writing(self, waited_seconds: float) -> None:
        """Take the writers' lock. The caches are kept unless another writer has had it since."""
        self.is_writing = True
        is_unbroken = self.connection.begin_writing(waited_seconds)
        # Emptying them now spares emptying them later, when they hold a batch that was just read.
        if not is_unbroken or self._cached_bytes > MAX_CACHED_BYTES * 3 // 4:
            self._clear_caches()

    def commit(self) -> None:
        """Send the buffered writes and commit.

        With nothing written, it does not wait for the disk.
        """
        self.flush()
        if self._has_written:
            self.connection.commit()
        else:
            self.connection.rollback()
        self._has_written = False

    def rollback(self) -> None:
        """Undo the transaction, and drop the buffered writes and the caches."""
        self._buffer, self._savepoints, self._has_written = [], [], False
        self._buffered_parts.clear()
        self._clear_caches()
        self.connection.rollback()

    def savepoint(self) -> "_Savepoint":
        """Open a block whose writes are undone if it raises.

        No SAVEPOINT is sent unless the block's writes leave the buffer before it ends.
        """
        return _Savepoint(self)

    def put(self, table: Table, row: Row, part: str | None = None) -> None:
        """Buffer a write that adds a row, or replaces the one with its key."""
        self._buffer.append(_Write(table, row))
        self._buffered_parts[table.name].add(part)

    def delete(self, table: Table, *key: Hashable, part: str | None = None) -> None:
        """Buffer the deletion of the row with that key, if there is one."""
        self._buffer.append(_Write(table, key, deletes=True))
        self._buffered_parts[table.name].add(part)

    def execute(
        self, statement: str, parameters: Parameters = (), /, part: str | None = None
    ) -> list[Row]:
        """Run any statement, after sending the buffered writes that it could see."""
        words = _words(statement)
        named = self._buffered_parts.keys() & words
        if words.isdisjoint(("SELECT",)) or not words.isdisjoint(("INSERT", "DELETE", "SET")):
            self.flush(before_direct_write=True)
            self._clear_caches()
        elif behind := {name for name in named if self._has_buffered(name, part)}:
            self._flush_for(behind)
        return self.connection.execute(statement, parameters)

    def stream(
        self, statement: str, parameters: Parameters = (), rows_at_once: int = 1_000
    ) -> Iterator[Row]:
        """Yield the rows of a query whose result may be too large for memory, after a flush."""
        self.flush()
        return self.connection.stream(statement, parameters, rows_at_once)

    def flush_table(self, table: Table, part: str | None = None) -> None:
        """Send the buffered writes if any of them is to that table, or to that part of it."""
        if self._has_buffered(table.name, part):
            self.flush()

    def execute_unflushed(self, statement: str, parameters: Parameters = (), /) -> list[Row]:
        """Run a query without sending buffered writes, for a caller who has those in a cache."""
        return self.connection.execute(statement, parameters)

    def execute_for_keys(
        self, statement: str, keys: Collection[object], *first: object
    ) -> list[Row]:
        """Run a statement for many keys, without sending buffered writes.

        The list of keys takes the place of `{}`. The values `first` fill any `?` that comes before
        it.
        """
        if not keys:
            return []
        rows, listed, most = [], list(keys), _KEYS_PER_QUERY[-1]
        for start in range(0, len(listed), most):
            some = listed[start : start + most]
            size = next(size for size in _KEYS_PER_QUERY if size >= len(some))
            padding = some[:1] * (size - len(some))
            rows += self.connection.execute(
                statement.format(_marks(size)), [*first, *some, *padding]
            )
        return rows

    def cache(self) -> dict[Any, Any]:
        """Return a new cache, which the session empties whenever it may be out of date.

        It is never emptied while writes are buffered, so it can stand in for them.
        """
        self._caches.append({})
        return self._caches[-1]

    def count_cached(self, size_bytes: int) -> None:
        """Count the memory of something that has gone into a cache."""
        self._cached_bytes += size_bytes

    def make_room(self) -> None:
        """Flush, and empty the caches, if they have grown too large.

        Call it before looking in a cache, and never between filling one and reading from it.
        """
        if self._cached_bytes > MAX_CACHED_BYTES:
            self.flush()
            self._clear_caches()
        elif len(self._buffer) > _MAX_BUFFERED_WRITES:
            self.flush()

    def flush(self, *, before_direct_write: bool = False) -> None:
        """Send the buffered writes. `before_direct_write` makes every open savepoint real."""
        buffered, sent = self._buffer, 0
        if not (buffered or before_direct_write):
            return
        self._buffer, self._has_written = [], True
        self._buffered_parts.clear()
        for depth, savepoint in enumerate(self._savepoints):
            if not savepoint.is_real and (before_direct_write or savepoint.mark < len(buffered)):
                self._send(buffered[sent : savepoint.mark])
                sent = savepoint.mark
                self.connection.execute(f"SAVEPOINT unit{depth}")
                savepoint.is_real = True
            savepoint.mark = 0
        self._send(buffered[sent:])

    def enter(self, savepoint: "_Savepoint") -> None:
        """Begin a savepoint's block."""
        savepoint.mark = len(self._buffer)
        self._savepoints.append(savepoint)

    def leave(self, *, undo: bool) -> None:
        """End the innermost savepoint's block, and with `undo` take back what it wrote."""
        savepoint = self._savepoints.pop()
        name = f"unit{len(self._savepoints)}"
        if undo and (savepoint.is_real or savepoint.mark < len(self._buffer)):
            del self._buffer[savepoint.mark :]
            if savepoint.is_real:
                self.connection.execute(f"ROLLBACK TO {name}")
            self.flush()
            self._clear_caches()
        if savepoint.is_real:
            self.connection.execute(f"RELEASE {name}")

    def _flush_for(self, tables: Set[str]) -> None:
        """Send those tables' writes, and the rest too unless the tables stand alone.

        A row that stays in the buffer is written only once, however often it changes again.
        """
        needed = [each for each in self._buffer if each.table.name in tables]
        if self._savepoints or not all(each.table.stands_alone for each in needed):
            self.flush()
            return
        self._buffer = [each for each in self._buffer if each.table.name not in tables]
        self._has_written = True
        for name in tables:
            del self._buffered_parts[name]
        self._send(needed)

    def _has_buffered(self, table: str, part: str | None) -> bool:
        parts = self._buffered_parts.get(table, ())
        return bool(parts) and (part is None or part in parts or None in parts)

    def _clear_caches(self) -> None:
        for cached in self._caches:
            cached.clear()
        self._cached_bytes = 0

    def _send(self, writes: Sequence[_Write]) -> None:
        """Send only the last write to each row, table by table."""
        by_table: dict[Table, list[_Write]] = defaultdict(list)
        for write in writes:
            by_table[write.table].append(write)
        with self.connection.pipeline() if len(writes) > 1 else nullcontext():
            for table, its_writes in by_table.items():
                key_of = itemgetter(*range(table.key_size))
                latest = {key_of(each.values): each for each in its_writes}.values()
                if deleted := [each.values for each in latest if each.deletes]:
                    self._delete(table, deleted)
                if kept := [each.values for each in latest if not each.deletes]:
                    self._insert(table, kept)

    def _delete(self, table: Table, keys: list[Row]) -> None:
        names = table.columns[: table.key_size]
        if len(names) == 1:
            self.execute_for_keys(
                f"DELETE FROM {table.name} WHERE {names[0]} IN ({{}})", [k for (k,) in keys]
            )
            return
        condition = " AND ".join(f"{name} = ?" for name in names)
        for key in keys:
            self.connection.execute(f"DELETE FROM {table.name} WHERE {condition}", key)

    def _insert(self, table: Table, rows: list[Row]) -> None:
        if table.insert:
            table.insert(self.connection, rows)
        else:
            insert(self.connection, table, rows)


def insert(connection: Connection, table: Table, rows: Sequence[Row]) -> None:
    """Add or replace rows, many to a statement.

    Binding None is slow, so a column that is NULL throughout a batch is spelled in the statement.
    """
    is_bound = (True,) * len(table.columns)
    if len(rows) >= _ROWS_PER_INSERT:
        is_bound = tuple(column.count(None) < len(rows) for column in zip(*rows, strict=True))
    for start in range(0, len(rows), _ROWS_PER_INSERT):
        some = rows[start : start + _ROWS_PER_INSERT]
        values = compress(chain.from_iterable(some), cycle(is_bound))
        connection.execute(_insertion(table, len(some), is_bound), list(values))


class _Savepoint:
    """A block that can be undone.

    `mark` is where its writes begin in the buffer. It `is_real` once a SAVEPOINT has been sent.
    """

    __slots__ = ("_session", "is_real", "mark")

    def __init__(self, session: Session) -> None:
        self._session = session
        self.is_real = False
        self.mark = 0

    def __enter__(self) -> None:
        self._session.enter(self)

    def __exit__(
        self, kind: type[BaseException] | None, error: object, traceback: TracebackType | None
    ) -> None:
        # After a failure of the database the whole transaction is lost, and may be gone already.
        if not isinstance(error, StorageError):
            self._session.leave(undo=kind is not None)


@cache
def _words(statement: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", statement))


@cache
def _marks(size: int) -> str:
    return ", ".join("?" * size)


@lru_cache(maxsize=1024)
def _insertion(table: Table, rows: int, is_bound: tuple[bool, ...]) -> str:
    row = ", ".join("?" if each else "NULL" for each in is_bound)
    values = ", ".join([f"({row})"] * rows)
    statement = f"INSERT INTO {table.name} ({', '.join(table.columns)}) VALUES {values}"
    if table.fixed is None:
        return statement
    changes = ", ".join(f"{name} = excluded.{name}" for name in table.columns[table.fixed :])
    action = f"UPDATE SET {changes}" if changes else "NOTHING"
    return f"{statement} ON CONFLICT ({', '.join(table.columns[: table.key_size])}) DO {action}"
