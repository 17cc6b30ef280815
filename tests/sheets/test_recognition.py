"""A file's kind, its own headings, values for all its rows, and the language of messages."""

import re
import shlex

import pytest

from gisrelay import SheetError
from gisrelay.operations import load_registry
from gisrelay.sheets.tables import tables_in
from tests.sheets.support import (
    ACCOUNTS,
    CLEAN,
    HEADER,
    INPUTS,
    READINGS,
    ROWS,
    cells_of,
    news,
    records,
    returned,
    submit,
    text_file,
    workbook,
)
from tests.support import HOUSE, ORG, ROOT, blocks

METER = ["Заводской номер", "Ресурс", "Показание"]
BY_A_METER_SYSTEM = {
    "house": HOUSE,
    "ignore": ["Абонент", "Стояк"],
    "columns": {"Тип счётчика": "Ресурс", "Показания на *": "Показание"},
    "values": {"Дата": "20.12.2026"},
}
TABLES = tables_in(load_registry())


def with_readings(first):
    sheet = first.parent.create_sheet("Показания")
    sheet.append([*METER, "Дата"])
    sheet.append(["7", "ХВС", "1", "20.12.2026"])


@pytest.mark.parametrize("operation", TABLES)
def test_the_manual_s_examples_of_a_kind_are_read_as_that_kind(box, tmp_path, operation):
    examples = blocks(f"docs/reference/sheets/{TABLES[operation].name}.md", "csv")

    for example in examples:
        (tmp_path / "in.csv").write_text(example, encoding="utf-8")
        done = submit(box, tmp_path / "in.csv", None, house=HOUSE)
        assert (done.refused, done.notes) == ([], []), example

    assert {each.operation for each in box.relay.results()} == {operation}


def test_a_file_of_another_kind_is_told_what_it_holds(box, tmp_path):
    with pytest.raises(SheetError, match=r"holds Accounts \(accounts\), and not Payments") as told:
        submit(box, text_file(tmp_path, CLEAN), "payments")

    assert "здесь Лицевые счета (accounts), а не Платежи" in told.value.text.render("ru")


def test_a_workbook_of_two_kinds_is_read_by_the_kind_that_is_named(box, tmp_path):
    path = workbook(tmp_path, CLEAN, with_readings)

    with pytest.raises(SheetError, match=r"holds Accounts .*; Meter readings .* which kind"):
        submit(box, path, None, house=HOUSE)
    done = submit(box, path, "readings", house=HOUSE)

    assert news(done) == [True]
    assert done.notes == [
        "sheet 'Sheet', row 1: the rows below hold Accounts (accounts), and were not read"
    ]


@pytest.mark.parametrize("rows", [[["Ключ", "Организация", "JSON"], ["1", ORG, "{}"]], ROWS])
def test_headings_that_fit_any_kind_or_none_are_not_guessed_at(box, tmp_path, rows):
    with pytest.raises(SheetError, match="headings do not tell what it holds"):
        submit(box, text_file(tmp_path, rows), None)


def test_a_header_with_no_rows_is_told_so(box, tmp_path):
    done = submit(box, text_file(tmp_path, [HEADER]), None)

    assert (done.items, done.notes) == ([], ["has a header, but no rows to send"])


def test_a_heading_in_two_tiers_is_read_whole_and_never_by_its_lower_half(box, tmp_path):
    def tiers(upper):
        return [["Счетчик", "Дата", "Ресурс", upper, ""], ["", "", "", "Т1", "Т2"]]

    row = ["7", "20.12.2026", "ЭЭ", "10", "5"]

    (record,) = records(box, text_file(tmp_path, [*tiers("Показание"), row]), None, house=HOUSE)
    with pytest.raises(SheetError, match="second tier"):
        submit(box, text_file(tmp_path, [*tiers("Прошлые"), row]), READINGS, house=HOUSE)

    assert record["data"]["ElectricDeviceValue"]["CurrentValue"]["MeteringValueT2"] == "5"


def test_a_meter_system_s_report_is_read_with_its_headings_mapped_and_one_date(box, tmp_path):
    box.gis.portal.install_meter(ORG, HOUSE, serial="007123")

    done = submit(box, INPUTS / "askue-water.xlsx", None, **BY_A_METER_SYSTEM)
    box.relay.run_until_idle()

    (held,) = box.gis.held("reading")
    assert (held.data["MeteringValue"], held.data["DateValue"]) == ("12.5", "2026-12-20")
    assert [(each.number, "Н/Д" in str(each)) for each in done.refused] == [(7, True)]
    with (tmp_path / "refused.csv").open("wb") as file:
        done.write_refused(file, kind="csv")
    assert {"20.12.2026", HOUSE} < set(cells_of(tmp_path / "refused.csv")[1])


