"""Finds the lines of an input that only repeat a record's latest items.

The rule is in `domain/intake/duplicate_lines.py`.
"""

from collections.abc import Sequence
from typing import NamedTuple

from gisrelay.application.intake.storing import Receipt
from gisrelay.application.intake.validation import Submission
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.errors import DamagedStreamError
from gisrelay.domain.intake.duplicate_lines import items_to_compare, repeated_lines


class Repeat(NamedTuple):
    """A receipt for each leading line that is a repeat, and whether more lines could be too."""

    receipts: Sequence[Receipt] = ()
    may_grow: bool = False


def find(uow: UnitOfWork, lines: Sequence[Submission]) -> Repeat:
    """Compare the first lines that one input has for a key with that record's items."""
    stream = uow.tx.records.find(*lines[0].full_key)
    try:
        record = uow.record(stream) if stream else None
    except DamagedStreamError:  # storing the line will report it
        record = None
    if record is None:
        return Repeat()

    stored = {i.number: uow.vault.content(i.submitted.content) for i in items_to_compare(record)}
    found = repeated_lines(lines[0].recipe, stored, [line.validated.content for line in lines])
    return Repeat([Receipt(record.id, number, new=False) for number in found.items], found.may_grow)
