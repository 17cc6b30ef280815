"""Packs the rows of the log and the vault that are stored plain, as format 1 stored them all.

It takes a few rows at a time, so other writers get their turns, and it may be interrupted.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from itertools import accumulate, takewhile
from typing import NamedTuple, TypeAlias

from gisrelay.adapters.store.log import PLAIN_STREAM
from gisrelay.adapters.store.packing import is_packed
from gisrelay.adapters.store.transaction import SqlTransaction

_ROWS_PER_COMMIT = 2_000
_BYTES_PER_COMMIT = 16 * 2**20

_Opener: TypeAlias = Callable[[], AbstractContextManager[SqlTransaction]]


class _Column(NamedTuple):
    """A packed column, with the key that orders its table and the rows that may be packed."""

    table: str
    key: str
    name: str
    condition: str = "TRUE"


def pack_plain_rows(read: _Opener, write: _Opener) -> None:
    """Pack every row that would be shorter so. No hash or reference changes."""
    with write() as tx:  # upgrades an older format, whose own code could not read a packed row
        position = tx.sql.connection.dialect.position
    events = _Column("stored_events", position, "state", f"originator_id <> '{PLAIN_STREAM}'")
    _pack_column(read, write, events, after=0)
    _pack_column(read, write, _Column("vault", "ref", "content"), after="")


def _pack_column(read: _Opener, write: _Opener, column: _Column, after: object) -> None:
    table, key, name, _ = column
    while True:
        with read() as tx:
            if not (keys := _next_keys(tx, column, after)):
                return
            statement = f"SELECT {key}, {name} FROM {table} WHERE {key} IN ({{}})"
            rows = tx.sql.execute_for_keys(statement, keys)
            plain = (row for row in rows if isinstance(row[1], bytes) and not is_packed(row[1]))
            packed = [(new, at) for at, old in plain if (new := tx.packer.pack(old)) != old]
        # A row never changes, and one that has been erased meanwhile is no longer found.
        with write() as tx:
            for values in packed:
                tx.sql.execute(f"UPDATE {table} SET {name} = ? WHERE {key} = ?", values)
        after = keys[-1]


def _next_keys(tx: SqlTransaction, column: _Column, after: object) -> list[object]:
    """Return the keys of as many rows as one commit may hold. A row may have megabytes."""
    table, key, name, condition = column
    size = tx.sql.connection.dialect.size_of.format(name)
    statement = f"""SELECT {key}, {size} FROM {table} WHERE {key} > ? AND {condition}
                    ORDER BY {key} LIMIT ?"""
    rows = tx.sql.execute(statement, [after, _ROWS_PER_COMMIT])
    before_each = accumulate((size or 0 for _, size in rows), initial=0)
    fitting = takewhile(lambda size: size < _BYTES_PER_COMMIT, before_each)
    return [row[0] for row, _ in zip(rows, fitting, strict=False)]
