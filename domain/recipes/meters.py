"""Meters (приборы учёта)."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import ClassVar

from gisrelay.domain.content import HOUSE, Content
from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.domain.recipes import meter_merging, meter_updates
from gisrelay.domain.recipes.default_recipe import Part
from gisrelay.domain.recipes.meter_fields import (
    BASICS,
    CHANGEABLE,
    COLLECTIVE,
    COMMISSIONED,
    CREATE,
    ELECTRIC,
    NOT_LINKED,
    NUMBER,
    ONE_RATE,
    PLACE_OF,
    RATIO,
    SEALED,
    TARIFFS,
    UPDATE,
    VALUES,
    VOLUMES,
    described,
    flattened,
    resources_of,
)
from gisrelay.domain.recipes.recipe import Asked, Recipe, in_house
from gisrelay.domain.recipes.rows import Row
from gisrelay.domain.recipes.spellings import CODED, Shape, caseless, flag, reduced, text
from gisrelay.domain.replies import Line
from gisrelay.domain.values import Data, repeated

GIS_NUMBER = "MeteringDeviceGISGKHNumber"

_ROOT, _VERSION = "MeteringDeviceRootGUID", "MeteringDeviceVersionGUID"
_ENDINGS = ("ArchiveDevice", "ReplaceDevice")

# No base value is compared, since the export may have the last reading in its place.
COMPARED: dict[str, Shape] = {
    **CHANGEABLE,
    **dict.fromkeys(("ConsumedVolume", NOT_LINKED), flag),
    "VerificationInterval": CODED,
    ONE_RATE: {"MunicipalResource": CODED},
    ELECTRIC: dict.fromkeys(TARIFFS, lambda _: "has this tariff"),
    VOLUMES: {"MunicipalResource": CODED},
    "Kind": text,
    "Places": caseless,
}
_UNCOMPARED = (*VALUES, "Unit", RATIO, "TariffCount", "Certificate")


class Meters(Recipe):
    """A meter is known by its number, premises and resources, unless it is archived."""

    operation = "importMeteringDeviceData"
    export = "exportMeteringDeviceData"
    row_elements = ("exportMeteringDeviceDataResult",)
    in_example = (HOUSE, "MeteringDeviceStamp", "MeteringDeviceModel", SEALED, COMMISSIONED)
    reads_by_house = True
    successor_is_renamed = True
    can_clear = True
    places_are_premises = True
    adoption_id_field = _ROOT
    known_by = f"{CREATE} with its {NUMBER}, premises and resources; or {_ROOT}"
    referred_as: ClassVar = {
        _ROOT: None,
        **dict.fromkeys((f"Linked{_VERSION}", f"Replacing{_VERSION}", _VERSION), _VERSION),
    }

    def checked(self, content: Content) -> Content:
        if _VERSION in content.data.get(UPDATE, {}):
            cause = "is set by gisrelay; submit or adopt the meter under this key, and leave it out"
            raise InvalidRecordError(Problem(f"data.{UPDATE}.{_VERSION}", cause))
        flat = flattened(content.data.get(CREATE, {}), in_house(content).house)
        if "Kind" in flat and not flat["Places"]:
            place = f"data.{CREATE}.{BASICS}.{flat['Kind']}.{PLACE_OF[flat['Kind']]}"
            raise InvalidRecordError(Problem(place, "is required, since a meter is known by it"))
        meter_merging.check_clears(content)
        return content

    def paths(self, content: Content) -> set[str]:
        return meter_merging.paths(content)

    def completed(self, content: Content, theirs: Row) -> Content:
        return meter_merging.completed(content, theirs.data)

    def loses(self, content: Content, theirs: Row) -> Collection[str]:
        return meter_merging.lost_tariffs(content, theirs.data)

    def item(self, part: Part) -> Data:
        data = part.content.data
        if part.gis_id is None:
            return data
        change = data[UPDATE] if UPDATE in data else meter_updates.update_to(data[CREATE], part)
        return {UPDATE: change | {_VERSION: part.memo.get(_VERSION, part.gis_id)}}

    def gis_id(self, line: Line) -> str | None:
        return line.ids.get("MeteringDeviceGUID")

    def ids(self, line: Line) -> Mapping[str, str]:
        ids = {_VERSION: line.gis_id, GIS_NUMBER: line.ids.get("UniqueNumber")}
        return {name: value for name, value in ids.items() if value}

    def query(self, parts: Sequence[Part]) -> Data:
        # Without the flag, GIS shows other organisations' collective meters too.
        own = {"IsCurrentOrganization": "true"}
        return own | {HOUSE: parts[0].content.house, "SearchArchived": "true"}

    def ours(self, content: Content) -> Row:
        flat = flattened(described(content.data), content.house)
        closed = any(name in content.data.get(UPDATE, {}) for name in _ENDINGS)
        inner = [each for name in COMPARED for each in repeated(flat.get(name))]
        unseen = any(isinstance(each, dict) and each.keys() & _UNCOMPARED for each in inner)
        # A field that is to be cleared is compared too, so that it must be gone.
        names = {*flat, *(path.split(".")[2] for path in content.cleared if path.count(".") > 1)}
        return replace(
            _row(flat),
            gis_id=content.data.get(_ROOT),
            closed=closed,
            given=frozenset(names & COMPARED.keys()),
            compared_in_full=closed or bool(flat and not unseen and names <= COMPARED.keys()),
            amends=UPDATE in content.data,
        )

    def theirs(self, data: Data, asked: Asked) -> Iterator[Row]:
        flat = flattened(data, asked.house)
        version = {_VERSION: caseless(data[_VERSION])}
        numbers = {name: data[name] for name in (GIS_NUMBER,) if name in data}
        yield replace(
            _row(flat),
            gis_id=caseless(data[_ROOT]),
            closed=text(data["StatusRootDoc"]) != "Active",
            ids=version | numbers,
            memo=meter_updates.digests(flat) | version,
            data=meter_merging.as_imported(data, asked.house),
        )


def resources(content: Content) -> set[str]:
    """Return the codes, in book 2, of what a meter measures, if this version describes it whole."""
    return resources_of(content.data.get(CREATE, {}))


def serial_number(content: Content) -> str | None:
    """Return the maker's number for the meter, if this version gives it."""
    return flattened(described(content.data), content.house).get(NUMBER)


def check_new(content: Content) -> None:
    """Refuse a new meter that lacks a date which GIS requires, although its schema does not."""
    basics = content.data.get(CREATE, {}).get(BASICS)
    if basics is None:
        return
    required = [SEALED] if COLLECTIVE in basics else [COMMISSIONED, SEALED]
    cause = "is required by GIS for a new meter; to keep GIS's own, adopt the meter first"
    missing = [name for name in required if name not in basics]
    if missing:
        raise InvalidRecordError(*(Problem(f"data.{CREATE}.{BASICS}.{n}", cause) for n in missing))


def _row(flat: Data) -> Row:
    places, codes = frozenset(map(caseless, flat.get("Places", ()))), resources_of(flat)
    key = f"{text(flat.get(NUMBER, ''))} in {' '.join(sorted(places))} of {' '.join(sorted(codes))}"
    known = places and codes and NUMBER in flat
    return Row(
        fields=reduced(flat, COMPARED),
        natural_key=key if known else None,
        label=text(flat.get(NUMBER, "")),
        places=places or None,
    )
