"""Works out which of GIS's fields a submitted version sets, clears or replaces.

It shares no code with the recipes, so that it cannot repeat their mistakes.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import TypeAlias

from gisrelay.domain.values import Data
from gisrelay.simulations.trials.content import CLEAR, is_one_value, meant, normalised

Fields: TypeAlias = dict[str, set[object]]
"""The values of each field, by its dotted path. A path has no list indexes."""

_WRAPPERS = ("DeviceDataToCreate", "LoadObject")
_PAYER = ("PayerInfo",)

# Each key lists fields that describe one thing, and its value the fields that identify that thing.
_THINGS = {
    _PAYER: ("PayerInfo.Ind.Surname", "PayerInfo.Ind.FirstName"),
    ("Accommodation",): ("Accommodation.FIASHouseGuid", "Accommodation.PremisesGUID"),
    ("EntranceNum", "HasNoEntrance"): ("EntranceNum", "HasNoEntrance"),
}


def values(data: Data) -> Fields:
    """Return the fields that have a value in a version, or in what GIS holds."""
    found: Fields = defaultdict(set)
    for path, value in _walk(_unwrapped(data), ""):
        if value != CLEAR:
            found[path].add(normalised(value))
    return dict(found)


def cleared(data: Data) -> set[str]:
    """Return the paths that a version gives as `{"clear": true}`."""
    return {path for path, value in _walk(_unwrapped(data), "") if value == CLEAR}


def things_named_by(paths: Iterable[str]) -> set[str]:
    """Return the paths of the groups of fields, such as a payer, that these fields identify."""
    named = set(paths)
    return {path for thing, names in _THINGS.items() if named & set(names) for path in thing}


def lies_in(path: str, others: Collection[str]) -> bool:
    """Return whether a path equals one of `others`, or is nested inside one."""
    return any(f"{path}.".startswith(f"{other}.") for other in others)


def holds(account: Data, submitted: Data, earlier: Data | None = None) -> bool:
    """Return whether an account in GIS has all that a version gives, and nothing that it removes.

    A version removes the fields that it clears, and those that only the `earlier` version gave.
    But a payer whom staff have put in place of the earlier one is theirs, and stays.
    """
    held, given, sent = values(account), values(submitted), values(earlier or {})
    is_theirs = any(path in held and held[path] != sent.get(path) for path in _THINGS[_PAYER])
    left_out = {n for n in sent.keys() - given.keys() if not (is_theirs and lies_in(n, _PAYER))}
    gone = cleared(submitted) | left_out
    wrong = {path for path in given if held.get(path) != given[path]}
    wrong |= {path for path in held if lies_in(path, gone)}
    if "Closed" in submitted:  # GIS ignores the accommodation of a closed account
        return all(lies_in(path, ["Accommodation"]) for path in wrong)
    return not wrong and "Closed" not in account


def _unwrapped(data: Data) -> Data:
    if resources := data.get("ImportGeneralMunicipalResource"):
        return {"ParentCode": data["ParentCode"], **resources[0]}
    return next((data[name] for name in _WRAPPERS if name in data), meant(data))


def _walk(value: object, path: str) -> Iterator[tuple[str, object]]:
    if isinstance(value, list):
        for each in value:
            yield from _walk(each, path)
    elif isinstance(value, Mapping) and not is_one_value(value):
        for name, inner in value.items():
            yield from _walk(inner, f"{path}.{name}".removeprefix("."))
    elif value not in (None, ""):
        yield path, value
