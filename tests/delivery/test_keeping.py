"""An update clears only what is ours."""

import pytest
from lxml import etree

from gisrelay import ActionError, InvalidRecordError
from gisrelay.simulations.fake_gis.kinds import accounts as fake_accounts
from gisrelay.simulations.month import PAYMENTS
from tests.month.support import M, altered, put
from tests.support import (
    CLOSED,
    HOUR,
    HOUSE,
    IMPORT,
    ORG,
    OTHER_HOUSE,
    PREMISES,
    account,
    deliver,
    made_up,
    standing,
    submit,
)

CLEAR = {"clear": True}
NAME = {"Surname": "Образцова", "FirstName": "Анна"}
PERSON = NAME | {"Patronymic": "Петровна", "SNILS": "11223344595"}
ON_A_FLAT = [{"PremisesGUID": PREMISES, "SharePercent": "50"}]
TYPED = {
    "Accommodation": ON_A_FLAT,
    "PayerInfo": {"IsRenter": True, "Ind": PERSON},
    "LivingPersonsNumber": 3,
    "AccountReasons": {"TKOContract": [{"ContractGUID": made_up(7)}]},
}


def bare(number=4001, house=HOUSE, **fields):
    data = {"isUOAccount": True, "AccountNumber": str(number)} | fields
    return {"org": ORG, "key": str(number), "context": {"FIASHouseGuid": house}, "data": data}


@pytest.fixture
def typed(box):
    """An account that staff have filled in."""
    box.gis.register.house_of[PREMISES] = HOUSE
    return box.type_in(account(4001, **TYPED))


def edit(box, row, **fields):
    box.advance(HOUR)
    return box.type_in(account(4001, **TYPED | fields, AccountGUID=row.guid))


@pytest.mark.parametrize("payer", [{}, {"PayerInfo": {}}])
def test_a_first_upload_changes_what_it_gives_and_nothing_else(box, typed, payer):
    before = typed.data

    (item,) = deliver(box.relay, bare(TotalSquare="61", **payer))

    assert standing(item) == ("accepted", "result")
    assert [each.data for each in box.gis.accounts()] == [before | {"TotalSquare": "61"}]


def test_a_record_whose_every_field_is_in_gis_is_accepted_unsent(box):
    box.type_in(account(4001, PayerInfo={"Ind": PERSON}, HeatedArea="40"))

    (item,) = deliver(box.relay, bare(TotalSquare="45.5", PayerInfo={"Ind": NAME}))

    assert (standing(item), box.gis.sends()) == (("accepted", "snapshot"), [])


@pytest.mark.parametrize(
    ("given", "held"),
    [
        ({"Ind": NAME | {"Surname": "Примерова"}}, {"Ind": NAME | {"Surname": "Примерова"}}),
        ({"Ind": NAME | {"SNILS": "00000000101"}}, {"Ind": NAME | {"SNILS": "00000000101"}}),
        (
            {"Ind": NAME | {"Surname": "ОБРАЗЦОВА"}},
            {"IsRenter": "true", "Ind": PERSON | {"Surname": "ОБРАЗЦОВА"}},
        ),
        ({"Ind": {"SNILS": CLEAR}}, {"IsRenter": "true", "Ind": NAME | {"Patronymic": "Петровна"}}),
        ({"IsRenter": CLEAR}, {"Ind": PERSON}),
        ({"Ind": CLEAR}, {}),
        (CLEAR, {}),
    ],
)
def test_a_payer_is_kept_or_replaced_whole(box, typed, given, held):
    deliver(box.relay, bare(PayerInfo=given))

    assert (typed.data["PayerInfo"] or {}) == held


@pytest.mark.parametrize(
    ("given", "held"),
    [
        ([{"PremisesGUID": PREMISES}], ON_A_FLAT[0]),
        ([{"SharePercent": "25"}], {"PremisesGUID": PREMISES, "SharePercent": "25"}),
        ([{"SharePercent": CLEAR}], {"PremisesGUID": PREMISES}),
        ([{"FIASHouseGuid": HOUSE}], {"FIASHouseGuid": HOUSE}),
        (CLEAR, {"FIASHouseGuid": HOUSE}),
    ],
)
def test_premises_keep_their_share_and_a_share_its_premises(box, typed, given, held):
    deliver(box.relay, bare(Accommodation=given, TotalSquare="61"))

    assert typed.data["Accommodation"] == held


def test_a_new_account_that_names_no_premises_lies_in_the_whole_house(box):
    deliver(box.relay, bare(), bare(4002, Accommodation=[{"SharePercent": "50"}]))

    assert [each.data["Accommodation"] for each in box.gis.accounts()] == [
        {"FIASHouseGuid": HOUSE},
        {"FIASHouseGuid": HOUSE, "SharePercent": "50"},
    ]


