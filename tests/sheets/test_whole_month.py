"""A month of two houses from files alone, through a flaky GIS. Only the houses' file has GUIDs."""

import re
from datetime import date

import pytest

from gisrelay.simulations.fake_gis import Fault
from gisrelay.simulations.fake_gis.kinds.accounts import service_id
from gisrelay.simulations.fake_gis.kinds.houses import unique_number
from gisrelay.simulations.fake_gis.kinds.meters import gis_number
from tests.sheets.support import news, portal_workbook, submit, workbook
from tests.support import HOUSE, OTHER_HOUSE

FOREST, RIVER = "г. Тверь, ул. Лесная, д. 1", "г. Тверь, ул. Речная, д. 2"
HOUSES = {FOREST: HOUSE, RIVER: OTHER_HOUSE}
BANK = {"БИК": "040000000", "Р/с": "40702810000000000001"}
UPKEEP, WATER, INTERCOM = "Содержание помещения", "Холодное водоснабжение", "Домофон"

# The houses share a flat's number and a serial number.
HOMES = [
    (FOREST, "12", "45.5", "004001", "Образцов Глеб Ильич", "007123", "12.5", "1500.5"),
    (FOREST, "13", "60.2", "004002", "Примерова Анна", "007124", "3", "2000"),
    (RIVER, "12", "33", "005001", "Пробный Ян", "007123", "7.25", "990"),
]
MEANT = {
    "flats": sorted((HOUSES[home[0]], *home[1:3]) for home in HOMES),
    "accounts": sorted((home[3], HOUSES[home[0]], home[1], home[4]) for home in HOMES),
    "meters": sorted((home[3], home[5]) for home in HOMES),
    "readings": sorted((home[3], "2026-11-20", home[6]) for home in HOMES),
    "bills": sorted(
        (
            home[3],
            "HousingService 1 1000",
            "MunicipalService 1 84.6",
            "AdditionalService 1 50",
            "500",
        )
        for home in HOMES
    ),
    "payments": sorted((home[3], "2026-12-25", float(home[7])) for home in HOMES),
}


@pytest.fixture
def box(make_box, official):
    box = make_box(schemas=official)
    faults = (Fault.LOST_ACK, Fault.CRASH, Fault.POLL_PAGE)
    box.gis.director.rates.update(dict.fromkeys(faults, 0.1))
    return box


def held(box):
    """What the fake GIS holds, with every id replaced by the number that people know."""
    gis = box.gis
    things = {each.guid: each for kind in ("premises", "meter") for each in gis.held(kind)}
    accounts = {
        name: each.number for each in gis.accounts() for name in (each.guid, service_id(each))
    }

    def account(each):
        person = map(each.data["PayerInfo"]["Ind"].get, ("Surname", "FirstName", "Patronymic"))
        flat = things[each.data["Accommodation"]["PremisesGUID"]]
        return each.number, *flat.houses, flat.number, " ".join(filter(None, person))

    def account_of(meter):
        return accounts[next(meter.element.iter("{*}AccountGUID")).text]

    def bill(each):
        lines = [
            f"{kind} {line['ServiceType']['Code']} {float(line['TotalPayable']):g}"
            for charge in each.data["ChargeInfo"]
            for kind, line in charge.items()
        ]
        repair = each.data["CapitalRepairCharge"]["TotalPayable"]
        return accounts[each.data["AccountGuid"]], *lines, repair

    found = {
        "flats": [(*n.houses, n.number, n.data["TotalArea"]) for n in gis.held("premises")],
        "accounts": map(account, gis.accounts()),
        "meters": [(account_of(each), each.number) for each in gis.held("meter")],
        "readings": [
            (account_of(things[n.parent]), n.data["DateValue"], n.data["MeteringValue"])
            for n in gis.held("reading")
        ],
        "bills": map(bill, gis.held("bill")),
        "payments": [
            (accounts[n.data["ServiceID"]], n.data["OrderDate"], float(n.data["Amount"]))
            for n in gis.held("payment")
        ],
    }
    return {kind: sorted(rows) for kind, rows in found.items()}


def check(box, files):
    """GIS holds what was meant, and would gain nothing from the same files again."""
    assert [each for each in box.relay.results() if each.status != "accepted"] == []
    assert held(box) == MEANT
    assert box.gis.director.played
    for path, options in files:
        assert not any(news(submit(box, path, None, **options))), path.name


def registry(folder):
    lines = [
        f"25-12-2026;10-15-07;8600;8600111V;90000000000{n};{home[3]};{home[4].upper()};ТВЕРЬ;1126;"
        f"{float(home[7]):.2f};{float(home[7]) - 1:.2f};1.00".replace(".", ",")
        for n, home in enumerate(HOMES)
    ]
    (folder / "registry.txt").write_text("\r\n".join([*lines, "=3;4490,50;4487,50;3,00"]), "cp1251")
    return folder / "registry.txt"


