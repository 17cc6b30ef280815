"""Builds the derived tables again, from the log and the vault alone."""

from gisrelay.application import house_index
from gisrelay.application.ports.store import Transaction
from gisrelay.application.projector import Projector
from gisrelay.application.typed_vault import TypedVault
from gisrelay.application.unit_of_work import UnitOfWork, replay
from gisrelay.domain.errors import RelayError
from gisrelay.domain.record.state import Record
from gisrelay.domain.timing import Timing

_RECORDS_PER_INDEXING = 100


def rebuild(uow: UnitOfWork) -> int:
    """Run `rebuild_tables` within a unit of work."""
    return rebuild_tables(uow.tx, uow.ports.timing)


def rebuild_tables(tx: Transaction, timing: Timing) -> int:
    """Replace every derived row, and return how many events were read.

    Leases, failures, sleep and the timing of probes are not in the log, and start afresh.
    """
    tx.clear_derived()
    vault = TypedVault(tx.vault)
    projector = Projector(tx, vault, timing)
    scanned = replayed = 0
    records: list[Record] = []
    for _, recorded in tx.log.scan():
        scanned += 1
        # A stream's rows are written at its first event, so that they keep their original order.
        if recorded.originator_version == 1:
            stream = recorded.originator_id
            state = replay(stream, tx.log.read(stream))
            projector.write_state(state)
            records += [state] if isinstance(state, Record) else []
            if len(records) == _RECORDS_PER_INDEXING:
                house_index.update(tx.house_index, vault, records)
                records.clear()
                vault.clear_cache()
            replayed += state.version
        projector.write_event(recorded)
    house_index.update(tx.house_index, vault, records)
    if replayed != scanned:
        raise RelayError(
            "a stream has lost its first event, so nothing was rebuilt; run `audit verify`"
        )
    return scanned
