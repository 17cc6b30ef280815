"""Binds a database to one stand of GIS, since its ids and its "already sent" hold nowhere else."""

from gisrelay.application.ports import Ports
from gisrelay.application.typed_vault import Note
from gisrelay.application.unit_of_work import UnitOfWork, read_unit, write_unit
from gisrelay.domain.errors import SettingsError
from gisrelay.domain.journal import STREAM, Bound
from gisrelay.domain.message.events import Sent


def bind(ports: Ports) -> None:
    """Bind the database to the stand of the settings. Raise `SettingsError` if it is another's."""
    with read_unit(ports) as uow:
        if uow.journal().stand == ports.stand:
            return
    with write_unit(ports) as uow:
        refuse_another(uow)
        if uow.journal().stand != ports.stand:
            uow.change_journal(Bound(ports.stand))


def refuse_another(uow: UnitOfWork) -> None:
    """Raise `SettingsError` if the database belongs to another stand than the settings name.

    Until something may have reached a stand, a mistyped address can simply be mended. A stand that
    was left is not taken again, or restarting an old worker would undo the change.
    """
    journal, named = uow.journal(), uow.ports.stand
    bound = journal.stand
    if bound not in ("", named) and (named in journal.stands or _may_have_reached(uow)):
        raise SettingsError(
            f"this database belongs to the stand {bound}, but the settings name {named}. Use a "
            "new database for another stand; if it is the same one, say so with `gisrelay rebind`"
        )


def refuse_if_rebound(uow: UnitOfWork) -> None:
    """Raise `SettingsError` if the database has taken another stand since this worker started."""
    if (named := uow.ports.stand) and (bound := uow.journal().stand) not in ("", named):
        raise SettingsError(
            f"this database has been bound to the stand {bound} since this worker started for "
            f"{named}; give all workers the same settings"
        )


def rebind(uow: UnitOfWork, note: Note) -> bool:
    """Bind the database to the stand of the settings, on an operator's word.

    Return False if it is bound to that stand already.
    """
    if not uow.ports.stand:
        raise SettingsError("gis.url is not set, so there is no stand to bind to")
    if uow.journal().stand == uow.ports.stand:
        return False
    uow.change_journal(Bound(uow.ports.stand, uow.vault.put_note(STREAM, note)))
    return True


def _may_have_reached(uow: UnitOfWork) -> bool:
    sent = (each.originator_id for _, each in uow.tx.log.scan() if isinstance(each.event, Sent))
    return any(uow.message(stream).may_have_arrived_at is not None for stream in sent)
