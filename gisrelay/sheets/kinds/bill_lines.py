"""The kinds of a bill's lines, and where each kind puts a row's cells in GIS's element."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

from gisrelay.domain.catalogue import BillSheetPhrase, SheetPhrase
from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.domain.values import Data, repeated
from gisrelay.sheets import cells
from gisrelay.sheets.building import month_of, one_of, period, require
from gisrelay.sheets.columns import Values
from gisrelay.sheets.kinds import bill_columns as columns
from gisrelay.sheets.kinds.bill_columns import (
    CODE,
    KIND,
    LINE_PERIOD,
    NAME,
    PART_OF,
    PAYABLE,
    SERVICE_KEY,
    SERVICES,
)
from gisrelay.sheets.kinds.readings import RESOURCES

_Places: TypeAlias = Mapping[str, tuple[str, ...]]

ANY_SERVICE = ""
"""The kind of a line whose service is yet to be found in one of three books."""

_OWN, _COMMON = ("Volume", "determiningMethod"), ("common.Volume", "common.determiningMethod")
_VOLUMES = {"I": _OWN, "O": _COMMON}
_SUPPLIER = ("ogrn", "kpp", "guid")
_RECALCULATED, _REASON, _SUM = "MoneyRecalculation", "recalculationReason", "sum"
_UNITS = {"S": "кв. м", "D": "из справочника"}
_SQUARE_METRES = frozenset({"s", "квм", "м2", "м²", "мкв", "квметр", "квадратныйметр", "m2", "sqm"})

_REPAIR_NAME = re.compile("(взносы?(на|за))?кап(итальный)?ремонт|capitalrepair")
_UPKEEP_NAME = re.compile("(платаза)?содержание(и(текущий)?ремонт)?(жил.*|помещени.|общегоим.*)?")
_PENALTY_NAMES = {
    "Пени": re.compile("пен[ия]((за|по|на).*)?"),
    "Штрафы": re.compile("штрафы?"),
    "Государственные пошлины": re.compile("гос(ударственн..)?пошлин[аы]"),
    "Судебные издержки": re.compile("судебные(издержки|расходы)"),
}


def _within(element: str, *fields: str) -> dict[str, tuple[str, ...]]:
    return {field: (element, field) for field in fields}


def _plain(*fields: str) -> dict[str, tuple[str, ...]]:
    return {field: (field,) for field in fields}


# fmt: off
_SUMS = _plain("Rate", PAYABLE, "AccountingPeriodTotal", columns.LINE_DEBT, "Penalties",
               "ServiceProviderPenalties", "StateFees", "CourtCosts", "TotalPayableOverall")
_WHY = _within("PaymentRecalculation", _REASON, _SUM)
_ADJUSTED = _SUMS | _WHY | _within("ServiceCharge", _RECALCULATED, "MoneyDiscount")
_OF_A_SERVICE = _ADJUSTED | _plain("CalcExplanation")
_COMMON_USE = _plain(
    "AmountOfPaymentMunicipalServiceCommunalConsumption",
    "MunicipalServiceCommunalConsumptionPayable",
) | _within("ServiceInformation", "houseOverallNeedsNorm", "houseOverallNeedsCurrentValue",
            "houseTotalHouseOverallNeeds")
_OWN_USE = _plain(
    "AmountOfPaymentMunicipalServiceIndividualConsumption",
    "MunicipalServiceIndividualConsumptionPayable",
) | _within("ServiceInformation", "individualConsumptionNorm", "individualConsumptionCurrentValue",
            "houseTotalIndividualConsumption")
_INSTALMENTS = _within("PiecemealPayment", "paymentPeriodPiecemealPaymentSum",
                       "pastPaymentPeriodPiecemealPaymentSum", "piecemealPaymentPercentRub",
                       "piecemealPaymentPercent", "piecemealPaymentSum")
_OF_A_UTILITY = (_OF_A_SERVICE | _COMMON_USE | _OWN_USE | _INSTALMENTS
                 | _within("MultiplyingFactor", "Ratio", "AmountOfExcessFees"))
_OF_REPAIR = (_SUMS | _plain(_RECALCULATED, "MoneyDiscount", "CalcExplanation")
              | {"Rate": ("Contribution",)})
# fmt: on
_FRAME = frozenset({KIND, LINE_PERIOD, PART_OF, *SERVICES, *columns.BANK, columns.BANK_NUMBER})


class Layout(NamedTuple):
    """How a kind of line is sent: its service's `book`, and the `places` of its plain cells.

    It `needs` some cells. It also takes the `others`, which are built into volumes or a supplier.
    """

    book: int | None
    places: _Places
    needs: tuple[str, ...] = ("Rate", PAYABLE)
    others: tuple[str, ...] = _SUPPLIER


_MEASURED = (*_OWN, *_COMMON, *_SUPPLIER)
_LAYOUTS = {
    ANY_SERVICE: Layout(None, _OF_A_UTILITY, others=_MEASURED),
    columns.UTILITY: Layout(51, _OF_A_UTILITY, others=_MEASURED),
    columns.GROUP: Layout(3, _OF_A_UTILITY, (PAYABLE,), _MEASURED),
    columns.HOUSING: Layout(50, _OF_A_SERVICE),
    columns.RESOURCE: Layout(2, _ADJUSTED | _COMMON_USE | _plain("Unit"), (), _MEASURED),
    columns.NEED: Layout(337, _ADJUSTED | _COMMON_USE, others=_MEASURED),
    columns.EXTRA: Layout(1, _OF_A_SERVICE, others=(_OWN[0], _COMMON[0], *_SUPPLIER)),
    columns.REPAIR: Layout(None, _OF_REPAIR | _WHY),
    columns.PENALTY: Layout(329, _plain("Cause", PAYABLE), (PAYABLE,)),
    columns.COMPONENT: Layout(331, {PAYABLE: ("cost",)}, (PAYABLE,), ()),
    columns.SHARE: Layout(
        None,
        _plain(columns.LINE_DEBT)
        | {columns.PAYEES_ACCOUNT: ("AccountNumber",)}
        | {PAYABLE: ("TotalPayableByPaymentInformation",)}
        | {"TotalPayableOverall": ("TotalPayableWithDebtAndAdvance",)},
        columns.BANK,
        (),
    ),
}
_MONTH_OF_REPAIR = Layout(None, _OF_REPAIR)
_DEBT = Layout(None, _plain(PAYABLE), (PAYABLE, LINE_PERIOD))
_NEVER_DEBTS = (columns.PENALTY, columns.COMPONENT, columns.SHARE)
_IN_UPKEEP = (columns.RESOURCE, columns.NEED)

KIND_OF_BOOK = {each.book: kind for kind, each in _LAYOUTS.items() if each.book}


def kind_of(line: Values) -> str:
    """Return a line's kind as its row says, or else as a usual name or what it is part of tells."""
    if kind := line.get(KIND):
        return kind
    if whole := line.get(PART_OF):
        return columns.NEED if resource_code(whole) else columns.UTILITY
    return kind_by_name(line.get(NAME, ""))


