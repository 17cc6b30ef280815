"""The `RawRows` port. SQL casts the log's and the vault's columns, in case they were altered."""

import heapq
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby, zip_longest
from operator import itemgetter
from typing import Any

from gisrelay.adapters.store.incoming import incoming_columns
from gisrelay.adapters.store.labels import Labels
from gisrelay.adapters.store.packing import Packer
from gisrelay.adapters.store.records import record_columns
from gisrelay.adapters.store.session import Session
from gisrelay.adapters.store.sql import Row
from gisrelay.application.ports.house_index import OWN_FIELDS, HouseEntry
from gisrelay.application.ports.raw_rows import EventRow, PauseRow, StreamRows, VaultRow, WorkRow
from gisrelay.application.ports.read_models import ExportRow, IncomingRow, RecordRow
from gisrelay.application.topics import TOPIC_OF
from gisrelay.domain.export.events import Ordered
from gisrelay.domain.incoming import Received
from gisrelay.domain.record.events import Settled

_EVENTS = """
    SELECT {position}, {originator_id}, {originator_version}, {topic}, {state} FROM stored_events
"""
_VAULT_ROWS = "SELECT {stream}, {ref}, kind, {secret}, {content} FROM vault"
_BY_STREAM = "ORDER BY stored_events.originator_id, stored_events.originator_version"
_VAULT_ROWS_AT_ONCE = 20

# For each derived table: the column that names a stream, the columns to return, and their order.
_DERIVED = {
    "records": ("record", ", ".join(RecordRow._fields[1:]), "position"),
    "claims": ("record", "claim, org, operation", "claim"),
    "house_index": ("record", ", ".join(HouseEntry._fields[OWN_FIELDS]), "kind"),
    "parent_names": ("record", "name", "name"),
    "settlements": ("record", "settled", "position"),
    "aliases": ("message", "guid", "guid"),
    "endings": ("message", "is_import, ended_at", "ended_at"),
    "work": ("subject", ", ".join(WorkRow._fields), "position"),
    "exports": ("stream", ", ".join(ExportRow._fields[1:]), "position"),
    "incoming": ("stream", ", ".join(IncomingRow._fields[1:]), "position"),
    "organisations": ("stream", "org", "org"),
    "stream_states": ("stream", "state", "state"),
}
_NOT_IN_FORMAT_1 = frozenset({"houses", "house_index", "parent_names", "stream_states"})
# For each table whose order matters: the event that adds a row, and whether positions are cursors.
_ORDERED = {
    "settlements": (Settled, True),
    "incoming": (Received, True),
    "exports": (Ordered, False),
}
# For each table of counters: the table whose rows it counts, and the columns that it groups by.
_COUNTED = {
    "tallies": ("records", "org, operation", "status"),
    "causes": ("records", "org, operation", "cause"),
    "dues": ("records", "org, operation", "due"),
    "houses": ("records", "org", "house"),
    "holdups": ("work", "org, held_operation", "holdup"),
}


