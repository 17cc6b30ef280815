"""Carries on from a backup without repeating what was sent, or sending what was cancelled."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from gisrelay.actors import clock, presence
from gisrelay.actors.pausing import announce
from gisrelay.actors.ports import Ports
from gisrelay.actors.ports.derived import Selection
from gisrelay.actors.turn import Turn, reading
from gisrelay.actors.upkeep import marks, sealing
from gisrelay.actors.vaulted import Note
from gisrelay.domain.journal import STREAM, Anchor, Restored
from gisrelay.domain.message.events import Retired, Retirement
from gisrelay.domain.organisation import Cause, Paused, Proof, Scope
from gisrelay.domain.record import decisions
from gisrelay.domain.record.events import Basis, Settled, Status
from gisrelay.domain.record.state import UNSENT, Record
from gisrelay.domain.values import Ref

logger = logging.getLogger("gisrelay")

_WHY = (
    "the log is behind the marks or anchors kept beside it, so GIS may hold what it calls unsent; "
    "`resume` reads every unsettled record back first"
)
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


def check_marks(turn: Turn, *, may_deliver: bool = True) -> None:
    """Pause all work if the log has lost its end, and take care if the marks cannot say.

    Only a writer's view is sure to be as new as the marks. Missing marks may mean no more than a
    new container, so work then goes on without an operator, but everything is read back first.
    """
    ports = turn.ports
    if _is_behind(turn, marks.latest_lines(ports.marks), sealing.kept_anchors(ports)):
        announce(turn, Paused(Scope(), Cause.RESTORED, Proof.OPERATOR, _WHY))
    elif marks.are_missing(turn) and not may_deliver:
        return  # so that the first worker that delivers still finds them missing
    elif lacks_marks(turn) and not is_paused(turn):
        ports.marks.append("begun anew")  # on a full disk, fail now and not after each commit
        message = "the marks are missing, so every unsettled record will be read back first"
        turn.after_commit.append(partial(logger.warning, message))
        _doubt_all(turn, marks.Losses(), _WITHOUT_MARKS)
        _note_restore(turn, Restored(0, _put(turn, _WITHOUT_MARKS), without_marks=True))
    marks.note_owner(turn)


def lacks_marks(turn: Turn) -> bool:
    """Whether the marks are missing here, and no worker on another machine is keeping its own."""
    is_shared = turn.ports.store.has_outbox  # in SQLite, such a heartbeat came with the backup
    return marks.are_missing(turn) and not (is_shared and presence.is_alive_elsewhere(turn))


def is_paused(turn: Turn) -> bool:
    """Whether a restore has been noticed, and waits for an operator's `resume`."""
    return any(pause.paused.cause is Cause.RESTORED for pause in turn.tx.pauses.all())


def will_pause(ports: Ports) -> bool:
    """Whether the log has lost its end and no worker has noticed yet. It writes nothing."""
    # The files first, or a running worker's newest lines would look lost.
    lines, anchors = marks.latest_lines(ports.marks), sealing.kept_anchors(ports)
    with reading(ports) as turn:
        return not is_paused(turn) and _is_behind(turn, lines, anchors)


def carry_on(turn: Turn, note: Note) -> None:
    """Repeat the lost decisions and doubt every other unsettled item, as an operator resumes."""
    lost = marks.losses(turn)
    _doubt_all(turn, lost, note)

    # A lost import may also carry records that the backup never heard of.
    scopes, hanging = {each.scope for each in lost.imports.values()}, _hanging(lost)
    for scope in sorted(hanging, key=str):
        announce(turn, Paused(scope, Cause.LOST_IMPORT, Proof.OPERATOR))
    for scope in sorted(scopes - hanging, key=str):
        if turn.ports.recipes.get(scope.operation) is None:
            announce(turn, Paused(scope, Cause.LOST_IMPORT, Proof.OPERATOR, _UNREADABLE))
    for scope in sorted(lost.pauses, key=str):
        announce(turn, Paused(scope, Cause.OPERATOR, Proof.OPERATOR, "repeated after a restore"))
    for scope in sorted(_unmatched(turn, lost), key=str):
        announce(turn, Paused(scope, Cause.OPERATOR, Proof.OPERATOR, _UNMATCHED))

    operations = tuple(sorted({scope.operation for scope in scopes}))
    anchor = _note_restore(turn, Restored(len(lost.imports), _put(turn, note), operations))
    sealing.note_restore(turn, anchor)


