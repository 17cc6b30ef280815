"""Exports meters as GIS does."""

from collections.abc import Iterator

from gisrelay.adapters.soap import xml
from gisrelay.adapters.soap.xml import Element
from gisrelay.simulations.fake_gis.context import ExportView, Held
from gisrelay.simulations.fake_gis.elements import (
    HOUSE_OFFSET,
    HOUSES,
    every,
    flag,
    guid,
    guids,
    maker_like,
    namespace,
    pick,
    reorder,
    text,
    texts,
    timestamp,
)
from gisrelay.simulations.fake_gis.kinds import meters
from gisrelay.simulations.fake_gis.kinds.meters import PASSPORT, PASSPORT_FIELDS, PLACES, VERSION
from gisrelay.simulations.fake_gis.register import Kind, Thing, Write
from gisrelay.simulations.fake_gis.variants import Variant

DIALS = "MunicipalResource MeteringValue MeteringValueT1 MeteringValueT2 MeteringValueT3"

_REGISTRY = maker_like(f"{{{namespace('organizations-registry-base')}}}any")
_PLACE_FIELDS = (
    "FIASHouseGuid PremiseGUID LivingRoomGUID AccountGUID TemperatureSensingElementInfo "
    "PressureSensingElementInfo ProjectRegistrationNode Certificate"
)


def fits(query: Element, held: Element) -> bool:
    """Return whether a meter has a type and a resource that the query asks for, if it names any."""
    types = texts(query, "MeteringDeviceType/Code")
    resources = texts(query, "MunicipalResource/Code")
    of_type = not types or PLACES[xml.name(meters.place(held))] in types
    return of_type and (not resources or any(each in resources for each in meters.resources(held)))


def export(view: ExportView) -> list[Element]:
    """Return the meters with the given ids, or those of a house."""
    query = view.query
    found = view.by_id(Kind.METER, guids(query, "MeteringDeviceRootGUID") + guids(query, VERSION))
    for meter, write in _in_house(view):
        hidden = meters.is_archived(write.element) and not flag(query, "SearchArchived")
        if fits(query, write.element) and not hidden:
            found.append((meter, write))
    return [_row(view, *held) for held in found]


def _in_house(view: ExportView) -> Iterator[Held]:
    """Yield the organisation's meters and, unless it declines them, others' collective ones."""
    house = guid(view.query, "FIASHouseGuid")
    yield from view.in_house(Kind.METER, house)
    if flag(view.query, "IsCurrentOrganization"):
        return
    for meter in view.register.ever_in(Kind.METER, house):
        write = meter.as_of(view.moment)
        if meter.org != view.org and write and meters.is_collective(write.element):
            yield meter, write


def _show_last_reading(view: ExportView, meter: Thing, start: Element) -> None:
    """Put the values of a resource's last reading, if it has one, in place of its base values."""
    resource = text(start, "MunicipalResource/Code")
    taken = [
        write
        for _, write in view.under(Kind.READING, meter)
        if xml.name(write.element) == "CurrentValue"
        and text(write.element, "MunicipalResource/Code") == resource
    ]
    if last := max(taken, key=lambda write: write.at, default=None):
        for dial in start:
            if xml.name(dial).startswith("MeteringValue"):
                dial.text = text(last.element, xml.name(dial)) or dial.text


def _row(view: ExportView, meter: Thing, write: Write) -> Element:
    held, where = write.element, meters.place(write.element)
    (passport,) = every(held, PASSPORT)
    fields = pick(passport, PASSPORT_FIELDS)
    for field in fields:
        if xml.name(field).endswith("Date"):
            field.text = f"{field.text:.10}{HOUSE_OFFSET}"
    starts = pick(held, "MunicipalResourceNotEnergy MunicipalResourceEnergy MunicipalResources")
    for start in starts:
        if xml.name(start) != "MunicipalResources":
            reorder(start, [*DIALS.split(), "TransformationRatio", "Unit"])
            if Variant.METERS_SHOW_LAST_READINGS in view.register.variants:
                _show_last_reading(view, meter, start)

    # The fake has no register of organisations, so an orgPPAGUID stands for the root GUID.
    owners = [HOUSES.MeteringOwner(_REGISTRY.orgRootEntityGUID(meter.org))]
    status = "Archival" if meters.is_archived(held) else "Active"
    return HOUSES.exportMeteringDeviceDataResult(
        HOUSES(PASSPORT, *fields, HOUSES(xml.name(where), *pick(where, _PLACE_FIELDS))),
        *pick(held, "NotLinkedWithMetering LinkedWithMetering"),
        *starts,
        HOUSES.MeteringDeviceRootGUID(meter.guid),
        HOUSES.StatusRootDoc(status),
        HOUSES(VERSION, guid(held, VERSION)),
        HOUSES.VersionNumber(str(meter.writes.index(write) + 1)),
        HOUSES.StatusVersion(status),
        HOUSES.UpdateDateTime(timestamp(write.at)),
        *(owners if meters.is_collective(held) else ()),
        HOUSES.MeteringDeviceGISGKHNumber(meters.gis_number(meter)),
    )
