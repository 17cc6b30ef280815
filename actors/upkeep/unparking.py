"""Gives another try to whatever was set aside, by the name that `status` shows for it."""

from gisrelay.actors import handling
from gisrelay.actors.turn import Turn
from gisrelay.actors.vaulted import Note
from gisrelay.domain.journal import STREAM, Unparked


def unpark(turn: Turn, name: str, org: str | None, note: Note) -> list[str]:
    """Returns the organisation of each thing. `handler:NAME` is all of that handler's outcomes."""
    orgs = []
    for job in turn.tx.work.parked():
        if job.subject == name.lower() and org in (None, job.scope.org):
            turn.tx.work.unpark(job.subject)
            orgs.append(job.scope.org)
    for owed in turn.tx.handlers.parked():
        is_named = name in (owed.subject, owed.subject.rpartition(":")[0])
        if is_named and org in (None, owner := turn.record(owed.record).org):
            handling.unpark(turn, owed)
            orgs.append(owner)
    for row in turn.tx.outbox.refused():
        if row.subject == name and org in (None, row.org):
            turn.tx.outbox.set_refusal(row.position, None)
            orgs.append(row.org)
    if orgs:
        turn.change_journal(Unparked(name, turn.vaulted.put_note(STREAM, note)))
    return orgs


def drop(turn: Turn, name: str, org: str | None, note: Note) -> list[str]:
    """Cancel a refused row of the outbox. Returns its organisation, if there was one."""
    for row in turn.tx.outbox.refused():
        if row.subject == name and org in (None, row.org):
            turn.tx.outbox.remove(row.position)
            turn.change_journal(Unparked(name, turn.vaulted.put_note(STREAM, note), dropped=True))
            return [row.org]
    return []
