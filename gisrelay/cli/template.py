"""`gisrelay template`: writes a spreadsheet to fill in."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

from gisrelay import settings
from gisrelay.adapters.sheets.files import kind_to_write
from gisrelay.cli import output
from gisrelay.cli.options import config_path, file_argument, language_option
from gisrelay.domain.catalogue import CommandPhrase, Language
from gisrelay.domain.errors import SettingsError
from gisrelay.operations import load_registry
from gisrelay.sheets.table import Table
from gisrelay.sheets.tables import tables_in
from gisrelay.sheets.templates import write_template


class _TableName(click.Choice[Any]):
    """Turns a table's name into the table. Help lists only the built-in names."""

    def __init__(self) -> None:
        super().__init__(list(_tables()))

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return _find(value) or super().convert(value, param, ctx)


def _tables(recipes: Iterable[object] = ()) -> dict[str, Table]:
    """Return the table of each operation that has columns, by its name."""
    return {table.name: table for table in tables_in(load_registry(recipes)).values()}


def _find(name: str) -> Table | None:
    """Look a table up. A built-in one needs no settings file."""
    if found := _tables().get(name):
        return found
    try:
        recipes = settings.load(config_path(), {}).recipes
    except SettingsError:
        return None
    return _tables(recipes).get(name)


@click.command()
@click.argument("records", type=_TableName())
@file_argument
@language_option
def template(records: Table, file: Path, language: Language) -> None:
    """Write an .xlsx or .csv FILE to fill in and submit. Its sample rows are never sent."""
    kind = kind_to_write(str(file))
    with output.new_file(file) as stream:
        write_template(records, stream, kind=kind, language=language)
    output.tell(CommandPhrase.TEMPLATE_WRITTEN(file=str(file), kind=records.name))
