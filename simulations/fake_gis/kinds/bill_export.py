"""Exports bills as GIS does: in another order than an import's, and with other payment details."""

from collections.abc import Iterator
from decimal import Decimal
from itertools import takewhile

from lxml import etree

from gisrelay.adapters.soap import xml
from gisrelay.adapters.soap.xml import Element
from gisrelay.simulations.fake_gis import codes, wire
from gisrelay.simulations.fake_gis.codes import RefusedError
from gisrelay.simulations.fake_gis.context import ExportView, Held
from gisrelay.simulations.fake_gis.elements import (
    ACCOUNT,
    BANK,
    BILL_NUMBER,
    BILLS,
    every,
    guid,
    guids,
    has,
    holder,
    period,
    pick,
    reorder,
    replacing,
    text,
    texts,
    without,
)
from gisrelay.simulations.fake_gis.kinds import bills
from gisrelay.simulations.fake_gis.kinds.accounts import service_id
from gisrelay.simulations.fake_gis.register import Kind, Thing, Write

_FIELDS = (
    "AccountGuid PaymentDocumentNumber ChargeInfo {repair} PenaltiesAndCourtCosts Insurance "
    "CapitalRepairDebt ChargeDebt Expose Withdraw TotalPayableByChargeInfo "
    "TotalPayableOverallByChargeInfo DebtPreviousPeriods AdvanceBllingPeriod "
    "totalPiecemealPaymentSum PaymentsTaken AdditionalInformation TotalPayableByPD "
    "TotalByPenaltiesAndCourtCosts TotalPayableByPDWithDebtAndAdvance ComponentsOfCost PaidCash "
    "DateOfLastReceivedPayment Month Year LimitIndex SubsidiesCompensationSocialSupport"
)
_ARREARS = (
    "DebtPreviousPeriodsOrAdvanceBillingPeriod Penalties ServiceProviderPenalties StateFees "
    "CourtCosts TotalPayableOverall"
)
# Where the export's order is not the import's.
_ORDERS = {
    "ChargeInfo/*": f"{_ARREARS} orgPPAGUID PaymentInformationGuid",
    "ChargeInfo/*/MunicipalService": f"{_ARREARS} orgPPAGUID PaymentInformationGuid",
    "ChargeInfo/*/TypeMunicipalService": (
        "AmountOfPaymentMunicipalServiceIndividualConsumption "
        f"AmountOfPaymentMunicipalServiceCommunalConsumption CalcExplanation {_ARREARS}"
    ),
    "ChargeInfo/*/*/GeneralMunicipalResource": (
        f"ServiceInformation PaymentRecalculation TotalPayable {_ARREARS}"
    ),
    "ChargeDebt/*/MunicipalResource": "TotalPayable ServiceType",
    "CapitalRepairCharge": f"orgPPAGUID CalcExplanation {_ARREARS}",
}
_NOT_EXPORTED = (
    "ChargeInfo/*/MunicipalResource/Unit",
    "CapitalRepairYearCharge/PaymentInformationGuid",
)
_AMOUNTS = (
    "Total",
    "AccountingPeriodTotal",
    "Money",
    "Debt",
    "Advance",
    "PaidCash",
    "Contribution",
)


def selected(view: ExportView, query: Element) -> list[Held]:
    """Return the bills that a query names: by id, or by account or number within a month."""
    if has(query, "PaymentDocumentID"):
        return view.by_id(Kind.BILL, texts(query, "PaymentDocumentID"))
    numbers = texts(query, "PaymentDocumentNumber")
    return [
        (bill, write)
        for account in accounts_named(view, query)
        for bill, write in view.under(Kind.BILL, account)
        if (not numbers or text(write.element, "PaymentDocumentNumber") in numbers)
        and is_within(query, period(write.element))
    ]


def accounts_named(view: ExportView, query: Element) -> list[Thing]:
    """Return the accounts that a query names: by any id, or by house and perhaps number."""
    ids = (
        guids(query, "AccountGUID")
        + texts(query, "ServiceID")
        + texts(query, "UnifiedAccountNumber")
    )
    numbers = texts(query, "AccountNumber")
    found = view.by_id(Kind.ACCOUNT, ids) + view.in_house(
        Kind.ACCOUNT, guid(query, "FIASHouseGuid")
    )
    return [account for account, _ in found if not numbers or account.number in numbers]