class SqlRawRows:
    """The `RawRows` port on one connection."""

    def __init__(
        self, sql: Session, labels: Labels, packer: Packer, is_upgraded: Callable[[], bool]
    ) -> None:
        self._sql = sql
        self._labels = labels
        self._unpack = packer.unpack
        self._is_upgraded = is_upgraded
        self._dialect = dialect = sql.connection.dialect
        typed = {
            **{
                name: dialect.as_text.format(name)
                for name in ("originator_id", "topic", "stream", "ref")
            },
            **{name: dialect.as_blob.format(name) for name in ("state", "secret", "content")},
            "originator_version": dialect.as_integer.format("originator_version"),
        }
        self._events = _EVENTS.format(position=dialect.position, **typed)
        self._vault_rows = _VAULT_ROWS.format(**typed)

    def events(self, after: int, limit: int) -> Sequence[EventRow]:
        position = self._dialect.position
        statement = f"{self._events} WHERE {position} > :after ORDER BY {position} LIMIT :limit"
        rows = self._sql.execute(statement, {"after": after, "limit": limit})
        return self._event_rows(rows)

    def stream(self, stream: str) -> Sequence[EventRow]:
        statement = f"{self._events} WHERE originator_id = :stream {_BY_STREAM}"
        return self._event_rows(self._sql.execute(statement, {"stream": stream}))

    def vault_row(self, ref: str) -> VaultRow | None:
        rows = self._sql.execute(f"{self._vault_rows} WHERE ref = :ref", {"ref": ref})
        return next(map(self._vault_row, rows), None)

    def stream_rows(self) -> Iterator[StreamRows]:
        # Every table is read once, in the order of stream ids, and the tables are merged.
        stream_of, rows_of = self._dialect.as_text.format, self._sql.stream
        columns = incoming_columns(is_upgraded=self._is_upgraded())
        derived_tables = _DERIVED | {"incoming": ("stream", ", ".join(columns[1:]), "position")}
        columns = record_columns(is_upgraded=self._is_upgraded())
        derived_tables["records"] = ("record", ", ".join(columns[1:]), "position")
        tables = [
            _grouped("events", rows_of(f"{self._events} {_BY_STREAM}"), 1),
            _grouped(
                "vault_rows",
                rows_of(f"{self._vault_rows} ORDER BY vault.stream", (), _VAULT_ROWS_AT_ONCE),
                0,
            ),
            *(
                _grouped(
                    table,
                    rows_of(
                        f"""SELECT {stream_of(name)}, {self._selected(table, shown)} FROM {table}
                            ORDER BY {name}, {order}"""
                    ),
                    0,
                )
                for table, (name, shown, order) in derived_tables.items()
                if self._has(table)
            ),
        ]
        for stream, groups in groupby(heapq.merge(*tables, key=itemgetter(0)), itemgetter(0)):
            found = {table: rows for _, table, rows in groups}
            events = self._event_rows(found.pop("events", ()))
            vault_rows = list(map(self._vault_row, found.pop("vault_rows", ())))
            derived = {table: [row[1:] for row in rows] for table, rows in found.items()}
            if settlements := derived.get("settlements"):
                derived["settlements"] = [(self._unpack(each),) for (each,) in settlements]
            yield StreamRows(stream, events, vault_rows, derived)

    def pauses(self) -> Sequence[Row]:
        return self._sql.execute(f"SELECT {', '.join(PauseRow._fields)} FROM pauses")

    def misordered(self) -> Sequence[str]:
        return [table for table in _ORDERED if not self._is_in_order(table)]

    def _is_in_order(self, table: str) -> bool:
        event, has_cursors = _ORDERED[table]
        topic = TOPIC_OF[event]
        versions = [topic.stored_as(number + 1) for number in range(len(topic.upcasts) + 1)]
        marks = ", ".join("?" * len(versions))
        events = self._sql.stream(
            f"""SELECT originator_id FROM stored_events
                WHERE topic IN ({marks}) ORDER BY {self._dialect.position}""",
            versions,
        )
        rows = self._sql.stream(f"SELECT {_DERIVED[table][0]}, position FROM {table} ORDER BY 2")
        pairs = enumerate(zip_longest(events, rows, fillvalue=(None, None)), start=1)
        # Both results are read to their ends, which closes them.
        return not sum(
            row[0] != logged[0] or (has_cursors and row[1] != number)
            for number, (logged, row) in pairs
        )

    def miscounted(self, hours: Mapping[tuple[str, int, str], int]) -> Sequence[str]:
        expected = {"hours": {(*key, items) for key, items in hours.items()}}
        for table, (source, place, column) in _COUNTED.items():
            counting = f"""SELECT {self._selected(source, f"{place}, {column}")}, count(*)
                           FROM {source} GROUP BY {place}, {column}"""
            expected[table] = {n for n in self._sql.execute(counting) if n[-2] not in (None, "")}
        return [
            table
            for table, rows in expected.items()
            if self._has(table) and rows != set(self._sql.execute(f"SELECT * FROM {table}"))
        ]

    def _selected(self, table: str, columns: str) -> str:
        has_labels = table in ("records", "claims")
        return self._labels.selected(columns.split(", ")) if has_labels else columns

    def _event_rows(self, rows: Iterable[Row]) -> list[EventRow]:
        unpack = self._unpack
        return [EventRow(at, id_, number, topic, unpack(s)) for at, id_, number, topic, s in rows]

    def _vault_row(self, row: Row) -> VaultRow:
        stream, ref, kind, secret, content = row
        return VaultRow(stream, ref, kind, secret, self._unpack(content))

    def _has(self, table: str) -> bool:
        return table not in _NOT_IN_FORMAT_1 or self._is_upgraded()


def _grouped(table: str, rows: Iterator[Row], column: int) -> Iterator[tuple[str, str, list[Any]]]:
    for stream, alike in groupby(rows, itemgetter(column)):
        yield stream, table, list(alike)
