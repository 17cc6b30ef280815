"""What a diff says of a file's oddities, and how it names rows."""

import io

from openpyxl import load_workbook

from gisrelay.simulations.month import HOUSES, METERS, READINGS, by_number
from tests.comparing.pulling import another_program
from tests.comparing.support import diff, settle, states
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


def test_a_second_key_for_one_row_is_neither_the_same_nor_new(box):
    box.type_in(account(1))
    found = diff(box, [account(1), account(1, key="x"), account(2), account(2, key="y")])
    assert states(found) == {"1": "same", "2": "only-ours"}
    assert [(gap.key, "same row as the key" in str(gap.reason)) for gap in found.gaps] == [
        ("x", True),
        ("y", True),
    ]


def test_an_ending_of_nothing_is_not_promised_a_new_row(box):
    given(box, M.building())
    (line,) = diff(box, [M.archiving("1").record], METERS).lines
    assert "would create none" in str(line.note)


def test_parts_of_a_house_are_told_apart_by_kind(box):
    with another_program(box):
        given(box, M.building(), M.entrance("1"), M.flat("1"))
    assert states(diff(box, None, HOUSES)).keys() == {"the house", "entrance 1", "flat 1"}
