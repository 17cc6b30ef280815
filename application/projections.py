"""The derived tables as functions of the aggregates, so that the log can always rebuild them."""

from collections.abc import Callable

from gisrelay.application import attention
from gisrelay.application.claims import claims
from gisrelay.application.ports.read_models import (
    Counted,
    ExportRow,
    IncomingRow,
    MessageEnding,
    RecordRow,
)
from gisrelay.application.ports.store import Transaction
from gisrelay.application.ports.work import Job, Pause, Urgency
from gisrelay.application.typed_vault import TypedVault
from gisrelay.domain.content import ValidatedContent
from gisrelay.domain.export import state as export_state
from gisrelay.domain.export.state import Export
from gisrelay.domain.incoming import Incoming
from gisrelay.domain.message.state import Message, State, due_at
from gisrelay.domain.organisation import Paused, Proof, Resumed, Scope
from gisrelay.domain.record.events import Status
from gisrelay.domain.record.state import IN_DOUBT, Item, Record, need
from gisrelay.domain.timing import HOUR_SECONDS, Timing, step
from gisrelay.domain.upload import state as upload_state
from gisrelay.domain.upload.state import Upload
from gisrelay.domain.values import Instant, Ref, Stage


def message_job(message: Message, timing: Timing) -> Job | None:
    """The message's row of the due-time table."""
    if (due := due_at(message, timing)) is None:
        return None
    urgency = Urgency.PRESSING
    if message.state is State.TIMED_OUT:
        urgency = Urgency.ROUTINE
    elif message.created.routine or (message.timed_out_at is not None and not message.gis_guid):
        urgency = Urgency.FOLLOW_UP
    return Job(
        message.id, message.scope, due, urgency, deadline=None if urgency else message.created.due
    )


def asked_job(message: Message, now: Instant) -> Job | None:
    """The message's row when an operator wants a look now, even one that is no longer watched."""
    return None if message.is_over else Job(message.id, message.scope, now)


def record_job(
    record: Record, filed_as: Callable[[Ref], ValidatedContent], timing: Timing
) -> Job | None:
    """The record's row of the due-time table."""
    if (needed := need(record, timing)) is None:
        return None
    item = record.shown
    operation, limit, batch = record.operation, None, ""
    if needed.stage is Stage.SEND:
        limit, batch = item.batch_limit, filed_as(item.outgoing).batch
    elif needed.stage is not Stage.LINK:
        operation = str(item.submitted.export)
        reading = item.reading
        way = (
            reading.witness or ("wide " if reading.is_wide else "") + filed_as(item.content).reading
        )
        limit, batch = reading.limit, f"{record.operation} {way}"
    return Job(
        record.id,
        Scope(record.org, item.house, operation),
        needed.due_at,
        Urgency.ROUTINE if needed.routine else Urgency.PRESSING,
        needed.stage,
        limit,
        batch,
        None if needed.routine else record.due,
    )


def export_job(export: Export, timing: Timing) -> Job | None:
    """The export's row of the due-time table, while it is between pages."""
    if (due := export_state.due_at(export, timing)) is None:
        return None
    # Books hold records up. One that is asked for again after a failure need not hold up a run.
    urgency = (
        Urgency.ROUTINE if export.ordered.not_before and not export.message else Urgency.PRESSING
    )
    return Job(export.id, export.scope, due, urgency, Stage.EXPORT)


def upload_job(upload: Upload, timing: Timing) -> Job | None:
    """The upload's row of the due-time table."""
    due = upload_state.due_at(upload, timing)
    return None if due is None else Job(upload.id, upload.scope, due, needs=Stage.UPLOAD)


def export_row(export: Export) -> ExportRow:
    """The export's row of the table that finds it."""
    ordered, kept = export.ordered, export.state is not export_state.State.DROPPED
    ended_at = export.changed_at if export.ended else None
    place = (export.id, ordered.org, ordered.operation, ordered.purpose, ordered.name)
    return ExportRow(*place, ended_at, int(export.is_complete), int(kept))


def incoming_row(row: Incoming) -> IncomingRow:
    """An entry of the feed of incoming work."""
    received = row.received
    place = (row.id, received.org, received.feed, received.fingerprint, received.gis_id)
    return IncomingRow(
        *place, row.received_at, received.due, None if row.forgotten else received.page
    )


