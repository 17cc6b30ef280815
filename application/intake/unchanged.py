"""Finds the records of an input that are unchanged, without validating them or reading the log.

An item keeps a digest of the input that made it. The record's row shows that digest for as long as
`domain/intake/unchanged.py` allows, so one look-up of rows answers for a whole chunk.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from gisrelay.application.intake.storing import Receipt
from gisrelay.application.intake.validation import Submission
from gisrelay.application.ports import Ports
from gisrelay.domain.errors import InvalidRecordError


class Unchecked(NamedTuple):
    """A record that has a digest, and whose validation is put off until it proves to be needed."""

    full_key: tuple[str, str, str]
    digest: str
    check: Callable[[], Submission | InvalidRecordError]


def find(ports: Ports, lines: Mapping[int, Unchecked]) -> dict[int, Receipt]:
    """Return the receipts of the lines that change nothing. Each must be its key's first line.

    Such a line takes effect at the moment of this read, so a writer that follows cannot outdate it.
    """
    if not lines:
        return {}
    with ports.store.read() as tx:
        rows = tx.records.at_rest([line.full_key for line in lines.values()])
        # The outbox's rows are older than this input, and a refused one gives way to it.
        has_outbox = bool(rows) and ports.store.has_outbox
        behind = set(tx.outbox.waiting_orgs() if has_outbox else ())
        refused = {row[1:4] for row in tx.outbox.refused()} if has_outbox else set()
    return {
        index: Receipt(row.record, row.item, new=False)
        for index, (full_key, digest, _) in lines.items()
        if (row := rows.get(full_key)) and row.input_digest == digest
        if full_key[0] not in behind and full_key not in refused
    }
