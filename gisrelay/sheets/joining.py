"""Joins the rows that are one record: a bill's lines, or a row and its details on other sheets.

Sent with some of its rows, a record would be wrong and look right. So its rows are stored together
or refused together, and a row that may belong to several records refuses them all.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple, TypeAlias

from gisrelay.adapters.sheets.grid import places
from gisrelay.domain.catalogue import ReaderPhrase, SheetPhrase, Text, joined
from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.sheets.blocks import Block
from gisrelay.sheets.building import OfRow
from gisrelay.sheets.columns import ADDRESS, HOUSE, JSON, KEY, ORG, Values
from gisrelay.sheets.row_reader import ReadRow
from gisrelay.sheets.table import Table

_RowId: TypeAlias = tuple[Block, int]


class Group(NamedTuple):
    """The rows of one record, and the problem if they cannot be told from another record's."""

    rows: Sequence[ReadRow]
    problem: Problem | None = None


class Joiner:
    """Sorts a file's rows into records. Only one record's rows are read as values at a time."""

    def __init__(
        self,
        table: Table,
        read: Callable[[Block, int], ReadRow],
        defaults: Mapping[str, str | None],
    ) -> None:
        self._joining = table.joining
        self._read = read
        self._defaults = defaults

    def groups(self, blocks: Sequence[Block]) -> Iterator[Group]:
        """Yield the rows of each record, in the order of their first rows."""
        bunches: dict[Hashable, list[_RowId]] = defaultdict(list)
        spoilt: dict[Hashable, Problem] = {}
        names = [self._names(block, bunches, spoilt) for block in blocks]
        waiting: dict[_RowId, Group] = {}
        for block, own in zip(blocks, names, strict=True):
            for number, name in zip(block.rows, own, strict=True):
                if name is None:
                    yield from _by_main_row([self._read(block, number)])
                    continue
                if bunch := bunches.pop(name, None):
                    for group in self._split([self._read(*each) for each in bunch]):
                        first = group.rows[0]
                        problem = group.problem or spoilt.get(name)
                        waiting[first.block, first.number] = Group(group.rows, problem)
                if group_here := waiting.pop((block, number), None):
                    yield group_here

    def _names(
        self,
        block: Block,
        bunches: dict[Hashable, list[_RowId]],
        spoilt: dict[Hashable, Problem],
    ) -> list[Hashable | None]:
        """Add each row to the bunch of those that name the same thing, and return the names."""
        name_of, sheet = self._namer(block), block.headings.sheet
        spoils = bool(sheet.main if sheet else self._joining and self._joining.spoils)
        names: list[Hashable | None] = []
        last: Hashable | None = None
        lost: Problem | None = None
        for number, row in block.rows.items():
            if name := name_of(row):
                name = last if name == last else name  # so that a bunch's rows share one object
                bunches[name].append((block, number))
                if lost:
                    spoilt[name], lost = lost, None
                last = name
            elif spoils and not block.first_value(row, [JSON.field]):
                lost = _lost_line(block, number)
                spoilt[last] = lost
            elif last and _is_a_bare_line(self._read(block, number)):
                spoilt[last] = _lost_line(block, number)
            names.append(name or None)
        if spoils and (problem := next(filter(None, map(spoilt.get, names)), None)):
            runs = [name for name, _ in groupby(filter(None, names))]
            if len(runs) > len(set(runs)):  # sorted by something else, so it may be anyone's line
                spoilt |= dict.fromkeys(runs, problem) | spoilt
        return names

    def _namer(self, block: Block) -> Callable[[Sequence[str]], Hashable | None]:
        """Return a function that tells, from a few cells, which thing a row is about."""
        if sheet := block.headings.sheet:
            main = sheet.main or sheet

            def by_joined_cells(row: Sequence[str]) -> Hashable | None:
                cells = [_join_key(block.first_value(row, [each])) for each in main.joined_by]
                return (main.joined_by, *cells) if any(cells) else None

            return by_joined_cells
        if not (self._joining and any(each and each.per_line for each in block.columns)):
            return lambda _: None
        naming = block.headings.needs[0]
        given = next(filter(None, map(self._defaults.get, naming)), "")
        # A record's rows would part if only some of them were named by another column.
        present = [each for each in naming if block.has(each)]
        if present[1:]:
            present.sort(key=lambda each: -block.count_filled(each))
        return lambda row: next(
            filter(None, (block.first_value(row, [each]) for each in present)), given
        )

    def _split(self, rows: list[ReadRow]) -> Iterator[Group]:
        """Yield the records among rows that name the same thing."""
        if rows[0].block.headings.sheet:
            yield from _by_main_row(rows)
            return
        assert self._joining, "its rows would have had no names"
        for group in self._told_apart(rows, (ORG.field, *self._joining.told_apart_by, KEY.field)):
            if len(group.rows) > 1 and not group.problem and self._are_versions(group.rows):
                yield from (Group([row]) for row in group.rows)
            else:
                yield group

    def _are_versions(self, rows: Sequence[ReadRow]) -> bool:
        """Return whether each row is a whole record, and not one of its lines given again."""
        return not (self._joining and self._joining.spoils) and _have_one_line(rows)

    def _told_apart(self, rows: Sequence[ReadRow], fields: Sequence[str]) -> Iterator[Group]:
        if len(rows) == 1 or not fields:
            yield Group(rows)
            return
        field, *others = fields
        parts: dict[str | None, list[ReadRow]] = defaultdict(list)
        for row in rows:
            parts[row.values.get(field) or self._defaults.get(field) or None].append(row)
        if None not in parts or self._are_versions(rows):
            for part in parts.values():
                yield from self._told_apart(part, others)
        elif len(parts) <= 2:  # one value, which some rows leave to the others
            yield from self._told_apart(rows, others)
        else:
            cause = ReaderPhrase.TELLS_APART(rows=where(rows))
            yield Group(rows, Problem(f"rows[{rows.index(parts[None][0])}].{field}", cause))


