"""The fields that supply contracts and their addresses share, and GIS's exports of them.

A *pair* is a service with its resource. Other entries point to one by `PairKey`, which is a GUID
in an export, and the pair's number from 1 in a record.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

from gisrelay.domain.content import HOUSE, Content
from gisrelay.domain.operations import TRANSPORT_GUID
from gisrelay.domain.recipes import merging
from gisrelay.domain.recipes.recipe import Asked
from gisrelay.domain.recipes.rows import ExportIndex
from gisrelay.domain.recipes.spellings import CODED, Shape, caseless, day, flag, text
from gisrelay.domain.recipes.wholes import parts_prefix
from gisrelay.domain.values import Data, repeated

CONTRACT_IMPORT = "importSupplyResourceContractData"
CONTRACT_EXPORT = "exportSupplyResourceContractData"
ADDRESS_IMPORT = "importSupplyResourceContractObjectAddressData"
ADDRESS_EXPORT = "exportSupplyResourceContractObjectAddressData"

ROOT, VERSION, STATUS = "ContractRootGUID", "ContractGUID", "VersionStatus"
PAIR, PAIR_KEY, VOLUME, HEATING = "Pair", "PairKey", "PlannedVolume", "HeatingSystemType"
FLAT, ROOM = "ApartmentNumber", "RoomNumber"
QUALITIES = ("Quality", "OtherQualityIndicator")
POINTING = (*QUALITIES, VOLUME)
PRICES, CHART = ("Tariff", "Norm"), "TemperatureChart"

PAIR_SHAPE: dict[str, Shape] = {
    "ServiceType": CODED,
    "MunicipalResource": CODED,
    "StartSupplyDate": day,
    "EndSupplyDate": day,
}
ADDRESS_SHAPE: dict[str, Shape] = {
    "HouseType": text,
    HOUSE: caseless,
    FLAT: text,
    ROOM: text,
    PAIR: PAIR_SHAPE | {HEATING: {"OpenOrNot": text, "CentralizedOrNot": text}},
    "NoConnectionToWaterSupply": flag,
    "CountingResource": text,
    "MeteringDeviceInformation": flag,
}

# An export may have these as false, which no import takes.
_ONLY_TRUE = ("IndefiniteTerm", "AutomaticRollOverOneYear", "NoConnectionToWaterSupply")


def pair_name(pair: Data) -> tuple[str, ...]:
    """Return the codes of a pair's service and resource."""
    return tuple(text(pair.get(name, {}).get("Code", "")) for name in list(PAIR_SHAPE)[:2])


def address_name(address: Data) -> tuple[str, str, str]:
    """Return an address's house, flat and room. The last two may be empty."""
    flat, room = (text(address.get(name, "")) for name in (FLAT, ROOM))
    return caseless(address.get(HOUSE, "")), flat, room


def address_key(root: str, address: Data) -> str:
    """Return the natural key of an address in the contract with that root."""
    house, flat, room = address_name(address)
    return f"{parts_prefix(root)}house {house} flat {flat} room {room}"


def as_imported(exported: Data, names: Iterable[str], pairs_field: str) -> Data:
    """Return the named fields of an exported contract or address, as an import would carry them."""
    guids = (caseless(each.get(TRANSPORT_GUID, "")) for each in repeated(exported.get(pairs_field)))
    numbers = {guid: str(number) for number, guid in enumerate(guids, 1)}
    data: Data = _plain({name: exported[name] for name in names if name in exported})
    data[pairs_field] = list(repeated(data.get(pairs_field)))
    for name in POINTING:
        # A key that points nowhere becomes 0, which no import takes, so an operator is asked.
        entries = repeated(_plain(exported.get(name)))
        data[name] = [n | {PAIR_KEY: numbers.get(caseless(n[PAIR_KEY]), "0")} for n in entries]
    return {name: value for name, value in data.items() if value != []}


def address_as_imported(exported: Data) -> Data:
    """Return an exported address as the content of `LoadObject`."""
    return as_imported(exported, ADDRESS_SHAPE, PAIR)


