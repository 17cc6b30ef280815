"""Writes a spreadsheet to fill in: an operation's everyday columns, and a sample."""

from typing import BinaryIO

from gisrelay.adapters.sheets import writing
from gisrelay.domain.catalogue import Language
from gisrelay.sheets import cells
from gisrelay.sheets.table import Table

_NOT_TEXT = (*cells.QUANTITIES, cells.day, cells.moment)


def write_template(table: Table, file: BinaryIO, *, kind: writing.Kind, language: Language) -> None:
    """Write a header and the samples. In a workbook, ids are text, and choices are offered."""
    columns = [each for each in table.columns if each.in_template]
    page = writing.Page(
        [each.heading(language) for each in columns],
        [
            [
                each.written(row[each.field], language) if each.field in row else ""
                for each in columns
            ]
            for row in table.samples
        ],
        [each.read not in _NOT_TEXT for each in columns],
        {n: choices for n, each in enumerate(columns) if (choices := each.choices(language))},
    )
    writing.write([page], file, kind, table.name)
