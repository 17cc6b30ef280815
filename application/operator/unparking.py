"""Gives another try to whatever was set aside, by the name that `status` shows for it."""

from gisrelay.actors import handler_actor
from gisrelay.application.typed_vault import Note
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.journal import STREAM, Unparked


def unpark(uow: UnitOfWork, name: str, org: str | None, note: Note) -> list[str]:
    """Returns the organisation of each thing. `handler:NAME` is all of that handler's outcomes."""
    orgs = []
    for job in uow.tx.work.parked():
        if job.subject == name.lower() and org in (None, job.scope.org):
            uow.tx.work.unpark(job.subject)
            orgs.append(job.scope.org)
    for owed in uow.tx.handlers.parked():
        is_named = name in (owed.subject, owed.subject.rpartition(":")[0])
        if is_named and org in (None, owner := uow.record(owed.record).org):
            handler_actor.unpark(uow, owed)
            orgs.append(owner)
    for row in uow.tx.outbox.refused():
        if row.subject == name and org in (None, row.org):
            uow.tx.outbox.set_refusal(row.position, None)
            orgs.append(row.org)
    if orgs:
        uow.change_journal(Unparked(name, uow.vault.put_note(STREAM, note)))
    return orgs


def drop(uow: UnitOfWork, name: str, org: str | None, note: Note) -> list[str]:
    """Cancel a refused row of the outbox. Returns its organisation, if there was one."""
    for row in uow.tx.outbox.refused():
        if row.subject == name and org in (None, row.org):
            uow.tx.outbox.remove(row.position)
            uow.change_journal(Unparked(name, uow.vault.put_note(STREAM, note), dropped=True))
            return [row.org]
    return []
