"""A meter is replaced, renamed or lacks a date, and no reading or meter is lost over it."""

import pytest

from gisrelay import InvalidRecordError
from gisrelay.domain.recipes.metering import meter_updates
from gisrelay.simulations.fake_gis.variants import Variant
from gisrelay.simulations.month import METERS, Month
from tests.month.support import M, altered, given, parents, put, send
from tests.support import HOUSE, ORG, OTHER_ORG, made_up, standing

NEW = M.meter("1", MeteringDeviceNumber="N")
UNDATED = {"FactorySealDate": None, "CommissioningDate": None}
COLLECTIVE = {"ResidentialPremiseDevice": None, "CollectiveDevice": {}}


@pytest.fixture
def box(box):
    given(box, *parents("1", up_to="meter"))
    return box


def numbers(box):
    return [each.number for each in box.gis.held("meter")]


def readings(box):
    return [(each.parent, each.data["MeteringValue"]) for each in box.gis.held("reading")]


def starting_at(value, **fields):
    meter = M.meter("1", **fields)
    (dial,) = meter.record["data"]["DeviceDataToCreate"]["MunicipalResourceNotEnergy"]
    dial["MeteringValue"] = value
    return meter


def base_value(box):
    return box.gis.held("meter")[0].data["MunicipalResourceNotEnergy"]["MeteringValue"]


def test_a_new_meter_s_reading_does_not_replace_the_old_meter_s_unsent_one(box):
    (old,) = given(box, M.meter("1"))
    *_, new = put(box, M.reading("1", 99), M.archiving("1"), NEW)

    with pytest.raises(InvalidRecordError, match="key: belongs to a reading of another meter"):
        put(box, M.reading("1", 1))
    box.relay.run_until_idle()
    given(box, M.reading("1", 1))

    assert readings(box) == [(old.outcome().gis_id, "99"), (new.outcome().gis_id, "1")]


def test_nor_does_a_reading_that_names_the_new_meter_by_its_own_id(box):
    first, second = (
        altered(M.reading("1"), data={"MeteringDeviceRootGUID": made_up(n)}) for n in (1, 2)
    )
    put(box, first)

    with pytest.raises(InvalidRecordError, match="a reading of another meter"):
        put(box, second)


def test_an_unsent_reading_can_be_corrected_and_so_can_a_mistyped_reference(box):
    given(box, M.meter("1"), M.archiving("1"), NEW)
    mistyped = altered(M.reading("1", 5), data={"MeteringDeviceRootGUID": {"ref": "metre 1"}})

    send(box, mistyped, M.reading("1", 6), M.archiving("1"), NEW, M.reading("1", 7))

    assert [value for _, value in readings(box)] == ["7"]


@pytest.mark.parametrize("hand_over", [put, given], ids=["unsent", "accepted"])
def test_a_new_serial_number_is_refused_for_a_meter_with_readings(box, hand_over):
    given(box, M.meter("1"))
    hand_over(box, Month(ORG, HOUSE, 2019, 3).reading("1"))

    with pytest.raises(InvalidRecordError, match=r"ArchiveDevice.*typing mistake.*UpdateAfter"):
        put(box, NEW)


def test_a_typing_mistake_is_corrected_as_the_refusal_says(box):
    given(box, M.meter("1"), M.reading("1"))
    correction = {"UpdateAfterDevicesValues": {"MeteringDeviceNumber": "N"}}

    given(box, altered(M.archiving("1"), data={"DeviceDataToUpdate": correction}))
    given(box, NEW)

    assert numbers(box) == ["N"]


def test_readings_that_only_gis_knows_of_keep_the_serial_number_too(box):
    (meter,) = given(box, M.meter("1"))
    box.gis.portal.enter_reading(meter.outcome().gis_id, "5")

    (item,) = send(box, NEW)

    assert (standing(item), numbers(box)) == (("rejected", "result"), ["M-1"])


