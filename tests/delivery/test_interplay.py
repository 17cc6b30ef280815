"""Keeping fields and asking about lookalikes, beside lag, restores, erasure and new ids."""

from datetime import date

import pytest

from gisrelay.simulations.fake_gis.variants import Variant
from tests.delivery.test_keeping import (
    NAME,
    PERSON,
    TYPED,
    bare,
    export_with,
    hide_names,
    overcrowd,
)
from tests.month.support import M, given, parents, put, send
from tests.support import (
    CLOSED,
    DAY,
    HOUR,
    HOUSE,
    OTHER_HOUSE,
    PREMISES,
    account,
    deliver,
    made_up,
)

OTHER_FLAT = made_up(77)
PAID_ON = date(2026, 12, 25)
WITHIN_GRACE = 290


@pytest.fixture
def box(box):
    box.gis.register.house_of.update({PREMISES: HOUSE, OTHER_FLAT: HOUSE})
    return box


def count(box, kind):
    return len(box.gis.held(kind))


def unnumbered(record):
    return record | {"data": {k: v for k, v in record["data"].items() if k != "AccountNumber"}}


@pytest.mark.parametrize("bill_is", ["corrected", "reissued"])
@pytest.mark.parametrize("paid_by", ["a bank", "us, before a restore"])
def test_a_payment_is_not_doubled_after_its_bill_got_a_new_id(box, bill_is, paid_by):
    box.gis.variants.update([Variant.CORRECTION_CHANGES_ID] if bill_is == "corrected" else [])
    bill = given(box, *parents("1", up_to="meter"), M.bill("1"))[-1].outcome().gis_id
    given(box, M.payment("1", "5", serial=9))
    backup = box.back_up()
    if paid_by == "a bank":
        box.gis.portal.report_payment(bill, "100", on=PAID_ON)
    else:
        given(box, M.payment("1"))
    given(box, *([M.withdrawal("1")] if bill_is == "reissued" else []), M.bill("1", "120"))
    box.advance(HOUR)
    if paid_by != "a bank":
        box.restore(backup)
        box.relay.run_until_idle()
        box.relay.operator("anna").resume()

    send(box, M.bill("1", "120"), M.payment("1"))

    assert count(box, "payment") == 2


def test_a_payment_of_a_bill_asks_about_a_bank_s_payment_of_its_account(box):
    *_, owner, _ = given(box, *parents("1", up_to="meter"), M.bill("1"))
    box.gis.portal.report_payment(owner.outcome().gis_id, "100", on=PAID_ON)

    send(box, M.payment("1"))

    assert count(box, "payment") == 1


def test_a_repeated_replacement_on_an_empty_database_makes_no_third_meter(box):
    empty, base = box.back_up(), parents("1", up_to="meter")
    job = [M.archiving("1"), M.meter("1", MeteringDeviceNumber="B")]
    given(box, *base, M.meter("1"))
    given(box, *job)
    box.advance(HOUR)
    box.restore(empty, marks=False)
    given(box, *base)

    for _ in range(2):
        send(box, *job)
        box.advance(DAY)

    assert [meter.number for meter in box.gis.held("meter")] == ["M-1", "B"]


def test_a_lagging_export_does_not_undo_our_move_to_another_flat(box):
    row = box.type_in(account(4001, **TYPED))
    box.advance(HOUR)
    box.gis.assumptions.export_lag_seconds = WITHIN_GRACE

    deliver(box.relay, bare(Accommodation=[{"PremisesGUID": OTHER_FLAT}]))
    deliver(box.relay, bare(TotalSquare="2"))

    assert row.data["Accommodation"]["PremisesGUID"] == OTHER_FLAT


def test_a_lagging_export_does_not_bring_the_replaced_payer_back(make_box, newest):
    box = make_box(schemas=newest)  # the small schemas have no PayerInfo.Org
    box.gis.register.house_of[PREMISES] = HOUSE
    row = box.type_in(account(4001, **TYPED))
    box.advance(HOUR)
    box.gis.assumptions.export_lag_seconds = WITHIN_GRACE

    deliver(box.relay, bare(PayerInfo={"Org": {"orgVersionGUID": made_up(5)}}))
    deliver(box.relay, bare(TotalSquare="2"))

    assert "Ind" not in (row.data["PayerInfo"] or {})


def test_a_withheld_payer_is_a_question_although_we_once_sent_the_name(box, monkeypatch):
    row = box.type_in(account(4001, **TYPED))
    deliver(box.relay, bare(TotalSquare="1", PayerInfo={"Ind": NAME}))
    box.advance(HOUR)
    export_with(monkeypatch, hide_names)

    deliver(box.relay, bare(TotalSquare="2", PayerInfo={"Ind": NAME}))

    assert row.data["PayerInfo"]["Ind"] == PERSON


