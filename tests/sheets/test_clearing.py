"""A sheet changes only what its cells say, and «удалить» clears a field."""

import pytest
from msgspec import structs

from gisrelay.application.ports.store import Kind
from gisrelay.application.typed_vault import TypedVault
from gisrelay.domain.content import Source
from tests.month.support import M, given, put
from tests.sheets.support import (
    ACCOUNTS,
    READINGS,
    cells_of,
    news,
    records,
    returned,
    submit,
    text_file,
)
from tests.support import CLOSED, HOUSE, ORG, PREMISES, account

CLEAR = {"clear": True}
PERSON = {"Surname": "Образцов", "FirstName": "Глеб", "SNILS": "00000000100"}
ROW = {"Номер ЛС": "4001", "Тип ЛС": "УО", "ФИАС дома": HOUSE}
NAME = {"Фамилия": "Образцов", "Имя": "Глеб"}


def sheet(folder, row):
    return text_file(folder, [list(row), list(row.values())])


@pytest.fixture
def typed_in(box):
    """Return the account that staff have put on a flat, with a payer and residents."""
    (_, flat) = given(box, M.building(), M.flat("12"))
    box.type_in(
        account(
            4001,
            TotalSquare="45.5",
            LivingPersonsNumber=3,
            Accommodation=[{"PremisesGUID": flat.outcome().gis_id, "SharePercent": "50"}],
            PayerInfo={"IsRenter": True, "Ind": PERSON},
        )
    )
    return dict(box.gis.accounts()[0].data)


def delivered(box, path):
    (item,) = submit(box, path).items
    box.relay.run_until_idle()
    assert item.outcome().status == "accepted"
    (held,) = box.gis.accounts()
    return {name: value for name, value in held.data.items() if name != "AccountGUID"}


def test_a_row_of_number_type_and_area_changes_the_area_alone(box, tmp_path, typed_in):
    blanks = dict.fromkeys(["Ключ помещения", "Доля, %", "Фамилия", "Проживающих"], "")
    row = ROW | blanks | {"Площадь": "46", "Наниматель": "нет"}

    assert delivered(box, sheet(tmp_path, row)) == typed_in | {"TotalSquare": "46"}


def test_a_share_without_a_flat_does_not_move_the_account(box, tmp_path, typed_in):
    place = delivered(box, sheet(tmp_path, ROW | {"Доля, %": "25"}))["Accommodation"]

    assert place == typed_in["Accommodation"] | {"SharePercent": "25"}


@pytest.mark.parametrize(
    ("cells", "field", "left"),
    [
        ({"Проживающих": "УДАЛИТЬ"}, "LivingPersonsNumber", None),
        ({"Наниматель": "Удалить"}, "PayerInfo", {"Ind": PERSON}),
        ({"Фамилия": "удалить"}, "PayerInfo", ""),
        ({"Ключ помещения": " «удалить» "}, "Accommodation", {"FIASHouseGuid": HOUSE}),
    ],
)
def test_the_word_clears_that_field_alone(box, tmp_path, typed_in, cells, field, left):
    held = delivered(box, sheet(tmp_path, ROW | cells))

    assert held.pop(field, None) == left
    assert held == {name: value for name, value in typed_in.items() if name != field}


@pytest.mark.parametrize("name", [{}, NAME])
def test_a_payer_s_snils_can_be_cleared(box, tmp_path, typed_in, name):
    held = delivered(box, sheet(tmp_path, ROW | name | {"СНИЛС": "удалить"}))

    person = {"Surname": "Образцов", "FirstName": "Глеб"}
    assert held == typed_in | {"PayerInfo": {"IsRenter": "true", "Ind": person}}


def test_a_share_can_be_cleared(box, tmp_path, typed_in):
    place = delivered(box, sheet(tmp_path, ROW | {"Доля, %": "удалить"}))["Accommodation"]

    assert place == {"PremisesGUID": typed_in["Accommodation"]["PremisesGUID"]}


def test_clearing_the_date_of_closing_clears_all_of_it(box, tmp_path):
    (record,) = records(box, sheet(tmp_path, ROW | {"Дата закрытия": "удалить"}))

    assert record["data"]["Closed"] == CLEAR


