"""Submits a spreadsheet's records, and stores a row's own cells beside its record."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import tee
from typing import BinaryIO

from gisrelay.adapters.sheets.grid import place
from gisrelay.adapters.sheets.writing import Kind
from gisrelay.api.submitting import Item, Sourced, submit_each
from gisrelay.application.ports import Ports
from gisrelay.domain.catalogue import CommonPhrase, Language, SheetPhrase, Text, joined
from gisrelay.domain.content import Source
from gisrelay.domain.errors import InvalidRecordError
from gisrelay.sheets import joining
from gisrelay.sheets.blocks import Block
from gisrelay.sheets.options import Note
from gisrelay.sheets.returning import NO_ROW, Returned, write_returned
from gisrelay.sheets.row_reader import ReadRow
from gisrelay.sheets.spreadsheet import Entry, Spreadsheet, by_first_row


@dataclass(frozen=True, slots=True)
class RefusedRow:
    """A record that was not stored, by the first row to blame.

    Its problems name columns by the user's headings. `text.render("ru")` says it all in Russian.
    `key` is None if it would have been made of several cells, and the rows made no record.
    """

    sheet: str
    number: int
    error: InvalidRecordError
    source: Source
    _rows: Sequence[Returned] = field(repr=False)
    _lists: Sequence[Block] = field(default=(), repr=False)
    key: str | None = None

    @property
    def text(self) -> Text:
        """The row's place and its problems, as one text."""
        return CommonPhrase.AT_FIELD(field=place(self.sheet, self.number), cause=self.error.text)

    def __str__(self) -> str:
        return str(self.text)


def rows_of(refused: RefusedRow) -> Sequence[Returned]:
    """Return all the rows of a refused record, each with its reason."""
    return refused._rows  # noqa: SLF001 - it is of this module


@dataclass(frozen=True, slots=True)
class FileSubmissions:
    """The result of `submit_file`: the stored `items`, the `refused` records, and `notes`.

    The notes say which rows, columns and sheets were passed over, such as totals.
    """

    items: list[Item] = field(default_factory=list)
    refused: list[RefusedRow] = field(default_factory=list)
    notes: Sequence[Note] = ()

    def write_refused(self, file: BinaryIO, *, kind: Kind, language: Language = "ru") -> int:
        """Write the refused rows under their own headings, with the reason. Return how many."""
        rows = [row for each in self.refused for row in rows_of(each)]
        lists = dict.fromkeys(block for each in self.refused for block in each._lists)  # noqa: SLF001
        write_returned([*rows, *listed_rows(lists)], file, kind=kind, language=language)
        return len(rows)


def submit_entries(
    ports: Ports, sheet: Spreadsheet, *, adopt: bool, force: bool
) -> Iterator[tuple[Entry, Item | RefusedRow]]:
    """Submit the records, and yield each in order with its result, once that is durable."""
    ahead, behind = tee(sheet)
    records = (sourced(each) for each in ahead)
    results = submit_each(
        ports, sheet.operation, records, sheet.org, None, adopt=adopt, force=force
    )
    for result, entry in zip(results, behind, strict=True):
        yield (
            entry,
            result if isinstance(result, Item) else refused_row(entry, result.error, sheet.lists),
        )


def sourced(entry: Entry) -> Sourced:
    """Return a record with its row, to give back if GIS rejects it. Several rows are not kept."""
    row, *others = entry.rows
    source = NO_ROW if others or row.block.headings.is_joined else entry.source(row)
    return Sourced(entry.record, source, entry.guard)


def returned_row(entry: Entry, row: ReadRow, reason: Text) -> Returned:
    """Return one of a record's rows as it was written, to be given back for that reason."""
    headings = row.block.headings
    title = headings.sheet.title if headings.sheet and headings.is_joined else ""
    return Returned(entry.source(row), reason, title)


def listed_rows(lists: Iterable[Block]) -> Iterator[Returned]:
    """Yield the rows of lists for look-up, without which the mended rows could not be read."""
    for block in lists:
        title, width = block.headings.sheet.title if block.headings.sheet else "", len(block.header)
        for row in block.rows.values():
            cells = tuple([*map(str, row), *[""] * width][:width])
            yield Returned(Source(block.header, cells), CommonPhrase.VERBATIM(text=""), title)


def refused_row(entry: Entry, error: InvalidRecordError, lists: Sequence[Block] = ()) -> RefusedRow:
    """Return a refused record, with each problem laid to the row and the heading that caused it."""
    blamed = entry.blame(error)
    first, explained = by_first_row(blamed)
    causes, rows = defaultdict(list), []
    for row, problem in blamed:
        causes[row.block, row.number].append(problem.with_field)
    for_another = SheetPhrase.JOINED_ROW_REFUSED(rows=joining.where(entry.rows))
    for row in entry.rows:
        own = causes[row.block, row.number]
        rows.append(returned_row(entry, row, joined(own) if own else for_another))
    sheets = filter(None, (row.block.headings.sheet for row in entry.rows))
    lists = lists if any(each.needs_lists for each in sheets) else ()
    source = entry.source(first)
    return RefusedRow(first.block.sheet, first.number, explained, source, rows, lists, entry.key)
