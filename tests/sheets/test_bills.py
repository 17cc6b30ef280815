"""Bills from an accountant's own rows: what GIS holds, what is refused, and what comes back."""

import csv
import io

import pytest

from gisrelay.simulations.everyday_bill import everyday_bill
from gisrelay.simulations.fake_gis.elements import text, texts
from gisrelay.simulations.month import Month
from tests.comparing.pulling import another_program, imports, pull
from tests.comparing.support import diff, settle, states
from tests.month.support import M, given
from tests.sheets.support import BILLS, cells_of, news, records, returned, submit, text_file
from tests.support import HOUSE, ORG, OTHER_HOUSE, blocks, statuses

BANK = {"БИК": "040000000", "Расчётный счёт": "40702810000000000001"}
REPAIR_BANK = {"БИК": "040000002", "Расчётный счёт": "40705810000000000002"}
WATER = {"Услуга": "Холодное водоснабжение", "Тариф": "42,3", "К оплате": "190,35"}
UPKEEP = {"Услуга": "Содержание помещения", "Тариф": "28,53", "К оплате": "1000"}
INTERCOM = {"Услуга": "Домофон", "Тариф": "50", "К оплате": "50"}
REPAIR = {"Услуга": "Капремонт", "Тариф": "12,5", "К оплате": "568,75"}
LIGHTS = {"Услуга": "Электроэнергия на общие нужды", "Входит в": "Электроэнергия"}
LIGHTS |= {"Тариф": "6,17", "К оплате": "32,08"}
PENALTY = {"Услуга": "Пени", "К оплате": "1"}


def on(account, *lines, **cells):
    whole = {"Номер ЛС": account, "ФИАС дома": HOUSE, "Период": "12.2026"} | BANK | cells
    return [whole | line for line in lines]


def sheet(folder, rows):
    header = list(dict.fromkeys(heading for row in rows for heading in row))
    return text_file(folder, [header, *([row.get(n, "") for n in header] for row in rows)])


def rows_in(path):
    header, *rows = cells_of(path)
    return [dict(zip(header, row, strict=True)) for row in rows]


def open_accounts(box, *numbers, month=M):
    place = [{"FIASHouseGuid": month.house}]
    given(box, *(month.account(each, Accommodation=place) for each in numbers))


def deliver(box, path, **options):
    done = submit(box, path, BILLS, **options)
    news(done)
    box.relay.run_until_idle()
    assert [each.outcome().errors for each in done.items if each.outcome().errors] == []
    assert {each.outcome().status for each in done.items} == {"accepted"}
    return done


def held(box):
    return [each.element for each in box.gis.held("bill") if not text(each.element, "Withdraw")]


def refusals(box, folder, rows, **options):
    return list(map(str, submit(box, sheet(folder, rows), BILLS, **options).refused))


def test_the_manual_s_bills_reach_gis_with_each_line_in_its_place(box, tmp_path):
    open_accounts(box, "004001", "004002")
    for example in blocks("docs/reference/sheets/bills.md", "csv"):
        path = text_file(tmp_path, csv.reader(io.StringIO(example), delimiter=";"))
        deliver(box, path, house=HOUSE)
        settle(box)
        assert list(states(diff(box, path, BILLS)).values()).count("same") == 1
    plain, with_needs = held(box)

    assert [each.key for each in box.relay.results(operation=BILLS)] == [
        "004001/2026-11",
        "004002/2026-11",
    ]
    assert {
        "ChargeInfo/HousingService/TotalPayable": "1298.12",
        "ChargeInfo/MunicipalService/Consumption/Volume": "4.5",
        "ChargeInfo/MunicipalService/ServiceCharge/MoneyRecalculation": "-35.4",
        "ChargeInfo/MunicipalService/PaymentRecalculation/sum": "-35.4",
        "ChargeInfo/AdditionalService/TotalPayable": "50",
        "CapitalRepairCharge/TotalPayable": "568.75",
        "PenaltiesAndCourtCosts/Cause": "Пени",
        "TotalPayableByPD": "2084.16",
        "PaymentInformation/BankBIK": "040000000",
    }.items() <= {
        "/".join(n.tag.partition("}")[2] for n in [*reversed([*each.iterancestors()]), each][1:]): (
            each.text
        )
        for each in plain.iter()
    }.items()
    assert texts(with_needs, "ChargeInfo/HousingService/TotalPayable") == ["1330.2"]
    assert texts(with_needs, ".//MunicipalResource/ServiceType/Code") == ["3"]
    assert texts(with_needs, ".//GeneralMunicipalResource/TotalPayable") == ["32.08"]


