"""Describes a spreadsheet's columns, for a person who is to say what the unknown ones are.

Unlike `Recognition` it stops at no fault, so that all questions can be asked at once.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from gisrelay.adapters.sheets.grid import Grid
from gisrelay.domain.catalogue import CommonPhrase, Text
from gisrelay.domain.errors import SheetError
from gisrelay.domain.recipes.registry import Registry
from gisrelay.settings import SheetsSettings
from gisrelay.sheets import cells
from gisrelay.sheets.blocks import Block
from gisrelay.sheets.columns import ADDRESS, COMMON, DUE, HOUSE, KEY, NOT_SENT, ORG, REASON, Column
from gisrelay.sheets.headings import Headings, name_of
from gisrelay.sheets.options import SheetOptions
from gisrelay.sheets.recognition import Scan

IGNORED = ""
"""The meaning of a column that is left out."""

_MOST_HEADINGS = 400
_ROWS_ABOVE_A_HEADER = 30
_LONGEST_SHOWN = 150
_UNSENT = ("", NOT_SENT, REASON.field)


class Title(NamedTuple):
    """One of our own columns, by its heading in each language."""

    ru: str
    en: str


@dataclass(frozen=True, slots=True)
class Heading:
    """One of a file's columns. `name` is its `text` as headings are compared.

    It is read as one of `ours`, unless it is not sent or not known. One that `is_fixed` belongs to
    the portal's workbook. `example` is its first value, and `hint` offers what it may be.
    """

    name: str
    text: str
    example: str
    ours: Title | None
    is_known: bool
    is_fixed: bool = False
    hint: Text | None = None

    @property
    def is_in_question(self) -> bool:
        """Whether the column stops the file, since it is unknown and has values."""
        return not self.is_known and bool(self.example)


@dataclass(frozen=True, slots=True)
class Outline:
    """The `headings` of one operation in a file, and the `titles` that they can be said to mean.

    Those of `for_all_rows` can be given one value for the whole file, and the `lacking` ones must.
    """

    headings: Sequence[Heading] = ()
    titles: Sequence[Title] = ()
    for_all_rows: Sequence[Title] = ()
    lacking: Sequence[Title] = ()
    has_houses: bool = False


def options_of(meanings: Mapping[str, str]) -> SheetOptions:
    """Return the options that give the user's headings those meanings."""
    ignored = [name for name, ours in meanings.items() if ours == IGNORED]
    return SheetOptions(ignore=ignored, columns={n: ours for n, ours in meanings.items() if ours})


def operation_of(
    grids: Sequence[Grid],
    registry: Registry,
    settings: SheetsSettings,
    layout: str | None,
    remembered: Mapping[str, Mapping[str, str]],
) -> str:
    """Return the operation that a file holds. Raises `SheetError` if its headings do not tell.

    The headings that are `remembered` for an operation count as that operation's own.
    """
    known_columns: dict[str, int] = {}
    for operation, meanings in remembered.items() if not layout else ():
        with suppress(SheetError):
            scan = Scan(grids, registry, None, settings, options_of(meanings))
            if scan.operation() == operation:
                known_columns[operation] = sum(n.headings.count(n.header) for n in scan.visible)
    if known_columns:
        return max(known_columns, key=known_columns.__getitem__)
    return Scan(grids, registry, None, settings, SheetOptions(layout=layout)).operation()


def outline(
    grids: Sequence[Grid],
    registry: Registry,
    operation: str,
    settings: SheetsSettings,
    options: SheetOptions,
) -> Outline:
    """Describe the columns that reading the file for an operation would meet."""
    scan = Scan(grids, registry, operation, settings, options)
    plain = next(each for each in scan.known if each.operation == operation)
    own = [each for each in scan.visible if each.headings.operation == operation]
    blocks = [each for each in own if each.headings.needs and each.rows] or own
    blocks = blocks or list(islice(_likely_blocks(grids, plain), 1))

    headings: dict[str, Heading] = {}
    for each in (each for block in blocks for each in _headings(block, options)):
        if each.name not in headings or each.is_in_question:
            headings[each.name] = each
    table = plain.table
    columns = [n for n in table.columns if n.field not in _UNSENT and n not in COMMON]
    shared = [each for each in (*columns, DUE) if each not in (HOUSE, ADDRESS)]
    shared = [each for each in shared if each.read not in cells.IDENTIFIERS]
    fields = {*_UNSENT, *(each.field for each in table.columns)}
    of_sheets = {n.field: n for b in blocks for n in b.headings.declared if n.field not in fields}
    lacking = {
        group[0]
        for block in blocks
        for group in block.headings.needs[1:]
        if not block.has(*group) and block.rows
    }
    return Outline(
        list(headings.values())[:_MOST_HEADINGS],
        [_title(each) for each in (*columns, *of_sheets.values(), ORG, DUE, KEY)],
        [_title(each) for each in shared],
        [_title(n) for n in shared if n.field in lacking and n.read not in cells.QUANTITIES],
        has_houses=HOUSE in table.columns,
    )


def _likely_blocks(grids: Sequence[Grid], headings: Headings) -> Iterator[Block]:
    """Yield each sheet's table, taking the early row with the most words for its header."""
    for grid in grids:
        if grid.rows and not grid.is_hidden:
            early = dict(islice(grid.rows.items(), _ROWS_ABOVE_A_HEADER))
            words = {n: sum(cell[:1].isalpha() for cell in row) for n, row in early.items()}
            number = max(words, key=words.__getitem__)
            below = {n: row for n, row in grid.rows.items() if n > number}
            yield Block(grid.name, number, tuple(early[number]), headings, rows=below)


def _headings(block: Block, options: SheetOptions) -> Iterator[Heading]:
    table = {each.field: each for each in reversed(block.headings.table.columns)}
    for index, (text, column) in enumerate(zip(block.header, block.columns, strict=True)):
        if not (name := name_of(text)):
            continue
        filled = (row[index].strip() for row in block.rows.values() if len(row) > index)
        is_sent = column is not None and column.field not in _UNSENT
        is_chosen = name in options.columns or name in options.ignore
        hint = None if column else block.headings.nearest(text)
        yield Heading(
            name,
            str(block.heading(index))[:_LONGEST_SHOWN],
            next(filter(None, filled), "")[:_LONGEST_SHOWN],
            _title(table.get(column.field, column)) if column and is_sent else None,
            is_known=column is not None,
            is_fixed=bool(column and (block.headings.sheet or not block.number) and not is_chosen),
            hint=hint if hint and hint.code == CommonPhrase.DID_YOU_MEAN.code else None,
        )


def _title(column: Column) -> Title:
    spellings = column.headings.split("|")
    return Title(spellings[0], spellings[:2][-1])
