"""Mistakes in comparing that the seeded simulation has found."""

from datetime import date

import pytest

from gisrelay.application.comparing.schedule import Rounds
from gisrelay.application.unit_of_work import write_unit
from gisrelay.simulations.fake_gis.variants import Variant
from gisrelay.simulations.month import BILLS, PAYMENTS
from gisrelay.simulations.trials.staff import Staff
from tests.comparing.support import diff, drifted, edit, fields, settle, states
from tests.month.support import M, given, parents, put, send
from tests.support import DAY, HOUR, ORG, account, deliver, names

PAYMENT = M.payment("1")
KEY = PAYMENT.record["key"]


def test_a_banks_report_that_is_our_payment_is_no_drift(box):
    given(box, *parents("1", up_to="payment"))
    box.gis.portal.report_payment(box.gis.held("bill")[0].guid, "100", on=date(2026, 12, 25))
    box.relay.submit_many(PAYMENTS, [PAYMENT.record])
    box.relay.run_until_idle()
    box.relay.operator("anna").resolve_same(KEY)
    box.relay.run_until_idle()
    settle(box)

    assert states(diff(box, None, PAYMENTS)) == {KEY: "same"}
    assert "Drifted" not in names(box.relay.history(KEY))
    assert states(diff(box, [M.payment("1", "90").record], PAYMENTS)) == {KEY: "differs"}


def test_a_rejected_repair_does_not_hide_the_drift(box):
    deliver(box.relay, account(1))
    settle(box)
    edit(box, 1, TotalSquare="50")
    diff(box)
    box.fault("reject-item")
    box.relay.operator("anna").repair("1")
    box.relay.run_until_idle()

    (outcome,) = box.relay.results()
    assert (outcome.status, fields(outcome.drift)) == ("rejected", {"TotalSquare": ("45.5", "50")})


def test_a_hidden_payment_that_was_in_doubt_is_not_only_ours(box):
    given(box, *parents("1", up_to="payment"))
    box.gis.variants.add(Variant.HIDES_OWN_PAYMENTS)
    box.fault("crash", on=PAYMENTS, stored=1)
    box.relay.submit_many(PAYMENTS, [PAYMENT.record])
    box.run_for(DAY)
    (held,) = box.gis.held("payment")

    in_doubt = diff(box, None, PAYMENTS)
    box.relay.operator("anna").resolve_accepted(KEY, held.guid)
    settle(box)
    resolved = diff(box, None, PAYMENTS)

    for found in (in_doubt, resolved):
        assert (found.lines, [gap.key for gap in found.gaps]) == ([], [KEY])


def test_a_clock_stepped_just_before_a_diff_makes_no_drift_of_our_own_write(box):
    deliver(box.relay, account(1))
    settle(box)
    box.gis.assumptions.export_lag_seconds = 290
    deliver(box.relay, account(1, TotalSquare="50"))
    box.step_clock(HOUR)

    found = diff(box)

    assert (found.lines, drifted(box)) == ([], {})
    box.advance(HOUR)
    assert diff(box).is_clean


def test_neither_of_two_equal_payments_in_doubt_is_only_ours_if_gis_holds_one(box):
    given(box, *parents("1", up_to="payment"))
    box.fault("crash", on=PAYMENTS, stored=1)
    box.relay.submit_many(PAYMENTS, [PAYMENT.record, M.payment("1", serial=2).record])
    box.run_for(DAY)

    assert list(states(diff(box, None, PAYMENTS)).values()) == ["probably-same"] * 2


def test_a_round_covers_a_record_whose_update_was_rejected(make_box):
    box = make_box(compare={"organisations": [ORG], "every": DAY})
    deliver(box.relay, account(1))
    box.fault("reject-item")
    deliver(box.relay, account(1, TotalSquare="60"))
    settle(box)
    edit(box, 1, TotalSquare="50")

    box.run_for(DAY + HOUR)

    assert drifted(box) == {"1": {"TotalSquare": ("45.5", "50")}}


def test_a_round_that_another_worker_finished_does_not_cut_the_next_one_short(box):
    def step(rounds):
        with write_unit(box.relay.ports) as uow:
            has_stepped = rounds.take_step(uow, uow.now)
        rounds.note_commit()
        return has_stepped

    deliver(box.relay, account(1))
    slow, quick = Rounds([ORG]), Rounds([ORG])
    step(slow)
    while step(quick):
        box.relay.run_until_idle()
    edit(box, 1, TotalSquare="50")
    box.advance(box.relay.ports.timing.compare_every + HOUR)

    while step(slow):
        box.relay.run_until_idle()

    assert drifted(box) == {"1": {"TotalSquare": ("45.5", "50")}}


