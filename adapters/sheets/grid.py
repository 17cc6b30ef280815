"""What reading a file gives, and the limits on it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from sys import intern

from gisrelay.domain.errors import SheetError

MAX_FILE_BYTES = 200 * 2**20
MAX_UNPACKED_BYTES = 2**30
MAX_ROWS = 1_100_000
"""Blank ones count, so this is above the 1,048,576 of a sheet that is formatted to its end."""

MAX_COLUMNS = 200
MAX_CELLS = 30_000_000
MAX_CELL_LENGTH = 32_767

UNCOMPUTED = "#ФОРМУЛА!"
"""Stands for a formula whose value the workbook does not hold."""


class Number(str):
    """A workbook's number as Russian Excel shows it. Its comma is surely a decimal one."""

    __slots__ = ()


class Prefixed(Number):
    """One that its format shows with text before it. That is part of an id, but not of a sum."""

    bare: Number


class Share(Number):
    """A part of one that its format shows as a fraction. Its text is the percentage."""

    bare: Number


@dataclass(frozen=True, slots=True)
class Grid:
    """A sheet's rows that are not blank, by their numbers, without blank cells at their ends.

    Text has a `delimiter`. If that is a comma, `widths` count each row's cells, the blank ones too.
    """

    name: str
    rows: dict[int, list[str]]
    is_hidden: bool = False
    delimiter: str = ""
    widths: dict[int, int] = field(default_factory=dict)


def place(sheet: str, row: int) -> str:
    """A row as its user would find it."""
    return f"sheet {sheet!r}, row {row}" if sheet else f"row {row}"


def places(sheet: str, rows: Sequence[int]) -> str:
    """Name some rows of one sheet, or the first ten of many."""
    if len(rows) == 1:
        return place(sheet, rows[0])
    more = f" and {len(rows) - 10:,} more" if len(rows) > 10 else ""
    listed = f"rows {', '.join(map(str, rows[:10]))}{more}"
    return f"sheet {sheet!r}, {listed}" if sheet else listed


def within(amount: int, limit: int, what: str, where: str = "") -> None:
    """Refuse the file if it is past a limit."""
    if amount > limit:
        raise SheetError(f"{where} has more than {limit:,} {what}, which is the limit".lstrip())


class ProgressLog:
    """Counts a file's cells, as its rows are read."""

    def __init__(self) -> None:
        self._cells = 0

    def add(self, cells: int) -> None:
        self._cells += cells
        within(self._cells, MAX_CELLS, "cells")

    def keep(self, grid: Grid, number: int, cells: list[str]) -> None:
        """Put a row into its sheet, unless it is blank."""
        self.add(len(cells))
        while cells and not cells[-1].strip():
            cells.pop()
        if not cells:
            return
        longest = max(map(len, cells))
        if len(cells) > MAX_COLUMNS or longest > MAX_CELL_LENGTH:
            within(len(cells), MAX_COLUMNS, "columns", place(grid.name, number))
            within(longest, MAX_CELL_LENGTH, "characters in a cell", place(grid.name, number))
        # Houses, kinds and names repeat, and the whole file is in memory.
        grid.rows[number] = [each if isinstance(each, Number) else intern(each) for each in cells]
