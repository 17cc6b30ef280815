"""Meters (приборы учёта)."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from hashlib import sha256
from typing import ClassVar

from gisrelay.domain.content import HOUSE, Content
from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.domain.recipes.comparing import (
    CODED,
    Shape,
    caseless,
    day,
    flag,
    number,
    reduced,
    text,
)
from gisrelay.domain.recipes.form import Part
from gisrelay.domain.recipes.recipe import Asked, Recipe, in_house
from gisrelay.domain.recipes.rows import Row
from gisrelay.domain.replies import Line
from gisrelay.domain.values import Data, repeated

GIS_NUMBER = "MeteringDeviceGISGKHNumber"

_CREATE, _UPDATE = "DeviceDataToCreate", "DeviceDataToUpdate"
_BASICS = "BasicChatacteristicts"  # GIS's spelling
_VERSION, _NUMBER = "MeteringDeviceVersionGUID", "MeteringDeviceNumber"
_ENDINGS = ("ArchiveDevice", "ReplaceDevice")
_ROOT = "MeteringDeviceRootGUID"
_LINKED, _NOT_LINKED = "LinkedWithMetering", "NotLinkedWithMetering"
_ONE_RATE, _ELECTRIC = "MunicipalResourceNotEnergy", "MunicipalResourceEnergy"
_RATIO = "TransformationRatio"
_OTHER_HOUSES, _BASE_VALUES = "OtherHouses", "BaseValues"
_ENERGY = "3"  # its code in book 2

_PLACE_OF = {
    "ResidentialPremiseDevice": "PremiseGUID",
    "NonResidentialPremiseDevice": "PremiseGUID",
    "CollectiveApartmentDevice": "PremiseGUID",
    "LivingRoomDevice": "LivingRoomGUID",
    "ApartmentHouseDevice": HOUSE,
    "CollectiveDevice": HOUSE,
}
_TARIFFS = dict.fromkeys(("MeteringValueT1", "MeteringValueT2", "MeteringValueT3"), number)

_VALUES = ("MeteringValue", *_TARIFFS)
_SENSORS = {
    "TemperatureSensingElementInfo": "TemperatureSensorInformation",
    "PressureSensingElementInfo": "PressureSensorInformation",
}

# An update after readings always carries these.
_CHANGEABLE: dict[str, Shape] = {
    **dict.fromkeys((_NUMBER, "MeteringDeviceStamp", "MeteringDeviceModel"), text),
    **dict.fromkeys(("InstallationDate", "CommissioningDate", "FactorySealDate"), day),
    **dict.fromkeys(("RemoteMeteringMode", "TemperatureSensor", "PressureSensor"), flag),
    "FirstVerificationDate": day,
    "RemoteMeteringInfo": text,
    "AccountGUID": caseless,
}
COMPARED: dict[str, Shape] = {
    **_CHANGEABLE,
    **dict.fromkeys(("ConsumedVolume", "NotLinkedWithMetering"), flag),
    "VerificationInterval": CODED,
    "MunicipalResourceNotEnergy": {"MunicipalResource": CODED, "MeteringValue": number},
    "MunicipalResourceEnergy": _TARIFFS,
    "MunicipalResources": {"MunicipalResource": CODED},
    "Kind": text,
    "Places": caseless,
}
_CARRIED = {*_SENSORS, _RATIO, _LINKED, _NOT_LINKED, "ConsumedVolume", "Places", _BASE_VALUES}
"""What else it can carry. The rest can change only until the meter has a reading."""

_UNCOMPARED = ("Unit", _RATIO, "TariffCount", "Certificate")


class Meters(Recipe):
    """A meter is known by its number, premises and resources, unless it is archived."""

    operation = "importMeteringDeviceData"
    export = "exportMeteringDeviceData"
    row_elements = ("exportMeteringDeviceDataResult",)
    in_example = ("FIASHouseGuid", "MeteringDeviceStamp", "MeteringDeviceModel")
    reads_by_house = True
    successor_is_renamed = True
    adoption_id_field = _ROOT
    known_by = f"{_CREATE} with its {_NUMBER}, premises and resources; or {_ROOT}"
    referred_as: ClassVar = {
        _ROOT: None,
        **dict.fromkeys((f"Linked{_VERSION}", f"Replacing{_VERSION}", _VERSION), _VERSION),
    }

    def checked(self, content: Content) -> Content:
        if _VERSION in content.data.get(_UPDATE, {}):
            cause = "is set by gisrelay; submit or adopt the meter under this key, and leave it out"
            raise InvalidRecordError(Problem(f"data.{_UPDATE}.{_VERSION}", cause))
        flat = _flat(content.data.get(_CREATE, {}), in_house(content).house)
        if "Kind" in flat and not flat["Places"]:
            place = f"data.{_CREATE}.{_BASICS}.{flat['Kind']}.{_PLACE_OF[flat['Kind']]}"
            raise InvalidRecordError(Problem(place, "is required, since a meter is known by it"))
        return content

    def item(self, part: Part) -> Data:
        data = part.content.data
        if part.gis_id is None:
            return data
        change = data[_UPDATE] if _UPDATE in data else _change(data[_CREATE], part)
        return {_UPDATE: change | {_VERSION: part.memo.get(_VERSION, part.gis_id)}}

    def gis_id(self, line: Line) -> str | None:
        return line.ids.get("MeteringDeviceGUID")

    def ids(self, line: Line) -> Mapping[str, str]:
        ids = {_VERSION: line.gis_id, GIS_NUMBER: line.ids.get("UniqueNumber")}
        return {name: value for name, value in ids.items() if value}

    def query(self, parts: Sequence[Part]) -> Data:
        return {HOUSE: parts[0].content.house, "SearchArchived": "true"}

    def ours(self, content: Content) -> Row:
        change = content.data.get(_UPDATE)
        if change is None:
            sent = content.data.get(_CREATE, {})
        else:
            sent = change.get("UpdateBeforeDevicesValues") or change.get("UpdateAfterDevicesValues")
        flat = _flat(sent or {}, content.house)
        closed = any(name in (change or {}) for name in _ENDINGS)
        inner = [each for name in COMPARED for each in repeated(flat.get(name))]
        unseen = any(isinstance(each, dict) and each.keys() & _UNCOMPARED for each in inner)
        return replace(
            _row(flat),
            gis_id=content.data.get(_ROOT),
            closed=closed,
            given=frozenset(flat.keys() & COMPARED.keys()),
            compared_in_full=closed or bool(sent and flat.keys() <= COMPARED.keys() and not unseen),
            amends=change is not None,
        )

    def theirs(self, data: Data, asked: Asked) -> Iterator[Row]:
        flat = _flat(data, asked.house)
        version = {_VERSION: caseless(data[_VERSION])}
        numbers = {name: data[name] for name in (GIS_NUMBER,) if name in data}
        yield replace(
            _row(flat),
            gis_id=caseless(data[_ROOT]),
            closed=text(data["StatusRootDoc"]) != "Active",
            ids=version | numbers,
            memo=_digests(flat) | version,
        )


def _flat(meter: Data, house: str) -> Data:
    """A meter's fields on one level, as an update after readings has them."""
    flat = {name: value for name, value in meter.items() if name != _BASICS}
    for name, value in meter.get(_BASICS, {}).items():
        if name not in _PLACE_OF:
            flat[name] = value
            continue
        device, place = dict(value or {}), _PLACE_OF[name]
        infos = [*repeated(device.get("PremiseInfo")), *repeated(device.get("LivingRoomInfo"))]
        places = {*repeated(device.pop(place, None))}
        places |= {info[place] for info in infos if place in info}
        if place == HOUSE and (others := set(map(caseless, places)) - {house}):
            flat[_OTHER_HOUSES] = sorted(others)
        flat |= device | {"Kind": name, "Places": [house] if place == HOUSE else sorted(places)}
    return flat