def repointed(entries: object, old: Sequence[Data], new: Sequence[Data]) -> list[Data]:
    """Return entries that point into the `old` pairs, set to point to the same among the `new`.

    An entry goes with its pair, if the new ones lack that.
    """
    numbers = {pair_name(pair): str(number) for number, pair in enumerate(new, 1)}
    moved = {str(number): numbers.get(pair_name(pair)) for number, pair in enumerate(old, 1)}
    keys = ((each, moved.get(each[PAIR_KEY], "0")) for each in repeated(entries))
    return [each | {PAIR_KEY: key} for each, key in keys if key]


def completed_pairs(given: Sequence[Data], held: Sequence[Data]) -> list[Data]:
    """Return the given pairs, each with the fields that only GIS's pair of that name has."""
    by_name = {pair_name(pair): pair for pair in held}
    return [by_name.get(pair_name(pair), {}) | pair for pair in given]


def newest(rows: Iterable[Data]) -> list[Data]:
    """Return the rows of each contract's last version, should an export list older ones too."""
    numbered = [(caseless(row[ROOT]), int(row["VersionNumber"]), row) for row in rows]
    last: dict[str, int] = {}
    for root, version, _ in numbered:
        last[root] = max(version, last.get(root, version))
    return [row for root, version, row in numbered if version == last[root]]


def of_last_versions(
    index: Callable[[Sequence[tuple[str, Data]], Asked], ExportIndex | None],
    exported: Sequence[tuple[str, Data]],
    asked: Asked,
) -> ExportIndex | None:
    """Return the `index` of the `newest` rows, or None if any row's version is unreadable."""
    try:
        last = set(map(id, newest(data for _, data in exported)))
    except (LookupError, TypeError, AttributeError, ValueError):
        return None
    return index([(name, data) for name, data in exported if id(data) in last], asked)


def unexported(addresses: Iterable[Data]) -> list[str]:
    """Return the fields that GIS may hold for these addresses, and that no export shows."""
    is_heated = any(HEATING in pair for each in addresses for pair in repeated(each.get(PAIR)))
    return [*PRICES, *([CHART] if is_heated else [])]


def unstated(names: Iterable[str], element: str, content: Content) -> list[str]:
    """Return the paths of the element's named fields that the content neither gives nor clears."""
    said = {*content.data[element], *cleared_names(content, element)}
    return [f"{element}.{name}" for name in names if name not in said]


def cleared_names(content: Content, element: str) -> set[str]:
    """Return the fields of an element that the content clears, in whole or in part."""
    inside = (path for path in content.cleared if path.startswith(f"{element}."))
    return {path.split(".")[1] for path in inside}


def kept_fields(held: Data, element: str, cleared: Collection[str]) -> Data:
    """Return what GIS holds in an element, less the cleared paths."""
    kept: Data = merging.without(held, cleared).get(element, {})
    return kept


def has_only_a_root(fields: Mapping[str, Any], content: Content) -> bool:
    """Return whether the fields name no version by hand. A reference gives the root instead."""
    roots = (link.stand_in for link in content.links if link.parent and link.parent.id == ROOT)
    return VERSION not in fields or fields[VERSION] in roots


def by_root(fields: Data) -> Data:
    """Return the fields with the root, which a reference has put in the version's, in its own."""
    return {ROOT if name == VERSION else name: value for name, value in fields.items()}


def _plain(value: Any, name: str = "") -> Any:  # noqa: ANN401 - data of any shape
    """Return exported data with plain dates, and without what only an export has."""
    if isinstance(value, list):
        inner = [_plain(each, name) for each in value]
        return inner[0] if len(inner) == 1 else inner
    if not isinstance(value, dict):
        return day(value) if isinstance(value, str) and name.endswith("Date") else value
    if value.keys() - {"Name"} == {"Code", "GUID"}:
        return {"Code": value["Code"], "GUID": value["GUID"]}
    return {
        field: _plain(inner, field)
        for field, inner in value.items()
        if field != TRANSPORT_GUID and (field not in _ONLY_TRUE or flag(inner))
    }
