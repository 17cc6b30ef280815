"""Reads OpenDocument spreadsheets: .ods, and the same XML with no zip around it."""

import re
from collections.abc import Iterable
from functools import lru_cache

from gisrelay.adapters.sheets.archive import Archive
from gisrelay.adapters.sheets.builder import GridBuilder
from gisrelay.adapters.sheets.cell_text import boolean_text, error_text, iso_text, numeral_text
from gisrelay.adapters.sheets.grid import (
    MAX_COLUMNS,
    UNCOMPUTED,
    Grid,
    check_limit,
)
from gisrelay.adapters.sheets.ods_styles import OdsStyles
from gisrelay.adapters.sheets.xml_reader import Attributes, XmlReader, by_local_names, positive
from gisrelay.domain.catalogue import LimitPhrase, WorkbookPhrase
from gisrelay.domain.errors import SheetError

MAX_REPEATED_ROWS = 100_000

MANIFEST, CONTENT, _STYLES = "META-INF/manifest.xml", "content.xml", "styles.xml"

_OASIS = "urn:oasis:names:tc:opendocument:xmlns"
_OFFICE, _TABLE = f"{_OASIS}:office:1.0 ", f"{_OASIS}:table:1.0 "
_TYPE, _VALUE, _STRING = _OFFICE + "value-type", _OFFICE + "value", _OFFICE + "string-value"
_DATE, _TIME, _BOOLEAN = _OFFICE + "date-value", _OFFICE + "time-value", _OFFICE + "boolean-value"
_SAVED_VALUES = frozenset({_VALUE, _STRING, _DATE, _TIME, _BOOLEAN})
_STYLE, _DEFAULT_STYLE = _TABLE + "style-name", _TABLE + "default-cell-style-name"
_COLUMNS, _ROWS = _TABLE + "number-columns-repeated", _TABLE + "number-rows-repeated"
_FORMULA, _ROWS_SPANNED = _TABLE + "formula", _TABLE + "number-rows-spanned"
_CALC_TYPE = "urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0 value-type"

_SHOWN_ERROR = re.compile(r"#[A-ZА-Я]|(Err|Ошибка):")
_SHOWN_BOOLEANS = {"TRUE": True, "ИСТИНА": True, "FALSE": False, "ЛОЖЬ": False}

# These hold paragraphs or tables that are no cell's value.
_SKIPPED = (f"{_OASIS}:drawing:1.0", "annotation", "tracked-changes", "dde-links", "master-styles")


def read(archive: Archive) -> list[Grid]:
    """Return every sheet of an .ods. Hidden rows and columns are read like any others."""
    if MANIFEST in archive:
        keys: list[Attributes] = []
        XmlReader({"encryption-data": keys.append}).parse(archive.settings(MANIFEST))
        if keys:
            raise SheetError(WorkbookPhrase.PASSWORD())
    (content,) = archive.sheets([CONTENT], b"table-row", b"table-cell")
    return read_xml(archive.settings(_STYLES), content) if _STYLES in archive else read_xml(content)


def read_xml(*documents: Iterable[bytes]) -> list[Grid]:
    """Return the sheets that the documents hold. Styles come before the cells that use them."""
    reader = _Reader()
    for chunks in documents:
        reader.parse(chunks)
    if not reader.is_spreadsheet:
        raise SheetError(WorkbookPhrase.NOT_A_WORKBOOK())
    return reader.builder.grids


