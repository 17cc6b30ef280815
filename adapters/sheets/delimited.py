"""Reads CSV and similar text, whose cells are separated by semicolons, commas or tabs."""

import csv
import re
from collections.abc import Iterator

import charset_normalizer
import clevercsv

from gisrelay.adapters.sheets.grid import (
    MAX_CELL_LENGTH,
    MAX_COLUMNS,
    MAX_ROWS,
    CellCounter,
    Grid,
    check_limit,
)
from gisrelay.adapters.sheets.writing import LIKE_A_FORMULA
from gisrelay.domain.errors import SheetError

_ENCODINGS = ["utf_8", "utf_16", "cp1251"]
_DELIMITERS = [";", ",", "\t"]
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_SAMPLE_LENGTH = 16_000


def read(content: bytes) -> list[Grid]:
    """Return the file as one sheet, whose rows have the numbers that Excel would show."""
    check_limit(max(content.count(b"\n"), content.count(b"\r")), MAX_ROWS, "rows")
    # No threshold: columns of numbers and GUIDs look like noise in any encoding.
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
    # The quote character is not detected, since the first quote may come after the sample.
    rows = csv.reader(_lines(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    grid, counter, number = Grid("", {}, delimiter=delimiter), CellCounter(), 0
    try:
        for number, row in enumerate(rows, start=1):
            if delimiter == ",":
                grid.widths[number] = len(row)
            counter.keep(grid, number, [_unguarded(each) if "'" in each else each for each in row])
    except csv.Error as error:
        raise SheetError(
            f"row {number + 1} has a quotation mark out of place, or too long a cell ({error})"
        ) from None
    return [grid]


def _lines(text: str) -> Iterator[str]:
    for line in _LINE.finditer(text):
        check_limit(
            line.end() - line.start(), MAX_COLUMNS * MAX_CELL_LENGTH, "characters in a line"
        )
        yield line[0]


def _unguarded(cell: str) -> str:
    """Remove the apostrophe that `writing` puts before text that looks like a formula."""
    return cell[1:] if cell.startswith("'") and LIKE_A_FORMULA.match(cell) else cell