@pytest.mark.parametrize("name", ["t.xlsx", "t.csv"])
def test_the_template_s_sample_is_a_good_bill_once_it_has_a_real_address(box, run, tmp_path, name):
    open_accounts(box, "004001")
    run("template", "bills", name)
    assert submit(box, tmp_path / name, None).items == []

    deliver(box, sheet(tmp_path, [n | {"Адрес дома": HOUSE} for n in rows_in(tmp_path / name)]))

    assert [text(each, "TotalPayableByPD") for each in held(box)] == ["2021.7"]


def test_a_report_s_totals_are_no_lines_and_a_cell_with_no_place_is_named(box, run, tmp_path):
    open_accounts(box, "1")
    lines = [UPKEEP | {"Объём": "45,5"}, WATER | {"Объём": "4,5"}, REPAIR | {"Объём": "45,5"}]
    totals = [{"Услуга": "Итого", "К оплате": "1759,10"}]
    path = sheet(tmp_path, [*on("1", *lines, *totals), {"Номер ЛС": "Всего", "К оплате": "9"}])

    notes = deliver(box, path).notes

    assert [texts(each, ".//TotalPayable") for each in held(box)] == [["1000", "190.35", "568.75"]]
    assert "rows 5, 6" in notes[0]
    assert notes[1].startswith("rows 2, 4: 'Объём' is not sent")
    assert notes[1] in run("submit", path, "--org", ORG)


def test_an_account_is_named_in_any_way_and_a_bill_s_rows_stay_together(box, tmp_path):
    open_accounts(box, "1", "2", "3")
    first, second, third = box.relay.results()
    rows = [
        *on("", WATER, INTERCOM, **{"Идентификатор ЖКУ": first.ids["ServiceID"], "ФИАС дома": ""}),
        *on("", WATER, ЕЛС=second.ids["UnifiedAccountNumber"]),
        *on("", WATER, **{"Ключ ЛС": third.key}),
    ]
    deliver(box, sheet(tmp_path, rows))
    assert {text(n, "AccountGuid") for n in held(box)} == {n.gis_id for n in (first, second, third)}

    only_in_one = [{"ЕЛС": "00АА000001"} | row for row in on("1", WATER)] + on("1", INTERCOM)
    (bill,) = records(box, sheet(tmp_path, only_in_one), BILLS)
    assert len(bill["data"]["ChargeInfo"]) == 2


def test_namesakes_in_two_houses_each_keep_their_bill(box, tmp_path):
    for house in (HOUSE, OTHER_HOUSE):
        with another_program(box):
            open_accounts(box, "1", month=Month(ORG, house))
    here, there = on("1", WATER), on("1", INTERCOM, **{"ФИАС дома": OTHER_HOUSE})

    done = deliver(box, sheet(tmp_path, here + there))

    assert [n.outcome().key for n in done.items] == ["1/2026-12", f"1/2026-12 of {OTHER_HOUSE[:8]}"]
    assert news(submit(box, sheet(tmp_path, there + here), BILLS)) == [False, False]
    alone = sheet(tmp_path, on("1", INTERCOM, **{"ФИАС дома": ""}))
    assert news(submit(box, alone, BILLS, house=OTHER_HOUSE)) == [False]
    assert len(held(box)) == 2


def test_each_line_goes_to_its_own_bank_account(box, tmp_path):
    open_accounts(box, "1")
    blank = dict.fromkeys(BANK, "")

    deliver(
        box, sheet(tmp_path, on("1", WATER, INTERCOM, REPAIR | REPAIR_BANK, **blank)), values=BANK
    )

    (bill,) = held(box)
    banks = texts(bill, "PaymentInformation/PaymentInformationGuid")
    assert texts(bill, "PaymentInformation/BankBIK") == ["040000000", "040000002"]
    assert texts(bill, "ChargeInfo/*/PaymentInformationGuid") == [banks[0]] * 2
    assert texts(bill, "CapitalRepairCharge/PaymentInformationGuid") == [banks[1]]
    assert texts(bill, "*/TotalPayableByPaymentInformation") == ["240.35", "568.75"]


def test_a_bill_is_withdrawn_by_one_row_and_can_then_be_issued_anew(box, tmp_path):
    open_accounts(box, "1")
    deliver(box, sheet(tmp_path, on("1", WATER, INTERCOM)))

    withdrawal = {"Номер ЛС": "1", "Период": "12.2026", "Отозвать": "да"}
    deliver(box, sheet(tmp_path, [withdrawal]), house=HOUSE)
    assert held(box) == []

    deliver(box, sheet(tmp_path, on("1", WATER)))
    assert len(held(box)) == 1


