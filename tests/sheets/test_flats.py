"""Houses and flats from a file, all the way into the fake GIS."""

import re
from contextlib import nullcontext
from datetime import date

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gisrelay.sheets.kinds.flats import FLATS as TABLE
from gisrelay.sheets.templates import write_template
from tests.comparing.pulling import another_program, pull
from tests.sheets.support import (
    FLATS,
    cells_of,
    come_round,
    deliver_lines,
    delivered,
    lines_file,
    mended,
    news,
    portal_workbook,
    records,
    returned,
    submit,
    written_back,
)
from tests.support import HOUSE, ORG, OTHER_HOUSE

STREET = "ул. Лесная, д. 1"
OF = HOUSE[:8]
WHOLE_HOUSE = (
    (
        "Адрес;ФИАС дома;Общая площадь;Состояние;Год ввода;Этажей;Подземных этажей;Часовой пояс;"
        "Объект культурного наследия"
    ),
    f"{STREET};{HOUSE};900,5;Исправный;1970;5;0;Москва;нет",
    "Адрес;Вид объекта;Подъезд;Квартира;Комната;Площадь;Жилая площадь;Номер лифта;Тип лифта",
    f"{STREET};;1;;;;;;",
    f"{STREET};;1;12;;45,5;30;;",
    f"{STREET};Нежилое;;1Н;;80;;;",
    f"{STREET};;;12;1;14;;;",
    f"{STREET};;1;;;;;Л-7;Пассажирский",
)


def held(box, kind="premises", *fields):
    return {each.number: [each.data.get(n) for n in fields] for each in box.gis.held(kind)}


def place_the_house(box, folder):
    assert deliver_lines(box, folder, None, *WHOLE_HOUSE) == ["accepted"] * 6


def refusals(box, folder, *lines):
    return list(map(str, submit(box, lines_file(folder, *lines), FLATS, house=HOUSE).refused))


def test_a_file_places_a_house_with_its_parts_and_teaches_its_address(box, tmp_path):
    place_the_house(box, tmp_path)

    assert held(box, "premises", "TotalArea", "EntranceNum") == {
        "12": ["45.5", "1"],
        "1Н": ["80", None],
    }
    assert (held(box, "room", "Square"), held(box, "lift")) == ({"1": ["14"]}, {"Л-7": []})
    assert news(submit(box, tmp_path / "in.csv", None)) == [False] * 6
    assert deliver_lines(box, tmp_path, None, "Адрес;Кв.", f"{STREET};13") == ["accepted"]
    assert held(box, "premises", "HasNoEntrance")["13"] == ["true"]


def test_numbers_and_areas_change_an_old_house_and_blank_nothing(box, tmp_path):
    with another_program(box):
        place_the_house(box, tmp_path)
    house = box.gis.held("house")[0].data
    lines = ("Адрес;ФИАС;Квартира;Комната;Площадь", f"{STREET};{HOUSE};;;", f"{STREET};;12;;46")

    assert deliver_lines(box, tmp_path, None, *lines, f"{STREET};;12;1;15") == ["accepted"] * 3

    assert held(box, "premises", "TotalArea", "GrossArea", "EntranceNum")["12"] == ["46", "30", "1"]
    assert (held(box, "room", "Square"), box.gis.held("house")[0].data) == ({"1": ["15"]}, house)


def test_only_a_word_takes_a_flat_out_of_the_entrance_that_we_gave_it(box, tmp_path):
    place_the_house(box, tmp_path)
    for cell, kept in (("", ["1", None]), ("удалить", [None, "true"])):
        deliver_lines(box, tmp_path, FLATS, "Кв.;Подъезд;Площадь", f"12;{cell};47", house=HOUSE)

        assert held(box, "premises", "TotalArea", "EntranceNum", "HasNoEntrance")["12"] == [
            "47",
            *kept,
        ]