def resources(content: Content) -> set[str]:
    """The codes, in book 2, of what a meter measures, if this version describes it whole."""
    return _resources(content.data.get(_CREATE, {}))


def _resources(flat: Data) -> set[str]:
    listed = (
        *repeated(flat.get("MunicipalResourceNotEnergy")),
        *repeated(flat.get("MunicipalResources")),
    )
    codes = {text(each.get("MunicipalResource", {}).get("Code", "")) for each in listed}
    return codes | ({_ENERGY} if "MunicipalResourceEnergy" in flat else set())


def _row(flat: Data) -> Row:
    places, codes = frozenset(map(caseless, flat.get("Places", ()))), _resources(flat)
    key = (
        f"{text(flat.get(_NUMBER, ''))} in {' '.join(sorted(places))} of {' '.join(sorted(codes))}"
    )
    known = places and codes and _NUMBER in flat
    return Row(
        fields=reduced(flat, COMPARED), natural_key=key if known else None, places=places or None
    )


def _change(meter: Data, part: Part) -> Data:
    """The update that makes GIS hold `meter`. Only one of the two works once it has readings."""
    flat = _flat(meter, part.content.house)
    changed = {
        name for name, digest in _digests(flat).items() if digest != part.memo.get(name, _ABSENT)
    }
    if not changed <= _CARRIED:
        return {"UpdateBeforeDevicesValues": meter}

    # GIS wants the links and the sensors' places in every update, changed or not.
    update = {name: flat[name] for name in (*_CHANGEABLE, _LINKED) if name in flat}
    if sensors := {theirs: flat[ours] for ours, theirs in _SENSORS.items() if ours in flat}:
        update["CollectiveDevice"] = sensors
    update |= {name: flat[name] for name in (_NOT_LINKED, "ConsumedVolume") if name in changed}
    if "Places" in changed:
        address = {flat["Kind"]: {_PLACE_OF[flat["Kind"]]: flat["Places"]}}
        update["AddressChatacteristicts"] = address
    if changed & {_BASE_VALUES, _RATIO}:
        update |= _base_values(flat, *_VALUES, _RATIO)
    return {"UpdateAfterDevicesValues": update}


