"""Submitting a spreadsheet row by row."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from gisrelay.adapters.sheets.grid import place
from gisrelay.api.submitting import Item
from gisrelay.application.ports import Ports
from gisrelay.sheets.spreadsheet import Spreadsheet
from gisrelay.sheets.submitting import FileSubmissions, RefusedRow, submit_rows


@dataclass(frozen=True, slots=True)
class RowResult:
    """What became of one row of a spreadsheet: it was stored as an `Item`, or refused.

    `location` names the row as a person would, and `record` is the record that it made, if any.
    """

    location: str
    number: int
    record: object
    result: Item | RefusedRow


class RowSubmissions:
    """A spreadsheet that has been read. Iterating stores its rows, and `len` counts them."""

    def __init__(
        self,
        ports: Ports,
        operation: str,
        rows: Spreadsheet,
        org: str | None,
        wake_worker: Callable[[], None],
        *,
        adopt: bool,
        force: bool,
    ) -> None:
        self._rows = rows
        self._submit = partial(submit_rows, ports, operation, rows, org, adopt=adopt, force=force)
        self._wake_worker = wake_worker

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[RowResult]:
        try:
            for row, result in self._submit():
                yield RowResult(str(place(row.sheet, row.number)), row.number, row.record, result)
        finally:
            self._wake_worker()

    @property
    def notes(self) -> Sequence[str]:
        """What the reader passed over or joined, in sentences for the person who sent the file."""
        return self._rows.notes

    def store_all(self) -> FileSubmissions:
        """Store every row, and return those that were stored and those that were refused."""
        done = FileSubmissions(notes=self.notes)
        for row in self:
            if isinstance(row.result, Item):
                done.items.append(row.result)
            else:
                done.refused.append(row.result)
        return done
