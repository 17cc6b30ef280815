"""Small files as offices save them, and what becomes of them."""

import csv
import io

import openpyxl

from gisrelay.sheets.returning import write_rows
from gisrelay.sheets.spreadsheet import Spreadsheet
from tests.support import HOUSE, ORG

ACCOUNTS, READINGS = "importAccountData", "importMeteringDeviceValues"

HEADER = ["Номер ЛС", "Тип лицевого счета", "ФИАС дома", "Общая площадь", "Фамилия", "Имя"]
ROWS = [
    ["0041", "ЛС УО", HOUSE, "45,5", "Ёлкин", "Ян"],
    ["75АА42", "ЛС РСО", HOUSE, "1 234,25", "Иванова", "Ия"],
]
CLEAN = [HEADER, *ROWS]


def text_file(folder, rows, name="in.csv", *, encoding="utf-8", **dialect):
    with (folder / name).open("w", encoding=encoding, newline="") as file:
        csv.writer(file, **{"delimiter": ";"} | dialect).writerows(rows)
    return folder / name


def workbook(folder, rows, alter=lambda sheet: None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    alter(book.active)
    book.save(folder / "in.xlsx")
    return folder / "in.xlsx"


def records(box, path, operation=ACCOUNTS):
    """Each row's record, or the text of its error."""
    with path.open("rb") as file:
        rows = Spreadsheet(box.relay, operation, file, org=ORG)
    return [
        row.record if isinstance(row.record, dict) else str(row.explain(row.record)) for row in rows
    ]


def submit(box, path, operation=ACCOUNTS, **options):
    return box.relay.submit_file(operation, path, org=ORG, **options)


def news(done):
    assert not done.refused, list(map(str, done.refused))
    return [item.new for item in done.items]


def returned(box, path, language="ru", **where):
    with path.open("wb") as file:
        outcomes = box.relay.results(**where)
        write_rows(box.relay, outcomes, file, kind=path.suffix[1:], language=language)
    return path


def cells_of(path):
    """The first sheet's rows, as another program sees them."""
    if path.suffix == ".csv":
        return list(csv.reader(io.StringIO(path.read_text("utf-8-sig")), delimiter=";"))
    sheet = openpyxl.load_workbook(path).active
    assert all(cell.data_type != "f" for row in sheet for cell in row)
    return [[cell or "" for cell in row] for row in sheet.values]