def record_row(record: Record, key: str, item: Item, cause: str | None = None) -> RecordRow:
    """How an item stands. That of the shown item is the record's row."""
    settled, latest = item.settled, record.items[-1]
    blocker = record.blocker if item is record.current else None
    is_on_hold = item is record.current and record.is_on_hold
    faulted = blocker.settled if blocker else settled or item.doubted
    return RecordRow(
        record=record.id,
        org=record.org,
        operation=record.operation,
        key=key,
        house=item.house,
        item=item.number,
        status=item.status,
        phase=item.phase,
        gis_id=(settled and settled.gis_id) or record.gis_id,
        message=None if settled else item.export or item.message,
        finding=settled.finding if settled else item.finding,
        errors=faulted.errors if faulted else None,
        basis=settled.basis if settled else None,
        waiting=None if settled or latest is item or latest.settled else latest.number,
        overtaken=record.overtaken,
        export=item.submitted.export,
        blocked=blocker is not None,
        ids=(settled and settled.ids) or record.ids,
        due=_due(record, item),
        since=item.changed_at
        if settled
        else item.doubted_at
        if item.phase in IN_DOUBT
        else item.submitted_at,
        cause=cause or (attention.AttentionCause.REPEATED.value if is_on_hold else None),
    )


def hour(at: Instant) -> int:
    """When the hour began that a settlement is counted in."""
    return int(at // HOUR_SECONDS) * HOUR_SECONDS


def _due(record: Record, item: Item) -> Instant | None:
    if record.due is None or item.status in (Status.ACCEPTED, Status.CANCELLED):
        return None
    return record.due


def _counted(record: Record | None, cause: str | None) -> Counted:
    if record is None or record.erased:
        return Counted()
    item = record.shown
    return Counted(item.status, cause, _due(record, item))


def aliases(message: Message) -> set[str]:
    """GIS's GUID for the message, and the TransportGUIDs of its items."""
    guids = [message.gis_guid, *(entry.transport_guid for entry in message.created.entries)]
    return set(filter(None, guids))


def ending(message: Message) -> MessageEnding | None:
    """The message's row of the table that retention works from."""
    kept = message.is_over and message.request and not message.expired
    return MessageEnding(message.is_import, message.changed_at) if kept else None


class Projector:
    """Writes the derived rows."""

    def __init__(self, tx: Transaction, vaulted: TypedVault, timing: Timing) -> None:
        self._tx = tx
        self._vaulted = vaulted
        self._timing = timing

    def record(
        self, record: Record, before: Record | None = None, *, with_claims: bool = True
    ) -> None:
        """Bring a record's rows up to date. It has none yet unless there was a `before`."""
        records = self._tx.records
        # From the row, since an erasure has emptied the vault by now.
        was = (
            records.last_cause(record.id) if before and attention.needs_attention(before) else None
        )
        cause = attention.cause(record, self._vaulted.errors)
        if (earlier := _counted(before, was)) != (counted := _counted(record, cause)):
            records.tally(record.org, record.operation, earlier, counted)
        if record.erased:
            records.remove(record.id)
            for owed in self._tx.handlers.pending_for([record.id]):
                self._tx.handlers.clear(owed)
        else:
            records.put(record_row(record, self._vaulted.text(record.key), record.shown, cause))
        self._schedule(record.id, record_job(record, self._vaulted.validated, self._timing))
        if with_claims:
            claimed = claims(record, self._vaulted.validated)
            self._tx.claims.put_claims(record.id, record.org, record.operation, claimed)

    def message(self, message: Message, *, with_aliases: bool = True) -> None:
        """Bring a message's rows up to date."""
        self._schedule(message.id, message_job(message, self._timing))
        if with_aliases:
            self._tx.messages.put_aliases(message.id, aliases(message))
        if message.is_over:
            self._tx.messages.put_ending(message.id, ending(message))

    def export(self, export: Export) -> None:
        """Bring an export's rows up to date."""
        self._schedule(export.id, export_job(export, self._timing))
        self._tx.exports.put(export_row(export))

    def upload(self, upload: Upload) -> None:
        """Bring an upload's row up to date."""
        self._schedule(upload.id, upload_job(upload, self._timing))

    def incoming(self, row: Incoming) -> None:
        """Bring an entry of the feed up to date."""
        self._tx.incoming.put(incoming_row(row))

    def pause(self, stream: str, event: Paused | Resumed, at: Instant) -> None:
        """Apply an organisation's event."""
        pauses = self._tx.pauses
        if pauses.stream(event.scope.org) is None:
            pauses.put_stream(event.scope.org, stream)
        if isinstance(event, Resumed):
            pauses.remove(event.scope, event.cause)
        elif event.until is Proof.OPERATOR:
            pauses.put(Pause(event, at, probe_at=None))
        else:
            pauses.put(Pause(event, at, at + step(event.probe_ladder(self._timing), 0)))

    def _schedule(self, subject: str, job: Job | None) -> None:
        if job is None:
            self._tx.work.remove(subject)
        else:
            self._tx.work.put(job)


standing = record_row  # OLD NAME
