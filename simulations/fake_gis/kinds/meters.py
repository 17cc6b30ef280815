"""Stores meters. A meter's id is its root GUID, and each write gives it a new version GUID."""

from gisrelay.adapters.soap import xml
from gisrelay.adapters.soap.xml import Element
from gisrelay.simulations.fake_gis import codes
from gisrelay.simulations.fake_gis.codes import RefusedError
from gisrelay.simulations.fake_gis.context import ImportContext, Stored
from gisrelay.simulations.fake_gis.elements import (
    BOOK,
    HOUSES,
    every,
    find,
    flag,
    guid,
    guids,
    has,
    holder,
    pick,
    replacing,
    text,
    texts,
    without,
)
from gisrelay.simulations.fake_gis.register import Kind, Register, Thing
from gisrelay.simulations.fake_gis.variants import Variant

PASSPORT = "BasicChatacteristicts"
VERSION = "MeteringDeviceVersionGUID"
PASSPORT_FIELDS = (
    "MeteringDeviceNumber MeteringDeviceStamp MeteringDeviceModel InstallationDate "
    "CommissioningDate RemoteMeteringMode RemoteMeteringInfo FirstVerificationDate "
    "VerificationInterval FactorySealDate TemperatureSensor PressureSensor ConsumedVolume"
)
# Where a meter may stand, each with its code in book 27.
PLACES = {
    "ResidentialPremiseDevice": "1",
    "NonResidentialPremiseDevice": "1",
    "ApartmentHouseDevice": "1",
    "CollectiveDevice": "2",
    "CollectiveApartmentDevice": "3",
    "LivingRoomDevice": "4",
}
_LINKS = ("NotLinkedWithMetering", "LinkedWithMetering")
_SENSORS = {
    "CollectiveDevice/TemperatureSensorInformation": "TemperatureSensingElementInfo",
    "CollectiveDevice/PressureSensorInformation": "PressureSensingElementInfo",
}
_ELECTRICITY = "3"


def is_archived(held: Element) -> bool:
    """Return whether a meter has been archived."""
    return has(held, "ArchivingReason")


def place(held: Element) -> Element:
    """Return the element that says where a meter stands, and which accounts it serves."""
    return next(each for each in every(held, f"{PASSPORT}/*") if xml.name(each) in PLACES)


def resources(held: Element) -> list[str]:
    """Return the codes, in book 2, of what a meter measures."""
    named = [text(each, "Code") for each in every(held, "*/MunicipalResource")]
    return named or [_ELECTRICITY]


def gis_number(meter: Thing) -> str:
    """Return the number that the portal shows for a meter."""
    return meter.gis_number or f"{meter.serial:010}"


def current(context: ImportContext, version: str) -> Thing:
    """Return the meter whose latest version has that GUID, or raise `RefusedError`."""
    meter = context.known(Kind.METER, version)
    if guid(meter.element, VERSION) != version:
        raise RefusedError(codes.STALE_VERSION)
    return meter


def number(register: Register, item: Element) -> str:
    """Return the meter's number: the item's, or the stored one if an update leaves it out."""
    held = register.named.get(guid(item, f"DeviceDataToUpdate/{VERSION}"))
    return text(item, ".//MeteringDeviceNumber") or (held and held.number) or ""


def store(context: ImportContext) -> Stored:
    """Create, change or archive a meter."""
    context.check_references()
    action = context.item[-1]
    meter = None
    if xml.name(action) == "DeviceDataToUpdate":
        named = guid(action, VERSION)
        # This check comes first, since a repeated archiving names a version that is stale.
        if is_archived(context.known(Kind.METER, named).element):
            raise RefusedError(codes.METER_ARCHIVED)
        meter = current(context, named)
    held = _processed(_changed(context, meter, action[-1]) if meter else _dated(context, action))
    houses = _houses(context, held) or (meter.houses if meter else set())
    if not houses:
        raise RefusedError(codes.UNKNOWN_OBJECT)

    meter, version = meter or context.add(Kind.METER), context.new_guid()
    context.write(meter, replacing(held, HOUSES(VERSION, version)), houses)
    context.register.named[version] = meter
    root = HOUSES.importMeteringDevice(HOUSES.MeteringDeviceGUID(meter.guid))
    return Stored(version, gis_number(meter), details=[root])