def test_a_reason_annuls_a_flat_once(box, tmp_path):
    place_the_house(box, tmp_path)
    lines = ("Кв.;Площадь;Причина аннулирования", "13;20;", "13;20;Внесено по ошибке")

    assert deliver_lines(box, tmp_path, FLATS, *lines, house=HOUSE) == ["accepted"] * 2

    assert held(box, "premises", "AnnulmentReason")["13"][0]["Code"] == "1"
    assert news(submit(box, tmp_path / "in.csv", FLATS, house=HOUSE)) == [False, False]


@pytest.mark.parametrize(
    ("row", "said"),
    [
        (";;45;", "Кв.: has no value. If the row is the house itself"),
        ("1;;45;", "Площадь: does not apply to a row of the kind Entrance"),
        (";3;45;Исправный", "Состояние: does not apply to a row of the kind Flat"),
        (";12;46;", "Кв.: is in an earlier row too"),
        (";3;1,23456;", "Площадь: "),
    ],
)
def test_a_doubtful_row_is_refused_under_its_heading(box, tmp_path, row, said):
    (refusal,) = refusals(box, tmp_path, "Подъезд;Кв.;Площадь;Состояние", ";12;45;", row)

    assert refusal.startswith(f"row 3: {said}")


@pytest.mark.parametrize("is_ours", [True, False], ids=["ours", "staff's"])
def test_an_office_s_bare_number_makes_no_flat_until_the_row_says_so(box, tmp_path, is_ours):
    with nullcontext() if is_ours else another_program(box):
        place_the_house(box, tmp_path)
    sent = len(box.gis.sends(FLATS))
    path = lines_file(tmp_path, "Кв.;Площадь", "1Н;81", "01н;81", "13;20")
    notes = [str(each.note) for each in box.relay.org(ORG).diff(FLATS, path, house=HOUSE).lines]

    done = submit(box, path, FLATS, house=HOUSE)

    assert delivered(box, done) == ["rejected", "rejected", "accepted"]
    assert (set(held(box)), len(box.gis.sends(FLATS))) == ({"12", "13", "1Н"}, sent + 1)
    reason = done.items[0].outcome().errors[0].text
    assert "GIS holds non-residential premises numbered '1Н'" in reason
    assert reason in notes
    lines = ("Вид объекта;Кв.;Площадь", "Нежилое помещение;1Н;81", "Квартира;1Н;30")
    assert deliver_lines(box, tmp_path, FLATS, *lines, house=HOUSE) == ["accepted"] * 2
    assert deliver_lines(box, tmp_path, FLATS, "Кв.;Площадь", "1Н;31", house=HOUSE) == ["accepted"]
    areas = [n.data["TotalArea"] for n in box.gis.held("premises") if n.number == "1Н"]
    assert areas == ["81", "31"]


def test_a_new_house_that_lacks_cells_comes_back_with_their_headings(box, tmp_path):
    assert deliver_lines(box, tmp_path, FLATS, "Вид объекта;ФИАС", f"Дом;{HOUSE}") == ["rejected"]
    reason = cells_of(returned(box, tmp_path / "back.csv", status="rejected"))[1][-1]
    headings = re.findall(r"[:,] ([^:,(]+) \(\w+\)", reason)
    cells = ("900", "Исправный", "1970", "5", "Москва", "нет", "0")

    def filled(count):
        header, row = ";".join(headings[:count]), ";".join(cells[:count])
        done = submit(box, lines_file(tmp_path, header, row), FLATS, house=HOUSE)
        delivered(box, done)
        return done.items[0].outcome()

    assert filled(6).errors[0].text.endswith("too: Подземных этажей (UndergroundFloorCount)")
    assert filled(7).status == "accepted"


def test_a_key_never_passes_to_another_thing_in_silence(box, tmp_path):
    twin = OF + OTHER_HOUSE[8:-1] + "0"
    assert refusals(box, tmp_path, "Ключ;Кв.", f"flat 1 of {OF};2", ";3") == []

    renumbered, elsewhere = refusals(box, tmp_path, "ФИАС;Кв.", f"{HOUSE};1", f"{twin};3")

    assert "belongs to something with another number" in renumbered
    assert f"is taken in the house {HOUSE}" in elsewhere


