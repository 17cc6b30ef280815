"""Payments from a cash desk's sheet, a bank's registry and the portal's workbook."""

import tomllib
from datetime import date
from itertools import permutations

import pytest

from gisrelay import SettingsError, SheetError
from gisrelay.simulations.fake_gis.kinds.accounts import service_id
from tests.month.support import M, given
from tests.sheets.support import (
    INPUTS,
    PAYMENTS,
    cells_of,
    deliver_lines,
    lines_file,
    news,
    portal_workbook,
    records,
    returned,
    submit,
    text_file,
)
from tests.support import HOUSE, ORG, blocks

REGISTRY = (INPUTS / "sberbank-registry.txt").read_text("cp1251").splitlines()
HEADER = ["Номер ЛС", "Дата", "Сумма"]
PAID = ["004001", "25.12.2026", "100"]


@pytest.fixture
def accounts(box):
    numbers = ("004001", "004002")
    given(box, M.building(), *(make(n) for n in numbers for make in (M.flat, M.account)))


def registry(folder, *lines):
    (folder / "registry.txt").write_text("\r\n".join(lines), encoding="cp1251")
    return folder / "registry.txt"


def held(box):
    box.relay.run_until_idle()
    return sorted(each.data["Amount"] for each in box.gis.held("payment"))


def test_overlapping_registries_double_nothing(box, accounts, tmp_path):
    third = REGISTRY[1].replace("900000000002", "900000000003")

    first = submit(box, INPUTS / "sberbank-registry.txt", None)
    second = submit(box, registry(tmp_path, REGISTRY[1], third, "=2;4000,00;3960,00;40,00"), None)

    assert [item.key for item in first.items] == ["900000000001", "900000000002"]
    assert news(second) == [False, True]
    assert held(box) == ["1500.50", "2000", "2000"]
    assert {each.data["OrderPeriod"]["Month"] for each in box.gis.held("payment")} == {"11"}


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (REGISTRY[:2], "does not end in a control line"),
        (REGISTRY[1:], "row 2: the control line counts 2 rows, but there are 1"),
        ([*REGISTRY[:2], "=2;3500,51;3465,49;35,01"], "total 3500.51, but the rows make 3500.50"),
        ([*REGISTRY[:2], "=2;3500,50;3465,49;35,00"], "total 35.00, but the rows make 35.01"),
        ([*REGISTRY[:2], "=2;3500,50"], "row 3: the totals cannot be checked"),
        ([REGISTRY[0][:-14], *REGISTRY[1:]], "row 1: the totals cannot be checked"),
        ([*REGISTRY, REGISTRY[0]], "does not end in a control line"),
    ],
)
def test_a_wrong_control_line_stops_the_registry(box, tmp_path, lines, cause):
    with pytest.raises(SheetError, match=cause):
        submit(box, registry(tmp_path, *lines), None)

    assert list(box.relay.results()) == []


def test_registries_that_were_joined_are_each_checked(box, tmp_path):
    path = registry(tmp_path, *REGISTRY, *(each.replace("9000", "9100") for each in REGISTRY))

    assert news(submit(box, path, None)) == [True] * 4


def test_a_day_with_no_payments_is_no_error(box, tmp_path):
    done = submit(box, registry(tmp_path, "=0;0,00;0,00;0,00"), None)

    assert (done.items, done.notes) == ([], ["has a header, but no rows to send"])


def test_a_contract_with_more_fields_gives_the_same_payments_without_periods(box, tmp_path):
    wide = [each.replace(";1126;", ";1126;0127;ХВС;12;") for each in REGISTRY]
    usual = records(box, INPUTS / "sberbank-registry.txt", None)
    for each in usual:
        del each["data"]["OrderPeriod"]

    assert records(box, registry(tmp_path, *wide), None) == usual


def test_a_registry_s_rejected_row_comes_back_with_its_payer_and_goes_once_mended(
    box, accounts, tmp_path
):
    submit(box, registry(tmp_path, *(n.replace("004002", "004020") for n in REGISTRY)), None)
    assert held(box) == ["1500.50"]

    header, row = cells_of(returned(box, tmp_path / "out.csv", status="rejected"))
    assert "ПРИМЕРОВА АННА" in row
    row[header.index("Номер ЛС")] = "004002"
    submit(box, text_file(tmp_path, [header, row]), None)

    assert held(box) == ["1500.50", "2000"]


def test_the_manual_s_layout_reads_its_file(make_box, tmp_path):
    page = "docs/reference/sheets/payments.md"
    box = make_box(**tomllib.loads(blocks(page, "toml")[0]))

    (record,) = records(box, registry(tmp_path, blocks(page, "text")[0]), None, layout="post")

    assert (record["key"], record["data"]["Amount"]) == ("П-77", "300")


