"""Measures the log and the vault by kind, and every other table as a whole."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from gisrelay.adapters.store.schema import DERIVED_TABLES
from gisrelay.adapters.store.sql import Connection, TableSize, scalar
from gisrelay.application.ports.space import SpaceLine


class _ByKind(NamedTuple):
    part: Literal["events", "vault"]
    kind_column: str
    other_columns: tuple[str, ...]


_BY_KIND = {
    "stored_events": _ByKind("events", "topic", ("originator_id", "state")),
    "vault": _ByKind("vault", "kind", ("ref", "stream", "secret", "content")),
}
# The limit keeps SQLite from merging the two queries, and then sorting the content itself on disk.
_KINDS = f"""
    SELECT kind, count(*), sum(size)
    FROM (SELECT {{kind}} AS kind, {{size}} AS size FROM {{table}} LIMIT {2**63 - 1}) AS sizes
    GROUP BY kind
"""


def space_lines(connection: Connection) -> Iterator[SpaceLine]:
    """Yield lines that account for each byte of the database once."""
    tables = {each.name: each for each in connection.table_sizes()}
    for name, by_kind in _BY_KIND.items():
        if name in tables:
            yield from _kinds(connection, tables.pop(name), by_kind)
    for table in sorted(tables.values(), key=lambda each: each.name not in DERIVED_TABLES):
        quoted = table.name.replace('"', '""')
        yield SpaceLine(
            "derived" if table.name in DERIVED_TABLES else "other",
            table.name,
            scalar(connection.execute(f'SELECT count(*) FROM "{quoted}"')),
            table.data_bytes,
            table.index_bytes,
        )
    if (free := connection.free_bytes()) is not None:
        yield SpaceLine("free", "pages", None, free)


def _kinds(connection: Connection, table: TableSize, by_kind: _ByKind) -> list[SpaceLine]:
    part, kind_column, other_columns = by_kind
    dialect = connection.dialect
    statement = _KINDS.format(
        table=table.name,
        kind=dialect.as_text.format(kind_column),
        size=" + ".join(map(dialect.size_of.format, (kind_column, *other_columns))),
    )
    lines = [
        SpaceLine(part, kind.removeprefix("gisrelay:"), rows, int(size or 0))
        for kind, rows, size in connection.execute(statement)
    ]
    rest = table.data_bytes - sum(line.data_bytes for line in lines)
    return [*lines, SpaceLine(part, "overhead", None, rest, table.index_bytes)]