@pytest.mark.parametrize(
    ("operation", "row"),
    [
        *((ACCOUNTS, ROW | {each: "удалить"}) for each in (*ROW, "Ключ", "Срок", "Адрес", "Имя")),
        (ACCOUNTS, ROW | {"Имя": "Глеб", "Фамилия": "удалить"}),
        (ACCOUNTS, ROW | {"Ключ комнаты": "удалить"}),
        (ACCOUNTS, ROW | {"Дата закрытия": CLOSED["CloseDate"], "Код причины закрытия": "удалить"}),
        (READINGS, {"ПУ": "1", "Дата": "20.12.2026", "Показание": "удалить"}),
    ],
)
def test_what_cannot_be_cleared_is_refused_and_comes_back_so(box, tmp_path, operation, row):
    done = submit(box, sheet(tmp_path, row), operation)
    with (tmp_path / "out.csv").open("wb") as file:
        done.write_refused(file, kind="csv")

    assert "«удалить»" in done.refused[0].error.text.render("ru")
    assert "clear" not in done.refused[0].error.text.render("ru")
    assert cells_of(tmp_path / "out.csv")[1][:-1] == list(row.values())


def test_a_rejected_row_keeps_the_word(box, tmp_path):
    box.fault("reject-item")
    submit(box, sheet(tmp_path, ROW | {"Проживающих": "Удалить"}))
    box.relay.run_until_idle()

    path = returned(box, tmp_path / "out.xlsx", status="rejected")

    assert "Удалить" in cells_of(path)[1]
    assert news(submit(box, path)) == [False]


@pytest.mark.parametrize(
    ("fields", "text"),
    [
        ({"HeatedArea": CLEAR}, "удалить"),
        ({"PayerInfo": {"Ind": CLEAR}, "Closed": CLEAR}, "удалить"),
        ({"Accommodation": [{"PremisesGUID": {"ref": "1"}, "SharePercent": CLEAR}]}, "удалить"),
        ({"PayerInfo": CLEAR}, '"PayerInfo": {"clear": true}'),
    ],
)
def test_a_program_s_record_comes_back_with_what_it_clears(box, tmp_path, fields, text):
    put(box, M.account("1", **fields))

    path = returned(box, tmp_path / "out.csv")

    assert any(text in cell for cell in cells_of(path)[1])
    assert news(submit(box, path)) == [False]


def store_as_format_1(box, monkeypatch, **fields):
    """Format 1 put a row with no flat in the whole house, and kept the row beside the content."""

    def put_filed(vaulted, stream, filed):
        whole = structs.replace(filed, source=Source(("Номер ЛС",), ("4001",)))
        return vaulted.put_value(stream, Kind.CONTENT, whole)

    data = {"isUOAccount": True, "AccountNumber": "4001", "PayerInfo": {}}
    data["Accommodation"] = [{"FIASHouseGuid": HOUSE} | fields.pop("share", {})]
    with monkeypatch.context() as older:
        older.setattr(TypedVault, "put_validated", put_filed)
        return box.relay.org(ORG).submit(ACCOUNTS, key="4001", data=data | fields)


@pytest.mark.parametrize(
    ("fields", "cells"),
    [
        ({}, {}),
        ({"share": {"SharePercent": "50"}}, {"Доля, %": "50"}),
        (
            {"Closed": {"CloseReason": {"book": 22, "code": "1"}, "CloseDate": "2026-12-31"}},
            {"Дата закрытия": "31.12.2026", "Код причины закрытия": "1"},
        ),
    ],
)
def test_a_row_that_format_1_stored_is_unchanged(box, tmp_path, monkeypatch, fields, cells):
    store_as_format_1(box, monkeypatch, **fields)

    assert news(submit(box, sheet(tmp_path, ROW | cells))) == [False]


def test_one_that_it_had_not_sent_leaves_the_account_on_its_flat(box, monkeypatch):
    box.gis.register.house_of[PREMISES] = HOUSE
    row = box.type_in(account(4001, Accommodation=[{"PremisesGUID": PREMISES}]))
    store_as_format_1(box, monkeypatch, TotalSquare="61")

    box.relay.run_until_idle()

    assert (row.data["TotalSquare"], row.data["Accommodation"]) == (
        "61",
        {"PremisesGUID": PREMISES},
    )
