"""Meters from a file, all the way into the fake GIS."""

from datetime import date

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import given as for_all
from hypothesis import strategies as st

from gisrelay import SheetError
from gisrelay.sheets.kinds.meters import METERS as TABLE
from gisrelay.sheets.templates import write_template
from gisrelay.simulations.fake_gis.kinds.houses import unique_number
from tests.comparing.pulling import another_program, pull
from tests.month.support import M, given, parents, texts
from tests.sheets.support import (
    ACCOUNTS,
    FLATS,
    METERS,
    READINGS,
    cells_of,
    come_round,
    deliver_lines,
    delivered,
    lines_file,
    mended,
    news,
    portal_workbook,
    returned,
    submit,
    written_back,
)
from tests.support import HOUSE, ORG, made_up

OF = HOUSE[:8]
HEADER = (
    "Заводской номер;Квартира;Номер ЛС;Ресурс;Начальное показание;Дата опломбирования;Дата ввода;"
    "Заменяет ПУ;Причина замены;Причина архивации;Ключ"
)
READING = "Заводской номер;Ресурс;Показание;Дата"


def row(serial, flat="1", resource="ХВС", base="0", *, old="", reason="", key="", account=None):
    dates, why = "01.02.2020;01.03.2020", "Поломка" if old else ""
    return f"{serial};{flat};{account or flat};{resource};{base};{dates};{old};{why};{reason};{key}"


def put(box, folder, *rows, header=HEADER, operation=None):
    return submit(box, lines_file(folder, header, *rows), operation, house=HOUSE)


def held(box):
    """Each meter's serial number, and whether it is in service."""
    return [(each.number, "ArchivingReason" not in each.data) for each in box.gis.held("meter")]


def basics(meter):
    return meter.data["BasicChatacteristicts"]


def two_flats(box, folder):
    given(box, *parents("1", "2", up_to="account"))
    lines = ("Номер ЛС;Тип ЛС;Квартира", "1;УО;1", "2;УО;2", "3;УО;1")
    assert deliver_lines(box, folder, ACCOUNTS, *lines, house=HOUSE) == ["accepted"] * 3


@pytest.fixture
def house(box, tmp_path):
    two_flats(box, tmp_path)
    return box


def test_meters_of_every_kind_go_by_the_numbers_that_people_know(house, tmp_path):
    deliver_lines(house, tmp_path, FLATS, "Кв.;Комната;Вид объекта", "1;1;", "1;2;", "1;;Нежилое",
                  house=HOUSE)  # fmt: skip
    header = f"{HEADER};Вид ПУ;Комната;Тип помещения;Базовое показание Т2"
    rows = [
        row("007", resource="ГВС", base="1,5"),
        "007;;3;Тепло;2",
        row("008") + ";;1",
        "008;;;;;;;;;;;;2",
        row("009") + ";;;Нежилое",
        row("010", "", "ЭЭ") + ";ОДПУ;;;5",
        row("011", "", account="2") + ";Индивидуальный в жилом доме",
    ]

    assert delivered(house, put(house, tmp_path, *rows, header=header)) == ["accepted"] * 5

    flat, room, office, common, private = sorted(house.gis.held("meter"), key=lambda n: n.number)
    assert [each["MeteringValue"] for each in flat.data["MunicipalResourceNotEnergy"]] == [
        "1.5",
        "2",
    ]
    assert len(basics(flat)["ResidentialPremiseDevice"]["AccountGUID"]) == 2
    assert len(basics(room)["LivingRoomDevice"]["LivingRoomGUID"]) == 2
    assert (
        basics(office)["NonResidentialPremiseDevice"]["PremiseGUID"]
        == house.gis.held("premises")[-1].guid
    )
    assert common.data["MunicipalResourceEnergy"]["MeteringValueT2"] == "5"
    assert "ApartmentHouseDevice" in basics(private)
    assert news(put(house, tmp_path, *rows, header=header)) == [False] * 5
    reading = ("Заводской номер;Показание;Дата", "009;3;20.12.2026")
    assert deliver_lines(house, tmp_path, READINGS, *reading) == ["accepted"]


