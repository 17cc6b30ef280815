"""Writes the rows that `projections.py` calls for, for live changes and `audit rebuild` alike."""

from gisrelay.application import attention, projections
from gisrelay.application.aggregates import State
from gisrelay.application.ports.store import Recorded, Transaction
from gisrelay.application.ports.work import Pause
from gisrelay.application.projections import SettlementRow, StateRows, Step, counted_as
from gisrelay.application.typed_vault import VaultReader
from gisrelay.domain.export.state import Export
from gisrelay.domain.message.state import Message
from gisrelay.domain.organisation import Resumed
from gisrelay.domain.record.state import Record
from gisrelay.domain.timing import Timing
from gisrelay.domain.upload.state import Upload

_HAVE_JOBS = (Record, Message, Export, Upload)


class Projector:
    """Writes the projection's rows to the derived tables of one transaction."""

    def __init__(self, tx: Transaction, vault: VaultReader, timing: Timing) -> None:
        self._tx = tx
        self._vault = vault
        self._timing = timing

    def write_state(self, state: State, step: Step | None = None) -> None:
        """Bring a stream's rows up to date. Without a `step`, the tables have none of them yet."""
        tx, rows = self._tx, projections.project_state(state, self._vault, step)
        if isinstance(state, Record):
            self._write_record(state, rows, step)
        if rows.aliases is not None:
            tx.messages.put_aliases(state.id, rows.aliases)
        if isinstance(state, Message) and state.is_over:
            tx.messages.put_ending(state.id, rows.ending)
        if rows.export:
            tx.exports.put(rows.export)
        if rows.incoming:
            tx.incoming.put(rows.incoming)
        if rows.stream_state:
            tx.stream_states.put(state.id, rows.stream_state)

        if job := projections.project_job(state, self._vault, self._timing):
            tx.work.put(job)
        elif isinstance(state, _HAVE_JOBS):
            tx.work.remove(state.id)

    def write_event(self, recorded: Recorded) -> None:
        """Write the row that an event adds or removes. Call it in the order of the log."""
        match row := projections.project_event(recorded, self._timing):
            case SettlementRow():
                self._tx.outcome_feed.add_settlement(*row)
            case Pause():
                self._write_organisation(row.paused.scope.org, recorded.originator_id)
                self._tx.pauses.put(row)
            case Resumed():
                self._write_organisation(row.scope.org, recorded.originator_id)
                self._tx.pauses.remove(row.scope, row.cause)

    def _write_record(self, record: Record, rows: StateRows, step: Step | None) -> None:
        tx = self._tx
        if rows.record or record.erased:
            self._count(record, rows.record.cause if rows.record else None, step)
        if rows.record:
            tx.records.put(rows.record)
        elif record.erased:
            tx.records.remove(record.id)
            for pending in tx.handlers.pending_for([record.id]):
                tx.handlers.clear(pending)
        if rows.claims is not None:
            tx.claims.put_claims(record.id, record.org, record.operation, rows.claims)

    def _count(self, record: Record, cause: str | None, step: Step | None) -> None:
        tx = self._tx
        before = step.before if step and isinstance(step.before, Record) else None
        # The cause is taken from the stored row, since an erasure has emptied the vault by now.
        had = (
            tx.records.last_cause(record.id)
            if before and attention.needs_attention(before)
            else None
        )
        if step is None or step.changes_standing or had or cause:
            earlier, counted = (
                counted_as(before, had),
                counted_as(record, cause),
            )
            if earlier != counted:
                tx.records.tally(record.org, record.operation, earlier, counted)

    def _write_organisation(self, org: str, stream: str) -> None:
        if self._tx.pauses.stream(org) is None:
            self._tx.pauses.put_stream(org, stream)
