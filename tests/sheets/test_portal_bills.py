"""The portal's workbook of bills, with every sheet and every column."""

import openpyxl
import pytest

from gisrelay.simulations.fake_gis.elements import texts
from gisrelay.simulations.fake_gis.organisations import derived_guid
from tests.comparing.pulling import imports, pull
from tests.sheets.support import BILLS, cells_of, come_round, portal_workbook, records, submit
from tests.sheets.test_bills import deliver, held, open_accounts

WORKBOOK = "bills_13_0_0_1.xlsx"
OGRN, KPP, SERVICE_ID = "1027700000000", "770101001", "00АА000001-01"
BANK = {"Q": "040000000", "R": "40702810000000000001"}
LIST = [
    {"A": "Справочник", "B": book, "C": name, "D": code}
    for book, name, code in [
        (50, "Содержание помещения", "1"),
        (50, "Взнос на капитальный ремонт", "2"),
        (51, "Холодное водоснабжение", "1"),
        (3, "Холодное водоснабжение", "1"),
        (2, "Электрическая энергия", "3"),
        (337, "Электрическая энергия", "3"),
        (337, "Электроэнергия на общие нужды", "3.1"),
        (1, "Антенна", "2"),
        (51, "Антенна", "9"),
    ]
]


def cells(spelled):
    return {each.partition("=")[0]: each.partition("=")[2] for each in spelled.split()}


def main(number, service_id=SERVICE_ID, **more):
    return {"A": service_id, "B": "Текущий", "C": number, "D": "12.2026"} | more


def line(number, name, **more):
    return {"A": number, "B": name, "H": 1, "AD": 10} | more


def full(service_id):
    """A current bill with something in every column, and a debt bill."""
    whole = cells(
        "E=45 F=30 G=45 H=2 I=1759,25 J=11 K=12 L=13 M=25 N=20.12.2026 O=14 P=1745,25 Q=040000000 "
        "R=40702810000000000001 S=12,5 T=500 U=-3 V=2 W=Тариф X=Ошибка Y=-3 Z=495 AC=2 AD=1746,91 "
        f"AA={OGRN} AB={KPP} AE=15 AF=12,34 AG=Справка AH=9,8 AI={OGRN} AJ={KPP} AL=1 AM=OK"
    )
    water = cells(
        "C=м3 D=Норматив E=4 F=Иное G=1 H=40 I=160 J=40 K=200 L=1,5 M=21 N=-22 O=23 P=Объём Q=24 "
        "R=25 S=26 T=27 U=28 V=29 W=Поверка X=-22 Y=31 Z=32 AA=33 AB=34 AC=35 AD=155 AE=36 AF=37 "
        f"AG={OGRN} AH={KPP} AI=1 AJ=OK"
    )
    paid = {"E": OGRN, "F": KPP, "G": 1}
    month = cells(f"B=1 C=46 D=1,5 E=0,59 F=Тариф G=Ошибка H=1,5 I=46,91 J={OGRN} K={KPP} M=2")
    return {
        "Разделы 1-2": [
            main("A-1", service_id, **whole),
            main("D-1", service_id, B="Долговой", **BANK),
        ],
        "Разделы 3-6": [
            line("A-1", "Содержание помещения", AD=1000),
            line("A-1", "Электрическая энергия", C="Кв. м", G=45, AD=45),
            line("A-1", "Электроэнергия на общие нужды", G=45, AD=45),
            line("A-1", "Холодное водоснабжение", **water),
            line("A-1", "Домофон", AD=50),
        ],
        "ДПД": [
            {"A": "D-1", "B": "Холодное водоснабжение", "C": "09.2026", "D": 70, "E": OGRN},
            {"A": "D-1", "B": "Холодное водоснабжение", "C": "10.2026", "D": 71},
            {"A": "D-1", "B": "Взнос на капитальный ремонт", "C": "10.2026", "D": 72},
        ],
        "Неустойки и судебные расходы": [{"A": "A-1", "B": "Пени", "C": "Долг", "D": 12.34} | paid],
        "Составляющие стоимости ЭЭ": [{"A": "A-1", "B": "Передача", "C": 3.5}],
        "Капитальный ремонт": [
            month | {"A": "A-1", "L": f"{n:02}.2026"} | ({"I": 0} if n > 1 else {})
            for n in range(1, 13)
        ],
        "Платежные реквизиты": [
            {"A": "A-1", "B": 1, "C": BANK["Q"], "D": BANK["R"], "E": 1217.34},
            {"A": "A-1", "B": 2, "C": "040000002", "D": "40705810000000000002", "E": 541.91},
        ],
        "Услуги исполнителя": LIST,
    }


