"""A file as an office saves it gives the records of a clean one, or names the cause."""

import csv
import subprocess
import sys
import zipfile
from datetime import date

import pytest

from gisrelay import SettingsError, SheetError
from gisrelay.adapters.sheets import archive, delimited, files, grid
from gisrelay.adapters.sheets import workbook as workbooks
from gisrelay.operations import load_registry
from gisrelay.settings import SheetsSettings
from gisrelay.sheets.cells import folded
from gisrelay.sheets.columns import NOT_SENT
from gisrelay.sheets.tables import tables_in
from tests.sheets.support import CLEAN, HEADER, ROWS, news, records, submit, text_file, workbook
from tests.support import HOUSE, ORG, PREMISES, ROOT, account

ENGLISH = ["Account number", "account_type", "House FIAS", "TOTAL AREA", "Surname", "First name"]


@pytest.fixture
def clean(box, tmp_path):
    return records(box, text_file(tmp_path, CLEAN, "clean.csv"))


def test_a_row_is_the_record_that_json_would_give(box, tmp_path):
    header = [*HEADER, "GUID помещения", "Количество проживающих", "Наниматель", "Срок"]
    row = [*ROWS[0], PREMISES, "-", "да", "25.12.2026"]
    data = {
        "isUOAccount": True,
        "AccountNumber": "0041",
        "TotalSquare": 45.5,
        "Accommodation": {"PremisesGUID": PREMISES},
        "PayerInfo": {"IsRenter": True, "Ind": {"Surname": "Ёлкин", "FirstName": "Ян"}},
    }

    assert news(submit(box, text_file(tmp_path, [header, row]))) == [True]
    item = box.relay.submit_many("importAccountData", [account("0041") | {"data": data}]).items[0]

    assert (item.new, item.outcome().due.date()) == (False, date(2026, 12, 25))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1251"])
@pytest.mark.parametrize(("name", "delimiter"), [("a.CSV", ";"), ("a.csv", ","), ("a.txt", "\t")])
@pytest.mark.parametrize("header", [HEADER, ENGLISH])
def test_encodings_and_delimiters(box, tmp_path, clean, encoding, name, delimiter, header):
    path = text_file(tmp_path, [header, ROWS[1]], name, encoding=encoding, delimiter=delimiter)

    assert records(box, path) == clean[1:]


@pytest.mark.parametrize("save", [text_file, workbook])
@pytest.mark.parametrize(
    "rows",
    [
        [["Лицевые счета, декабрь"], ["# из 1С"], [], *CLEAN, [], [""] * 6],
        [["Организация", "УК Дом", "Срок", "декабрь"], ["Лицевые счета"], *CLEAN],
        [["Тип счетов:", "ЛС УО"], ["Реестр за 2026 год", "УО"], *CLEAN],
        [HEADER, ROWS[0], HEADER, ["# страница 2"], ROWS[1]],
        [HEADER, ROWS[0], HEADER[::-1], ROWS[1][::-1]],
        [[" номер  лс ", "ТИП ЛИЦЕВОГО СЧЁТА", *HEADER[2:]], *ROWS],
        [["", *row] for row in CLEAN],
        [[f" {cell}\u00a0" for cell in row] for row in CLEAN],
        [["№ п/п", *HEADER], ["1", *ROWS[0]], ["2", *ROWS[1]]],
    ],
)
def test_what_surrounds_the_values_does_not_matter(box, tmp_path, clean, save, rows):
    assert records(box, save(tmp_path, rows)) == clean


def test_a_number_that_begins_like_a_comment_is_an_account(box, tmp_path):
    path = text_file(tmp_path, [[*HEADER, *HEADER], ["#7", "УО", HOUSE]])

    assert records(box, path)[0]["key"] == "#7"


@pytest.mark.parametrize("delimiter", ";\t,")
def test_the_commas_of_addresses_are_not_taken_for_the_delimiter(box, tmp_path, clean, delimiter):
    rows = [["Реестр"], [*HEADER, "Адрес"], *([*row, "Тверь, Мира, д. 1, кв. 5"] for row in ROWS)]

    assert records(box, text_file(tmp_path, rows, delimiter=delimiter)) == clean