def release_house(turn: Turn, scope: Scope) -> None:
    """An operator says that the lost import is over. What waited for that is read back first."""
    waiting = Selection(scope.org, scope.operation, house=scope.house)
    for standing in list(turn.tx.records.select(waiting)):
        if standing.phase in UNSENT:
            record = turn.record(standing.record)
            turn.change_record(
                record.id, record, decisions.on_restore(record.shown, may_hang=False)
            )


def _stop_sending(turn: Turn, stream: str, lost: marks.LostImport | None) -> bool:
    """Let an import be polled but never sent again. Returns whether GIS may still run it."""
    message = turn.message(stream)
    if message.is_over:
        return False
    if message.gis_guid:
        return True
    # Its items may since have gone in other messages, so even its own GUID is not safe.
    turn.change_message(message, [Retired(Retirement.RESTORED)])
    return lost.may_still_run if lost else message.may_have_arrived_at is not None


def _is_behind(turn: Turn, lines: Sequence[str], anchors: Sequence[Anchor]) -> bool:
    return marks.is_behind(turn, lines) or sealing.has_lost(turn, anchors)


def _hanging(lost: marks.Losses) -> set[Scope]:
    return {each.scope for each in lost.imports.values() if each.may_still_run}


def _doubt_all(turn: Turn, lost: marks.Losses, note: Note) -> None:
    hanging = _hanging(lost)
    latest_sent: dict[str, int] = {}
    for each in lost.imports.values():
        for stream, number in each.items.items():
            latest_sent[stream] = max(number, latest_sent.get(stream, 0))

    may_run: dict[str | None, bool] = {None: False}
    for stream in dict.fromkeys([*_unsettled(turn), *filter(turn.tx.log.version, latest_sent)]):
        record = turn.record(stream)
        message = record.current.message if record.current else None
        if message and message not in may_run:
            may_run[message] = _stop_sending(turn, message, lost.imports.get(message))
        record = _decide_again(turn, record, lost, note)
        item = record.shown
        # An operator has said that GIS holds it, so a read-back that finds nothing must not send.
        is_vouched_for = (stream, marks.tag(item)) in lost.decisions
        is_hanging = Scope(record.org, item.house, record.operation) in hanging
        may_hang = may_run[message] or is_hanging or is_vouched_for
        if (sent := latest_sent.get(stream, 0)) > item.number and not record.erased:
            events = decisions.on_overtaken(record, may_hang=may_hang, sent_up_to=sent)
        else:  # with no marks, any item that waits may have been sent
            sent = len(record.items) if note is _WITHOUT_MARKS else 0
            events = decisions.on_restore(item, may_hang=may_hang, sent_up_to=sent)
        if events:
            turn.change_record(stream, record, events)
    clock.await_grace(turn)  # exports may not show yet what was sent last


def _unsettled(turn: Turn, within: Selection = _EVERY_RECORD) -> list[str]:
    return [
        standing.record
        for status in (Status.PENDING, Status.UNKNOWN)
        for standing in turn.tx.records.select(replace(within, status=status))
    ]


def _decide_again(turn: Turn, record: Record, lost: marks.Losses, note: Note) -> Record:
    """Settle the items that an operator cancelled, or resolved as rejected, in the lost part."""
    for item in record.unsettled:
        decision = lost.decisions.get((record.id, marks.tag(item)))
        if decision and decision.status in (Status.CANCELLED, Status.REJECTED):
            why = Note(note.by, "an operator's decision, repeated after a restore")
            ref = turn.vaulted.put_note(record.id, why)
            settled = Settled(item.number, Status(decision.status), Basis.OPERATOR, note=ref)
            record = turn.change_record(record.id, record, [settled])
    return record


def _unmatched(turn: Turn, lost: marks.Losses) -> set[Scope]:
    """Return where a lost decision may be about a row of the outbox, which gets a new id now."""
    if not turn.ports.store.has_outbox:
        return set()
    scopes = {
        decision.scope
        for (stream, tag), decision in lost.decisions.items()
        if not (turn.tx.log.version(stream) and tag in map(marks.tag, turn.record(stream).items))
    }
    return {
        scope
        for scope in scopes
        if turn.tx.outbox.count_waiting(scope.org)
        or _unsettled(turn, Selection(scope.org, scope.operation, house=scope.house))
    }


def _put(turn: Turn, note: Note) -> Ref:
    return turn.vaulted.put_note(STREAM, note)


def _note_restore(turn: Turn, restored: Restored) -> Anchor:
    version = turn.change_journal(restored).version
    anchor = Anchor(version, str(turn.digest(STREAM, version)))
    marks.note_restore(turn, anchor)
    return anchor
