"""The index finds a record's house through its references, whatever the order of events."""

import pytest

import gisrelay
from gisrelay.simulations.month import PAYMENTS, READINGS, Entry, by_number
from tests.month.support import altered, given, put
from tests.support import HOUSE, ORG, OTHER_HOUSE, sql
from tests.timeliness.support import (
    NEXT_DOOR,
    PERIOD,
    M,
    houseless,
    lines,
    plain_account,
    report,
    with_accounts,
)

TABLES = ("house_index", "parent_names", "houses")


def rows(relay):
    return {table: set(sql(relay, f"SELECT * FROM {table}")) for table in TABLES}


def is_derived(relay):
    live = rows(relay)
    assert relay.audit.verify().flaws == []
    relay.audit.rebuild()
    return rows(relay) == live


def test_children_follow_a_parent_that_comes_late_moves_and_is_erased(make_box, database):
    box = make_box(database=database)
    with_accounts(box, 8)
    with_accounts(box, 9, house=OTHER_HOUSE)
    numbered = Entry(M.bill("2").operation, by_number(M.bill("2").record))
    put(box, *map(houseless, (M.payment("1"), M.bill("1"), numbered)))
    assert (lines(box), report(box).has_houseless) == ({}, True)

    put(box, plain_account(1), plain_account(2))
    assert [*lines(box)] == ["bill 1", "bill 2", "payment 1 #1"]
    assert is_derived(box.relay)
    box.relay.run_until_idle()
    assert (report(box).counts["bills"], report(box).has_houseless) == ((2, 1, 0), False)

    given(box, plain_account(1, OTHER_HOUSE))
    assert [*lines(box, house=OTHER_HOUSE)] == ["bill 1", "payment 1 #1"]
    assert is_derived(box.relay)

    box.relay.operator("anna").erase("account 1")
    assert [*lines(box, house=OTHER_HOUSE)] == ["bill 1", "payment 1 #1"]
    assert report(box, OTHER_HOUSE).counts["accounts"] == (1, 0, 0)
    assert is_derived(box.relay)


def test_a_payment_finds_an_old_bill_whose_account_is_no_record(box):
    backup = box.back_up()
    (placed,) = with_accounts(box, 1)
    named = {"AccountGuid": placed.outcome().gis_id}
    box.restore(backup, marks=False)
    old = M._replace(month=1)
    (bill,) = given(box, altered(old.bill("1"), data=named))

    by_key = altered(houseless(old.payment("1")), key="by key", data={"OrderDate": "2025-12-01"})
    by_id = {"OrderDate": "2025-12-02", "PaymentDocumentID": bill.outcome().gis_id, "Amount": 5}
    put(box, by_key, Entry(PAYMENTS, {"org": ORG, "key": "by id", "data": by_id}))
    assert [*lines(box)] == ["by id", "by key"]
    box.relay.run_until_idle()

    assert report(box).counts["payments"] == (2, 0, 0)
    assert report(box, period="2025-01").counts["bills"] == (1, 0, 1)
    assert is_derived(box.relay)


def test_a_reading_with_no_house_is_in_its_meters(box):
    given(box, M.building(), *M.household("1")[:3])
    reading = houseless(M.reading("1"))
    data = reading.record["data"]
    data["MeteringDeviceVersionGUID"] = data.pop("MeteringDeviceRootGUID")

    put(box, reading)
    assert report(box).no_reading[0].submitted.key == f"reading 1 {PERIOD}"
    box.relay.run_until_idle()

    assert report(box).counts["readings"] == (1, 0, 0)


def test_a_serial_number_means_a_meter_of_the_readings_own_house(box):
    for month, flat in ((M, "1"), (NEXT_DOOR, "2")):
        meter, reading = month.meter(flat), Entry(READINGS, by_number(month.reading("1").record))
        basics = meter.record["data"]["DeviceDataToCreate"]["BasicChatacteristicts"]
        basics["MeteringDeviceNumber"] = "M-1"
        put(box, meter, altered(reading, key=f"reading in {month.house}"))

    for house in (HOUSE, OTHER_HOUSE):
        found = report(box, house)
        assert found.counts["readings"] == (0, 1, 0)
        assert found.no_reading[0].submitted.key == f"reading in {house}"


def test_a_bill_in_another_house_still_covers_its_account(box):
    with_accounts(box, 1)
    given(box, NEXT_DOOR.bill("1"))

    assert (report(box).no_bill, lines(box)) == ([], {})
    assert [*lines(box, house=OTHER_HOUSE)] == ["bill 1"]


def test_erasure_leaves_nothing_made_from_a_key_or_a_number(box):
    with_accounts(box, 1)
    given(box, M.bill("1"))
    before = {name for name, _ in rows(box.relay)["parent_names"]}

    for key in (f"bill 1 {PERIOD}", "account 1"):
        box.relay.operator("anna").erase(key)

    left = rows(box.relay)
    ((name, _),), (entry,) = left["parent_names"], left["house_index"]
    assert ~name in before, "the account's GUID, which its events hold anyway"
    assert not any(isinstance(value, str) and value.startswith("202") for value in entry[1:])
    with pytest.raises(gisrelay.InvalidRecordError):
        report(box, HOUSE)


def test_a_submission_that_is_taken_back_leaves_no_entry(box):
    twins = [plain_account(1).record, plain_account(1).record | {"key": "twin"}]

    done = box.relay.submit_many(plain_account(1).operation, twins)

    assert (len(done.refused), len(rows(box.relay)["house_index"])) == (1, 1)
