import pytest

from gisrelay.simulations.everyday_bill import everyday_bill
from gisrelay.simulations.fake_gis.elements import text
from gisrelay.simulations.month import BILLS, Entry
from tests.comparing.pulling import another_program, edited, imports, pulled, take
from tests.comparing.support import diff, settle, states
from tests.month.support import M, altered, codes, given, parents, send

BILL = everyday_bill(M, "1")
WATER = "ChargeInfo.1.MunicipalService"
COMMON = "ChargeInfo.0.HousingService.MunicipalResource.0.GeneralMunicipalResource.0"


@pytest.fixture
def billed(box):
    given(box, *parents("1", up_to="meter"))
    return box


def totals(box):
    return [text(each.element, "TotalPayableByPD") for each in box.gis.held("bill")]


def through_its_life(box, folder):
    given(box, BILL)
    settle(box)
    assert totals(box) == ["2856.64"]
    assert not box.relay.summary().paused

    given(box, everyday_bill(M, "1", water="5.5", penalty="0", recalculation="0"))
    assert totals(box) == ["2922"]
    settle(box)
    assert set(states(diff(box, operation=BILLS, period="2026-12")).values()) == {"same"}
    assert len(pulled(box, folder, BILLS)) == 1


def test_an_everyday_bill_is_placed_checked_corrected_and_pulled(billed, tmp_path):
    through_its_life(billed, tmp_path)


def test_so_it_is_on_the_official_packages(make_box, official, tmp_path):
    box = make_box(schemas=official)
    given(box, *parents("1", up_to="meter"))
    through_its_life(box, tmp_path)


@pytest.mark.parametrize(
    ("path", "wrong"),
    [
        ("TotalPayableByChargeInfo", "2856.64"),
        ("TotalPayableByPD", "2844.30"),
        ("TotalByPenaltiesAndCourtCosts", "12.35"),
        (f"{WATER}.AccountingPeriodTotal", "190.36"),
        (f"{COMMON}.AccountingPeriodTotal", "32.10"),
    ],
)
def test_a_sum_that_does_not_add_up_is_refused_unless_it_is_confirmed(billed, path, wrong):
    bill = Entry(BILLS, edited(BILL.record, path, wrong))

    assert codes(send(billed, bill)[0]) == ["INT008165"]
    given(billed, altered(bill, context={"ConfirmAmountsCorrect": True}))


def test_a_pulled_bill_keeps_its_workings_and_needs_no_import(billed, tmp_path):
    with another_program(billed):
        given(billed, BILL)
    before = imports(billed)

    (record,) = pulled(billed, tmp_path, BILLS)
    (item,) = take(billed, [record], BILLS)

    housing, water = (next(iter(each.values())) for each in record["data"]["ChargeInfo"][:2])
    assert housing["MunicipalResource"][0]["GeneralMunicipalResource"][0]["TotalPayable"] == "32.08"
    assert water["PaymentRecalculation"]["sum"] == "-35.4"
    assert (item.outcome().status, imports(billed)) == ("accepted", before)
