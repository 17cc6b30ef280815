"""Accounts by what people know: a flat's number, a full name, and the portal's workbook."""

import csv
import io

import openpyxl
import pytest

from gisrelay import SheetError
from tests.month.support import M, given
from tests.sheets.support import (
    INPUTS,
    cells_of,
    news,
    portal_workbook,
    records,
    returned,
    submit,
    text_file,
)
from tests.support import HOUSE

MAIN, PREMISES, REASONS = "Основные сведения", "Помещения", "Основания"
PERSON = {"G": "Образцов", "H": "Глеб"}


@pytest.fixture
def portal(shared, tmp_path):
    def filled(main, premises=(), reasons=()):
        sheets = {MAIN: main, PREMISES: premises, REASONS: reasons}
        return portal_workbook(shared, tmp_path, "accounts_11_11_0_5.xlsx", sheets)

    return filled


def account(record, **cells):
    return {"A": record, "B": f"400{record}", "D": "ЛС УО"} | cells


def flat(record, number, **cells):
    return {"A": record, "C": HOUSE, "D": "Жилое помещение", "E": number} | cells


def payer(box, tmp_path, name):
    rows = [["ЛС", "Тип ЛС", "ФИАС", "ФИО"], ["1", "УО", HOUSE, name]]
    (record,) = records(box, text_file(tmp_path, rows))
    return record if isinstance(record, str) else list(record["data"]["PayerInfo"]["Ind"].values())


def test_a_flat_s_number_and_a_full_name_are_all_that_it_takes(box):
    (record,) = records(box, INPUTS / "flat-and-full-name.csv", None)

    assert record["data"]["Accommodation"] == [{"PremisesGUID": {"flat": "12"}}]
    assert record["data"]["PayerInfo"] == {
        "Ind": {"Surname": "Образцов", "FirstName": "Глеб", "Patronymic": "Ильич"}
    }


@pytest.mark.parametrize(
    "parts",
    ["Ким|Ян", "Римский-Корсаков|Глеб|Ильич", "Алиев|Эльдар|Мамед оглы", "Д’Арк|Анна-Мария",
     "Рабинович|Глеб|Ильич", "ИПАТОВ|ГЛЕБ", "Некрасова|Ия"],
)  # fmt: skip
def test_a_full_name_is_read_in_its_parts(box, tmp_path, parts):
    assert payer(box, tmp_path, parts.replace("|", "  ")) == parts.split("|")


@pytest.mark.parametrize(
    "name",
    ["Образцов", "Образцов Г. И.", "Образцов Г И", "Глеб Ильич Образцов", "Глеб Ильич",
     "Ким Ян, Ким Ия", "Ким Ян Ким Ия", "ООО Ромашка", 'Кафе "Уют"', "нет данных"],
)  # fmt: skip
def test_a_full_name_that_is_not_plainly_one_is_refused(box, tmp_path, name):
    assert payer(box, tmp_path, name).startswith("ФИО: ")


def test_an_account_is_closed_for_a_reason_by_its_name(box, tmp_path):
    given(box, M.building(), M.flat("1"))
    header = ["ЛС", "Тип ЛС", "Кв.", "Дата закрытия", "Причина закрытия"]

    for closing in ([], ["01.12.2026", "окончание права собственности"]):
        submit(box, text_file(tmp_path, [header, ["1", "УО", "кв. 1", *closing]]), house=HOUSE)
        box.relay.run_until_idle()

    assert [each.data["Closed"]["CloseReason"]["Code"] for each in box.gis.accounts()] == ["5"]


def test_the_portal_s_sheets_are_joined_by_the_record_s_number(box, portal):
    passport = {"K": "Паспорт гражданина Российской Федерации", "L": "123456", "N": "01.02.2010"}
    path = portal(
        [
            account(1, **PERSON, **passport, R=45.5, V="40АА000123"),
            account(2, D="ЛС РСО", O="1027700000000"),
        ],
        [flat(2, "3", F="1"), flat(1, "12", H=50), {"A": 1, "C": HOUSE}],
        [
            {
                "A": 2,
                "B": "Договор ресурсоснабжения (ЛС РСО или ЛС РЦ)",
                "G": "нет",
                "H": "Д-1",
                "I": "01.02.2020",
            }
        ],
    )

    first, second = (each["data"] for each in records(box, path, None))

    assert first == {
        "isUOAccount": "true",
        "AccountNumber": "4001",
        "TotalSquare": "45.5",
        "Accommodation": [
            {"PremisesGUID": {"flat": "12", "kind": "residential"}, "SharePercent": "50"},
            {"FIASHouseGuid": HOUSE},
        ],
        "PayerInfo": {
            "Ind": {
                "Surname": "Образцов",
                "FirstName": "Глеб",
                "ID": {
                    "Type": {"book": 95, "code": "1"},
                    "Number": "123456",
                    "IssueDate": "2010-02-01",
                },
            }
        },
    }
    assert second["Accommodation"] == [{"LivingRoomGUID": {"flat": "3", "room": "1"}}]
    assert second["PayerInfo"] == {"Org": {"orgVersionGUID": {"ogrn": "1027700000000"}}}
    assert second["AccountReasons"]["SupplyResourceContract"] == [
        {"ContractNumber": "Д-1", "SigningDate": "2020-02-01", "IsContract": "false"}
    ]


