"""Reads .xlsx and .xlsm, usual or Strict. Only what bears on values is looked at.

Content types, fills, fonts and the like are what 1C and OnlyOffice get wrong, and none is needed.
"""

import posixpath
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.utils.cell import column_index_from_string, range_boundaries
from openpyxl.utils.escape import unescape

from gisrelay.adapters.sheets.archive import Archive
from gisrelay.adapters.sheets.builder import GridBuilder
from gisrelay.adapters.sheets.cell_text import boolean_text, error_text, iso_text, numeral_text
from gisrelay.adapters.sheets.grid import (
    MAX_CELL_LENGTH,
    MAX_CHARACTERS,
    UNCOMPUTED,
    Grid,
    check_limit,
)
from gisrelay.adapters.sheets.xml_reader import (
    Attributes,
    XmlReader,
    by_local_names,
    positive,
)
from gisrelay.domain.catalogue import LimitPhrase, WorkbookPhrase
from gisrelay.domain.errors import SheetError

_TRUE = ("1", "true")
_DIGITS = "0123456789"
_SHEETS_WITHOUT_CELLS = ("chartsheet", "dialogsheet")
# Phonetic hints, extensions, and the newer of two alternatives, which has a fallback.
_SKIPPED = ("rPh", "extLst", "Choice")


class _Link(NamedTuple):
    kind: str
    part: str


class _Book(NamedTuple):
    """What a sheet's cells refer to. `formats` is by the number of a style, as cells spell it."""

    texts: list[str]
    formats: dict[str, str]
    is_1904: bool
    is_computed: bool


def read(archive: Archive) -> list[Grid]:
    """Return every worksheet. Hidden rows and columns are read like any others."""
    main = _part(archive, _links(archive, ""), "officeDocument", "xl/workbook.xml")
    if main and main.endswith(".bin"):
        raise SheetError(WorkbookPhrase.OTHER_FORMAT())
    listed: list[Attributes] = []
    options: Attributes = {}
    if main:
        starts = {"sheet": listed.append, "workbookPr": options.update, "calcPr": options.update}
        XmlReader(starts, skipped=_SKIPPED).parse(archive.settings(main))
    if not (main and listed):
        raise SheetError(WorkbookPhrase.NOT_A_WORKBOOK())

    links = _links(archive, main)
    linked = ((sheet, links[by_local_names(sheet)["id"]]) for sheet in listed if _has_part(sheet))
    sheets = [
        (sheet, link.part) for sheet, link in linked if link.kind not in _SHEETS_WITHOUT_CELLS
    ]
    contents = archive.sheets([part for _, part in sheets], b"row", b"c")
    book = _Book(
        _texts(archive, _part(archive, links, "sharedStrings", "xl/sharedStrings.xml")),
        _formats(archive, _part(archive, links, "styles", "xl/styles.xml")),
        is_1904=options.get("date1904") in _TRUE,
        is_computed=options.get("fullCalcOnLoad") not in _TRUE,
    )
    builder = GridBuilder()
    for (sheet, _), chunks in zip(sheets, contents, strict=True):
        builder.start_sheet(unescape(sheet["name"]))
        _SheetReader(book, builder).parse(chunks)
        builder.end_sheet(is_hidden=sheet.get("state") in ("hidden", "veryHidden"))
    return builder.grids


def _has_part(sheet: Attributes) -> bool:
    """Return whether a listed sheet has a part. A macro module of Excel 5 is listed with none."""
    return bool(by_local_names(sheet)["id"])


def _links(archive: Archive, part: str) -> dict[str, _Link]:
    """Return the parts that a part refers to, by their ids."""
    folder, name = posixpath.split(part)
    found: list[Attributes] = []
    if (listing := posixpath.join(folder, "_rels", f"{name}.rels")) in archive:
        XmlReader({"Relationship": found.append}).parse(archive.settings(listing))
    return {
        each["Id"]: _Link(
            posixpath.basename(each["Type"]),
            posixpath.normpath(posixpath.join(folder, unquote(each["Target"]).replace("\\", "/"))),
        )
        for each in found
    }


def _part(archive: Archive, links: dict[str, _Link], kind: str, usual_name: str) -> str | None:
    """Return the name of the workbook's one part of a kind, if it has one."""
    names = [link.part for link in links.values() if link.kind == kind]
    return next((name for name in (*names, usual_name) if name in archive), None)


def _formats(archive: Archive, part: str | None) -> dict[str, str]:
    own: list[Attributes] = []
    styles: list[Attributes] = []
    if part:
        skipped = (*_SKIPPED, "cellStyleXfs", "dxfs")
        reader = XmlReader({"numFmt": own.append, "xf": styles.append}, skipped=skipped)
        reader.parse(archive.settings(part))
    codes = {str(number): code for number, code in BUILTIN_FORMATS.items()}
    codes |= {each.get("numFmtId", ""): each.get("formatCode", "") for each in own}
    return {str(n): codes.get(style.get("numFmtId", "0"), "") for n, style in enumerate(styles)}


