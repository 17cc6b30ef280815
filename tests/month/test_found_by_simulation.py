"""Each of these once broke an invariant."""

from dataclasses import replace
from datetime import date

import pytest

from gisrelay.domain.message.decisions import MAX_EXPORTS
from gisrelay.simulations.month import BILLS, DEBT_ANSWERS, HOUSES, METERS, PAYMENTS
from tests.month.support import M, given, parents, put, send
from tests.support import DAY, HOUR


def test_a_child_waits_for_a_rejected_successor_and_does_not_take_the_ended_row(box):
    given(box, *parents("1", up_to="reading"))
    given(box, M.archiving("1"))
    box.fault("reject-item", on=METERS)
    send(box, M.meter("1", MeteringDeviceNumber="new"))

    (reading,) = send(box, M.reading("1"))
    assert reading.outcome().reason.endswith("which is rejected")

    (successor,) = given(box, M.meter("1", MeteringDeviceNumber="newer"))
    assert [each.parent for each in box.gis.held("reading")] == [successor.outcome().gis_id]


def test_a_payment_in_doubt_does_not_take_the_row_of_an_erased_twin(box):
    given(box, *parents("1", up_to="payment"), M.payment("1", 5, serial=9))
    box.fault("crash-item", on=PAYMENTS, stored=0)
    lost, stored = put(box, M.payment("1"), M.payment("1", serial=2))
    box.run_for(HOUR, until=lambda: stored.outcome().status == "accepted")

    box.relay.operator("clerk").erase(stored.key)
    box.relay.run_until_idle()

    assert lost.outcome().status == "pending"
    assert "may be the same thing" in lost.outcome().reason
    assert len(box.gis.held("payment")) == 2


def test_a_feed_that_fails_from_its_first_round_still_catches_up(make_box):
    box = make_box(incoming={"readings": [M.org], "every": 5 * DAY})
    box.fault("crash", on="exportMeteringDeviceHistory", times=None)
    *_, meter = given(box, *parents("1", up_to="reading"))
    box.gis.portal.enter_reading(meter.outcome().gis_id, "7")
    box.run_for(70 * DAY)

    box.heal()
    box.run_for(20 * DAY)

    assert [row.data["MeteringValue"] for row in box.relay.incoming()] == ["7"]


def test_failed_exports_do_not_use_up_the_looks_for_a_house_that_gis_accepted(box):
    given(box, M.building())
    box.advance(HOUR)
    box.fault("crash", on="exportHouseData", times=MAX_EXPORTS)
    box.fault("crash", on="exportHouseData", codes=("INT002000",))

    (flat,) = put(box, M.flat("1"))
    box.run_for(DAY)

    assert flat.outcome().status == "accepted"


def test_a_lost_answer_to_a_request_too_new_for_its_snapshot_goes_again(box):
    box.gis.assumptions = replace(box.gis.assumptions, export_lag_seconds=200)
    request = box.gis.portal.raise_debt_request(M.org, M.house)
    box.fault("crash", on=DEBT_ANSWERS, stored=0)

    given(box, M.debt_answer(request.guid))

    assert len(box.gis.sends(DEBT_ANSWERS)) == 2


@pytest.mark.parametrize(("times", "status"), [(1, "accepted"), (MAX_EXPORTS - 1, "unknown")])
def test_only_bad_references_count_towards_giving_up_a_read_back(box, times, status):
    given(box, *parents("1", up_to="bill"))
    box.advance(HOUR)
    box.fault("crash", on=BILLS, stored=1)
    (bill,) = put(box, M.bill("1"))
    box.run_for(HOUR, until=lambda: bill.outcome().status == "unknown")

    box.fault("crash", on="exportPaymentDocumentData", times=MAX_EXPORTS)
    box.fault("crash", on="exportPaymentDocumentData", codes=("INT002000",), times=times)
    box.run_for(3 * DAY)

    assert bill.outcome().status == status


@pytest.mark.parametrize(("times", "status"), [(2, "accepted"), (None, "rejected")])
def test_a_stray_bad_reference_does_not_reject_a_change_to_a_row_that_gis_took(box, times, status):
    given(box, *parents("1", up_to="payment"))
    box.advance(HOUR)
    box.fault("crash", on="exportPaymentDocumentData", codes=("INT002000",), times=times)

    (withdrawal,) = send(box, M.withdrawal("1"))

    assert withdrawal.outcome().status == status


def test_a_stray_error_does_not_leave_a_flat_waiting_for_a_house_that_gis_holds(box):
    backup = box.back_up()
    given(box, M.building())
    box.restore(backup, marks=False)
    box.advance(HOUR)
    box.fault("forget", on=HOUSES)
    (house,) = put(box, M.building())
    box.run_for(HOUR)
    assert house.outcome().status == "unknown"
    box.fault("crash", on="exportHouseData", codes=("INT002000",))

    (flat,) = put(box, M.flat("1"))
    box.run_for(DAY)

    assert flat.outcome().status == "accepted"


@pytest.mark.parametrize("names_the_bill", [True, False])
def test_a_read_back_by_bill_must_show_a_bank_s_payment_only_if_that_names_the_bill(
    box, names_the_bill
):
    _, _, account, *_, bill = given(box, *parents("1", up_to="payment"))
    given(box, M.payment("1", 5, serial=9))
    taken = M.payment("1")
    paid_for = (bill if names_the_bill else account).outcome().gis_id
    data = taken.record["data"]
    day = date.fromisoformat(data["OrderDate"])
    reported = box.gis.portal.report_payment(paid_for, data["Amount"], on=day)
    send(box, taken)
    box.relay.operator("clerk").resolve_same(operation=PAYMENTS)
    box.run_for(HOUR)
    if names_the_bill:  # the export now has a true gap
        box.gis.register.under(reported.kind, reported.parent).remove(reported)
    box.fault("crash", on=PAYMENTS, stored=0)

    (payment,) = put(box, M.payment("1", 7, serial=2))
    box.run_for(DAY)

    assert payment.outcome().status == ("unknown" if names_the_bill else "accepted")


@pytest.mark.parametrize("marks", [True, False])
def test_a_restored_correction_does_not_issue_again_a_bill_that_was_withdrawn_since(box, marks):
    given(box, *parents("1", up_to="payment"))
    correction, _ = put(box, M.bill("1", AdditionalInformation="corrected"), M.withdrawal("1"))
    backup = box.back_up()
    box.run_for(HOUR)
    writes = len(box.gis.register.writes)

    box.restore(backup, marks=marks)
    box.run_for(HOUR)
    if marks:
        box.relay.operator("clerk").resume()
    box.run_for(DAY)

    assert len(box.gis.register.writes) == writes
    assert correction.outcome().status == "unknown"
