"""Fractions, totals, signatures, 1C's blanks, and an account that takes several rows."""

import io
import json
from datetime import date

import pytest

from tests.month.support import M, given
from tests.sheets.support import (
    ACCOUNTS,
    CLEAN,
    HEADER,
    INPUTS,
    READINGS,
    ROWS,
    news,
    records,
    returned,
    submit,
    text_file,
    workbook,
)
from tests.support import HOUSE, ORG, OTHER_HOUSE

SHARES = ["Номер ЛС", "Тип ЛС", "ФИАС дома", "Доля, %"]
FLATS = ["Номер ЛС", "Тип ЛС", "ФИАС дома", "Ключ помещения", "Доля, %", "Площадь", "Дата закрытия"]


def shares(found):
    return [each["data"]["Accommodation"][0]["SharePercent"] for each in found]


def flat(key, share="", area="", closed="", *, number="1", house=HOUSE):
    return [number, "УО", house, key and f"flat {key}", share, area, closed]


def test_shares_shown_as_fractions_reach_gis_as_percentages(box, tmp_path):
    submit(box, INPUTS / "share-as-fraction.xlsx")
    box.relay.run_until_idle()

    assert [each.data["Accommodation"]["SharePercent"] for each in box.gis.accounts()] == [
        "50",
        "25",
    ]
    assert news(submit(box, returned(box, tmp_path / "out.csv"))) == [False, False]


@pytest.mark.parametrize(
    ("value", "number_format", "share"),
    [(1, "# ?/?", "100"), (0.375, "??/??", "37.5"), (0.5, "# ?/4", "50"), (50, "# ?/?", "50")],
)
def test_a_fraction_s_format_changes_only_a_share(box, tmp_path, value, number_format, share):
    def alter(sheet):
        sheet["D2"].number_format = sheet["E2"].number_format = number_format

    path = workbook(tmp_path, [[*SHARES, "Площадь"], ["1", "УО", HOUSE, value, value]], alter)
    (record,) = records(box, path)

    assert (shares([record]), record["data"]["TotalSquare"]) == ([share], str(value))


def test_a_typed_fraction_is_a_share_unless_it_would_be_rounded(box, tmp_path):
    cells = ["3/4", "1/3", "1/0"]
    rows = [SHARES, *([str(n), "УО", HOUSE, cell] for n, cell in enumerate(cells))]

    good, third, impossible = records(box, text_file(tmp_path, rows))

    assert shares([good]) == ["75"]
    assert "1/3 is no exact percentage; write it rounded, such as 33,33" in third
    assert "must be a number" in impossible


def test_a_total_under_merged_cells_is_no_account(box):
    done = submit(box, INPUTS / "totals-row-merged.xlsx")

    assert ([item.key for item in done.items], done.refused) == (["4001", "4002"], [])
    assert "row 4: taken for a total" in done.notes[0]


@pytest.mark.parametrize(
    ("row", "kind"),
    [
        (["", "ИТОГО:", "", "", "1 279,75"], "a total"),
        (["Всего", "2", "ЛС УО", HOUSE, "1 279,75"], "a total"),
        (["", "", "", "Всего по дому № 5", "1 279,75"], "a total"),
        (["", "Общий итог", "", "", "1 279,75"], "a total"),
        (["", "0041 Итог", "ЛС УО", HOUSE, "45,5"], "a total"),
        (["Главный бухгалтер", "", "", "", "Иванова И. И."], "a signature line"),
        (["", "Исполнитель: Петрова, тел. 12-34-56"], "a signature line"),
        (["", "«___» ________ 2026 г."], "a signature line"),
        (["", "", "(подпись)", "", "М.П."], "a signature line"),
        (["1", "2", "3", "4", "5", "6", "7"], "column numbers"),
    ],
)
def test_a_report_s_own_rows_are_passed_over_with_a_note(box, tmp_path, row, kind):
    rows = [["№", *HEADER], row, ["1", *ROWS[0]], ["2", *ROWS[1]], row]

    done = submit(box, text_file(tmp_path, rows))

    assert news(done) == [True, True]
    assert done.notes == [f"rows 2, 5: taken for {kind}, and not read"]


def test_a_record_that_only_looks_like_one_of_them_is_read_or_refused(box, tmp_path):
    rows = [
        [*HEADER, "Заметка", "Ключ"],
        [*ROWS[0], "Всего"],
        ["ИТОГО-7", *ROWS[0][1:], "Директор"],
        ["Итого", *ROWS[0][1:], "", "итого"],
        ["43", "", HOUSE, "", "", "", "Директор"],
        ["1", "2"],
    ]

    done = submit(box, text_file(tmp_path, rows), ignore=["Заметка"])

    assert (len(done.items), [each.number for each in done.refused], done.notes) == (3, [5, 6], [])


