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

_CREATE, _UPDATE = "DeviceDataToCreate", "DeviceDataToUpdate"
_BASICS = "BasicChatacteristicts"  # GIS's spelling
_VERSION, _NUMBER = "MeteringDeviceVersionGUID", "MeteringDeviceNumber"
_ENDINGS = ("ArchiveDevice", "ReplaceDevice")
_FIXED = "fixed"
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

# GIS lets these change at any time, and the rest only until the meter has a reading.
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
_UNCOMPARED = ("Unit", "TransformationRatio", "TariffCount", "Certificate")


class Meters(Recipe):
    """A meter is known by its number, premises and resources, unless it is archived."""

    operation = "importMeteringDeviceData"
    export = "exportMeteringDeviceData"
    row_elements = ("exportMeteringDeviceDataResult",)
    in_example = ("FIASHouseGuid", "MeteringDeviceStamp", "MeteringDeviceModel")
    referred_as: ClassVar = {
        "MeteringDeviceRootGUID": None,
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
        change = data.get(_UPDATE) or _change(data[_CREATE], part)
        return {_UPDATE: change | {_VERSION: part.memo.get(_VERSION, part.gis_id)}}

    def gis_id(self, line: Line) -> str | None:
        return line.ids.get("MeteringDeviceGUID")

    def ids(self, line: Line) -> Mapping[str, str]:
        ids = {_VERSION: line.gis_id, "MeteringDeviceGISGKHNumber": line.ids.get("UniqueNumber")}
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
            closed=closed,
            given=frozenset(flat.keys() & COMPARED.keys()),
            compared_in_full=closed or bool(sent and flat.keys() <= COMPARED.keys() and not unseen),
            amends=change is not None,
        )

    def theirs(self, data: Data, asked: Asked) -> Iterator[Row]:
        flat = _flat(data, asked.house)
        version = {_VERSION: caseless(data[_VERSION])}
        numbers = {name: data[name] for name in ("MeteringDeviceGISGKHNumber",) if name in data}
        yield replace(
            _row(flat),
            gis_id=caseless(data["MeteringDeviceRootGUID"]),
            closed=text(data["StatusRootDoc"]) != "Active",
            ids=version | numbers,
            memo=version | {_FIXED: " ".join(sorted(_fixed(flat)))},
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
        places = {*repeated(device.pop(place, None)), *(info[place] for info in infos)}
        flat |= device | {"Kind": name, "Places": [house] if place == HOUSE else sorted(places)}
    return flat


def _row(flat: Data) -> Row:
    places = frozenset(map(caseless, flat.get("Places", ())))
    listed = (
        *repeated(flat.get("MunicipalResourceNotEnergy")),
        *repeated(flat.get("MunicipalResources")),
    )
    codes = {text(each.get("MunicipalResource", {}).get("Code", "")) for each in listed}
    codes |= {_ENERGY} if "MunicipalResourceEnergy" in flat else set()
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
    if not _fixed(flat) <= set(part.memo.get(_FIXED, "").split()):
        return {"UpdateBeforeDevicesValues": meter}
    changes = {name: flat[name] for name in _CHANGEABLE if name in flat}
    return {"UpdateAfterDevicesValues": changes}


def _fixed(flat: Data) -> set[str]:
    """A short hash of each value that cannot be changed after readings."""
    values = _leaves({name: each for name, each in flat.items() if name not in _CHANGEABLE}, "")
    return {sha256(value.encode()).hexdigest()[:12] for value in values}


def _leaves(value: object, path: str) -> Iterator[str]:
    if not isinstance(value, dict):
        # False is the same as left out.
        yield from [f"{path} {number(caseless(str(value)))}"] if value != "false" else []
        return
    for name, inner in ({"Code": value["Code"]} if "Code" in value else value).items():
        for each in repeated(inner):
            yield from _leaves(each, f"{path}/{name}")
