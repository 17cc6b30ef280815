"""The table of bills. A bill takes a row for each of its lines."""

from collections.abc import Sequence

from gisrelay.domain.catalogue import BillSheetPhrase
from gisrelay.domain.content import Content
from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.domain.values import Data, repeated
from gisrelay.sheets.building import leaves, month_of, period, picked, reference, require
from gisrelay.sheets.columns import HOUSE, KEY, Values
from gisrelay.sheets.kinds import bill_banks, bill_charges, bill_lines, samples
from gisrelay.sheets.kinds import bill_columns as columns
from gisrelay.sheets.kinds.bill_columns import (
    ACCOUNT,
    BANK,
    CONFIRM,
    KIND,
    NAME,
    NEEDS_INCLUDED,
    NUMBER,
    PAYABLE,
    PERIOD,
    SERVICE_ID,
    UNIFIED,
    WITHDRAW,
)
from gisrelay.sheets.kinds.bill_completer import BillCompleter, key_of
from gisrelay.sheets.portal import bills as portal
from gisrelay.sheets.table import Joining, Table

_PROVIDER, _OF_THE_PROVIDER = "PaymentProviderInformation", "provider."
_WHOLE = tuple(each.field for each in columns.OF_THE_WHOLE)
_MOST_EXACT_FIRST = ("AccountGuid", "AccountGuid:ref", SERVICE_ID, ACCOUNT, UNIFIED)


def _record(values: Values, rows: Sequence[Values]) -> Data:
    context = picked(values, HOUSE.field) | (period(values[PERIOD]) if PERIOD in values else {})
    data = _account(values) | picked(values, NUMBER)
    if WITHDRAW in values:
        data |= picked(values, "PaymentDocumentID", WITHDRAW)
        return {"key": key_of(values), "context": context, "data": data}
    require(values, PERIOD, *[] if "AccountGuid" in data else [ACCOUNT])

    is_debt = values.get(columns.TYPE) == columns.DEBT_BILL
    lines = bill_charges.lines_from([n for n in rows if n.keys() - BANK], is_debt=is_debt)
    if all(each.kind in (columns.SHARE, columns.COMPONENT) for each in lines):
        raise InvalidRecordError(Problem("data", BillSheetPhrase.NO_LINES()))
    _count_common_needs(values, lines)
    banks, shares = bill_banks.banks_of(values, rows, lines)
    charges = bill_charges.arranged(lines, is_debt=is_debt)

    context |= banks | picked(values, CONFIRM)
    if provider := bill_lines.organisation(values, _OF_THE_PROVIDER):
        context[_PROVIDER] = provider
    data |= charges | picked(values, *_WHOLE) | shares
    return {"key": key_of(values), "context": context, "data": data}


def _account(values: Values) -> Data:
    field = next((each for each in _MOST_EXACT_FIRST if each in values), None)
    if field == UNIFIED:
        return {"AccountGuid": {"number": values[UNIFIED]}}
    return reference(values, field) if field else {}


def _count_common_needs(values: Values, lines: Sequence[bill_charges.Line]) -> None:
    """Make sure that the upkeep's sum includes its common needs, since GIS counts only that."""
    upkeep = next((each for each in lines if each.kind == columns.HOUSING and each.inner), None)
    if values.get(NEEDS_INCLUDED) == "false":
        bill_charges.add_common_needs(lines)
    elif upkeep and NEEDS_INCLUDED not in values and not _has_a_checked_total(values):
        raise upkeep.refusal(NEEDS_INCLUDED, BillSheetPhrase.ARE_NEEDS_INCLUDED())


def _has_a_checked_total(fields: Data) -> bool:
    """Return whether GIS will reject the bill if its lines do not add up."""
    return CONFIRM not in fields and not fields.keys().isdisjoint(columns.TOTALS)