def _base_values(flat: Data, *names: str) -> Data:
    def values(dial: Data) -> Data:
        return {name: dial[name] for name in ("MunicipalResource", *names) if name in dial}

    if _ELECTRIC in flat:
        return {_ELECTRIC: values(flat[_ELECTRIC])}
    return {_ONE_RATE: list(map(values, repeated(flat[_ONE_RATE])))} if _ONE_RATE in flat else {}


def _digests(flat: Data) -> dict[str, str]:
    """A short hash of each field that an update does not always carry, whole."""
    fields: Data = {_OTHER_HOUSES: []}
    fields |= {name: each for name, each in flat.items() if name not in _CHANGEABLE}
    # Of a resource, the values can change later, but not which there are, nor their unit.
    for name in fields.keys() & {_ONE_RATE, _ELECTRIC}:
        dials, fields[name] = repeated(fields[name]), []
        for dial in dials:
            code = dial.get("MunicipalResource", {}).get("Code", _ENERGY)
            fields[name] += [f"{code} {value}" for value in _VALUES if value in dial] or [code]
            others = dial.keys() - {"MunicipalResource", *_VALUES}
            fields |= {n if n == _RATIO else f"{n} of {code}": dial[n] for n in others}
        fields[_BASE_VALUES] = _base_values(flat, *_VALUES)
    return {name: _digest(fields[name]) for name in sorted(fields)}


def _digest(value: object) -> str:
    return sha256(repr(_spelled(value)).encode()).hexdigest()[:12]


def _spelled(value: object) -> list[object]:
    """Equal for equal values, with repeats in any order. False is the same as left out."""
    spelled: list[object] = []
    for each in repeated(value):
        if isinstance(each, dict):
            fields = {"Code": each["Code"]} if "Code" in each else each
            pairs = ((name, _spelled(fields[name])) for name in sorted(fields))
            spelled.append([(name, inner) for name, inner in pairs if inner])
        elif each != "false":
            spelled.append(number(caseless(str(each))))
    return sorted(spelled, key=repr)


_ABSENT = _digest(None)
