"""Builds the derived tables again, from the log and the vault alone."""

from gisrelay.application import aggregates
from gisrelay.application.aggregates import State
from gisrelay.application.ports.store import Log, Transaction
from gisrelay.application.projections import Projector, hour
from gisrelay.application.typed_vault import TypedVault
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.errors import DamagedStreamError, IllegalTransitionError, RelayError
from gisrelay.domain.export.state import Export
from gisrelay.domain.incoming import Incoming
from gisrelay.domain.message.state import Message
from gisrelay.domain.organisation import Paused, Resumed
from gisrelay.domain.record.events import Settled
from gisrelay.domain.record.state import Record
from gisrelay.domain.timing import Timing
from gisrelay.domain.upload.state import Upload


def rebuild(uow: UnitOfWork) -> int:
    """Run `rebuild_tables` within a turn."""
    return rebuild_tables(uow.tx, uow.ports.timing)


def rebuild_tables(tx: Transaction, timing: Timing) -> int:
    """Replace every derived row, and return how many events were read.

    Leases, failures, sleep and the timing of probes are not in the log, and start afresh.
    """
    tx.clear_derived()
    vaulted = TypedVault(tx.vault)
    tables = Projector(tx, vaulted, timing)
    events = replayed = 0
    for _, recorded in tx.log.scan():
        stream, event = recorded.originator_id, recorded.event
        events += 1
        if recorded.originator_version == 1:
            state = _final_state(tx.log, stream)
            _project(tables, state)
            vaulted.forget()
            replayed += state.version
        # These rows go by the order of the whole log, and not by their stream's state.
        if isinstance(event, Settled):
            tx.outcome_feed.add_settlement(stream, event, hour(recorded.at))
        elif isinstance(event, Paused | Resumed):
            tables.pause(stream, event, recorded.at)
    if replayed != events:
        raise RelayError(
            "a stream has lost its first event, so nothing was rebuilt; run `audit verify`"
        )
    return events


def _final_state(log: Log, stream: str) -> State:
    state: State | None = None
    try:
        for recorded in log.read(stream):
            state = aggregates.evolve(state, recorded.event, recorded.at, stream)
    except IllegalTransitionError as error:
        raise DamagedStreamError(stream, str(error)) from error
    if state is None:
        raise DamagedStreamError(stream, "it has no events")
    return state


def _project(tables: Projector, state: State) -> None:
    match state:
        case Record():
            tables.record(state)
        case Message():
            tables.message(state)
        case Export():
            tables.export(state)
        case Upload():
            tables.upload(state)
        case Incoming():
            tables.incoming(state)
