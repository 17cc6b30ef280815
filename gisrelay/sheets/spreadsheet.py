"""Reads a spreadsheet's rows as records, and names their problems by the user's own headings."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain, groupby, zip_longest
from typing import TYPE_CHECKING, BinaryIO

from gisrelay.adapters import jsonlines
from gisrelay.adapters.sheets import files
from gisrelay.adapters.sheets.grid import Grid, Number, places
from gisrelay.application.intake import validation
from gisrelay.application.intake.naming import NameResolver
from gisrelay.application.queries.directory import house_guid, org_guid
from gisrelay.domain.catalogue import (
    LANGUAGES,
    CommonPhrase,
    JsonPhrase,
    SheetPhrase,
    Text,
)
from gisrelay.domain.content import Source
from gisrelay.domain.directory.names import is_name
from gisrelay.domain.errors import BadValueError, InvalidRecordError, Problem, SheetError, cause_of
from gisrelay.domain.values import Data
from gisrelay.operations import load_registry
from gisrelay.settings import SheetsSettings
from gisrelay.sheets import cells, joining, report_rows, shapes
from gisrelay.sheets.accounts import ACCOUNTS, PLACES
from gisrelay.sheets.headers import Block, Headings
from gisrelay.sheets.meters import KnownMeters
from gisrelay.sheets.readings import READINGS
from gisrelay.sheets.table import (
    ADDRESS,
    DUE,
    HOUSE,
    JSON,
    KEY,
    OPERATION,
    ORG,
    PULLED,
    REASON,
    UNUSED,
    Column,
    Table,
    Values,
    picked,
)
from gisrelay.sheets.tables import table_for, tables_in

if TYPE_CHECKING:
    from gisrelay.relay import Relay

_MAY_BE_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}([.,])[0-9]{3}")
_OPERATION_NAME = re.compile("[a-z]+[A-Z][A-Za-z0-9]+")
_PORTALS_ACCOUNTS = ["TYPE", "LSv4"]
_DECIMAL_MARK = re.compile(r"([.,])[0-9]+$")


@dataclass(frozen=True, slots=True)
class Row:
    """One row of a spreadsheet, with its record or the error that refuses it.

    `sheet` is empty for a file of text. Rows that are joined each have the record that they make
    together.
    """

    sheet: str
    number: int
    record: Data | InvalidRecordError
    source: Source
    block: Block
    table: Table
    guard: validation.Guard | None
    is_joined: bool = False

    def explain(self, error: InvalidRecordError) -> InvalidRecordError:
        """Return the same problems under the headings of the columns that caused them."""
        return InvalidRecordError(*map(self._under_heading, error.problems))

    def _under_heading(self, problem: Problem) -> Problem:
        heading = self._heading(problem.field)
        return problem if heading == problem.field else Problem(heading, problem.text)

    def _heading(self, place: str) -> str | Text:
        """Return the heading of the column that fills the record's field at `place`."""
        row = self.block.rows[self.number]
        cells_by_column = enumerate(zip_longest(self.block.columns, row, fillvalue=None))
        own = [(not cell, n, column.field) for n, (column, cell) in cells_by_column if column]
        if place.startswith(("data", "context")) and any(
            field == JSON.field and not is_blank for is_blank, _, field in own
        ):
            return f"{JSON.heading('en')} {place}"
        # From the innermost name outwards, and a filled cell before an empty one.
        for name in reversed(re.findall(r"[^.\[\]]+", place)):
            names = self.table.blamed.get(name, (name,))
            if found := [
                each for each in own if each[2] in names or each[2].split(":")[0] in names
            ]:
                return self.block.heading(min(found)[1])
            if lacking := [each for each in self.table.columns if each.field in names]:
                return lacking[0].heading("ru")
        return "" if place == "data" else place


