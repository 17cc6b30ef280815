"""Submitting a spreadsheet record by record."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from gisrelay.adapters.sheets.grid import place
from gisrelay.api.submitting import Item
from gisrelay.application.ports import Ports
from gisrelay.domain.catalogue import Text
from gisrelay.sheets.options import Note
from gisrelay.sheets.spreadsheet import Spreadsheet
from gisrelay.sheets.submitting import FileSubmissions, RefusedRow, submit_entries


@dataclass(frozen=True, slots=True)
class RowResult:
    """What became of one record of a spreadsheet: it was stored as an `Item`, or refused.

    It takes so many `rows`. `location` and `number` name the first, or the one to blame. `record`
    is what they made, if anything.
    """

    location: Text
    number: int
    rows: int
    record: object
    result: Item | RefusedRow


class RowSubmissions:
    """A spreadsheet that has been read. Iterating stores its records, and `len` counts its rows.

    `operation` is the one that they are for, and `kind` names it for a person.
    """

    def __init__(
        self,
        ports: Ports,
        sheet: Spreadsheet,
        wake_worker: Callable[[], None],
        *,
        adopt: bool,
        force: bool,
    ) -> None:
        self.operation, self.kind = sheet.operation, sheet.kind
        self._sheet = sheet
        self._submit = partial(submit_entries, ports, sheet, adopt=adopt, force=force)
        self._wake_worker = wake_worker

    def __len__(self) -> int:
        return len(self._sheet)

    def __iter__(self) -> Iterator[RowResult]:
        try:
            for entry, result in self._submit():
                sheet, number = entry.rows[0].block.sheet, entry.rows[0].number
                if isinstance(result, RefusedRow):
                    sheet, number = result.sheet, result.number
                yield RowResult(place(sheet, number), number, len(entry.rows), entry.record, result)
        finally:
            self._wake_worker()

    @property
    def notes(self) -> Sequence[Note]:
        """What the reader passed over, in sentences for the person who sent the file.

        Notes on single cells are added once the last record has been read.
        """
        return self._sheet.notes

    def store_all(self) -> FileSubmissions:
        """Store every record, and return those that were stored and those that were refused."""
        done = FileSubmissions(notes=self.notes)
        for row in self:
            if isinstance(row.result, Item):
                done.items.append(row.result)
            else:
                done.refused.append(row.result)
        return done
