"""The recipe for bills (платёжные документы), with their corrections and withdrawals."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import ClassVar, TypedDict

from gisrelay.domain.catalogue import PullPhrase, RecipePhrase, Text
from gisrelay.domain.content import Content
from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.domain.links import Way
from gisrelay.domain.operations import Layout
from gisrelay.domain.recipes import merging
from gisrelay.domain.recipes.billing import bill_records
from gisrelay.domain.recipes.billing.bill_records import POINTER
from gisrelay.domain.recipes.default_recipe import Part
from gisrelay.domain.recipes.pulling import PulledRecord, Surroundings, as_written
from gisrelay.domain.recipes.recipe import Asked, Recipe, Subject
from gisrelay.domain.recipes.rows import ExportIndex, Row
from gisrelay.domain.recipes.spellings import (
    CODED,
    Shape,
    caseless,
    day,
    flag,
    number,
    reduced,
    text,
)
from gisrelay.domain.replies import Line
from gisrelay.domain.values import Data, batched, repeated

_BILL, _WITHDRAWAL = "PaymentDocument", "WithdrawPaymentDocument"
_ID, _ACCOUNT, _NUMBER = "PaymentDocumentID", "AccountGuid", "PaymentDocumentNumber"

_LINE: dict[str, Shape] = {"ServiceType": CODED, "Rate": number, "TotalPayable": number}
_SERVICES: dict[str, Shape] = {
    **dict.fromkeys(("HousingService", "AdditionalService", "MunicipalService"), _LINE),
    "GroupMunicipalService": {"MunicipalService": _LINE},
}

# GIS works out totals that a bill leaves out, so a field counts only where the bill has it.
# Left out: payment details, which come back in another form, and the workings of each line.
COMPARED: dict[str, Shape] = {
    _ACCOUNT: caseless,
    _NUMBER: text,
    "ChargeInfo": _SERVICES,
    "ChargeDebt": _SERVICES,
    "CapitalRepairCharge": {"Contribution": number, "TotalPayable": number},
    **dict.fromkeys(("CapitalRepairDebt", "PenaltiesAndCourtCosts", "Insurance"), _LINE),
    **dict.fromkeys(("TotalPayableByPD", "TotalPayableByChargeInfo", "PaidCash"), number),
    **dict.fromkeys(("DebtPreviousPeriods", "AdvanceBllingPeriod"), number),
    "TotalPayableByPDWithDebtAndAdvance": number,
    "AdditionalInformation": text,
}

# A correction replaces a bill whole. The charges and their totals describe one thing, so they are
# always the record's own, and GIS works out the totals that it leaves out.
_CHARGES = (
    "ChargeInfo",
    "CapitalRepairCharge",
    "CapitalRepairYearCharge",
    "Insurance",
    "PenaltiesAndCourtCosts",
    "CapitalRepairDebt",
    "ChargeDebt",
)
_READINGS, _LAST_PAID_ON = "IndividualMDReadings", "DateOfLastReceivedPayment"
_KEPT = (
    _NUMBER,
    _READINGS,
    "AdditionalInformation",
    "ComponentsOfCost",
    "LimitIndex",
    "PaymentsTaken",
    "SubsidiesCompensationSocialSupport",
)
# Each group is kept only if the record contradicts nothing in it.
_KEPT_TOGETHER: tuple[dict[str, Shape], ...] = (
    {"DebtPreviousPeriods": number, "AdvanceBllingPeriod": number},
    {"PaidCash": number, _LAST_PAID_ON: day},
)


class Bills(Recipe):
    """A bill is known by its number, account and period, unless it is withdrawn."""

    operation = "importPaymentDocumentData"
    export = "exportPaymentDocumentData"
    row_elements = ("exportPaymentDocResult",)
    in_example = (_NUMBER, "ChargeInfo")
    id_field = _ID
    id_pattern = r"\S{18}"
    natural_key_field = _NUMBER
    referred_as: ClassVar = {_ID: None}
    reads_at_most = 300  # the schema allows 1,000, but a client reports a cap of 10 MB on a reply
    known_by = f"{_NUMBER} and {_ACCOUNT}, with Year and Month in the context; or {_ID}"
    service_lines = bill_records.SERVICE_LINES
    guards_unsent = True
    owner = Subject(_ACCOUNT, Problem(f"data.{_ACCOUNT}", RecipePhrase.BILL_OF_OTHER_ACCOUNT()))
    can_clear = True
    renews_id = True
    is_drawn_on = True
    by_month = True
    surveyed_through = "importAccountData"

    def checked(self, content: Content) -> Content:
        data, details = content.data, content.context.get("PaymentInformation", ())
        if content.element == _WITHDRAWAL or _is_withdrawal(content):
            named = {name: data[name] for name in (_ID, _ACCOUNT, _NUMBER) if name in data}
            period = {
                name: each for name, each in content.context.items() if name in ("Year", "Month")
            }
            data = named | {"Withdraw": "true"}
            return replace(content, data=data, context=period, element=_BILL)
        if len(details) == 1 and not data.keys() & {POINTER, "DetailsPaymentInformation"}:
            return replace(content, data=data | {POINTER: "1"})
        return content

    def check_change(self, earlier: Content, later: Content, ids: Collection[str] | None) -> None:  # noqa: ARG002
        was, now = _period(earlier.context), _period(later.context)
        if was and now and was != now:
            raise InvalidRecordError(Problem("key", RecipePhrase.OTHER_BILL(period=was)))

    def refusal(self, content: Content, theirs: Row) -> Text | None:  # noqa: ARG002
        """Reject a correction of a pulled bill that may lose a unit, which no export shows."""
        is_at_risk = content.pulled and bill_records.lacks_a_unit(content.data)
        return PullPhrase.NEEDS_UNIT() if is_at_risk else None

    def completed(self, content: Content, theirs: Row) -> Content:
        if _is_withdrawal(content):
            return content
        given, held = content.data, theirs.data
        names = list(_KEPT)
        for group in _KEPT_TOGETHER:
            if reduced(given, group).items() <= reduced(held, group).items():
                names += group
        kept = {name: held[name] for name in names if name in held and not _clears(content, name)}
        return replace(content, data=kept | given)

    def loses(self, content: Content, theirs: Row) -> Collection[str]:
        """Name the kinds of charge that only GIS's bill has, so that an operator is asked.

        Someone else's charge must be neither dropped silently nor added to what the host bills.
        """
        others = (name for name in _CHARGES if name in theirs.data and name not in content.data)
        return [] if _is_withdrawal(content) else [n for n in others if not _clears(content, n)]

    def batch(self, content: Content) -> object:
        return _WITHDRAWAL if _is_withdrawal(content) else content.context

    def batch_limit(self, layout: Layout, content: Content) -> int:
        return layout.items[_WITHDRAWAL if _is_withdrawal(content) else _BILL]

    def request(self, parts: Sequence[Part]) -> Data:
        if _is_withdrawal(parts[0].content):
            return {_WITHDRAWAL: [part.marked({_ID: part.gis_id}) for part in parts]}
        return super().request(parts)

    def gis_id(self, line: Line) -> str | None:
        return line.ids.get("UniqueNumber")

    def ids(self, line: Line) -> Mapping[str, str]:  # noqa: ARG002
        return {}

    def reading(self, content: Content) -> object:
        data, period = content.data, _period(content.context)
        if _is_withdrawal(content) and (_ID in data or not text(data.get(_NUMBER, ""))):
            return _ID
        # A correction may change the id, and only an export by account shows the new one.
        return period if period and _ACCOUNT in data else _ID

    def query(self, parts: Sequence[Part]) -> Data:
        first = parts[0].content
        if self.reading(first) == _ID:
            return {_ID: sorted({str(part.gis_id) for part in parts})}
        accounts = sorted({part.content.data[_ACCOUNT] for part in parts})
        return {
            "Year": first.context["Year"],
            "Month": first.context["Month"],
            "AccountGUID": accounts,
        }

    def period(self, content: Content) -> str:
        return _period(content.context) or ""

    def survey(self, house: str, period: str, parents: Sequence[Row]) -> Sequence[Data]:  # noqa: ARG002
        month = _month(period)
        accounts = sorted(str(row.gis_id) for row in parents)
        return [month | {"AccountGUID": some} for some in batched(accounts, self.reads_at_most)]

    def ours(self, content: Content) -> Row:
        data = content.data
        names = _names(data, _period(content.context))
        if names["closed"]:
            return replace(Row(**names, fields={}, given=frozenset(), amends=True), likeness=())
        return Row(
            **names,
            fields=reduced(data, COMPARED),
            given=frozenset(data.keys() & COMPARED.keys()),
            compared_in_full=False,
            refused_twice=bool(names["natural_key"]),
        )

    def theirs(self, data: Data, asked: Asked) -> Iterator[Row]:
        # An export by account is for one period, which its rows need not repeat.
        bill = data[_BILL]
        names = _names(bill, _period(bill) or _period(asked.query))
        yield Row(
            **names,
            fields=reduced(bill, COMPARED),
            draft=not names["closed"] and not flag(bill.get("Expose", "")),
            # Its correction would have another id.
            may_be_replaced=names["closed"] and _ID in asked.query,
            data=_as_imported(bill),
            exported=data,
        )

    def as_record(self, theirs: Row, around: Surroundings) -> PulledRecord:
        bill = theirs.exported[_BILL]
        data, context = bill_records.data_and_context(as_written(bill | theirs.data))
        data = bill_records.with_names(data, around)
        data[_ACCOUNT] = around.reference(Way.ACCOUNT, bill[_ACCOUNT])
        account = around.label(Way.ACCOUNT, bill[_ACCOUNT])
        key = "/".join(filter(None, [account, around.period, theirs.label]))
        return PulledRecord([key, around.in_house(key)], data, _month(around.period) | context)

    def holdings(self, exported: Sequence[tuple[str, Data]], asked: Asked) -> ExportIndex | None:
        # A corrected bill may share its id with its withdrawn versions, and the last row counts.
        return super().holdings(sorted(exported, key=lambda row: _stands(row[1])), asked)


def _stands(exported: Data) -> bool:
    """Return whether an exported bill is not withdrawn."""
    bill = exported.get(_BILL) if isinstance(exported, dict) else None
    return isinstance(bill, dict) and "Withdraw" not in bill


def _as_imported(bill: Data) -> Data:
    """Return the fields that a correction may keep, in the import's form, and the charges."""
    names = (*_CHARGES, *_KEPT, *(name for group in _KEPT_TOGETHER for name in group))
    data = {name: bill[name] for name in names if bill.get(name)}
    if _LAST_PAID_ON in data:
        data[_LAST_PAID_ON] = day(data[_LAST_PAID_ON])
    if _READINGS in data:
        data[_READINGS] = [_as_imported_reading(each) for each in repeated(data[_READINGS])]
    return data


