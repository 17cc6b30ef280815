"""The `Archive` port on SQLite, where any column can hold a value of any type."""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import fields
from itertools import groupby
from operator import itemgetter
from typing import Any

from gisrelay.actors.ports.archive import Dossier, Piece, Stored
from gisrelay.actors.ports.store import ExportRow, IncomingRow, Standing
from gisrelay.adapters.store.sql import Sql


def _as(column: str, kind: str, otherwise: str) -> str:
    return f"CASE typeof({column}) WHEN '{kind}' THEN {column} ELSE {otherwise} END"


def _text(column: str) -> str:
    """Stand-ins for NULL and for bytes sort where SQLite sorts those: first and last."""
    return _as(column, "text", f"iif({column} IS NULL, '', char(1114111))")


def _blob(column: str) -> str:
    return _as(column, "blob", "x''")


_EVENTS = f"""
    SELECT rowid, {_text("originator_id")}, {_as("originator_version", "integer", "0")},
           {_text("topic")}, {_blob("state")}
    FROM stored_events
"""
_PIECES = f"""
    SELECT {_text("stream")}, {_text("ref")}, kind, {_blob("secret")}, {_blob("content")} FROM vault
"""

# Each derived table's column that names a stream, the columns to show, and their order.
_DERIVED = {
    "records": ("record", ", ".join(field.name for field in fields(Standing)[1:]), "position"),
    "claims": ("record", "claim, org, operation", "claim"),
    "settlements": ("record", "settled", "position"),
    "aliases": ("message", "guid", "guid"),
    "endings": ("message", "is_import, ended_at", "ended_at"),
    "work": ("subject", "org, house, operation, needs, batch_limit, batch, deadline", "position"),
    "exports": ("stream", ", ".join(ExportRow._fields[1:]), "position"),
    "incoming": ("stream", ", ".join(IncomingRow._fields[1:]), "position"),
    "organisations": ("stream", "org", "org"),
}


class SqliteArchive:
    """The archive within one transaction."""

    def __init__(self, sql: Sql) -> None:
        self._sql = sql

    def events(self, after: int, limit: int) -> Sequence[Stored]:
        statement = f"{_EVENTS} WHERE rowid > :after ORDER BY rowid LIMIT :limit"
        rows = self._sql.execute(statement, {"after": after, "limit": limit})
        return list(map(Stored._make, rows))

    def stream(self, stream: str) -> Sequence[Stored]:
        statement = f"{_EVENTS} WHERE originator_id = :stream ORDER BY originator_version"
        return list(map(Stored._make, self._sql.execute(statement, {"stream": stream})))

    def piece(self, ref: str) -> Piece | None:
        row = self._sql.execute(f"{_PIECES} WHERE ref = :ref", {"ref": ref}).fetchone()
        return Piece._make(row) if row else None

    def dossiers(self) -> Iterator[Dossier]:
        # Every table is read once, in the order of stream ids, and the tables are merged.
        tables = [
            self._grouped("events", f"{_EVENTS} ORDER BY originator_id, originator_version", 1),
            self._grouped("pieces", f"{_PIECES} ORDER BY stream", 0),
            *(
                self._grouped(
                    table, f"SELECT {_text(name)}, {shown} FROM {table} ORDER BY {name}, {order}", 0
                )
                for table, (name, shown, order) in _DERIVED.items()
            ),
        ]
        for stream, groups in groupby(heapq.merge(*tables, key=itemgetter(0)), itemgetter(0)):
            found = {table: rows for _, table, rows in groups}
            events = list(map(Stored._make, found.pop("events", ())))
            pieces = list(map(Piece._make, found.pop("pieces", ())))
            derived = {table: [row[1:] for row in rows] for table, rows in found.items()}
            yield Dossier(stream, events, pieces, derived)

    def _grouped(
        self, table: str, statement: str, column: int
    ) -> Iterator[tuple[str, str, list[Any]]]:
        for stream, rows in groupby(self._sql.execute(statement), itemgetter(column)):
            yield stream, table, list(rows)
