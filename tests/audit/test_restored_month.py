"""Restoring a backup, for records that are not accounts."""

from datetime import UTC, datetime

import pytest

from gisrelay.simulations.fake_gis.variants import Variant
from gisrelay.simulations.month import BILLS, PAYMENTS, Entry, by_number
from gisrelay.simulations.payment_records import annulment
from tests.audit.test_restore import start_and_resume
from tests.month.support import M, altered, given, parents, put, send
from tests.month.test_without_a_recipe import example
from tests.support import HOUR, ORG, names, standing


def test_a_payment_that_the_backup_never_had_is_not_made_twice(box):
    given(box, *parents("1", up_to="meter"), M.bill("1"))
    backup = box.back_up()
    gis_id = given(box, M.payment("1"))[0].outcome().gis_id
    box.restore(backup)
    start_and_resume(box)
    operator = box.relay.operator("anna")

    lost, equal, other = send(box, M.payment("1"), M.payment("1", serial=2), M.payment("1", 5, 3))
    assert [each.outcome().status for each in (lost, equal, other)] == [
        "pending",
        "pending",
        "accepted",
    ]

    operator.resolve_same(lost.key)
    operator.resolve_new(equal.key)
    box.relay.run_until_idle()
    assert (equal.outcome().status, len(box.gis.held("payment"))) == ("accepted", 3)
    assert lost.outcome().gis_id == gis_id


def test_an_erased_payment_is_not_made_twice(box):
    given(box, *parents("1", up_to="meter"), M.bill("1"), M.payment("1"))
    box.relay.operator("anna").erase(operation=PAYMENTS)

    (item,) = send(box, M.payment("1"))
    assert "may be the same thing" in item.outcome().reason
    box.relay.operator("anna").retry(item.key)
    box.relay.run_until_idle()

    assert (item.outcome().status, len(box.gis.held("payment"))) == ("pending", 1)


def test_a_lost_import_with_no_recipe_is_paused_and_its_records_go_to_an_operator(make_box, newest):
    box, operation = make_box(schemas=newest), "importOrganizationWorks"
    service = example(box, operation)
    backup = box.back_up()
    given(box, service)
    box.restore(backup)
    start_and_resume(box)

    (item,) = send(box, service)
    box.relay.operator("anna").resume(operation=operation)
    box.relay.run_until_idle()

    assert (item.outcome().status, len(box.gis.sends(operation))) == ("unknown", 1)


def test_an_unsent_bill_is_not_accepted_on_a_partial_comparison(box):
    given(box, *parents("1", up_to="meter"), M.bill("1"))
    box.relay.operator("anna").erase(operation=BILLS)
    bank = {"BankBIK": "040000009", "operatingAccountNumber": "4" * 20}
    (item,) = put(box, altered(M.bill("1"), context={"PaymentInformation": [bank]}))
    backup = box.back_up()
    box.relay.audit.seal()  # by which the restore is noticed
    box.restore(backup)

    start_and_resume(box)

    assert standing(item) == ("accepted", "result")
    assert box.gis.held("bill")[0].data["PaymentInformation"]["BankBIK"] == bank["BankBIK"]


def test_a_lost_replacement_is_found_again_and_its_reading_waits_for_that(box):
    given(box, *parents("1", up_to="reading"))
    backup, successor = box.back_up(), M.meter("1", MeteringDeviceNumber="N")
    new = given(box, M.archiving("1"), successor)[-1].outcome().gis_id
    box.restore(backup)
    start_and_resume(box)

    (reading,) = send(box, M.reading("1"))
    assert "must be submitted again" in reading.outcome().reason
    (meter,) = given(box, successor)

    assert [meter.outcome().gis_id, *(each.parent for each in box.gis.held("reading"))] == [new] * 2


def restore(box, backup, marks):
    """Put the backup back, and end the pause that the marks bring."""
    box.restore(backup, marks=marks)
    if marks:
        box.relay.run_until_idle()
        box.relay.operator("anna").resume()


def statuses_of(box, entry):
    return [each.status for each in box.relay.outcomes() if each.key == entry.record["key"]]