CLOSED_ONE = account(1, Closed=CLOSED, PayerInfo={"Ind": PERSON})
OPEN_ONE = account(1, **TYPED)


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        (account("010005", Closed=CLOSED), account("10005", Closed=CLOSED)),
        (unnumbered(CLOSED_ONE), unnumbered(CLOSED_ONE)),
        (unnumbered(OPEN_ONE), unnumbered(bare(PayerInfo={"Ind": PERSON}))),
        (unnumbered(OPEN_ONE), OPEN_ONE),
    ],
    ids=["closed, padded", "closed, no number", "no number or premises", "only GIS lacks a number"],
)
def test_an_account_s_lookalike_is_a_question(box, theirs, ours):
    box.type_in(theirs)

    deliver(box.relay, ours)

    assert len(box.gis.accounts()) == 1


@pytest.mark.parametrize("named_by", ["the record", "an operator"])
def test_a_named_row_that_no_export_shows_is_not_overwritten_blind(box, named_by):
    if named_by == "an operator":
        box.fault("hang-running")
        deliver(box.relay, bare())
    row = box.type_in(account(4001, **TYPED))
    box.gis.assumptions.export_lag_seconds = WITHIN_GRACE
    if named_by == "an operator":
        box.relay.operator("anna").resolve_accepted("4001", row.guid)

    named = {"AccountGUID": row.guid} if named_by == "the record" else {}
    deliver(box.relay, bare(TotalSquare="2", **named))

    assert row.data["PayerInfo"]


def test_overwrite_gives_up_only_the_field_that_was_asked_about(box, monkeypatch):
    row = box.type_in(account(4001, **TYPED))
    deliver(box.relay, bare(TotalSquare="1"))
    box.advance(HOUR)
    export_with(monkeypatch, overcrowd)
    (item,) = deliver(box.relay, bare(TotalSquare="2"))
    assert "LivingPersonsNumber" in item.outcome().reason

    box.relay.operator("anna").resolve_overwrite("4001")
    export_with(monkeypatch, hide_names)
    box.relay.run_until_idle()

    assert row.data["PayerInfo"]


def test_leaving_out_our_payer_does_not_wipe_another_whom_staff_entered(box):
    ours = {"Ind": {"Surname": "Примеров", "FirstName": "Иван"}}
    (item,) = deliver(box.relay, bare(PayerInfo=ours))
    row = box.type_in(account(4001, AccountGUID=item.outcome().gis_id, PayerInfo={"Ind": PERSON}))
    box.advance(HOUR)

    deliver(box.relay, bare(TotalSquare="3"))

    assert row.data["PayerInfo"]


def test_leaving_out_our_share_does_not_clear_that_of_a_flat_which_staff_added(box):
    ours = {"PremisesGUID": PREMISES, "SharePercent": "50"}
    theirs = {"PremisesGUID": OTHER_FLAT, "SharePercent": "30"}
    row = box.type_in(account(4001, Accommodation=[{"PremisesGUID": PREMISES}]))
    deliver(box.relay, bare(Accommodation=[ours]))
    box.type_in(account(4001, AccountGUID=row.guid, Accommodation=[ours, theirs]))
    box.advance(HOUR)

    deliver(box.relay, bare(TotalSquare="3"))

    assert row.data["Accommodation"][1] == theirs


def test_a_move_that_gis_ignores_is_not_accepted(box):
    (first,) = deliver(box.relay, bare())
    row = box.type_in(account(4001, AccountGUID=first.outcome().gis_id, Closed=CLOSED))
    box.advance(HOUR)

    moved = bare(house=OTHER_HOUSE, Accommodation=[{"FIASHouseGuid": OTHER_HOUSE}])
    (item,) = deliver(box.relay, moved)

    assert item.outcome().status != "accepted" or row.houses == {OTHER_HOUSE}


def test_an_erased_number_leaves_another_record_s_question(box):
    box.type_in(account("0777123"))
    (asking,) = deliver(box.relay, account("777123", key="k1"))
    deliver(box.relay, account("0777123", key="k2"))

    box.relay.operator("anna", "request 17").erase("k2")

    assert "0777123" not in (asking.outcome().reason or "")


def test_an_account_erased_and_submitted_again_within_grace_is_not_doubled(box):
    box.gis.assumptions.export_lag_seconds = WITHIN_GRACE
    deliver(box.relay, account(1))
    box.relay.operator("anna", "request 17").erase("1")

    deliver(box.relay, account(1))

    assert len(box.gis.accounts()) == 1


def test_after_a_restore_a_meter_s_successor_is_not_taken_for_it_and_archived(box):
    given(box, *parents("1", up_to="meter"))
    put(box, M.meter("1"), M.archiving("1"))
    backup = box.back_up()
    given(box, M.meter("1"))
    box.advance(HOUR)
    box.restore(backup, marks=False)

    send(box, M.meter("1"))

    assert (count(box, "meter"), len(box.gis.held("meter")[1].writes)) == (2, 1)
