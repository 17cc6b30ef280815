"""Words the changes that a preview has found, with the labels of a record's page."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from gisrelay.api.input_files.reports import Example
from gisrelay.application.queries.referents import Referent
from gisrelay.console.content import labelled
from gisrelay.console.visit import visit
from gisrelay.domain.intake.changes import Change, Path, Value


class ChangeRow(NamedTuple):
    """A changed field's label, after those of the fields `around` it, and its two values."""

    around: str
    label: str
    old: str
    new: str
    is_cleared: bool


def change_rows(example: Example) -> Iterator[ChangeRow]:
    """Yield a row for each of a record's changes, with the cleared fields first."""
    for each in sorted(example.changes, key=lambda change: not change.is_cleared):
        row = _row(each, example.referents)
        if row.is_cleared or row.old != row.new:  # two spellings of a reference may read alike
            yield row


def _row(change: Change, referents: Mapping[str, Referent]) -> ChangeRow:
    def text(path: Path, values: Sequence[Value]) -> str:
        return "; ".join(labelled(path, each, referents, visit())[1].text for each in values)

    around, field = labelled(change.path, [*change.new, *change.old, ""][0], referents, visit())
    if change.line:  # a line's service says more than its number
        path, subject = change.line
        around = [text(path, [subject]), *around[1:]]
    old, new = (text(change.path, values) for values in (change.old, change.new))
    return ChangeRow(" / ".join(around), field.label, old, new, change.is_cleared)
