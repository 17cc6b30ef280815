"""Gives another try to whatever was set aside, by the name that `status` shows for it."""

from gisrelay.actors import handling
from gisrelay.actors.turn import Turn


def unpark(turn: Turn, name: str) -> list[str]:
    """Returns the organisation of each thing. `handler:NAME` is all of that handler's outcomes."""
    orgs = []
    for job in turn.tx.work.parked():
        if job.subject == name.lower():
            turn.tx.work.unpark(job.subject)
            orgs.append(job.scope.org)
    for owed in turn.tx.handlers.parked():
        if name in (owed.subject, owed.subject.rpartition(":")[0]):
            handling.unpark(turn, owed)
            orgs.append(turn.record(owed.record).org)
    for row in turn.tx.outbox.refused():
        if row.subject == name:
            turn.tx.outbox.set_refusal(row.position, None)
            orgs.append(row.org)
    return orgs


def drop(turn: Turn, name: str) -> list[str]:
    """Cancel a refused row of the outbox. Returns its organisation, if there was one."""
    rows = [row for row in turn.tx.outbox.refused() if row.subject == name]
    for row in rows:
        turn.tx.outbox.remove(row.position)
    return [row.org for row in rows]