def test_an_offset_is_not_taken_for_the_code_of_a_time_zone(box, tmp_path):
    path = lines_file(tmp_path, "Вид объекта;Часовой пояс", "Дом;+5")

    (record,) = records(box, path, FLATS, house=HOUSE)

    assert record["data"]["BasicCharacteristicts"]["OlsonTZ"] == {"book": 32, "name": "+5"}


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_rejected_row_comes_back_and_goes_in_when_mended(box, tmp_path, suffix):
    lines = (*WHOLE_HOUSE[:-1], WHOLE_HOUSE[-1].replace("Пассажирский", "Скорый"))
    assert deliver_lines(box, tmp_path, FLATS, *lines)[-1] == "rejected"

    path = returned(box, tmp_path / f"back.{suffix}", status="rejected")

    assert "Скорый" in cells_of(path)[1][-1]
    assert delivered(box, submit(box, mended(path, "Скорый", "Грузовой"), None)) == ["accepted"]


@pytest.mark.parametrize(("suffix", "language"), [("xlsx", "ru"), ("csv", "en")])
def test_a_pulled_house_is_in_columns_and_only_an_edit_is_sent(box, tmp_path, suffix, language):
    with another_program(box):
        place_the_house(box, tmp_path)
    keys = {each["key"] for each in records(box, tmp_path / "in.csv", FLATS)}
    path, sent = tmp_path / f"pulled.{suffix}", len(box.gis.sends(FLATS))

    assert pull(box, path, FLATS, language=language).records == 6
    header, *rows = cells_of(path)
    assert ("JSON" not in header, {row[0] for row in rows}) == (True, keys)
    assert delivered(box, submit(box, path, None)) == ["accepted"] * 6
    assert (len(box.gis.sends(FLATS)), box.relay.org(ORG).diff(FLATS, path).is_clean) == (
        sent,
        True,
    )

    lines = box.relay.org(ORG).diff(FLATS, mended(path, "14", "16")).lines
    assert [each.key for each in lines if each.fields] == [f"room 1 in flat 12 of {OF}"]
    delivered(box, submit(box, path, None))
    assert (len(box.gis.sends(FLATS)), held(box, "room", "Square")) == (sent + 1, {"1": ["16"]})
    assert held(box, "premises", "EntranceNum")["12"] == ["1"]


def test_a_private_house_with_blocks_and_rooms_goes_and_is_pulled(make_box, newest, tmp_path):
    box = make_box(schemas=newest)
    lines = (
        (
            "Вид объекта;Площадь;Состояние;Год ввода;Этажей;Часовой пояс;"
            "Объект культурного наследия;Блокированная застройка;Номер блока;Комната"
        ),
        "Жилой дом;120;Исправный;1990;1;Москва;нет;да;;",
        ";60;;;;;;;2;",
        ";12;;;;;;;2;1",
    )
    assert deliver_lines(box, tmp_path, FLATS, *lines, house=HOUSE) == ["accepted"] * 3

    assert pull(box, tmp_path / "pulled.csv", FLATS).records == 3
    assert "JSON" not in cells_of(tmp_path / "pulled.csv")[0]


def test_a_template_offers_lists_and_its_samples_are_good_rows(box, tmp_path):
    with (path := tmp_path / "flats.xlsx").open("wb") as file:
        write_template(TABLE, file, kind="xlsx", language="ru")
    assert len(openpyxl.load_workbook(path).active.data_validations.dataValidation) == 7
    assert news(submit(box, path, None)) == []

    mended(path, TABLE.samples[0]["address"], STREET)

    assert delivered(box, submit(box, path, None)) == ["accepted"] * 4


STOVE = "Наличие электрооборудования (перечислимый, множественный)"
NO_STOVE = "не оборудован стационарными электроплитами для приготовления пищи"


