"""Stores bills and their withdrawals. A bill's id is its PaymentDocumentID."""

import uuid
from decimal import Decimal

from gisrelay.adapters.soap.xml import Element
from gisrelay.simulations.fake_gis import codes
from gisrelay.simulations.fake_gis.codes import RefusedError
from gisrelay.simulations.fake_gis.context import ImportContext, Stored
from gisrelay.simulations.fake_gis.elements import (
    BILLS,
    every,
    guid,
    has,
    holder,
    period,
    pick,
    replacing,
    text,
    texts,
    without,
)
from gisrelay.simulations.fake_gis.kinds import services
from gisrelay.simulations.fake_gis.kinds.accounts import service_id
from gisrelay.simulations.fake_gis.kinds.acknowledgments import is_matched
from gisrelay.simulations.fake_gis.register import Kind, Register, Thing
from gisrelay.simulations.fake_gis.variants import Variant

# A group of services counts once, by its own total.
_CHARGES = (
    "ChargeInfo/*",
    "ChargeInfo/*/TypeMunicipalService",
    "ChargeDebt/*",
    "ChargeDebt/*/TypeMunicipalService",
    "CapitalRepairCharge",
    "CapitalRepairYearCharge/CapitalRepairMonthlyCharge",
    "CapitalRepairDebt",
    "Insurance",
)
_PENALTIES = ("PenaltiesAndCourtCosts",)
_TOTALS = {
    "TotalPayableByChargeInfo": _CHARGES,
    "TotalByPenaltiesAndCourtCosts": _PENALTIES,
    "TotalPayableByPD": _CHARGES + _PENALTIES,
}
_KOPECK = Decimal("0.01")


def sum_of_lines(bill: Element, total: str = "TotalPayableByPD") -> Decimal:
    """Return one of a bill's totals as GIS works it out. Common needs are inside their line."""
    amounts = (amount for line in _TOTALS[total] for amount in texts(bill, f"{line}/TotalPayable"))
    return sum(map(Decimal, amounts), Decimal())


def is_withdrawn(held: Element) -> bool:
    """Return whether a bill has been withdrawn."""
    return has(held, "Withdraw")


def is_draft(held: Element) -> bool:
    """Return whether a bill was stored but never issued. The mark is the fake's own."""
    return has(held, "Draft")


def number(register: Register, item: Element) -> str:
    """Return the bill's number. A withdrawal has none, so the stored bill's is used."""
    held = register.named.get(text(item, "PaymentDocumentID"))
    return text(item, "PaymentDocumentNumber") or (held and held.number) or ""


def store(context: ImportContext) -> Stored:
    """Issue, correct or withdraw a bill."""
    named = text(context.item, "PaymentDocumentID")
    bill = context.known(Kind.BILL, named) if named else None
    if bill and (is_withdrawn(context.item) or not has(context.item, "AccountGuid")):
        _withdraw(context, bill)
    else:
        bill = _issue(context, bill)
    return Stored(_guid_of(bill.guid), bill.guid)


def _guid_of(name: str) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_URL, name))


def _withdraw(context: ImportContext, bill: Thing) -> None:
    if is_withdrawn(bill.element):
        raise RefusedError(codes.BILL_WITHDRAWN)
    if is_matched(context.register, bill):
        raise RefusedError(codes.BILL_MATCHED)
    context.write(
        bill, replacing(without(bill.element, ["Expose", "Draft"]), BILLS.Withdraw("true"))
    )


def _issue(context: ImportContext, bill: Thing | None) -> Thing:
    context.check_references()
    services.check_billed(context)
    account = context.known(Kind.ACCOUNT, guid(context.item, "AccountGuid"))
    if bill and is_withdrawn(bill.element):
        raise RefusedError(codes.BILL_IS_GONE)
    if bill and bill.parent != account.guid:
        raise RefusedError(codes.UNKNOWN_OBJECT)

    held, issued = _standing_alone(context), context.register.under(Kind.BILL, account.guid)
    if any(other is not bill and _clashes(other, held) for other in issued):
        raise RefusedError(codes.BILL_EXISTS)
    if not has(holder(context.item), "ConfirmAmountsCorrect") and not _adds_up(held):
        raise RefusedError(codes.TOTALS_DIFFER)

    variants = context.register.variants
    if context.interrupted and Variant.BILLS_STAY_DRAFTS in variants:
        held = replacing(without(held, ["Expose"]), BILLS.Draft("true"))
    if bill and Variant.CORRECTION_CHANGES_ID in variants and not is_draft(bill.element):
        _withdraw(context, bill)
        bill = None

    new_id = f"{service_id(account)}-{len(issued) + 1:04}"
    bill = bill or context.add(Kind.BILL, new_id, parent=account)
    context.write(bill, held, account.houses)
    return bill


def _adds_up(bill: Element) -> bool:
    """Return whether the sums that the bill gives are those that GIS works out."""
    totals = ((name, Decimal(given)) for name in _TOTALS for given in texts(bill, name))
    return all(given == sum_of_lines(bill, name) for name, given in totals) and all(
        _is_volume_times_rate(holder(each)) for each in every(bill, ".//Consumption")
    )


def _is_volume_times_rate(line: Element) -> bool:
    charged, rate = text(line, "AccountingPeriodTotal"), text(line, "Rate")
    if not (charged and rate):
        return True
    volume = sum(map(Decimal, texts(line, "Consumption/Volume")))
    # How GIS rounds is not known, so either neighbouring kopeck will do.
    return abs(Decimal(charged) - volume * Decimal(rate)) < _KOPECK


def _clashes(other: Thing, held: Element) -> bool:
    same_number = other.number == text(held, "PaymentDocumentNumber")
    return same_number and period(other.element) == period(held) and not is_withdrawn(other.element)


def _standing_alone(context: ImportContext) -> Element:
    """Return the bill with what it takes from its request: the period and the bank details."""
    request = holder(context.item)
    held = without(context.item, ["TransportGUID", "PaymentDocumentID"])
    held.extend(pick(request, "Month Year"))
    offered = {guid(each, "TransportGUID"): each for each in every(request, "PaymentInformation")}
    used = {}
    for key in every(held, ".//PaymentInformationKey"):
        details = offered.get((key.text or "").lower())
        if details is None:
            raise RefusedError(codes.UNKNOWN_OBJECT)
        bank = f"{text(details, 'BankBIK')}/{text(details, 'operatingAccountNumber')}"
        bank_guid = _guid_of(f"{context.org}/{bank}")
        holder(key).replace(key, BILLS.PaymentInformationGuid(bank_guid))
        used[bank_guid] = pick(details, "BankBIK operatingAccountNumber")
    for bank_guid, fields in used.items():
        held.append(BILLS.PaymentInformation(*fields, BILLS.PaymentInformationGuid(bank_guid)))
    return held
