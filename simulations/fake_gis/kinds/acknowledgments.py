"""Stores the matching of payments to bills (квитирование), and shows it in a payment's row.

Each line of a match is a thing of its own, under its bill. Whatever unit it came in, it holds its
sum as `Kopecks`. A cancelled one stays, marked `Cancelled`. Both marks are the fake's own.
"""

from collections import Counter
from collections.abc import Iterator
from decimal import ROUND_HALF_UP, Decimal
from typing import NamedTuple

from gisrelay.adapters.soap import xml
from gisrelay.adapters.soap.xml import Element
from gisrelay.simulations.fake_gis import codes
from gisrelay.simulations.fake_gis.codes import RefusedError
from gisrelay.simulations.fake_gis.context import ExportView, ImportContext, Stored
from gisrelay.simulations.fake_gis.elements import (
    BANK,
    BILL_NUMBER,
    BILLS,
    BOOK,
    every,
    find,
    guid,
    has,
    period,
    pick,
    replacing,
    text,
)
from gisrelay.simulations.fake_gis.register import Kind, Register, Thing
from gisrelay.simulations.fake_gis.variants import Variant

_NEW, _MATCHED, _PARTLY, _IMPOSSIBLE = "0", "2", "3", "5"
_PAYMENT, _BILL, _LINE = (
    "NotificationsOfOrderExecutionGUID",
    "PaymentDocumentID",
    "PaymentDocumentAck",
)
_CODED = ("PServiceType", "TMSType")
_KINDS = ("HSType", "MSType", "ASType", *_CODED)
_PERIODS = ("DelayPeriod", "CapitalRepairYearAckPeriod")
_CHARGES = {
    "*/HousingService": "HSType",
    "*/MunicipalService": "MSType",
    "*/GroupMunicipalService/MunicipalService": "MSType",
    "*/GroupMunicipalService/TypeMunicipalService": "TMSType",
    "*/AdditionalService": "ASType",
    "PenaltiesAndCourtCosts": "PServiceType",
}


class Matching(NamedTuple):
    """A payment's `AckStatus`, `AcknowledgmentRequestsList` and `AcknowledgmentAmount`."""

    status: str
    requests: list[Element]
    kopecks: str


class Service(NamedTuple):
    """One line of a bill: the field that names it, its GUID, and its month if it has its own."""

    kind: str
    guid: str
    month: tuple[int, int] | None = None


class MatchedLine(NamedTuple):
    """One line of a match that is in force."""

    payment: str
    bill: str
    service: Service
    kopecks: Decimal


def in_force(register: Register) -> list[MatchedLine]:
    """Return every line that is neither cancelled nor of an annulled payment, oldest first."""
    return _lines(register, list(register.things[Kind.ACKNOWLEDGMENT].values()))


def is_matched(register: Register, bill: Thing) -> bool:
    """Return whether any payment is matched to the bill."""
    lines = _lines(register, register.under(Kind.ACKNOWLEDGMENT, bill.guid))
    return bill.guid in register.matched or bool(lines)


def number(register: Register, item: Element) -> str:
    """Return the number of the bill."""
    bill = register.named.get(text(item, f".//{_BILL}"))
    return (bill and bill.number) or ""


def store(context: ImportContext) -> Stored:
    """Match one line, note that matching is impossible, or cancel a match."""
    item, payment = context.item, _payment(context)
    if xml.name(item) == "AckCancellation":
        return Stored(cancel(context, payment, context.known(Kind.BILL, text(item, _BILL))).guid)
    if (line := find(item, _LINE)) is None:
        return Stored(_add(context, payment, None, pick(item, "AckImpossible")).guid)

    kopecks = Decimal(text(line, "Amount"))
    if Variant.MATCHES_IN_KOPECKS not in context.register.variants:
        kopecks *= 100
    elif kopecks % 1 and Variant.REFUSES_PARTS_OF_A_KOPECK in context.register.variants:
        raise RefusedError(codes.MATCH_HAS_A_BAD_SUM)
    named = pick(line, " ".join(_KINDS)) + pick(item, _PERIODS[0]) + pick(line, _PERIODS[1])
    bill = context.known(Kind.BILL, text(line, _BILL))
    return Stored(add_line(context, payment, bill, named, kopecks).guid)


