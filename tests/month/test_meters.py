"""Meters and their readings."""

from datetime import date

import pytest

from gisrelay import InvalidRecordError
from gisrelay.simulations.month import METERS, READINGS, Month
from tests.month.support import M, altered, codes, given, parents, put, send
from tests.support import HOUSE, ORG, made_up, standing

HISTORY = "exportMeteringDeviceHistory"


@pytest.fixture
def box(box):
    given(box, *parents("1", "2", "3", "4", up_to="meter"))
    return box


def model(meter):
    return meter.data["BasicChatacteristicts"]["MeteringDeviceModel"]


def values(gis):
    return sorted(each.data["MeteringValue"] for each in gis.held("reading"))


def test_a_crashed_batch_of_meters_is_read_back(box):
    box.fault("crash", on=METERS, stored=1)

    items = given(box, M.meter("1"), M.meter("2"))

    assert [standing(item)[1] for item in items] == ["read-back", "result"]
    assert [item.outcome().gis_id for item in items] == [
        each.guid for each in box.gis.held("meter")
    ]
    assert all("MeteringDeviceVersionGUID" in item.outcome().ids for item in items)


def test_each_change_goes_under_the_latest_version_even_after_readings(box):
    box.gis.assumptions.export_lag_seconds = 290
    given(box, M.meter("1"), M.reading("1"))

    given(box, M.meter("1", MeteringDeviceModel="A"))
    given(box, M.meter("1", MeteringDeviceModel="B"))

    assert list(map(model, box.gis.held("meter"))) == ["B"]


def test_what_is_fixed_by_readings_is_sent_and_refused_rather_than_left_out(box):
    interval = {"VerificationInterval": {"book": 16, "code": "4"}}
    given(box, M.meter("1"), M.meter("2"), M.reading("2"))

    unread, read = send(box, M.meter("1", **interval), M.meter("2", **interval))

    assert [each.outcome().status for each in (unread, read)] == ["accepted", "rejected"]
    assert "VerificationInterval" in box.gis.held("meter")[0].data["BasicChatacteristicts"]


def test_a_meter_its_archiving_and_its_successor_may_come_at_once(box):
    box.fault("crash", on=METERS, stored=1, times=None)

    first, _, second = given(box, M.meter("1"), M.archiving("1"), M.meter("1"))

    assert [each.guid for each in box.gis.held("meter")] == [
        first.outcome().gis_id,
        second.outcome().gis_id,
    ]


def test_a_meter_must_name_its_premises_and_not_its_version(box):
    nowhere = {"ResidentialPremiseDevice": {"AccountGUID": [{"ref": "account 1"}]}}
    with pytest.raises(
        InvalidRecordError, match="PremiseGUID: is required, since a meter is known"
    ):
        put(box, M.meter("1", **nowhere))

    change = M.archiving("1").record["data"]["DeviceDataToUpdate"] | {
        "MeteringDeviceVersionGUID": HOUSE
    }
    with pytest.raises(InvalidRecordError, match="is set by gisrelay"):
        put(box, altered(M.archiving("1"), data={"DeviceDataToUpdate": change}))


def test_7_of_four_readings_two_are_fine_one_is_rejected_and_one_is_in_doubt(box):
    given(box, *map(M.meter, "1234"))
    box.fault("reject-item", on=READINGS, account="M-3", codes=("SRV007103", "SRV999999"))
    box.fault("omit-line", on=READINGS, account="M-4")
    items = put(box, *(M.reading(n, n) for n in "1234"))

    box.run_for(3600, until=lambda: items[0].outcome().status == "accepted")

    assert [item.outcome().status for item in items] == [
        "accepted",
        "accepted",
        "rejected",
        "unknown",
    ]
    assert codes(items[2]) == ["SRV007103", "SRV999999"]
    box.relay.run_until_idle()
    assert standing(items[3]) == ("accepted", "read-back")
    assert len(box.gis.sends(READINGS)) == 1


@pytest.mark.parametrize("stored", [0, 1])
def test_a_corrected_reading_is_judged_by_its_value_and_not_by_a_resident_s(box, stored):
    meter, _ = given(box, M.meter("1"), M.reading("1", "12.500"))
    box.gis.honours_exclusions = False
    box.gis.portal.enter_reading(meter.outcome().gis_id, "13", on=date(2026, 12, 20))
    box.fault("crash", on=READINGS, stored=stored)

    (item,) = given(box, M.reading("1", 13))

    assert item.outcome().basis == ("read-back" if stored else "result")
    assert values(box.gis) == ["13", "13"]


def test_readings_of_different_months_are_read_in_their_own_windows(box):
    box.fault("crash", on=READINGS, stored=3)
    months = [Month(ORG, HOUSE, month=month).reading("1", month) for month in (9, 10, 12)]

    given(box, M.meter("1"), *months)

    assert values(box.gis) == ["10", "12", "9"]


def test_a_key_stays_with_its_period(box):
    _, reading = given(box, M.meter("1"), M.reading("1"))

    with pytest.raises(InvalidRecordError, match="another period or resource needs another key"):
        put(box, altered(Month(ORG, HOUSE, month=11).reading("1"), key=reading.key))


def test_a_reading_that_cannot_be_read_back_still_goes_and_its_doubt_is_an_operator_s(box):
    given(box, M.meter("1"))
    by_version = {"MeteringDeviceRootGUID": None, "MeteringDeviceVersionGUID": {"ref": "meter 1"}}
    box.fault("crash", on=READINGS, stored=1)

    (item,) = send(box, altered(M.reading("1"), data=by_version))

    assert "cannot be read back" in item.outcome().reason
    assert (values(box.gis), box.gis.sends(HISTORY)) == (["12.5"], [])


def test_a_meter_that_gis_does_not_know_rejects_its_reading_alone(box):
    given(box, M.meter("1"))
    stray = altered(M.reading("2"), data={"MeteringDeviceRootGUID": made_up(9)})

    items = send(box, M.reading("1"), stray)

    assert [codes(item) for item in items] == [[], ["INT002000"]]
