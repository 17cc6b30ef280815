"""Finds the headers of a sheet, of one tier or several, and the rows under each."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby, takewhile, zip_longest
from string import ascii_uppercase
from typing import NamedTuple

from gisrelay.adapters.sheets.grid import Grid
from gisrelay.domain.catalogue import SheetPhrase, Text
from gisrelay.sheets import cells
from gisrelay.sheets.columns import OPERATION, Column
from gisrelay.sheets.headings import TIERS_APART, Headings

_MOST_TIERS = 4
_LONGEST_TITLE = 1_000  # rows


@dataclass(slots=True, eq=False)
class Block:
    """A header and the rows below it. An unknown heading has no column.

    It `is_unclear` if the header fits another operation just as well.
    """

    sheet: str
    number: int
    header: tuple[str, ...]
    headings: Headings
    title: dict[int, list[str]] = field(default_factory=dict)
    rows: dict[int, list[str]] = field(default_factory=dict)
    is_unclear: bool = False
    columns: Sequence[Column | None] = field(init=False)

    def __post_init__(self) -> None:
        self.columns = list(map(self.headings.column, self.header))

    def has(self, *fields: str) -> bool:
        """Return whether the header has a column for any of those fields."""
        return bool(self.indexes(*fields))

    def indexes(self, *fields: str) -> list[int]:
        """Return the positions of the columns that fill those fields."""
        return [n for n, column in enumerate(self.columns) if column and column.field in fields]

    def heading(self, index: int) -> str | Text:
        """Return a column's heading as the user wrote it, or else Excel's letters for it."""
        if index < len(self.header) and self.header[index].strip():
            return " ".join(self.header[index].split())
        high, low = divmod(index, 26)
        return SheetPhrase.COLUMN(
            letter=(ascii_uppercase[high - 1] if high else "") + ascii_uppercase[low]
        )

    def alternatives(self) -> Iterator[tuple[Column, Column]]:
        """Yield each column that gives way to another in this header, with that other."""
        known = list(filter(None, self.columns))
        return (
            (each, other) for each in known for other in known if other.field in each.gives_way_to
        )

    def is_filled(self, index: int) -> bool:
        """Return whether any row has something in that column."""
        return any(row[index].strip() for row in self.rows.values() if len(row) > index)

    def count_filled(self, field: str) -> int:
        """Return how many cells have something in the columns that fill a field."""
        indexes = self.indexes(field)
        return sum(bool(row[n]) for row in self.rows.values() for n in indexes if len(row) > n)

    def first_value(self, row: Sequence[str], fields: Sequence[str]) -> str:
        """Return the first good value that the row has for any of those fields, or else nothing."""
        for column, cell in zip(self.columns, row, strict=False):
            if cell and column and column.field in fields:
                with suppress(ValueError):
                    if text := cells.tidied(cell):
                        return column.read(text)
        return ""

    def is_whole(self, row: Sequence[str]) -> bool:
        """Return whether the row has every value that a record needs."""
        return all(self.first_value(row, fields) for fields in self.headings.needs)


class _Fit(NamedTuple):
    """How well a header fits some headings. The greater tuple is the better fit."""

    is_marked: bool  # it is the wanted operation's, and has a column that names each row's
    known_columns: int
    is_wanted: bool
    has_the_title: bool
    has_all_needed: bool


class BlockFinder:
    """Reads each header by the headings that it fits best. A tie goes to the `wanted` operation."""

    def __init__(self, known: Sequence[Headings], wanted: str | None) -> None:
        # Of those that fit alike, the first is taken: a table's own, and then the smallest sheet.
        self._known = sorted(known, key=lambda each: (bool(each.sheet), len(each)))
        self._wanted = wanted
        self._is_heading = lru_cache(maxsize=4096)(self._is_known)

    def blocks(self, grid: Grid) -> Iterator[Block]:
        """Yield each header of a sheet with its rows. Rows above the first header are a title."""
        block, header_ends = None, 0
        title: dict[int, list[str]] = {}
        for number, row in grid.rows.items():
            if number <= header_ends or all(map(cells.is_blank, row)):
                continue
            first = next(cell for cell in row if cell.strip())
            # Most rows are no header, so past a title's length only the first cell is tried.
            is_likely = not block.rows if block else len(title) < _LONGEST_TITLE
            is_likely = is_likely or bool(block and first == block.header[0])
            is_likely = (is_likely or self._is_heading(first)) and not self._is_data(block, row)
            if is_likely and (found := self._header(grid, number)):
                if block and block.rows:
                    yield block
                    title = {}
                block, header_ends = found
                block.title = title
            elif not (len(row) == 1 and first.startswith("#")):
                (block.rows if block else title)[number] = row
        if block:
            yield block

    def _is_data(self, block: Block | None, row: Sequence[str]) -> bool:
        """Return whether all that looks like a heading is a column's choice, such as «Квартира»."""
        return block is not None and all(
            column and isinstance(column.read, cells.Choice) and cell in column.read
            for column, cell in zip_longest(block.columns, row)
            if cell and self._is_heading(cell)
        )

    def _is_known(self, cell: str) -> bool:
        return not cell[:1].isdigit() and any(each.column(cell) for each in self._known)

    def _header(self, grid: Grid, number: int) -> tuple[Block, int] | None:
        """Return the header that begins in that row, if any does, and the number of its last."""
        below = map(grid.rows.get, range(number, number + _MOST_TIERS))
        tiers = [row or [] for row in takewhile(bool, below)]
        # A title may give a house's GUID beside its heading.
        if not any(map(self._is_heading, tiers[0])) or any(map(cells.is_guid, tiers[0])):
            return None
        headers = [_in_one_tier(tiers[: n + 1]) for n in range(len(tiers))]
        fits = [
            (self._fit(each, header, grid.name), last, each, header)
            for last, header in enumerate(headers, start=number)
            for each in self._known
            if _is_header(each, header, tiers[0], has_tiers=last > number)
        ]
        if not fits:
            return None
        best, last, headings, header = max(fits, key=lambda each: each[0])
        is_unclear = len({each.operation for fit, _, each, _ in fits if fit == best}) > 1
        return Block(grid.name, number, header, headings, is_unclear=is_unclear), last

    def _fit(self, headings: Headings, header: Sequence[str], title: str) -> _Fit:
        fields = {each.field for each in map(headings.column, header) if each}
        is_wanted, sheet = headings.operation == self._wanted, headings.sheet
        return _Fit(
            is_wanted and OPERATION.field in fields,
            headings.count(header),
            is_wanted,
            bool(sheet and cells.folded(sheet.title) == cells.folded(title)),
            all(fields.intersection(group) for group in headings.needs),
        )


