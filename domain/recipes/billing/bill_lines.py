"""A bill's lines as a match names them, and the splitting of a sum over them. All in kopecks."""

from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import NamedTuple

from gisrelay.domain.links import Code
from gisrelay.domain.recipes.spellings import caseless, text
from gisrelay.domain.values import Data, repeated

KOPECKS = 100

HOUSING, UTILITY, EXTRA, PENALTY, GROUP = "HSType", "MSType", "ASType", "PServiceType", "TMSType"
KINDS = (HOUSING, UTILITY, EXTRA, PENALTY, GROUP)
CODED_KINDS = (PENALTY, GROUP)
"""The kinds that a match names by code and GUID. It names the others by a bare GUID."""

DELAY, REPAIR_MONTH = "DelayPeriod", "CapitalRepairYearAckPeriod"

CAPITAL_REPAIR = Code(50, "2")
"""The housing service that a contribution to capital repair is matched as. A bill names none."""

_REPAIRS = ("CapitalRepairCharge", "CapitalRepairYearCharge", "CapitalRepairDebt")
_SERVICES = {"HousingService": HOUSING, "MunicipalService": UTILITY, "AdditionalService": EXTRA}


class BillLine(NamedTuple):
    """What a bill charges for one service and month.

    `named` has the fields by which a match names the line. `parts` are the keys of a group's
    services, which staff may have matched one by one.
    """

    key: str
    kopecks: int
    code: str
    named: Data
    parts: tuple[str, ...] = ()


def in_kopecks(roubles: str) -> int:
    """Return a sum that has at most two decimals as whole kopecks."""
    return int(Decimal(roubles) * KOPECKS)


def in_roubles(kopecks: int | Decimal) -> str:
    """Return a sum as users read it, such as `120.50`."""
    return f"{Decimal(kopecks) / KOPECKS:.2f}"


def month_of(period: Data) -> str:
    """Return a `Year` and `Month` as `2026-12`."""
    return f"{int(period['Year']):04}-{int(period['Month']):02}"


def key_of(named: Data) -> str:
    """Return what tells a line from the bill's others, given the fields that name it in a match."""
    (kind,) = (each for each in KINDS if each in named)
    service = text(named[kind]["Code"]) if kind in CODED_KINDS else caseless(named[kind])
    months = [month_of(named[each]) for each in (DELAY, REPAIR_MONTH) if each in named][:1]
    return " ".join([kind, service, *months])


def has_capital_repair(bill: Data) -> bool:
    """Return whether an exported bill charges for capital repair."""
    return any(name in bill for name in _REPAIRS)


def lines_of(bill: Data, capital_repair: Data | None) -> list[BillLine]:
    """Return an exported bill's lines, one for each key. Insurance is none: no match names it."""
    lines: dict[str, BillLine] = {}
    for line in (*_services(bill), *(_repairs(bill, capital_repair) if capital_repair else ())):
        same = lines.get(line.key)
        lines[line.key] = same._replace(kopecks=same.kopecks + line.kopecks) if same else line
    return list(lines.values())


def split(kopecks: int, unpaid: Mapping[str, int]) -> dict[str, int]:
    """Share a sum in proportion to what is unpaid, which must come to at least that sum.

    The odd kopecks go to the lines that rounding down has cost most, so no line gets too much.
    """
    total = sum(unpaid.values())
    shares = {key: divmod(kopecks * each, total) for key, each in unpaid.items()}
    odd = kopecks - sum(whole for whole, _ in shares.values())
    favoured = sorted(shares, key=lambda key: -shares[key][1])[:odd]
    rounded = {key: whole + (key in favoured) for key, (whole, _) in shares.items()}
    return {key: each for key, each in rounded.items() if each}


def _services(bill: Data) -> Iterator[BillLine]:
    for charge in (*repeated(bill.get("ChargeInfo")), *repeated(bill.get("ChargeDebt"))):
        for name, kind in _SERVICES.items():
            yield from (_line(kind, each) for each in repeated(charge.get(name)))
        for group in repeated(charge.get("GroupMunicipalService")):
            whole = _line(GROUP, group["TypeMunicipalService"])
            parts = [_line(UTILITY, each) for each in repeated(group.get("MunicipalService"))]
            keys = tuple(each.key for each in parts)
            yield from [whole._replace(parts=keys)] if whole.kopecks else parts
    yield from (_line(PENALTY, each) for each in repeated(bill.get("PenaltiesAndCourtCosts")))


def _repairs(bill: Data, service: Data) -> Iterator[BillLine]:
    for name in ("CapitalRepairCharge", "CapitalRepairDebt"):
        for charge in repeated(bill.get(name)):
            yield _line(HOUSING, charge | {"ServiceType": service})
    for year in repeated(bill.get("CapitalRepairYearCharge")):
        for month in repeated(year["CapitalRepairMonthlyCharge"]):
            charge = month | {"ServiceType": service, "Year": year["Year"]}
            yield _line(HOUSING, charge, REPAIR_MONTH)


def _line(kind: str, charge: Data, period_field: str = DELAY) -> BillLine:
    code, guid = text(charge["ServiceType"]["Code"]), caseless(charge["ServiceType"]["GUID"])
    named: Data = {kind: {"Code": code, "GUID": guid} if kind in CODED_KINDS else guid}
    if "Year" in charge and "Month" in charge:
        named[period_field] = {name: str(int(charge[name])) for name in ("Year", "Month")}
    return BillLine(key_of(named), _payable(charge), code, named)


def _payable(charge: Data) -> int:
    """Return a line's sum. That of a housing service includes its common needs."""
    if roubles := charge.get("TotalPayable") or charge.get("TotalSumDebtPayable"):
        return in_kopecks(roubles)
    return sum(map(_payable, repeated(charge.get("MunicipalResource"))))