def merged(table: Table, rows: Sequence[ReadRow]) -> tuple[Values, list[OfRow]]:
    """Return a record's own values, and its lines. Raises `InvalidRecordError`."""
    values: Values = {}
    lines: list[OfRow] = []
    unclear: dict[str, int] = {}
    for index, row in enumerate(rows):
        sheet, of_lines = row.block.headings.sheet, row.block.headings.line_fields
        constants = sheet.constants if sheet else {}
        line = OfRow({}, index)
        for field, value in {**constants, **row.values}.items():
            if field in of_lines:
                line[field] = value
            elif values.setdefault(field, value) != value and field != ADDRESS.field:
                unclear.setdefault(field, index)
        if line.keys() - constants.keys() or (line and row.block.headings.main):
            lines.append(line)
    if rows[1:] and table.joining and not rows[0].block.headings.sheet:
        # If only some rows close an account, they may be its history and not its premises.
        for field in values.keys() & {KEY.field, *table.joining.in_all_or_none}:
            if lacking := [n for n, row in enumerate(rows) if field not in row.values]:
                unclear[field] = lacking[0]
    if unclear:
        cause = SheetPhrase.JOINED_ROWS_DIFFER(rows=where(rows))
        raise InvalidRecordError(*(Problem(f"rows[{n}].{f}", cause) for f, n in unclear.items()))
    return values, lines


def where(rows: Sequence[ReadRow]) -> Text:
    """Name some rows, which may lie on several sheets."""
    by_sheet = groupby(rows, key=lambda row: row.block.sheet)
    return joined([places(sheet, [row.number for row in own]) for sheet, own in by_sheet])


def _by_main_row(rows: Sequence[ReadRow]) -> Iterator[Group]:
    """Yield a main sheet's row with its details from the others. There must be exactly one."""
    mains = [row for row in rows if not row.block.headings.main]
    details = [row for row in rows if row.block.headings.main]
    if not (main := details and details[0].block.headings.main):
        yield from (Group([row]) for row in mains)
    elif len(mains) == 1:
        yield Group([*mains, *details])
    else:
        cause = (
            ReaderPhrase.SEVERAL_MAIN_ROWS(rows=where(mains))
            if mains
            else ReaderPhrase.NO_MAIN_ROW(sheet=main.title)
        )
        yield Group([*mains, *details], Problem(main.joined_by[0], cause))


def _lost_line(block: Block, number: int) -> Problem:
    return Problem("", ReaderPhrase.LOST_LINE(where=places(block.sheet, [number])))


def _is_a_bare_line(row: ReadRow) -> bool:
    """Return whether a row has a line and no record of its own, so it continues the one above."""
    fields = {*row.values, *(each.field for each in row.problems)}
    own = fields - {ADDRESS.field, HOUSE.field, ORG.field}
    return bool(own) and own <= row.block.headings.line_fields


def _have_one_line(rows: Sequence[ReadRow]) -> bool:
    """Return whether the rows are alike in the columns that each has for itself."""
    fields = rows[0].block.headings.line_fields
    lines = ({name: n for name, n in row.values.items() if name in fields} for row in rows)
    first = next(lines)
    is_unread = any(each.field in fields for row in rows for each in row.problems)
    return not is_unread and all(each == first for each in lines)


def _join_key(value: str) -> str:
    """Return a value without the case and the spaces, which sheets may differ in."""
    return " ".join(value.casefold().split())
