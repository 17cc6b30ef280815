"""Rows come back as their user had them, and can be submitted again."""

import openpyxl
import pytest

from tests.month.support import M, altered, put
from tests.packed import legible
from tests.sheets.support import (
    ACCOUNTS,
    CLEAN,
    HEADER,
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
from tests.support import HOUSE, OTHER_ORG

both_kinds = pytest.mark.parametrize("name", ["out.xlsx", "out.csv"])


@both_kinds
def test_a_rejected_row_comes_back_whole_and_goes_once_mended(box, tmp_path, name):
    rows = [[*HEADER, "Телефон"], [*ROWS[0], "112"], [*ROWS[1], "113"]]
    box.fault("reject-item", account="0041")
    submit(box, workbook(tmp_path, rows), ignore=["Телефон"])
    box.relay.run_until_idle()

    path = returned(box, tmp_path / name, status="rejected")
    header, row = cells_of(path)

    assert (header, row[:-1]) == ([*rows[0], "Причина отказа"], rows[1])
    assert next(box.relay.results("0041")).errors[0].code in row[-1]
    assert news(submit(box, path, ignore=["Телефон"])) == [False]

    row[3] = "46"
    assert news(submit(box, text_file(tmp_path, [header, row]), ignore=["Телефон"])) == [True]
    assert cells_of(returned(box, tmp_path / name, key="0041"))[0] == header


@both_kinds
@pytest.mark.parametrize("language", ["ru", "en"])
@pytest.mark.parametrize("mended", ["1234", "1.234"])
def test_an_unclear_number_is_refused_until_mended(box, tmp_path, name, language, mended):
    areas = {"1": "45.5", "2": "1,234"}
    rows = [[number, "ЛС УО", HOUSE, area, "Ёлкин", "Ян"] for number, area in areas.items()]
    done = submit(box, text_file(tmp_path, [HEADER, *rows]))
    path = tmp_path / name

    for _ in range(2):
        with path.open("wb") as file:
            done.write_refused(file, kind=path.suffix[1:], language=language)
        done = submit(box, path)
        assert (done.items, "1,234 is unclear" in str(done.refused[0])) == ([], True)

    header, row = cells_of(path)
    row[3] = mended
    (record,) = records(box, text_file(tmp_path, [header, row]))
    assert record["data"]["TotalSquare"] == mended


@both_kinds
@pytest.mark.parametrize("surname", ["=1+1", "+7 (1)", "-А", "@А", "'=А"])
def test_text_like_a_formula_stays_text_and_comes_round(box, tmp_path, name, surname):
    payer = {"Ind": {"Surname": surname, "FirstName": "Ян"}}
    put(box, altered(M.account("1"), data={"PayerInfo": payer}))

    path = returned(box, tmp_path / name)

    assert (surname if name == "out.xlsx" else f"'{surname}") in cells_of(path)[1]
    assert news(submit(box, path)) == [False]


@both_kinds
@pytest.mark.parametrize("language", ["ru", "en"])
def test_records_from_python_come_round_in_columns_or_as_json(box, tmp_path, name, language):
    two_houses = {"Accommodation": [{"FIASHouseGuid": HOUSE}] * 2}
    entries = [M.building(), *M.household("1"), altered(M.account("2"), data=two_houses)]
    put(box, *entries, altered(M.account("3"), due="2026-12-25"))
    before = list(box.relay.results())

    path = returned(box, tmp_path / name, language)
    again = [news(submit(box, path, each)) for each in {entry.operation for entry in entries}]

    assert [new for each in again for new in each] == [False] * len(before)
    assert list(box.relay.results()) == before
    for key, operation, is_json in (("account 2", ACCOUNTS, True), (None, READINGS, False)):
        header = cells_of(returned(box, path, key=key, operation=operation))[0]
        assert ("JSON" in header) == is_json


@both_kinds
def test_layouts_organisations_and_houses_stay_apart(box, tmp_path, name):
    submit(box, text_file(tmp_path, CLEAN))
    other = text_file(tmp_path, [["Type", "Account"], ["UO", "0041"]])
    box.relay.submit_file(ACCOUNTS, other, org=OTHER_ORG, house=HOUSE)

    path = returned(box, tmp_path / name)

    assert news(box.relay.submit_file(ACCOUNTS, path)) == [False] * 3
    assert name == "out.csv" or len(openpyxl.load_workbook(path).worksheets) == 2


@both_kinds
def test_a_record_too_long_for_a_cell_says_so_and_spoils_no_other(box, tmp_path, name):
    many = {"Accommodation": [{"FIASHouseGuid": HOUSE}] * 600}
    put(box, altered(M.account("1"), data=many), M.account("2"))

    path = returned(box, tmp_path / name, "en")
    done = submit(box, path)

    assert "Too long for a cell" in str(cells_of(path)[1])
    assert (len(done.refused), [item.key for item in done.items]) == (1, ["account 2"])


def test_one_organisation_s_rows_cannot_come_round_to_another(box, tmp_path):
    submit(box, text_file(tmp_path, CLEAN[:2]))
    box.relay.submit_file(ACCOUNTS, text_file(tmp_path, [HEADER, ROWS[1]]), org=OTHER_ORG)

    done = submit(box, returned(box, tmp_path / "out.xlsx", org=OTHER_ORG))

    assert [(item.org, item.new) for item in done.items] == [(OTHER_ORG, False)]


def test_another_layout_of_equal_values_is_no_change(box, tmp_path):
    submit(box, text_file(tmp_path, CLEAN))

    assert news(submit(box, workbook(tmp_path, [row[::-1] for row in CLEAN]))) == [False, False]


@pytest.mark.usefixtures("plain_rows")
def test_erasure_takes_the_row_along(make_box, tmp_path):
    box = make_box(database=tmp_path / "relay.db")
    submit(box, text_file(tmp_path, [[*HEADER, "Тел"], [*ROWS[0], "canary"]]), ignore=["Тел"])
    box.relay.run_until_idle()

    def is_kept():
        return any(b"canary" in legible(each) for each in tmp_path.glob("relay.db*"))

    assert is_kept()
    assert box.relay.audit.verify().ok
    box.relay.operator("Анна").erase("0041")
    assert not is_kept()
    assert box.relay.audit.verify().ok
