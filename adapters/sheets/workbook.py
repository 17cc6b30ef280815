"""Reads an XLSX workbook's cells as the text that its user sees, but never rounded."""

import io
import re
import warnings
from datetime import date, datetime, time
from decimal import Decimal
from functools import cache, partial
from typing import Any

from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.stylesheet import apply_stylesheet
from openpyxl.utils.escape import unescape
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser
from openpyxl.worksheet.worksheet import Worksheet
from openpyxl.xml.constants import SHARED_STRINGS

from gisrelay.adapters.sheets.archive import Archive, SheetStream
from gisrelay.adapters.sheets.grid import UNCOMPUTED, CellCounter, Grid, Number, Prefixed, Share
from gisrelay.domain.errors import SheetError

_EXACT_DIGITS = 15
_PADDING = re.compile(r'0[0\\" -]*0')
_PREFIXED = re.compile(r'"([^"]+)"(0+)')
_FRACTION = re.compile(r"[?#0] */ *[?#0-9]")
_LITERAL = re.compile(r'"[^"]*"|[\\_*].')
_TO_BE_COMPUTED = re.compile(rb'fullCalcOnLoad="(1|true)"')


def read(content: bytes) -> list[Grid]:
    """Return every worksheet. Hidden rows and columns are read like any others."""
    try:
        # openpyxl warns of styles and extensions, which hold no values.
        with Archive(content) as archive, warnings.catch_warnings(action="ignore"):
            return _grids(archive, ExcelReader(io.BytesIO(content), keep_links=False))
    except (SheetError, MemoryError):
        raise
    except Exception as error:  # a damaged file raises whatever its parsers do
        raise SheetError(
            "is damaged, has a password, or is no .xlsx workbook; open it in Excel and save it as "
            f".xlsx ({error!s:.100})"
        ) from error


def _grids(archive: Archive, reader: ExcelReader) -> list[Grid]:
    """Take the steps of `load_workbook` that values need, each once its part has been checked."""
    reader.archive = archive
    reader.read_manifest()
    reader.read_workbook()
    sheets = [
        (Grid(sheet.name, {}, sheet.state != "visible"), part.target)
        for sheet, part in reader.parser.find_sheets()
        if part.target in reader.valid_files and "chartsheet" not in part.Type
    ]
    archive.check_sheets(name for _, name in sheets)
    if texts := reader.package.find(SHARED_STRINGS):
        archive.check_texts(texts.PartName[1:])
    apply_stylesheet(archive, reader.wb)
    reader.read_strings()

    is_computed = not _TO_BE_COMPUTED.search(archive.read(reader.parser.workbook_part_name))
    counter = CellCounter()
    for grid, name in sheets:
        with archive.open(name) as stream:
            _fill(grid, _Parser(SheetStream(stream), reader, is_computed=is_computed), counter)
    return [grid for grid, _ in sheets]


class _Parser(WorkSheetParser):  # type: ignore[misc]
    """Parses a sheet's XML, which openpyxl's public row iterator cannot do for us.

    That iterator hides merged ranges, and shows a formula with no saved value as blank.
    """

    def __init__(self, source: SheetStream, reader: ExcelReader, *, is_computed: bool) -> None:
        book = reader.wb
        formats = book._date_formats, book._timedelta_formats  # noqa: SLF001
        super().__init__(source, reader.shared_strings, True, book.epoch, *formats)
        self.is_computed = is_computed
        self.format_of = cache(partial(_number_format, Worksheet(book)))

    def parse_row(self, row: Any) -> Any:  # noqa: ANN401
        self.source.released(len(list(row.iter())))
        self.row_dimensions.clear()
        return super().parse_row(row)

    def parse_cell(self, element: Any) -> dict[str, Any]:  # noqa: ANN401
        cell: dict[str, Any] = super().parse_cell(element)
        if not cell["value"] and element.find(FORMULA_TAG) is not None:
            is_absent = cell["value"] is None and cell["data_type"] != "str"
            # Programs that compute nothing store 0, and ask Excel to compute on opening.
            if is_absent or not self.is_computed:
                cell["value"] = UNCOMPUTED
        return cell


def _number_format(sheet: object, style: int) -> str:
    return str(ReadOnlyCell(sheet, 1, 1, None, style_id=style).number_format)


def _fill(grid: Grid, parser: _Parser, counter: CellCounter) -> None:
    """Read a sheet's rows into the grid."""
    for number, cells in parser.parse():
        row: list[str] = []
        for cell in cells:
            if (value := cell["value"]) is not None:
                row += [""] * (cell["column"] - len(row))
                row[cell["column"] - 1] = _text(value, parser.format_of(cell["style_id"] or 0))
        counter.keep(grid, number, row)

    last = max(grid.rows, default=0)
    for merged in parser.merged_cells.mergeCell if parser.merged_cells else ():
        below = range(merged.min_row + 1, min(merged.max_row, last) + 1)
        counter.add(len(below))
        _fill_down(grid, merged.min_row, below, merged.min_col - 1)


def _fill_down(grid: Grid, top: int, below: range, column: int) -> None:
    """Copy a merged cell's value into each row that the cell spans."""
    if len(first := grid.rows.get(top, [])) > column:
        for row in filter(None, map(grid.rows.get, below)):
            row.extend([""] * (column + 1 - len(row)))
            row[column] = first[column]


def _text(value: object, number_format: str) -> str:
    match value:
        case str():
            return unescape(value) if "_x" in value else value
        case bool():
            return "да" if value else "нет"
        case int() | float():
            return _number(value, number_format)
        case datetime() if value.time() != time.min:
            return f"{value:%d.%m}.{value.year:04} {value:%H:%M:%S}"
        case date():
            return f"{value:%d.%m}.{value.year:04}"
        case time.min:  # a zero that is formatted as a date
            return "00.01.1900"
    return str(value)


def _number(value: float, number_format: str) -> Number:
    """Return a number as its format shows it, to Excel's 15 digits, so that 0.1 + 0.2 is 0,3."""
    exact = Decimal(f"{value:.{_EXACT_DIGITS}g}")
    shape = number_format.partition(";")[0]  # the others are for negatives, zero and text
    if exact.adjusted() >= _EXACT_DIGITS:
        spelled = f"{exact:E}"
    elif "%" in _LITERAL.sub("", shape):
        spelled = f"{exact.scaleb(2):f}%"
    elif 0 < exact <= 1 and _FRACTION.search(_LITERAL.sub("", shape)):
        share = Share(_number(value, "0%"))
        share.bare = _number(value, "")
        return share
    elif _PADDING.fullmatch(shape):
        spelled = f"{exact:f}".zfill(shape.count("0"))
    elif prefixed := _PREFIXED.fullmatch(shape):
        bare = _number(value, prefixed[2])
        shown = Prefixed(prefixed[1] + bare)
        shown.bare = bare
        return shown
    else:
        spelled = f"{exact:f}"
    return Number(spelled.replace(".", ","))