@pytest.mark.parametrize("delimiter", ";\t,")
@pytest.mark.parametrize("address", ["г.Тверь,ул.Мира,д.1,кв.5,ком.2", "170000, Тверь, Мира, 1, 5"])
@pytest.mark.parametrize("count", [29, 400])
def test_nor_are_they_where_they_outnumber_it(tmp_path, delimiter, address, count):
    rows = [["Реестр, декабрь 2026"], ["Адрес дома", "Номер ПУ в ГИС ЖКХ", "Показание", "Дата"]]
    rows += [[address, f"00АА{n % 5}", f"{n % 5},5", "20.12.2026"] for n in range(count)]

    (sheet,) = delimited.read(text_file(tmp_path, rows, delimiter=delimiter).read_bytes())

    assert list(sheet.rows.values()) == rows


def test_a_quote_may_come_late_and_one_left_open_is_named(box, tmp_path):
    path = text_file(tmp_path, [HEADER, *ROWS * 200, [*ROWS[0][:4], 'А;"Б"', "Ян"]])
    assert records(box, path)[-1]["data"]["PayerInfo"]["Ind"]["Surname"] == 'А;"Б"'

    path = text_file(tmp_path, [HEADER, ['"1'], *ROWS], quoting=csv.QUOTE_NONE, quotechar=None)
    with pytest.raises(SheetError, match="row 2 has a quotation mark"):
        records(box, path)


def test_a_workbook_is_read_as_its_user_sees_it(box, tmp_path, clean):
    def alter(sheet):
        sheet["A2"], sheet["D2"], sheet["D3"] = 41, 45.2 + 0.30000000000001, 1234.25
        sheet["A2"].number_format = "0000"
        sheet.merge_cells("C2:C3")
        sheet.row_dimensions[3].hidden = sheet.column_dimensions["D"].hidden = True

    assert records(box, workbook(tmp_path, CLEAN, alter)) == clean


@pytest.mark.parametrize(
    ("cell", "value", "problem"),
    [
        ("A2", date(2026, 2, 1), "Номер ЛС: Excel has turned this id into a date"),
        ("A2", 12345678901234567890, "Номер ЛС: Excel has turned this id into a number"),
        ("D2", "=40+5", "Общая площадь: is a formula with no saved value"),
        ("D2", "#DIV/0!", "Общая площадь: holds Excel's error"),
        ("D2", 1.23456, "Общая площадь: "),
        ("A2", "1" * 31, "Номер ЛС: "),
        ("F2", 0, "Имя: 0 is a number, not a name"),
        ("F2", None, "Имя: has no value"),
        ("H2", "лишнее", "column H: 'лишнее' stands under no heading"),
    ],
)
def test_a_bad_cell_is_named_by_row_and_heading(box, tmp_path, cell, value, problem):
    done = submit(box, workbook(tmp_path, CLEAN, lambda sheet: sheet.__setitem__(cell, value)))

    assert [item.key for item in done.items] == ["75АА42"]
    assert str(done.refused[0]).startswith(f"sheet 'Sheet', row 2: {problem}")


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([ROWS[0], HEADER, ROWS[1]], "row 1 looks like a record, but the header is below it"),
        ([[*HEADER[:4], ""], [*[""] * 3, "было", "стало"], [*ROWS[0][:4], "7"]], "row 2 .* tier"),
        ([HEADER, ["1", "УО", '"', HOUSE], ["2", "УО", '"', HOUSE, "Ли"]], "row 2 has a quotation"),
        ([["Адрес", *HEADER], ['"', *ROWS[0]], ['"', *ROWS[1]]], "row 2 has a quotation mark"),
        ([[*HEADER, "Адрес"], [*ROWS[0], '"'], [*ROWS[1], '"']], "row 2 has a quotation mark"),
    ],
)
def test_a_layout_that_would_lose_or_shift_values_stops_the_file(box, tmp_path, rows, cause):
    with pytest.raises(SheetError, match=cause):
        submit(box, text_file(tmp_path, rows, quoting=csv.QUOTE_NONE, quotechar=None))


