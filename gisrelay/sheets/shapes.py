"""Stops a file whose shape would lose rows or move values, though each cell could be read."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice, pairwise, zip_longest

from gisrelay.adapters.sheets.grid import Grid, place
from gisrelay.domain.errors import SheetError
from gisrelay.sheets import cells
from gisrelay.sheets.headers import Block
from gisrelay.sheets.table import Table

_SPLIT_NUMBER = re.compile(r"[0-9][0-9\s]*,[0-9]+")
_LINE_END = re.compile(r"\r\n?|\n")


def check(grid: Grid, block: Block, table: Table) -> Iterator[str]:
    """Yield notes on the rows that are passed over. Raises `SheetError` for a harmful shape."""
    for number, cause in (
        *_records_in_the_title(block, table),
        *_second_tier(block, table),
        *islice(_swallowed_rows(grid, block, table), 1),
        *islice(_split_numbers(grid, block), 1),
    ):
        raise SheetError(f"{place(block.sheet, number)} {cause}")
    if wide := [number for number, row in block.title.items() if _filled(row) > 2]:
        yield (
            f"{place(block.sheet, wide[0])}: what stands above the header in row "
            f"{block.number} was taken for a title, and was not read"
        )


def _records_in_the_title(block: Block, table: Table) -> Iterator[tuple[int, str]]:
    """Yield the rows above the header that look like records."""
    usual = _filled(next(iter(block.rows.values()), ()))
    for number, row in block.title.items():
        if _filled(row) >= max(usual // 2, 2) and _is_record(block, table, row):
            yield number, f"looks like a record, but the header is below it, in row {block.number}"


def _second_tier(block: Block, table: Table) -> Iterator[tuple[int, str]]:
    """Yield the first row below the header if it looks like more headings."""

    def is_headless(row: Sequence[str]) -> bool:
        pairs = zip_longest(block.header, row, fillvalue="")
        return bool(_filled(cell for heading, cell in pairs if not heading.strip()))

    match list(islice(block.rows.items(), 2)):
        case [(number, first), (_, second)] if is_headless(first) and is_headless(second):
            if not any(first_value(block, first, fields) for fields in table.needs):
                yield number, "looks like a second tier of the header; put all headings in one row"


def _swallowed_rows(grid: Grid, block: Block, table: Table) -> Iterator[tuple[int, str]]:
    """Yield the rows where two stray quotes have made one cell of the rows between them."""
    for number, row in block.rows.items() if grid.delimiter else ():
        for index, cell in enumerate(row):
            if grid.delimiter not in cell or not _LINE_END.search(cell):
                continue
            first, *middle, last = (each.split(grid.delimiter) for each in _LINE_END.split(cell))
            before, after = row[:index], row[index + 1 :]
            lines = [*middle, *[last + after] * (len(last) > 1)]
            lines += [] if _is_record(block, table, before) else [before + first]
            if any(_is_record(block, table, line) for line in lines):
                yield number, "has a quotation mark that takes the rows below into one cell"


def _split_numbers(grid: Grid, block: Block) -> Iterator[tuple[int, str]]:
    """Yield the rows where the comma of an unquoted 45,5 has moved the other cells along.

    If the row ends in a blank cell, only its width shows that.
    """
    for number, row in block.rows.items() if grid.widths else ():
        if grid.widths[number] > grid.widths[block.number]:
            for column, pair in zip(block.columns, map(",".join, pairwise(row)), strict=False):
                is_sum = column and column.read in (cells.number, cells.percent)
                if is_sum and _SPLIT_NUMBER.fullmatch(pair):
                    cause = f"has more cells than the header, as if a comma had split {pair:.60}"
                    yield number, f"{cause}; save the file with semicolons, or as .xlsx"


def _is_record(block: Block, table: Table, row: Sequence[str]) -> bool:
    """Return whether a row has every needed value. Its id must have a digit, unlike a title."""
    named, *others = (first_value(block, row, fields) for fields in table.needs)
    return bool(re.search("[0-9]", named) and all(others))


def first_value(block: Block, row: Sequence[str], fields: Sequence[str]) -> str:
    """Return the first value that the row has for any of those fields, or else nothing."""
    for column, cell in zip(block.columns, row, strict=False):
        with suppress(ValueError):
            if column and column.field in fields and (text := cells.tidied(cell)):
                return column.read(text)
    return ""


def _filled(row: Iterable[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)
