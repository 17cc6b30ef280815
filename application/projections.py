"""The projection: which rows of the derived tables a stream calls for.

Three functions say it, and write nothing: `project_state`, `project_job` and `project_event`.
`projector.py` writes their rows, and `audit verify` compares the tables with the same rows. The
index of houses spans streams, and so has a module of its own, `house_index.py`.
"""

from collections.abc import Collection, Set
from typing import NamedTuple

from gisrelay.application import attention, stream_states
from gisrelay.application.aggregates import State
from gisrelay.application.claims import claims
from gisrelay.application.ports.read_models import (
    Counted,
    ExportRow,
    IncomingRow,
    MessageEnding,
    RecordRow,
)
from gisrelay.application.ports.store import Recorded
from gisrelay.application.ports.work import EVERY_EXPORT, Job, Pause, Urgency
from gisrelay.application.typed_vault import VaultReader
from gisrelay.domain.export import state as export_state
from gisrelay.domain.export.events import Purpose
from gisrelay.domain.export.state import Export
from gisrelay.domain.incoming import Incoming
from gisrelay.domain.intake.unchanged import item_at_rest
from gisrelay.domain.journal import Journal
from gisrelay.domain.message.events import Acked, Created
from gisrelay.domain.message.schedule import due_at
from gisrelay.domain.message.state import Message
from gisrelay.domain.message.state import State as MessageState
from gisrelay.domain.organisation import Organisation, Paused, Proof, Resumed, Scope
from gisrelay.domain.record.events import (
    Answered,
    Erased,
    Linked,
    Rescheduled,
    Settled,
    Status,
    Submitted,
)
from gisrelay.domain.record.schedule import need
from gisrelay.domain.record.state import IN_DOUBT, Item, Record
from gisrelay.domain.timing import HOUR_SECONDS, Timing, step
from gisrelay.domain.transport_guid import stem
from gisrelay.domain.upload import state as upload_state
from gisrelay.domain.upload.state import Upload
from gisrelay.domain.values import Instant, Stage

_CHANGE_CLAIMS = frozenset({Submitted, Linked, Answered, Settled, Erased})
_CHANGE_STANDING = frozenset({Submitted, Rescheduled, Settled, Erased})
_CHANGE_ALIASES = frozenset({Created, Acked})
_KEEP_THE_ROW = frozenset({Linked})


class StateRows(NamedTuple):
    """The rows that follow from a stream's state. None means that there is no row to write."""

    record: RecordRow | None = None
    claims: Collection[str] | None = None
    aliases: Collection[str] | None = None
    ending: MessageEnding | None = None
    export: ExportRow | None = None
    incoming: IncomingRow | None = None
    stream_state: bytes | None = None


class SettlementRow(NamedTuple):
    """An entry for the feed of outcomes."""

    record: str
    settled: Settled


class Step(NamedTuple):
    """How a stream came to its state: from the state `before`, by events of these kinds."""

    before: State | None
    kinds: Set[type]

    @property
    def changes_standing(self) -> bool:
        """Whether a record may have another shown item, deadline or final status now."""
        return not _CHANGE_STANDING.isdisjoint(self.kinds)


def project_state(state: State, vault: VaultReader, step: Step | None = None) -> StateRows:
    """Return the rows that a stream has in this state, apart from its job.

    Given the `step` that led to the state, it leaves out the rows that this cannot have changed,
    since they are costly to work out and to write.
    """
    match state:
        case Record():
            is_new = step is None or _changes_claims(step, state)
            is_same = step is not None and step.kinds == _KEEP_THE_ROW
            row = None if state.erased or is_same else _shown_row(state, vault)
            return StateRows(row, claims(state, vault) if is_new else None)
        case Message():
            is_new = step is None or not _CHANGE_ALIASES.isdisjoint(step.kinds)
            return StateRows(aliases=_aliases(state) if is_new else None, ending=_ending(state))
        case Export():
            return StateRows(export=_export_row(state))
        case Incoming():
            return StateRows(incoming=_incoming_row(state))
        case Journal() | Organisation():
            return StateRows(stream_state=stream_states.encode(state))
        case _:
            return StateRows()


