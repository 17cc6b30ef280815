"""Reads Excel 2003's XML, which billing programs write under the name of .xls."""

import re
from collections.abc import Iterable

from gisrelay.adapters.sheets.archive import MAX_SETTINGS_ELEMENTS
from gisrelay.adapters.sheets.builder import GridBuilder
from gisrelay.adapters.sheets.cell_text import (
    DATE_FORMAT,
    boolean_text,
    error_text,
    iso_text,
    numeral_text,
)
from gisrelay.adapters.sheets.grid import MAX_COLUMNS, UNCOMPUTED, Grid, check_limit
from gisrelay.adapters.sheets.xml_reader import Attributes, XmlReader, by_local_names, positive
from gisrelay.domain.catalogue import LimitPhrase

_NAMED_FORMAT = re.compile(r"[A-Z][a-z]+([ /][A-Z][a-z]+)?")
_NAMED_FORMATS = {"Percent": "0%", "Date": DATE_FORMAT, "Time": "h:mm:ss"}  # by the last word


def read(chunks: Iterable[bytes]) -> list[Grid]:
    """Return every worksheet. Hidden rows and columns are read like any others."""
    reader = _Reader()
    reader.parse(chunks)
    return reader.builder.grids


class _Reader(XmlReader):
    """Reads worksheets into a builder. What has no `Index` follows its neighbour."""

    def __init__(self) -> None:
        starts = {
            "Style": self._start_style,
            "NumberFormat": self._number_format,
            "Date1904": self._date_1904,
            "Worksheet": self._start_sheet,
            "Table": self._start_table,
            "Column": self._start_column,
            "Row": self._start_row,
            "Cell": self._start_cell,
            "Data": self._start_data,
            "Visible": self.start_value,
        }
        ends = {
            "Worksheet": self._end_sheet,
            "Row": self._end_row,
            "Cell": self._end_cell,
            "Data": self._end_data,
            "Visible": self._end_visible,
        }
        # These reuse the names of rows, columns and data.
        super().__init__(
            starts, ends, ("Comment", "SupBook", "PivotTable", "PivotCache", "Sorting")
        )
        self.builder = GridBuilder()
        self._formats: dict[str, str] = {}
        self._column_styles: dict[int, str] = {}
        self._style = self._table_style = self._type = ""
        self._row: Attributes = {}
        self._cell: Attributes = {}
        self._value: str | None = None
        self._column = 0
        self._is_hidden = self._is_1904 = False

    def _start_style(self, attributes: Attributes) -> None:
        style = by_local_names(attributes)
        self._style = style.get("ID", "")
        self._formats[self._style] = self._formats.get(style.get("Parent", "Default"), "")
        check_limit(len(self._formats), MAX_SETTINGS_ELEMENTS, LimitPhrase.SETTINGS_ELEMENTS)

    def _number_format(self, attributes: Attributes) -> None:
        code = by_local_names(attributes).get("Format", "")
        is_named = _NAMED_FORMAT.fullmatch(code)
        self._formats[self._style] = _NAMED_FORMATS.get(code.split()[-1], "") if is_named else code

    def _date_1904(self, _: Attributes) -> None:
        self._is_1904 = True

    def _start_sheet(self, attributes: Attributes) -> None:
        self.builder.start_sheet(by_local_names(attributes).get("Name", ""))
        self._is_hidden = False

    def _end_sheet(self) -> None:
        self.builder.end_sheet(is_hidden=self._is_hidden)

    def _end_visible(self) -> None:
        self._is_hidden = "Hidden" in "".join(self.text)

    def _start_table(self, attributes: Attributes) -> None:
        self._table_style = by_local_names(attributes).get("StyleID", "Default")
        self._column_styles, self._column = {}, 0

    def _start_column(self, attributes: Attributes) -> None:
        column = by_local_names(attributes)
        first = positive(column["Index"]) - 1 if "Index" in column else self._column
        self._column = first + 1 + max(int(column.get("Span", "0")), 0)
        if style := column.get("StyleID"):
            self._column_styles |= dict.fromkeys(
                range(first, min(self._column, MAX_COLUMNS)), style
            )

    def _start_row(self, attributes: Attributes) -> None:
        self._row, self._column = by_local_names(attributes), 0
        index = self._row.get("Index")
        self.builder.row_number = positive(index) if index else self.builder.row_number + 1

    def _end_row(self) -> None:
        self.builder.end_row()
        self.builder.row_number += max(int(self._row.get("Span", "0")), 0)
        self.row_ended()

    def _start_cell(self, attributes: Attributes) -> None:
        self._cell, self._value = by_local_names(attributes), None
        if index := self._cell.get("Index"):
            self._column = positive(index) - 1

    def _start_data(self, attributes: Attributes) -> None:
        self._type = by_local_names(attributes).get("Type", "")
        self.text.clear()

    def _end_data(self) -> None:
        self._value = "".join(self.text)

    def _end_cell(self) -> None:
        cell, top = self._cell, self.builder.row_number
        if self._value:
            self.builder.put(self._column, self._text_of(self._value))
        elif "Formula" in cell and (self._value is None or self._type != "String"):
            self.builder.put(self._column, UNCOMPUTED)
        self.builder.merge(top, top + int(cell.get("MergeDown", "0")), self._column)
        self._column += 1 + max(int(cell.get("MergeAcross", "0")), 0)

    def _text_of(self, value: str) -> str:
        match self._type:
            case "DateTime":
                return iso_text(value)
            case "Boolean":
                return boolean_text(value.strip() == "1")
            case "Error":
                return error_text(value)
            case "Number":
                own = self._cell.get("StyleID") or self._row.get("StyleID")
                style = own or self._column_styles.get(self._column, self._table_style)
                return numeral_text(value, self._formats.get(style, ""), self._is_1904)
        return value
