"""Stops a file whose shape would lose rows or move values, though each cell could be read."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise, zip_longest

from gisrelay.adapters.sheets.grid import Grid, place
from gisrelay.domain.catalogue import ReaderPhrase, Text
from gisrelay.domain.errors import SheetError
from gisrelay.sheets import cells
from gisrelay.sheets.blocks import Block

_SPLIT_NUMBER = re.compile(r"[0-9][0-9\s]*,[0-9]+")
_LINE_END = re.compile(r"\r\n?|\n")


def check(grid: Grid, block: Block) -> Iterator[Text]:
    """Yield notes on the rows that are passed over. Raises `SheetError` for a harmful shape."""
    for number, cause in (
        *_records_in_the_title(block),
        *_second_tier(block),
        *islice(_swallowed_rows(grid, block), 1),
        *islice(_split_numbers(grid, block), 1),
    ):
        raise SheetError(ReaderPhrase.OF_ROW(where=place(block.sheet, number), cause=cause))
    if wide := [number for number, row in block.title.items() if _filled(row) > 2]:
        yield ReaderPhrase.TITLE(where=place(block.sheet, wide[0]), header=block.number)


def _records_in_the_title(block: Block) -> Iterator[tuple[int, Text]]:
    """Yield the rows above the header that look like records."""
    usual = _filled(next(iter(block.rows.values()), ()))
    for number, row in block.title.items():
        if _filled(row) >= max(usual // 2, 2) and _is_record(block, row):
            yield number, ReaderPhrase.RECORD_ABOVE_HEADER(header=block.number)


def _second_tier(block: Block) -> Iterator[tuple[int, Text]]:
    """Yield the first row below the header if it looks like more headings."""

    def is_headless(row: Sequence[str]) -> bool:
        pairs = zip_longest(block.header, row, fillvalue="")
        return bool(_filled(cell for heading, cell in pairs if not heading.strip()))

    match list(islice(block.rows.items(), 2)):
        case [(number, first), (_, second)] if is_headless(first) and is_headless(second):
            if not any(block.first_value(first, fields) for fields in block.headings.needs):
                yield number, ReaderPhrase.SECOND_TIER()


def _swallowed_rows(grid: Grid, block: Block) -> Iterator[tuple[int, Text]]:
    """Yield the rows where two stray quotes have made one cell of the rows between them."""
    for number, row in block.rows.items() if grid.delimiter else ():
        for index, cell in enumerate(row):
            if grid.delimiter not in cell or not _LINE_END.search(cell):
                continue
            first, *middle, last = (each.split(grid.delimiter) for each in _LINE_END.split(cell))
            before, after = row[:index], row[index + 1 :]
            lines = [*middle, *[last + after] * (len(last) > 1)]
            lines += [] if _is_record(block, before) else [before + first]
            if any(_is_record(block, line) for line in lines):
                yield number, ReaderPhrase.SWALLOWED_ROWS()


def _split_numbers(grid: Grid, block: Block) -> Iterator[tuple[int, Text]]:
    """Yield the rows where the comma of an unquoted 45,5 has moved the other cells along.

    If the row ends in a blank cell, only its width shows that.
    """
    for number, row in block.rows.items() if grid.widths else ():
        if grid.widths[number] > max(grid.widths[block.number], len(block.header)):
            for column, pair in zip(block.columns, map(",".join, pairwise(row)), strict=False):
                is_sum = column and column.read in cells.QUANTITIES
                if is_sum and _SPLIT_NUMBER.fullmatch(pair):
                    yield number, ReaderPhrase.SPLIT_NUMBER(number=pair[:60])


def _is_record(block: Block, row: Sequence[str]) -> bool:
    """Return whether a row has every needed value. Its id must have a digit, unlike a title."""
    named = block.first_value(row, block.headings.needs[0])
    return bool(re.search("[0-9]", named)) and block.is_whole(row)


def _filled(row: Iterable[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)
