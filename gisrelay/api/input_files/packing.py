"""Turns an input file's report and rows into the bytes that the database keeps, and back."""

import json
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple, TypeVar

import msgspec

from gisrelay.domain.catalogue import Text
from gisrelay.domain.content import Source
from gisrelay.sheets.returning import Returned

_Value = TypeVar("_Value")


class Run(NamedTuple):
    """Neighbouring rows under one header, each with its reason. The header is kept only once."""

    title: str
    header: tuple[str, ...]
    rows: list[tuple[tuple[str, ...], Text]]


def packed(value: object) -> bytes:
    """Return a value as JSON. A lone surrogate, which a file's own JSON can spell, becomes `?`."""
    plain = msgspec.to_builtins(value, enc_hook=str, str_keys=True)
    return json.dumps(plain, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


def unpacked(stored: bytes, kind: type[_Value]) -> _Value:
    """Return the value that was `packed`."""
    return msgspec.json.decode(stored, type=kind)


def runs_of(rows: Iterable[Returned]) -> list[Run]:
    """Group neighbouring rows that share a header, for packing."""
    return [
        Run(title, header, [(each.source.cells, each.reason) for each in run])
        for (title, header), run in groupby(rows, lambda each: (each.title, each.source.header))
    ]


def rows_in(runs: Iterable[Run]) -> Iterator[Returned]:
    """Yield the rows of the runs, each with its header again."""
    for title, header, rows in runs:
        yield from (Returned(Source(header, cells), reason, title) for cells, reason in rows)
