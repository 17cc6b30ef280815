"""Reads an input file, a spreadsheet or JSON, as lines that each make one record."""

import io
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple, Protocol, cast

from gisrelay.adapters import jsonlines
from gisrelay.adapters.sheets import files
from gisrelay.adapters.sheets.grid import MAX_CELL_LENGTH, Grid, place
from gisrelay.api.submitting import checked_chunks
from gisrelay.application.intake.submission_batch import CheckedRecord
from gisrelay.domain.catalogue import (
    CommandPhrase,
    CommonPhrase,
    InputFilePhrase,
    ReaderPhrase,
    SheetPhrase,
    Text,
)
from gisrelay.domain.content import Source
from gisrelay.domain.errors import InvalidRecordError, SheetError
from gisrelay.sheets.columns import JSON, OPERATION, ORG
from gisrelay.sheets.outline import options_of
from gisrelay.sheets.returning import Returned
from gisrelay.sheets.spreadsheet import Entry, Spreadsheet
from gisrelay.sheets.submitting import listed_rows, refused_row, returned_row, rows_of, sourced

if TYPE_CHECKING:
    from gisrelay.relay import Relay

MAX_FILE_BYTES = 20 * 2**20
MAX_RECORDS = 50_000
"""One request reads and stores the whole file, so these are far below the command's limits."""

_NO_REASON = CommonPhrase.VERBATIM(text="")
_UNREADABLE = object()  # stands for the organisation of a line whose own could not be read


@dataclass(frozen=True, slots=True)
class Plan:
    """All that decides how a file is read, so that its submission reads it as its preview did.

    `meanings` has our heading for each of the user's.
    """

    operation: str
    org: str | None = None
    house: str | None = None
    layout: str | None = None
    meanings: Mapping[str, str] = field(default_factory=dict)
    values: Mapping[str, str] = field(default_factory=dict)


class Refusal(NamedTuple):
    """Why a line is refused, the place to blame, and its rows with their reasons."""

    location: Text
    error: InvalidRecordError
    rows: Sequence[Returned]


class Line(Protocol):
    """The part of a file that makes one record: some rows, or a piece of JSON."""

    @property
    def location(self) -> Text: ...

    def record(self) -> object:
        """Return what there is to validate."""

    def named_orgs(self) -> Iterable[object]:
        """Return the organisations that the line names, as it spells them."""

    def rows(self) -> Sequence[Returned]:
        """Return the line as it was written, to give back if GIS rejects it."""

    def refusal(self, error: InvalidRecordError) -> Refusal: ...


@dataclass(frozen=True, slots=True)
class FileLines:
    """A file that has been read by a `plan`. Its `lists` must go with any rows that come back.

    `orgs` are those that it is about. It `has_strays` if some line may be about another.
    """

    plan: Plan
    lines: Sequence[Line]
    notes: Sequence[Text]
    lists: Sequence[Returned]
    orgs: tuple[str, ...]
    has_strays: bool

    def checked(self, relay: "Relay") -> Iterator[list[CheckedRecord]]:
        """Validate the records, and yield the results a commit's worth at a time."""
        records, plan = (each.record() for each in self.lines), self.plan
        return checked_chunks(relay.ports, plan.operation, records, plan.org, None, adopt=False)


