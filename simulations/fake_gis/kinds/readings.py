"""Stores readings. An organisation has one for each meter, resource, kind of value and month."""

from datetime import date

from gisrelay.adapters.soap import xml
from gisrelay.adapters.soap.xml import Element
from gisrelay.simulations.fake_gis import codes
from gisrelay.simulations.fake_gis.codes import RefusedError
from gisrelay.simulations.fake_gis.context import ImportContext, Stored
from gisrelay.simulations.fake_gis.elements import (
    DIAL,
    find,
    guid,
    has,
    holder,
    period,
    replacing,
    text,
    texts,
    without,
)
from gisrelay.simulations.fake_gis.kinds import meters
from gisrelay.simulations.fake_gis.register import Kind, Register, Thing
from gisrelay.simulations.fake_gis.variants import Variant

ONE_RATE, ELECTRIC, VOLUME = "OneRateDeviceValue", "ElectricDeviceValue", "VolumeDeviceValue"


def form(meter: Element) -> str:
    """Return the name of the element that a meter's readings come in."""
    if has(meter, "MunicipalResourceEnergy"):
        return ELECTRIC
    return VOLUME if has(meter, "MunicipalResources") else ONE_RATE


def taken_on(value: Element) -> date:
    """Return the day of a reading, or the last day of a verification."""
    return date.fromisoformat(
        (text(value, "DateValue") or text(value, "EndDateValue")).strip()[:10]
    )


def number(register: Register, item: Element) -> str:
    """Return the number of the reading's meter."""
    meter = register.named.get((holder(holder(item))[0].text or "").lower())
    return (meter and meter.number) or ""


def store(context: ImportContext) -> Stored:
    """Add a reading, or replace the one that it repeats."""
    item, of_meter = context.item, holder(holder(context.item))
    context.check_references()
    if has(of_meter, meters.VERSION):
        meter = meters.current(context, guid(of_meter, meters.VERSION))
    else:
        meter = context.known(Kind.METER, guid(of_meter, "MeteringDeviceRootGUID"))
    if Variant.REFUSES_LATE_READINGS in context.register.variants and meters.is_archived(
        meter.element
    ):
        raise RefusedError(codes.READING_IS_LATE)
    foreign = set(texts(item, ".//MunicipalResource/Code")) - set(meters.resources(meter.element))
    if foreign or xml.name(holder(item)) != form(meter.element):
        raise RefusedError(codes.UNKNOWN_OBJECT)

    value = replacing(without(item, ["TransportGUID"]), DIAL.orgPPAGUID(context.org))
    earlier = context.register.under(Kind.READING, meter.guid)
    repeated = next((each for each in earlier if _slot(each.element) == _slot(value)), None)
    context.write(repeated or context.add(Kind.READING, parent=meter), value, meter.houses)
    return Stored()


def enter(context: ImportContext, meter: Thing) -> Thing:
    """Add a reading that someone else entered. It replaces nothing."""
    reading = context.add(Kind.READING, parent=meter)
    context.write(reading, context.item, meter.houses)
    return reading


def _slot(value: Element) -> tuple[str, str, str, tuple[int, int]]:
    stated, taken = find(value, "Period"), taken_on(value)
    month = (taken.year, taken.month) if stated is None else period(stated)
    return text(value, "orgPPAGUID"), text(value, "MunicipalResource/Code"), xml.name(value), month