class _Reader(XmlReader):
    """Reads tables into a builder. Equal neighbours, blank ones above all, come as one element."""

    def __init__(self) -> None:
        self._styles = OdsStyles(self._take_text)
        starts = {
            "spreadsheet": self._start_spreadsheet,
            "null-date": self._null_date,
            "table": self._start_table,
            "table-column": self._start_column,
            "table-row": self._start_row,
            "table-cell": self._start_cell,
            "covered-table-cell": self._start_cell,
            "p": self.start_value,
            "h": self.start_value,
            "s": self._spaces,
            "tab": lambda _: self.text.append("\t"),
            "line-break": lambda _: self.text.append("\n"),
        }
        ends = {
            "table": self._end_table,
            "table-row": self._end_row,
            "table-cell": self._end_cell,
            "covered-table-cell": self._end_cell,
            "p": self._end_paragraph,
            "h": self._end_paragraph,
        }
        super().__init__(self._styles.starts() | starts, self._styles.ends() | ends, _SKIPPED)
        self.builder = GridBuilder()
        self.is_spreadsheet = self._is_1904 = self._is_hidden = False
        self._format_of = lru_cache(maxsize=2**10)(self._styles.number_format)
        self._column_styles: dict[int, str] = {}
        self._row: Attributes = {}
        self._cell: Attributes = {}
        self._shown: str | None = None
        self._column = self._repeated_rows = self._spaces_in_cell = 0

    def _take_text(self) -> str:
        text = "".join(self.text)
        self.text.clear()
        return text

    def _start_spreadsheet(self, _: Attributes) -> None:
        self.is_spreadsheet = True

    def _null_date(self, attributes: Attributes) -> None:
        self._is_1904 = by_local_names(attributes).get("date-value", "").startswith("1904")

    def _start_table(self, table: Attributes) -> None:
        self.builder.start_sheet(table.get(_TABLE + "name", ""))
        self.builder.row_number = 1
        self._is_hidden = table.get(_STYLE) in self._styles.hidden_tables
        self._column_styles = {}

    def _end_table(self) -> None:
        self.builder.end_sheet(is_hidden=self._is_hidden)

    def _start_column(self, column: Attributes) -> None:
        first = len(self._column_styles)
        columns = range(first, min(first + positive(column.get(_COLUMNS, "1")), MAX_COLUMNS))
        self._column_styles |= dict.fromkeys(columns, column.get(_DEFAULT_STYLE, ""))

    def _start_row(self, row: Attributes) -> None:
        self._row, self._column = row, 0

    def _end_row(self) -> None:
        count = positive(self._row.get(_ROWS, "1"))
        copies = 1 if count == 1 or self.builder.is_row_blank() else count
        self._repeated_rows += copies - 1
        check_limit(self._repeated_rows, MAX_REPEATED_ROWS, LimitPhrase.REPEATED_ROWS)
        self.builder.end_row(copies)
        self.builder.row_number += count
        self.row_ended()

    def _start_cell(self, cell: Attributes) -> None:
        self._cell, self._shown, self._spaces_in_cell = cell, None, 0

    def _spaces(self, attributes: Attributes) -> None:
        count = positive(by_local_names(attributes).get("c", "1"))
        self._spaces_in_cell += count
        self.builder.check_cell_length(self._spaces_in_cell)
        self.text.append(" " * count)

    def _end_paragraph(self) -> None:
        line = "".join(self.text)
        self._shown = line if self._shown is None else f"{self._shown}\n{line}"
        self.builder.check_cell_length(len(self._shown))

    def _end_cell(self) -> None:
        cell, first = self._cell, self._column
        self._column += positive(cell[_COLUMNS]) if _COLUMNS in cell else 1
        if _ROWS_SPANNED in cell:
            top = self.builder.row_number
            self.builder.merge(top, top + int(cell[_ROWS_SPANNED]) - 1, first)
        if not (self._shown or _TYPE in cell or _FORMULA in cell):
            return
        own_style = cell.get(_STYLE) or self._row.get(_DEFAULT_STYLE)
        if first >= MAX_COLUMNS or self._column == first + 1:
            style = own_style or self._column_styles.get(first, "")
            self.builder.put(first, self._text_of(cell, style))
            return
        # Copies of a cell may each take the style of their column.
        columns = range(first, min(self._column, MAX_COLUMNS))
        styles = [own_style or self._column_styles.get(column, "") for column in columns]
        texts = {style: self._text_of(cell, style) for style in set(styles)}
        self.builder.put_all(first, list(map(texts.__getitem__, styles)))
        self.builder.put(self._column - 1, texts[styles[-1]])  # which may be past the limit

    def _text_of(self, cell: Attributes, style: str) -> str:
        shown, kind = self._shown or "", cell.get(_TYPE)
        if cell.get(_CALC_TYPE) == "error":
            return error_text(shown)
        if _FORMULA in cell:
            if self._shown is None and _SAVED_VALUES.isdisjoint(cell):
                return UNCOMPUTED
            # A formula's error or boolean may be saved as a number, and differ only as shown.
            if kind != "string" and _SHOWN_ERROR.match(shown):
                return error_text(shown)
            if kind != "string" and shown in _SHOWN_BOOLEANS:
                return boolean_text(_SHOWN_BOOLEANS[shown])
        match kind:
            case "float" | "currency" | "percentage" if value := cell.get(_VALUE):
                number_format = self._format_of(style) or ("0%" if kind == "percentage" else "")
                return numeral_text(value, number_format, self._is_1904)
            case "date" | "time" if value := cell.get(_DATE) or cell.get(_TIME):
                return iso_text(value)
            case "boolean" if value := cell.get(_BOOLEAN):
                return boolean_text(value.lower() in ("true", "1"))
        return cell.get(_STRING) or shown