def _rows(record: Data) -> list[dict[str, object]]:
    """Return the values of a bill's rows: the reverse of `_record`."""
    data, context = record["data"], record["context"]
    own = leaves({n: data[n] for n in ("AccountGuid", NUMBER, WITHDRAW, *_WHOLE) if n in data})
    own |= picked(context, HOUSE.field, CONFIRM) | {PERIOD: month_of(context)}
    own |= bill_lines.organisation_cells(context.get(_PROVIDER, {}), _OF_THE_PROVIDER)
    if "-" not in str(own.get(SERVICE_ID, "-")):
        own[UNIFIED] = own.pop(SERVICE_ID)
    if "ChargeDebt" in data or "CapitalRepairDebt" in data:
        own[columns.TYPE] = columns.DEBT_BILL
    if not (lines := list(bill_charges.rows_of(data))):
        return [own]
    if any(each[KIND] == columns.RESOURCE for each in lines):
        own[NEEDS_INCLUDED] = "true"
    return [each | own for each in bill_banks.rows_with_banks(record, lines)]


def _refuse_a_part(key: str, earlier: Content, later: Content) -> None:
    """Refuse rows that would replace another house's bill, or may be only some of their own."""
    if earlier.house and later.house not in ("", earlier.house):
        cause = BillSheetPhrase.BILL_IN_OTHER_HOUSE(key=key, house=earlier.house)
        raise InvalidRecordError(Problem(ACCOUNT, cause))
    if WITHDRAW in later.data or _has_a_checked_total(later.context | later.data):
        return
    for name in bill_charges.CHARGES:
        if len(repeated(later.data.get(name))) < len(repeated(earlier.data.get(name))):
            raise InvalidRecordError(Problem("data", BillSheetPhrase.FEWER_LINES(key=key)))


_SAMPLE = samples.HOUSE | {
    ACCOUNT: samples.ACCOUNT,
    PERIOD: samples.MONTH,
    NUMBER: "11-004001",
    BANK[0]: "040000000",
    BANK[1]: "40702810000000000001",
    "TotalPayableByPD": "2021.7",
}
_CHARGED = "AccountingPeriodTotal"
# fmt: off
_SAMPLE_LINES = (
    {NAME: "Содержание помещения", KIND: columns.HOUSING, "Rate": "28.53", _CHARGED: "1298",
     PAYABLE: "1298"},
    {NAME: "Холодное водоснабжение", KIND: columns.UTILITY, "Volume": "4.5",
     "determiningMethod": "M", "Rate": "42.3", _CHARGED: "190.35", "MoneyRecalculation": "-35.4",
     "recalculationReason": "Показания уточнены", PAYABLE: "154.95"},
    {NAME: "Капитальный ремонт", KIND: columns.REPAIR, "Rate": "12.5", _CHARGED: "568.75",
     PAYABLE: "568.75"},
)
# fmt: on

_PERIODS = (columns.LINE_PERIOD, PERIOD)
_ORGANISATIONS = [prefix + n for prefix in ("", _OF_THE_PROVIDER) for n in ("ogrn", "guid")]

BILLS = Table(
    "bills",
    columns.COLUMNS,
    (columns.ACCOUNTS, (PERIOD,), (*columns.SERVICES, KIND, WITHDRAW)),
    _record,
    _rows,
    blamed={
        "key": (KEY.field, NUMBER, ACCOUNT),
        "Year": _PERIODS,
        "Month": _PERIODS,
        "Contribution": ("Rate",),
        "Volume": ("Volume", "common.Volume"),
        "sum": ("sum", "MoneyRecalculation"),
        "cost": (PAYABLE,),
        "nameComponent": ("ServiceType",),
        "orgPPAGUID": tuple(_ORGANISATIONS),
        "TotalPayableByPaymentInformation": (PAYABLE,),
        "TotalPayableWithDebtAndAdvance": ("TotalPayableOverall",),
        **{own: (own, portals) for own, portals in zip(BANK, columns.BILLS_BANK, strict=True)},
    },
    guard=_refuse_a_part,
    joining=Joining((HOUSE.field, PERIOD, NUMBER), in_all_or_none=(WITHDRAW,), spoils=True),
    samples=[_SAMPLE | each for each in _SAMPLE_LINES],
    sheets=portal.SHEETS,
    completer=BillCompleter,
    keeps=(KIND, columns.PART_OF),
)
