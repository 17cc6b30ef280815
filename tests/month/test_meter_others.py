"""GIS holds meters and readings that staff or an earlier program entered, and none is harmed."""

import pytest

from gisrelay import InvalidRecordError
from gisrelay.simulations.month import METERS, READINGS
from tests.month.support import M, altered, given, parents, put, send
from tests.support import made_up, standing

CLEAR = {"clear": True}
UNDATED = {"FactorySealDate": None, "CommissioningDate": None}
STAFF = {
    "InstallationDate": "2019-01-20",
    "FirstVerificationDate": "2018-11-01",
    "VerificationInterval": {"book": 16, "code": "4"},
}
ACT = {
    "Name": "act.pdf",
    "Description": "act",
    "Attachment": {"AttachmentGUID": made_up(7)},
    "AttachmentHASH": "00",
}


@pytest.fixture
def box(request, make_box):
    """The small schema, which is much faster, unless the test needs fields that it lacks."""
    is_official = "newest" in request.fixturenames
    box = make_box(schemas=request.getfixturevalue("newest")) if is_official else make_box()
    given(box, *parents("1", "2", up_to="meter"))
    return box


def left_by_others(box, *entries):
    """Put records in GIS, and let the relay forget them."""
    items = given(box, *entries)
    for entry in entries:
        box.relay.operator("anna").erase(entry.record["key"], operation=entry.operation)
    return items


def device(entry):
    return entry.record["data"]["DeviceDataToCreate"]


def held(box, name, kind="meter"):
    return [each.text[:10] for each in box.gis.held(kind)[-1].element.iter(f"{{*}}{name}")]


def changed(**change):
    return altered(M.archiving("1"), data={"DeviceDataToUpdate": change})


def electric(**dial):
    meter = M.meter("1")
    device(meter).update(MunicipalResourceNotEnergy=None, MunicipalResourceEnergy=dial)
    return meter


def electric_reading(on="2026-12-20", **values):
    value = {"CurrentValue": values | {"DateValue": on}}
    return altered(M.reading("1"), data={"OneRateDeviceValue": None, "ElectricDeviceValue": value})


@pytest.mark.usefixtures("newest")
@pytest.mark.parametrize("by_hand", [False, True], ids=["whole", "update"])
def test_an_update_that_replaces_the_meter_keeps_what_it_leaves_out(box, by_hand):
    theirs = M.meter("1", **STAFF, RemoteMeteringMode=True, RemoteMeteringInfo="АСКУЭ")
    device(theirs)["BasicChatacteristicts"]["ResidentialPremiseDevice"]["Certificate"] = [ACT]
    device(theirs)["MunicipalResourceNotEnergy"][0]["Unit"] = "112"
    left_by_others(box, theirs)
    ours = M.meter("1", RemoteMeteringMode=True, VerificationInterval={"book": 16, "code": "5"})
    if by_hand:
        box.relay.submit_many(METERS, [ours.record], adopt=True)

    given(box, changed(UpdateBeforeDevicesValues=device(ours)) if by_hand else ours)

    names = ("InstallationDate", "FirstVerificationDate", "RemoteMeteringInfo", "Name", "Unit")
    kept = [value for name in names for value in held(box, name)]
    assert {"2019-01-20", "2018-11-01", "АСКУЭ", "act.pdf", "112"} <= set(kept)
    assert held(box, "Code") == ["5", "1"]


@pytest.mark.usefixtures("newest")
def test_an_update_after_readings_keeps_accounts_links_and_the_places_of_sensors(box):
    (other,) = given(box, M.meter("2"))
    collective = {"TemperatureSensingElementInfo": "inlet"}
    theirs = M.meter(
        "1", TemperatureSensor=True, ResidentialPremiseDevice=None, CollectiveDevice=collective
    )
    link = {"InstallationPlace": "in", "LinkedMeteringDeviceVersionGUID": [{"ref": other.key}]}
    device(theirs).update(NotLinkedWithMetering=None, LinkedWithMetering=link)
    left_by_others(box, theirs)
    box.relay.submit_many(METERS, [theirs.record], adopt=True)

    given(box, changed(UpdateAfterDevicesValues={"MeteringDeviceModel": "B"}))
    accounts = box.gis.held("meter")[0].data["BasicChatacteristicts"]["ResidentialPremiseDevice"]
    given(
        box, altered(changed(UpdateAfterDevicesValues={"MeteringDeviceModel": "C"}), key=other.key)
    )

    assert len(held(box, "LinkedMeteringDeviceVersionGUID")) == 1
    assert held(box, "TemperatureSensingElementInfo") == ["inlet"]
    passport = box.gis.held("meter")[0].data["BasicChatacteristicts"]
    assert (passport["ResidentialPremiseDevice"], passport["MeteringDeviceModel"]) == (
        accounts,
        "C",
    )


def test_gis_supplies_the_required_dates_of_a_meter_that_it_holds(box):
    left_by_others(box, M.meter("1"))
    undated = M.meter("1", **UNDATED, **STAFF)

    box.relay.submit_many(METERS, [undated.record], adopt=True)
    given(box, undated)

    assert held(box, "FactorySealDate") + held(box, "InstallationDate") == [
        "2018-11-15",
        "2019-01-20",
    ]