@pytest.mark.parametrize("wrong", [{"columns": {"Сумма": 0}}, {"totals": [1]}, {"contrl": "="}])
def test_a_wrong_layout_is_named_in_the_settings(make_box, wrong):
    layout = {"records": "payments", "columns": {"Сумма": 1}} | wrong

    with pytest.raises(SettingsError, match=r"sheets\.layouts"):
        make_box(sheets={"layouts": {"post": layout}})


def test_equal_rows_are_separate_payments_and_the_file_is_a_repeat_of_itself(
    box, accounts, tmp_path
):
    path = text_file(tmp_path, [HEADER, PAID, [*PAID[:2], "100,00"]])

    assert news(submit(box, path, None)) == [True, True]
    assert held(box) == ["100", "100"]
    assert news(submit(box, path, None)) == [False, False]
    second = returned(box, tmp_path / "out.csv", key="004001/2026-12-25/100/2")
    assert [item.key for item in submit(box, second, None).items] == ["004001/2026-12-25/100/2"]


def test_equal_payments_of_namesakes_in_two_houses_are_never_one(box, tmp_path):
    def paid_in(house):
        return submit(box, text_file(tmp_path, [HEADER, PAID]), None, house=house)

    first, second = paid_in(HOUSE), paid_in(HOUSE.replace("a3", "a4"))

    assert (news(first), second.items) == ([True], [])
    assert "another house" in str(second.refused[0])


def test_a_row_annuls_the_payment_that_it_once_reported(box, accounts, tmp_path):
    submit(box, text_file(tmp_path, [HEADER, PAID]), None)
    box.relay.run_until_idle()

    path = text_file(tmp_path, [[*HEADER, "Аннулировать"], [*PAID, "да"]])
    (item,) = submit(box, path, None).items
    box.relay.run_until_idle()

    assert (item.number, item.outcome().status) == (2, "accepted")
    assert ["CancellationDate" in each.data for each in box.gis.held("payment")] == [True]


@pytest.mark.parametrize("name", ["pulled.xlsx", "pulled.csv"])
def test_pulled_payments_stand_in_columns_and_send_nothing(box, accounts, tmp_path, name):
    submit(box, INPUTS / "sberbank-registry.txt", None, house=HOUSE)
    box.relay.run_until_idle()
    org = box.relay.org(ORG)

    org.pull("payments", tmp_path / name, house=HOUSE, period="2026-12")

    assert "JSON" not in cells_of(tmp_path / name)[0]
    assert news(submit(box, tmp_path / name, None)) == [False, False]
    assert org.diff("payments", INPUTS / "sberbank-registry.txt", house=HOUSE).is_clean


def test_the_portal_s_workbook_names_a_bill_or_an_account_by_gis_s_id(box, shared, tmp_path):
    service, other = "40АА000123-01", "40АА000999-01"
    paid = {"B": 100.1, "C": date(2026, 12, 25), "D": "11.2026"}
    rows = [
        paid | {"A": 1, "F": service},
        paid | {"A": 2, "B": 7, "E": f"{service}-6111", "F": service},
        paid | {"A": 3, "E": f"{service}-6111", "F": other},
    ]
    path = portal_workbook(
        shared, tmp_path, "payments_regional_11_5_0_3.xlsx", {"Основные сведения": rows}
    )

    by_account, by_bill, refused = records(box, path, PAYMENTS)

    assert by_account["data"] == {
        "OrderDate": "2026-12-25",
        "Amount": "100.1",
        "OrderPeriod": {"Year": "2026", "Month": "11"},
        "ServiceID": service,
    }
    assert ("ServiceID" in by_bill["data"], by_bill["data"]["PaymentDocumentID"]) == (
        False,
        f"{service}-6111",
    )
    assert refused.startswith("Идентификатор жилищно-коммунальных услуг: is not the account")


NUMBERED = "Номер платежа;Номер ЛС;Дата;Сумма"


def paid_as(box, way):
    """One payment's file, as each of an office's programs would write it."""
    (account,) = (each for each in box.gis.accounts() if each.number == "004001")
    return {
        "receipt": (NUMBERED, "17;004001;25.12.2026;100"),
        "account": ("Номер ЛС;Дата;Сумма", "004001;25.12.2026;100,00"),
        "service": ("Идентификатор ЖКУ;Дата;Сумма", f"{service_id(account)};25.12.2026;100"),
    }[way]