@pytest.mark.parametrize("marks", [True, False])
@pytest.mark.parametrize("event", ["Acked", "Doubted"])
def test_a_lost_version_that_differs_invisibly_is_no_proof_of_an_earlier_one(box, event, marks):
    def paid_into(number):
        bank = {"BankBIK": "040000009", "operatingAccountNumber": number * 20}
        return altered(M.bill("1"), context={"PaymentInformation": [bank]})

    given(box, *parents("1", up_to="meter"))
    box.fault("crash", on=BILLS, stored=0)
    (first,) = put(box, paid_into("1"))
    box.run_for(HOUR, until=lambda: box.gis.sends(BILLS) and names(first.history())[-1] == event)
    backup = box.back_up()
    given(box, paid_into("2"))
    restore(box, backup, marks)

    if marks:  # the record is overtaken, and waits for an operator
        box.relay.operator("anna").retry(first.key)
    box.relay.run_until_idle()

    held = box.gis.held("bill")[-1].data["PaymentInformation"]["operatingAccountNumber"]
    assert (first.outcome().status, held[0]) == (("unknown", "2") if marks else ("accepted", "1"))


@pytest.mark.parametrize("is_in_the_backup", [True, False])
def test_a_payment_that_a_lost_import_annulled_is_not_made_again(box, is_in_the_backup):
    payment = M.payment("1")
    given(box, *parents("1", up_to="meter"), M.bill("1"))
    (item, *_) = put(box, payment, *[annulment(payment)] * is_in_the_backup)
    backup = box.back_up()
    given(box, annulment(payment))
    restore(box, backup, marks=False)

    send(box, annulment(payment))
    assert "аннулирован" in item.outcome().reason
    box.relay.operator("anna").resolve_same(item.key)
    box.relay.run_until_idle()

    assert (statuses_of(box, payment), len(box.gis.sends(PAYMENTS))) == (["accepted"] * 2, 1)


def test_a_lost_payment_is_found_under_its_bill_s_earlier_id_though_annulled(box):
    box.gis.variants.add(Variant.CORRECTION_CHANGES_ID)
    payment = M.payment("1")
    given(box, *parents("1", "2", up_to="meter"), M.bill("2"), M.payment("2"))  # a witness
    item, _ = put(box, payment, annulment(payment))
    backup = box.back_up()
    given(box, M.bill("1"))
    given(box, M.bill("1", 200))
    restore(box, backup, marks=False)

    given(box, M.bill("1", 200))
    assert "аннулирован" in (item.outcome().reason or "")
    box.relay.operator("anna").resolve_same(item.key)
    box.relay.run_until_idle()

    assert (statuses_of(box, payment), len(box.gis.held("payment"))) == (["accepted"] * 2, 2)


def meters_read(box):
    return [each.parent for each in box.gis.held("reading")]


@pytest.mark.parametrize("marks", [True, False])
def test_a_reading_of_an_archived_meter_does_not_go_to_the_successor_too(box, marks):
    given(box, *parents("1", up_to="reading"))
    _, reading = put(box, M.archiving("1"), M.reading("1"))
    backup = box.back_up()
    box.relay.run_until_idle()
    restore(box, backup, marks)

    given(box, M.meter("1", MeteringDeviceNumber="N"))

    old, _ = box.gis.held("meter")
    assert (reading.outcome().status, meters_read(box)) == ("accepted", [old.guid])


@pytest.mark.parametrize("is_in_the_backup", [True, False])
@pytest.mark.parametrize("by_serial", [True, False])
def test_a_reading_does_not_follow_a_lost_replacement(box, is_in_the_backup, by_serial):
    old = given(box, *parents("1", up_to="reading"))[-1].outcome().gis_id
    reading, successor = M.reading("1"), M.meter("1", MeteringDeviceModel="N")
    if by_serial:
        reading = Entry(reading.operation, by_number(reading.record))
    put(box, *[reading] * is_in_the_backup)
    backup = box.back_up()
    given(box, reading)
    new = given(box, M.archiving("1"), successor)[-1].outcome().gis_id
    restore(box, backup, marks=True)

    box.fault("blank-export", on="exportMeteringDeviceHistory", skip=int(by_serial))
    given(box, successor, reading)
    assert meters_read(box) == [old]

    given(box, altered(M.reading("1", "1"), key="the successor's first"))
    assert meters_read(box) == [old, new]


def test_an_incoming_row_keeps_its_id_through_a_restore(make_box):
    box = make_box(incoming={"readings": [ORG]})
    box.advance(datetime(2027, 12, 26, tzinfo=UTC).timestamp() - box.now)
    meter = given(box, *parents("1", up_to="reading"))[-1].outcome().gis_id
    backup = box.back_up()
    box.gis.portal.enter_reading(meter, "11")
    box.run_for(2 * HOUR)
    (seen,) = box.relay.incoming()
    box.gis.portal.enter_reading(meter, "22")
    box.restore(backup)

    start_and_resume(box)
    box.run_for(2 * HOUR)

    is_known = {each.data["MeteringValue"]: each.id == seen.id for each in box.relay.incoming()}
    assert is_known == {"11": True, "22": False}