def portal_file(shared, folder, rooms):
    house = dict(zip("BCDEFGHIJKL", (HOUSE, "45301000", "Исправный", 900.5, 1970, 5, 0, 4, "Москва",
                                     "Нет", "нет"), strict=True))  # fmt: skip
    sheets = {
        "Характеристики МКД": [house],
        "Информация о МКД": [
            {"B": "Общий износ здания (вещественное),%", "C": 12.5},
            {"B": "Дата приватизации первого жилого помещения (дата)", "C": date(1993, 2, 1)},
            {"B": "Наличие подземного паркинга (логическое)", "C": "Нет"},
        ],
        "Конструктивные элементы": [{"B": "Количество балконов (целое),шт", "C": 40}],
        "Нежилые помещения": [{"B": "12", "C": "Нет", "D": 80, "E": "нет", "F": "Да"}],
        "Внутридомовые сети": [{"B": "Вид теплоносителя (перечислимый, множественный)"}],
        "Информация о нежилых помещениях": [{"B": 12, "C": STOVE, "D": NO_STOVE}],
        "Информация о комнатах": [{"B": 12, "C": 1, "D": STOVE, "E": NO_STOVE}],
        "Подъезды": [{"B": 1, "C": 5, "D": 1970, "E": "Да"}],
        "Лифты": [{"B": 1, "C": "Л-7", "D": "Грузовой", "E": 2040}],
        "Информация о лифтах": [{"B": 1, "C": "Л-7", "D": "Инвентарный номер (строка)", "E": "И1"}],
        "Жилые помещения": [
            {"B": 12, "C": 1, "D": "Отдельная квартира", "E": 45.5, "G": "77:01:0001001:12"}
        ],
        "Информация о жилых помещениях": [
            {"B": 12, "C": "Количество комнат (перечислимый),шт", "D": rooms}
        ],
        "Комнаты": [{"B": 12, "C": 1, "D": 14, "E": "нет"}],
        "Доп критерии поиска в ЕГРП": [
            {"B": 12, "E": "77-1"},
            *({"C": 12, "D": 1, "F": f"П-{n}", "G": date(2020, 3, n)} for n in (1, 2)),
        ],
    }
    rows = {title: [{"A": STREET} | row for row in own] for title, own in sheets.items()}
    return portal_workbook(shared, folder, "houses_uo_11_11_0_12.xlsx", rows)


def test_the_portals_workbook_goes_whole(make_box, shared, newest, tmp_path):
    box = make_box(schemas=newest)

    done = submit(box, portal_file(shared, tmp_path, rooms="много"), None)

    assert [note.split("'")[3] for note in done.notes] == [
        "Адресные сведения / Количество этажей, наименьшее",
        "Предельный срок эксплуатации",
    ]
    (refusal,) = map(str, done.refused)
    assert "'Информация о жилых помещениях', row 3: Значение: 'много' is not among" in refusal
    for suffix, is_new in (("xlsx", True), ("csv", False)):
        path = mended(written_back(done, tmp_path / f"refused.{suffix}"), "много", "2-комнатные")
        assert news(submit(box, path, None)) == [is_new]
    box.relay.run_until_idle()

    assert [each.status for each in box.relay.results()] == ["accepted"] * 6
    basics = box.gis.held("house")[0].data["BasicCharacteristicts"]
    assert {each["Code"]: each["Value"] for each in basics["OGFData"]} == {
        "19229": {"FloatValue": "12.5"},
        "11019": {"DateTimeValue": "1993-02-01T00:00:00+03:00"},
        "20819": {"BooleanValue": "false"},
        "11556": {"IntegerValue": "40"},
    }
    office, flat = sorted(box.gis.held("premises"), key=lambda each: "EntranceNum" in each.data)
    assert (office.data["ConditionalNumber"], flat.data["OGFData"]["Code"]) == ("77-1", "20002")
    room = box.gis.held("room")[0].data
    assert (len(room["RightOrEncumbrance"]), room["OGFData"]) == (2, office.data["OGFData"])
    assert held(box, "lift", "OGFData")["Л-7"] == [
        {"Code": "20007", "Value": {"StringValue": "И1"}}
    ]
    assert "JSON" not in cells_of(returned(box, tmp_path / "back.csv", key=f"house {OF}"))[0]


