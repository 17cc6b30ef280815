"""Translates the store's statements and their values into the form that psycopg takes."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import psycopg
from psycopg.adapt import Dumper
from psycopg.pq import Format

from gisrelay.adapters.store.sql import (
    Parameters,
    Row,
)

_PLACEHOLDER = re.compile(r"'[^']*'|(?<!:):(\w+)|\?")


class _Number(Dumper):
    def dump(self, obj: float) -> bytes:
        return b"%r" % obj if isinstance(obj, float) else b"%d" % obj


class _Bytes(Dumper):
    format = Format.BINARY

    def dump(self, obj: bytes) -> bytes:
        return obj


def untyped(cursor: psycopg.RawCursor[Row]) -> psycopg.RawCursor[Row]:
    """Make a cursor send values without types, so that each statement is prepared only once."""
    for kind in (int, bool, float):
        cursor.adapters.register_dumper(kind, _Number)
    cursor.adapters.register_dumper(bytes, _Bytes)
    return cursor


def numbered(statement: str, parameters: Parameters) -> tuple[bytes, Any]:
    """Return the statement with `$1`, `$2` for its placeholders, and the values in that order."""
    text, names = _translated(statement)
    if isinstance(parameters, Mapping):
        return text, [parameters[name] for name in names]
    return text, parameters


@lru_cache(maxsize=1024)
def _translated(statement: str) -> tuple[bytes, tuple[str, ...]]:
    numbers: dict[str, int] = {}

    def number(found: re.Match[str]) -> str:
        if found[0].startswith("'"):
            return found[0]
        return f"${numbers.setdefault(found[1] or str(found.start()), len(numbers) + 1)}"

    return _PLACEHOLDER.sub(number, statement).encode(), tuple(numbers)