def test_readings_have_totals_too_and_a_meter_may_be_a_director_s(box, tmp_path):
    rest = [HOUSE, "ХВС", "5", "20.12.2026"]
    rows = [
        ["Ключ ПУ", "ФИАС", "Ресурс", "Показание", "Дата"],
        ["Директор", *rest],
        ["Итого", *rest],
    ]

    (record,) = records(box, text_file(tmp_path, rows), READINGS)

    assert record["key"].startswith("Директор/")


def test_rows_of_one_account_that_disagree_are_all_refused(box):
    done = submit(box, INPUTS / "one-account-two-premises.csv")

    assert (done.items, [each.number for each in done.refused]) == ([], [3])
    assert str(done.refused[0].error).startswith("Площадь: differs between rows 2, 3")
    assert "строки 2, 3" in done.refused[0].error.text.render("ru")


def test_rows_of_one_account_give_it_all_their_premises(box, tmp_path):
    given(box, M.building(), M.flat("1"), M.flat("2"))
    rows = [FLATS, flat("1", area="49,5"), flat("1", number="2"), flat("2", "50")]

    done = submit(box, text_file(tmp_path, rows))
    box.relay.run_until_idle()

    (held,) = (each.data for each in box.gis.accounts() if each.number == "1")
    assert [each.get("SharePercent") for each in held["Accommodation"]] == [None, "50"]
    assert held["TotalSquare"] == "49.5"
    assert news(done) == [True, True]
    assert news(submit(box, text_file(tmp_path, rows))) == [False, False]
    assert news(submit(box, returned(box, tmp_path / "out.xlsx", key="1"))) == [False]


@pytest.mark.parametrize(
    "rows",
    [
        [flat("1"), flat("2", "много")],
        [flat("1"), ["1", "ЛС", *flat("2")[2:]]],
        [flat("1"), flat("", "50")],
        [flat("1", "50"), flat("2"), flat("1", "25")],
        [flat("1", closed="31.12.2026"), flat("2")],
    ],
    ids=["a bad cell", "a bad type", "a share of nothing", "two shares", "half closed"],
)
def test_no_account_goes_with_some_of_its_premises(box, tmp_path, rows):
    done = submit(box, text_file(tmp_path, [FLATS, *rows]))

    assert (done.items, len(done.refused)) == ([], 1)
    assert done.write_refused(io.BytesIO(), kind="csv") == len(rows)
    assert not [each for each in done.refused if " rows " in each.error.text.render("ru")]


def test_a_namesake_in_another_house_is_not_joined(box, tmp_path):
    rows = [FLATS, flat("1"), flat("9", house=OTHER_HOUSE), flat("2")]

    first, other = records(box, text_file(tmp_path, rows))

    assert [len(each["data"]["Accommodation"]) for each in (first, other)] == [2, 1]


def test_1c_s_open_accounts_stay_open(box):
    found = records(box, INPUTS / "empty-1c-date.csv")

    assert [sorted(each["data"]) for each in found] == [["AccountNumber", "isUOAccount"]] * 3


@pytest.mark.parametrize("value", [0, date(1899, 12, 30)])
def test_a_zero_that_is_formatted_as_a_date_is_none(box, tmp_path, value):
    def alter(sheet):
        sheet["G1"], sheet["G2"] = "Дата рождения", value
        sheet["G2"].number_format = "dd.mm.yyyy"

    found = records(box, workbook(tmp_path, CLEAN, alter))

    assert found == records(box, text_file(tmp_path, CLEAN))


def test_1c_s_json_is_taken_without_its_blanks(box):
    lines = map(json.loads, (INPUTS / "dates-1c.jsonl").read_bytes().splitlines())
    person = {"Surname": "Образцов", "FirstName": "Глеб"}

    assert news(box.relay.submit_many(ACCOUNTS, lines, org=ORG)) == [True] * 6
    box.relay.run_until_idle()

    held = sorted(box.gis.accounts(), key=lambda each: each.number)
    assert [(each.data["PayerInfo"] or {}).get("Ind") for each in held] == [
        person | {"DateOfBirth": "1980-03-04"},
        None,
        None,
        person,
        person,
        person | {"SNILS": "00000000100"},
    ]
