"""Carries on from a backup without repeating what was sent, or sending what was cancelled."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from gisrelay.application.delivery.pausing import apply_event
from gisrelay.application.ports import Ports
from gisrelay.application.ports.read_models import Selection
from gisrelay.application.recovery import clock_steps, sealing, send_journal, worker_heartbeat
from gisrelay.application.typed_vault import Note
from gisrelay.application.unit_of_work import UnitOfWork, read_unit
from gisrelay.domain.journal import STREAM, Anchor, Restored
from gisrelay.domain.message.events import Retired, Retirement
from gisrelay.domain.organisation import Cause, Paused, Proof, Scope
from gisrelay.domain.record import decisions
from gisrelay.domain.record.events import Basis, Settled, Status
from gisrelay.domain.record.state import UNSENT, Record
from gisrelay.domain.values import Ref

logger = logging.getLogger("gisrelay")

_LOG_IS_BEHIND = (
    "the log is behind the marks or anchors kept beside it, so GIS may hold what it calls unsent; "
    "`resume` reads every unsettled record back first"
)
_RESTORED = Paused(Scope(), Cause.RESTORED, Proof.OPERATOR, _LOG_IS_BEHIND)
_UNREADABLE = (
    "or has, and cannot be read back; submit your data before you `resume`, "
    "so that an operator decides on each record"
)
_EVERY_RECORD = Selection()
_WITHOUT_MARKS = Note("gisrelay", "the marks are missing")
_UNMATCHED = (
    "an operator settled a record here that the backup had not taken in from the outbox; "
    "cancel it again, or resolve it as rejected, before you `resume`"
)


def detect_restore(uow: UnitOfWork, *, may_deliver: bool = True) -> None:
    """Pause all work if the log has lost its end, or read everything back if marks are missing.

    This needs a writing unit of work: only a writer's view is sure to be as new as the marks.
    Missing marks may mean no more than a new container, so work then goes on without an operator.
    """
    ports = uow.ports
    if _is_behind(uow, send_journal.latest_lines(ports.marks), sealing.latest_anchors(ports)):
        apply_event(uow, _RESTORED)
    elif send_journal.are_missing(uow) and not may_deliver:
        return  # so that the first worker that delivers still finds them missing
    elif lacks_marks(uow) and not is_paused(uow):
        ports.marks.append("begun anew")  # on a full disk, fail now and not after each commit
        message = "the marks are missing, so every unsettled record will be read back first"
        uow.after_commit.append(partial(logger.warning, message))
        _doubt_all(uow, send_journal.Losses(), _WITHOUT_MARKS)
        _note_restore(uow, Restored(0, _put_note(uow, _WITHOUT_MARKS), without_marks=True))
    send_journal.note_owner(uow)


def pause_if_behind_anchors(uow: UnitOfWork) -> None:
    """Pause all work if the log has lost a seal. Whoever seals without being a worker does so.

    A start reads only the latest anchors, so new ones could otherwise hide those that are lost.
    """
    if sealing.has_lost(uow, sealing.latest_anchors(uow.ports)):
        apply_event(uow, _RESTORED)


def lacks_marks(uow: UnitOfWork) -> bool:
    """Return whether the marks are missing here, and no worker elsewhere is keeping its own."""
    is_shared = uow.ports.store.has_outbox  # in SQLite, such a heartbeat came with the backup
    return send_journal.are_missing(uow) and not (
        is_shared and worker_heartbeat.is_alive_elsewhere(uow)
    )


def is_paused(uow: UnitOfWork) -> bool:
    """Return whether a restore has been noticed, and waits for an operator's `resume`."""
    return any(pause.paused.cause is Cause.RESTORED for pause in uow.tx.pauses.all())


def will_pause(ports: Ports) -> bool:
    """Return whether the log has lost its end and no worker has noticed yet. This only reads."""
    # The files first, or a running worker's newest lines would look lost.
    lines, anchors = send_journal.latest_lines(ports.marks), sealing.latest_anchors(ports)
    with read_unit(ports) as uow:
        return not is_paused(uow) and _is_behind(uow, lines, anchors)


def resume_after_restore(uow: UnitOfWork, note: Note) -> None:
    """Repeat the operators' lost decisions, and put every other unsettled item in doubt.

    This runs when an operator resumes work after a restore.
    """
    lost = send_journal.losses(uow)
    _doubt_all(uow, lost, note)

    # A lost import may also carry records that the backup never heard of.
    scopes, hanging = {each.scope for each in lost.imports.values()}, _hanging(lost)
    for scope in sorted(hanging, key=str):
        apply_event(uow, Paused(scope, Cause.LOST_IMPORT, Proof.OPERATOR))
    for scope in sorted(scopes - hanging, key=str):
        recipe = uow.ports.recipes.get(scope.operation)
        if recipe is None or recipe.own_example:  # data in the schema's form then has no read-back
            apply_event(uow, Paused(scope, Cause.LOST_IMPORT, Proof.OPERATOR, _UNREADABLE))
    for scope in sorted(lost.pauses, key=str):
        apply_event(uow, Paused(scope, Cause.OPERATOR, Proof.OPERATOR, "repeated after a restore"))
    for scope in sorted(_unmatched(uow, lost), key=str):
        apply_event(uow, Paused(scope, Cause.OPERATOR, Proof.OPERATOR, _UNMATCHED))

    operations = tuple(sorted({scope.operation for scope in scopes}))
    anchor = _note_restore(uow, Restored(len(lost.imports), _put_note(uow, note), operations))
    sealing.note_restore(uow, anchor)


