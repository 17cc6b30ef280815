"""`template` and `rejected`, and the options of the commands that read spreadsheets."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import click

from gisrelay.adapters.sheets.files import kind_to_write
from gisrelay.cli import output
from gisrelay.cli.common import (
    config_option,
    house_option,
    open_existing,
    operation_option,
    options,
    org_option,
)
from gisrelay.sheets.returning import write_rows
from gisrelay.sheets.table import Language
from gisrelay.sheets.tables import TABLES
from gisrelay.sheets.templates import write_template

_BY_NAME = {table.name: table for table in TABLES.values()}

language_option = click.option(
    "--language",
    type=click.Choice(["ru", "en"]),
    default="ru",
    show_default=True,
    help="Of the headings and the reasons that are written to a file.",
)
reading_options = options(
    click.option("--house", metavar="GUID", help="The FIAS GUID for rows that name no house."),
    click.option("--ignore", metavar="HEADING", multiple=True, help="A column to leave out."),
)
_file_argument = click.argument("file", type=click.Path(dir_okay=False, path_type=Path))


@click.command()
@click.argument("records", type=click.Choice(list(_BY_NAME)))
@_file_argument
@language_option
def template(records: str, file: Path, language: Language) -> None:
    """Write a blank .xlsx or .csv FILE to fill in and submit."""
    kind = kind_to_write(str(file))
    with file.open("xb") as stream:
        write_template(_BY_NAME[records], stream, kind=kind, language=language)
    operation = next(name for name, table in TABLES.items() if table.name == records)
    output.say(f"Wrote {file}. Fill it in, then `gisrelay submit {operation} {file}`.")


@click.command()
@_file_argument
@options(org_option, house_option, operation_option, language_option, config_option)
def rejected(
    file: Path, org: str | None, house: str | None, operation: str | None, language: Language
) -> None:
    """Write the rejected records to a new .xlsx or .csv FILE, as they were submitted.

    Each row gets its reason. Mend the rows and submit the file. A row that you leave unchanged
    is not sent again: `retry` does that.
    """
    kind = kind_to_write(str(file))
    with open_existing() as relay, new_file(file) as stream:
        rows = list(relay.results(status="rejected", org=org, house=house, operation=operation))
        count = write_rows(relay, rows, stream, kind=kind, language=language) if rows else 0
    if not count:
        output.say("No row is rejected, so nothing was written.")
        return
    output.say(f"{count} rejected rows written to {file}")
    output.say("Mend them and submit the file. To send a row unchanged, use `gisrelay retry`.")
    if kind == "csv":
        output.say("Excel drops a CSV file's leading zeros. To mend it in Excel, write an .xlsx.")


@contextmanager
def new_file(path: Path) -> Iterator[BinaryIO]:
    """For its owner alone. It replaces no file, which may hold an hour of someone's mending.

    Left empty, it is removed, or it would stand in the way of the next one.
    """
    is_written = False
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as stream:
        try:
            yield stream
            is_written = stream.tell() > 0
        finally:
            if not is_written:
                stream.close()
                path.unlink()