@pytest.mark.parametrize("is_sent", [False, True])
@pytest.mark.parametrize(
    "ways", [*permutations(["receipt", "account", "service"], 2)], ids="-".join
)
def test_one_payment_in_two_programs_files_is_sent_once(box, tmp_path, ways, is_sent):
    given(box, M.building(), M.flat("004001"))
    deliver_lines(box, tmp_path, None, "Номер ЛС;Тип ЛС", "004001;УО", house=HOUSE)
    first, second = (paid_as(box, way) for way in ways)
    (item,) = submit(box, lines_file(tmp_path, *first), None).items
    if is_sent:
        box.relay.run_until_idle()

    (refused,) = submit(box, lines_file(tmp_path, *second), None).refused

    assert f"{item.key!r} has the same account, day and sum" in str(refused)
    assert held(box) == ["100"]


@pytest.mark.parametrize("ways", [("receipt", "account"), ("account", "receipt")], ids="-".join)
def test_a_payment_is_known_in_either_file_a_year_later(make_box, database, tmp_path, ways):
    box = make_box(database=database)
    box.advance(360 * 24 * 3600)
    given(box, M.building(), M.flat("004001"))
    deliver_lines(box, tmp_path, None, "Номер ЛС;Тип ЛС", "004001;УО", house=HOUSE)
    first, second = (paid_as(box, way) for way in ways)
    deliver_lines(box, tmp_path, None, *first)
    box.advance(360 * 24 * 3600)

    (refused,) = submit(box, lines_file(tmp_path, *second), None).refused

    assert "has the same account, day and sum" in str(refused)
    assert news(submit(box, lines_file(tmp_path, *first), None)) == [False]


def test_a_payment_that_was_accepted_long_before_its_day_is_known(box, accounts, tmp_path):
    first = paid_as(box, "account")
    deliver_lines(box, tmp_path, None, *first)
    box.advance(360 * 24 * 3600)

    (refused,) = submit(box, lines_file(tmp_path, *paid_as(box, "receipt")), None).refused

    assert "has the same account, day and sum" in str(refused)
    assert news(submit(box, lines_file(tmp_path, *first), None)) == [False]
    assert held(box) == ["100"]


def test_equal_payments_go_where_their_files_show_them_to_be_several(box, accounts, tmp_path):
    def sent(*lines):
        return [item.key for item in submit(box, lines_file(tmp_path, *lines), None).items]

    row = "004001;25.12.2026;100"

    assert sent(NUMBERED, f"17;{row}") + sent(NUMBERED, f"18;{row}") == ["17", "18"]
    assert sent(NUMBERED, *[f";{row}"] * 3) == ["004001/2026-12-25/100/3"]
    assert sent(f"Ключ;{NUMBERED}", f"fourth;;{row}") == ["fourth"]
    assert sent(NUMBERED, ";004002;25.12.2026;100") == ["004002/2026-12-25/100"]
    assert held(box) == ["100"] * 5


def test_an_annulled_payment_does_not_stand_in_the_way_of_an_equal_one(box, accounts, tmp_path):
    deliver_lines(box, tmp_path, None, NUMBERED, "17;004001;25.12.2026;100")
    deliver_lines(box, tmp_path, None, f"{NUMBERED};Аннулировать", "17;004001;25.12.2026;100;да")

    assert news(submit(box, text_file(tmp_path, [HEADER, PAID]), None)) == [True]


@pytest.mark.parametrize("other", ["17;004002;25.12.2026;100", "17;004001;26.12.2026;200"])
def test_a_number_that_is_used_again_replaces_no_waiting_payment(box, accounts, tmp_path, other):
    done = submit(box, lines_file(tmp_path, NUMBERED, "17;004001;25.12.2026;100", other), None)

    assert ["give it a new key" in str(each) for each in done.refused] == [True]
    assert held(box) == ["100"]
    assert done.items[0].outcome().status == "accepted"


def test_equal_rows_stay_apart_when_some_have_their_repeat_written(box, tmp_path):
    rows = [[*PAID, repeat] for repeat in ("1", "", "2", "")]

    found = records(box, text_file(tmp_path, [[*HEADER, "Повтор"], *rows]), None)

    assert [each["key"].partition("/100")[2] for each in found] == ["", "/2", "/3", "/4"]


def test_a_semicolon_in_a_payer_s_address_loses_no_period(box, tmp_path):
    path = registry(tmp_path, REGISTRY[0].replace(", 1, 12", ", 1; кв. 12"), *REGISTRY[1:])

    assert records(box, path, None) == records(box, INPUTS / "sberbank-registry.txt", None)
