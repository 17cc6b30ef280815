"""Submits a spreadsheet's rows, and stores each row's own cells beside its record."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import tee
from typing import BinaryIO

from gisrelay.adapters.sheets.grid import place
from gisrelay.adapters.sheets.writing import Kind
from gisrelay.api.submitting import Item, Sourced, submit_each
from gisrelay.application.ports import Ports
from gisrelay.domain.catalogue import (
    Language,
)
from gisrelay.domain.content import Source
from gisrelay.domain.errors import InvalidRecordError
from gisrelay.sheets.returning import NO_ROW, write_sources
from gisrelay.sheets.spreadsheet import Row


@dataclass(frozen=True, slots=True)
class RefusedRow:
    """A row that was not stored. Its problems name columns by the user's headings."""

    sheet: str
    number: int
    error: InvalidRecordError
    source: Source

    def __str__(self) -> str:
        return f"{place(self.sheet, self.number)}: {self.error}"


@dataclass(frozen=True, slots=True)
class FileSubmissions:
    """The result of `submit_file`: the stored `items`, the `refused` rows, and `notes`.

    The notes say which rows and sheets were passed over, such as totals and hidden sheets.
    """

    items: list[Item] = field(default_factory=list)
    refused: list[RefusedRow] = field(default_factory=list)
    notes: Sequence[str] = ()

    def write_refused(self, file: BinaryIO, *, kind: Kind, language: Language = "ru") -> int:
        """Write the refused rows under their own headings, with the reason. Return how many."""
        rows = [(each.source, each.error.text.render(language)) for each in self.refused]
        return write_sources(rows, file, kind=kind, language=language)


def submit_rows(
    ports: Ports, operation: str, rows: Iterable[Row], org: str | None, *, adopt: bool, force: bool
) -> Iterator[tuple[Row, Item | RefusedRow]]:
    """Submit the rows, and yield each in order with its result, once that is durable."""
    ahead, behind = tee(rows)
    records = (
        Sourced(row.record, NO_ROW if row.is_joined else row.source, row.guard) for row in ahead
    )
    results = submit_each(ports, operation, records, org, None, adopt=adopt, force=force)
    for result, row in zip(results, behind, strict=True):
        if isinstance(result, Item):
            yield row, result
        else:
            yield row, RefusedRow(row.sheet, row.number, row.explain(result.error), row.source)