def test_a_bill_called_the_same_is_no_drift_if_its_first_correction_left_a_draft(box):
    box.gis.variants |= {Variant.CORRECTION_CHANGES_ID, Variant.BILLS_STAY_DRAFTS}
    backup = box.back_up()
    given(box, *parents("1", up_to="meter"), M.bill("1", PaymentDocumentNumber="B-01"))
    box.restore(backup, marks=False)
    given(box, *parents("1", up_to="meter"))
    (bill,) = send(box, M.bill("1"))
    box.fault("crash", on=BILLS, stored=1)
    box.relay.operator("anna").resolve_same(bill.key)
    box.relay.run_until_idle()
    settle(box)

    assert states(diff(box, None, BILLS)) == {bill.key: "same"}
    assert not drifted(box)


def test_a_withdrawal_is_not_only_ours_while_its_bill_has_yet_to_find_the_row(box):
    backup = box.back_up()
    given(box, *parents("1", up_to="meter"), M.bill("1"))
    box.restore(backup, marks=False)
    bill, _ = put(box, M.bill("1"), M.withdrawal("1"))  # they wait for their account

    found = diff(box, None, BILLS)

    assert bill.key not in states(found)
    assert [(gap.key, gap.reason.code) for gap in found.gaps] == [
        (bill.key, "drift.row_not_known_yet")
    ]


def corrected_by_staff_under_a_new_id(box):
    box.gis.variants.add(Variant.CORRECTION_CHANGES_ID)
    settle(box)
    (bill,) = box.gis.held("bill")
    Staff(box.gis, box.relay.ports.codec, ORG).edit(bill, {"AdditionalInformation": "theirs"})
    settle(box)
    old, new = box.gis.held("bill")
    return {"id": (old.guid, new.guid)}


def test_an_export_by_id_does_not_call_a_corrected_bill_withdrawn(box):
    given(box, *parents("1", up_to="payment"))
    drift = corrected_by_staff_under_a_new_id(box)

    diff(box, [M.withdrawal("1").record], BILLS, period="2020-01")

    assert list(drifted(box).values()) == [drift]


def test_a_bill_whose_withdrawal_was_rejected_is_compared_in_its_own_month(box):
    given(box, *parents("1", up_to="payment"))
    box.fault("reject-item", on=BILLS)
    (withdrawal,) = send(box, M.withdrawal("1"))
    drift = corrected_by_staff_under_a_new_id(box)

    diff(box, None, BILLS)

    assert drifted(box) == {withdrawal.key: drift}


@pytest.mark.parametrize("is_corrected", [True, False])
def test_a_doubted_withdrawal_is_not_proved_by_staffs_correction(box, is_corrected):
    given(box, *parents("1", up_to="payment"))
    box.gis.variants.add(Variant.CORRECTION_CHANGES_ID)
    settle(box)
    box.fault("crash", on=BILLS, stored=int(not is_corrected))
    (withdrawal,) = put(box, M.withdrawal("1"))
    box.run_for(60)
    assert withdrawal.outcome().status == "unknown"
    if is_corrected:
        (bill,) = box.gis.held("bill")
        Staff(box.gis, box.relay.ports.codec, ORG).edit(bill, {"AdditionalInformation": "theirs"})

    box.run_for(HOUR)

    assert withdrawal.outcome().status == ("unknown" if is_corrected else "accepted")
    if is_corrected:
        operator = box.relay.operator("anna")
        operator.resend(withdrawal.key)
        box.run_for(HOUR)
        operator.resolve_same(withdrawal.key)
        box.run_for(HOUR)
        assert withdrawal.outcome().status == "accepted"
    assert all("Withdraw" in each.data for each in box.gis.held("bill"))


def test_diff_shows_the_corrected_bill_that_a_withdrawal_would_leave(box):
    given(box, *parents("1", up_to="payment"))
    _, new = corrected_by_staff_under_a_new_id(box)["id"]

    (line,) = diff(box, [M.withdrawal("1").record], BILLS, period="2020-01").lines

    assert (line.state, line.gis_id) == ("probably-same", new)


def test_diff_of_a_withdrawal_that_staff_have_made_is_the_same(box):
    given(box, *parents("1", up_to="payment"))
    settle(box)
    (bill,) = box.gis.held("bill")
    Staff(box.gis, box.relay.ports.codec, ORG).withdraw(bill)
    settle(box)

    assert diff(box, [M.withdrawal("1").record], BILLS, period="2020-01").is_clean