def add_line(
    context: ImportContext, payment: Thing, bill: Thing, named: list[Element], kopecks: Decimal
) -> Thing:
    """Match a sum to the bill's line that those fields name, or raise `RefusedError`."""
    register, service = context.register, _service(BANK.Line(*named))
    charged = charges(context, bill)
    if has(bill.element, "Withdraw") or has(bill.element, "Draft") or _is_annulled(payment):
        raise RefusedError(codes.NOTHING_TO_MATCH)
    if service not in charged:
        raise RefusedError(codes.NO_SUCH_LINE)
    of_bill = _lines(register, register.under(Kind.ACKNOWLEDGMENT, bill.guid))
    on_line = [each for each in of_bill if each.service == service]
    is_repeat = any(each.payment == payment.guid for each in on_line)
    if is_repeat and Variant.REFUSES_A_REPEATED_MATCH in register.variants:
        raise RefusedError(codes.LINE_IS_MATCHED)
    spent = sum(each.kopecks for each in _lines(register, register.matches_of[payment.guid]))
    unpaid = charged[service] - sum(each.kopecks for each in on_line)
    is_too_much = kopecks > min(unpaid, _kopecks(payment) - spent)
    if kopecks <= 0 or (is_too_much and Variant.TAKES_ANY_MATCHED_SUM not in register.variants):
        raise RefusedError(codes.MATCH_HAS_A_BAD_SUM)
    return _add(context, payment, bill, [*named, BANK.Kopecks(str(kopecks))])


def cancel(context: ImportContext, payment: Thing, bill: Thing) -> Thing:
    """Cancel all that the payment has matched to the bill, and return the first of those lines."""
    things = context.register.matches_of[payment.guid]
    lines = [n for n in things if n.parent == bill.guid and not has(n.element, "Cancelled")]
    if not lines:
        raise RefusedError(codes.NO_SUCH_MATCH)
    for line in lines:
        context.write(line, replacing(line.element, BANK.Cancelled("true")))
    return lines[0]


def charges(context: ImportContext, bill: Thing) -> dict[Service, int]:
    """Return the kopecks that a bill charges for each of its lines."""
    found: Counter[Service] = Counter()
    for service, charge in _charges(bill.element, context.books.guid(50, 2)):
        roubles = text(charge, "TotalPayable") or text(charge, "TotalSumDebtPayable") or "0"
        found[service] += int(Decimal(roubles) * 100)
    return dict(found)


def match_by_hand(context: ImportContext, payment: Thing, bill: Thing, kopecks: int | None) -> None:
    """Pay up the bill's lines one after another, with that sum or else the rest of the payment."""
    register = context.register
    spent = sum(each.kopecks for each in _lines(register, register.matches_of[payment.guid]))
    left = Decimal(_kopecks(payment) - spent if kopecks is None else kopecks)
    of_bill = _lines(register, register.under(Kind.ACKNOWLEDGMENT, bill.guid))
    for service, charged in charges(context, bill).items():
        paid = sum((each.kopecks for each in of_bill if each.service == service), Decimal())
        if (share := min(left, charged - paid)) > 0 and not service.month:
            add_line(context, payment, bill, [_naming(bill, service)], share)
            left -= share


def matching(view: ExportView, payment: Thing) -> Matching:
    """Return what an export shows of the matches of a payment that is not annulled."""
    seen = (write.element for _, write in view.seen(view.register.matches_of[payment.guid]))
    held = [each for each in seen if not has(each, "Cancelled")]
    total = sum((Decimal(text(each, "Kopecks") or 0) for each in held), Decimal())
    status = _IMPOSSIBLE if held else _NEW
    if total:
        status = _MATCHED if total >= _kopecks(payment) else _PARTLY
    requests = [_request(view, payment, each) for each in held]
    return Matching(status, requests, str(total.quantize(Decimal(1), ROUND_HALF_UP)))


