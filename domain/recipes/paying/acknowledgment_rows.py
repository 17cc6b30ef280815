"""Reads what exports show of matches: a payment's row lists the lines that are matched to it."""

from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from gisrelay.domain.recipes.billing.bill_lines import KOPECKS, in_roubles, key_of
from gisrelay.domain.recipes.paying.acknowledgment_form import AMOUNT, BILL, PAYMENT
from gisrelay.domain.recipes.paying.acknowledgment_plans import IN_KOPECKS, ROUBLES, Sums
from gisrelay.domain.recipes.rows import ExportIndex, Row
from gisrelay.domain.recipes.spellings import caseless, day, text
from gisrelay.domain.values import Data, repeated

_ANNULLED = "1"
_GUID = "NotificationsOfOrderExecutionGUID"
_SCALES = {ROUBLES: KOPECKS, IN_KOPECKS: 1}


class Payment(NamedTuple):
    """A payment with its matches, in kopecks.

    It `is_clear` if the lines add up to what GIS says is matched, which alone tells their unit.
    """

    guid: str
    kopecks: Decimal
    is_annulled: bool
    by_bill: dict[str, Sums]
    shown_in: str | None
    is_clear: bool

    @property
    def free(self) -> Decimal:
        """What is not matched to any bill."""
        return self.kopecks - sum(sum(lines.values()) for lines in self.by_bill.values())


def match_id(payment: str, bill: str) -> str:
    """Return the id that a match goes by. GIS gives it none."""
    return f"{payment}/{bill}"


def payment_of(exported: Data) -> Payment:
    """Return an exported payment. An annulled one has no matches."""
    is_annulled = text(exported["AckStatus"]) == _ANNULLED
    requests = repeated((exported["AcknowledgmentRequestsList"] or {}).get("AcknowledgmentRequest"))
    lines = [] if is_annulled else [n["PaymentDocumentAck"] for n in requests if _is_a_line(n)]
    total = Decimal(0 if is_annulled else exported["AcknowledgmentAmount"])
    listed = sum(Decimal(line["Amount"]) for line in lines)
    unit = min(_SCALES, key=lambda each: abs(listed * _SCALES[each] - total))
    by_bill: dict[str, dict[str, Decimal]] = defaultdict(lambda: defaultdict(Decimal))
    for line in lines:
        kopecks = Decimal(line["Amount"]) * _SCALES[unit]
        by_bill[text(line["PaymentDocumentID"])][key_of(line)] += kopecks
    return Payment(
        caseless(exported[_GUID]),
        Decimal(exported["OrderInfo"]["Amount"]),
        is_annulled,
        {bill: dict(sums) for bill, sums in by_bill.items()},
        shown_in=unit if listed else None,
        # GIS may round each line that has a part of a kopeck.
        is_clear=abs(listed * _SCALES[unit] - total) < max(1, len(lines)),
    )


def payments_in(rows: ExportIndex) -> dict[str, Payment]:
    """Return an export's payments by their GUIDs."""
    found = (payment_of(row.exported) for row in rows if row.vacant and _GUID in row.exported)
    return {payment.guid: payment for payment in found}


def rows_of(exported: Data) -> Iterator[Row]:
    """Yield a vacant row for the payment itself, and a row for each bill that it is matched to."""
    payment = payment_of(exported)
    yield Row(fields={}, gis_id=payment.guid, vacant=True)
    paid_on = day(exported["OrderInfo"].get("OrderDate", ""))
    for bill, lines in payment.by_bill.items():
        name, roubles = match_id(payment.guid, bill), in_roubles(sum(lines.values(), Decimal()))
        yield Row(
            fields={AMOUNT: roubles},
            gis_id=name,
            natural_key=name,
            label=f"{bill}/{paid_on}/{payment.guid:.8}",
            data={PAYMENT: payment.guid, BILL: bill, AMOUNT: roubles},
        )


def _is_a_line(request: Data) -> bool:
    """Return whether a request matched something, and did not just say that matching fails."""
    return "AckImpossible" not in request