@lru_cache(maxsize=1024)
def kind_by_name(name: str) -> str:
    """Return the kind of line that a name usually means, or `ANY_SERVICE`."""
    if _REPAIR_NAME.fullmatch(plain := cells.folded(name)):
        return columns.REPAIR
    if _UPKEEP_NAME.fullmatch(plain):
        return columns.HOUSING
    return columns.PENALTY if _penalty_named(name) else ANY_SERVICE


@lru_cache(maxsize=1024)
def resource_code(name: str) -> str | None:
    """Return the code of the resource that has this among its usual names."""
    try:
        return RESOURCES(name)
    except ValueError:
        return None


def kind_shown(kind: str) -> str:
    """Return a kind as the drop-down list has it."""
    return columns.KINDS.spelled(kind or columns.UTILITY, "ru")


def layout_of(kind: str, line: Values, *, is_debt: bool) -> Layout:
    """Return how a line of that kind is sent, in a current bill or in a debt bill."""
    if is_debt and kind not in _NEVER_DEBTS:
        return _DEBT._replace(book=_LAYOUTS[kind].book)
    return _MONTH_OF_REPAIR if kind == columns.REPAIR and LINE_PERIOD in line else _LAYOUTS[kind]


def details_with_no_place(line: Values, layout: Layout) -> list[str]:
    """Return the cells that the line cannot carry, and that do not change what is due."""
    spare = line.keys() - layout.places.keys() - _FRAME
    found = [n for n in spare if n not in layout.others and not _changes_the_sum(line, n)]
    found += (n for volume, n in (_OWN, _COMMON) if n in layout.others and n in line
              if volume not in line)  # fmt: skip
    if _REASON not in line and line.get(_SUM) == "0" and _SUM in layout.places:
        found.append(_SUM)
    return found


def part_of_record(line: Values, kind: str, *, is_debt: bool) -> Data:
    """Return the fields of a line's element, less its bank and the lines inside it."""
    layout = layout_of(kind, line, is_debt=is_debt)
    part = _service(line, kind, layout.book)
    _check(line, kind, layout, is_debt=is_debt)
    if _REASON in line and _REASON in layout.places and _SUM not in line:
        require(line, _RECALCULATED)
        line = line | {_SUM: line[_RECALCULATED]}
    elif _SUM in line and _SUM in layout.places:
        require(line, _REASON)
    elif kind == columns.PENALTY and "Cause" not in line:  # GIS takes no penalty without one
        require(line, NAME if NAME in line else "Cause")
        line = line | {"Cause": line[NAME]}
    for field, value in line.items():
        match layout.places.get(field):
            case (name,):
                part[name] = value
            case (element, name):
                part.setdefault(element, {})[name] = value
    if "Unit" in part:
        part["Unit"] = "S" if cells.folded(part["Unit"]) in _SQUARE_METRES else "D"
    if LINE_PERIOD in line and kind not in _IN_UPKEEP:
        part |= period(line[LINE_PERIOD])
    if "ogrn" in layout.others:
        part |= organisation(line)
    return part | _consumption(line, kind, layout)


