"""The operator's commands on parked work, which goes by the name that `status` shows for it."""

from gisrelay.application import parking
from gisrelay.application.typed_vault import Note
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.journal import STREAM, Unparked


def unpark(uow: UnitOfWork, name: str, org: str | None, note: Note) -> list[str]:
    """Give parked work another round of tries, and return the organisation of each piece."""
    found = parking.find_parked(uow, name, org)
    for work, _ in found:
        work.unpark(uow)
    if found:
        uow.change_journal(Unparked(name, uow.vault.put_note(STREAM, note)))
    return [owner for _, owner in found]


def drop(uow: UnitOfWork, name: str, org: str | None, note: Note) -> list[str]:
    """Cancel a refused row of the outbox, and return its organisation if there was such a row."""
    for row in uow.tx.outbox.refused():
        if row.subject == name and org in (None, row.org):
            uow.tx.outbox.remove(row.position)
            uow.change_journal(Unparked(name, uow.vault.put_note(STREAM, note), dropped=True))
            return [row.org]
    return []