def test_gis_s_number_of_an_office_that_staff_placed_makes_an_office_s_meter(box, tmp_path):
    with another_program(box):
        two_flats(box, tmp_path)
        deliver_lines(box, tmp_path, FLATS, "Кв.;Вид объекта", "1Н;Нежилое", house=HOUSE)
    flat, _, office = map(unique_number, box.gis.held("premises"))
    header = HEADER.replace("Квартира", "Уникальный номер помещения")
    rows = row("007", flat, account="1"), row("008", office, account="1")

    assert delivered(box, put(box, tmp_path, *rows, header=header)) == ["accepted"] * 2

    in_flat, in_office = sorted(box.gis.held("meter"), key=lambda each: each.number)
    assert "ResidentialPremiseDevice" in basics(in_flat)
    assert "NonResidentialPremiseDevice" in basics(in_office)
    assert box.relay.org(ORG).diff(METERS, tmp_path / "in.csv", house=HOUSE).is_clean


def test_blank_cells_keep_what_staff_entered(house, tmp_path):
    header = f"{HEADER};Марка;Система дистанционного снятия;Датчики давления"
    with another_program(house):
        delivered(house, put(house, tmp_path, row("007") + ";СВ;Стриж;да", header=header))
    before = basics(house.gis.held("meter")[0])

    assert delivered(house, put(house, tmp_path, row("007", base="4"))) == ["accepted"]

    (meter,) = house.gis.held("meter")
    assert (basics(meter), before["RemoteMeteringMode"]) == (before, "true")
    assert meter.data["MunicipalResourceNotEnergy"]["MeteringValue"] == "4"


REPLACEMENTS = {
    "one row": [row("008", old="007")],
    "the old row stays": [row("007"), row("008", old="007")],
    "a reason in the old row": [row("007", reason="Поломка"), row("008")],
    "a row is added": [row("007"), row("008"), "007;;;;;;;;;Поломка"],
}


@pytest.mark.parametrize("is_ours", [True, False], ids=["ours", "staff's"])
@pytest.mark.parametrize("rows", REPLACEMENTS.values(), ids=REPLACEMENTS)
def test_a_nightly_replacement_leaves_two_meters_and_both_readings(house, tmp_path, rows, is_ours):
    backup = house.back_up()
    delivered(house, put(house, tmp_path, row("007")))
    if not is_ours:
        house.restore(backup, marks=False)
        house.advance(3600)

    news(put(house, tmp_path, "007;ХВС;13;22.12.2026", header=READING))
    news(put(house, tmp_path, *rows))
    news(put(house, tmp_path, "008;ХВС;0,4;24.12.2026", header=READING))
    assert not any(news(put(house, tmp_path, *rows)))
    house.relay.run_until_idle()
    grown = put(house, tmp_path, *rows, row("100", "2"))

    assert (set(delivered(house, grown)), news(grown).count(True)) == ({"accepted"}, 1)
    assert held(house) == [("007", False), ("008", True), ("100", True)]
    old, new, _ = (each.guid for each in house.gis.held("meter"))
    values = {each.parent: each.data["MeteringValue"] for each in house.gis.held("reading")}
    assert values == {old: "13", new: "0.4"}
    sent = house.gis.requests
    (archiving,) = (each for each in sent if texts(each, "ArchiveDevice"))
    assert any("13" in texts(each, "MeteringValue") for each in sent[: sent.index(archiving)])


@pytest.mark.parametrize("key", ["", "cold 1"])
def test_the_old_meters_row_never_brings_it_back(house, tmp_path, key):
    delivered(house, put(house, tmp_path, row("007", key=key)))
    delivered(house, put(house, tmp_path, row("008", old="007", key=key)))

    done = put(house, tmp_path, row("007", base="9", key=key), row("007", "2", base="9"))
    house.relay.run_until_idle()

    assert ["has been archived" in str(each) for each in done.refused] == [True, True]
    assert held(house) == [("007", False), ("008", True)]


