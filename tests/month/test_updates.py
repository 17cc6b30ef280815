"""A change to a house or a meter reaches GIS whole, and changes nothing else."""

import pytest

from gisrelay import InvalidRecordError
from gisrelay.simulations.month import HOUSES, METERS, Entry
from tests.month.support import M, altered, given, parents, put, send, texts
from tests.support import DAY, HOUSE, ORG, made_up, standing

ANNULLED = {"AnnulmentReason": {"book": 330, "code": "1"}}


def device(entry):
    return entry.record["data"]["DeviceDataToCreate"]


def with_dials(**values):
    meter, codes = M.meter("1"), {"cold": "1", "hot": "2"}
    device(meter)["MunicipalResourceNotEnergy"] = [
        {"MunicipalResource": {"book": 2, "code": codes[name]}, "MeteringValue": value}
        for name, value in values.items()
    ]
    return meter


def in_flats(*numbers):
    meter = M.meter("1")
    place = device(meter)["BasicChatacteristicts"]["ResidentialPremiseDevice"]
    place["PremiseGUID"] = [{"ref": f"flat {number}"} for number in numbers]
    return meter


def held(box, name, kind="meter"):
    return [each.text for each in box.gis.held(kind)[0].element.iter(f"{{*}}{name}")]


@pytest.mark.parametrize(
    ("context", "kept"), [({}, ["1970"]), ({"InheritMissingValues": False}, [])]
)
def test_an_update_of_the_house_keeps_what_it_leaves_out(make_box, newest, context, kept):
    box = make_box(schemas=newest)
    (house,) = given(box, M.building())
    data = {"BasicCharacteristicts": {"FIASHouseGuid": HOUSE, "FloorCount": 6}}
    context = {"element": "ApartmentHouseToUpdate"} | context

    given(box, Entry(HOUSES, {"org": ORG, "key": house.key, "context": context, "data": data}))

    assert (held(box, "FloorCount", "house"), held(box, "UsedYear", "house")) == (["6"], kept)


def test_a_flat_looks_again_for_a_house_that_gis_kept_failing_to_export(box):
    given(box, M.building())
    box.relay.operator("anna").erase(operation=HOUSES)
    box.fault("crash", on="exportHouseData", codes=("INT002000",), times=3)
    (flat,) = send(box, M.flat("1"))
    assert "which GIS does not show" in flat.outcome().reason

    box.run_for(DAY)

    assert flat.outcome().status == "accepted"


def test_looking_for_a_house_ends_and_its_acceptance_still_brings_the_flats_at_once(box):
    (old,) = send(box, M.flat("1"))
    box.run_for(35 * DAY)
    calls = len(box.gis.requests)
    box.run_for(35 * DAY)
    assert len(box.gis.requests) == calls
    (new,) = send(box, M.flat("2"))

    given(box, M.building())

    assert [each.outcome().status for each in (old, new)] == ["accepted"] * 2
    assert box.relay.audit.verify().ok


def test_a_flat_can_be_annulled_after_its_entrance(box):
    given(box, M.building(), M.entrance("1"), M.flat("1", EntranceNum="1"))
    given(box, altered(M.entrance("1", **ANNULLED), context={"element": "EntranceToUpdate"}))
    flat = M.flat("1", EntranceNum="1", **ANNULLED)

    (item,) = send(box, altered(flat, context={"element": "ResidentialPremisesToUpdate"}))

    assert standing(item) == ("accepted", "result")


def test_each_building_of_a_grouping_house_numbers_its_own_flats(make_box, newest):
    box = make_box(schemas=newest)
    given(box, M.building(), M.flat("1", FIASChildHouseGuid=made_up(1)))

    given(box, altered(M.flat("1", FIASChildHouseGuid=made_up(2)), key="other flat 1"))

    assert len(box.gis.held("premises")) == 2


def test_a_meter_with_readings_can_leave_one_of_its_flats(box):
    given(box, *parents("1", "2", up_to="meter"), in_flats("1", "2"), M.reading("1"))

    given(box, in_flats("1"))

    assert len(held(box, "PremiseGUID")) == 1


def test_a_resource_that_is_taken_away_goes(box):
    given(box, *parents("1", up_to="meter"), with_dials(cold=1, hot=2))

    given(box, with_dials(cold=1))

    assert held(box, "MeteringValue") == ["1"]


def test_base_values_can_be_swapped_even_after_readings(box):
    given(box, *parents("1", up_to="meter"), with_dials(cold=1, hot=2), M.reading("1"))

    given(box, with_dials(cold=2, hot=1))

    assert held(box, "MeteringValue") == ["2", "1"]


def test_a_flag_that_turns_false_is_sent(make_box, official):
    box = make_box(schemas=official)
    given(box, *parents("1", up_to="meter"), M.meter("1", ConsumedVolume=True))

    given(box, M.meter("1", ConsumedVolume=False))

    assert held(box, "ConsumedVolume") == ["false"]


def test_every_update_repeats_the_links_and_the_sensors(make_box, newest):
    box = make_box(schemas=newest)
    *_, other = given(box, *parents("2", up_to="reading"))
    collective = {"TemperatureSensingElementInfo": "at the inlet"}
    for model in "AB":
        meter = M.meter(
            "1",
            MeteringDeviceModel=model,
            ResidentialPremiseDevice=None,
            CollectiveDevice=collective,
        )
        link = {"InstallationPlace": "in", "LinkedMeteringDeviceVersionGUID": [{"ref": other.key}]}
        device(meter).update(NotLinkedWithMetering=None, LinkedWithMetering=link)
        given(box, meter)

    update = box.gis.sends(METERS)[-1]
    assert texts(update, "TemperatureSensorInformation") == ["at the inlet"]
    assert texts(update, "InstallationPlace") == ["in"]


def test_an_incomplete_meter_is_refused_by_its_field(make_box, newest):
    box = make_box(schemas=newest)
    nameless = {"AccountGUID": [HOUSE], "PremiseInfo": [{"PremiseNo": "1"}]}

    with pytest.raises(InvalidRecordError, match="PremiseGUID: is required"):
        put(box, M.meter("1", ResidentialPremiseDevice=nameless))
    with pytest.raises(InvalidRecordError, match=r"data\.DeviceDataToUpdate"):
        put(box, altered(M.archiving("1"), data={"DeviceDataToUpdate": {}}))