numbers = st.from_regex(r"[0-9]{1,3}[АН]?", fullmatch=True)
areas = st.decimals("0.01", 9999, places=2).map(lambda each: f"{each.normalize():f}")
flags = st.sampled_from(["true", "false"])
clearable_areas = areas | st.just({"clear": True})
parameters = st.lists(
    st.fixed_dictionaries(
        {
            "Code": st.integers(10000, 29999).map(str),
            "Value": st.one_of(
                st.fixed_dictionaries({name: values})
                for name, values in {
                    "FloatValue": areas,
                    "BooleanValue": flags,
                    "NsiCode": numbers,
                    "StringValue": st.sampled_from(["П-44; серия 2", "а"]),
                }.items()
            ),
        }
    ),
    min_size=1,
    max_size=3,
    unique_by=lambda each: each["Code"],
)
registered = {"CadastralNumber": st.just("77:01:0001001:12"), "OGFData": parameters}


def coded(book, last):
    return st.integers(1, last).map(lambda code: {"book": book, "code": str(code)})


def made(element, required, optional, **context):
    context = {"FIASHouseGuid": st.just(HOUSE), "element": st.just(element), **context}
    data = st.fixed_dictionaries(required, optional=optional)
    return st.fixed_dictionaries({"context": st.fixed_dictionaries(context), "data": data})


basics = st.fixed_dictionaries(
    {
        "FIASHouseGuid": st.just(HOUSE),
        "TotalSquare": areas,
        "State": coded(24, 3),
        "UsedYear": st.just("1970"),
        "FloorCount": st.just("9"),
        "OlsonTZ": coded(32, 21),
        "CulturalHeritage": flags,
    },
    optional={"OKTMO": st.just({"code": "01701000"}), **registered},
)
in_a_flat = numbers.map(lambda each: {"PremisesGUID": {"flat": each, "kind": "residential"}})
parts = st.one_of(
    made("ApartmentHouseToCreate",
         {"BasicCharacteristicts": basics, "UndergroundFloorCount": st.just("0")}, {}),
    made("LivingHouseToCreate", {"BasicCharacteristicts": basics}, {"HasBlocks": flags}),
    made("EntranceToCreate", {"EntranceNum": numbers},
         {"StoreysCount": st.just("5"), "InformationConfirmed": flags}),
    made("ResidentialPremisesToCreate", {"PremisesNum": numbers},
         {"EntranceNum": numbers, "TotalArea": clearable_areas, "GrossArea": clearable_areas,
          "PremisesCharacteristic": coded(30, 3), **registered}),
    made("ResidentialPremisesToCreate", {"PremisesNum": numbers, "HasNoEntrance": st.just("true")},
         {"NoGrossArea": st.just("true"), "NoCadastralNumber": st.just("true")}),
    made("ResidentialPremisesToCreate", {"PremisesNum": numbers}, {},
         MayBeNonResidential=st.just("true")),
    made("ResidentialPremisesToUpdate",
         {"PremisesNum": numbers, "AnnulmentReason": coded(330, 3)}, {}),
    made("NonResidentialPremiseToCreate", {"PremisesNum": numbers},
         {"TotalArea": areas, "IsCommonProperty": flags, **registered}),
    made("LivingRoomToCreate", {"RoomNumber": numbers}, {"Square": areas},
         ResidentialPremisesToUpdate=in_a_flat),
    made("LivingRoomToCreate", {"RoomNumber": numbers}, {"Square": areas}),
    made("BlockToCreate", {"BlockNum": numbers}, {"Category": st.just("NonResidential")}),
    made("LiftToCreate", {"EntranceNum": numbers, "FactoryNum": numbers,
                          "Type": st.just({"book": 192, "name": "Грузовой"})}, {}),
)  # fmt: skip


@settings(max_examples=30, suppress_health_check=list(HealthCheck))
@given(
    st.lists(parts, min_size=1, max_size=6),
    st.sampled_from(["csv", "xlsx"]),
    st.sampled_from(["ru", "en"]),
)
def test_rows_that_are_written_and_read_back_are_the_same_records(box, some, kind, language):
    keyed = [{"key": f"00{number}"} | each for number, each in enumerate(some)]

    assert come_round(box, FLATS, keyed, kind=kind, language=language) == keyed
