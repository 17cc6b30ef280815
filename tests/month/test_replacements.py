"""One key has several rows in turn: a meter and its successor, a bill and its replacement."""

import pytest

from gisrelay.api import submitting
from gisrelay.simulations.month import METERS, PAYMENTS, READINGS
from tests.month.support import M, altered, given, parents, put, send
from tests.support import HOUSE, ORG, standing

NEW = M.meter("1", MeteringDeviceNumber="N")


@pytest.fixture
def old(box):
    return given(box, *parents("1", up_to="reading"))[-1].outcome().gis_id


def numbers(box):
    return [each.number for each in box.gis.held("meter")]


def read_meters(box):
    return [each.parent for each in box.gis.held("reading")]


def submit(box, *entries):
    done = box.relay.submit_many(METERS, [entry.record for entry in entries])
    box.relay.run_until_idle()
    return [item.new for item in done.items]


def test_a_successor_waits_behind_an_ending_that_was_never_sent_until_that_is_mended(box, old):
    change = {"ArchiveDevice": {"ArchivingReason": {"book": 21, "code": "999"}}}
    _, waiting = send(box, altered(M.archiving("1"), data={"DeviceDataToUpdate": change}), NEW)
    assert (waiting.outcome().status, numbers(box)) == ("pending", ["M-1"])

    *_, new = given(box, M.archiving("1"), NEW)

    assert (waiting.outcome().status, numbers(box)) == ("superseded", ["M-1", "N"])
    assert new.outcome().gis_id != old


def test_a_reading_goes_to_the_meter_that_stood_when_it_was_submitted(box, old):
    first = altered(M.reading("1", 1), key="of the new one")

    _, _, new, _ = given(box, M.reading("1", 99), M.archiving("1"), NEW, first)

    assert read_meters(box) == [old, new.outcome().gis_id]
    (twin,) = send(box, altered(first, key="twin"))
    assert standing(twin) == ("rejected", "reference")


def test_that_holds_for_a_meter_that_is_submitted_after_its_reading(box):
    entries = [M.reading("1"), *parents("1", up_to="reading"), M.archiving("1"), NEW]

    *_, first, _, _ = given(box, *entries)

    assert read_meters(box) == [first.outcome().gis_id]


def test_a_payment_goes_to_the_bill_that_stood_when_it_was_submitted(box):
    *_, bill = given(box, *parents("1", up_to="meter"), M.bill("1"))

    given(box, M.payment("1"), M.withdrawal("1"), M.bill("1", 90))

    assert box.gis.held("payment")[0].data["PaymentDocumentID"] == bill.outcome().gis_id


def test_a_retry_keeps_the_bill_that_stood_when_the_host_submitted_the_payment(box):
    bill = given(box, *parents("1", up_to="payment"))[-1].outcome().gis_id
    box.fault("reject-item", on=PAYMENTS)
    (payment,) = send(box, M.payment("1"))
    given(box, M.withdrawal("1"), M.bill("1", "200"))

    box.relay.operator("anna").retry(payment.key)
    box.relay.run_until_idle()

    assert [each.data["PaymentDocumentID"] for each in box.gis.held("payment")] == [bill]


def test_an_ending_waits_for_an_earlier_child_until_that_settles_in_any_way(box, old):
    operator = box.relay.operator("anna")
    operator.pause(org=ORG, house=HOUSE, operation=READINGS)
    reading, ending, _ = send(box, M.reading("1"), M.archiving("1"), NEW)
    assert f"waits for {reading.key!r}" in ending.outcome().reason

    operator.cancel(reading.key)
    box.relay.run_until_idle()
    assert standing(ending) == ("accepted", "result")

    operator.resume()
    operator.retry(reading.key)
    box.relay.run_until_idle()
    assert set(read_meters(box)) <= {old}
    assert old.encode() in box.gis.sends(READINGS)[-1].raw


def test_a_child_waits_while_the_successor_of_its_parent_is_rejected(box):
    given(box, *parents("1", up_to="meter"), M.bill("1"))
    wrong = M.bill("1", 90, TotalPayableByPD=91)

    *_, payment = send(box, M.withdrawal("1"), wrong, M.payment("1", 90))

    assert payment.outcome().reason.endswith("which is rejected")


@pytest.mark.parametrize("per_commit", [1, 500])
@pytest.mark.usefixtures("old")
def test_the_same_ending_and_successor_again_are_a_repeat(box, monkeypatch, per_commit):
    monkeypatch.setattr(submitting, "RECORDS_PER_COMMIT", per_commit)
    assert submit(box, M.archiving("1"), NEW) == [True, True]

    assert submit(box, M.archiving("1"), NEW) == [False, False]
    assert submit(box, M.meter("1"), M.archiving("1"), M.archiving("1"), NEW) == [False] * 4

    assert numbers(box) == ["M-1", "N"]


@pytest.mark.usefixtures("old")
def test_lines_that_only_begin_like_a_repeat_are_stored_and_answered_in_order(box):
    submit(box, M.archiving("1"), NEW)
    third = M.meter("1", MeteringDeviceNumber="T")

    assert submit(box, M.archiving("1"), NEW, M.archiving("1"), third) == [False, False, True, True]
    done = box.relay.submit_many(METERS, [M.archiving("1").record, {}, M.meter("2").record])

    assert [(item.key, item.new) for item in done.items] == [("meter 1", True), ("meter 2", True)]
    assert ([each.index for each in done.refused], numbers(box)) == ([1], ["M-1", "N", "T"])
    assert not put(box, M.archiving("1"))[0].new
