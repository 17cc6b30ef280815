"""Reads CSV and similar text, whose cells are separated by semicolons, commas or tabs."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress

import chardet
import clevercsv

from gisrelay.adapters.sheets.grid import (
    MAX_CELL_LENGTH,
    MAX_COLUMNS,
    MAX_FILE_BYTES,
    MAX_ROWS,
    CellCounter,
    Grid,
    check_limit,
)
from gisrelay.adapters.sheets.writing import LIKE_A_FORMULA
from gisrelay.domain.catalogue import LimitPhrase, WorkbookPhrase
from gisrelay.domain.errors import SheetError

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1251", "cp866"]
_DOS_END_OF_FILE = b"\x1a"
_DELIMITERS = [";", ",", "\t"]
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_SAMPLE_LENGTH = 16_000
_CONTROL_LINE = re.compile(r"[\r\n]= ?[0-9]+;[-0-9;,. ]*\s*\Z")


def read(content: bytes) -> list[Grid]:
    """Return the file as one sheet, whose rows have the numbers that Excel would show."""
    check_limit(max(content.count(b"\n"), content.count(b"\r")), MAX_ROWS, LimitPhrase.ROWS)
    text = decoded(content)
    rows: Iterator[list[str]]
    if _CONTROL_LINE.search(text[-_SAMPLE_LENGTH:]):
        # A bank's registry quotes nothing, so a quotation mark in it is part of a name.
        delimiter = ";"
        rows = csv.reader(_lines(text), delimiter=";", quoting=csv.QUOTE_NONE)
    else:
        # The quote character is not detected, since the first quote may come after the sample.
        delimiter = _delimiter(text[:_SAMPLE_LENGTH])
        rows = csv.reader(_lines(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    grid, counter, number = Grid("", {}, delimiter=delimiter), CellCounter(), 0
    try:
        for number, row in enumerate(rows, start=1):
            if delimiter == ",":
                grid.widths[number] = len(row)
            counter.keep(grid, number, [_unguarded(each) if "'" in each else each for each in row])
    except csv.Error:
        raise SheetError(WorkbookPhrase.STRAY_QUOTE(number=number + 1)) from None
    return [grid]


def decoded(content: bytes) -> str:
    """Return the file's text. A cell that a wrong guess has garbled is refused when it is read."""
    content = content.removesuffix(_DOS_END_OF_FILE)
    encoding = chardet.detect(
        content, include_encodings=_ENCODINGS, no_match_encoding="cp1251", max_bytes=MAX_FILE_BYTES
    )["encoding"]
    with suppress(UnicodeDecodeError):
        if encoding and "\x00" not in (text := content.decode(encoding)):
            return text
    raise SheetError(WorkbookPhrase.NOT_TEXT())


def _delimiter(start: str) -> str:
    # The commas of addresses and decimals are so regular that they would outvote a semicolon.
    sample = "".join(
        line.replace(",", " ") if ";" in line or "\t" in line else line for line in _lines(start)
    )
    dialect = clevercsv.Detector().detect(sample, delimiters=_DELIMITERS) if sample else None
    return (dialect and dialect.delimiter) or ","


def _lines(text: str) -> Iterator[str]:
    for line in _LINE.finditer(text):
        check_limit(
            line.end() - line.start(), MAX_COLUMNS * MAX_CELL_LENGTH, LimitPhrase.LINE_LENGTH
        )
        yield line[0]


def _unguarded(cell: str) -> str:
    """Remove the apostrophe that `writing` puts before text that looks like a formula."""
    return cell[1:] if cell.startswith("'") and LIKE_A_FORMULA.match(cell) else cell
