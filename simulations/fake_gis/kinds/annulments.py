"""Annuls payments. An annulled payment stays, and holds its `CancellationDate`."""

from gisrelay.adapters.soap.xml import Element
from gisrelay.simulations.fake_gis import codes
from gisrelay.simulations.fake_gis.codes import RefusedError
from gisrelay.simulations.fake_gis.context import ImportContext, Stored
from gisrelay.simulations.fake_gis.elements import pick, replacing, text
from gisrelay.simulations.fake_gis.kinds import payments
from gisrelay.simulations.fake_gis.register import Kind, Register
from gisrelay.simulations.fake_gis.variants import Variant


def number(register: Register, item: Element) -> str:
    """Return the number of the bill, or of the account, that the payment was for."""
    payment = register.named.get(text(item, "OrderID"))
    return payments.number(register, payment.element) if payment else ""


def store(context: ImportContext) -> Stored:
    """Annul the payment. The result's GUID is not the payment's, since GIS promises no such."""
    payment = context.known(Kind.PAYMENT, text(context.item, "OrderID"))
    held = payment.element
    is_odd = payments.is_annulled(held) or text(held, "orgPPAGUID") != context.org
    if is_odd and Variant.STRICT_ANNULMENTS in context.register.variants:
        raise RefusedError(codes.CANNOT_BE_ANNULLED)
    context.write(payment, replacing(held, *pick(context.item, "CancellationDate Comment")))
    return Stored(context.new_guid())
