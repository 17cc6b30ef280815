"""Readings stay with their meter when its key or its serial number passes to another."""

import pytest

from gisrelay import InvalidRecordError
from gisrelay.simulations.month import READINGS
from tests.comparing.pulling import another_program
from tests.comparing.support import diff, drifted, retype, settle
from tests.month.support import M, altered, given, parents, put
from tests.support import DAY


def reading(key, value="12.5", serial="M-1"):
    by_serial = {"MeteringDeviceRootGUID": {"serial": serial}}
    return altered(M.reading("1", value), key=key, data=by_serial)


def values(box):
    """The readings that GIS holds of each meter, oldest meter first."""
    held = box.gis.held("reading")
    return [
        [float(each.data["MeteringValue"]) for each in held if each.parent == meter.guid]
        for meter in box.gis.held("meter")
    ]


@pytest.fixture(params=[M.reading("1"), reading("last")], ids=["by key", "by serial"])
def last(request, box):
    """An accepted reading, whose meter has since been replaced by one of the same serial."""
    given(box, *parents("1", up_to="reading"), request.param)
    given(box, M.archiving("1"), M.meter("1"))
    settle(box)
    return request.param


def test_force_does_not_copy_a_reading_to_the_successor(box, last):
    assert diff(box, [last.record], READINGS).is_clean
    box.relay.submit_many(READINGS, [last.record], force=True)
    box.relay.run_until_idle()
    assert values(box) == [[12.5], []]


def test_repair_does_not_copy_a_reading_to_the_successor(box, last):
    retype(box.gis.held("reading")[0], "MeteringValue", "20")
    diff(box, None, READINGS)
    assert drifted(box)
    for action in (box.relay.operator("anna").repair, box.relay.operator("anna").retry):
        action(org=M.org, operation=READINGS)
        box.relay.run_until_idle()
        assert values(box)[1] == []


@pytest.mark.parametrize("key", ["meter 1", "its successor"])
def test_two_meters_of_one_serial_each_get_their_reading_of_the_month(box, key):
    given(box, *parents("1", up_to="reading"))
    successor = altered(M.meter("1"), key=key)
    put(box, reading("last"), M.archiving("1"))
    if key != "meter 1":
        box.relay.run_until_idle()
    given(box, successor, reading("first", "0.5"))
    assert values(box) == [[12.5], [0.5]]


def test_so_do_two_meters_that_staff_placed(box):
    with another_program(box):
        given(box, *parents("1", up_to="reading"))
    given(box, reading("last"))
    with another_program(box):
        given(box, M.flat("1"), M.account("1"), M.meter("1"))
        given(box, M.archiving("1"), M.meter("1"))
    box.advance(DAY)
    given(box, reading("first", "0.5"))
    assert values(box) == [[12.5], [0.5]]


def test_a_second_key_for_one_meters_reading_is_still_refused(box):
    given(box, *parents("1", up_to="reading"), reading("one"))
    with pytest.raises(InvalidRecordError, match="belongs to the record with key 'one'"):
        put(box, reading("another"))


def test_the_successors_reading_does_not_displace_an_unsent_one_of_the_same_serial(box):
    given(box, *parents("1", up_to="reading"))
    put(box, reading("month"), M.archiving("1"), M.meter("1"))
    with pytest.raises(InvalidRecordError, match="reading of another meter"):
        put(box, reading("month", "0.5"))
    box.relay.run_until_idle()
    assert values(box) == [[12.5], []]


def test_a_mistyped_serial_is_mended_once_gis_is_seen_to_lack_it(box):
    given(box, *parents("1", up_to="reading"))
    (mistyped,) = put(box, reading("month", serial="M-11"))
    with pytest.raises(InvalidRecordError, match="reading of another meter"):
        put(box, reading("month"))
    box.run_for(60)
    assert mistyped.outcome().status == "pending"

    given(box, reading("month"))

    assert values(box) == [[12.5]]