def release_house(uow: UnitOfWork, scope: Scope) -> None:
    """Read back the unsent records of a house, once an operator says its lost import is over."""
    waiting = Selection(scope.org, scope.operation, house=scope.house or None)
    for row in list(uow.tx.records.select(waiting)):
        if row.phase in UNSENT:
            record = uow.record(row.record)
            uow.change_record(record.id, record, decisions.on_restore(record.shown, may_hang=False))


def _stop_sending(uow: UnitOfWork, stream: str, lost: send_journal.LostImport | None) -> bool:
    """Let an import be polled but never sent again, and return whether GIS may still run it."""
    message = uow.message(stream)
    if message.is_over:
        return False
    if message.gis_guid:
        return True
    # Its items may since have gone in other messages, so even its own GUID is not safe.
    uow.change_message(message, [Retired(Retirement.RESTORED)])
    return lost.may_still_run if lost else message.may_have_arrived_at is not None


def _is_behind(uow: UnitOfWork, lines: Sequence[str], anchors: Sequence[Anchor]) -> bool:
    return send_journal.is_behind(uow, lines) or sealing.has_lost(uow, anchors)


def _hanging(lost: send_journal.Losses) -> set[Scope]:
    """Return the scopes in which a lost import may still be running in GIS."""
    return {each.scope for each in lost.imports.values() if each.may_still_run}


def _doubt_all(uow: UnitOfWork, lost: send_journal.Losses, note: Note) -> None:
    """Have every record that the lost part of the log may have sent read back from GIS."""
    hanging = _hanging(lost)
    latest_sent: dict[str, int] = {}
    carried: set[tuple[str, int]] = set()
    for each in lost.imports.values():
        carried.update(each.items.items())
        for stream, number in each.items.items():
            latest_sent[stream] = max(number, latest_sent.get(stream, 0))

    may_run: dict[str | None, bool] = {None: False}
    for stream in dict.fromkeys([*_unsettled(uow), *filter(uow.tx.log.version, latest_sent)]):
        record = uow.record(stream)
        message = record.current.message if record.current else None
        if message and message not in may_run:
            may_run[message] = _stop_sending(uow, message, lost.imports.get(message))
        record = _decide_again(uow, record, lost, note)
        item = record.shown
        # An operator has said that GIS holds it, so a read-back that finds nothing must not send.
        is_vouched_for = (stream, send_journal.tag(item)) in lost.decisions
        # An import that names no house may have carried records of any.
        scopes = {Scope(record.org, house, record.operation) for house in (item.house, "")}
        is_hanging = not hanging.isdisjoint(scopes)
        may_hang = may_run[message] or is_hanging or is_vouched_for
        marked = (stream, item.number) in carried
        if (sent := latest_sent.get(stream, 0)) > item.number and not record.erased:
            events = decisions.on_overtaken(
                record, may_hang=may_hang, sent_up_to=sent, marked=marked
            )
        else:  # with no marks, any item that waits may have been sent
            sent = len(record.items) if note is _WITHOUT_MARKS else 0
            events = decisions.on_restore(item, may_hang=may_hang, sent_up_to=sent, marked=marked)
        if events:
            uow.change_record(stream, record, events)
    clock_steps.await_grace(uow)  # exports may not show yet what was sent last


def _unsettled(uow: UnitOfWork, within: Selection = _EVERY_RECORD) -> list[str]:
    return [
        row.record
        for status in (Status.PENDING, Status.UNKNOWN)
        for row in uow.tx.records.select(replace(within, status=status))
    ]


def _decide_again(uow: UnitOfWork, record: Record, lost: send_journal.Losses, note: Note) -> Record:
    """Settle the items that an operator cancelled, or resolved as rejected, in the lost part."""
    for item in record.unsettled:
        decision = lost.decisions.get((record.id, send_journal.tag(item)))
        if decision and decision.status in (Status.CANCELLED, Status.REJECTED):
            why = Note(note.by, "an operator's decision, repeated after a restore")
            ref = uow.vault.put_note(record.id, why)
            settled = Settled(item.number, Status(decision.status), Basis.OPERATOR, note=ref)
            record = uow.change_record(record.id, record, [settled])
    return record


def _unmatched(uow: UnitOfWork, lost: send_journal.Losses) -> set[Scope]:
    """Return the scopes in which a lost decision may be about a row of the outbox.

    Such a row gets a new record id when it is taken in again, so the decision cannot be repeated.
    """
    if not uow.ports.store.has_outbox:
        return set()
    scopes = {
        decision.scope
        for (stream, tag), decision in lost.decisions.items()
        if not (
            uow.tx.log.version(stream) and tag in map(send_journal.tag, uow.record(stream).items)
        )
    }
    return {
        scope
        for scope in scopes
        if uow.tx.outbox.count_waiting(scope.org)
        or _unsettled(uow, Selection(scope.org, scope.operation, house=scope.house))
    }


def _put_note(uow: UnitOfWork, note: Note) -> Ref:
    return uow.vault.put_note(STREAM, note)


def _note_restore(uow: UnitOfWork, restored: Restored) -> Anchor:
    version = uow.change_journal(restored).version
    anchor = Anchor(version, str(uow.digest(STREAM, version)))
    send_journal.note_restore(uow, anchor)
    return anchor