def _as_imported_reading(reading: Data) -> Data:
    codes = [service["MDServiceCode"] for service in repeated(reading.get("MDService"))]
    return merging.without(reading, ["MDService"]) | ({"MDServiceCode": codes} if codes else {})


def _clears(content: Content, name: str) -> bool:
    return any(merging.lies_in(path, [name]) for path in content.cleared)


def _is_withdrawal(content: Content) -> bool:
    return bool(flag(content.data.get("Withdraw", "")))


def _month(period: str) -> Data:
    return {"Year": period[:4], "Month": str(int(period[5:]))}


def _period(fields: Data) -> str | None:
    known = "Year" in fields and "Month" in fields
    return f"{int(fields['Year']):04}-{int(fields['Month']):02}" if known else None


class _Names(TypedDict):
    """The fields of a `Row` that say which bill it is, and whether that is withdrawn."""

    gis_id: str | None
    natural_key: str | None
    label: str
    likeness: tuple[str, ...]
    closed: bool


def _names(bill: Data, period: str | None) -> _Names:
    place = f"of {caseless(bill[_ACCOUNT])} for {period}" if period and _ACCOUNT in bill else None
    label = text(bill.get(_NUMBER, ""))
    return _Names(
        gis_id=text(bill.get(_ID, "")) or None,
        natural_key=f"{label} {place}" if label and place else None,
        label=label,
        likeness=(place,) if place else (),
        closed=bool(flag(bill.get("Withdraw", ""))),
    )