def is_collective(held: Element) -> bool:
    """Return whether the meter is a whole house's."""
    return xml.name(place(held)) == "CollectiveDevice"


def _dated(context: ImportContext, whole: Element) -> Element:
    """Refuse a meter without the dates that the schema's annotations require on import."""
    is_commissioned = is_collective(whole) or has(whole, f"{PASSPORT}/CommissioningDate")
    is_dated = is_commissioned and has(whole, f"{PASSPORT}/FactorySealDate")
    if not (is_dated or Variant.TAKES_UNDATED_METERS in context.register.variants):
        raise RefusedError(codes.METER_LACKS_A_DATE)
    return whole


def _processed(held: Element) -> Element:
    """Return the meter without the remote system's name, if it has no such system."""
    (passport,) = every(held, PASSPORT)
    if flag(passport, "RemoteMeteringMode") or not has(passport, "RemoteMeteringInfo"):
        return held
    return replacing(held, without(passport, ["RemoteMeteringInfo"]))


def _houses(context: ImportContext, held: Element) -> set[str]:
    """Return the houses that a meter lies in. Refuse it if its accounts or places are unknown."""
    register, where = context.register, place(held)
    accounts = [context.known(Kind.ACCOUNT, each) for each in guids(where, "AccountGUID")]
    houses = {*guids(where, "FIASHouseGuid"), *guids(holder(context.item), "FIASHouseGuid")}
    for part in (*guids(where, "PremiseGUID"), *guids(where, "LivingRoomGUID")):
        owner = register.named[part].org if part in register.named else context.org
        may_use = owner == context.org or register.organisations.is_supplier(context.org)
        if part not in register.house_of or not may_use:
            raise RefusedError(codes.UNKNOWN_OBJECT)
        houses.add(register.house_of[part])
    return houses or {house for account in accounts for house in account.houses}


def _changed(context: ImportContext, meter: Thing, change: Element) -> Element:
    match xml.name(change):
        case "UpdateBeforeDevicesValues":
            if context.register.under(Kind.READING, meter.guid):
                raise RefusedError(codes.METER_IN_USE)
            return _dated(context, change)
        case "UpdateAfterDevicesValues":
            return _merged(meter.element, change)
        case "ArchiveDevice":
            return replacing(meter.element, *change)
        case "ReplaceDevice":
            context.known(Kind.METER, guid(change, "ReplacingMeteringDeviceVersionGUID"))
            worn_out = context.books.ref(21, 1)
            reason = HOUSES.ArchivingReason(*(BOOK(*field) for field in worn_out.items()))
            return replacing(meter.element, reason)
        case _:
            link = HOUSES.LinkedWithMetering(HOUSES.InstallationPlace("in"), *pick(change, "*"))
            return replacing(without(meter.element, _LINKS), link)


def _merged(held: Element, change: Element) -> Element:
    where = replacing(place(held))
    if xml.name(where) != "CollectiveDevice":
        where = replacing(where, *pick(change, "AccountGUID"))
    else:
        for told, kept in _SENSORS.items():
            where = replacing(where, *(HOUSES(kept, each) for each in texts(change, told)))
    if (moved := find(change, f"AddressChatacteristicts/{xml.name(where)}")) is not None:
        where = replacing(where, *pick(moved, "PremiseGUID LivingRoomGUID FIASHouseGuid"))
    (passport,) = every(held, PASSPORT)
    merged = replacing(held, replacing(passport, *pick(change, PASSPORT_FIELDS), where))

    # The schema wants a meter's links in every update, so one without them ends them.
    links = pick(change, " ".join(_LINKS)) or [HOUSES.NotLinkedWithMetering("true")]
    merged = replacing(without(merged, _LINKS), *links)
    for start in pick(change, "MunicipalResourceNotEnergy MunicipalResourceEnergy"):
        resource = text(start, "MunicipalResource/Code")
        for older in every(merged, xml.name(start)):
            if text(older, "MunicipalResource/Code") == resource:
                merged.replace(older, replacing(older, *start))
    return merged
