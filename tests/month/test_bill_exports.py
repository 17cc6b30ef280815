"""The export of bills, which may be too large for GIS, or fail in one account's place."""

import pytest

from gisrelay.simulations.month import BILLS
from tests.month.support import M, altered, given, parents, put, send, texts
from tests.support import made_up

EXPORT = "exportPaymentDocumentData"
FLATS = [str(number) for number in range(1, 9)]


@pytest.fixture
def billed(box):
    given(box, *parents(*FLATS, up_to="meter"))
    return box


def statuses(items):
    return [item.outcome().status for item in items]


def test_an_export_names_at_most_300_accounts(box):
    put(box, *(altered(M.bill(str(n)), data={"AccountGuid": made_up(n)}) for n in range(1, 302)))

    box.run_for(60, until=lambda: len(box.gis.sends(EXPORT)) == 2)

    assert sorted(len(texts(each, "AccountGUID")) for each in box.gis.sends(EXPORT)) == [1, 300]


def test_an_export_that_is_too_large_is_halved_until_it_fits(billed):
    given(billed, *map(M.bill, FLATS))
    billed.run_for(600)  # the control check
    billed.gis.register.max_bill_export_bytes = 5_000

    given(billed, *(M.bill(flat, 90) for flat in FLATS))

    asked = [len(texts(each, "AccountGUID")) for each in billed.gis.sends(EXPORT)]
    assert asked[2:5] == [8, 4, 4]


@pytest.mark.parametrize("fault", ["crash", "hang-running", "blank-export"])
def test_an_export_that_keeps_failing_without_a_reason_is_halved_too(billed, fault):
    billed.fault(fault, on=EXPORT, times=3)

    given(billed, *map(M.bill, FLATS))

    asked = [len(texts(each, "AccountGUID")) for each in billed.gis.sends(EXPORT)]
    assert asked[:3] == [8, 8, 4]


def test_an_error_in_one_account_s_place_holds_up_only_that_account_s_bill(billed):
    (broken,) = (each.guid for each in billed.gis.accounts() if each.number == "3")
    billed.gis.register.unexportable.add(broken)

    items = send(billed, *map(M.bill, FLATS[:6]))
    assert statuses(items) == ["accepted"] * 2 + ["pending"] + ["accepted"] * 3
    assert "SRV999102" in items[2].outcome().reason

    later = put(billed, *map(M.bill, FLATS[6:]))
    billed.run_for(3 * 3_600)
    assert statuses([items[2], *later]) == ["pending", "accepted", "accepted"]

    billed.gis.register.unexportable.clear()
    billed.run_for(3 * 3_600)
    assert items[2].outcome().status == "accepted"


def test_such_an_error_does_not_prove_that_a_bill_in_doubt_is_absent(billed):
    billed.fault("crash", on=BILLS, stored=2)
    items = put(billed, *(M.bill(flat, PaymentDocumentNumber=None) for flat in "12"))
    billed.run_for(3_600, until=lambda: billed.gis.held("bill"))
    billed.gis.register.unexportable.add(
        next(a.guid for a in billed.gis.accounts() if a.number == "1")
    )

    billed.run_for(86_400)

    assert statuses(items) == ["unknown", "accepted"]
    assert len(billed.gis.held("bill")) == 2
