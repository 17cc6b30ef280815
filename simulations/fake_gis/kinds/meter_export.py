"""Meters as GIS exports them."""

from gisrelay.adapters.soap import xml
from gisrelay.adapters.soap.xml import Element
from gisrelay.simulations.fake_gis.desk import View
from gisrelay.simulations.fake_gis.elements import (
    HOUSE_OFFSET,
    HOUSES,
    every,
    flag,
    guid,
    guids,
    pick,
    reorder,
    texts,
    timestamp,
)
from gisrelay.simulations.fake_gis.kinds import meters
from gisrelay.simulations.fake_gis.kinds.meters import PASSPORT, PASSPORT_FIELDS, PLACES, VERSION
from gisrelay.simulations.fake_gis.register import Kind, Thing, Write

DIALS = "MunicipalResource MeteringValue MeteringValueT1 MeteringValueT2 MeteringValueT3"

_PLACE_FIELDS = (
    "FIASHouseGuid PremiseGUID LivingRoomGUID AccountGUID TemperatureSensingElementInfo "
    "PressureSensingElementInfo ProjectRegistrationNode Certificate"
)


def fits(query: Element, held: Element) -> bool:
    """Whether a meter is of a type and a resource that the query asks for, if it names any."""
    types = texts(query, "MeteringDeviceType/Code")
    resources = texts(query, "MunicipalResource/Code")
    of_type = not types or PLACES[xml.name(meters.place(held))] in types
    return of_type and (not resources or any(each in resources for each in meters.resources(held)))


def export(view: View) -> list[Element]:
    """One meter by its id, or those of a house."""
    query = view.query
    found = view.by_id(Kind.METER, guids(query, "MeteringDeviceRootGUID") + guids(query, VERSION))
    for meter, write in view.in_house(Kind.METER, guid(query, "FIASHouseGuid")):
        hidden = meters.is_archived(write.element) and not flag(query, "SearchArchived")
        if fits(query, write.element) and not hidden:
            found.append((meter, write))
    return [_row(*held) for held in found]


def _row(meter: Thing, write: Write) -> Element:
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
        HOUSES.MeteringDeviceGISGKHNumber(meters.gis_number(meter)),
    )
