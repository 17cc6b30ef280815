"""Stores and exports payments. As in GIS, nothing tells a repeat from a second payment."""

from datetime import timedelta
from decimal import Decimal

from gisrelay.adapters.soap.xml import Element
from gisrelay.simulations.fake_gis.context import ExportView, Held, ImportContext, Stored
from gisrelay.simulations.fake_gis.elements import (
    ACCOUNT,
    BANK,
    BILLS,
    HOUSE_OFFSET,
    PAYMENTS,
    day,
    every,
    find,
    guids,
    has,
    period,
    pick,
    replacing,
    text,
    texts,
    timestamp,
    today,
    without,
)
from gisrelay.simulations.fake_gis.kinds import acknowledgments, bill_export
from gisrelay.simulations.fake_gis.kinds.accounts import service_id, unified_number
from gisrelay.simulations.fake_gis.register import Kind, Register, Thing, Write
from gisrelay.simulations.fake_gis.variants import Variant


def number(register: Register, item: Element) -> str:
    """Return the number of the bill, or of the account, that is paid."""
    paid = register.named.get(text(item, "PaymentDocumentID") or text(item, "ServiceID"))
    return (paid and paid.number) or ""


def store(context: ImportContext) -> Stored:
    """Add a payment that its supplier reports."""
    payment = report(context, by=context.org)
    return Stored(payment.guid, order_id(payment))


def order_id(payment: Thing) -> str:
    """Return the id that a payment is annulled by."""
    return f"{payment.serial:032}"


def report(context: ImportContext, by: str) -> Thing:
    """Add a payment to an account of the importing organisation, whoever reports it."""
    item = context.item
    bill_id = text(item, "PaymentDocumentID")
    named = context.known(Kind.BILL, bill_id).parent if bill_id else text(item, "ServiceID")
    account = context.known(Kind.ACCOUNT, named or "")
    payment = context.add(Kind.PAYMENT, parent=account)
    held = replacing(without(item, ["TransportGUID"]), PAYMENTS.orgPPAGUID(by))
    context.write(payment, held, account.houses)
    return payment


def export(view: ExportView) -> list[Element]:
    """Return the payments of a bill, of an account, or of some days."""
    paid_for = find(view.query, "SupplierIDs")
    found = _by_notice(view) if paid_for is None else _by_what_is_paid(view, paid_for)
    if Variant.HIDES_OWN_PAYMENTS in view.register.variants:
        found = [held for held in found if text(held[1].element, "orgPPAGUID") != view.org]
    rows = [_row(view, *held) for held in found]
    return [BILLS.exportNotificationsOfOrderExecutionResult(*rows)] if rows else []


def _by_what_is_paid(view: ExportView, query: Element) -> list[Held]:
    if has(query, "PaymentDocumentID") or has(query, "PaymentDocumentNumber"):
        return [
            (payment, write)
            for bill, _ in bill_export.selected(view, query)
            for payment, write in view.under(Kind.PAYMENT, view.register.named[bill.parent or ""])
            if text(write.element, "PaymentDocumentID") == bill.guid
        ]
    return [
        (payment, write)
        for account in bill_export.accounts_named(view, query)
        for payment, write in view.under(Kind.PAYMENT, account)
        if bill_export.is_within(query, _month(view.register, write.element))
    ]


def _by_notice(view: ExportView) -> list[Held]:
    (query,) = every(view.query, "Notifications")
    first = day(query, "DateFrom")
    if first is None:
        return view.by_id(Kind.PAYMENT, guids(query, "NotificationsOfOrderExecutionGUID"))
    days = timedelta(days=int(text(query, "DaysInterval")))
    return [
        (payment, write)
        for payment, write in view.of_kind(Kind.PAYMENT)
        if timedelta() <= today(write.at) - first < days
        and acknowledgments.matching(view, payment).status in texts(query, "AckStatus")
    ]


def _month(register: Register, held: Element) -> tuple[int, int]:
    if (stated := find(held, "OrderPeriod")) is not None:
        return period(stated)
    if bill := register.named.get(text(held, "PaymentDocumentID")):
        return period(bill.element)
    paid_on = text(held, "OrderDate").strip()
    return int(paid_on[:4]), int(paid_on[5:7])


def _row(view: ExportView, payment: Thing, write: Write) -> Element:
    held, account = write.element, view.register.named[payment.parent or ""]
    # The import counts in roubles, the export in kopecks.
    kopecks = str(int(Decimal(text(held, "Amount")) * 100))
    matching = acknowledgments.matching(view, payment)
    order = BANK.OrderInfo(
        BANK.OrderID(order_id(payment)),
        BANK.OrderDate(f"{day(held, 'OrderDate')}{HOUSE_OFFSET}"),
        BANK.Amount(kopecks),
        *(BANK.OnlinePayment("true") for _ in every(held, "OnlinePayment")),
        *pick(held, "PaymentDocumentID OrderPeriod/Year OrderPeriod/Month"),
        ACCOUNT.UnifiedAccountNumber(unified_number(account)),
        BANK.Service(BANK.ServiceID(service_id(account))),
    )
    return BILLS.NotificationOfOrderExecutionWithStatus(
        order,
        BILLS.AckStatus(matching.status),
        BILLS.CreationDate(timestamp(write.at)),
        BILLS.AcknowledgmentRequestsList(*matching.requests),
        BILLS.AcknowledgmentAmount(matching.kopecks),
        BANK.NotificationsOfOrderExecutionGUID(payment.guid),
        BILLS.orgPPAGUID(text(held, "orgPPAGUID")),
    )
