"""GIS corrects a bill by withdrawing it and issuing another, which may have a new id."""

import pytest

from gisrelay.simulations.fake_gis.variants import Variant
from gisrelay.simulations.month import BILLS, PAYMENTS
from tests.month.earlier_program import EarlierProgram
from tests.month.support import M, altered, given, parents, put, send
from tests.support import standing


@pytest.fixture(params=[set(), {Variant.CORRECTION_CHANGES_ID}], ids=["id kept", "id changed"])
def box(request, box):
    box.gis.variants.update(request.param)
    given(box, *parents("1", up_to="meter"))
    return box


def live(gis):
    """The id and the sum of each bill that is issued."""
    return [
        (each.guid, each.data["ChargeInfo"]["HousingService"]["TotalPayable"])
        for each in gis.held("bill")
        if each.data.keys().isdisjoint({"Withdraw", "Draft"})
    ]


def paid(gis):
    return [each.data["PaymentDocumentID"] for each in gis.held("payment")]


@pytest.mark.parametrize("number", ["B-1", None])
@pytest.mark.parametrize("stored", [0, 1])
def test_two_corrections_in_doubt_settle_and_the_withdrawal_follows_them(box, number, stored):
    given(box, M.bill("1", PaymentDocumentNumber=number))

    for amount in ("90", "100"):
        box.fault("crash", on=BILLS, stored=stored)
        (item,) = given(box, M.bill("1", amount, PaymentDocumentNumber=number))
        assert item.outcome().basis == ("read-back" if stored else "result")
        assert live(box.gis) == [(item.outcome().gis_id, amount)]

    box.fault("crash", on=BILLS, stored=stored)
    given(box, M.withdrawal("1"))
    assert live(box.gis) == []


@pytest.mark.parametrize("number", ["B-1", None])
def test_a_host_may_go_on_naming_the_bill_by_its_first_id(box, number):
    (first,) = given(box, M.bill("1", PaymentDocumentNumber=number))
    named = {"PaymentDocumentID": first.outcome().gis_id}

    for amount in ("90", "80"):
        box.fault("crash", on=BILLS, stored=1)
        (item,) = given(box, M.bill("1", amount, PaymentDocumentNumber=number, **named))
        assert live(box.gis) == [(item.outcome().gis_id, amount)]

    given(box, altered(M.withdrawal("1"), data=named))
    assert live(box.gis) == []


def test_a_correction_that_broke_down_after_the_withdrawal_issues_the_bill(box):
    (first,) = given(box, M.bill("1"))
    box.fault("crash", on=BILLS, stored=0)
    (item,) = put(box, M.bill("1", 90))
    box.run_for(3_600, until=lambda: item.outcome().status == "unknown")
    EarlierProgram(box).withdraw(first.outcome().gis_id)

    box.relay.run_until_idle()

    assert standing(item) == ("accepted", "result")
    assert live(box.gis) == [(item.outcome().gis_id, "90")]


def test_a_payment_that_follows_a_correction_names_the_corrected_bill(box):
    given(box, M.bill("1"))

    correction, _ = given(box, M.bill("1", 90), M.payment("1", 90))

    assert paid(box.gis) == [correction.outcome().gis_id]


def test_a_correction_waits_for_the_payment_that_came_before_it(box):
    (first,) = given(box, M.bill("1"))
    box.fault("hang-queued", on=PAYMENTS, seconds=1_500)

    given(box, M.payment("1"), M.bill("1", 90))

    assert paid(box.gis) == [first.outcome().gis_id]
    assert [write.kind for write in box.gis.register.writes][-1] == "bill"


def test_a_rejected_correction_does_not_hold_up_a_payment(box):
    (first,) = given(box, M.bill("1"))
    box.fault("reject-item", on=BILLS)

    _, payment = send(box, M.bill("1", 90), M.payment("1"))

    assert (payment.outcome().status, paid(box.gis)) == ("accepted", [first.outcome().gis_id])


@pytest.mark.parametrize("is_correction", [False, True])
def test_a_draft_is_not_accepted_but_issued(box, is_correction):
    given(box, *[M.bill("1")] * is_correction)
    box.gis.variants.add(Variant.BILLS_STAY_DRAFTS)
    box.fault("crash", on=BILLS, stored=1)

    (item,) = given(box, M.bill("1", 90))

    assert item.outcome().basis == "result"
    assert live(box.gis) == [(item.outcome().gis_id, "90")]
    assert not any("Draft" in each.data for each in box.gis.held("bill"))


def test_a_draft_cannot_be_adopted(box):
    box.gis.variants.add(Variant.BILLS_STAY_DRAFTS)
    box.fault("crash", on=BILLS, stored=1)
    program = EarlierProgram(box)
    program.bills(program.bill(box.gis.accounts()[0].guid))

    (item,) = box.relay.submit_many(BILLS, [M.bill("1").record], adopt=True).items
    box.relay.run_until_idle()

    assert standing(item) == ("rejected", "snapshot")


def test_a_bill_that_stays_a_draft_goes_to_an_operator(box):
    box.gis.variants.add(Variant.BILLS_STAY_DRAFTS)
    box.fault("crash", on=BILLS, stored=1, times=None)

    (item,) = send(box, M.bill("1"))

    assert item.outcome().status == "unknown"
    assert "needs an operator" in item.outcome().reason
    assert len(box.gis.held("bill")) == 1


def test_a_bill_that_gis_refuses_as_existing_is_not_accepted_for_its_sums_alone(box):
    (item,) = put(box, M.bill("1", DateOfLastReceivedPayment="2026-12-01"))
    box.fault("hang-queued", on=BILLS)
    box.run_for(600, until=lambda: box.gis.sends(BILLS))
    program = EarlierProgram(box)
    program.bills(program.bill(box.gis.accounts()[0].guid))
    box.gis.release()

    box.relay.run_until_idle()

    assert item.outcome().status == "accepted"
    held = box.gis.register.named[item.outcome().gis_id]
    assert held.data["DateOfLastReceivedPayment"] == "2026-12-01"


@pytest.mark.parametrize("number", ["B-1", None])
@pytest.mark.parametrize(("answer", "standing_bills"), [("resolve_same", 0), ("resolve_new", 1)])
def test_a_withdrawal_asks_about_a_bill_that_staff_put_in_the_place_of_ours(
    box, number, answer, standing_bills
):
    box.gis.variants.add(Variant.CORRECTION_CHANGES_ID)
    (ours,) = given(box, M.bill("1", PaymentDocumentNumber=number))
    staff, account = EarlierProgram(box), box.gis.accounts()[0].guid
    staff.bills(staff.bill(account, number, 90, PaymentDocumentID=ours.outcome().gis_id))

    (item,) = send(box, M.withdrawal("1"))

    assert item.outcome().status == "pending"
    assert live(box.gis)[0][0] in item.outcome().reason

    getattr(box.relay.operator("clerk"), answer)(item.key)
    box.relay.run_until_idle()

    assert (item.outcome().status, len(live(box.gis))) == ("accepted", standing_bills)
