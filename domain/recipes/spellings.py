"""Reduces content to the fields that a recipe compares, each in one spelling."""

import re
from collections.abc import Callable, Mapping
from typing import TypeAlias

from gisrelay.domain.values import Data

Shape: TypeAlias = Callable[[str], str] | Mapping[str, "Shape"]
"""How to spell a value, or the shapes of the fields that count."""

_NUMBER = re.compile(r"(?:\+|(-))?0*([0-9]*)(?:\.([0-9]*?)0*)?")


class _Number(str):
    """A number in the spelling that is compared, such as `45.` or `.5`."""

    __slots__ = ()


def text(value: str) -> str:
    """Return text without the white space around it."""
    return value.strip()


def caseless(value: str) -> str:
    """Return text in lower case. Use it for a GUID, which GIS may give back in either case."""
    return value.strip().lower()


def number(value: str) -> str:
    """Return a number without needless zeros, so that `45.5000` equals `45.5`."""
    parts = _NUMBER.fullmatch(value.strip())
    return _Number("{}{}.{}".format(*parts.groups(""))) if parts else value


def readable(value: object) -> str:
    """Return a compared value as a person would write it."""
    if not isinstance(value, _Number):
        return str(value)
    whole, _, fraction = value.partition(".")
    return (whole if whole.strip("-") else f"{whole}0") + (f".{fraction}" if fraction else "")


def flag(value: str) -> str:
    """Return "true" for a true boolean, and else "", since false is the same as left out."""
    return "true" if value.strip() in ("true", "1") else ""


def day(value: str) -> str:
    """Return a date without the time and offset that GIS may add."""
    return value.strip()[:10]


CODED: Shape = {"Code": text}
"""An element of a reference book. Its GUID changes with each version, and its name is a label."""


def reduced(data: Data, shape: Mapping[str, Shape]) -> Data:
    """Return the fields that `shape` names, each in one spelling, with repeats in one order.

    `reduced({"Area": "45.50", "Note": "x"}, {"Area": number})` has only the area, and equals what
    "45.5" gives.
    """
    fields = {}
    for name, inner in shape.items():
        if (given := data.get(name)) is None:
            continue
        if not isinstance(given, list):
            if value := _reduce(given, inner):
                fields[name] = [value]
        elif kept := [value for each in given if (value := _reduce(each, inner))]:
            fields[name] = sorted(kept, key=repr) if len(kept) > 1 else kept
    return fields


def _reduce(value: object, shape: Shape) -> object:
    if callable(shape):
        return shape(value) if isinstance(value, str) else value
    return reduced(value, shape) if isinstance(value, dict) else None
