"""`gisrelay operations`: lists the operations of the schema package."""

from pathlib import Path
from textwrap import shorten

import click

from gisrelay.cli import output
from gisrelay.cli.describe import load_schemas, operation_facts, schema_options

_LONGEST_SUMMARY = 90


@click.command()
@schema_options
def operations(schemas: Path | None, as_json: bool) -> None:
    """List every import and export of the schema package."""
    codec, recipes = load_schemas(schemas)
    facts = [
        operation_facts(codec, recipes, codec.catalog.operation(name))
        for name in codec.catalog.names()
    ]
    if as_json:
        for each in facts:
            output.json_line(each)
        return
    output.table(
        ["operation", "service", "version", "read back by", ""],
        (
            [
                *(each[name] for name in ("operation", "service", "version", "read_back_by")),
                shorten(str(each["description"]), _LONGEST_SUMMARY, placeholder="…"),
            ]
            for each in facts
        ),
    )
