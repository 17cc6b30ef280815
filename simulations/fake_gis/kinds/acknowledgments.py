"""Stores the matching of payments to bills (квитирование), and shows it in a payment's row."""

from decimal import Decimal
from typing import NamedTuple

from gisrelay.adapters.soap.xml import Element
from gisrelay.simulations.fake_gis.context import ExportView
from gisrelay.simulations.fake_gis.elements import text
from gisrelay.simulations.fake_gis.register import Thing

_NEW, _MATCHED = "0", "2"


class Matching(NamedTuple):
    """A payment's `AckStatus`, `AcknowledgmentRequestsList` and `AcknowledgmentAmount`."""

    status: str
    requests: list[Element]
    kopecks: str


def matching(view: ExportView, payment: Thing) -> Matching:
    """Return what an export shows of the matches of a payment that is not annulled."""
    held = payment.writes[0].element
    if text(held, "PaymentDocumentID") in view.register.matched:
        return Matching(_MATCHED, [], str(int(Decimal(text(held, "Amount")) * 100)))
    return Matching(_NEW, [], "0")