def test_required_dates_stay_although_the_key_once_sent_them(box):
    given(box, M.meter("1"), M.reading("1"))

    given(box, M.meter("1", **UNDATED, MeteringDeviceModel="B"))

    assert held(box, "CommissioningDate") == ["2019-02-01"]


def test_a_field_is_cleared_when_told_to_or_when_the_key_stops_sending_it(box):
    left_by_others(
        box, M.meter("1", InstallationDate="2019-01-20", FirstVerificationDate="2018-11-01")
    )
    given(box, M.meter("1", VerificationInterval={"book": 16, "code": "4"}))

    given(box, M.meter("1", InstallationDate=CLEAR))

    passport = box.gis.held("meter")[0].data["BasicChatacteristicts"]
    assert passport.keys() & STAFF.keys() == {"FirstVerificationDate"}


@pytest.mark.parametrize("stored", [0, 1])
def test_a_clearing_in_doubt_is_accepted_only_once_the_field_is_gone(box, stored):
    given(box, M.meter("1", InstallationDate="2019-01-20"))
    box.fault("crash", on=METERS, stored=stored)

    (item,) = given(box, M.meter("1", InstallationDate=CLEAR))

    assert held(box, "InstallationDate") == []
    assert item.outcome().basis == ("read-back" if stored else "result")


def test_a_clearing_that_readings_rule_out_is_rejected_and_one_of_nothing_is_harmless(box):
    given(box, M.meter("1", InstallationDate="2019-01-20"), M.reading("1"))

    given(box, M.meter("1", InstallationDate="2019-01-20", FirstVerificationDate=CLEAR))
    (item,) = send(box, M.meter("1", InstallationDate=CLEAR))

    assert standing(item) == ("rejected", "result")
    assert held(box, "InstallationDate") == ["2019-01-20"]


def test_what_gis_can_never_clear_is_refused_at_submit(box):
    given(box, M.meter("1"))

    with pytest.raises(InvalidRecordError, match="FactorySealDate: cannot be cleared"):
        put(box, M.meter("1", FactorySealDate=CLEAR))
    with pytest.raises(InvalidRecordError, match="InstallationDate: cannot be cleared"):
        put(box, changed(UpdateAfterDevicesValues={"InstallationDate": CLEAR}))


def test_a_ratio_is_kept_and_a_tariff_is_not_lost_unasked(box):
    left_by_others(box, electric(MeteringValueT1=1, MeteringValueT2=2, TransformationRatio=40))

    (item,) = send(box, electric(MeteringValueT1=5))
    assert "MeteringValueT2" in item.outcome().reason
    given(box, electric(MeteringValueT1=5, MeteringValueT2=CLEAR))

    dial = box.gis.held("meter")[0].data["MunicipalResourceEnergy"]
    assert dial == {"MeteringValueT1": "5", "TransformationRatio": "40"}


@pytest.fixture
def two_tariffs(box):
    given(box, electric(MeteringValueT1=0, MeteringValueT2=0))
    left_by_others(box, electric_reading(MeteringValueT1=10, MeteringValueT2=20))


@pytest.mark.usefixtures("two_tariffs")
@pytest.mark.parametrize(("night", "kept"), [(None, ["20"]), (CLEAR, [])])
def test_a_corrected_reading_keeps_that_day_s_other_tariffs(box, night, kept):
    given(box, electric_reading(MeteringValueT1=11, MeteringValueT2=night))

    assert held(box, "MeteringValueT1", "reading") == ["11"]
    assert held(box, "MeteringValueT2", "reading") == kept


@pytest.mark.usefixtures("two_tariffs")
def test_another_day_s_reading_does_not_lose_a_tariff_unasked_nor_borrow_it(box):
    sent = len(box.gis.sends(READINGS))

    (item,) = send(box, electric_reading("2026-12-25", MeteringValueT1=11))

    assert "MeteringValueT2" in item.outcome().reason
    assert len(box.gis.sends(READINGS)) == sent


@pytest.mark.parametrize(
    ("answer", "numbers"), [("same", ["C1006"]), ("new", ["\u04211006", "C1006"])]
)
def test_a_serial_number_with_a_cyrillic_letter_is_a_question(box, answer, numbers):
    left_by_others(box, M.meter("1", MeteringDeviceNumber="\u04211006", **STAFF))
    (theirs,) = box.gis.held("meter")
    box.gis.portal.enter_reading(theirs.guid, "5")

    meter, reading = send(box, M.meter("1", MeteringDeviceNumber="C1006"), M.reading("1"))
    assert f"{theirs.guid}, which may be the same thing typed in another" in meter.outcome().reason
    assert (reading.outcome().status, len(box.gis.sends(METERS))) == ("pending", 1)

    getattr(box.relay.operator("anna"), f"resolve_{answer}")(meter.key)
    box.relay.run_until_idle()

    assert [each.number for each in box.gis.held("meter")] == numbers
    assert box.gis.held("reading")[-1].parent == meter.outcome().gis_id
    assert "InstallationDate" in theirs.data["BasicChatacteristicts"]


def test_a_like_serial_number_in_another_flat_is_no_question(box):
    left_by_others(box, M.meter("2", MeteringDeviceNumber="\u04211006"))

    given(box, M.meter("1", MeteringDeviceNumber="C1006"))

    assert len(box.gis.held("meter")) == 2