def line_of(part: Data, kind: str) -> dict[str, object]:
    """Return the cells of a line's row: the reverse of `part_of_record`."""
    service = part.get("ServiceType") or part.get("nameComponent") or {}
    found: dict[str, Any] = {
        KIND: None if "service" in service else kind,
        NAME: service.get("name") or service.get("service"),
        CODE: service.get("code"),
        SERVICE_KEY: service.get("ref"),
        LINE_PERIOD: month_of(part),
    }
    for field, (*outer, name) in _LAYOUTS[kind].places.items():
        found[field] = (part.get(outer[0], {}) if outer else part).get(name)
    for volume in repeated(part.get("Consumption", {}).get("Volume")):
        if isinstance(volume, dict):
            size, method = _COMMON if volume.get("type") == "O" and kind not in _IN_UPKEEP else _OWN
            found |= {size: volume.get("value"), method: volume.get("determiningMethod")}
    if found.get(_SUM) == found.get(_RECALCULATED):
        found[_SUM] = None  # it would go stale in an edited row
    if kind == columns.RESOURCE and found[CODE] in RESOURCES.spellings:
        found |= {NAME: RESOURCES.spelled(found[CODE], "ru")}
    if kind == columns.REPAIR:
        found[NAME] = kind_shown(kind)
    return found | {"Unit": _UNITS.get(part.get("Unit", ""))} | organisation_cells(part)


def organisation(values: Values, prefix: str = "") -> Data:
    """Return the `orgPPAGUID` that the cells give, if they give one."""
    ogrn, kpp, guid = (prefix + each for each in _SUPPLIER)
    if kpp in values:
        require(values, ogrn)
    elif ogrn not in values and guid not in values:
        return {}
    if one_of(values, ogrn, guid) == guid:
        return {"orgPPAGUID": values[guid]}
    return {"orgPPAGUID": {"ogrn": values[ogrn]} | ({"kpp": values[kpp]} if kpp in values else {})}


def organisation_cells(part: Data, prefix: str = "") -> dict[str, object]:
    """Return the cells that name an element's `orgPPAGUID`: the reverse of `organisation`."""
    named = part.get("orgPPAGUID")
    words = named if isinstance(named, dict) else {"guid": named}
    return {prefix + each: words.get(each) for each in _SUPPLIER}


def _changes_the_sum(line: Values, field: str) -> bool:
    return field in _INSTALMENTS and line[field] != "0"


def _check(line: Values, kind: str, layout: Layout, *, is_debt: bool) -> None:
    """Raise `InvalidRecordError` if the line lacks a cell, or cannot be right without one."""
    if is_debt and kind == columns.PENALTY:
        cause = BillSheetPhrase.NOT_IN_A_DEBT_BILL(kind=kind_shown(kind))
        raise InvalidRecordError(Problem(NAME, cause))
    if LINE_PERIOD in line and layout is _LAYOUTS[kind]:
        raise InvalidRecordError(Problem(LINE_PERIOD, BillSheetPhrase.ONLY_IN_A_DEBT_BILL()))
    require(line, *layout.needs)
    unfit = [n for n in line.keys() - layout.places.keys() if _changes_the_sum(line, n)]
    unfit += [PART_OF] * (PART_OF in line and kind not in (*_IN_UPKEEP, columns.UTILITY))
    if unfit:
        cause = BillSheetPhrase.NOT_FOR_THIS_KIND(kind=kind_shown(kind))
        raise InvalidRecordError(Problem(min(unfit), cause))


@lru_cache(maxsize=1024)
def _penalty_named(name: str) -> str | None:
    plain = cells.folded(name)
    return next((own for own, usual in _PENALTY_NAMES.items() if usual.fullmatch(plain)), None)


def _service(line: Values, kind: str, book: int | None) -> Data:
    """Return the field that names a line's service. A key or a code counts before a name."""
    if kind in (columns.REPAIR, columns.SHARE):
        return {}
    field, name = "nameComponent" if kind == columns.COMPONENT else "ServiceType", line.get(NAME)
    if exact := (CODE in line or SERVICE_KEY in line) and one_of(line, CODE, SERVICE_KEY):
        require(line, KIND)
        return {
            field: {"book": book, "code": line[CODE]} if exact == CODE else {"ref": line[exact]}
        }
    if name is None:
        raise InvalidRecordError(Problem(NAME, SheetPhrase.NO_VALUE()))
    if kind == ANY_SERVICE or (kind == columns.HOUSING and KIND not in line):
        return {field: {"service": name}}
    if kind == columns.PENALTY:
        name = _penalty_named(name) or name
    return {field: {"book": book, "name": name}}


def _consumption(line: Values, kind: str, layout: Layout) -> Data:
    volumes = [
        {"value": line[size], "type": letter} | ({_OWN[1]: line[method]} if method in line else {})
        for letter, (size, method) in _VOLUMES.items()
        if size in line and size in layout.others
    ]
    if volumes and kind in _IN_UPKEEP:  # all of it is for common needs, in whichever column it is
        one_of(line, _OWN[0], _COMMON[0])
        return {"Consumption": {"Volume": volumes[0] | {"type": "O"}}}
    return {"Consumption": {"Volume": volumes}} if volumes else {}