def _payment(context: ImportContext) -> Thing:
    """Return the payment that an item names, by GUID or by its OrderID and who reported it."""
    item = context.item
    if has(item, _PAYMENT):
        return context.known(Kind.PAYMENT, guid(item, _PAYMENT))
    order = text(item, "OrderID") or text(item, "OrderIDMultipurpose")
    for payment in context.register.things[Kind.PAYMENT].values():
        is_theirs = text(payment.element, "orgPPAGUID") == guid(item, "orgPPAGUID")
        if is_theirs and _order_id(payment) == order:
            return context.known(Kind.PAYMENT, payment.guid)
    raise RefusedError(codes.UNKNOWN_OBJECT)


def _order_id(payment: Thing) -> str:
    return f"{payment.serial:032}"


def _kopecks(payment: Thing) -> int:
    return int(Decimal(text(payment.element, "Amount")) * 100)


def _is_annulled(payment: Thing) -> bool:
    return has(payment.element, "CancellationDate")


def _add(
    context: ImportContext, payment: Thing, bill: Thing | None, fields: list[Element]
) -> Thing:
    line = context.add(Kind.ACKNOWLEDGMENT, parent=bill)
    named = [BILL_NUMBER.PaymentDocumentID(bill.guid)] if bill else []
    held = BANK.Line(BANK(_PAYMENT, payment.guid), *named, *fields)
    context.write(line, held, (bill or payment).houses)
    context.register.matches_of[payment.guid].append(line)
    return line


def _lines(register: Register, things: list[Thing]) -> list[MatchedLine]:
    return [
        MatchedLine(text(n, _PAYMENT), text(n, _BILL), _service(n), Decimal(text(n, "Kopecks")))
        for n in (thing.element for thing in things)
        if has(n, "Kopecks")
        and not has(n, "Cancelled")
        and not _is_annulled(register.named[text(n, _PAYMENT)])
    ]


def _service(line: Element) -> Service:
    kind = next(each for each in _KINDS if has(line, each))
    months = (period(each) for name in _PERIODS for each in every(line, name))
    return Service(kind, guid(line, f"{kind}/GUID" if kind in _CODED else kind), next(months, None))


def _charges(bill: Element, repair: str) -> Iterator[tuple[Service, Element]]:
    def month(charge: Element) -> tuple[int, int] | None:
        return period(charge) if has(charge, "Year") else None

    for path, kind in _CHARGES.items():
        for charge in every(bill, path):
            yield Service(kind, guid(charge, "ServiceType/GUID"), month(charge)), charge
    for charge in every(bill, "CapitalRepairCharge") + every(bill, "CapitalRepairDebt"):
        yield Service("HSType", repair, month(charge)), charge
    for year in every(bill, "CapitalRepairYearCharge"):
        for charge in every(year, "CapitalRepairMonthlyCharge"):
            of = int(text(year, "Year")), int(text(charge, "Month"))
            yield Service("HSType", repair, of), charge


def _naming(bill: Thing, service: Service) -> Element:
    if service.kind not in _CODED:
        return BANK(service.kind, service.guid)
    named = (n for n in every(bill.element, ".//ServiceType") if guid(n, "GUID") == service.guid)
    return BANK(service.kind, BOOK.Code(text(next(named), "Code")), BOOK.GUID(service.guid))


def _request(view: ExportView, payment: Thing, held: Element) -> Element:
    said = pick(held, "AckImpossible")
    if not said:
        variants = view.register.variants
        in_kopecks = (Variant.MATCHES_IN_KOPECKS in variants) != (
            Variant.SHOWS_MATCHES_IN_THE_OTHER_UNIT in variants
        )
        amount = Decimal(text(held, "Kopecks")) / (1 if in_kopecks else 100)
        named = pick(held, " ".join([_BILL, *_KINDS]))
        said = [BANK(_LINE, *named, BANK.Amount(f"{amount:.2f}"), *pick(held, " ".join(_PERIODS)))]
    return BILLS.AcknowledgmentRequest(
        BANK(_PAYMENT, payment.guid), *said, BILLS.OrderID(_order_id(payment))
    )
