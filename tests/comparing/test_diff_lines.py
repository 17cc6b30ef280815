"""What a diff says of a file's oddities, and how it names rows."""

import io

from openpyxl import load_workbook

from gisrelay.simulations.month import READINGS, by_number
from tests.comparing.pulling import another_program
from tests.comparing.support import diff, settle
from tests.month.support import M, given, parents
from tests.support import account


def test_a_key_that_comes_again_with_other_data_is_named(box):
    box.type_in(account(1))
    assert diff(box, [account(1), account(1)]).is_clean
    (gap,) = diff(box, [account(1, TotalSquare="9"), account(1)]).gaps
    assert (gap.key, str(gap.reason)[:30]) == ("1", "record 2: the key comes again ")


def test_flats_are_shown_by_number_whoever_placed_them(box):
    with another_program(box):
        given(box, M.building(), M.flat("1"), M.account("1"))
    given(box, M.flat("2"))
    settle(box)
    moved = by_number(M.account("2", AccountNumber="1").record)
    found = diff(box, [moved])
    found.write(file := io.BytesIO())

    one, two = (each.guid for each in box.gis.held("premises"))
    ((field,),) = (line.fields for line in found.lines)
    assert (field.ours, found.readable(field.gis)) == (two, f"flat 1 ({one[:8]}…)")
    assert load_workbook(file)["Сверка"]["G2"].value == f"помещение 2 ({two[:8]}…)"


def test_a_reading_names_its_meter_at_no_further_call(box):
    with another_program(box):
        given(box, *parents("1", up_to="bill"))
    before = len(box.gis.requests)
    found = diff(box, None, READINGS, period="2026-12")

    assert "of meter M-1 (" in found.readable(found.lines[0].label)
    asked = [each.operation for each in box.gis.requests[before:] if each.operation != "getState"]
    assert asked == ["exportMeteringDeviceData", "exportMeteringDeviceHistory"]