def _texts(archive: Archive, part: str | None) -> list[str]:
    reader = _TextsReader()
    if part:
        reader.parse(archive.texts(part))
    return reader.texts


class _TextsReader(XmlReader):
    """Reads the table of texts. A text in several fonts comes in several runs."""

    def __init__(self) -> None:
        super().__init__(
            {"t": self.start_value}, {"t": self._end_run, "si": self._end_text}, _SKIPPED
        )
        self.texts: list[str] = []
        self._runs = ""
        self._characters = 0

    def _end_run(self) -> None:
        self._runs += _unescaped("".join(self.text))
        check_limit(len(self._runs), MAX_CELL_LENGTH, LimitPhrase.CELL_LENGTH)

    def _end_text(self) -> None:
        self._characters += len(self._runs)
        check_limit(self._characters, MAX_CHARACTERS, LimitPhrase.CHARACTERS)
        self.texts.append(self._runs)
        self._runs = ""
        self.row_ended()


class _SheetReader(XmlReader):
    """Reads a sheet into the builder. A row or a cell with no position follows the last one."""

    def __init__(self, book: _Book, builder: GridBuilder) -> None:
        starts = {
            "row": self._start_row,
            "c": self._start_cell,
            "f": self._start_formula,
            "v": self.start_value,
            "is": self._start_inline_text,
            "t": self.start_value,
            "mergeCell": self._merge,
        }
        ends = {"row": self._end_row, "c": self._end_cell, "v": self._end_value, "t": self._end_run}
        super().__init__(starts, ends, _SKIPPED)
        self._book, self._builder = book, builder
        self._cell: Attributes = {}
        self._column = -1
        self._value: str | None = None
        self._is_formula = self._is_row_numbered = False

    def _start_row(self, row: Attributes) -> None:
        self._is_row_numbered = "r" in row
        self._builder.row_number = (
            positive(row["r"]) if "r" in row else self._builder.row_number + 1
        )
        self._column = -1

    def _end_row(self) -> None:
        self._builder.end_row()
        self.row_ended()

    def _start_cell(self, cell: Attributes) -> None:
        self._cell, self._value, self._is_formula = cell, None, False
        if position := cell.get("r"):
            letters = position.rstrip(_DIGITS)
            self._column = _column(letters)
            if not self._is_row_numbered:
                self._builder.row_number = positive(position[len(letters) :])
        else:
            self._column += 1

    def _start_formula(self, _: Attributes) -> None:
        self._is_formula = True

    def _start_inline_text(self, _: Attributes) -> None:
        self._cell["t"], self._value = "inlineStr", ""

    def _end_value(self) -> None:
        self._value = "".join(self.text)

    def _end_run(self) -> None:
        self._value = (self._value or "") + _unescaped("".join(self.text))
        self._builder.check_cell_length(len(self._value))

    def _end_cell(self) -> None:
        if self._is_formula and self._is_uncomputed():
            self._builder.put(self._column, UNCOMPUTED)
        elif self._value:
            self._builder.put(self._column, self._text_of(self._value))

    def _is_uncomputed(self) -> bool:
        is_text = self._cell.get("t") in ("str", "inlineStr")
        if self._value is None or not (self._value or is_text):
            return True
        # Programs that compute nothing store 0, and ask Excel to compute on opening.
        is_placeholder = self._cell.get("t") != "s" and self._value in ("", "0", "0.0")
        return is_placeholder and not self._book.is_computed

    def _text_of(self, value: str) -> str:
        match self._cell.get("t"):
            case "s" if "-" in value:
                raise IndexError(value)
            case "s":
                return self._book.texts[int(value)]
            case "inlineStr":
                return value
            case "str":
                return _unescaped(value)
            case "b":
                return boolean_text(value.strip().lower() in _TRUE)
            case "e":
                return error_text(value)
            case "d":
                return iso_text(value)
        number_format = self._book.formats.get(self._cell.get("s", "0"), "")
        return numeral_text(value, number_format, self._book.is_1904)

    def _merge(self, merged: Attributes) -> None:
        left, top, _, bottom = range_boundaries(merged["ref"])
        if left and top:  # whole rows or columns have no value to share
            self._builder.merge(top, bottom, left - 1)


@lru_cache(maxsize=2**14)
def _column(letters: str) -> int:
    return int(column_index_from_string(letters)) - 1


def _unescaped(text: str) -> str:
    return str(unescape(text)) if "_x" in text else text