def test_what_the_portal_has_and_gis_s_import_lacks_is_named(box, portal):
    path = portal(
        [account(1, **PERSON, J="00000000100", L="123456", V="40АА000123")], [flat(1, "1")]
    )

    unsent, overruled = submit(box, path, None).notes

    assert "'Единый лицевой счет' is not sent" in unsent
    assert overruled.startswith(f"sheet '{MAIN}', row 3: ")
    assert "Номер документа" in overruled


def test_another_release_may_move_its_columns_and_reword_its_remarks(box, portal, tmp_path):
    path = portal([account(1, **PERSON, R=45.5)], [flat(1, "12")])
    expected, book = records(box, path, None), openpyxl.load_workbook(path)
    main = book[MAIN]
    main["B1"], main["R1"], main["S1"] = (
        "Номер ЛС (обязательное поле)",
        main["S1"].value,
        main["R1"].value,
    )
    main["R3"], main["S3"] = None, 45.5
    book[PREMISES].title = "Лист2"
    book.move_sheet("Лист2", -1)
    book.save(path)
    assert records(box, path, None) == expected

    main["X1"], main["X3"] = "Пол потребителя", "м"
    book.save(path)
    with pytest.raises(SheetError, match="unknown column 'Пол потребителя'"):
        submit(box, path, None)


@pytest.mark.parametrize(
    ("main", "premises", "causes"),
    [
        ([account(1)], [flat(1, "1"), flat(1, "2", H="много")], [f"'{PREMISES}', row 4: Доля"]),
        ([account(1)], [flat(1, "1"), flat(1, "2", H=101)], [f"'{PREMISES}', row 4: Доля"]),
        ([account(1), account(1, B="7")], [flat(1, "1")], ["cannot tell them apart"]),
        ([account(1)], [flat(1, "1"), flat(None, "2")], ["may have lost a line", "names no row"]),
    ],
)
def test_no_account_of_the_portal_s_goes_with_some_of_its_rows(box, portal, main, premises, causes):
    done = submit(box, portal(main, premises), None)

    assert done.items == []
    assert [cause in str(each) for cause, each in zip(causes, done.refused, strict=True)] == [
        True
    ] * len(causes)


@pytest.mark.parametrize("kind", ["xlsx", "csv"])
def test_the_portal_s_refused_rows_come_back_joined_and_go_once_mended(box, portal, tmp_path, kind):
    def filled(share):
        return portal([account(1, **PERSON), account(2)], [flat(1, "1", H=share), flat(2, "2")])

    done, path = submit(box, filled("много"), None), tmp_path / f"refused.{kind}"
    with path.open("wb") as file:
        assert done.write_refused(file, kind=kind) == 2
    if kind == "csv":
        path.write_text(path.read_text("utf-8").replace(";много;", ";50;"), "utf-8")
    else:
        book = openpyxl.load_workbook(path)
        book[PREMISES]["H2"] = "50"
        book.save(path)

    assert news(submit(box, path, None)) == [True]
    assert news(submit(box, filled(50), None)) == [False, False]
    assert "JSON" not in cells_of(returned(box, tmp_path / "rejected.csv"))[0]
    assert news(submit(box, tmp_path / "rejected.csv", None)) == [False, False]


def test_the_portal_s_sheets_may_be_saved_as_text_where_nothing_is_merged(box, portal, tmp_path):
    path = portal([account(1, **PERSON)], [flat(1, "1", H=50)])
    text = io.StringIO()
    for sheet in openpyxl.load_workbook(path).worksheets[:3]:
        csv.writer(text, delimiter=";").writerows(sheet.values)
    (tmp_path / "in.csv").write_text(text.getvalue(), "utf-8")

    assert records(box, tmp_path / "in.csv", None) == records(box, path, None)
