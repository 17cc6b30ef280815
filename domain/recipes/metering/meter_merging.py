"""Completes a change to a meter with what GIS holds, so that it loses nothing that others entered.

Paths are those of a record with `DeviceDataToCreate`, whichever form the record itself has.
"""

from collections.abc import Collection
from dataclasses import replace

from gisrelay.domain.catalogue import RecipePhrase
from gisrelay.domain.content import Content
from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.domain.recipes import merging
from gisrelay.domain.recipes.metering.meter_fields import (
    AFTER_READINGS,
    BASICS,
    BEFORE_READINGS,
    COLLECTIVE,
    COMMISSIONED,
    CREATE,
    ELECTRIC,
    LINKED,
    NOT_LINKED,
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
    places_in,
    resource_of,
    with_defaults,
)
from gisrelay.domain.recipes.metering.meter_updates import always_carried
from gisrelay.domain.recipes.spellings import caseless, flag
from gisrelay.domain.values import Data, repeated

_DIALS = (ONE_RATE, ELECTRIC, VOLUMES)
_SETTINGS_OF_A_DIAL = ("Unit", RATIO, "TariffCount")
_ONLY_IN_EXPORTS = ("PremiseInfo", "LivingRoomInfo")
_ALWAYS_REQUIRED = ("MeteringDeviceStamp", "MeteringDeviceModel", SEALED)
_FLAG_OF = {
    "RemoteMeteringInfo": "RemoteMeteringMode",
    "TemperatureSensingElementInfo": "TemperatureSensor",
    "PressureSensingElementInfo": "PressureSensor",
}
"""Fields that GIS processes only while a flag is true, and that go with it."""


def as_imported(exported: Data, house: str) -> Data:
    """Return a row of the export as the data of a record that would create the meter."""
    basics = dict(exported[BASICS])
    for kind in basics.keys() & PLACE_OF.keys():
        device, place = dict(basics[kind] or {}), PLACE_OF[kind]
        places = places_in(kind, device)
        basics[kind] = merging.without(device, (*_ONLY_IN_EXPORTS, place))
        # An import names the meter's only house once, in the request itself.
        if set(map(caseless, places)) - {house}:
            basics[kind][place] = places
    if not flag(basics.get("ConsumedVolume", "")):
        basics.pop("ConsumedVolume", None)
    meter = {name: exported[name] for name in (LINKED, NOT_LINKED) if name in exported}
    meter[BASICS] = merging.without(basics, ["VerificationInterval.Name"])
    for name in exported.keys() & _DIALS:
        dials = list(map(_dial_as_imported, repeated(exported[name])))
        meter[name] = dials[0] if name == ELECTRIC else dials
    return {CREATE: meter}


def paths(content: Content) -> set[str]:
    """Return the path of each field that the content gives."""
    if not _is_partial(content):
        return merging.paths({CREATE: described(content.data)})
    return merging.paths({CREATE: {BASICS: described(content.data)}})


def check_clears(content: Content) -> None:
    """Refuse `{"clear": true}` where no import of GIS's can obey it."""
    for path in content.cleared:
        if AFTER_READINGS in path:
            cause = RecipePhrase.CLEAR_NEEDS_WHOLE_METER()
        elif _as_created(path) in _required(described(content.data)):
            cause = RecipePhrase.CLEAR_OF_REQUIRED()
        else:
            continue
        raise InvalidRecordError(Problem(f"data.{path}", cause))