def _is_header(
    headings: Headings, header: Sequence[str], top: Sequence[str], *, has_tiers: bool
) -> bool:
    """Return whether the rows name enough columns to be a header.

    A title may have two of our headings too, such as a date and an organisation.
    """
    if headings.names_records(top):
        # Under the heading that names records, a number is a record and no lower tier.
        naming = (n for n, cell in enumerate(top) if has_tiers and headings.names_records([cell]))
        if headings.needs and any(
            re.search("[0-9]", header[n][len(top[n].strip()) :]) for n in naming
        ):
            return False
        return headings.count(header) >= 2
    return not (has_tiers or headings.sheet) and headings.count(header) >= 3


def _in_one_tier(tiers: Sequence[Sequence[str]]) -> tuple[str, ...]:
    """Return each column's headings from the top down, as one.

    A heading that spans columns stands only in the first. CSV does not say what was merged, so a
    blank above a heading is taken to belong to the heading on its left.
    """
    if len(tiers) == 1:
        return tuple(tiers[0])
    header, left = [], [""] * len(tiers)
    for column in zip_longest(*tiers, fillvalue=""):
        own = [cell.strip() for cell in column]
        blanks = len(list(takewhile(lambda cell: not cell, own))) if any(own) else 0
        left = left[:blanks] + own[blanks:]
        header.append(TIERS_APART.join(text for text, _ in groupby(filter(None, left))))
    return tuple(header)