NO_BANK = dict.fromkeys(BANK, "")
WRONG = [
    ([WATER, WATER], "row 3: Услуга: 'Холодное водоснабжение' is in this bill twice"),
    ([WATER, WATER | {"Услуга": "холодное  водоснабжение", "Вид услуги": "КУ"}], "twice"),
    ([REPAIR, REPAIR | {"Услуга": "Капитальный ремонт"}], "row 3: Услуга"),
    ([WATER, INTERCOM | {"К оплате": ""}], "row 3: К оплате: has no value"),
    ([WATER, INTERCOM | {"Услуга": ""}], "row 3: Услуга: has no value"),
    ([WATER, REPAIR | {"Тариф": ""}], "row 3: Тариф: has no value"),
    ([WATER, INTERCOM | {"К оплате": "50,005"}], "row 3: К оплате: "),
    ([WATER, REPAIR | {"Тариф": "12,555"}], "row 3: Тариф: "),
    ([UPKEEP, LIGHTS | {"Льготы": "0,001", "Итого за период": "1000"}], "row 3: Льготы: "),
    ([WATER, INTERCOM | {"Основание перерасчёта": "Ошибка"}], "row 3: Перерасчет: has no value"),
    ([WATER | {"Задолженность": "1"}, INTERCOM | {"Задолженность": "2"}], "row 3: Задолженность"),
    ([WATER, INTERCOM | {"Отозвать": "да"}], "row 2: Отозвать: differs"),
    ([UPKEEP, LIGHTS], "row 2: Общие нужды входят в содержание: say whether"),
    ([WATER, LIGHTS], "row 3: Входит в: must name the one line"),
    ([WATER | {"Вид услуги": "Группа услуг"}], "row 2: Услуга: no line is part of this group"),
    ([WATER, UPKEEP | {"К оплате с рассрочкой": "5"}], "row 3: К оплате с рассрочкой: GIS has no"),
    ([WATER | {"Период строки": "10.2026"}], "row 2: Период строки: only capital repair"),
    ([REPAIR | {"Период строки": "10.2026"}], "row 2: Период строки: GIS takes capital repair"),
    ([PENALTY | {"Тип ПД": "Долговой"}], "row 2: Услуга: a debt bill cannot have"),
    ([WATER | NO_BANK], "row 2: БИК: has no value"),
    ([WATER, INTERCOM | {"БИК": "4"}], "row 3: БИК: "),
    ([WATER, INTERCOM | NO_BANK, REPAIR | REPAIR_BANK], "row 3: Расчётный счёт: the bill is paid"),
    ([WATER | NO_BANK, REPAIR], "row 2: Расчётный счёт: is filled only for capital repair"),
    ([WATER, REPAIR_BANK], "row 3: Услуга: has no value"),
    ([WATER | {"Номер платежного реквизита": "2"}], "no row of payment details"),
    ([{"Услуга": "", "Оплачено": "5"}], "row 2: the bill has no line"),
]


@pytest.mark.parametrize(("lines", "cause"), WRONG)
def test_rows_that_would_make_a_wrong_bill_are_refused_by_row_and_heading(
    box, tmp_path, lines, cause
):
    done = submit(box, sheet(tmp_path, on("1", *lines) + on("2", INTERCOM)), BILLS)

    (refused,) = done.refused
    assert cause in str(refused)
    assert not any(word in refused.text.render("ru") for word in (" the ", " is ", " has "))
    assert [each.outcome().key for each in done.items] == ["2/2026-12"]


def test_a_row_with_no_account_refuses_each_bill_that_it_may_be_a_line_of(box, tmp_path):
    def stored(rows):
        found = records(box, sheet(tmp_path, rows), BILLS)
        return [each["key"][0] for each in found if isinstance(each, dict)]

    water, intercom = ([on(n, line)[0] for n in "1234"] for line in (WATER, INTERCOM))
    intercom[0]["Номер ЛС"] = ""

    assert stored([row for pair in zip(water, intercom, strict=True) for row in pair]) == ["3", "4"]
    assert stored(water + intercom) == []


def test_a_part_of_a_bill_does_not_replace_it_unless_its_total_says_so(box, tmp_path):
    open_accounts(box, "1")
    deliver(box, sheet(tmp_path, on("1", WATER, INTERCOM)))

    (refused,) = refusals(box, tmp_path, on("1", INTERCOM))
    deliver(box, sheet(tmp_path, on("1", INTERCOM, **{"Итого за период": "50"})))

    assert "has more lines" in refused
    assert [texts(each, "ChargeInfo/*/TotalPayable") for each in held(box)] == [["50"]]