def test_a_meter_that_is_put_back_is_not_archived_by_the_old_row(house, tmp_path):
    rows = [row("007"), row("008", old="007"), row("007", "2", key="again")]
    for count in (1, 2, 3, 3):
        assert set(delivered(house, put(house, tmp_path, *rows[:count]))) == {"accepted"}

    assert held(house) == [("007", False), ("008", True), ("007", True)]


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        ([row("007", "2")], "row 2: Заводской номер: is the number of a meter in another place"),
        ([row("007", resource="ГВС")], "row 2: Заводской номер: is the number of a meter in anot"),
        ([row("008", "2", old="007")], "row 2: Заменяет ПУ: is the number of a meter in the flat"),
        ([row("б/н"), row("б/н", resource="ГВС")], "row 2: Заводской номер: 'б/н' does not tell"),
        ([row("008"), row("008", resource="ЭЭ")], "row 2: Ресурс: a meter of electricity"),
        ([row("008"), row("008", resource="ГВС", base="")], "row 3: Начальное показание: "),
        ([row("008", "", account="1")], "row 2: Квартира: has no value"),
        ([row("008").replace("01.02.2020", "")], "row 2: Дата опломбирования: "),
    ],
)
def test_a_doubtful_row_is_refused_under_its_heading(box, tmp_path, rows, said):
    news(put(box, tmp_path, row("007")))

    (refusal,) = put(box, tmp_path, *rows).refused

    assert str(refusal).startswith(said)


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_meter_of_several_rows_comes_back_whole(house, tmp_path, suffix):
    done = put(house, tmp_path, row("007", resource="ГВС"), "007;;99;Тепло;много")
    path = mended(written_back(done, tmp_path / f"refused.{suffix}"), "много", "2")
    assert delivered(house, submit(house, path, None)) == ["rejected"]

    path = returned(house, tmp_path / f"rejected.{suffix}", status="rejected")

    assert delivered(house, submit(house, mended(path, "99", "3"), None)) == ["accepted"]
    assert len(house.gis.held("meter")[0].data["MunicipalResourceNotEnergy"]) == 2


def test_pulled_meters_are_in_columns_and_only_an_edit_is_sent(house, tmp_path):
    rows = [row("007") + ";6;СВ", "007;;3", row("008", "2", "ЭЭ")]
    with another_program(house):
        delivered(house, put(house, tmp_path, *rows, header=f"{HEADER};МПИ;Марка"))
    path, sent = tmp_path / "pulled.xlsx", len(house.gis.sends(METERS))

    assert pull(house, path, METERS).records == 2
    header, *cells = cells_of(path)
    assert "JSON" not in header
    assert [each[0] for each in cells] == [f"meter {n} of {OF}" for n in ("007", "007", "008")]
    assert delivered(house, submit(house, path, None)) == ["accepted"] * 2
    assert len(house.gis.sends(METERS)) == sent

    lines = house.relay.org(ORG).diff(METERS, mended(path, "СВ", "СГВ")).lines
    assert [each.state for each in lines] == ["differs", "same"]
    assert delivered(house, submit(house, path, None)) == ["accepted"] * 2
    assert len(house.gis.sends(METERS)) == sent + 1


def test_a_pulled_row_with_a_reason_archives_its_meter(house, tmp_path):
    with another_program(house):
        delivered(house, put(house, tmp_path, row("007")))
    pull(house, path := tmp_path / "pulled.csv", METERS)
    header, cells = cells_of(path)
    cells[header.index("Причина архивации")] = "Поломка"

    statuses = deliver_lines(house, tmp_path, None, ";".join(header), ";".join(cells))

    assert (set(statuses), held(house)) == ({"accepted"}, [("007", False)])


def test_diff_shows_a_replacement_that_is_yet_to_be_sent(house, tmp_path):
    with another_program(house):
        delivered(house, put(house, tmp_path, row("007")))
    path = lines_file(tmp_path, HEADER, row("008", old="007"))

    diff = house.relay.org(ORG).diff(METERS, path, house=HOUSE)

    assert (diff.gaps, [each.state for each in diff.lines]) == ([], ["differs", "only-ours"])


def test_the_samples_of_a_template_are_passed_over_and_are_good_rows(box, tmp_path):
    with (path := tmp_path / "meters.xlsx").open("wb") as file:
        write_template(TABLE, file, kind="xlsx", language="en")
    assert news(submit(box, path, None)) == []

    assert news(submit(box, mended(path, TABLE.samples[0]["address"], HOUSE), None)) == [True] * 2


