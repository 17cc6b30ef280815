"""Finds the row and the heading to blame for a problem in a record."""

import re
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from gisrelay.domain.catalogue import Text
from gisrelay.domain.errors import Problem
from gisrelay.sheets.building import OfRow
from gisrelay.sheets.columns import JSON
from gisrelay.sheets.row_reader import ReadRow

_STEP = re.compile(r"\[([0-9]+)\]|([^.\[\]]+)")
_IN_ROW = re.compile(r"rows\[([0-9]+)\]\.(.*)", re.DOTALL)


def blamed(rows: Sequence[ReadRow], record: object, problem: Problem) -> tuple[ReadRow, Problem]:
    """Return the row that caused a problem, and the problem under that row's heading.

    The problem's field is a place in the `record`, or a column's field, which may follow `rows[N].`
    """
    if in_row := _IN_ROW.fullmatch(problem.field):
        suspects, place, index = [rows[int(in_row[1])]], in_row[2], None
    else:
        index, place = _row_at(record, problem.field), problem.field
        suspects = list(rows) if index is None else [rows[index], *rows]
    row, heading = _heading(suspects, place, is_of_a_line=index is not None)
    return row, problem if heading == problem.field else Problem(heading, problem.text)


def _row_at(record: object, place: str) -> int | None:
    """Return the row that the innermost part around a place was made from, if one was."""
    found: int | None = None
    inner: Any = record
    for index, name in _STEP.findall(place):
        try:
            inner = inner[int(index) if index else name]
        except (LookupError, TypeError):
            break
        found = inner.row if isinstance(inner, OfRow) else found
    return found


def _heading(
    rows: Sequence[ReadRow], place: str, *, is_of_a_line: bool
) -> tuple[ReadRow, str | Text]:
    """Return the first row with a column that fills the field at `place`, and its heading.

    If the place `is_of_a_line`, that line's row is the first, and no other line is to blame.
    """
    first, table = rows[0], rows[0].block.headings.table
    if JSON.field in first.values and place.startswith(("data", "context")):
        return first, f"{JSON.heading('en')} {place}"
    # From the innermost name outwards, and a filled cell before an empty one.
    for name in reversed([name for _, name in _STEP.findall(place) if name]):
        names = table.blamed.get(name, (name,))
        found = [
            (not cell, order, index)
            for order, row in enumerate(rows)
            for index, (column, cell) in enumerate(
                zip_longest(row.block.columns, row.block.rows[row.number])
            )
            if column and (column.field in names or column.field.split(":")[0] in names)
            if not (order and is_of_a_line and column.per_line)
        ]
        if found:
            _, order, index = min(found)
            return rows[order], rows[order].block.heading(index)
        if lacking := [each for each in table.columns if each.field in names]:
            return first, first.block.headings.heading_of(lacking[0].field)
    return first, "" if place == "data" else place
