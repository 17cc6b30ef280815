"""Drift and repair after a partial update."""

import pytest

from gisrelay.simulations.month import HOUSES, METERS, Entry
from tests.comparing.pulling import part
from tests.comparing.support import diff, drifted, retype, settle, states
from tests.month.support import M, given, parents, put

BASICS = "BasicChatacteristicts"


def of_meter(**fields):
    data = {"DeviceDataToUpdate": {"UpdateAfterDevicesValues": fields}}
    return Entry(METERS, M.meter("1").record | {"data": data})


def of_flat(**fields):
    data = {"PremisesNum": "1", "HasNoEntrance": True} | fields
    return part("flat 1", "ResidentialPremisesToUpdate", data)


def repair(box, key):
    box.relay.operator("anna").repair(key)
    box.relay.run_until_idle()
    settle(box)


def test_a_meters_earlier_fields_are_watched_and_repaired(make_box, official):
    box = make_box(schemas=official)
    last = of_meter(InstallationDate="2019-01-01")
    given(box, *parents("1", up_to="bill"))
    given(box, of_meter(MeteringDeviceModel="СВ-20"), last)
    settle(box)
    assert diff(box, None, METERS).is_clean

    for stamp in ("Бетар", "Норма"):
        retype(box.gis.held("meter")[0], "MeteringDeviceStamp", stamp)
        assert states(diff(box, None, METERS)) == {"meter 1": "differs"}
        assert drifted(box) == {"meter 1": {"MeteringDeviceStamp": ("СВ", stamp)}}
        repair(box, "meter 1")

    (held,) = (each.data[BASICS] for each in box.gis.held("meter"))
    assert (held["MeteringDeviceStamp"], held["MeteringDeviceModel"]) == ("СВ", "СВ-20")
    assert diff(box, None, METERS).is_clean
    assert not put(box, last)[0].new
    assert box.relay.audit.verify().ok
    assert box.relay.audit.export("meter 1")


def test_a_flats_earlier_fields_are_watched_and_repaired(make_box, newest):
    box = make_box(schemas=newest)
    given(box, M.building(), M.flat("1"), of_flat(GrossArea="30"))
    settle(box)
    retype(box.gis.held("premises")[0], "TotalArea", "50")
    diff(box, None, HOUSES)
    assert drifted(box) == {"flat 1": {"TotalArea": ("45.5", "50")}}

    repair(box, "flat 1")

    held = box.gis.held("premises")[0].data
    assert (float(held["TotalArea"]), float(held["GrossArea"])) == (45.5, 30)
    assert diff(box, None, HOUSES).is_clean


@pytest.mark.parametrize("change", [{"GrossArea": {"clear": True}}, {"NoGrossArea": True}])
def test_what_an_amendment_took_away_is_no_drift(make_box, newest, change):
    box = make_box(schemas=newest)
    given(box, M.building(), M.flat("1", GrossArea="30"), of_flat(**change))
    settle(box)
    assert diff(box, None, HOUSES).is_clean
    given(box, of_flat(TotalArea="46"))
    settle(box)
    assert diff(box, None, HOUSES).is_clean
    assert not drifted(box)


def test_the_fields_of_a_replaced_meter_are_not_expected_of_its_successor(box):
    given(box, *parents("1", up_to="meter"), M.meter("1", InstallationDate="2019-01-01"))
    given(box, M.archiving("1"), M.meter("1", MeteringDeviceNumber="M-2"))
    given(box, of_meter(MeteringDeviceModel="СВ-20"))
    settle(box)
    assert diff(box, None, METERS).is_clean