def test_the_manual_s_report_goes_in_by_options_or_by_settings(run, tmp_path):
    page = "docs/reference/spreadsheets.md"
    (tmp_path / "report.csv").write_text(blocks(page, "csv")[0], encoding="utf-8")
    command = blocks(page, "sh")[1].replace("GUID", ORG, 1).replace("GUID", HOUSE)

    by_options = run(*shlex.split(command)[1:])
    with (tmp_path / "gisrelay.toml").open("a", encoding="utf-8") as settings:
        settings.write(f"\n{blocks(page, 'toml')[0]}")
    by_settings = run("submit", "report.csv", "--org", ORG, "--house", HOUSE, "--set=Дата=20.12.26")

    assert ("1 new" in by_options, "1 unchanged" in by_settings) == (True, True)


def test_a_value_for_the_file_yields_to_a_cell_and_comes_back_with_its_row(box, tmp_path):
    rows = [[*METER, "Дата"], ["1", "ХВС", "1", ""], ["2", "ХВС", "1", "19.11.2026"]]

    done = submit(box, text_file(tmp_path, rows), None, house=HOUSE, values={"Дата": "20.12.2026"})

    assert [item.key[-7:] for item in done.items] == ["2026-12", "2026-11"]
    assert news(submit(box, returned(box, tmp_path / "out.csv"), None)) == [False, False]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "lacks the column 'Дата снятия показания'. If all rows have one value, use --set"),
        ({"values": {"Дата": "вчера"}}, "Дата: must be a date"),
        ({"values": {"Дата снятия показаня": "20.12.2026"}}, "did you mean Дата снятия"),
        ({"values": {"Ключ": "1"}}, "cannot be the same in all rows"),
        ({"columns": {"Ресурс": "Вещество"}}, "there is no column 'Вещество'"),
        ({"layout": "post"}, r"no \[sheets.layouts.post\]"),
    ],
)
def test_a_wrong_option_stops_the_file(box, tmp_path, options, cause):
    with pytest.raises(SheetError, match=cause):
        submit(box, text_file(tmp_path, [METER, ["1", "ХВС", "1"]]), READINGS, **options)


def test_a_row_with_an_address_and_a_guid_gives_the_house_to_others(box, tmp_path):
    rows = [["ЛС", "Тип ЛС", "Адрес", "ФИАС"], ["1", "УО", "Мира, 1"], ["2", "УО", "мира 1", HOUSE]]

    assert [each["context"] for each in records(box, text_file(tmp_path, rows))] == [
        {"FIASHouseGuid": HOUSE}
    ] * 2


def test_a_row_at_an_unknown_address_is_not_joined_to_its_namesake(box, tmp_path):
    header = ["ЛС", "Тип ЛС", "Адрес", "ФИАС", "Квартира"]
    rows = [header, ["1", "УО", "Мира, 1", HOUSE, "1"], ["1", "УО", "Мира, 2", "", "2"]]

    done = submit(box, text_file(tmp_path, rows))

    assert (done.items, [each.number for each in done.refused]) == ([], [3])


@pytest.mark.parametrize("how", [{"GISRELAY_LANGUAGE": "ru"}, {"LC_ALL": "ru_RU.UTF-8"}], ids=str)
def test_the_terminal_speaks_russian_about_files(run, tmp_path, how):
    def file(name, *rows):
        return text_file(tmp_path, rows, name).name

    mixed = [["Отчёт", "за", "месяц"], *CLEAN, ROWS[0][:3], ["7", "ЛС УО", HOUSE, "х"], ["Итого"]]
    said = [
        run("submit", file("1.csv", *mixed), "--org", ORG, code=1, **how),
        run("submit", file("2.csv", *CLEAN), code=1, **how),
        run(
            "submit", file("3.csv", [*HEADER, "Тел"], [*ROWS[0], "1"]), "--org", ORG, code=1, **how
        ),
        run("submit", "readings", "2.csv", "--org", ORG, code=1, **how),
        run("submit", file("4.csv"), code=1, **how),
        run("submit", file("5.xlsx", ["\x00"]), code=1, **how),
        run("submit", "none.csv", code=2, **how).splitlines()[-1],
        run("template", "accounts", "6.xlsx", **how),
        run("template", "accounts", "6.xlsx", code=1, **how),
        run("template", "accounts", "7.doc", code=1, **how),
        run("rejected", "8.xlsx", **how),
    ]

    without_commands = re.sub("`.*?`", "", "\n".join(said))
    assert re.findall(r"\b[A-Za-z]{2,} [a-z]{2,}\b", without_commands) == []
    assert "строка 6: Общая площадь: нужно число" in said[0]


def test_every_kind_is_in_the_manual_s_list():
    page = (ROOT / "docs/reference/spreadsheets.md").read_text(encoding="utf-8")
    listed = dict(re.findall(r"(?m)^\| \[`(\w+)`\].*`(\w+)` \|$", page))

    assert listed == {table.name: operation for operation, table in TABLES.items()}
    assert listed["accounts"] == ACCOUNTS
