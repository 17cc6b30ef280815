"""Makes up the smallest data that is valid for an element."""

import re
from collections.abc import Collection, Iterator
from decimal import Decimal
from itertools import count
from typing import Any

from gisrelay.adapters.soap.model import Field, Group
from gisrelay.adapters.soap.values import NUMBERS, Simple, fits
from gisrelay.domain.content import HOUSE
from gisrelay.domain.operations import TRANSPORT_GUIDS

_BY_BASE = {
    "boolean": "true",
    "date": "2026-12-01",
    "dateTime": "2026-12-01T09:00:00+03:00",
    "time": "09:00:00",
    "gYear": "2026",
    "gYearMonth": "2026-12",
    "base64Binary": "AA==",
    "hexBinary": "00",
}
_YEAR = 2026
_CLASSES = {r"\d": "1", r"\s": " ", r"\S": "1", r"\w": "1", ".": "1"}
_PIECE = re.compile(r"(\[.*?\]|\\.|\(.*?\)|.)(?:\{(\d+)[,\d]*\}|([?*+]))?")


HOUSE_GUID = "00000000-0000-4000-8000-100000000000"


def example(field: Field, wanted: Collection[str] = ()) -> Any:  # noqa: ANN401
    """Return data with the required fields, the first of each choice, and the `wanted` fields."""
    return _example(field, wanted, map(guid, count(1)))


def guid(number: int) -> str:
    """Return a GUID that is plainly made up."""
    return f"00000000-0000-4000-8000-{number:012}"


def _example(field: Field, wanted: Collection[str], guids: Iterator[str]) -> Any:  # noqa: ANN401
    if field.is_plain:
        if field.name == HOUSE:  # a record that names two houses may contradict itself
            return HOUSE_GUID
        assert field.body.simple, "a plain field is text"
        return field.fixed or (
            next(guids) if field.body.simple.is_guid else _text(field.body.simple)
        )
    named = {each.name for each in _needed(field.body.group, frozenset(wanted))}
    data = {}
    for inner in field.chosen(named):
        if inner.least or inner.name in named or inner.name in TRANSPORT_GUIDS:
            values = [
                _example(inner, set(wanted) - {inner.name}, guids)
                for _ in range(max(inner.least, 1))
            ]
            data[inner.name] = values if inner.most > 1 else values[0]
    return data


def _needed(part: Field | Group, wanted: frozenset[str]) -> Iterator[Field]:
    """Yield the fields of a group that an example must have."""
    if isinstance(part, Field):
        yield from [part] if part.least or part.name in wanted else []
    elif part.is_choice:
        fitting = [each for each in part.parts if wanted & Group(parts=(each,)).names]
        if fitting or part.least:
            yield from _needed((fitting or part.parts)[0], wanted)
    elif part.most > 1 and part.least and not wanted & part.names:  # a choice that repeats
        yield next(part.leaves())
    elif part.least or wanted & part.names:
        for each in part.parts:
            yield from _needed(each, wanted)


def _text(simple: Simple) -> str:
    """Return a short value that satisfies a simple type's facets."""
    if simple.choices:
        return simple.choices[0]
    if simple.base in _BY_BASE:
        return _BY_BASE[simple.base]
    facets = simple.facets
    if simple.base in NUMBERS:
        lowest = Decimal(facets.get("minInclusive") or Decimal(facets.get("minExclusive", 0)) + 1)
        highest = Decimal(facets.get("maxInclusive", "Infinity"))
        # A number that cannot be small is nearly always a year.
        plain = str(min(highest, max(lowest, 1) if lowest < 1000 else max(lowest, _YEAR)))
    else:
        plain = "1" * max(1, int(facets.get("length") or facets.get("minLength") or 1))
    candidates = [plain, *map(_matching, simple.patterns)]
    return next((each for each in candidates if fits(simple, each)), plain)


def _matching(pattern: str) -> str:
    """Return a short text that a simple pattern matches."""
    text = ""
    for atom, times, mark in _PIECE.findall(pattern):
        if atom == "|":
            break
        if atom.startswith("(") and len(atom) > 1:
            sample = _matching(atom[1:-1])
        elif atom.startswith("["):
            sample = next(each for each in ("1", "А", "а", *atom[1:]) if re.match(atom, each))
        else:
            sample = _CLASSES.get(atom, atom[-1])
        text += sample * (int(times) if times else mark in ("", "+"))
    return text