def _changes_claims(step: Step, record: Record) -> bool:
    if not (isinstance(step.before, Record) and _CHANGE_CLAIMS.isdisjoint(step.kinds)):
        return True
    # Only a snapshot is left that could, by the row that it finds or the content that it adds.
    was, now = step.before.shown, record.shown
    return was.snapshot is not now.snapshot and (was.target, was.outgoing) != (
        now.target,
        now.outgoing,
    )


def project_job(state: State, vault: VaultReader, timing: Timing) -> Job | None:
    """Return the stream's row of the job table, or None if nothing is to be done for it."""
    match state:
        case Record():
            return _record_job(state, vault, timing)
        case Message():
            return _message_job(state, timing)
        case Export():
            return _export_job(state, timing)
        case Upload():
            return _upload_job(state, timing)
        case _:
            return None


def project_event(recorded: Recorded, timing: Timing) -> SettlementRow | Pause | Resumed | None:
    """Return the row that one event adds, or the `Resumed` that removes a pause's row.

    These rows depend on the event's time or its place in the whole log, which no state keeps.
    """
    event, at = recorded.event, recorded.at
    if isinstance(event, Settled):
        return SettlementRow(recorded.originator_id, event)
    if isinstance(event, Paused):
        if event.until is Proof.OPERATOR:
            return Pause(event, at, probe_at=None)
        return Pause(event, at, at + step(event.probe_ladder(timing), 0))
    return event if isinstance(event, Resumed) else None


def counted_as(record: Record | None, cause: str | None) -> Counted:
    """Return the tallies in which a record counts."""
    if record is None or record.erased:
        return Counted()
    item = record.shown
    return Counted(item.status, cause, _due(record, item), item.house, settled_hour(record))


def _message_job(message: Message, timing: Timing) -> Job | None:
    """Return the job for a message's next call, if one is to be made."""
    if (due := due_at(message, timing)) is None:
        return None
    urgency = Urgency.PRESSING
    created = message.created
    if message.state is MessageState.TIMED_OUT or (created.routine and created.export):
        urgency = Urgency.ROUTINE
    elif created.routine or (message.timed_out_at is not None and not message.gis_guid):
        urgency = Urgency.FOLLOW_UP
    batch, deadline = EVERY_EXPORT if created.export else "", None if urgency else created.due
    return Job(message.id, message.scope, due, urgency, batch=batch, deadline=deadline)


def asked_job(message: Message, now: Instant) -> Job | None:
    """Return the job that polls a message now, at an operator's request.

    It also serves for a message that is no longer watched, and so has no job of its own.
    """
    return None if message.is_over else Job(message.id, message.scope, now)


def _record_job(record: Record, vault: VaultReader, timing: Timing) -> Job | None:
    """Return the job for a record's next step: linking, reading GIS or sending."""
    if (needed := need(record, timing)) is None:
        return None
    item = record.shown
    operation, limit, batch = record.operation, None, ""
    if needed.stage is Stage.SEND:
        limit, batch = item.batch_limit, vault.validated(item.outgoing).batch
    elif needed.stage is not Stage.LINK:
        operation = str(item.submitted.export)
        limit, batch = item.reads.limit, f"{record.operation} {_query_key(item, vault)}"
        looks_up = vault.validated(item.content).looks_up
        if looks_up and needed.stage is Stage.READ and not item.reads.held:
            operation, batch = looks_up, record.operation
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


def _query_key(item: Item, vault: VaultReader) -> str:
    """Return a text that is equal for the items which one export can read together."""
    if item.reads.witness:
        return item.reads.witness
    return ("wide " if item.reads.is_wide else "") + vault.validated(item.content).reading


def _export_job(export: Export, timing: Timing) -> Job | None:
    """Return the job that orders an export's next page, while no page is under way."""
    if (due := export_state.due_at(export, timing)) is None:
        return None
    urgency = Urgency.ROUTINE if export.is_routine else Urgency.PRESSING
    if export.ordered.purpose in (Purpose.SCHEDULED, Purpose.CONTROL):
        return Job(export.id, export.scope, due, urgency, Stage.COMPARE)
    return Job(export.id, export.scope, due, urgency, Stage.EXPORT, batch=EVERY_EXPORT)