class Spreadsheet:
    """A spreadsheet that has been read whole, and yields its rows. Raises `SheetError`.

    `org` and `house` are for the rows that name none. `notes` say what was passed over.
    """

    def __init__(
        self,
        relay: "Relay",
        operation: str,
        file: BinaryIO,
        *,
        org: str | None = None,
        house: str | None = None,
        ignore: Iterable[str] = (),
    ) -> None:
        ports, settings = relay.ports, relay.sheets
        self.notes: list[str] = []
        self._operation = validation.layout_of(ports, operation, is_import=True).name
        self._table = table_for(ports.recipes, self._operation)
        self._tables = tables_in(ports.recipes)
        self._org, self._house = org and org_guid(ports, org), house and house_guid(ports, house)
        self._names = NameResolver(ports)
        self._meters = KnownMeters(ports)
        self._headings = Headings(self._table, settings, ignore)
        self._others = [
            Headings(each, settings) for each in self._tables.values() if each != self._table
        ]
        with _naming(file):
            self._blocks = self._find_blocks(files.read(file, file.name))
            named = any(each.has(ORG.field, JSON.field) for each in self._blocks)
            if len(self) and not (org or named):
                raise SheetError(
                    "names no organisation; give its orgPPAGUID as --org, or in a column "
                    f"{ORG.heading('ru')!r}"
                )
        self._joined = dict(self._join()) if self._table is ACCOUNTS else {}
        good = sorted(row for row, record in self._joined.items() if isinstance(record, dict))
        for sheet, rows in groupby(good, key=lambda row: row[0]):
            where = places(sheet, [number for _, number in rows])
            self.notes.append(f"{where}: joined, as premises of an account that takes several rows")

    def __len__(self) -> int:
        return sum(len(block.rows) for block in self._blocks)

    def __iter__(self) -> Iterator[Row]:
        for block in self._blocks:
            marks = _decimal_marks(block)
            kept = [n for n, column in enumerate(block.columns) if column is not REASON]
            header = tuple(block.header[n] for n in kept)
            for number, row in block.rows.items():
                beyond = row[len(block.header) :]
                texts = (*(str(row[n]) if n < len(row) else "" for n in kept), *map(str, beyond))
                source = Source(header + ("",) * len(beyond), texts)
                values, problems = _values(block, row, marks)
                house = self._complete(values, problems)
                # Returned rows are mixed with those of other houses, so each keeps its house.
                # A row with a problem does not, since its faulty cell may name another house.
                if house and not problems:
                    source = source.with_cell(HOUSE.heading("ru"), house)
                joined = self._joined.get((block.sheet, number))
                record: Data | InvalidRecordError
                if problems:
                    record = InvalidRecordError(*problems)
                else:
                    record = joined or _or_refusal(partial(self._record, values))
                guard = None if picked(values, KEY.field, JSON.field) else self._table.guard
                yield Row(
                    block.sheet, number, record, source, block, self._table, guard, bool(joined)
                )

    def _join(self) -> Iterator[tuple[tuple[str, int], Data | InvalidRecordError]]:
        """Yield the common record, or refusal, of each row whose account takes several."""
        for group in joining.groups(self._rows_that_share_a_key(), self._org):
            record = _or_refusal(partial(self._joined_record, group))
            yield from (((row.sheet, row.number), record) for row in group)

    def _rows_that_share_a_key(self) -> Iterator[joining.AccountRow]:
        def key(block: Block, row: Sequence[str]) -> str:
            own = block.has(KEY.field) and shapes.first_value(block, row, [KEY.field])
            return own or shapes.first_value(block, row, ACCOUNTS.needs[0])

        # Where no column names premises, no rows can differ in them.
        if not any(block.has(*PLACES) for block in self._blocks):
            return
        keys = [[key(block, row) for row in block.rows.values()] for block in self._blocks]
        counts = Counter(chain.from_iterable(keys))
        for block, own in zip(self._blocks, keys, strict=True):
            marks = _decimal_marks(block)
            for (number, row), name in zip(block.rows.items(), own, strict=True):
                if name and counts[name] > 1:
                    values, problems = _values(block, row, marks)
                    self._complete(values, problems)
                    if JSON.field not in values:
                        yield joining.AccountRow(block.sheet, number, values, problems)

    def _joined_record(self, group: Sequence[joining.AccountRow]) -> Data:
        values, premises = joining.joined(group)
        record = self._record(values)
        record["data"]["Accommodation"] = premises
        return record

    def _find_blocks(self, grids: Sequence[Grid]) -> list[Block]:
        found: list[Block] = []
        if any(each.is_hidden and _PORTALS_ACCOUNTS in each.rows.values() for each in grids):
            raise SheetError(
                "is the portal's workbook of accounts, whose premises would be lost; copy the "
                "rows into a file from `gisrelay template accounts`"
            )
        for grid in grids:
            blocks = [each for each in self._headings.blocks(grid) if self._is_ours(each)]
            if grid.is_hidden:
                self.notes += [f"sheet {grid.name!r} is hidden, and was not read"] * bool(blocks)
            elif blocks:
                found += blocks
                for block in blocks:
                    self.notes += report_rows.drop(block, self._table)
                    self.notes += shapes.check(grid, block, self._table)
            elif grid.rows:
                self.notes.append(f"sheet {grid.name!r} has no header for this, and was not read")
        if not found:
            examples = [each.heading("ru") for each in self._table.columns if each.in_template][:3]
            examples = examples if self._operation in self._tables else ["Ключ", "JSON"]
            raise SheetError(
                f"has no header for {self._operation}: a row with headings such as "
                f"{', '.join(examples)}"
            )
        for block in found:
            self.notes += self._headings.check(block, self._others)
            self._drop_other_operations(block)
        return found

    def _is_ours(self, block: Block) -> bool:
        """Return whether a header fits this operation at least as well as any other."""
        ours = self._headings.count(block.header)
        is_others = any(each.count(block.header) > ours for each in self._others)
        return block.has(OPERATION.field) or not is_others

    def _drop_other_operations(self, block: Block) -> None:
        for index in (n for n, column in enumerate(block.columns) if column is OPERATION):
            others = {
                number: row[index].strip()
                for number, row in block.rows.items()
                if len(row) > index and self._is_other_operation(row[index].strip())
            }
            for number in others:
                del block.rows[number]
            if others:
                names = ", ".join(sorted(set(others.values())))
                self.notes.append(f"{len(others)} rows are for {names:.300}, and were not read")

    def _is_other_operation(self, name: str) -> bool:
        return name != self._operation and bool(_OPERATION_NAME.fullmatch(name))

    def _complete(self, values: Values, problems: list[Problem]) -> str | None:
        """Add what a row's address and meter tell. If that gives no house, add the file's.

        Return the file's house if it was added. A name that cannot be resolved joins `problems`.
        """
        self._resolve(values, problems, ORG, ORG)
        self._resolve(values, problems, HOUSE, HOUSE)
        address = None if picked(values, HOUSE.field) else values.get(ADDRESS.field)
        if address and cells.is_guid(address):
            values[HOUSE.field] = cells.guid(address)
        elif address and self._names.directory.houses.matching(address):
            self._resolve(values, problems, ADDRESS, HOUSE)
        org = values.get(ORG.field, self._org)
        if self._table is READINGS and org:
            self._meters.complete(org, values)
        if picked(values, HOUSE.field, JSON.field):
            return None
        if self._house:
            values[HOUSE.field] = self._house
        elif address and not problems:  # the refusal then lists the nearest known addresses
            self._resolve(values, problems, ADDRESS, HOUSE)
        return self._house

    def _resolve(self, values: Values, problems: list[Problem], named: Column, to: Column) -> None:
        """Give the column `to` the GUID of the name or the address in the column `named`."""
        if is_name(name := values.get(named.field)):
            known = self._names.directory
            try:
                names = known.orgs if to is ORG else known.houses
                values[to.field] = names.resolve(name, named.field)
            except InvalidRecordError as error:
                values.pop(to.field, None)
                problems += error.problems

    def _record(self, values: Values) -> Data:
        if (named := values.get(OPERATION.field, self._operation)) != self._operation:
            cause = SheetPhrase.OTHER_OPERATION(operation=self._operation, cell=named)
            raise InvalidRecordError(Problem(OPERATION.field, cause))
        given = picked(values, ORG.field, KEY.field, DUE.field, PULLED.field)
        if JSON.field not in values:
            return self._table.record(values) | given
        if extra := values.keys() - {JSON.field, OPERATION.field, *given}:
            raise InvalidRecordError(Problem(min(extra), SheetPhrase.BESIDE_JSON()))
        parsed = jsonlines.parse(values[JSON.field], JsonPhrase.ONE_PER_CELL())
        if isinstance(parsed, InvalidRecordError):
            raise InvalidRecordError(Problem(JSON.field, parsed.text))
        if not isinstance(parsed, dict):
            raise InvalidRecordError(Problem(JSON.field, CommonPhrase.NOT_AN_OBJECT()))
        return parsed | given