def test_a_month_goes_from_an_office_s_workbooks_and_a_registry(box, tmp_path):
    def saved(name, header, rows):
        path = workbook(tmp_path, [header.split(";"), *rows]).rename(tmp_path / f"{name}.xlsx")
        assert name == "houses" or not re.search(r"\w{8}-\w{4}-", repr(rows))
        return path

    built = [900, "Исправный", 1970, 5, 0, "Москва", "нет"]
    lines = [
        (UPKEEP, 45.5, 20, 1000),
        (WATER, 2, 42.3, 84.6),
        (INTERCOM, None, 50, 50),
        ("Капремонт", None, 10, 500),
    ]
    houses = saved(
        "houses",
        "Адрес;ФИАС дома;Общая площадь;Состояние;Год ввода;Этажей;Подземных этажей;Часовой пояс;"
        "Объект культурного наследия",
        [[*each, *built] for each in HOUSES.items()],
    )
    flats = saved("flats", "Адрес;Квартира;Площадь", [[*n[:2], float(n[2])] for n in HOMES])
    accounts = saved(
        "accounts",
        "Адрес;Квартира;Лицевой счёт;ФИО;Тип ЛС",
        [[*n[:2], *n[3:5], "УО"] for n in HOMES],
    )
    meters = saved(
        "meters",
        "Адрес;Квартира;Номер ЛС;Заводской номер;Ресурс;Базовое показание;Марка;Модель;"
        "Дата опломбирования заводом;Дата ввода в эксплуатацию",
        [
            [*n[:2], n[3], n[5], "ХВС", 0, "СВ", "СВ-15", date(2020, 2, 1), "01.03.2020"]
            for n in HOMES
        ],
    )
    readings = saved("readings", "Адрес;Счётчик;Показание", [[n[0], *n[5:7]] for n in HOMES])
    bills = saved(
        "bills",
        "Адрес;Номер ЛС;Услуга;Объём;Тариф;К оплате;Начислено",
        [[n[0], n[3], *line, line[-1]] for n in HOMES for line in lines],
    )
    files = [
        *((each, {}) for each in (houses, flats, accounts, meters)),
        (readings, {"values": {"Дата": "20.11.2026"}}),
        (bills, {"values": {"Период": "11.2026", **BANK}}),
        (registry(tmp_path), {}),
    ]

    for path, options in files:
        assert all(news(submit(box, path, None, **options)))
    box.relay.run_until_idle()

    check(box, files)


def test_a_month_goes_from_the_portal_s_workbooks(box, shared, tmp_path):
    files = []

    def deliver(name, sheets):
        files.append((portal_workbook(shared, tmp_path, name, sheets), {}))
        done = submit(box, files[-1][0], None)
        assert (all(news(done)), done.notes) == (True, [])
        box.relay.run_until_idle()
        box.run_for(3600)  # a crash may plead maintenance, which pauses all work for a while

    built = {
        "D": "Исправный",
        "E": 900,
        "F": 1970,
        "G": 5,
        "H": 0,
        "J": "Москва",
        "K": "Нет",
        "L": "нет",
    }
    deliver(
        "houses_uo_11_11_0_12.xlsx",
        {
            "Характеристики МКД": [
                {"A": address, "B": guid} | built for address, guid in HOUSES.items()
            ],
            "Жилые помещения": [
                {"A": n[0], "B": n[1], "D": "Отдельная квартира", "E": n[2], "G": "нет"}
                for n in HOMES
            ],
        },
    )
    # An office copies GIS's numbers from the portal as they appear.
    numbers = {(*n.houses, n.number): unique_number(n) for n in box.gis.held("premises")}
    flats = [numbers[HOUSES[home[0]], home[1]] for home in HOMES]
    deliver(
        "accounts_11_11_0_5.xlsx",
        {
            "Основные сведения": [
                {"A": n, "B": home[3], "D": "ЛС УО"}
                | dict(zip("GHI", home[4].split(), strict=False))
                for n, home in enumerate(HOMES, start=1)
            ],
            "Помещения": [
                {"A": n, "B": f"{home[0]}, кв. {home[1]}", "G": flat}
                for n, (home, flat) in enumerate(zip(HOMES, flats, strict=True), start=1)
            ],
        },
    )
    ids = {each.number: service_id(each) for each in box.gis.accounts()}
    meter = {
        "B": "Индивидуальный",
        "C": "СВ",
        "D": "СВ-15",
        "F": "не знаем",
        "O": "Холодная вода",
        "Q": 0,
    }
    meter |= dict.fromkeys(("J", "L", "Z", "AB"), "нет") | dict.fromkeys("VX", date(2020, 3, 1))
    names = [ids["004001"], ids["004002"][:10], "005001"]  # Идентификатор ЖКУ, ЕЛС and number
    deliver(
        "meters_info_11_10_0_3.xlsx",
        {
            "Сведения о ПУ": [
                meter | {"A": home[5], "E": home[0], "G": flat, "I": name}
                for home, flat, name in zip(HOMES, flats, names, strict=True)
            ]
        },
    )
    meters = {(*n.houses, n.number): gis_number(n) for n in box.gis.held("meter")}
    taken = {"C": "Холодная вода", "D": date(2026, 11, 1), "H": "20.11.2026"}
    deliver(
        "meters_readings_individual_13_1_3_1.xlsx",
        {
            "Импорт показаний ИПУ": [
                taken | {"A": n[0], "B": meters[HOUSES[n[0]], n[5]], "E": n[6]} for n in HOMES
            ]
        },
    )
    bill = {
        "B": "Текущий",
        "D": "11.2026",
        "Q": BANK["БИК"],
        "R": BANK["Р/с"],
        "S": 10,
        "T": 500,
        "Z": 500,
    }
    lines = [(UPKEEP, 20, 1000), (WATER, 42.3, 84.6), (INTERCOM, 50, 50)]
    deliver(
        "bills_13_0_0_1.xlsx",
        {
            "Разделы 1-2": [bill | {"A": ids[n[3]], "C": f"11-{n[3]}"} for n in HOMES],
            "Разделы 3-6": [
                {"A": f"11-{n[3]}", "B": name, "H": rate, "AD": total}
                for n in HOMES
                for name, rate, total in lines
            ],
        },
    )
    deliver(
        "payments_regional_11_5_0_3.xlsx",
        {
            "Основные сведения": [
                {"B": n[7], "C": "25.12.2026", "D": "11.2026", "F": ids[n[3]]} for n in HOMES
            ]
        },
    )

    check(box, files)