@pytest.mark.parametrize(
    ("header", "operation"),
    [
        ("Адрес;Квартира;Площадь", FLATS),
        ("Адрес;Квартира;Площадь;Номер ЛС;Тип ЛС", ACCOUNTS),
        ("Адрес;Квартира;Номер ЛС;Заводской номер;Ресурс;Начальное показание", METERS),
        ("Заводской номер;Причина архивации", METERS),
        ("Адрес;Квартира;Номер ЛС;Заводской номер;Ресурс;Показание;Дата", READINGS),
    ],
)
def test_a_file_is_taken_for_its_own_kind_alone(box, tmp_path, header, operation):
    path = lines_file(tmp_path, header, ";".join("7" for _ in header.split(";")))
    with path.open("rb") as file:
        assert box.relay.submit_rows(None, file, org=ORG).operation == operation
    if operation in (ACCOUNTS, READINGS):
        for other in (FLATS, METERS):
            with pytest.raises(SheetError, match="holds"):
                submit(box, path, other)


def test_the_portals_workbook_goes_whole(make_box, shared, newest, tmp_path):
    box = make_box(schemas=newest)
    two_flats(box, tmp_path)
    parts = ("Кв.;Комната;Вид объекта", "1;1;", "1;2;", "1Н;;Нежилое")
    deliver_lines(box, tmp_path, FLATS, *parts, house=HOUSE)
    linked = [box.gis.portal.install_meter(ORG, HOUSE, gis_number=f"000000077{n}") for n in "78"]
    ids = {each.key.removesuffix(f" of {OF}"): each.ids for each in box.relay.results()}
    unique = {key: each.get("UniqueNumber") for key, each in ids.items()}
    of_the_house = unique[M.building().record["key"]]
    common = {"C": "СВ", "D": "СВ-15", "F": of_the_house, "J": "нет", "L": "нет", "Q": 0,
              "O": "Горячая вода", "V": date(2020, 3, 1), "X": date(2020, 2, 1), "Y": " 9 лет",
              "Z": "нет", "AB": "нет"}  # fmt: skip
    flat, room = {"A": "007", "B": "Индивидуальный"}, {"A": "008", "B": "Комнатный"}
    main = [
        flat | {"G": unique["flat 1"], "I": "1", "J": "да", "K": "Стриж"},
        room | {"H": unique["room 1 in flat 1"], "I": ids["1"]["ServiceID"]},
        {"A": "009", "B": "Индивидуальный", "G": unique["premises 1Н"], "I": "2",
         "O": "Электрическая энергия", "P": "Двухтарифный", "R": 5, "S": 0, "T": 40},
        {"A": "010", "B": "Коллективный (общедомовой)", "L": "да", "N": "0000000777", "Z": "да",
         "M": "На выходе/на обратном трубопроводе", "AA": "В подвале", "W": date(2020, 2, 1)},
    ]  # fmt: skip
    of_flat, of_room, _, of_house = ({"B": n["A"], "C": n["B"], "D": "СВ"} for n in main)
    sheets = {
        "Сведения о ПУ": [common | each for each in main],
        "Доп. комм. ресурсы": [of_flat | {"E": "Тепловая энергия", "F": 2.5}],
        "Доп. лицевые счета ПУ": [of_flat | {"E": ids["3"]["UnifiedAccountNumber"]}],
        "Доп. ПУ для связи с текущим ПУ": [of_house | {"E": "0000000778"}],
        "Доп. комнаты ПУ": [of_room | {"E": unique["room 2 in flat 1"]}],
    }

    done = submit(
        box, portal_workbook(shared, tmp_path, "meters_info_11_10_0_3.xlsx", sheets), None
    )

    assert (delivered(box, done), done.notes) == (["accepted"] * 4, [])
    flat, room, office, whole = sorted(box.gis.held("meter")[2:], key=lambda each: each.number)
    assert len(basics(flat)["ResidentialPremiseDevice"]["AccountGUID"]) == 2
    assert flat.data["MunicipalResourceNotEnergy"][1]["MeteringValue"] == "2.5"
    assert (basics(flat)["RemoteMeteringInfo"], basics(flat)["VerificationInterval"]["Code"]) == (
        "Стриж",
        "9",
    )
    assert len(basics(room)["LivingRoomDevice"]["LivingRoomGUID"]) == 2
    assert "NonResidentialPremiseDevice" in basics(office)
    assert office.data["MunicipalResourceEnergy"] == {
        "MeteringValueT1": "0",
        "MeteringValueT2": "5",
        "TransformationRatio": "40",
    }
    assert whole.data["LinkedWithMetering"] == {
        "InstallationPlace": "out",
        "LinkedMeteringDeviceVersionGUID": [n.data["MeteringDeviceVersionGUID"] for n in linked],
    }
    assert "JSON" not in cells_of(returned(box, tmp_path / "back.csv", operation=METERS))[0]