def likeliest_operation(file: BinaryIO) -> str:
    """Return the operation whose headings a file has the most of. Raises `SheetError`."""
    with _naming(file):
        grids = files.read(file, file.name)
    tables = tables_in(load_registry())

    def matches(operation: str) -> int:
        headings = Headings(tables[operation], SheetsSettings())
        blocks = (block for grid in grids for block in headings.blocks(grid))
        return max((headings.count(block.header) for block in blocks), default=0)

    return max(tables, key=matches)


@contextmanager
def _naming(file: BinaryIO) -> Iterator[None]:
    """Put the file's name before the text of any `SheetError`."""
    try:
        yield
    except SheetError as error:
        raise SheetError(f"{file.name}: {error}") from None


def _or_refusal(make: Callable[[], Data]) -> Data | InvalidRecordError:
    try:
        return make()
    except InvalidRecordError as error:
        return InvalidRecordError(*error.problems)  # without the traceback, which holds the row


def _values(
    block: Block, row: Sequence[str], marks: Mapping[int, set[str]]
) -> tuple[Values, list[Problem]]:
    """Return the values of a row's good cells, and the problems of the others."""
    values: Values = {}
    problems: list[Problem] = []
    reason = "".join(cell for each, cell in zip(block.columns, row, strict=False) if each is REASON)
    for index, (column, cell) in enumerate(zip_longest(block.columns, row)):
        if not cell or column is UNUSED or column is REASON:
            continue
        try:
            if not (text := cell if column is JSON else cells.tidied(cell)):
                continue
            if column is None:
                raise BadValueError(SheetPhrase.NO_HEADING(cell=text))
            if index in marks:
                _check_thousands(text, marks[index], reason)
            if (value := column.value(text)) and values.setdefault(column.field, value) != value:
                raise BadValueError(SheetPhrase.TWO_VALUES())
        except ValueError as error:
            field = column.field if column else block.heading(index)
            problems.append(Problem(field, cause_of(error)))
    return values, problems


