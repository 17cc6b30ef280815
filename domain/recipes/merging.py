"""Lays a record's data over what GIS holds, so that an update clears only what it means to.

A *path* names a field with dots and without list indexes: `PayerInfo.Ind.SNILS`.
"""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from gisrelay.domain.catalogue import RecipePhrase
from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.domain.values import Data, repeated

CLEAR = "clear"


def paths(data: Data) -> set[str]:
    """Return the path of every value in the data. An empty object holds no value."""
    return set(_paths(data, ""))


def lies_in(path: str, others: Collection[str]) -> bool:
    """Return whether a path is one of the others, or lies inside one of them."""
    return any(path == other or path.startswith(f"{other}.") for other in others)


def without(data: Data, cleared: Collection[str]) -> Data:
    """Return the data without those paths, and without any object that this leaves empty."""
    kept: Data = {}
    for name, value in data.items():
        inner = [path[len(name) + 1 :] for path in cleared if path.startswith(f"{name}.")]
        if name in cleared:
            continue
        if not inner or not isinstance(value, dict | list):
            kept[name] = value
            continue
        left = [
            without(each, inner) if isinstance(each, dict) else each for each in repeated(value)
        ]
        if left := [each for each in left if each]:
            kept[name] = left if isinstance(value, list) else left[0]
    return kept


def agree(given: Data, held: Data) -> bool:
    """Return whether the fields that both have are equal. Pass both through `reduced` first."""
    return all(_agree(value, held[name]) for name, value in given.items() if name in held)


def overlaid(given: Data, held: Data) -> Data:
    """Return `held` with every given value in place of its own. A given list replaces a list."""
    inner = {
        name: overlaid(value, held[name])
        for name, value in given.items()
        if isinstance(value, dict) and isinstance(held.get(name), dict)
    }
    return held | given | inner


def split_clears(data: Mapping[str, Any]) -> tuple[Data, tuple[str, ...]]:
    """Return the data with None for each `{"clear": true}`, and the paths that had one.

    None keeps the field's name there for the schema to check. Raises `InvalidRecordError`.
    """
    cleared: set[str] = set()
    return _split(data, "", cleared), tuple(sorted(cleared))


def _paths(value: object, prefix: str) -> Iterator[str]:
    for each in repeated(value):
        if isinstance(each, dict):
            for name, inner in each.items():
                yield from _paths(inner, f"{prefix}{name}.")
        else:
            yield prefix.removesuffix(".")


def _agree(given: object, held: object) -> bool:
    ours, theirs = repeated(given), repeated(held)
    if len(ours) == len(theirs) == 1 and isinstance(ours[0], dict) and isinstance(theirs[0], dict):
        return agree(ours[0], theirs[0])
    return ours == theirs


def _split(value: Any, prefix: str, cleared: set[str]) -> Any:  # noqa: ANN401
    if isinstance(value, list):
        for each in value:
            if isinstance(each, dict) and CLEAR in each:
                cause = RecipePhrase.CLEAR_IN_LIST()
                raise InvalidRecordError(Problem(f"data.{prefix}{CLEAR}", cause))
        return [_split(each, prefix, cleared) for each in value]
    if not isinstance(value, dict):
        return value
    if prefix and CLEAR in value:
        if len(value) > 1 or value[CLEAR] is not True:
            cause = RecipePhrase.MALFORMED_CLEAR()
            raise InvalidRecordError(Problem(f"data.{prefix}{CLEAR}", cause))
        cleared.add(prefix.removesuffix("."))
        return None
    data = dict(value)
    for name, inner in value.items():
        if isinstance(inner, (dict, list)):
            data[name] = _split(inner, f"{prefix}{name}.", cleared)
    return data
