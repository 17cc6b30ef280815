"""Readings from a file, all the way into the fake GIS."""

from datetime import date

import openpyxl
import pytest

from tests.month.support import given, parents
from tests.sheets.support import INPUTS, READINGS, delivered, news, records, submit, text_file
from tests.support import HOUSE, ORG, OTHER_HOUSE

BY_NUMBER = ["Номер ПУ в ГИС ЖКХ", "Ресурс", "Показание", "Дата"]
CYRILLIC, LATIN = "00АВ000007", "00AB000007"


def values_held(box):
    return sorted(
        [value for name, value in sorted(each.data.items()) if name.startswith("MeteringValue")]
        for each in box.gis.held("reading")
    )


def test_a_blank_a_dash_and_a_negative_reading_are_named_and_never_become_zero(box, tmp_path):
    given(box, *parents(*"12345", up_to="reading"))
    typed = ["12,5", "1\u00a0234,5", "", "-", "-3"]
    rows = [[f"meter {n}", each, "31.12.2026"] for n, each in enumerate(typed, start=1)]
    path = text_file(tmp_path, [["Счётчик", "Показания", "Дата"], *rows], encoding="cp1251")

    done = submit(box, path, READINGS)
    box.relay.run_until_idle()

    assert values_held(box) == [["12.5"], ["1234.5"]]
    assert list(map(str, done.refused)) == [
        "row 4: Показания: has no value",
        "row 5: Показания: has no value",
        "row 6: Показания: -3 is below zero",
    ]
    assert [item.new for item in submit(box, path, READINGS).items] == [False, False]


def test_the_number_of_our_own_meter_needs_no_house(box, tmp_path):
    meter = given(box, *parents("1", up_to="reading"))[-1]
    number = meter.outcome().ids["MeteringDeviceGISGKHNumber"]
    path = text_file(tmp_path, [BY_NUMBER, [number, "", "7", "20.12.2026"]])

    assert delivered(box, submit(box, path, READINGS)) == ["accepted"]


def test_a_row_may_name_one_meter_both_ways_but_not_two(box, tmp_path):
    meter = given(box, *parents("1", up_to="reading"))[-1]
    row = [meter.outcome().ids["MeteringDeviceGISGKHNumber"], "", "7", "20.12.2026"]
    rows = [[*BY_NUMBER, "Ключ ПУ"], [*row, "meter 1"], [*row, "meter 2"]]

    done = submit(box, text_file(tmp_path, rows), READINGS)

    assert (len(done.items), [each.number for each in done.refused]) == (1, [3])


def test_a_meter_that_only_gis_knows_is_found_by_its_exact_number_and_read_back(box, tmp_path):
    meter = box.gis.portal.install_meter(ORG, HOUSE, gis_number=CYRILLIC)
    rows = [[number, "ХВС", "7", "20.12.2026"] for number in (CYRILLIC, LATIN)]
    box.fault("crash", on=READINGS, stored=1)

    done = submit(box, text_file(tmp_path, [BY_NUMBER, *rows]), READINGS, house=HOUSE)

    assert delivered(box, done) == ["accepted", "rejected"]
    found, missing = (item.outcome() for item in done.items)
    assert found.basis == "read-back"
    assert f"no meter with the GIS number {LATIN}" in missing.errors[0].text
    assert f"нет прибора учёта с номером {LATIN}" in missing.errors[0].render("ru")
    assert [(each.parent, len(each.writes)) for each in box.gis.held("reading")] == [
        (meter.guid, 1)
    ]
    assert len(box.gis.sends("exportMeteringDeviceData")) == 1
    assert box.relay.audit.verify().ok


def test_a_meter_that_is_entered_later_is_found_on_retry(box, tmp_path):
    path = text_file(tmp_path, [BY_NUMBER, ["7", "Газ", "7", "20.12.2026"]])
    assert delivered(box, submit(box, path, READINGS, house=HOUSE)) == ["rejected"]

    box.gis.portal.install_meter(ORG, HOUSE, ["4"], gis_number="7")
    box.advance(600)
    box.relay.operator("Анна").retry(status="rejected")
    box.relay.run_until_idle()

    assert values_held(box) == [["7"]]