def test_a_meter_is_renamed_before_its_readings_and_respelt_after_them(box):
    given(box, M.meter("1"))
    given(box, M.meter("1", MeteringDeviceNumber="7"))
    given(box, M.reading("1"))

    given(box, M.meter("1", MeteringDeviceNumber="007"))

    assert numbers(box) == ["007"]


@pytest.mark.parametrize("field", UNDATED)
def test_a_new_meter_is_refused_without_a_date_that_gis_requires(box, field):
    with pytest.raises(InvalidRecordError, match=f"{field}: is required by GIS"):
        put(box, M.meter("1", **{field: None}))

    given(box, M.meter("1"), M.archiving("1"))
    with pytest.raises(InvalidRecordError, match=f"{field}: is required by GIS"):
        put(box, M.meter("1", **{field: None}))


def test_a_collective_meter_needs_no_date_of_commissioning(box):
    given(box, M.meter("1", CommissioningDate=None, **COLLECTIVE))

    assert numbers(box) == ["M-1"]


@pytest.mark.parametrize(
    "variants", [(), (Variant.METERS_SHOW_LAST_READINGS,)], ids=["base", "last"]
)
class TestWhateverValuesTheExportShows:
    @pytest.fixture(autouse=True)
    def read_meter(self, box, variants):
        box.gis.variants.update(variants)
        given(box, starting_at(0), M.reading("1", "12.5"))

    def test_a_base_value_that_equals_the_last_reading_is_sent(self, box):
        given(box, starting_at("12.5"))

        assert base_value(box) == "12.5"

    def test_so_it_is_by_a_key_that_takes_the_meter_over(self, box):
        box.relay.operator("anna").erase(operation=METERS)

        given(box, starting_at("12.5"))

        assert base_value(box) == "12.5"

    @pytest.mark.parametrize("stored", [0, 1])
    @pytest.mark.parametrize("model", ["СВ-15", "СВ-20"])
    def test_a_doubt_settles_by_itself(self, box, stored, model):
        box.fault("crash", on=METERS, stored=stored)

        given(box, starting_at("12.5", MeteringDeviceModel=model))

        assert base_value(box) == "12.5"


def test_another_organisation_s_collective_meter_is_never_taken_over(box):
    theirs = box.gis.portal.install_meter(OTHER_ORG, HOUSE)
    ours = M.meter("1", MeteringDeviceNumber=theirs.number, **COLLECTIVE)
    record = {"org": ORG, "key": "theirs", "context": {"FIASHouseGuid": HOUSE}}
    named = record | {"data": {"MeteringDeviceRootGUID": theirs.guid}}

    (adoption,) = box.relay.submit_many(METERS, [named], adopt=True).items
    (item,) = given(box, ours)

    assert adoption.outcome().status == "rejected"
    assert item.outcome().gis_id != theirs.guid
    assert len(theirs.writes) == 1


def test_a_remote_system_s_name_that_gis_ignores_is_not_looked_for(make_box, newest):
    box = make_box(schemas=newest)
    given(box, *parents("1", up_to="meter"))
    box.fault("crash", on=METERS, stored=1)

    (item,) = given(box, M.meter("1", RemoteMeteringInfo="АСКУЭ"))

    assert standing(item) == ("accepted", "read-back")
    assert "RemoteMeteringInfo" not in box.gis.held("meter")[0].data["BasicChatacteristicts"]


def test_the_digests_that_a_stored_snapshot_holds_keep_their_spelling():
    dial = {"MunicipalResource": {"Code": "1"}, "MeteringValue": "0", "Unit": "112"}
    flat = {"Kind": "CollectiveDevice", "MunicipalResourceNotEnergy": [dial]}
    stored = {
        "Kind": "0ed1d17ed1c7",
        "MunicipalResourceNotEnergy": "447f664eb9a7",
        "OtherHouses": "4f53cda18c2b",
        "Unit of 1": "3a4e5c4b2162",
    }

    assert meter_updates.digests(flat).items() >= stored.items()
