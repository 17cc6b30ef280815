"""Writes rows as CSV or XLSX. A string stays text, so that no program runs or reshapes it."""

import codecs
import csv
import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, datetime
from decimal import Decimal
from itertools import zip_longest
from typing import BinaryIO, Literal, NamedTuple, TypeAlias

Kind: TypeAlias = Literal["xlsx", "csv"]
Cell: TypeAlias = str | Decimal | date

LIKE_A_FORMULA = re.compile(r"'*\s*(?:[=+@]|-(?![0-9,.]*$))")
"""In CSV such text gets an apostrophe before it, which reading takes off."""

_NOT_IN_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
_TEXT_FORMAT = "@"
_COLUMN_WIDTH = 24
_LISTS = "lists"


class Page(NamedTuple):
    """Rows under one header. `choices` lists the values that a column's cells offer.

    `is_text` says which columns are formatted as text; if it is empty, all are. A page with no
    `title` of its own is named after the workbook's, and in CSV shares its header with the like.
    """

    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    is_text: Sequence[bool] = ()
    choices: Mapping[int, Sequence[str]] = {}
    title: str = ""


def write(pages: Sequence[Page], file: BinaryIO, kind: Kind, title: str) -> None:
    """Write a sheet for each page, or one CSV with them all. There must be a page."""
    if kind == "xlsx":
        _write_workbook(pages, file, title)
    else:
        _write_csv(pages, file)


def _write_csv(pages: Sequence[Page], file: BinaryIO) -> None:
    """Write CSV that Russian Excel opens without questions."""
    writer = csv.writer(codecs.getwriter("utf-8-sig")(file, "backslashreplace"), delimiter=";")
    for title in dict.fromkeys(page.title for page in pages):
        for row in _under_one_header([page for page in pages if page.title == title]):
            writer.writerow(map(_in_csv, row))


def _under_one_header(pages: Sequence[Page]) -> Iterator[Sequence[Cell]]:
    """Yield a header with the columns of all pages, and their rows. A last column stays last."""
    names = [_numbered(page.header) for page in pages]
    union = dict.fromkeys(name for each in names for name in each[:-1])
    union |= dict.fromkeys(each[-1] for each in names)
    yield [heading for heading, _ in union]
    for page, own in zip(pages, names, strict=True):
        for row in page.rows:
            cells = dict(zip(own, row, strict=True))
            yield [cells.get(name, "") for name in union]


def _numbered(header: Sequence[str]) -> list[tuple[str, int]]:
    """Pair each heading with the count of its earlier repeats, which tells equal ones apart."""
    return [(heading, header[:n].count(heading)) for n, heading in enumerate(header)]


def _in_csv(cell: Cell) -> str:
    """Spell a cell so that Russian Excel reads a number or a date as one."""
    if isinstance(cell, Decimal):
        return f"{cell:f}".replace(".", ",")
    if isinstance(cell, date):
        return cell.strftime("%d.%m.%Y %H:%M:%S" if isinstance(cell, datetime) else "%d.%m.%Y")
    return _disarmed(cell)


def _disarmed(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet program would run as a formula."""
    return f"'{text}" if LIKE_A_FORMULA.match(text) else text


def _write_workbook(pages: Sequence[Page], file: BinaryIO, title: str) -> None:
    from openpyxl import Workbook
    from openpyxl.utils import get_column_letter
    from openpyxl.worksheet.datavalidation import DataValidation

    book = Workbook(write_only=True)
    lists: list[Sequence[str]] = []
    for number, page in enumerate(pages, start=1):
        sheet = book.create_sheet(page.title or (f"{title} {number}" if len(pages) > 1 else title))
        sheet.freeze_panes = "A2"
        for index in range(len(page.header)):
            letter = get_column_letter(index + 1)
            sheet.column_dimensions[letter].width = _COLUMN_WIDTH
            if not page.is_text or page.is_text[index]:
                sheet.column_dimensions[letter].number_format = _TEXT_FORMAT
            if choices := page.choices.get(index):
                lists.append(choices)
                at, cells = get_column_letter(len(lists)), f"{letter}2:{letter}1048576"
                listed = f"{_LISTS}!${at}$1:${at}${len(choices)}"
                sheet.data_validations.append(DataValidation("list", listed, sqref=cells))
        for row in (page.header, *page.rows):
            sheet.append([None if cell == "" else _in_workbook(sheet, cell) for cell in row])
    if lists:  # written into a cell's rule, a list could have no comma and only 255 characters
        sheet = book.create_sheet(_LISTS)
        sheet.sheet_state = "hidden"
        for row in zip_longest(*lists):
            sheet.append(row)
    book.save(file)


def _in_workbook(sheet: object, value: Cell) -> object:
    from openpyxl.cell import WriteOnlyCell

    if isinstance(value, str):
        cell = WriteOnlyCell(sheet, _NOT_IN_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", value))
        cell.data_type, cell.number_format = "s", _TEXT_FORMAT
        return cell
    cell = WriteOnlyCell(sheet, value)
    if isinstance(value, Decimal):
        cell.number_format = re.sub("[0-9]", "0", f"{abs(value) % 1:f}")  # keeps the kopecks
    else:
        cell.number_format = "dd.mm.yyyy hh:mm" if isinstance(value, datetime) else "dd.mm.yyyy"
    return cell
