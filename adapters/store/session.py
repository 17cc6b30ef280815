"""One connection's unit of work: writes wait and go in bulk, and what was read is remembered.

A statement costs far more than a row, on PostgreSQL above all. So the tables put and delete rows
here, and those go out together: before a query that names their table, or at the commit. The
caches stay true because writers hold one lock, and are dropped whenever another has had it.
"""

import re
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from types import TracebackType
from typing import Any

from gisrelay.adapters.store.sql import Connection, Parameters, Row
from gisrelay.domain.errors import StorageError

MAX_CACHED_BYTES = 24 * 2**20
ENTRY_BYTES = 400
"""About what a cache spends on a row."""

_MAX_PENDING = 5_000
_ROWS_PER_INSERT = 32
_KEYS_PER_QUERY = (1, 8, 32, 128)  # few sizes, so that few statements must be prepared


@dataclass(frozen=True, eq=False)
class Table:
    """Its first `key_size` columns name a row, and its first `fixed` never change.

    With no `fixed`, rows are only ever added. `insert` adds them in place of plain SQL.
    """

    name: str
    columns: Sequence[str]
    key_size: int = 1
    fixed: int | None = None
    insert: Callable[[Connection, list[Row]], object] | None = None


class Session:
    """Between `begin` and `commit` or `rollback`, it is one transaction."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.is_writing = False
        self._pending: list[tuple[Table, Row, Row | None]] = []
        self._dirty: set[str] = set()
        self._savepoints: list[_Savepoint] = []
        self._has_written = False
        self._caches: list[dict[Any, Any]] = []
        self._cached_bytes = 0

    def begin_reading(self) -> None:
        """Nothing is remembered of an earlier moment."""
        self.is_writing = False
        self._forget()
        self.connection.begin_reading()

    def begin_writing(self, waited_seconds: float) -> None:
        """What is remembered still holds, unless another writer has been here."""
        self.is_writing = True
        if not self.connection.begin_writing(waited_seconds):
            self._forget()

    def commit(self) -> None:
        """A transaction that wrote nothing does not wait for the disk."""
        self.flush()
        if self._has_written:
            self.connection.commit()
        else:
            self.connection.rollback()
        self._has_written = False

    def rollback(self) -> None:
        """Undo it all."""
        self._pending, self._dirty, self._savepoints, self._has_written = [], set(), [], False
        self._forget()
        self.connection.rollback()

    def savepoint(self) -> "_Savepoint":
        """Undo what the block wrote if it raises. It costs nothing unless that has gone out."""
        return _Savepoint(self)

    def put(self, table: Table, row: Row) -> None:
        """Add a row, or replace the one with its key."""
        self._pending.append((table, row[: table.key_size], row))
        self._dirty.add(table.name)

    def delete(self, table: Table, *key: Hashable) -> None:
        """Delete the row with that key, if there is one."""
        self._pending.append((table, key, None))
        self._dirty.add(table.name)

    def execute(self, statement: str, parameters: Parameters = (), /) -> list[Row]:
        """Run any statement, after the writes that it could see."""
        words = _words(statement)
        if words.isdisjoint(("SELECT",)) or not words.isdisjoint(("INSERT", "DELETE", "SET")):
            self.flush(anyway=True)
            self._forget()
        elif not words.isdisjoint(self._dirty):
            self.flush()
        return self.connection.execute(statement, parameters)

    def stream(
        self, statement: str, parameters: Parameters = (), rows_at_once: int = 1_000
    ) -> Iterator[Row]:
        """Likewise for a query whose result may be too large for memory."""
        self.flush()
        return self.connection.stream(statement, parameters, rows_at_once)

    def settle(self, table: Table) -> None:
        """Make sure that no write to the table is waiting."""
        if table.name in self._dirty:
            self.flush()

    def peek(self, statement: str, parameters: Parameters = (), /) -> list[Row]:
        """A query that may miss the waiting writes, for a caller who has those in a cache."""
        return self.connection.execute(statement, parameters)

    def peek_at(self, statement: str, keys: Collection[object], *first: object) -> list[Row]:
        """Likewise for many keys, whose list stands for the `{}` that follows any `?`."""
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
        """A mapping that is emptied whenever it may be untrue, but never while writes wait."""
        self._caches.append({})
        return self._caches[-1]

    def spend(self, size_bytes: int) -> None:
        """Count what has gone into a cache."""
        self._cached_bytes += size_bytes

    def make_room(self) -> None:
        """Keep memory bounded. Call it before looking in a cache, never in the middle."""
        if self._cached_bytes > MAX_CACHED_BYTES:
            self.flush()
            self._forget()
        elif len(self._pending) > _MAX_PENDING:
            self.flush()

    def flush(self, *, anyway: bool = False) -> None:
        """Send the waiting writes. `anyway` says that one of the caller's own will follow."""
        pending, sent = self._pending, 0
        if not (pending or anyway):
            return
        self._pending, self._dirty, self._has_written = [], set(), True
        for depth, savepoint in enumerate(self._savepoints):
            if not savepoint.is_real and (anyway or savepoint.mark < len(pending)):
                self._send(pending[sent : savepoint.mark])
                sent = savepoint.mark
                self.connection.execute(f"SAVEPOINT turn{depth}")
                savepoint.is_real = True
            savepoint.mark = 0
        self._send(pending[sent:])

    def enter(self, savepoint: "_Savepoint") -> None:
        """Begin a savepoint's block."""
        savepoint.mark = len(self._pending)
        self._savepoints.append(savepoint)

    def leave(self, *, undo: bool) -> None:
        """End the innermost savepoint's block."""
        savepoint = self._savepoints.pop()
        name = f"turn{len(self._savepoints)}"
        if undo and (savepoint.is_real or savepoint.mark < len(self._pending)):
            del self._pending[savepoint.mark :]
            if savepoint.is_real:
                self.connection.execute(f"ROLLBACK TO {name}")
            self.flush()
            self._forget()
        if savepoint.is_real:
            self.connection.execute(f"RELEASE {name}")

    def _forget(self) -> None:
        for cached in self._caches:
            cached.clear()
        self._cached_bytes = 0

    def _send(self, writes: Sequence[tuple[Table, Row, Row | None]]) -> None:
        latest: dict[Table, dict[Row, Row | None]] = {}
        for table, key, row in writes:
            latest.setdefault(table, {})[key] = row
        for table, rows in latest.items():
            self._delete(table, [key for key, row in rows.items() if row is None])
            self._insert(table, [row for row in rows.values() if row is not None])

    def _delete(self, table: Table, keys: list[Row]) -> None:
        names = table.columns[: table.key_size]
        if len(names) == 1:
            self.peek_at(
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
    """Add or replace rows, many to a statement."""
    for start in range(0, len(rows), _ROWS_PER_INSERT):
        some = rows[start : start + _ROWS_PER_INSERT]
        connection.execute(_insertion(table, len(some)), [value for row in some for value in row])


class _Savepoint:
    """`mark` is where its writes begin among those that wait."""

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
def _marks(count: int) -> str:
    return ", ".join("?" * count)


@cache
def _insertion(table: Table, rows: int) -> str:
    values = ", ".join([f"({_marks(len(table.columns))})"] * rows)
    statement = f"INSERT INTO {table.name} ({', '.join(table.columns)}) VALUES {values}"
    if table.fixed is None:
        return statement
    changes = ", ".join(f"{name} = excluded.{name}" for name in table.columns[table.fixed :])
    action = f"UPDATE SET {changes}" if changes else "NOTHING"
    return f"{statement} ON CONFLICT ({', '.join(table.columns[: table.key_size])}) DO {action}"
