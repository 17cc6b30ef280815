"""Copies every row of an SQLite database into a PostgreSQL one, positions and all."""

from gisrelay.adapters.store.log import EVENTS
from gisrelay.adapters.store.schema import DERIVED_TABLES
from gisrelay.adapters.store.session import Session, Table

_ROWS_AT_ONCE = 20  # a row of the vault may hold megabytes
_OTHER_TABLES = (
    *("serials", "receipts", "handlers", "backlog"),
    *("input_files", "input_parts", "input_records", "input_columns"),
    *("comparisons", "comparison_parts", "comparison_lines"),
)


def copy(source: Session, target: Session) -> None:
    """Copy the log, the vault and the tables that depend on them.

    Positions stay as they are, since seals name them and hosts hold them as cursors.
    """
    source_position, target_position = (
        each.connection.dialect.position for each in (source, target)
    )
    _copy(
        source,
        target,
        f"{source_position}, {', '.join(EVENTS.columns)}",
        Table("stored_events", (target_position, *EVENTS.columns)),
    )
    target.execute(
        "UPDATE format SET identity = ?", source.execute("SELECT identity FROM format")[0]
    )
    for name in ("vault", *DERIVED_TABLES, *_OTHER_TABLES):
        columns = [
            row[0] for row in source.execute("SELECT name FROM pragma_table_info(?)", [name])
        ]
        target.execute(f"DELETE FROM {name}")
        _copy(source, target, ", ".join(columns), Table(name, columns, key_size=len(columns)))


def _copy(source: Session, target: Session, selected: str, table: Table) -> None:
    for number, row in enumerate(
        source.stream(f"SELECT {selected} FROM {table.name}", (), _ROWS_AT_ONCE)
    ):
        target.put(table, row)
        if number % _ROWS_AT_ONCE == 0 and table.name in ("vault", "input_parts"):
            target.flush()
        target.make_room()
    if (first := table.columns[0]) in ("position", target.connection.dialect.position):
        counter = f"pg_get_serial_sequence('{table.name}', '{first}')"
        target.execute(f"SELECT setval({counter}, max({first})) FROM {table.name}")
