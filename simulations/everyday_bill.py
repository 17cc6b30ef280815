"""A made-up bill as residents get it: utilities, common needs, capital repair and a penalty."""

from decimal import ROUND_HALF_UP, Decimal
from typing import NamedTuple

from gisrelay.domain.values import Data
from gisrelay.simulations.month import Entry, Month

_AREA = Decimal("45.5")


class BilledServices(NamedTuple):
    """The references to a bill's own services. By default, those that every fake starts with."""

    water: Data = {"book": 51, "code": "1"}  # noqa: RUF012 - never changed
    power: Data = {"book": 51, "code": "3"}  # noqa: RUF012
    intercom: Data = {"book": 1, "code": "1"}  # noqa: RUF012
    common_power: Data = {"book": 337, "code": "3.1"}  # noqa: RUF012


def everyday_bill(
    month: Month,
    number: str,
    services: BilledServices | None = None,
    *,
    water: str = "4.5",
    recalculation: str = "-35.40",
    penalty: str = "12.34",
) -> Entry:
    """Return the month's bill for that flat's account, under the key that `Month.bill` gives.

    `water` is in cubic metres. `recalculation` corrects the water's line. It and `penalty` are in
    roubles, and "0" leaves either out. By default the bill comes to 2,856.64.
    """
    services = services or BilledServices()
    lines = [
        {"HousingService": _housing(services.common_power)},
        {"MunicipalService": _recalculated(_used(services.water, water, "42.30"), recalculation)},
        {"MunicipalService": _used(services.power, "120", "6.17")},
        {"AdditionalService": _charged(services.intercom, Decimal(1), "50")},
    ]
    repair = _roubles(_AREA * Decimal("12.50"))
    charges = repair + sum(Decimal(n["TotalPayable"]) for line in lines for n in line.values())
    fields: Data = {
        "ChargeInfo": lines,
        "CapitalRepairCharge": {
            "Contribution": "12.50",
            "AccountingPeriodTotal": str(repair),
            "TotalPayable": str(repair),
        },
        "TotalPayableByChargeInfo": str(charges),
        "TotalPayableByPD": str(charges + Decimal(penalty)),
    }
    if Decimal(penalty):
        late = {"ServiceType": {"book": 329, "code": "1"}, "Cause": "Просрочка оплаты"}
        fields["PenaltiesAndCourtCosts"] = [late | {"TotalPayable": penalty}]
        fields["TotalByPenaltiesAndCourtCosts"] = penalty
    return month.bill(number, **fields)


def _housing(common_power: Data) -> Data:
    """Return the line for upkeep, whose sum includes the power that the common parts used."""
    power = _used(common_power, "5.2", "6.17", consumer="O")
    needs = {
        "ServiceType": {"book": 2, "code": "3"},
        "TotalPayable": power["TotalPayable"],
        "GeneralMunicipalResource": [power],
    }
    line = _charged({"book": 50, "code": "1"}, _AREA, "28.53")
    total = str(Decimal(line["TotalPayable"]) + Decimal(power["TotalPayable"]))
    sums = {"AccountingPeriodTotal": total, "TotalPayable": total}
    return line | sums | {"MunicipalResource": [needs]}


def _used(service: Data, volume: str, rate: str, consumer: str = "I") -> Data:
    metered = {"value": volume, "type": consumer, "determiningMethod": "M"}
    consumption = {"Volume": [metered] if consumer == "I" else metered}
    return _charged(service, Decimal(volume), rate) | {"Consumption": consumption}


def _charged(service: Data, volume: Decimal, rate: str) -> Data:
    cost = str(_roubles(volume * Decimal(rate)))
    sums = {"AccountingPeriodTotal": cost, "TotalPayable": cost}
    return {"ServiceType": dict(service), "Rate": rate} | sums


def _recalculated(line: Data, amount: str) -> Data:
    if not Decimal(amount):
        return line
    return line | {
        "ServiceCharge": {"MoneyRecalculation": amount},
        "PaymentRecalculation": {"recalculationReason": "Показания уточнены", "sum": amount},
        "TotalPayable": str(Decimal(line["TotalPayable"]) + Decimal(amount)),
    }


def _roubles(amount: Decimal) -> Decimal:
    return amount.quantize(Decimal("0.01"), ROUND_HALF_UP)
