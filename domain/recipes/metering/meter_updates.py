"""Chooses between GIS's two updates of a meter, of which only one works once it has readings."""

from collections.abc import Mapping
from hashlib import sha256

from gisrelay.domain.recipes.default_recipe import Part
from gisrelay.domain.recipes.lookalikes import folded
from gisrelay.domain.recipes.metering.meter_fields import (
    AFTER_READINGS,
    BEFORE_READINGS,
    CHANGEABLE,
    COLLECTIVE,
    ELECTRIC,
    LINKED,
    NOT_LINKED,
    NUMBER,
    ONE_RATE,
    OTHER_HOUSES,
    PLACE_OF,
    RATIO,
    SENSORS,
    VALUES,
    flattened,
    lacks_base_values,
    resource_of,
)
from gisrelay.domain.recipes.spellings import caseless, number
from gisrelay.domain.values import Data, repeated

_SERIAL = "Serial"
_CARRIED = {*SENSORS, RATIO, LINKED, NOT_LINKED, "ConsumedVolume", "Places"}
"""What an update after readings can change, besides `CHANGEABLE` and the base values."""


def update_to(meter: Data, part: Part) -> Data:
    """Return the update that makes GIS hold `meter`, given the snapshot's digests in the memo."""
    flat = flattened(meter, part.content.house)
    changed, is_bare = _changed(flat, part.memo), lacks_base_values(flat)
    # Only an update before readings can clear a field. A new serial number goes that way too, so
    # that GIS refuses it for a meter with readings that we know nothing of.
    if not is_bare and (part.content.cleared or not changed <= _CARRIED):
        return {BEFORE_READINGS: meter}

    update = always_carried(flat) | ({} if is_bare else _base_values(flat))
    update |= {name: flat[name] for name in (NOT_LINKED, "ConsumedVolume") if name in changed}
    if "Places" in changed:
        address = {flat["Kind"]: {PLACE_OF[flat["Kind"]]: flat["Places"]}}
        update["AddressChatacteristicts"] = address
    return {AFTER_READINGS: update}


def needs_base_values(flat: Data, memo: Mapping[str, str]) -> bool:
    """Return whether a meter that lacks its base values has a change that cannot go without them.

    The caller compares its resources, since their digests count the values too.
    """
    return not _changed(flat, memo) - {ONE_RATE, ELECTRIC} <= _CARRIED - {RATIO}


def always_carried(flat: Data) -> Data:
    """Return the fields that an update after readings has, changed or not."""
    update = {name: flat[name] for name in (*CHANGEABLE, LINKED) if name in flat}
    if sensors := {theirs: flat[ours] for ours, theirs in SENSORS.items() if ours in flat}:
        update[COLLECTIVE] = sensors
    return update


def digests(flat: Data) -> dict[str, str]:
    """Return a short hash of each field that decides which update is needed. They are stored."""
    fields: Data = {OTHER_HOUSES: [], _SERIAL: f"#{folded(flat.get(NUMBER, ''))}"}
    fields |= {name: each for name, each in flat.items() if name not in CHANGEABLE}
    # After readings a resource's values can still change, but not its tariffs or its unit.
    for name in fields.keys() & {ONE_RATE, ELECTRIC}:
        dials, fields[name] = repeated(fields[name]), []
        for dial in dials:
            code = resource_of(dial)
            fields[name] += [f"{code} {value}" for value in VALUES if value in dial] or [code]
            others = dial.keys() - {"MunicipalResource", *VALUES}
            fields |= {n if n == RATIO else f"{n} of {code}": dial[n] for n in others}
    return {name: _digest(fields[name]) for name in sorted(fields)}


def _changed(flat: Data, memo: Mapping[str, str]) -> set[str]:
    changed = {name for name, digest in digests(flat).items() if digest != memo.get(name, _ABSENT)}
    return changed if _SERIAL in memo else changed - {_SERIAL}


def _base_values(flat: Data) -> Data:
    """Return the base values, which always go, since an export may show readings instead."""

    def values(dial: Data) -> Data:
        return {name: dial[name] for name in ("MunicipalResource", *VALUES, RATIO) if name in dial}

    if ELECTRIC in flat:
        return {ELECTRIC: values(flat[ELECTRIC])}
    return {ONE_RATE: list(map(values, repeated(flat[ONE_RATE])))} if ONE_RATE in flat else {}


def _digest(value: object) -> str:
    return sha256(repr(_spelled(value)).encode()).hexdigest()[:12]


def _spelled(value: object) -> list[object]:
    """Return a form that is equal for equal values, whatever the order of their repeats.

    False counts as left out.
    """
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