def test_a_table_above_with_other_headings_is_reported(box, tmp_path):
    rows = [["Счёт", "Вид", "Дом"], ["1", "у", "д"], *CLEAN]

    (note,) = submit(box, text_file(tmp_path, rows)).notes

    assert note.startswith("row 1: what stands above the header in row 3 was taken for a title")


def test_an_address_of_several_lines_is_one_cell(box, tmp_path, clean):
    rows = [[*HEADER, "Адрес"], *([*row, "170000,\nТверь,\nМира,1" + ",\n1" * 9] for row in ROWS)]

    assert records(box, text_file(tmp_path, rows, delimiter=",")) == clean


@pytest.mark.parametrize("last", ["", "-"])
def test_a_decimal_comma_that_splits_a_cell_moves_no_value(box, tmp_path, last):
    header = [*HEADER[:4], "Жилая площадь"]
    rows = [["Реестр", *[""] * 9], header, ["1", "УО", HOUSE, "1 045", "5", last]]

    with pytest.raises(SheetError, match=r"row 3 .* had split 1 045,5"):
        submit(box, text_file(tmp_path, rows, delimiter=","))


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [(77, "0000;@", "0077"), (12, '"ЛС"000', "ЛС012"), (0.5, "0 %", "50%"), (5, '0"%"', "5")],
)
def test_a_number_s_format_counts(tmp_path, value, number_format, text):
    path = workbook(tmp_path, [[value]], lambda s: setattr(s["A1"], "number_format", number_format))

    assert workbooks.read(path.read_bytes())[0].rows == {1: [text]}


def test_text_before_a_number_is_part_of_an_id_but_not_of_an_area(box, tmp_path):
    def alter(sheet):
        sheet["A2"], sheet["D2"] = 12, 45
        sheet["A2"].number_format, sheet["D2"].number_format = '"л. с. "000', '"кв.м "0'

    record = records(box, workbook(tmp_path, CLEAN, alter))[0]

    assert (record["key"], record["data"]["TotalSquare"]) == ("л. с. 012", "45")


def test_a_note_beside_the_first_row_refuses_that_row_alone(box, tmp_path):
    rows = [HEADER, ["", *ROWS[0][1:], "уточнить"], [*ROWS[1], "тоже"], ROWS[0]]

    assert len(submit(box, text_file(tmp_path, rows)).items) == 1


def test_an_office_s_own_column_of_operations_loses_no_row(box, tmp_path):
    rows = [[*HEADER, "Операция"], [*ROWS[0], "Закрыть"], [*ROWS[1], "-"]]

    done = submit(box, text_file(tmp_path, rows))

    assert [item.key for item in done.items] == ["75АА42"]
    assert "Операция: must be importAccountData or blank" in str(done.refused[0])


def test_a_mark_that_may_part_thousands_is_not_guessed(box, tmp_path):
    rows = [HEADER, *([*ROWS[0][:3], area] for area in ("45.5", "1,234"))]

    assert "write 1234 or 1.234" in records(box, text_file(tmp_path, rows))[1]


def test_every_visible_sheet_is_read_or_reported(box, tmp_path):
    def alter(first):
        for title, rows in (("2", [HEADER, ROWS[1]]), ("Заметки", [["x"]]), ("Старое", CLEAN)):
            sheet = first.parent.create_sheet(title)
            for row in rows:
                sheet.append(row)
        sheet.sheet_state = "hidden"

    done = submit(box, workbook(tmp_path, CLEAN[:2], alter))

    assert news(done) == [True, True]
    assert [note.split("'")[1] for note in done.notes] == ["Заметки", "Старое"]