class OpenFile:
    """A spreadsheet's `grids`, or else a file's JSON. Raises `SheetError` if it has neither."""

    def __init__(self, name: str, content: bytes) -> None:
        if len(content) > MAX_FILE_BYTES:
            raise SheetError(InputFilePhrase.TOO_LARGE(most=MAX_FILE_BYTES // 2**20))
        self._file = io.BytesIO(content)
        self._file.name = name
        self.grids: Sequence[Grid] = ()
        self._json: Sequence[tuple[int, object]] = ()
        if files.is_spreadsheet(name):
            self.grids = files.read(self._file, name)
        else:
            stream: io.BufferedReader = io.BufferedReader(self._file)
            self._json = list(islice(jsonlines.read(stream), MAX_RECORDS + 1))
        if not (self._json or any(each.rows for each in self.grids)):
            raise SheetError(ReaderPhrase.EMPTY())
        errors = [each for _, each in self._json if isinstance(each, InvalidRecordError)]
        if errors and len(errors) == len(self._json):
            raise SheetError(InputFilePhrase.NEITHER_SHEET_NOR_JSON(cause=errors[0].text))

    def read(self, relay: "Relay", plan: Plan) -> FileLines:
        """Return all the file's lines. Raises `SheetError`."""
        lines: list[Line] = [_JsonLine(plan.operation, *each) for each in self._json]
        notes: list[Text] = []
        lists: list[Returned] = []
        if self.grids:
            sheet = self._spreadsheet(relay, plan)
            entries = list(islice(sheet, MAX_RECORDS + 1))
            lines, notes = [*map(_SheetLine, entries)], [each.text for each in sheet.notes]
            sheets = {row.block.headings.sheet for each in entries for row in each.rows}
            if any(each and each.needs_lists for each in sheets):
                lists = list(listed_rows(sheet.lists))
        if len(lines) > MAX_RECORDS:
            raise SheetError(InputFilePhrase.TOO_MANY_RECORDS(most=MAX_RECORDS))
        orgs = _orgs_of(relay, lines, plan.org)
        return FileLines(plan, lines, notes, lists, tuple(sorted(filter(None, orgs))), None in orgs)

    def _spreadsheet(self, relay: "Relay", plan: Plan) -> Spreadsheet:
        options = replace(
            options_of(plan.meanings), house=plan.house, values=plan.values, layout=plan.layout
        )
        try:
            return Spreadsheet(relay, plan.operation, self._file, plan.org, options, self.grids)
        except SheetError as error:  # less the file's name, which the operator has in view
            raise SheetError(cast("Text", error.text.values.get("cause", error.text))) from None


def _orgs_of(relay: "Relay", lines: Iterable[Line], chosen: str | None) -> set[str | None]:
    """Return the lines' organisations, with None for any that is unknown or beyond the limit."""

    @cache
    def guid_of(named: str) -> str | None:
        with suppress(InvalidRecordError):  # validation refuses the record for it
            return relay.queries.org_guid(named)
        return None

    found: set[str | None] = {chosen} if chosen else set()
    for line in lines:
        named = {guid_of(each) if isinstance(each, str) else None for each in line.named_orgs()}
        found |= named or {chosen}
    return found


@dataclass(frozen=True, slots=True)
class _SheetLine:
    entry: Entry

    @property
    def location(self) -> Text:
        return self.entry.rows[0].location

    def record(self) -> object:
        return sourced(self.entry)

    def named_orgs(self) -> Iterable[object]:
        entry = self.entry
        if not isinstance(entry.record, InvalidRecordError):
            return filter(None, [entry.record.get(ORG.field)])
        named: list[object] = [entry.added.get(ORG.field)]
        for row in entry.rows:
            is_unread = JSON.field in row.values or any(n.field == ORG.field for n in row.problems)
            named += [row.values.get(ORG.field), _UNREADABLE if is_unread else None]
        return filter(None, named)

    def rows(self) -> Sequence[Returned]:
        return [returned_row(self.entry, row, _NO_REASON) for row in self.entry.rows]

    def refusal(self, error: InvalidRecordError) -> Refusal:
        refused = refused_row(self.entry, error)
        return Refusal(place(refused.sheet, refused.number), refused.error, rows_of(refused))


@dataclass(frozen=True, slots=True)
class _JsonLine:
    """A record of JSON. It comes back as a row with the JSON in one cell, as a program's does."""

    operation: str
    number: int
    value: object

    @property
    def location(self) -> Text:
        return CommandPhrase.LINE(number=self.number)

    def record(self) -> object:
        return self.value

    def named_orgs(self) -> Iterable[object]:
        value = self.value
        return filter(None, [value.get(ORG.field) if isinstance(value, Mapping) else _UNREADABLE])

    def rows(self) -> Sequence[Returned]:
        is_read = not isinstance(self.value, InvalidRecordError)
        spelled = json.dumps(self.value, ensure_ascii=False, default=str) if is_read else ""
        if len(spelled) > MAX_CELL_LENGTH:
            spelled = SheetPhrase.TOO_LONG_FOR_A_CELL().render("ru")
        header = (OPERATION.heading("ru"), JSON.heading("ru"))
        return [Returned(Source(header, (self.operation, spelled)), _NO_REASON)]

    def refusal(self, error: InvalidRecordError) -> Refusal:
        reason = CommonPhrase.AT_FIELD(field=self.location, cause=error.text)
        return Refusal(self.location, error, [each._replace(reason=reason) for each in self.rows()])
