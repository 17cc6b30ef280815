"""Reads a spreadsheet as records: the one reader of every kind, workbook and registry."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, BinaryIO

from gisrelay.adapters import jsonlines
from gisrelay.adapters.sheets import files
from gisrelay.adapters.sheets.grid import Grid, places
from gisrelay.application.intake import validation
from gisrelay.application.queries.directory import house_guid, org_guid
from gisrelay.domain.catalogue import CommonPhrase, JsonPhrase, ReaderPhrase, SheetPhrase
from gisrelay.domain.content import Source
from gisrelay.domain.errors import InvalidRecordError, Problem, SheetError
from gisrelay.domain.values import Data
from gisrelay.sheets import joining
from gisrelay.sheets.blaming import blamed
from gisrelay.sheets.blocks import Block
from gisrelay.sheets.building import OfRow, picked
from gisrelay.sheets.columns import (
    ADDRESS,
    ASSUMED_HOUSE,
    CLEAR,
    DUE,
    HOUSE,
    JSON,
    KEY,
    OPERATION,
    ORG,
    PULLED,
    Values,
)
from gisrelay.sheets.joining import Group, Joiner
from gisrelay.sheets.naming import RowNames
from gisrelay.sheets.options import Note, SheetOptions
from gisrelay.sheets.recognition import Recognition
from gisrelay.sheets.row_reader import ReadRow, RowReader
from gisrelay.sheets.table import Completer, Planner
from gisrelay.sheets.tables import import_named

if TYPE_CHECKING:
    from gisrelay.relay import Relay

_OF_ANY_RECORD = (ORG.field, KEY.field, DUE.field, PULLED.field)


@dataclass(frozen=True)
class Entry:
    """One record of a spreadsheet, or the error that refuses it, with the `rows` that it takes.

    `added` has the values that the rows lack, and were given for the whole file. `lines` has
    each line as the table has completed it.
    """

    rows: Sequence[ReadRow]
    record: Data | InvalidRecordError
    added: Values
    guard: validation.Guard | None = None
    lines: Sequence[OfRow] = ()

    @property
    def key(self) -> str | None:
        """The record's key. If the rows made no record, it is known only where one cell has it."""
        if isinstance(self.record, dict):
            key = self.record.get("key")
            return None if key is None else str(key)
        given = {
            field for row in self.rows for field in (*row.values, *(n.field for n in row.problems))
        }
        if JSON.field in given and KEY.field not in given:
            return None
        field = KEY.field if KEY.field in given else self.rows[0].block.headings.table.key_field
        keys = {row.values[field] for row in self.rows if field in row.values} - {CLEAR}
        return keys.pop() if len(keys) == 1 else None

    def source(self, row: ReadRow) -> Source:
        """Return one of the rows as it was written, with what it needs to be submitted alone."""
        source, headings = row.source(), row.block.headings
        # A faulty cell may have been meant to say otherwise.
        faulty = {HOUSE.field if n.field == ADDRESS.field else n.field for n in row.problems}
        for field, value in (self.added | self._kept_of_line(row)).items():
            if field in row.values or field in faulty:
                continue
            # A sheet of details has no column for what its main sheet says.
            if headings.column(heading := headings.heading_of(field)) or not headings.main:
                written = value and headings.table.column(field).written(value, "ru")
                source = source.with_cell(heading, written)
        return source

    def _kept_of_line(self, row: ReadRow) -> Values:
        """Return what the table `keeps` of a row's line. A sheet's rows all get its columns."""
        headings = row.block.headings
        fields = [each for each in headings.table.keeps if each in headings.line_fields]
        line = self._lines_by_row.get((row.block, row.number), {}) if fields else {}
        if not headings.sheet:
            return {each: line[each] for each in fields if each in line}
        return {n: line.get(n, "") for n in fields if n in headings.sheet.columns.values()}

    @cached_property
    def _lines_by_row(self) -> dict[tuple[Block, int], Values]:
        return {(self.rows[n.row].block, self.rows[n.row].number): n for n in self.lines}

    def blame(self, error: InvalidRecordError) -> list[tuple[ReadRow, Problem]]:
        """Return each problem under the heading of the column that caused it, with its row."""
        faulty = [blamed([row], None, each) for row in self.rows for each in row.problems]
        found = faulty or [blamed(self.rows, self.record, each) for each in error.problems]
        # Several fields may come from one cell, as those of ФИО do.
        return list({(row.block, row.number, str(n)): (row, n) for row, n in found}.values())

    def explain(self, error: InvalidRecordError) -> tuple[ReadRow, InvalidRecordError]:
        """Return the first row to blame, and the problems by heading. Others name their rows."""
        return by_first_row(self.blame(error))


