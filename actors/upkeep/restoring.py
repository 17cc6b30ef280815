"""Carries on from a backup without repeating what was sent after it was taken."""

from gisrelay.actors.pausing import announce
from gisrelay.actors.ports.derived import Selection
from gisrelay.actors.turn import Turn
from gisrelay.actors.upkeep import marks, sealing
from gisrelay.actors.vaulted import Note
from gisrelay.domain.journal import STREAM, Anchor, Restored
from gisrelay.domain.message.events import Retired, Retirement
from gisrelay.domain.organisation import Cause, Paused, Proof, Scope
from gisrelay.domain.record import decisions
from gisrelay.domain.record.events import Status
from gisrelay.domain.record.state import UNSENT

_WHY = (
    "the log is behind the marks or anchors kept beside it, so GIS may hold what it calls unsent; "
    "`resume` reads every unsettled record back first"
)
_UNREADABLE = (
    "or has, and cannot be read back; submit your data before you `resume`, "
    "so that an operator decides on each record"
)


def pause_if_behind(turn: Turn) -> None:
    """Pause all work if the log has lost its end. Only a writer's view is sure to be the latest."""
    if marks.is_behind(turn) or sealing.has_lost(turn, sealing.kept_anchors(turn.ports)):
        announce(turn, Paused(Scope(), Cause.RESTORED, Proof.OPERATOR, _WHY))


def carry_on(turn: Turn, note: Note) -> None:
    """Doubt every unsettled item, as an operator resumes a restored log."""
    lost = marks.lost_imports(turn)
    hanging = {each.scope for each in lost.values() if each.may_still_run}
    latest_sent: dict[str, int] = {}
    for each in lost.values():
        for stream, number in each.items.items():
            latest_sent[stream] = max(number, latest_sent.get(stream, 0))
    unsettled = [
        standing.record
        for status in (Status.PENDING, Status.UNKNOWN)
        for standing in turn.tx.records.select(Selection(status=status))
    ]

    may_run: dict[str | None, bool] = {None: False}
    for stream in dict.fromkeys([*unsettled, *filter(turn.tx.log.version, latest_sent)]):
        record = turn.record(stream)
        item = record.shown
        message = None if item.settled else item.message
        if message and message not in may_run:
            may_run[message] = _stop_sending(turn, message, lost.get(message))
        may_hang = may_run[message] or Scope(record.org, item.house, record.operation) in hanging
        if latest_sent.get(stream, 0) > item.number and not record.erased:
            turn.change_record(stream, record, decisions.on_overtaken(record, may_hang=may_hang))
        elif events := decisions.on_restore(item, may_hang=may_hang):
            turn.change_record(stream, record, events)

    # Such an import may also carry records that the backup never heard of.
    for scope in sorted(hanging, key=str):
        announce(turn, Paused(scope, Cause.LOST_IMPORT, Proof.OPERATOR))
    scopes = {each.scope for each in lost.values()}
    for scope in sorted(scopes - hanging, key=str):
        if turn.ports.recipes.get(scope.operation) is None:
            announce(turn, Paused(scope, Cause.LOST_IMPORT, Proof.OPERATOR, _UNREADABLE))
    operations = tuple(sorted({scope.operation for scope in scopes}))
    ref = turn.vaulted.put_note(STREAM, note)
    journal = turn.change_journal(Restored(len(lost), ref, operations))
    restored = Anchor(journal.version, str(turn.digest(STREAM, journal.version)))
    marks.note_restore(turn, restored)
    sealing.note_restore(turn, restored)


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