def mended(path, heading, wrong, right):
    rows = rows_in(path)
    assert any(row[heading] == wrong for row in rows)
    return sheet(path.parent, [n | {heading: right} if n[heading] == wrong else n for n in rows])


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_refused_and_rejected_bills_come_back_whole_and_go_in_once_mended(box, tmp_path, kind):
    open_accounts(box, "1", "2")
    rows = on("1", WATER, INTERCOM | {"К оплате": "5О"}, **NO_BANK)
    rows += on("2", UPKEEP, LIGHTS, INTERCOM | {"Услуга": "Дамафон"}, REPAIR, PENALTY, **NO_BANK)
    values = BANK | {"Общие нужды входят в содержание": "нет"}
    done = submit(box, sheet(tmp_path, rows), BILLS, values=values)
    box.relay.run_until_idle()
    box.run_for(3600)
    with (refused := tmp_path / f"refused.{kind}").open("wb") as file:
        assert done.write_refused(file, kind=kind) == 2
    rejected = returned(box, tmp_path / f"rejected.{kind}", status="rejected")
    assert ["Домофон" in row["Причина отказа"] for row in rows_in(rejected)] == [True] * 6

    deliver(box, mended(refused, "К оплате", "5О", "50"))
    deliver(box, mended(rejected, "Услуга", "Дамафон", "Домофон"))

    assert [texts(each, "ChargeInfo/*/TotalPayable") for each in held(box)] == [
        ["190.35", "50"],
        ["1032.08", "50"],
    ]


def figures(bill):
    """Every value of a bill by its place, whatever the order of fields and the spelling of sums."""
    found = set()
    for each in bill.iter():
        place = bill.getroottree().getelementpath(each)
        value = each.text.rstrip("0").rstrip(".") if "." in (each.text or "") else each.text
        found |= {(place, value), *((place, n) for n in each.attrib.items())}
    return {each for each in found if not each[0].endswith(("}Name", "}Expose"))}


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_a_pulled_bill_sends_nothing_until_it_is_edited_and_then_loses_nothing(box, tmp_path, kind):
    with another_program(box):
        given(box, M.building(), M.flat("1"), M.account("1"), everyday_bill(M, "1"))
    before, sent = figures(held(box)[0]), imports(box)
    pull(box, path := tmp_path / f"pulled.{kind}", BILLS)
    assert "JSON" not in cells_of(path)[0]

    deliver(box, path)
    assert imports(box) == sent
    assert set(states(diff(box, path, BILLS)).values()) == {"same"}

    for heading, was, now in [
        ("К оплате", "12,34", "12,35"),
        ("Итого по неустойкам", "12,34", "12,35"),
        ("Итого за период", "2856,64", "2856,65"),
    ]:
        path = mended(path, heading, was, now)
    assert set(states(diff(box, path, BILLS)).values()) == {"differs"}
    deliver(box, path)

    after = figures(held(box)[0])
    assert imports(box) == sent + 1
    assert sorted(value for _, value in before - after) == ["12.34", "12.34", "2856.64"]
    assert sorted(value for _, value in after - before) == ["12.35", "12.35", "2856.65"]


def test_a_pulled_bill_gets_the_key_that_its_rows_would_and_keeps_a_resource_s_unit(box, tmp_path):
    resource = {"Услуга": "Холодная вода", "Вид услуги": "Вид ресурса", "Ед. изм.": "м2"}
    resource |= {"Тариф": "1", "К оплате": "45"}
    whole = {"Номер ПД": "B-1", "Общие нужды входят в содержание": "да"}
    with another_program(box):
        open_accounts(box, "1")
        rows = on("1", UPKEEP, resource, REPAIR | REPAIR_BANK, **whole)
        key = deliver(box, sheet(tmp_path, rows)).items[0].outcome().key
    pull(box, path := tmp_path / "pulled.csv", BILLS)
    assert {row["Ключ"] for row in rows_in(path)} == {key} == {"1/2026-12/B-1"}

    path = mended(mended(path, "К оплате", "1000", "1001"), "Итого за период", "1568,75", "1569,75")
    submit(box, path, BILLS)
    box.relay.run_until_idle()
    assert statuses(box.relay) == {"rejected": 1}
    back = rows_in(returned(box, tmp_path / "rejected.csv"))
    assert "единицу измерения" in back[1]["Причина отказа"]

    back[1]["Единица измерения"] = "кв. м"
    deliver(box, sheet(tmp_path, back))
    settle(box)

    (bill,) = held(box)
    assert texts(bill, ".//Unit") == ["S"]
    assert texts(bill, "*/TotalPayableByPaymentInformation") == ["1001", "568.75"]
