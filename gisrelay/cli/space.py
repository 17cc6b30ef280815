"""`gisrelay space`: shows what takes the space in the database, and compacts it."""

import click

from gisrelay.cli import output
from gisrelay.cli.common import open_existing
from gisrelay.cli.options import json_option, source_options


@click.command()
@click.option(
    "--compact",
    is_flag=True,
    help="First compress what an earlier version stored, and give unused room back to the disk.",
)
@json_option
@source_options
def space(compact: bool, as_json: bool) -> None:
    """Show what takes the space in the database. Without --compact, it changes nothing."""
    with open_existing(to_write=compact, read_only=not compact) as relay:
        if compact:
            relay.compact()
        found = relay.space()
    if as_json:
        output.json_line(found)
        return

    def sizes(size: int) -> tuple[int, int | None]:
        return size, round(size / found.records) if found.records else None

    output.table(
        ("part", "name", "rows", "data", "indexes", "bytes", "a record"),
        (
            (x.part, x.name, x.rows, x.data_bytes, x.index_bytes, *sizes(x.total_bytes))
            for x in found.lines
        ),
    )
    output.say()
    totals = found.parts | {"total": found.total_bytes}
    output.table(("part", "bytes", "a record"), ((part, *sizes(n)) for part, n in totals.items()))
    output.say(f"\nRecords: {found.records}")
