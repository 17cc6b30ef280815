"""Reduces content to the fields that a recipe compares, each in one spelling."""

import json
import re
from collections.abc import Callable, Mapping
from hashlib import sha256
from typing import TypeAlias

Shape: TypeAlias = Callable[[str], str] | Mapping[str, "Shape"]
"""How to spell a value, or the shapes of the fields that count."""

_NUMBER = re.compile(r"\+?0*([0-9]*)(?:\.([0-9]*?)0*)?")


def text(value: str) -> str:
    """Text as it is, but for the space around it."""
    return value.strip()


def caseless(value: str) -> str:
    """A GUID, which GIS may give back in either case."""
    return value.strip().lower()


def number(value: str) -> str:
    """A number that is not negative: `45.5000` is `45.5`."""
    parts = _NUMBER.fullmatch(value.strip())
    return f"{parts[1]}.{parts[2] or ''}" if parts else value


def flag(value: str) -> str:
    """A boolean, where false is the same as left out."""
    return "true" if value.strip() in ("true", "1") else ""


def day(value: str) -> str:
    """A date without the offset that GIS may add."""
    return value.strip()[:10]


def view(value: object, shape: Shape) -> str:
    """A hash that is equal for equal content. Repeated elements count in any order.

    It is only compared, and what GIS held before us may be an earlier resident's.
    """
    return sha256(json.dumps(_reduce(value, shape), sort_keys=True).encode()).hexdigest()


def repeated(value: object) -> list[object]:
    """A field as a list: XML does not show whether a lone element could have repeated."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def _reduce(value: object, shape: Shape) -> object:
    if callable(shape):
        return shape(value) if isinstance(value, str) else value
    if not isinstance(value, dict):
        return None
    fields = {}
    for name, inner in shape.items():
        if name in value:
            kept = [each for item in repeated(value[name]) if (each := _reduce(item, inner))]
            if kept:
                fields[name] = sorted(kept, key=repr)
    return fields
