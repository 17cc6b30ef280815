"""An ending waits for the records before it, however they name its row."""

import pytest

from gisrelay.simulations.fake_gis.kinds.houses import unique_number
from gisrelay.simulations.fake_gis.kinds.meters import gis_number
from gisrelay.simulations.fake_gis.variants import Variant
from gisrelay.simulations.month import ACCOUNTS, BILLS, READINGS
from gisrelay.simulations.services import Services
from tests.comparing.pulling import another_program
from tests.month.support import M, altered, codes, given, parents, send
from tests.month.test_numbers import linked_meter, parents_of
from tests.month.test_services import WATER, water_bill
from tests.month.test_unique_numbers import account_in, room
from tests.support import HOUSE, ORG

ROOT, VERSION = "MeteringDeviceRootGUID", "MeteringDeviceVersionGUID"
WHOSE = pytest.mark.parametrize("is_ours", [True, False], ids=["ours", "staff's"])


def placed(box, *entries, is_ours):
    if is_ours:
        given(box, *entries)
        return
    with another_program(box):
        given(box, *entries)


def held_up(box, operation, *entries):
    """Submit while that import is paused. Return the statuses then, and once it is resumed."""
    operator = box.relay.operator("anna")
    operator.pause(org=ORG, house=HOUSE, operation=operation)
    items = send(box, *entries)
    meanwhile = [item.outcome().status for item in items]
    operator.resume()
    box.relay.run_until_idle()
    return meanwhile, [item.outcome().status for item in items]


def reading(number, field=ROOT, key="last"):
    return altered(M.reading("1"), key=key, data={ROOT: None} | {field: {"number": number}})


def annulment(entry):
    data = {"Square": None, "AnnulmentReason": {"book": 330, "code": "1"}}
    return altered(entry, data=data, context={"element": "LivingRoomToUpdate"})


@WHOSE
@pytest.mark.parametrize("field", [ROOT, VERSION])
def test_an_archiving_waits_for_a_reading_by_gis_s_number(make_box, newest, field, is_ours):
    box = make_box(schemas=newest)
    box.gis.variants.add(Variant.REFUSES_LATE_READINGS)
    placed(box, *parents("1", up_to="reading"), is_ours=is_ours)
    (old,) = box.gis.held("meter")
    archiving = altered(M.archiving("1"), context={ROOT: {"number": gis_number(old)}})
    archiving = M.archiving("1") if is_ours else archiving

    statuses = held_up(box, READINGS, reading(gis_number(old), field), archiving)

    assert statuses == (["pending"] * 2, ["accepted"] * 2)
    assert parents_of(box, "reading") == [old.guid]


@pytest.mark.parametrize("is_strict", [False, True])
def test_a_later_reading_by_the_old_number_never_goes_to_the_successor(box, is_strict):
    box.gis.variants.update([Variant.REFUSES_LATE_READINGS] * is_strict)
    given(
        box, *parents("1", up_to="reading"), M.archiving("1"), M.meter("1", MeteringDeviceModel="2")
    )
    old, new = box.gis.held("meter")

    late, first = send(box, reading(gis_number(old)), reading(gis_number(new), key="first"))

    assert (codes(late), first.outcome().status) == (["SRV999202"] * is_strict, "accepted")
    assert sorted(parents_of(box, "reading")) == sorted([new.guid, *[old.guid] * (not is_strict)])


def test_a_meter_that_is_linked_by_gis_s_number_gets_the_version_before_the_archiving(
    make_box, newest
):
    box = make_box(schemas=newest)
    given(box, *parents("1", up_to="reading"))
    (old,) = box.gis.held("meter")
    version, linked = old.data[VERSION], linked_meter("B")
    link = linked.record["data"]["DeviceDataToCreate"]["LinkedWithMetering"]
    link[f"Linked{VERSION}"] = [{"number": gis_number(old)}]

    given(box, linked, M.archiving("1"))

    assert box.gis.held("meter")[1].data["LinkedWithMetering"][f"Linked{VERSION}"] == version


@WHOSE
@pytest.mark.parametrize("way", ["room", "number"])
def test_only_the_annulment_of_its_own_room_waits_for_an_account(box, way, is_ours):
    rooms = [room("1", {"flat": flat}) for flat in "12"]
    placed(box, *parents("1", "2", up_to="account"), is_ours=is_ours)
    for each in rooms:
        placed(box, each, is_ours=is_ours)
    number = unique_number(box.gis.held("room")[0])
    named = {"number": number} if way == "number" else {"flat": "1", "room": "1"}

    statuses = held_up(box, ACCOUNTS, account_in("LivingRoomGUID", named), *map(annulment, rooms))

    assert statuses == (["pending", "pending", "accepted"], ["accepted"] * 3)


def test_a_room_s_annulment_waits_although_the_export_does_not_show_the_room_yet(box):
    given(box, *parents("1", up_to="account"))
    box.gis.assumptions.export_lag_seconds = 200
    given(box, chamber := room("1", {"ref": "flat 1"}))
    account = account_in("LivingRoomGUID", {"flat": "1", "room": "1"})

    assert held_up(box, ACCOUNTS, account, annulment(chamber)) == (
        ["pending"] * 2,
        ["accepted"] * 2,
    )


NAME = WATER.record["data"]["MainMunicipalServiceName"]


@pytest.mark.parametrize(
    "service", [{"service": NAME.upper()}, {"book": 51, "name": NAME}, {"book": 51, "code": "4"}]
)
def test_a_service_s_deletion_waits_for_an_earlier_bill_and_not_for_a_later_one(box, service):
    given(box, *parents("1", "2", up_to="meter"), WATER)
    entries = water_bill(service), Services(ORG).deletion(WATER), water_bill(service, "2")

    meanwhile, in_the_end = held_up(box, BILLS, *entries)

    assert (meanwhile, in_the_end) == (["pending"] * 3, ["accepted", "accepted", "rejected"])
