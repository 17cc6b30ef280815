"""The field names of a meter's description, and functions that flatten it to one level."""

from gisrelay.domain.content import HOUSE
from gisrelay.domain.recipes.spellings import Shape, caseless, day, flag, text
from gisrelay.domain.values import Data, repeated

CREATE, UPDATE = "DeviceDataToCreate", "DeviceDataToUpdate"
BEFORE_READINGS, AFTER_READINGS = "UpdateBeforeDevicesValues", "UpdateAfterDevicesValues"
BASICS = "BasicChatacteristicts"  # GIS's spelling
NUMBER = "MeteringDeviceNumber"
GIS_NUMBER = "MeteringDeviceGISGKHNumber"
SEALED, COMMISSIONED = "FactorySealDate", "CommissioningDate"
LINKED, NOT_LINKED = "LinkedWithMetering", "NotLinkedWithMetering"
ONE_RATE, ELECTRIC, VOLUMES = (
    "MunicipalResourceNotEnergy",
    "MunicipalResourceEnergy",
    "MunicipalResources",
)
RATIO = "TransformationRatio"
COLLECTIVE = "CollectiveDevice"
IN_A_FLAT, IN_AN_OFFICE = "ResidentialPremiseDevice", "NonResidentialPremiseDevice"
OTHER_HOUSES = "OtherHouses"

FLAGS = ("RemoteMeteringMode", "TemperatureSensor", "PressureSensor")
TARIFFS = ("MeteringValueT1", "MeteringValueT2", "MeteringValueT3")
VALUES = ("MeteringValue", *TARIFFS)

PLACE_OF = {
    IN_A_FLAT: "PremiseGUID",
    IN_AN_OFFICE: "PremiseGUID",
    "CollectiveApartmentDevice": "PremiseGUID",
    "LivingRoomDevice": "LivingRoomGUID",
    "ApartmentHouseDevice": HOUSE,
    COLLECTIVE: HOUSE,
}
"""For each kind of meter, the field that says where it stands."""

SENSORS = {
    "TemperatureSensingElementInfo": "TemperatureSensorInformation",
    "PressureSensingElementInfo": "PressureSensorInformation",
}
"""Where a collective meter's sensors are, with the name that an update after readings uses."""

CHANGEABLE: dict[str, Shape] = {
    **dict.fromkeys((NUMBER, "MeteringDeviceStamp", "MeteringDeviceModel"), text),
    **dict.fromkeys(("InstallationDate", COMMISSIONED, SEALED), day),
    **dict.fromkeys(FLAGS, flag),
    "FirstVerificationDate": day,
    "RemoteMeteringInfo": text,
    "AccountGUID": caseless,
}
"""The fields that an update after readings always carries, and how each is compared."""

ENERGY = "3"  # its code in book 2


def described(data: Data) -> Data:
    """Return the part of a record's data that describes the meter. An ending has none."""
    change = data.get(UPDATE, {})
    return data.get(CREATE) or change.get(BEFORE_READINGS) or change.get(AFTER_READINGS) or {}


def with_defaults(meter: Data) -> Data:
    """Return a whole meter with "no" for the flags and links that GIS requires and it lacks."""
    if BASICS not in meter:
        return meter
    links = {} if LINKED in meter else {NOT_LINKED: "true"}
    return links | meter | {BASICS: dict.fromkeys(FLAGS, "false") | meter[BASICS]}


def flattened(meter: Data, house: str) -> Data:
    """Return a meter's fields on one level, as an update after readings has them."""
    flat = {name: value for name, value in meter.items() if name != BASICS}
    for name, value in meter.get(BASICS, {}).items():
        if name not in PLACE_OF:
            flat[name] = value
            continue
        device, place = dict(value or {}), PLACE_OF[name]
        places = places_in(name, device)
        device.pop(place, None)
        if place == HOUSE and (others := set(map(caseless, places)) - {house}):
            flat[OTHER_HOUSES] = sorted(others)
        flat |= device | {"Kind": name, "Places": [house] if place == HOUSE else places}
    # GIS does not process the name of a remote system for a meter that has none.
    if "RemoteMeteringMode" in flat and not flag(flat["RemoteMeteringMode"]):
        flat.pop("RemoteMeteringInfo", None)
    return flat


def places_in(kind: str, device: Data) -> list[str]:
    """Return the ids of a meter's premises, rooms or houses, which an export has in two forms."""
    place = PLACE_OF[kind]
    infos = [*repeated(device.get("PremiseInfo")), *repeated(device.get("LivingRoomInfo"))]
    return sorted({*repeated(device.get(place)), *(i[place] for i in infos if place in i)})


def resource_of(dial: Data) -> str:
    """Return the code, in book 2, of what one of a meter's dials measures."""
    return (
        text(dial["MunicipalResource"].get("Code", "")) if "MunicipalResource" in dial else ENERGY
    )


def resources_of(meter: Data) -> set[str]:
    """Return the codes, in book 2, of all that a meter measures."""
    dials = (each for name in (ONE_RATE, ELECTRIC, VOLUMES) for each in repeated(meter.get(name)))
    return set(map(resource_of, dials))


def lacks_base_values(meter: Data) -> bool:
    """Return whether a meter's dials have base values that it leaves out, as a pulled one does."""
    dials = [each for name in (ONE_RATE, ELECTRIC) for each in repeated(meter.get(name))]
    return bool(dials) and all(each.keys().isdisjoint(VALUES) for each in dials)


def without_base_values(meter: Data) -> Data:
    """Return a meter whose dials say only what they measure, and how."""

    def bare(dial: Data) -> Data:
        return {name: value for name, value in dial.items() if name not in VALUES}

    dials: Data = {ELECTRIC: bare(meter[ELECTRIC])} if ELECTRIC in meter else {}
    dials |= {ONE_RATE: list(map(bare, meter[ONE_RATE]))} if ONE_RATE in meter else {}
    return meter | dials
