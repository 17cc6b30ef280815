"""Reads .xls, from Excel 2 to Excel 2003."""

import io
import struct
from collections.abc import Iterator
from typing import Any

import olefile
import xlrd

from gisrelay.adapters.sheets.builder import GridBuilder
from gisrelay.adapters.sheets.cell_text import boolean_text, error_text, number_text
from gisrelay.adapters.sheets.grid import (
    MAX_ROWS,
    MAX_SHEETS,
    UNCOMPUTED,
    CellCounter,
    Grid,
    check_limit,
)
from gisrelay.domain.catalogue import LimitPhrase, WorkbookPhrase
from gisrelay.domain.errors import SheetError

# Records, by their names in Microsoft's specification.
_FORMULA, _EOF, _FILEPASS, _CODEPAGE, _RECALCID = 0x0006, 0x000A, 0x002F, 0x0042, 0x01C1
_BOF_SINCE_EXCEL_5 = b"\x09\x08"
_RECORD_HEADER = struct.Struct("<HH")

# A formula's saved result. Ours is an error with a code that Excel does not use.
_RESULT_OFFSET = 6
_UNCOMPUTED_CODE = 0xFF
_UNCOMPUTED_RESULT = bytes([2, 0, _UNCOMPUTED_CODE, 0, 0, 0, 0xFF, 0xFF])
_ZERO_RESULT, _BLANK_RESULT = bytes(8), bytes([3, 0, 0, 0, 0, 0, 0xFF, 0xFF])

_TABLE_SECTORS = struct.Struct("<44xI")
_BYTES_PER_TABLE_SECTOR = 128 * 512
_TABLE_SECTORS_IN_HEADER = 109


class _Silence(io.StringIO):
    """Takes xlrd's remarks, which it would print."""

    def write(self, text: str) -> int:
        return len(text)


def read(content: bytes) -> list[Grid]:
    """Return every worksheet. Hidden rows and columns are read like any others."""
    stream = _workbook_stream(content) if content.startswith(olefile.MAGIC) else content
    settings = _settings(stream)
    if _FILEPASS in settings:
        raise SheetError(WorkbookPhrase.PASSWORD())
    # Excel and LibreOffice note which engine computed the formulas.
    if _RECALCID not in settings and stream.startswith(_BOF_SINCE_EXCEL_5):
        stream = _with_placeholders_marked(stream)
    builder, counter, rows = GridBuilder(), CellCounter(), 0
    with xlrd.open_workbook(
        file_contents=stream,
        logfile=_Silence(),
        # Older programs, such as 1C 7.7, write Russian text and name no code page.
        encoding_override=None if _CODEPAGE in settings else "cp1251",
        formatting_info=True,
        on_demand=True,
        ragged_rows=True,
    ) as book:
        check_limit(book.nsheets, MAX_SHEETS, LimitPhrase.SHEETS)
        for index in range(book.nsheets):
            sheet = book.sheet_by_index(index)
            # xlrd has made room for the blank rows and cells too.
            rows += sheet.nrows
            check_limit(rows, MAX_ROWS, LimitPhrase.ROWS)
            counter.add(sum(map(sheet.row_len, range(sheet.nrows))))
            _read_sheet(book, sheet, builder)
            book.unload_sheet(index)
    return builder.grids


def _workbook_stream(content: bytes) -> bytes:
    """Take the workbook out of its container. xlrd's own reader never leaves a chain that loops."""
    # olefile believes the sizes that a file claims.
    (table_sectors,) = _TABLE_SECTORS.unpack_from(content)
    if table_sectors > _TABLE_SECTORS_IN_HEADER + len(content) // _BYTES_PER_TABLE_SECTOR:
        raise ValueError("the table of sectors is larger than the file needs")
    with olefile.OleFileIO(io.BytesIO(content)) as container:
        if container.exists("EncryptedPackage"):  # an .xlsx with a password
            raise SheetError(WorkbookPhrase.PASSWORD())
        for name in filter(container.exists, ("Workbook", "Book")):
            if container.get_size(name) > len(content):
                raise ValueError("the workbook is larger than its file")
            return bytes(container.openstream(name).read())
        is_whole = container.listdir() and not container.parsing_issues
    raise SheetError(WorkbookPhrase.NOT_A_WORKBOOK() if is_whole else WorkbookPhrase.DAMAGED())


def _records(stream: bytes) -> Iterator[tuple[int, int]]:
    """Yield the code of each record, and where its data start."""
    position = 0
    while position + _RECORD_HEADER.size <= len(stream):
        code, length = _RECORD_HEADER.unpack_from(stream, position)
        position += _RECORD_HEADER.size
        yield code, position
        position += length


def _settings(stream: bytes) -> set[int]:
    """Return the codes of the records that come before the sheets."""
    codes: set[int] = set()
    for code, _ in _records(stream):
        if code == _EOF:
            return codes
        codes.add(code)
    raise ValueError("the workbook has no end")


def _with_placeholders_marked(stream: bytes) -> bytes:
    """Mark the zeros and blanks that a program which computes nothing saves for its formulas.

    xlrd does not say which cells are formulas, but it does pass on an error's code.
    """
    marked = bytearray(stream)
    for code, start in _records(stream):
        if code == _FORMULA:
            result = slice(start + _RESULT_OFFSET, start + _RESULT_OFFSET + len(_ZERO_RESULT))
            if stream[result] in (_ZERO_RESULT, _BLANK_RESULT):
                marked[result] = _UNCOMPUTED_RESULT
    return bytes(marked)


def _read_sheet(book: Any, sheet: Any, builder: GridBuilder) -> None:  # noqa: ANN401
    builder.start_sheet(sheet.name)
    for row in filter(sheet.row_len, range(sheet.nrows)):
        builder.row_number = row + 1
        for column, value in enumerate(sheet.row_values(row)):
            cell_type = sheet.cell_type(row, column)
            if cell_type in (xlrd.XL_CELL_BOOLEAN, xlrd.XL_CELL_ERROR):
                builder.put(column, _code_text(cell_type, value))
            elif not isinstance(value, str):  # xlrd calls a number text if its format is unknown
                style = book.xf_list[sheet.cell_xf_index(row, column)]
                known = book.format_map.get(style.format_key)
                number_format = (known and known.format_str) or ""
                builder.put(column, number_text(value, number_format, bool(book.datemode)))
            elif value:
                builder.put(column, value)
        builder.end_row()
    for top, below, left, _ in sheet.merged_cells:
        builder.merge(top + 1, below, left)
    builder.end_sheet(is_hidden=bool(sheet.visibility))


def _code_text(cell_type: int, code: int) -> str:
    if cell_type == xlrd.XL_CELL_BOOLEAN:
        return boolean_text(bool(code))
    if code == _UNCOMPUTED_CODE:
        return UNCOMPUTED
    return error_text(xlrd.error_text_from_code.get(code, ""))