class Spreadsheet:
    """A spreadsheet that has been read whole, and yields its records. Raises `SheetError`.

    Without an `operation`, the headings tell it. `org` is for the rows that name none. `kind` names
    what it holds, `notes` say what was passed over, and `len` counts the rows that are read. Notes
    on single cells are added when the last record has been yielded. A caller who has read the
    file's `grids` already may pass them.
    """

    def __init__(
        self,
        relay: "Relay",
        operation: str | None,
        file: BinaryIO,
        org: str | None,
        options: SheetOptions,
        grids: Sequence[Grid] | None = None,
    ) -> None:
        self._ports = ports = relay.ports
        operation = operation and import_named(ports, operation).name
        self.org = org and org_guid(ports, org)
        try:
            self._grids = grids or files.read(file, file.name)
            found = Recognition(self._grids, ports.recipes, operation, relay.sheets, options)
            self._table, self._blocks, self._defaults = found.table, found.blocks, found.defaults
            has_org = org or ORG.field in found.defaults.values
            if len(self) and not (
                has_org or any(n.has(ORG.field, JSON.field) for n in found.blocks)
            ):
                raise SheetError(ReaderPhrase.NO_ORG(heading=ORG.heading("ru")))
        except SheetError as error:
            raise SheetError(CommonPhrase.AT_FIELD(field=file.name, cause=error.text)) from None
        house = self._defaults.values.pop(HOUSE.field, None) or options.house
        self._house = house and house_guid(ports, house)
        self.operation, self.kind, self.lists = found.operation, found.kind, found.lists
        self._has_houses = any(each.field == HOUSE.field for each in self._table.columns)
        self.notes = list(map(Note, found.notes))
        self._names = RowNames(ports, self._blocks)
        self._readers = {block: RowReader(block) for block in self._blocks}

    def __len__(self) -> int:
        return sum(len(block.rows) for block in self._blocks)

    def __iter__(self) -> Iterator[Entry]:
        table = self._table
        complete = table.completer(self._ports, self._grids) if table.completer else None
        plan = table.planner(self._ports) if table.planner else None
        given = {ORG.field: self.org, HOUSE.field: self._house}
        joiner = Joiner(table, self._read, given | self._defaults.values)
        unsent: dict[tuple[Block, str], list[int]] = defaultdict(list)
        for group in joiner.groups(self._blocks):
            *implied, entry = self._entries(group, complete, plan)
            for line in entry.lines if isinstance(entry.record, dict) else ():
                row = entry.rows[line.row]
                for field in (row.values.keys() & row.block.headings.line_fields) - line.keys():
                    unsent[row.block, field].append(row.number)
            yield from (*implied, entry)
        notes = (_not_sent(block, field, rows) for (block, field), rows in unsent.items())
        self.notes += sorted(each for each in notes if each not in self.notes)

    def _read(self, block: Block, number: int) -> ReadRow:
        row = self._readers[block].read(number)
        row.problems.extend(self._names.resolve(row.values))
        return row

    def _entries(
        self, group: Group, complete: Completer | None, plan: Planner | None
    ) -> list[Entry]:
        added, lines = dict(self._defaults.values), list[OfRow]()
        try:
            values, lines = joining.merged(self._table, group.rows)
            added = {field: value for field, value in added.items() if field not in values}
            if JSON.field not in values:
                self._defaults.fill(values, lines)
                self._complete(values, lines, complete, added)
            self._check_addresses(group.rows)
            problems = [each for row in group.rows for each in row.problems]
            if problems := problems or [each for each in [group.problem] if each]:
                raise InvalidRecordError(*problems)
            records: Sequence[Data] = [self._record(values, lines)]
            if plan and JSON.field not in values and (org := values.get(ORG.field, self.org)):
                records = plan(org, values, records[0])
        except InvalidRecordError as error:
            # A copy, whose traceback does not hold the rows.
            problems = [group.problem] if group.problem else list(error.problems)
            return [Entry(group.rows, InvalidRecordError(*problems), added, lines=lines)]
        guard = None if picked(values, KEY.field, JSON.field) else self._table.guard
        added = {} if JSON.field in values else added
        return [Entry(group.rows, each, added, guard, lines) for each in records]

    def _complete(
        self, values: Values, lines: Sequence[Values], complete: Completer | None, added: Values
    ) -> None:
        """Add the file's house and what stored records tell. `added` gets what rows must keep."""
        if self._defaults.values and (problems := self._names.resolve(values)):
            raise InvalidRecordError(*problems)
        if self._house and self._has_houses and HOUSE.field not in values:
            values[HOUSE.field] = values[ASSUMED_HOUSE] = added[HOUSE.field] = self._house
        if complete and (org := values.get(ORG.field, self.org)):
            complete(org, values, lines)
        added |= picked(values, *self._table.keeps, *added.keys() & {HOUSE.field})
        address, assumed = values.get(ADDRESS.field), values.pop(ASSUMED_HOUSE, None)
        if address and assumed and (other := self._names.rival_of(address, assumed)):
            del added[HOUSE.field]
            cause = ReaderPhrase.TWO_ADDRESSES(address=address, other=other)
            raise InvalidRecordError(Problem(ADDRESS.field, cause))
        if address and self._has_houses and HOUSE.field not in values:
            raise InvalidRecordError(*self._names.why_not(address))

    def _check_addresses(self, rows: Sequence[ReadRow]) -> None:
        """Refuse an unknown address in one of several rows: that row may be another house's."""
        for row in rows if rows[1:] and not (self._house or rows[0].block.headings.sheet) else ():
            if ADDRESS.field in row.values and HOUSE.field not in row.values and not row.problems:
                row.problems.extend(self._names.why_not(row.values[ADDRESS.field]))

    def _record(self, values: Values, lines: Sequence[Values]) -> Data:
        if (named := values.get(OPERATION.field, self.operation)) != self.operation:
            cause = SheetPhrase.OTHER_OPERATION(operation=self.operation, cell=named)
            raise InvalidRecordError(Problem(OPERATION.field, cause))
        if JSON.field not in values:
            return self._table.record(values, lines) | picked(values, *_OF_ANY_RECORD)
        cells = {field for each in (values, *lines) for field in each}
        if extra := cells - {JSON.field, OPERATION.field, *_OF_ANY_RECORD}:
            raise InvalidRecordError(Problem(min(extra), SheetPhrase.BESIDE_JSON()))
        parsed = jsonlines.parse(values[JSON.field], JsonPhrase.ONE_PER_CELL())
        if isinstance(parsed, InvalidRecordError):
            raise InvalidRecordError(Problem(JSON.field, parsed.text))
        if not isinstance(parsed, dict):
            raise InvalidRecordError(Problem(JSON.field, CommonPhrase.NOT_AN_OBJECT()))
        given = picked(self._defaults.values, *_OF_ANY_RECORD)
        return given | parsed | picked(values, *_OF_ANY_RECORD)


def _not_sent(block: Block, field: str, rows: Sequence[int]) -> Note:
    where, heading = places(block.sheet, sorted(rows)), block.heading(block.indexes(field)[0])
    return Note(ReaderPhrase.CELLS_NOT_SENT(where=where, heading=str(heading)))


def by_first_row(found: Sequence[tuple[ReadRow, Problem]]) -> tuple[ReadRow, InvalidRecordError]:
    """Return the first of the blamed rows, and an error whose other problems name their rows."""
    first = found[0][0]
    return first, InvalidRecordError(
        *(each if row is first else _in_row(row, each) for row, each in found)
    )


def _in_row(row: ReadRow, problem: Problem) -> Problem:
    return Problem(row.location, problem.with_field)