def _decimal_marks(block: Block) -> dict[int, set[str]]:
    """Return for each column of numbers the marks that it clearly uses for decimals."""
    return {
        index: {
            mark[1]
            for row in block.rows.values()
            if len(row) > index and (mark := _DECIMAL_MARK.search(cell := row[index].strip()))
            if not _MAY_BE_THOUSANDS.fullmatch(cell) and cell.count(mark[1]) == 1
            if not isinstance(row[index], Number)
        }
        for index, column in enumerate(block.columns)
        if column and column.read is cells.number
    }


def _check_thousands(text: str, marks: set[str], reason: str) -> None:
    """Refuse a number such as 1.234 if the column's other cells have another decimal mark.

    A returned row is no longer among the rows that made it unclear, so its `reason` is checked too.
    """
    if isinstance(text, Number) or not (found := _MAY_BE_THOUSANDS.fullmatch(text)):
        return
    own, other = found[1], "." if found[1] == "," else ","
    cause = SheetPhrase.THOUSANDS_OR_DECIMALS(
        cell=text, mark=other, whole=text.replace(own, ""), decimal=text.replace(own, other)
    )
    came_back_for_it = reason and any(cause.render(each) in reason for each in LANGUAGES)
    if marks == {other} or came_back_for_it:
        raise BadValueError(cause)