def test_an_unknown_column_stops_the_file_until_it_is_mapped_or_ignored(box, tmp_path, clean):
    header = [*HEADER[:3], "Общая плошадь", *HEADER[4:], "Телефон"]
    path = text_file(tmp_path, [header, *([*row, "112"] for row in ROWS)])

    with pytest.raises(SheetError, match=r"row 1: unknown.*mean Общая площадь.*'Телефон'"):
        submit(box, path)
    assert not list(box.relay.results())

    box.relay.sheets = SheetsSettings(("телефон",), accounts={"Общая плошадь": "Total area"})
    assert records(box, path) == clean

    box.relay.sheets = SheetsSettings(accounts={"Телефон": "Phone"})
    with pytest.raises(SettingsError, match=r"sheets\.accounts\.Телефон: there is no column"):
        submit(box, path)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.dbf", b"x", "save it as .xlsx"),
        ("a.xlsx", b"a;b", "is damaged"),
        ("a.csv", b"", "is empty"),
        ("a.csv", b"%PDF\x00\x00", "is not text"),
        ("a.csv", "Номер ЛС;Имя\n1;Ян".encode("koi8-r"), "has no header"),
        ("a.csv", "Номер ЛС;Имя\n1;Ян".encode(), "lacks the column 'Тип лицевого счета'"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_with_the_cause(box, tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)

    with pytest.raises(SheetError, match=f"{name}: .*{cause}"):
        submit(box, tmp_path / name)


@pytest.mark.parametrize(
    ("save", "module", "limit", "what"),
    [
        (text_file, files, "MAX_FILE_BYTES", "bytes"),
        (text_file, delimited, "MAX_ROWS", "rows"),
        (text_file, grid, "MAX_COLUMNS", "columns"),
        (text_file, grid, "MAX_CELL_LENGTH", "characters in a cell"),
        (workbook, grid, "MAX_CELLS", "cells"),
        (workbook, archive, "MAX_ROWS", "rows"),
        (workbook, archive, "MAX_UNPACKED_BYTES", "bytes when unpacked"),
    ],
)
def test_past_a_limit_nothing_is_stored(box, tmp_path, monkeypatch, save, module, limit, what):
    monkeypatch.setattr(module, limit, 2)

    with pytest.raises(SheetError, match=f"more than 2 {what}"):
        submit(box, save(tmp_path, CLEAN))
    assert not list(box.relay.results(org=ORG))


def test_a_computed_formula_gives_its_value_but_a_placeholder_zero_does_not(box, tmp_path):
    source = workbook(tmp_path, [HEADER, ["1", "УО", HOUSE, "=1-1"]])

    def area(calculation):
        with zipfile.ZipFile(source) as old, zipfile.ZipFile(tmp_path / "b.xlsx", "w") as new:
            for name in old.namelist():
                part = old.read(name).replace(b"<v></v>", b"<v>0</v>").replace(b"<v/>", b"<v>0</v>")
                new.writestr(name, part.replace(b'fullCalcOnLoad="1"', calculation))
        return records(box, tmp_path / "b.xlsx")[0]

    assert area(b"")["data"]["TotalSquare"] == "0"
    assert "no saved value" in area(b'fullCalcOnLoad="1"')


@pytest.mark.parametrize("table", tables_in(load_registry()).values(), ids=lambda table: table.name)
def test_each_heading_names_one_column_and_the_manual_has_it(table):
    pages = ("spreadsheets.md", f"sheets/{table.name}.md")
    manual = "".join((ROOT / "docs/reference" / each).read_text("utf-8") for each in pages)
    names = [{each.field, *each.headings.split("|")} - {NOT_SENT} for each in table.columns]
    names = [set(map(folded, each)) for each in names]

    assert sum(map(len, names)) == len(set().union(*names))
    assert [each.field for each in table.columns if each.heading("ru") not in manual] == []


def test_starting_up_loads_no_spreadsheet_library():
    code = "import sys, gisrelay.cli; print({'openpyxl', 'clevercsv'} & sys.modules.keys())"

    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
