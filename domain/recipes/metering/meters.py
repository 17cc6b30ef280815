"""The recipe for meters (приборы учёта)."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import ClassVar

from gisrelay.domain.catalogue import PullPhrase, RecipePhrase, Text
from gisrelay.domain.content import HOUSE, Content
from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.domain.links import Way, is_stand_in
from gisrelay.domain.recipes.default_recipe import Part
from gisrelay.domain.recipes.housing.built_in_lists import MeterList
from gisrelay.domain.recipes.lookalikes import folded
from gisrelay.domain.recipes.metering import meter_merging, meter_updates
from gisrelay.domain.recipes.metering.meter_fields import (
    AFTER_READINGS,
    BASICS,
    CHANGEABLE,
    COLLECTIVE,
    COMMISSIONED,
    CREATE,
    ELECTRIC,
    GIS_NUMBER,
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
    lacks_base_values,
    resources_of,
    with_defaults,
    without_base_values,
)
from gisrelay.domain.recipes.metering.readings import Readings, monthly_keys
from gisrelay.domain.recipes.pulling import (
    METERED_RESOURCES,
    PulledRecord,
    Surroundings,
    as_written,
)
from gisrelay.domain.recipes.recipe import Asked, Child, ChildGuard, Recipe, in_house
from gisrelay.domain.recipes.rows import Row
from gisrelay.domain.recipes.spellings import CODED, Shape, caseless, flag, reduced, text
from gisrelay.domain.replies import Line
from gisrelay.domain.values import Data, repeated

_ROOT, _VERSION = "MeteringDeviceRootGUID", "MeteringDeviceVersionGUID"
_ENDINGS = ("ArchiveDevice", "ReplaceDevice")
_FIRST_YEAR_OF_GIS = 2015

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
    successor_has_a_new_key = True
    can_clear = True
    places_are_premises = True
    adoption_id_field = _ROOT
    house_list = MeterList()
    known_by = f"{CREATE} with its {NUMBER}, premises and resources; or {_ROOT}"
    referred_as = MeterList.fields
    # The import has no such field, so it is checked as the version's GUID is.
    context_paths: ClassVar = {_ROOT: ("MeteringDevice", UPDATE, _VERSION)}

    def checked(self, content: Content) -> Content:
        if _VERSION in content.data.get(UPDATE, {}):
            cause = RecipePhrase.VERSION_IS_OURS()
            raise InvalidRecordError(Problem(f"data.{UPDATE}.{_VERSION}", cause))
        flat = flattened(content.data.get(CREATE, {}), in_house(content).house)
        if "Kind" in flat and not flat["Places"]:
            place = f"data.{CREATE}.{BASICS}.{flat['Kind']}.{PLACE_OF[flat['Kind']]}"
            raise InvalidRecordError(Problem(place, RecipePhrase.METER_NEEDS_PLACE()))
        meter_merging.check_clears(content)
        return content

    def house_for_child(self, parent: Content, child: Child | None) -> str | None:
        if child is None or child.operation == self.operation:
            return None
        # A collective meter may serve several houses, which its data then lists.
        return child.house if child.house in str(parent.data) else parent.house

    def describes_whole_row(self, content: Content) -> bool:
        return CREATE in content.data

    def check_new_row(self, content: Content) -> None:
        """Refuse a new meter that lacks a date which GIS requires, although its schema does not."""
        if (basics := content.data[CREATE].get(BASICS)) is None:
            return
        required = [SEALED] if COLLECTIVE in basics else [COMMISSIONED, SEALED]
        if missing := [f"data.{CREATE}.{BASICS}.{name}" for name in required if name not in basics]:
            cause = RecipePhrase.NEW_METER_NEEDS_DATE()
            raise InvalidRecordError(*(Problem(field, cause) for field in missing))

    def replacement_guard(
        self, present: Sequence[Content], later: Content, gis_id: str | None, today: str
    ) -> ChildGuard | None:
        """Refuse a new serial number for a meter that we have submitted a monthly reading of.

        GIS itself guards a meter that has other readings.
        """
        serials = list(filter(None, map(serial_number, present)))
        if not serials or folded(serials[-1]) == folded(serial_number(later) or ""):
            return None
        years = range(_FIRST_YEAR_OF_GIS, int(today[:4]) + 2)
        codes = set(resources(later))
        if any(map(is_stand_in, codes)):  # a resource by name may yet prove to be any
            codes |= METERED_RESOURCES
        keys = monthly_keys(gis_id, codes, years) if gis_id else []
        cause = RecipePhrase.METER_HAS_READINGS(number=serials[-1])
        field = f"data.{CREATE}.{BASICS}.{NUMBER}"
        return ChildGuard(Readings.operation, keys, Problem(field, cause))

    def paths(self, content: Content) -> set[str]:
        return meter_merging.paths(content)

    def refusal(self, content: Content, theirs: Row) -> Text | None:
        """Reject a change to a pulled meter that GIS takes only with the base values."""
        if not lacks_base_values(content.data.get(CREATE, {})):
            return None
        whole = self.completed(content, theirs)
        flat = flattened(whole.data[CREATE], content.house)
        is_other = resources_of(flat) != resources_of(theirs.data[CREATE])
        if whole.cleared or is_other or meter_updates.needs_base_values(flat, theirs.memo):
            return PullPhrase.NEEDS_BASE_VALUES()
        return None

    def completed(self, content: Content, theirs: Row) -> Content:
        return meter_merging.completed(content, theirs.data)

    def with_earlier(self, amendment: Content, earlier: Content) -> Content:
        if (given := amendment.data[UPDATE].get(AFTER_READINGS)) is None:
            return amendment
        held = flattened(described(earlier.data), earlier.house)
        kept = {name: held[name] for name in CHANGEABLE if name in held}
        return replace(amendment, data={UPDATE: {AFTER_READINGS: kept | given}})

    def loses(self, content: Content, theirs: Row) -> Collection[str]:
        return meter_merging.lost_tariffs(content, theirs.data)

    def batch(self, content: Content) -> object:
        return super().batch(_unnamed(content))

    def request(self, parts: Sequence[Part]) -> Data:
        first, *others = parts
        return super().request([replace(first, content=_unnamed(first.content)), *others])

    def item(self, part: Part) -> Data:
        data = part.content.data
        if CREATE in data:
            data = data | {CREATE: with_defaults(data[CREATE])}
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
        if lacks_base_values(flat):  # without values, it does not say which tariffs it has
            names.discard(ELECTRIC)
        return replace(
            _row(flat),
            gis_id=content.data.get(_ROOT) or content.context.get(_ROOT),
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

    def as_record(self, theirs: Row, around: Surroundings) -> PulledRecord:
        """Leave the base values out, since the export may have the last readings in their place."""
        meter = as_written(without_base_values(theirs.data[CREATE]))
        for kind in meter[BASICS].keys() & PLACE_OF.keys():
            device = meter[BASICS][kind]
            account = partial(around.reference, Way.ACCOUNT)
            for field, reference in (("PremiseGUID", around.premises), ("AccountGUID", account)):
                if named := list(map(reference, repeated(device.get(field)))):
                    device[field] = named if named[1:] else named[0]
        key = around.in_house(f"meter {theirs.label}")
        return PulledRecord([key, f"{key} №{theirs.ids.get(GIS_NUMBER, '')}"], {CREATE: meter})


def resources(content: Content) -> set[str]:
    """Return the codes, in book 2, of what a meter measures, if this version describes it whole."""
    return resources_of(content.data.get(CREATE, {}))


def _unnamed(content: Content) -> Content:
    """Return the content without the meter that its context names, for which GIS has no field."""
    return replace(content, context={n: v for n, v in content.context.items() if n != _ROOT})


def serial_number(content: Content) -> str | None:
    """Return the maker's number for the meter, if this version gives it."""
    return flattened(described(content.data), content.house).get(NUMBER)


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
