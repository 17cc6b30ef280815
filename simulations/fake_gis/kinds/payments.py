"""Stores and exports payments. As in GIS, nothing tells a repeat from a second payment."""

from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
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
    without,
)
from gisrelay.simulations.fake_gis.kinds import acknowledgments, bill_export
from gisrelay.simulations.fake_gis.kinds.accounts import service_id, unified_number
from gisrelay.simulations.fake_gis.register import Kind, Register, Thing, Write
from gisrelay.simulations.fake_gis.variants import Variant

_ANNULLED = acknowledgments.Matching("1", [], "0")
_FULL_PAGE, _SMALLEST_PAGE = 1_000, 100
_CURSOR = "ExportNotificationsOfOrderExecutionGUID"
_HOURS_AHEAD_OF_UTC = {Variant.FILTERS_IN_UTC: 0, Variant.FILTERS_IN_KAMCHATKA: 12}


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


def is_annulled(held: Element) -> bool:
    """Return whether that version of a payment is annulled."""
    return has(held, "CancellationDate")


def report(context: ImportContext, by: str) -> Thing:
    """Add a payment to an account of the importing organisation, whoever reports it."""
    item = context.item
    bill_id = text(item, "PaymentDocumentID")
    named = context.known(Kind.BILL, bill_id).parent if bill_id else text(item, "ServiceID")
    account = context.known(Kind.ACCOUNT, named or "")
    payment = context.add(Kind.PAYMENT, parent=account)
    held = replacing(without(item, ["TransportGUID"]), PAYMENTS.orgPPAGUID(by))
    context.write(payment, held, account.houses)
    context.register.named[order_id(payment)] = payment
    return payment


def export(view: ExportView) -> list[Element]:
    """Return the payments of a bill, of an account, or of some days."""
    return _result(view, _selected(view))


def export_page(view: ExportView) -> list[Element]:
    """Return a page of them. It has the size asked for, unless the fake's own is smaller still."""
    if view.page_size >= _SMALLEST_PAGE:
        view = replace(view, page_size=int(text(view.query, "PageSize") or _FULL_PAGE))
    found = [(held[0], held) for held in _selected(view)]
    page, following = view.page(found, text(view.query, _CURSOR).lower())
    return [*_result(view, page), *([BILLS(_CURSOR, following)] if following else [])]


def _result(view: ExportView, found: list[Held]) -> list[Element]:
    rows = [_row(view, *held) for held in found]
    return [BILLS.exportNotificationsOfOrderExecutionResult(*rows)] if rows else []


def _selected(view: ExportView) -> list[Held]:
    paid_for, variants = find(view.query, "SupplierIDs"), view.register.variants
    found = _by_notice(view) if paid_for is None else _by_what_is_paid(view, paid_for)
    by_date = has(view.query, "Notifications/DateFrom")
    if Variant.HIDES_OWN_PAYMENTS in variants or (
        by_date and Variant.DATES_HIDE_OWN_PAYMENTS in variants
    ):
        return [held for held in found if not _is_own(view, held[1])]
    return found


def _is_own(view: ExportView, write: Write) -> bool:
    return text(write.element, "orgPPAGUID") == view.org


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
    variants, statuses = view.register.variants, texts(query, "AckStatus")
    days = int(text(query, "DaysInterval"))
    days += (Variant.ADDS_A_LAST_DAY in variants) - (Variant.DROPS_THE_LAST_DAY in variants)
    return [
        (payment, write)
        for payment, write in view.of_kind(Kind.PAYMENT)
        if 0 <= (_filtered_day(variants, payment) - first).days < days
        and _matching(view, payment, write).status in statuses
    ]


def _filtered_day(variants: set[Variant], payment: Thing) -> date:
    """Return the day by which a query by date finds the payment."""
    placed = payment.writes[0]
    if Variant.FILTERS_BY_ORDER_DATE in variants:
        return date.fromisoformat(placed.data["OrderDate"].strip()[:10])
    hours = next((n for each, n in _HOURS_AHEAD_OF_UTC.items() if each in variants), 3)
    return (datetime.fromtimestamp(placed.at, UTC) + timedelta(hours=hours)).date()


def _matching(view: ExportView, payment: Thing, write: Write) -> acknowledgments.Matching:
    return _ANNULLED if is_annulled(write.element) else acknowledgments.matching(view, payment)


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
    matching = _matching(view, payment, write)
    order = BANK.OrderInfo(
        BANK.OrderID(order_id(payment)),
        BANK.OrderDate(f"{day(held, 'OrderDate')}{HOUSE_OFFSET}"),
        BANK.Amount(kopecks),
        *(BANK.OnlinePayment("true") for _ in every(held, "OnlinePayment")),
        *pick(held, "PaymentDocumentID OrderPeriod/Year OrderPeriod/Month"),
        ACCOUNT.UnifiedAccountNumber(unified_number(account)),
        BANK.Service(BANK.ServiceID(service_id(account))),
    )
    if Variant.BANKS_NAME_NO_IDS in view.register.variants and not _is_own(view, write):
        order = without(order, ["PaymentDocumentID", "UnifiedAccountNumber", "Service"])
        order.append(BANK.AccountNumber(account.number or "0"))
    return BILLS.NotificationOfOrderExecutionWithStatus(
        order,
        BILLS.AckStatus(matching.status),
        BILLS.CreationDate(timestamp(payment.writes[0].at)),
        BILLS.AcknowledgmentRequestsList(*matching.requests),
        BILLS.AcknowledgmentAmount(matching.kopecks),
        BANK.NotificationsOfOrderExecutionGUID(payment.guid),
        BILLS.orgPPAGUID(text(held, "orgPPAGUID")),
    )