def _upload_job(upload: Upload, timing: Timing) -> Job | None:
    """Return the job for an upload's next call, if one is to be made."""
    due = upload_state.due_at(upload, timing)
    return None if due is None else Job(upload.id, upload.scope, due, needs=Stage.UPLOAD)


def _export_row(export: Export) -> ExportRow:
    """Return the row by which an export is found."""
    ordered = export.ordered
    return ExportRow(
        stream=export.id,
        org=ordered.org,
        operation=ordered.operation,
        purpose=ordered.purpose,
        name=ordered.name,
        ended_at=export.changed_at if export.ended else None,
        complete=int(export.is_complete),
        kept=int(export.state is not export_state.State.DROPPED),
    )


def _incoming_row(row: Incoming) -> IncomingRow:
    """Return an entry of the feed of incoming work."""
    received = row.received
    return IncomingRow(
        stream=row.id,
        org=received.org,
        feed=received.feed,
        fingerprint=received.fingerprint,
        gis_id=received.gis_id,
        received_at=row.received_at,
        due=received.due,
        page=None if row.forgotten else received.page,
        dated=row.received_at if received.dated is None else received.dated,
        is_answered=row.is_answered,
    )


def record_row(
    record: Record, key: str, item: Item, cause: str | None = None, input_digest: str = ""
) -> RecordRow:
    """Describe one item of a record. The table `records` holds this for the shown item."""
    settled, latest, is_current = item.settled, record.items[-1], item is record.current
    blocker = record.blocker if is_current else None
    is_on_hold = is_current and item.submitted.repeats and record.is_on_hold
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
        message=None if settled else item.awaited_read or item.message,
        finding=settled.finding if settled else item.finding,
        errors=faulted.errors if faulted else None,
        basis=settled.basis if settled else None,
        waiting=None if settled or latest is item or latest.settled else latest.number,
        overtaken=record.overtaken,
        export=item.submitted.export,
        blocked=blocker is not None,
        ids=(settled and settled.ids) or record.ids,
        due=_due(record, item),
        since=_since(item),
        cause=cause or (attention.AttentionCause.REPEATED.value if is_on_hold else None),
        input_digest=input_digest or None,
    )


def settled_hour(record: Record) -> int | None:
    """Return the start of the hour in which the record got its status, if that is final."""
    item = record.shown
    is_counted = item.settled and not record.erased
    return int(item.changed_at // HOUR_SECONDS) * HOUR_SECONDS if is_counted else None


def _shown_row(record: Record, vault: VaultReader) -> RecordRow:
    at_rest = item_at_rest(record)
    digest = vault.validated(at_rest.submitted.content).input_digest if at_rest else ""
    cause = attention.cause(record, vault)
    return record_row(record, vault.text(record.key), record.shown, cause, digest)


def _since(item: Item) -> Instant:
    """Return when the item settled or came into doubt, or else when it was submitted."""
    if item.settled:
        return item.changed_at
    return item.doubted_at if item.phase in IN_DOUBT else item.submitted_at


def _due(record: Record, item: Item) -> Instant | None:
    """Return the record's deadline, unless the item needs nothing more.

    A rule's deadline is for placing the record, so a correction cannot miss it.
    """
    if record.due is None or item.status in (Status.ACCEPTED, Status.CANCELLED):
        return None
    is_placed = record.accepted and not record.accepted.submitted.ends
    return None if is_placed and record.due == record.items[-1].rule_due else record.due


def _aliases(message: Message) -> set[str]:
    """Return GIS's GUID for the message, and the stem of its items' TransportGUIDs.

    Format 1 drew each of those at random, so they stand whole.
    """
    shared = stem(message.id)
    guids = filter(None, (entry.transport_guid for entry in message.created.entries))
    found = {shared if guid.startswith(shared) else guid for guid in guids}
    return found | {message.gis_guid} if message.gis_guid else found


def _ending(message: Message) -> MessageEnding | None:
    """Return the row that retention works from, if the message is over and keeps its raw XML."""
    kept = message.is_over and message.request and not message.expired
    return MessageEnding(message.is_import, message.changed_at) if kept else None
