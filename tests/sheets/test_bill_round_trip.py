"""Bills with lines of every kind that are written out and read back are the same records."""

from itertools import count

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.sheets.support import BILLS, come_round
from tests.sheets.test_round_trip import by, days, fields, ids, merged, months, numbers, true
from tests.support import HOUSE, made_up

size = numbers(10**6, 2)
money = st.decimals(-(10**6), 10**6, places=2).map(lambda each: f"{each.normalize() + 0:f}")
words = st.sampled_from(["По нормативу", 'Акт "7"; п. 2', "=1+1", "Late by 3 days"])
method = st.sampled_from("NMO")
organisation = st.sampled_from(
    [made_up(7), {"ogrn": "1027700000000"}, {"ogrn": "1027700000000", "kpp": "070101001"}]
)
payee = {"orgPPAGUID": organisation}
arrears = dict.fromkeys(("Penalties", "StateFees", "CourtCosts", "TotalPayableOverall"), money)
why = {"PaymentRecalculation": fields(recalculationReason=words, sum=money)}
adjusted = payee | why | arrears
adjusted |= {
    "AccountingPeriodTotal": money,
    "ServiceCharge": fields({"MoneyDiscount": size}, MoneyRecalculation=money),
}


def volume(letter, **optional):
    return fields(optional, value=numbers(10**4, 7), type=st.just(letter))


def volumes(**optional):
    own, common = volume("I", **optional), volume("O", **optional)
    return fields(Volume=(st.tuples(own) | st.tuples(common) | st.tuples(own, common)).map(list))


of_a_utility = adjusted | {
    "CalcExplanation": words,
    "Consumption": volumes(determiningMethod=method),
    "MultiplyingFactor": fields({"AmountOfExcessFees": money}, Ratio=numbers(99, 2)),
    "ServiceInformation": fields({"houseOverallNeedsNorm": size}, individualConsumptionNorm=size),
    "PiecemealPayment": fields(
        piecemealPaymentPercentRub=money,
        piecemealPaymentPercent=numbers(99, 2),
        piecemealPaymentSum=money,
    ),
}
of_a_need = adjusted | {"Consumption": fields(Volume=volume("O", determiningMethod=method))}
priced = {"Rate": numbers(10**4, 6), "TotalPayable": money}
owed = merged(months, fields(payee, TotalPayable=money))
repair = fields(arrears | {"MoneyDiscount": size}, Contribution=size, TotalPayable=money)
DETAILS = {
    "any": fields(of_a_utility, **priced),
    51: fields(of_a_utility, **priced),
    3: fields(of_a_utility, TotalPayable=money),
    50: fields(adjusted, **priced),
    1: fields(adjusted | {"Consumption": volumes()}, **priced),
    2: fields(of_a_need | {"Unit": st.sampled_from("SD")}, TotalPayable=money),
    337: fields(of_a_need, **priced),
    329: fields(payee, Cause=words, TotalPayable=money),
}
whole = fields(
    {
        "PaymentDocumentNumber": ids,
        "DebtPreviousPeriods": money | st.just({"clear": True}),
        "AdvanceBllingPeriod": money,
        "TotalPayableByPD": money,
        "PaymentsTaken": st.integers(1, 31).map(str),
        "DateOfLastReceivedPayment": days,
        "AdditionalInformation": words,
    },
    AccountGuid=by("account", "ref")
    | st.sampled_from([made_up(1), {"number": "00АА000001"}, {"number": "00АА000001-01"}]),
)
around = fields(
    {"ConfirmAmountsCorrect": true, "PaymentProviderInformation": fields(orgPPAGUID=organisation)},
    FIASHouseGuid=st.just(HOUSE),
)


@st.composite
def bills(draw):
    is_debt, banks, serial = draw(st.booleans()), draw(st.integers(1, 2)), count(1)
    resources = iter(["Холодная вода", "Горячая вода", "Газ", "Сточные воды"])

    def pointer():
        return {"PaymentInformationKey": str(draw(st.integers(1, banks)))} if banks > 1 else {}

    def line(book, *, can_point=True):
        number, is_inner = next(serial), book in (2, 337)
        name = next(resources) if book == 2 else f"Услуга {number}"
        ways = [{"book": book, "name": name}, {"book": book, "code": f"9.{number}"}]
        named = {"service": name} if book == "any" else draw(st.sampled_from(ways))
        debt = fields(TotalPayable=money) if is_inner else owed
        details = draw(debt if is_debt else DETAILS[book])
        return {"ServiceType": named} | details | (pointer() if can_point and not is_inner else {})

    def some(name, make):
        made = [make() for _ in range(draw(st.integers(0, 2)))]
        return {name: made} if made else {}

    def resource():
        return line(2) | some("GeneralMunicipalResource", lambda: line(337))

    charges = [
        {"HousingService": line(50) | some("MunicipalResource", resource)},
        {"MunicipalService": line(51)},
        {"MunicipalService": line("any")},
        {"AdditionalService": line(1)},
        {
            "GroupMunicipalService": {
                "TypeMunicipalService": (head := line(3, can_point=False)),
                "MunicipalService": [line(51) | {n: head[n] for n in ("Year", "Month") if is_debt}],
            }
        },
    ]
    charges = draw(st.permutations(charges))[: draw(st.integers(1, len(charges)))]
    if is_debt:
        data = {"ChargeDebt": charges, "CapitalRepairDebt": [draw(owed) | pointer()]}
    else:
        data = {"ChargeInfo": charges, "CapitalRepairCharge": draw(repair) | pointer()}
        data |= some("PenaltiesAndCourtCosts", lambda: line(329))
        if draw(st.booleans()):
            month = draw(repair)
            year = {
                "CapitalRepairMonthlyCharge": [month | {"Month": str(n + 1)} for n in range(12)]
            }
            data["CapitalRepairYearCharge"] = year | {"Year": "2026"} | pointer()
    data |= some(
        "ComponentsOfCost",
        lambda: {"nameComponent": {"book": 331, "name": f"Ч{next(serial)}"}, "cost": draw(money)},
    )
    shares = [
        {"PaymentInformationKey": str(n + 1), "TotalPayableByPaymentInformation": draw(money)}
        for n in range(banks)
    ]
    data |= {"DetailsPaymentInformation": shares} if banks > 1 else {"PaymentInformationKey": "1"}
    details = [{"BankBIK": "040000000", "operatingAccountNumber": f"{n:020}"} for n in range(banks)]
    context = draw(months) | draw(around) | {"PaymentInformation": details}
    return {"context": context, "data": draw(whole) | data}


withdrawals = fields(
    context=months, data=fields(AccountGuid=by("account"), PaymentDocumentNumber=ids, Withdraw=true)
)


@pytest.mark.parametrize("language", ["ru", "en"])
@settings(max_examples=20, suppress_health_check=list(HealthCheck))
@given(st.lists(bills(), min_size=1, max_size=2), withdrawals, st.sampled_from(["csv", "xlsx"]))
def test_bills_that_are_written_and_read_back_are_the_same_records(
    box, language, issued, withdrawal, kind
):
    made = [each | {"key": f"00{number}"} for number, each in enumerate([*issued, withdrawal])]

    assert come_round(box, BILLS, made, kind=kind, language=language) == made
