"""Reads text in which semicolons, commas or tabs part the cells."""

import csv
import re
from collections.abc import Iterator

import charset_normalizer
import clevercsv

from gisrelay.adapters.sheets.grid import (
    MAX_CELL_LENGTH,
    MAX_COLUMNS,
    MAX_ROWS,
    Grid,
    ProgressLog,
    within,
)
from gisrelay.adapters.sheets.writing import LIKE_A_FORMULA
from gisrelay.domain.errors import SheetError

_ENCODINGS = ["utf_8", "utf_16", "cp1251"]
_DELIMITERS = [";", ",", "\t"]
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_SAMPLE_LENGTH = 16_000


def read(content: bytes) -> list[Grid]:
    """The file as one sheet, whose rows have the numbers that Excel would show."""
    within(max(content.count(b"\n"), content.count(b"\r")), MAX_ROWS, "rows")
    # No threshold: columns of numbers and GUIDs look like noise to it in any encoding.
    decoded = charset_normalizer.from_bytes(
        content, cp_isolation=_ENCODINGS, threshold=10, preemptive_behaviour=False
    ).best()
    if decoded is None or "\x00" in (text := str(decoded)):
        raise SheetError("is not text in UTF-8, UTF-16 or Windows-1251; save it as .xlsx")

    # The commas of addresses and decimals are so regular that they would outvote a semicolon.
    sample = "".join(
        line.replace(",", " ") if ";" in line or "\t" in line else line
        for line in _lines(text[:_SAMPLE_LENGTH])
    )
    dialect = clevercsv.Detector().detect(sample, delimiters=_DELIMITERS) if sample else None
    delimiter = (dialect and dialect.delimiter) or ","
    # The quote is not the sample's to say: the first one may come after it.
    rows = csv.reader(_lines(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    grid, tally, number = Grid("", {}, delimiter=delimiter), ProgressLog(), 0
    try:
        for number, row in enumerate(rows, start=1):
            if delimiter == ",":
                grid.widths[number] = len(row)
            tally.keep(grid, number, [_unguarded(each) if "'" in each else each for each in row])
    except csv.Error as error:
        raise SheetError(
            f"row {number + 1} has a quotation mark out of place, or too long a cell ({error})"
        ) from None
    return [grid]


def _lines(text: str) -> Iterator[str]:
    for line in _LINE.finditer(text):
        within(line.end() - line.start(), MAX_COLUMNS * MAX_CELL_LENGTH, "characters in a line")
        yield line[0]


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and LIKE_A_FORMULA.match(cell) else cell
