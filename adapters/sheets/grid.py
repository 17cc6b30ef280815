"""The rows and cells that reading a spreadsheet gives, and the limits on their size."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from sys import intern

from gisrelay.domain.catalogue import LimitPhrase, SheetPhrase, Text
from gisrelay.domain.errors import SheetError

MAX_FILE_BYTES = 512 * 2**20
MAX_UNPACKED_BYTES = 4 * 2**30
MAX_SHEETS = 1_000
MAX_ROWS = 1_500_000
"""Room for 100,000 bills of ten lines, or a sheet that is formatted to its 1,048,576th row."""

MAX_COLUMNS = 200
MAX_CELLS = 45_000_000
MAX_MERGED_RANGES = 2_000_000
MAX_CHARACTERS = 500_000_000
MAX_CELL_LENGTH = 32_767

UNCOMPUTED = "#ФОРМУЛА!"
"""The text of a cell with a formula whose value the workbook does not hold."""


class Number(str):
    """A workbook's number as Russian Excel shows it. Its comma is surely a decimal one."""

    __slots__ = ()


class Prefixed(Number):
    """A number shown with a label, which is part of an id, but not of a quantity."""

    bare: Number


class Share(Number):
    """A number up to 1 that its format shows as a fraction. Its text is the percentage."""

    bare: Number


@dataclass(frozen=True, slots=True)
class Grid:
    """A sheet's rows that are not blank, by their numbers, without blank cells at their ends.

    A file of text has a `delimiter`. If that is a comma, `widths` has the number of cells in each
    row, blank ones included.
    """

    name: str
    rows: dict[int, list[str]]
    is_hidden: bool = False
    delimiter: str = ""
    widths: dict[int, int] = field(default_factory=dict)


def place(sheet: str, row: int) -> Text:
    """Name a row as its user would look for it."""
    return _in_sheet(sheet, SheetPhrase.ROW(number=row))


def places(sheet: str, rows: Sequence[int]) -> Text:
    """Name some rows of one sheet, or the first ten of many."""
    if len(rows) == 1:
        return place(sheet, rows[0])
    listed = SheetPhrase.ROWS(numbers=", ".join(map(str, rows[:10])))
    if len(rows) > 10:
        listed = SheetPhrase.AND_MORE(some=listed, more=len(rows) - 10)
    return _in_sheet(sheet, listed)


def _in_sheet(sheet: str, rows: Text) -> Text:
    return SheetPhrase.IN_SHEET(sheet=sheet, rows=rows) if sheet else rows


def check_limit(amount: int, limit: int, what: LimitPhrase, where: Text | None = None) -> None:
    """Raise `SheetError` if the amount is past the limit."""
    if amount > limit:
        text = what(most=limit)
        raise SheetError(LimitPhrase.AT(place=where, limit=text) if where else text)


def check_size(size_bytes: int, limit_bytes: int, what: LimitPhrase) -> None:
    """Raise `SheetError`, which gives the limit in MiB too, if the size is past it."""
    if size_bytes > limit_bytes:
        raise SheetError(what(most=limit_bytes, mib=limit_bytes // 2**20))


class CellCounter:
    """Counts a file's cells as its rows are read, and enforces the limits on them."""

    def __init__(self) -> None:
        self._cells = self._characters = 0

    def add(self, cells: int) -> None:
        self._cells += cells
        check_limit(self._cells, MAX_CELLS, LimitPhrase.CELLS)

    def keep(self, grid: Grid, number: int, cells: list[str]) -> None:
        """Put a row into its sheet, unless it is blank."""
        self.add(len(cells))
        while cells and not cells[-1].strip():
            cells.pop()
        if not cells:
            return
        length = sum(map(len, cells))
        if len(cells) > MAX_COLUMNS or length > MAX_CELL_LENGTH:
            where = place(grid.name, number)
            check_limit(len(cells), MAX_COLUMNS, LimitPhrase.COLUMNS, where)
            check_limit(max(map(len, cells)), MAX_CELL_LENGTH, LimitPhrase.CELL_LENGTH, where)
        self._characters += length
        check_limit(self._characters, MAX_CHARACTERS, LimitPhrase.CHARACTERS)
        # Houses, kinds and names repeat, and the whole file is in memory.
        grid.rows[number] = [intern(each) if type(each) is str else each for each in cells]