def test_every_column_reaches_gis_or_is_named(make_box, official, shared, tmp_path):
    box = make_box(schemas=official)
    open_accounts(box, "1")
    company = box.gis.register.organisations.register(derived_guid("РСО"), "РСО")
    company.ogrn, company.kpp = OGRN, KPP
    (account,) = box.relay.results()
    path = portal_workbook(shared, tmp_path, WORKBOOK, full(account.ids["ServiceID"]))

    notes = deliver(box, path).notes

    current, debt = sorted(held(box), key=lambda each: texts(each, "PaymentDocumentNumber"))
    water = "ChargeInfo/MunicipalService"
    for place, values in {
        ".": "A-1 1746.91 11 12 15 25 Справка 1745.25 12.34 1759.25 13 2026-12-20 9.8 14 12 2026",
        "CapitalRepairCharge": "12.50 500 -3 2 495 Тариф",
        "CapitalRepairCharge/PaymentRecalculation": "Ошибка -3",
        "CapitalRepairYearCharge": "2026",
        "ChargeInfo/HousingService/MunicipalResource": "S 1 45",
        "ChargeInfo/HousingService/*/GeneralMunicipalResource": "1 45",
        "ChargeInfo/AdditionalService": "1 50",
        water: "40 155 200 Объём 36 37 160 40",
        f"{water}/ServiceCharge": "-22 23",
        f"{water}/PiecemealPayment": "31 32 33 34 35",
        f"{water}/PaymentRecalculation": "Поверка -22",
        f"{water}/ServiceInformation": "26 27 28 29 25 24",
        f"{water}/Consumption": "4 1",
        f"{water}/MultiplyingFactor": "1.5 21",
        "PenaltiesAndCourtCosts": "Долг 12.34",
        "ComponentsOfCost": "3.5",
        "DetailsPaymentInformation": "1217.34 541.91",
    }.items():
        assert [n for n in texts(current, f"{place}/*") if 0 < len(n) < 36] == values.split(), place
    months = texts(current, "CapitalRepairYearCharge/CapitalRepairMonthlyCharge/*")
    assert (months[:7], len(months)) == (["1", "46", "1.5", "0.59", "46.91", "Тариф", "1"], 12 * 7)
    assert texts(current, ".//orgPPAGUID") == [company.guid] * 4
    assert texts(debt, "ChargeDebt/MunicipalService/Month") == ["9", "10"]
    assert texts(debt, "CapitalRepairDebt/TotalPayable") == ["72"]
    assert len(notes) == 8
    pull(box, pulled := tmp_path / "pulled.xlsx", BILLS)
    assert "JSON" not in cells_of(pulled)[0]
    sent = imports(box)
    deliver(box, pulled)
    assert imports(box) == sent
    for named in ("для ЛС", "Жилая", "Отапл", "проживающих", "РАССЧИТАНО", "Единица", "Основания"):
        assert any(named in each for each in notes), named


def test_such_bills_fit_the_standard_columns(make_box, newest, shared, tmp_path):
    box = make_box(schemas=newest)
    made = records(box, portal_workbook(shared, tmp_path, WORKBOOK, full(SERVICE_ID)), BILLS)

    assert made[0]["context"]["PaymentProviderInformation"] == {
        "orgPPAGUID": {"ogrn": OGRN, "kpp": KPP}
    }
    assert come_round(box, BILLS, made) == made


def test_a_bill_that_would_be_wrong_is_refused_at_its_sheet_and_row(box, shared, tmp_path):
    sheets = {
        "Разделы 1-2": [main(n, **BANK) for n in "1234"] + [main("5", B="Долговой", **BANK)],
        "Разделы 3-6": [
            line("1", "Холодное водоснабжение", H=None),
            line("2", "Антенна"),
            line("3", "Домофон", AI=7),
            line("5", "Домофон"),
            line("6", "Домофон"),
        ],
        "Услуги исполнителя": LIST,
    }
    found = submit(box, portal_workbook(shared, tmp_path, WORKBOOK, sheets), BILLS).refused

    assert [(each.sheet[-3:], each.number) for each in found] == [
        *[("3-6", 5), ("3-6", 6), ("3-6", 7)],
        *[("1-2", 7), ("3-6", 8), ("3-6", 9)],
    ]
    causes = ["this group", "books 51, 1", "payment details", "no line", "Период строки", "no row"]
    assert [n for n, each in zip(causes, found, strict=True) if n not in str(each)] == []


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_a_refused_bill_comes_back_with_all_its_sheets_and_its_kinds(box, shared, tmp_path, kind):
    sheets = full(SERVICE_ID)
    for row in sheets["Разделы 1-2"]:
        del row["Q"], row["R"]
    given = {"values": {"БИК": BANK["Q"], "Р/с": BANK["R"]}}
    meant = records(box, portal_workbook(shared, tmp_path, WORKBOOK, sheets), BILLS, **given)
    sheets["Разделы 3-6"][0]["AD"] = sheets["ДПД"][0]["D"] = "много"
    done = submit(box, portal_workbook(shared, tmp_path, WORKBOOK, sheets), BILLS, **given)
    with (path := tmp_path / f"refused.{kind}").open("wb") as file:
        done.write_refused(file, kind=kind)

    sums = iter(["1000", "70"])
    if kind == "csv":
        first, *rest = path.read_text("utf-8-sig").split(";много;")
        path.write_text(first + "".join(f";{next(sums)};{n}" for n in rest), "utf-8-sig")
    else:
        book = openpyxl.load_workbook(path)
        assert len(book.sheetnames) == 7
        for cell in (n for page in book for row in page for n in row if n.value == "много"):
            cell.value = next(sums)
        book.save(path)

    assert [type(each) for each in meant] == [dict, dict]
    assert records(box, path, BILLS) == meant
