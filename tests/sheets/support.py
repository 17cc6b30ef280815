"""Small files as offices save them, and what becomes of them."""

import csv
import io
import warnings
from pathlib import Path

import openpyxl

from gisrelay import SheetOptions
from gisrelay.sheets.pulled_rows import PulledRows
from gisrelay.sheets.returning import write_rows
from gisrelay.sheets.spreadsheet import Spreadsheet
from gisrelay.sheets.standard_rows import StandardRows
from tests.support import HOUSE, ORG

ACCOUNTS, READINGS = "importAccountData", "importMeteringDeviceValues"
BILLS = "importPaymentDocumentData"
PAYMENTS = "importSupplierNotificationsOfOrderExecution"
INPUTS = Path(__file__).parent / "inputs"
FLATS, METERS = "importHouseUOData", "importMeteringDeviceData"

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


def portal_workbook(shared, folder, name, sheets):
    """Fill one of the portal's own workbooks. Rows give their cells by Excel's letters."""
    with warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(shared / "workbooks" / name, keep_links=False)
    for title, rows in sheets.items():
        sheet = book[title]
        tiers = max((each.max_row for each in sheet.merged_cells.ranges), default=1)
        for number, row in enumerate(rows, start=tiers + 1):
            for letter, value in row.items():
                sheet[f"{letter}{number}"] = value
    book.save(folder / name)
    return folder / name


def come_round(box, operation, made, *, kind="csv", language="ru"):
    """Write records in their own columns, as `pull` does, and return what is read back."""
    standard, file = StandardRows(box.relay.ports, operation, language), io.BytesIO()
    rows = PulledRows(standard, file, kind, language)
    for record in made:
        assert standard.of(record), f"the columns cannot hold {record}"
        rows.add(record | {"org": ORG, "pulled": ""})
    rows.finish()
    file.name = f"out.{kind}"
    read = [each.record for each in Spreadsheet(box.relay, operation, file, ORG, SheetOptions())]
    assert [each for each in read if not isinstance(each, dict)] == []
    return [{name: each[name] for name in ("key", "context", "data")} for each in read]


def records(box, path, operation=ACCOUNTS, **options):
    """Each record, or the text of its error."""
    with path.open("rb") as file:
        sheet = Spreadsheet(box.relay, operation, file, ORG, SheetOptions(**options))
    return [n.record if isinstance(n.record, dict) else str(n.explain(n.record)[1]) for n in sheet]


def submit(box, path, operation=ACCOUNTS, **options):
    return box.relay.submit_file(operation, path, org=ORG, **options)


def news(done):
    assert not done.refused, list(map(str, done.refused))
    return [item.new for item in done.items]


def lines_file(folder, *lines, name="in.csv"):
    return text_file(folder, [line.split(";") for line in lines], name)


def deliver_lines(box, folder, operation, *lines, **options):
    """Submit a file whose rows must all be taken, and return each record's status."""
    done = submit(box, lines_file(folder, *lines), operation, **options)
    return delivered(box, done)


def delivered(box, done):
    assert not done.refused, list(map(str, done.refused))
    box.relay.run_until_idle()
    return [item.outcome().status for item in done.items]


def written_back(done, path):
    with path.open("wb") as file:
        done.write_refused(file, kind=path.suffix[1:])
    return path


def mended(path, wrong, right):
    """Correct the cells that have a wrong text, as a user would."""
    if path.suffix == ".csv":
        path.write_text(path.read_text("utf-8-sig").replace(f";{wrong};", f";{right};"), "utf-8")
        return path
    book = openpyxl.load_workbook(path)
    for cell in (cell for sheet in book for row in sheet for cell in row):
        cell.value = right if cell.value == wrong else cell.value
    book.save(path)
    return path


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