def is_within(query: Element, month: tuple[int, int]) -> bool:
    """Return whether a year and month match those that the query gives, if it gives any."""
    asked = text(query, "Year"), text(query, "Month")
    return all(not wanted or int(wanted) == held for wanted, held in zip(asked, month, strict=True))


def export(view: ExportView) -> list[Element]:
    """Return the bills asked for, with withdrawn ones and the versions that were corrected."""
    failing = view.register.unexportable
    rows = [
        _row(view, bill, version)
        for bill, write in selected(view, view.query)
        if bill.parent not in failing
        for version in _versions(bill, write)
    ]
    named = view.by_id(Kind.BILL, texts(view.query, "PaymentDocumentID"))
    accounts = {*guids(view.query, "AccountGUID"), *(bill.parent for bill, _ in named)}
    rows += [wire.error_message(codes.ROW_FAILED) for _ in failing & accounts]
    if sum(len(etree.tostring(row)) for row in rows) > view.register.max_bill_export_bytes:
        raise RefusedError(codes.REPLY_TOO_LARGE)
    return [BILLS.exportPaymentDocResult(row) for row in rows]


def _versions(bill: Thing, latest: Write) -> Iterator[Element]:
    """Yield what the bill holds, then the versions that GIS withdrew in order to correct it."""
    yield latest.element
    earlier = [each.element for each in takewhile(lambda each: each is not latest, bill.writes)]
    for held in earlier[:-1] if bills.is_withdrawn(latest.element) else earlier:
        if not bills.is_draft(held):
            yield replacing(without(held, ["Expose"]), BILLS.Withdraw("true"))


def _row(view: ExportView, bill: Thing, held: Element) -> Element:
    if not bills.is_withdrawn(held) and not bills.is_draft(held):
        held = replacing(held, BILLS.Expose("true"))
    if not has(held, "TotalPayableByPD"):
        held = replacing(held, BILLS.TotalPayableByPD(str(bills.sum_of_lines(held))))
    # The export has room for only one of the two.
    repair = (
        "CapitalRepairCharge" if has(held, "CapitalRepairCharge") else "CapitalRepairYearCharge"
    )
    row = BILLS.PaymentDocument(*pick(held, _FIELDS.format(repair=repair)))
    row.append(BILL_NUMBER.PaymentDocumentID(bill.guid))
    account = view.register.named[bill.parent or ""]
    row.extend(_bank_details(held, each, account) for each in every(held, "PaymentInformation"))
    _respell(row)
    return row


def _bank_details(held: Element, details: Element, account: Thing) -> Element:
    shares = every(held, "PaymentInformationDetails") + [
        share
        for share in every(held, "DetailsPaymentInformation")
        if text(share, "PaymentInformationGuid") == text(details, "PaymentInformationGuid")
    ]
    total = text(shares[0], "TotalPayableByPaymentInformation") if shares else ""
    return BILLS.PaymentInformation(
        BANK.RecipientINN("0000000000"),
        BANK.BankName("Образцовый банк"),
        *pick(details, "BankBIK operatingAccountNumber"),
        BILLS.TotalPayableByPaymentInformation(total or text(held, "TotalPayableByPD")),
        *pick(details, "PaymentInformationGuid"),
        ACCOUNT.ServiceID(service_id(account)),
    )


def _respell(row: Element) -> None:
    for path, names in _ORDERS.items():
        for line in every(row, path):
            reorder(line, names.split())
    for element in (each for path in _NOT_EXPORTED for each in every(row, path)):
        holder(element).remove(element)
    for insurance in every(row, "Insurance"):
        if not has(insurance, "AccountingPeriodTotal"):
            (payable,) = every(insurance, "TotalPayable")
            payable.addnext(BILLS.AccountingPeriodTotal(payable.text or ""))
    for element in row.iter():
        if xml.name(element).startswith(_AMOUNTS):
            element.text = f"{Decimal(element.text or 0):.2f}"
