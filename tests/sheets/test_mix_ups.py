"""Files whose rows could go to another house, in part, or as something that they are not."""

import openpyxl
import pytest

from gisrelay import SheetError
from gisrelay.domain.directory.names import without_premises
from tests.sheets.support import (
    READINGS,
    lines_file,
    news,
    portal_workbook,
    records,
    submit,
    workbook,
    written_back,
)
from tests.support import HOUSE, OTHER_HOUSE

FOREST, RIVER = "ул. Лесная, д. 1", "ул. Речная, д. 2"
A_METER = (
    "Заводской номер;Квартира;Номер ЛС;Ресурс;Базовое показание;Дата опломбирования;Дата ввода",
    "007123;12;4001;ХВС;0;01.02.2020;01.03.2020",
)


@pytest.fixture
def read(box, tmp_path):
    return lambda *lines, **options: records(box, lines_file(tmp_path, *lines), None, **options)


def house_of(record):
    return record["context"]["FIASHouseGuid"]


@pytest.mark.parametrize("given", [{"house": HOUSE}, {"values": {"ФИАС дома": HOUSE}}])
def test_a_file_s_house_never_stands_for_two_addresses(box, tmp_path, given):
    path = lines_file(tmp_path, "Адрес;Квартира;Площадь", f"{FOREST};1;45", f"{RIVER};2;50")

    done = submit(box, path, None, **given)

    assert ["cannot stand for both" in str(each) for each in done.refused] == [True, True]
    assert submit(box, written_back(done, tmp_path / "back.csv"), None).items == []


@pytest.mark.parametrize("flat", ["", ", кв. 12", ", пом. 1Н", ", 12", "-12а", " 12"])
def test_an_address_is_its_house_s_whatever_flat_follows(flat):
    assert without_premises(FOREST + flat) == without_premises(FOREST)


@pytest.mark.parametrize("more", ["2", "А", "/2", ", корп. 2", " к2"])
def test_a_letter_or_a_building_makes_an_address_another_house_s(more):
    assert without_premises(FOREST + more) != without_premises(FOREST)


def test_a_file_s_house_serves_one_house_s_flats_and_meters_that_gis_has_numbered(read):
    flats = read("Адрес;Номер ЛС;Тип ЛС", *(f"{FOREST}, кв. {n};{n};УО" for n in "12"), house=HOUSE)
    readings = read(
        "Адрес;Номер ПУ в ГИС ЖКХ;Ресурс;Показание;Дата",
        *(f"{each};{n};ХВС;5;20.12.2026" for n, each in enumerate([FOREST, RIVER], start=1)),
        house=HOUSE,
    )

    assert list(map(house_of, [*flats, *readings])) == [HOUSE] * 4


def test_a_reading_never_goes_to_another_house_s_meter_with_its_serial_number(box, read, tmp_path):
    (meter,) = submit(box, lines_file(tmp_path, *A_METER), None, house=OTHER_HOUSE).items

    def reading(name, address="", **options):
        header = "Адрес;Счетчик;Ресурс;Показание;Дата"
        return read(header, f"{address};{name};ХВС;5;20.12.2026", **options)[0]

    assert house_of(reading("007123", house=HOUSE)) == HOUSE
    assert reading("007123", FOREST).startswith("Адрес: ")
    assert house_of(reading("007123")) == OTHER_HOUSE
    assert house_of(reading(meter.key, house=HOUSE)) == OTHER_HOUSE


def test_a_list_of_addresses_and_guids_names_the_houses_for_later_files(box, read, tmp_path):
    path = lines_file(tmp_path, "Адрес;ФИАС", f"{FOREST};{HOUSE}", f"{RIVER};{OTHER_HOUSE}")

    assert news(submit(box, path, None)) == [True, True]
    assert house_of(*read("Адрес;Квартира", f"{RIVER};1")) == OTHER_HOUSE


def test_a_title_that_names_the_house_is_no_list_of_houses(read):
    title = (f"Адрес;{FOREST};ФИАС;{HOUSE}", "Лицевые счета за декабрь")

    assert read(*title, "Номер ЛС;Тип ЛС", "4001;УО", house=HOUSE)[0]["key"] == "4001"


@pytest.mark.parametrize(
    "lines",
    [("Номер ЛС;Тип ЛС;Квартира", "4001;УО;12", ";;13"), (*A_METER, ";;;ГВС;0;;")],
    ids=["account", "meter"],
)
def test_a_line_that_leaves_its_number_blank_refuses_the_record_above(read, lines):
    record, _ = read(*lines, house=HOUSE)

    assert record == "may have lost a line: row 3 does not say whose it is"


def hide(sheet):
    sheet.sheet_state = "hidden"


def rename_the_joining_column(sheet):
    sheet["A1"] = "Запись"


@pytest.mark.parametrize("spoil", [hide, rename_the_joining_column])
def test_accounts_never_go_without_their_sheet_of_premises(box, shared, tmp_path, spoil):
    sheets = {
        "Основные сведения": [{"A": 1, "B": "4001", "D": "ЛС УО"}],
        "Помещения": [{"A": 1, "C": HOUSE, "E": "12"}],
    }
    path = portal_workbook(shared, tmp_path, "accounts_11_11_0_5.xlsx", sheets)
    book = openpyxl.load_workbook(path)
    spoil(book["Помещения"])
    book.save(path)

    with pytest.raises(SheetError, match="sheet 'Помещения'"):
        submit(box, path, "accounts", house=HOUSE)


def test_a_hidden_sheet_of_another_kind_is_named(box, tmp_path):
    def add_payments(sheet):
        hide(payments := sheet.parent.create_sheet("Касса"))
        payments.append(["Номер ЛС", "Дата", "Сумма"])
        payments.append(["4001", "25.12.2026", "100"])

    path = workbook(tmp_path, [["Номер ЛС", "Тип ЛС"], ["4001", "УО"]], add_payments)

    assert submit(box, path, None, house=HOUSE).notes == [
        "sheet 'Касса' is hidden, and was not read"
    ]


@pytest.mark.parametrize("cell", ["Подъезд 1", "Офис 3", "оф. 3", "пом. 3", "Помещений: 4"])
def test_a_subheading_or_an_office_among_flats_makes_no_flat(read, cell):
    refused, flat = read("Квартира;Площадь", f"{cell};", "Квартира 3;45", house=HOUSE)

    assert (refused.startswith(f"Квартира: {cell!r} may be"), flat["key"][:7]) == (True, "flat 3 ")


def test_dashes_are_no_record_and_a_flat_is_no_row_of_column_numbers(read):
    found = read("№;Квартира;Площадь", "1;2;3", "-;-;-", "29;30;55", "30;31;32", house=HOUSE)

    assert [each["data"]["PremisesNum"] for each in found] == ["30", "31"]


def test_thousands_in_one_column_make_another_s_comma_unclear(box, tmp_path):
    lines = ("Счетчик;Ресурс;Т1;Т2;Дата", "1;ЭЭ;12,345.6;4,321;20.12.2026")

    (refused,) = records(box, lines_file(tmp_path, *lines), READINGS, house=HOUSE)

    assert refused.startswith("Т2: 4,321 is unclear")


def test_a_cell_that_fills_several_fields_is_blamed_once(read):
    lines = ("Номер ЛС;Тип ЛС;ФИО;Дата рождения", "4001;УО;;01.02.1970")

    assert read(*lines, house=HOUSE) == ["ФИО: has no value"]