def test_a_field_is_cleared_if_we_sent_it_or_are_told_to(box, typed):
    deliver(box.relay, bare(HeatedArea="40"))

    deliver(box.relay, bare(LivingPersonsNumber=CLEAR))

    assert typed.data.keys().isdisjoint({"HeatedArea", "LivingPersonsNumber"})
    assert typed.data["PayerInfo"]["Ind"] == PERSON


def test_a_field_that_was_cleared_is_staff_s_again(box, typed):
    deliver(box.relay, bare(HeatedArea="40"))
    deliver(box.relay, bare(TotalSquare="1"))
    edit(box, typed, HeatedArea="41")

    deliver(box.relay, bare(TotalSquare="2"))

    assert (typed.data["TotalSquare"], typed.data["HeatedArea"]) == ("2", "41")


def test_a_field_that_was_only_found_equal_is_not_ours(box):
    typed = box.type_in(account(4001, HeatedArea="40"))
    deliver(box.relay, bare(HeatedArea="40"))

    deliver(box.relay, bare(TotalSquare="2"))

    assert (typed.data["TotalSquare"], typed.data["HeatedArea"]) == ("2", "40")


def restore(box, backup, marks):
    box.restore(backup, marks=marks)
    box.relay.run_until_idle()
    if box.relay.summary().paused:
        box.relay.operator("anna").resume()
    box.run_for(HOUR)


@pytest.mark.parametrize(
    ("typed_area", "marks", "left"), [("40", True, "40"), ("40", False, "40"), ("9", True, None)]
)
def test_a_field_found_after_a_restore_is_ours_only_if_the_marks_show_its_import(
    box, typed_area, marks, left
):
    typed = box.type_in(account(4001, HeatedArea=typed_area))
    deliver(box.relay, bare(4002))
    (item,) = submit(box.relay, bare(HeatedArea="40"))
    backup = box.back_up()
    deliver(box.relay, bare(4003))
    restore(box, backup, marks)
    assert standing(item) == ("accepted", "read-back")

    deliver(box.relay, bare(TotalSquare="2"))

    assert (typed.data["TotalSquare"], typed.data.get("HeatedArea")) == ("2", left)


def test_an_item_found_after_a_restore_keeps_our_fields_or_gives_them_up(box):
    deliver(box.relay, bare(HeatedArea="40", ResidentialSquare="30"))
    (row,) = box.gis.accounts()
    (item,) = submit(box.relay, bare(ResidentialSquare="31"))
    backup = box.back_up()
    box.relay.run_until_idle()
    restore(box, backup, marks=False)
    assert standing(item) == ("accepted", "read-back")
    box.type_in(account(4001, HeatedArea="41", ResidentialSquare="31", AccountGUID=row.guid))
    box.advance(HOUR)

    deliver(box.relay, bare(TotalSquare="2"))

    assert (row.data.get("HeatedArea"), row.data.get("ResidentialSquare")) == ("41", None)


def test_an_export_that_lags_does_not_bring_a_cleared_field_back(box, typed):
    box.gis.assumptions.export_lag_seconds = 290
    box.advance(HOUR)

    for record in (bare(LivingPersonsNumber=CLEAR), bare(TotalSquare="2"), bare(TotalSquare="3")):
        deliver(box.relay, record)

    assert (typed.data["TotalSquare"], typed.data.get("LivingPersonsNumber")) == ("3", None)
    assert typed.data["PayerInfo"]["Ind"] == PERSON


def test_an_account_that_staff_closed_stays_closed_until_that_is_cleared(box, typed):
    deliver(box.relay, bare(TotalSquare="1"))
    edit(box, typed, Closed=CLOSED)

    deliver(box.relay, bare(TotalSquare="2"))
    assert (typed.data["TotalSquare"], "Closed" in typed.data) == ("2", True)

    deliver(box.relay, bare(TotalSquare="2", Closed=CLEAR))
    assert "Closed" not in typed.data


@pytest.mark.parametrize("stored", [None, 0, 1])
def test_an_account_that_moves_to_another_house_keeps_its_payer(box, typed, stored):
    deliver(box.relay, bare(TotalSquare="1"))
    box.advance(HOUR)
    if stored is not None:
        box.fault("crash", stored=stored)

    moved = bare(house=OTHER_HOUSE, Accommodation=[{"FIASHouseGuid": OTHER_HOUSE}])
    (item,) = deliver(box.relay, moved)

    assert item.outcome().status == "accepted"
    assert (typed.houses, typed.data["PayerInfo"]["Ind"]) == ({OTHER_HOUSE}, PERSON)


