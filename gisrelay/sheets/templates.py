"""Writes blank spreadsheets with an operation's everyday columns."""

from typing import BinaryIO

from gisrelay.adapters.sheets import writing
from gisrelay.domain.catalogue import (
    Language,
)
from gisrelay.sheets import cells
from gisrelay.sheets.table import Table

_QUANTITIES = (cells.number, cells.percent, cells.day, cells.moment)


def write_template(table: Table, file: BinaryIO, *, kind: writing.Kind, language: Language) -> None:
    """Write a header. In a workbook, ids are formatted as text, and choices are offered."""
    columns = [each for each in table.columns if each.in_template]
    page = writing.Page(
        [each.heading(language) for each in columns],
        [],
        [each.read not in _QUANTITIES for each in columns],
        {
            index: [each.written(value, language) for value in each.read.spellings]
            for index, each in enumerate(columns)
            if isinstance(each.read, cells.Choice)
        },
    )
    writing.write([page], file, kind, table.name)