def test_a_house_that_is_not_ours_holds_up_no_other(box, tmp_path):
    box.gis.portal.install_meter(ORG, HOUSE, gis_number="7")
    box.gis.deny(ORG, OTHER_HOUSE)
    rows = [[n, "ХВС", "7", "20.12.2026", house] for n, house in (("8", OTHER_HOUSE), ("7", HOUSE))]

    done = submit(box, text_file(tmp_path, [[*BY_NUMBER, "ФИАС дома"], *rows]), READINGS)

    assert delivered(box, done)[1] == "accepted"


def test_an_unknown_meter_with_no_house_says_how_to_give_one(box, tmp_path):
    path = text_file(tmp_path, [BY_NUMBER, ["7", "Газ", "7", "20.12.2026"]])

    assert "give --house" in str(submit(box, path, READINGS).refused[0])


@pytest.mark.parametrize("kind", ["individual", "public"])
def test_the_portals_workbook_is_taken_as_it_is(make_box, shared, newest, tmp_path, kind):
    box = make_box(schemas=newest, names={"houses": {"ул. Мира, д. 1": HOUSE}})
    install = box.gis.portal.install_meter
    install(ORG, HOUSE, gis_number=CYRILLIC)
    install(ORG, HOUSE, ["3"], gis_number="002")
    install(ORG, HOUSE, ["5"], gis_number="003", as_volume=True)
    book = openpyxl.load_workbook(shared / f"workbooks/meters_readings_{kind}_13_1_3_1.xlsx")
    period, taken = date(2026, 11, 1), date(2026, 12, 2)
    for row in (
        [CYRILLIC, "Холодная вода", period, "12,5", None, None, taken, "нет"],
        ["002", "Электрическая энергия", period, "100", "50.5", None, taken],
        ["003", "Тепловая энергия", period, "3", None, None, taken, "да", "OK"],
    ):
        book.worksheets[0].append(["Ул. Мира д.1", *row])
    book.save(tmp_path / "filled.xlsx")

    done = submit(box, tmp_path / "filled.xlsx", READINGS)

    assert (delivered(box, done), done.notes) == (["accepted"] * 3, [])
    assert values_held(box) == [["100", "50.5"], ["12.5"], ["3"]]
    assert done.items[0].key == f"№{CYRILLIC}/1/2026-11"
    assert news(submit(box, tmp_path / "filled.xlsx", READINGS)) == [False] * 3


def test_a_meter_that_is_no_key_of_ours_is_the_house_s_meter_with_that_serial(box):
    meter = box.gis.portal.install_meter(ORG, HOUSE, serial="M-1")

    done = submit(box, INPUTS / "meter-by-factory-number.csv", None, house=HOUSE)

    assert delivered(box, done) == ["accepted"]
    assert [each.parent for each in box.gis.held("reading")] == [meter.guid]


def test_the_serial_of_a_meter_that_we_placed_tells_its_house(box):
    given(box, *parents("1", up_to="reading"))

    assert delivered(box, submit(box, INPUTS / "meter-by-factory-number.csv", None)) == ["accepted"]


def test_the_portal_s_periods_are_read_as_excel_shows_them(box):
    found = records(box, INPUTS / "portal-readings-13.csv", None, house=HOUSE)

    assert [each["key"] for each in found] == ["№0000000017/1/2026-12", "№0000000018/3/2026-11"]


def test_so_is_the_portal_s_older_release(box, shared, tmp_path):
    name, row = "meters_readings_individual_11_0_0_1.xlsx", ["", "017", "Электрическая энергия"]
    book = openpyxl.load_workbook(shared / "workbooks" / name, read_only=True, keep_links=False)
    header = next(book.worksheets[0].values)
    book.close()

    path = text_file(tmp_path, [header, [*row, "3", "2", "1", "20.12.2026"]])
    (record,) = records(box, path, None, house=HOUSE)

    assert list(record["data"]["ElectricDeviceValue"]["CurrentValue"].values())[1:] == [
        "3",
        "2",
        "1",
    ]
    assert records(box, shared / "workbooks" / name, None) == []
