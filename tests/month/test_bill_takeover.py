"""Bills that another program placed: what a correction keeps of them, and which are lookalikes."""

import pytest

from gisrelay.simulations.month import BILLS
from tests.month.earlier_program import EarlierProgram
from tests.month.support import M, given, parents, send

CLEAR = {"clear": True}
NOTE = {"AdditionalInformation": "Касса работает до 18:00"}
PAID = {"PaidCash": "50", "DateOfLastReceivedPayment": "2026-12-01"}
REPAIR = {"Contribution": "10", "AccountingPeriodTotal": "455", "TotalPayable": "455"}


@pytest.fixture
def box(make_box, newest):
    box = make_box(schemas=newest)
    given(box, *parents("1", up_to="meter"))
    return box


@pytest.fixture
def place(box, newest):
    program = EarlierProgram(box, newest)
    return lambda *how, **fields: program.bills(
        program.bill(box.gis.accounts()[0].guid, *how, **fields)
    )


def held(box):
    (bill,) = box.gis.held("bill")
    return bill.data


def answer(box, item, word):
    getattr(box.relay.operator("anna"), f"resolve_{word}")(item.key)
    box.relay.run_until_idle()
    assert item.outcome().status == "accepted"


@pytest.mark.parametrize("crashes", [False, True])
def test_a_correction_keeps_the_notes_and_balances_but_not_the_old_totals(box, place, crashes):
    totals = {"TotalPayableByPD": "100", "TotalPayableByPDWithDebtAndAdvance": "107"}
    place(DebtPreviousPeriods="7", **NOTE, **PAID, **totals)
    if crashes:
        box.fault("crash", on=BILLS, stored=1)

    given(box, M.bill("1", 90))

    bill = held(box)
    assert bill["ChargeInfo"]["HousingService"]["TotalPayable"] == "90"
    assert (NOTE | PAID | {"DebtPreviousPeriods": "7"}).items() <= bill.items()
    assert bill.keys().isdisjoint(totals)


def test_fields_that_describe_one_thing_are_replaced_together(box, place):
    place(DebtPreviousPeriods="7", **PAID)

    given(box, M.bill("1", AdvanceBllingPeriod=3, PaidCash=60))

    assert held(box).keys().isdisjoint({"DebtPreviousPeriods", "DateOfLastReceivedPayment"})


def test_a_field_is_cleared_on_request_or_by_the_key_that_sent_it(box, place):
    place(DebtPreviousPeriods="7", **NOTE)
    given(box, M.bill("1", LimitIndex=4))

    given(box, M.bill("1", AdditionalInformation=CLEAR))

    kept = held(box).keys() & {"LimitIndex", "AdditionalInformation", "DebtPreviousPeriods"}
    assert kept == {"DebtPreviousPeriods"}


def test_an_operator_is_asked_before_another_s_kind_of_charge_is_dropped(box, place):
    place(CapitalRepairCharge=REPAIR)

    (item,) = send(box, M.bill("1", 90))
    assert "CapitalRepairCharge" in item.outcome().reason
    assert "CapitalRepairCharge" in held(box)

    answer(box, item, "overwrite")
    assert "CapitalRepairCharge" not in held(box)


@pytest.mark.parametrize("ours", [False, True])
def test_nobody_is_asked_about_a_charge_that_is_cleared_or_was_ours(box, place, ours):
    if ours:
        given(box, M.bill("1", CapitalRepairCharge=REPAIR))
    else:
        place(CapitalRepairCharge=REPAIR)

    given(box, M.bill("1", CapitalRepairCharge=None if ours else CLEAR))

    assert "CapitalRepairCharge" not in held(box)


def test_a_withdrawal_asks_nothing(box, place):
    place(CapitalRepairCharge=REPAIR)

    given(box, M.bill("1", Withdraw=True))

    assert "Withdraw" in held(box)


@pytest.mark.parametrize(("word", "bills"), [("same", 1), ("new", 2)])
@pytest.mark.parametrize(
    ("theirs", "ours"),
    [("В-01", "B-1"), (None, None), ("B-1", None), (None, "B-1")],
    ids=["lookalike number", "no numbers", "ours has none", "theirs has none"],
)
def test_a_lookalike_bill_waits_for_an_answer(box, place, theirs, ours, word, bills):
    place(theirs, **NOTE)

    (item,) = send(box, M.bill("1", PaymentDocumentNumber=ours))
    assert box.gis.held("bill")[0].guid in item.outcome().reason
    assert len(box.gis.sends(BILLS)) == 1

    answer(box, item, word)
    assert len(box.gis.held("bill")) == bills
    assert NOTE.items() <= box.gis.held("bill")[0].data.items()


@pytest.mark.parametrize(("times", "bills"), [(1, 1), (2, 1), (None, 2)])
def test_a_bad_reference_is_taken_for_no_bills_only_if_it_keeps_coming(box, place, times, bills):
    place("В-01")
    box.fault("crash", on="exportPaymentDocumentData", codes=("INT002000",), times=times)

    send(box, M.bill("1"))

    assert len(box.gis.held("bill")) == bills


@pytest.mark.parametrize(("theirs", "amount"), [(None, 7), ("B-2", 100)])
def test_a_bill_with_another_sum_or_number_is_no_lookalike(box, place, theirs, amount):
    place(theirs, amount)

    given(box, M.bill("1"))

    assert len(box.gis.held("bill")) == 2
