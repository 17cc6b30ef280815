"""Tells when several lines of one key say again what the record's latest items say.

Taken one by one, each line would be news to the one before it, and would be sent again each time
that its file is submitted.
"""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from gisrelay.application.intake import endings
from gisrelay.application.intake.storing import Receipt
from gisrelay.application.intake.validation import Submission
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.content import Content
from gisrelay.domain.errors import DamagedStreamError
from gisrelay.domain.record.events import Status

_ITEMS_COMPARED = 8
"""Of a record that never ended a row. A longer run that is missed only costs an update."""


class Repeat(NamedTuple):
    """The `receipts` of the leading lines that are a repeat. More lines may make it longer."""

    receipts: Sequence[Receipt] = ()
    may_grow: bool = False


def find(uow: UnitOfWork, lines: Sequence[Submission]) -> Repeat:
    """Compare the first lines that one input has for a key with that record's items."""
    first = lines[0]
    stream = uow.tx.records.find(first.org, first.operation, first.key)
    try:
        record = uow.record(stream) if stream else None
    except DamagedStreamError:  # storing the line will say so
        record = None
    if record is None or record.overtaken or len(record.items) == 1:
        return Repeat()

    items = endings.meant(record)
    if not any(item.submitted.ends for item in items):
        items = items[-_ITEMS_COMPARED:]
    cancelled = [n for n, item in enumerate(items, start=1) if item.status is Status.CANCELLED]
    items = items[max(cancelled, default=0) :]
    held = [uow.vault.content(item.submitted.content) for item in items]
    # Equal lines in a row made one item.
    runs = [(c, len(list(run))) for c, run in groupby(line.filed.content for line in lines)]
    given = [content for content, _ in runs]

    restates = first.form.restates

    def agree(earlier: Sequence[Content], later: Sequence[Content]) -> bool:
        return len(earlier) == len(later) and all(map(restates, earlier, later))

    may_grow = any(agree(held[n : n + len(given)], given) for n in range(len(held) - len(given)))
    length = max((n for n in range(1, len(given) + 1) if agree(held[-n:], given[:n])), default=0)
    receipts = [
        Receipt(record.id, item.number, new=False)
        for item, (_, count) in zip(items[len(items) - length :], runs, strict=False)
        for _ in range(count)
    ]
    return Repeat(receipts, may_grow)