numbers = st.from_regex(r"[0-9]{1,3}[АН]?", fullmatch=True)
values = st.decimals(0, 99999, places=2).map(lambda each: f"{each.normalize():f}")
days = st.dates(date(2000, 1, 1), date(2030, 1, 1)).map(str)
flags = st.sampled_from(["true", "false"])
guids = st.integers(1, 99).map(made_up)


def some(references):
    return st.lists(references, min_size=1, max_size=3, unique_by=repr)


def by(*ways, **fixed):
    return st.one_of(numbers.map(lambda n, way=way: {way: n} | fixed) for way in ways)


def device(kind, **fields):
    accounts = some(by("account", "ref", "number") | guids)
    return st.fixed_dictionaries({kind: st.fixed_dictionaries(fields | {"AccountGUID": accounts})})


def merged(*parts):
    return st.tuples(*parts).map(lambda each: {k: v for part in each for k, v in part.items()})


flats = some(by("flat", kind="residential")) | st.tuples(by("ref", "number") | guids).map(list)
places = st.one_of(
    st.just({"CollectiveDevice": {}}),
    st.just({"CollectiveDevice": {"PressureSensingElementInfo": "В подвале"}}),
    device("ResidentialPremiseDevice", PremiseGUID=flats),
    device("CollectiveApartmentDevice", PremiseGUID=flats),
    device("NonResidentialPremiseDevice", PremiseGUID=some(by("flat", kind="non-residential"))),
    device("LivingRoomDevice", LivingRoomGUID=some(by("room", flat="12") | guids)),
    device("ApartmentHouseDevice"),
)
passports = st.fixed_dictionaries(
    {"MeteringDeviceNumber": numbers},
    optional={
        "MeteringDeviceStamp": st.just("СВ-15"),
        "InstallationDate": days | st.just({"clear": True}),
        "FactorySealDate": days,
        "TemperatureSensor": flags,
        "VerificationInterval": st.integers(1, 20).map(lambda n: {"book": 16, "code": str(n)}),
    },
)
one_rate = st.fixed_dictionaries(
    {"MunicipalResource": st.sampled_from("12458").map(lambda code: {"book": 2, "code": code})},
    optional={"MeteringValue": values, "Unit": st.just("113")},
)
dials = st.fixed_dictionaries(
    {
        "MunicipalResourceNotEnergy": st.lists(
            one_rate, min_size=1, max_size=3, unique_by=lambda n: n["MunicipalResource"]["code"]
        )
    }
) | st.fixed_dictionaries(
    {
        "MunicipalResourceEnergy": st.fixed_dictionaries(
            {}, optional=dict.fromkeys(("MeteringValueT1", "TransformationRatio"), values)
        )
    }
)
links = st.sampled_from(
    [
        {},
        {"NotLinkedWithMetering": "true"},
        {"LinkedWithMetering": {"InstallationPlace": "in"}},
        {
            "LinkedWithMetering": {
                "InstallationPlace": "out",
                "LinkedMeteringDeviceVersionGUID": [{"number": "017"}, made_up(1)],
            }
        },
    ]
)
meters = merged(
    st.fixed_dictionaries({"BasicChatacteristicts": merged(passports, places)}), dials, links
)


@settings(max_examples=30, suppress_health_check=list(HealthCheck))
@for_all(
    st.lists(meters, min_size=1, max_size=4),
    st.sampled_from(["csv", "xlsx"]),
    st.sampled_from(["ru", "en"]),
)
def test_rows_that_are_written_and_read_back_are_the_same_records(box, drawn, kind, language):
    made = [
        {"key": f"00{n}", "context": {"FIASHouseGuid": HOUSE}, "data": {"DeviceDataToCreate": each}}
        for n, each in enumerate(drawn)
    ]

    assert come_round(box, METERS, made, kind=kind, language=language) == made