@pytest.mark.parametrize("stored", [0, 1])
def test_a_doubt_about_a_completed_update_is_settled_by_read_back(box, typed, stored):
    box.fault("crash", stored=stored)

    (item,) = deliver(box.relay, bare(TotalSquare="61"))

    assert standing(item) == ("accepted", "read-back" if stored else "result")
    assert (typed.data["TotalSquare"], typed.data["PayerInfo"]["Ind"]) == ("61", PERSON)


def export_with(monkeypatch, change):
    """Let the fake's export of accounts pass each row through `change`."""
    row = fake_accounts._row  # noqa: SLF001
    monkeypatch.setattr(fake_accounts, "_row", lambda *held: change(made := row(*held)) or made)


def hide_names(row):
    etree.strip_elements(row, "{*}Surname", "{*}FirstName", "{*}Patronymic")


def overcrowd(row):
    row.find("{*}LivingPersonsNumber").text = "100000"


@pytest.mark.parametrize(
    ("change", "field"), [(hide_names, "PayerInfo.Ind"), (overcrowd, "LivingPersonsNumber")]
)
def test_what_an_export_does_not_give_back_is_lost_only_on_an_operator_s_word(
    box, typed, monkeypatch, change, field
):
    export_with(monkeypatch, change)
    operator = box.relay.operator("anna")

    (item,) = deliver(box.relay, bare(TotalSquare="61"))

    assert (item.outcome().status, box.gis.sends()) == ("pending", [])
    assert f"does not give {field} back whole" in item.outcome().reason
    with pytest.raises(ActionError, match="answered by overwrite, not new"):
        operator.resolve_new("4001")

    operator.resolve_overwrite("4001")
    box.relay.run_until_idle()

    assert (item.outcome().status, typed.data["TotalSquare"]) == ("accepted", "61")
    assert typed.data["Accommodation"] == ON_A_FLAT[0]


def test_giving_what_was_withheld_answers_the_question(box, typed, monkeypatch):
    export_with(monkeypatch, hide_names)
    (first,) = deliver(box.relay, bare(TotalSquare="61"))

    (second,) = deliver(box.relay, bare(TotalSquare="61", PayerInfo={"Ind": PERSON}))

    assert [each.outcome().status for each in (first, second)] == ["superseded", "accepted"]


def test_a_row_that_no_export_shows_is_not_overwritten_blind(box, typed):
    deliver(box.relay, bare(TotalSquare="1"))
    box.advance(HOUR)
    box.gis.assumptions.export_lag_seconds = 2 * HOUR

    (item,) = deliver(box.relay, bare(TotalSquare="2"))

    assert (item.outcome().status, typed.data["TotalSquare"]) == ("pending", "1")
    assert "lacks this record's row" in item.outcome().reason

    box.gis.assumptions.export_lag_seconds = 0
    box.relay.operator("anna").retry("4001")
    box.relay.run_until_idle()

    assert (typed.data["TotalSquare"], typed.data["PayerInfo"]["Ind"]) == ("2", PERSON)


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ({"HeatedAre": CLEAR}, "data.HeatedAre: unknown field; did you mean HeatedArea"),
        ({"HeatedArea": {"clear": False}}, "data.HeatedArea.clear: must be exactly"),
        ({"HeatedArea": CLEAR | {"to": 1}}, "data.HeatedArea.clear: must be exactly"),
        ({"Accommodation": [CLEAR]}, "data.Accommodation.clear: stands in a list"),
    ],
)
def test_a_mistaken_clear_is_refused_by_its_place(box, fields, problem):
    done = box.relay.submit_many(IMPORT, [bare(**fields)])

    assert problem in str(done.refused[0].error)
    assert submit(box.relay, bare())[0].new


def test_a_clear_is_refused_where_nothing_can_be_updated(box):
    with pytest.raises(InvalidRecordError, match=f"OnlinePayment: cannot be cleared in {PAYMENTS}"):
        put(box, altered(M.payment("1"), data={"OnlinePayment": CLEAR}))


@pytest.mark.parametrize("held_by", ["a pause", "an outage"])
def test_what_staff_type_while_an_update_is_held_for_hours_is_kept(box, typed, held_by):
    (item,) = submit(box.relay, bare(TotalSquare="61"))
    operator = box.relay.operator("anna")
    operator.pause(operation=IMPORT)
    box.run_for(600)
    if held_by == "an outage":
        box.outage()
        operator.resume()
    box.run_for(3 * HOUR)

    edit(box, typed, HeatedArea="41")
    box.heal()
    operator.resume()
    box.run_for(HOUR)

    assert (item.outcome().status, typed.data.get("HeatedArea")) == ("accepted", "41")