def completed(content: Content, held: Data) -> Content:
    """Return the content with the rest of the `held` meter. Its `cleared` is what GIS will lose."""
    given = described(content.data)
    if not given:  # an ending, or a new set of links
        return replace(content, cleared=())
    if _is_partial(content):
        carried = always_carried(flattened(held[CREATE], content.house))
        rest = merging.without(carried, [LINKED] if NOT_LINKED in given else [])
        data = {UPDATE: {AFTER_READINGS: merging.overlaid(given, rest)}}
        return replace(content, data=data, cleared=())

    cleared = set(map(_as_created, content.cleared)) - _required(given)
    meter = _whole(given, merging.without(held, cleared).get(CREATE, {}))
    data = {UPDATE: {BEFORE_READINGS: meter}} if UPDATE in content.data else {CREATE: meter}
    gone = merging.paths(held) - merging.paths({CREATE: meter})
    lost = (path for path in gone if merging.lies_in(path, cleared) and _counts(path, meter))
    return replace(content, data=data, cleared=tuple(sorted(lost)))


def lost_tariffs(content: Content, held: Data) -> Collection[str]:
    """Return the tariffs that GIS's meter has and the content lacks.

    They cannot be kept, since no export proves their base values.
    """
    given, theirs = described(content.data).get(ELECTRIC, {}), held[CREATE].get(ELECTRIC, {})
    lacking = [name for name in TARIFFS if name in theirs and name not in given]
    lacking = lacking if given.keys() & TARIFFS else []
    lost = (f"{CREATE}.{ELECTRIC}.{name}" for name in lacking)
    return [path for path in lost if path not in map(_as_created, content.cleared)]


def _whole(given: Data, held: Data) -> Data:
    """Return a whole meter: the given fields, and the held ones that they leave out."""
    meter = given | {BASICS: _basics(given[BASICS], held.get(BASICS, {}))}
    if LINKED in given:
        meter[LINKED] = held.get(LINKED, {}) | given[LINKED]
    elif LINKED in held and NOT_LINKED not in given:
        meter[LINKED] = held[LINKED]
    theirs = {resource_of(each): each for name in _DIALS for each in repeated(held.get(name))}
    for name in given.keys() & _DIALS:
        dials = [_dial(each, theirs, name) for each in repeated(given[name])]
        meter[name] = dials[0] if name == ELECTRIC else dials
    return with_defaults(meter)


def _basics(given: Data, held: Data) -> Data:
    basics = {name: value for name, value in held.items() if name not in PLACE_OF} | given
    place: Data = next((held[kind] for kind in PLACE_OF if kind in held), {})
    for kind in given.keys() & PLACE_OF.keys():
        # Of another kind of place, only the act of commissioning still applies.
        kept = {name: each for name, each in place.items() if kind in held or name == "Certificate"}
        basics[kind] = kept | (given[kind] or {})
    return basics


def _dial(given: Data, theirs: dict[str, Data], element: str) -> Data:
    held = theirs.get(resource_of(given), {})
    names = _SETTINGS_OF_A_DIAL if element == VOLUMES else ("Unit", RATIO)
    return {name: held[name] for name in names if name in held} | given


def _dial_as_imported(dial: Data) -> Data:
    # The export's schema declares Unit twice.
    kept = ("MunicipalResource", *VALUES, *_SETTINGS_OF_A_DIAL)
    return {name: repeated(dial[name])[0] for name in kept if name in dial}


def _counts(path: str, meter: Data) -> bool:
    """Return whether only an update of the whole meter can clear the field."""
    if path.split(".")[1] != BASICS and not path.endswith(_SETTINGS_OF_A_DIAL):
        return False  # links are replaced by any update, and resources are told by their digest
    needed = _FLAG_OF.get(path.rpartition(".")[2])
    return needed is None or bool(flag(meter[BASICS].get(needed, "")))


def _required(meter: Data) -> set[str]:
    dates = () if COLLECTIVE in meter.get(BASICS, {}) else (COMMISSIONED,)
    return {f"{CREATE}.{BASICS}.{name}" for name in (*_ALWAYS_REQUIRED, *dates)}


def _is_partial(content: Content) -> bool:
    return AFTER_READINGS in content.data.get(UPDATE, {})


def _as_created(path: str) -> str:
    """Return a path as a record with `DeviceDataToCreate` would have it."""
    return path.replace(f"{UPDATE}.{BEFORE_READINGS}", CREATE)
