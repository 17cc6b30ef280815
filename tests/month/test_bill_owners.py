"""A bill stays on its account."""

import pytest

from gisrelay.simulations.month import BILLS
from tests.month.support import M, altered, given, parents, send

BY_NUMBER = {"AccountGuid": {"account": "1"}}
SOLD = {"CloseReason": {"book": 22, "code": "1"}, "CloseDate": "2026-12-31"}


@pytest.mark.parametrize(("amount", "force"), [("100", True), ("90", False)])
def test_a_bill_does_not_follow_its_account_s_number_to_a_successor(box, amount, force):
    given(box, *parents("1", up_to="meter"), M.bill("1", **BY_NUMBER))
    given(box, M.account("1", Closed=SOLD))
    given(box, altered(M.account("1"), key="the buyer's"))

    box.relay.submit_many(BILLS, [M.bill("1", amount, **BY_NUMBER).record], force=force)
    box.relay.run_until_idle()

    (bill,), (seller, _) = box.gis.held("bill"), box.gis.accounts()
    assert [each.status for each in box.relay.results(operation=BILLS)] == ["accepted"]
    assert bill.parent == seller.guid
    assert bill.data["ChargeInfo"]["HousingService"]["TotalPayable"] == amount


def test_a_bill_goes_to_another_account_only_after_its_withdrawal(box):
    given(box, *parents("1", "2", up_to="meter"), M.bill("1"))
    moved = M.bill("1", AccountGuid={"ref": "account 2"})

    (item,) = send(box, moved)

    assert item.outcome().status == "rejected"
    assert "withdraw it first" in item.outcome().errors[0].text
    assert len(box.gis.sends(BILLS)) == 1
    given(box, M.withdrawal("1"), moved)
    held = [
        (box.gis.register.named[n.parent].number, "Withdraw" in n.data)
        for n in box.gis.held("bill")
    ]
    assert held == [("1", True), ("2", False)]
