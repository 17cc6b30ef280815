from datetime import date

import pytest

from gisrelay import InvalidRecordError
from gisrelay.simulations.month import PAYMENTS
from tests.month.support import M, given, parents, put, send
from tests.support import standing

DAY_PAID = date(2026, 12, 25)


@pytest.fixture
def bill(box):
    return given(box, *parents("1", up_to="meter"), M.bill("1"))[-1].outcome().gis_id


@pytest.mark.parametrize("stored", [0, 1])
def test_a_doubt_is_settled_by_whether_a_new_payment_appeared(box, bill, stored):
    given(box, M.payment("1", "100.50"))
    box.gis.portal.report_payment(bill, "100.50", on=DAY_PAID)
    box.fault("crash", on=PAYMENTS, stored=stored)
    (item,) = send(box, M.payment("1", "100.50", serial=2))

    box.relay.operator("clerk").resolve_new(item.key)
    box.relay.run_until_idle()

    assert item.outcome().basis == ("read-back" if stored else "result")
    assert len(box.gis.held("payment")) == 3
    assert item.outcome().gis_id == box.gis.held("payment")[-1].guid


@pytest.mark.parametrize("stored", [1, 2])
def test_twins_in_doubt_go_to_an_operator(box, bill, stored):
    box.fault("crash", on=PAYMENTS, stored=stored)

    items = send(box, M.payment("1"), M.payment("1", serial=2))

    assert [item.outcome().reason for item in items] == [
        "needs an operator: GIS holds several matches"
    ] * 2
    assert len(box.gis.held("payment")) == stored


@pytest.mark.parametrize("stored", [0, 1, 2])
def test_payments_of_one_day_are_told_apart_by_their_amounts(box, bill, stored):
    given(box, M.payment("1", 5, serial=9))
    box.fault("crash", on=PAYMENTS, stored=stored)

    given(box, M.payment("1", 60), M.payment("1", 40, serial=2))

    assert sorted(each.data["Amount"] for each in box.gis.held("payment")) == ["40", "5", "60"]


def test_a_bank_s_equal_payment_during_the_doubt_is_a_question(box, bill):
    box.fault("crash", on=PAYMENTS, stored=0)
    (item,) = put(box, M.payment("1"))
    box.run_for(86_400, until=lambda: item.outcome().status == "unknown")

    box.gis.portal.report_payment(bill, "100", on=DAY_PAID)
    box.relay.run_until_idle()

    assert "needs an operator" in item.outcome().reason
    assert len(box.gis.held("payment")) == 1


def test_a_payment_that_gis_may_hold_cannot_be_changed(box, bill):
    put(box, M.payment("1", 1))
    given(box, M.payment("1", 2))

    with pytest.raises(InvalidRecordError, match="GIS would take this as a second one"):
        put(box, M.payment("1", 3))
    assert len(box.gis.held("payment")) == 1


def test_a_rejected_payment_can(box, bill):
    box.fault("reject-item", on=PAYMENTS)
    (first,) = send(box, M.payment("1", 1))

    given(box, M.payment("1", 2))

    assert standing(first) == ("rejected", "result")


def test_a_payment_waits_for_the_bill_that_replaces_a_withdrawn_one(box, bill):
    *_, replacement, _ = given(box, M.withdrawal("1"), M.bill("1", 90), M.payment("1", 90))

    assert box.gis.held("payment")[0].data["PaymentDocumentID"] == replacement.outcome().gis_id
