"""A database belongs to one stand of GIS: its ids and its "already sent" hold nowhere else."""

from gisrelay.actors.ports import Ports
from gisrelay.actors.turn import Turn, reading, writing
from gisrelay.actors.vaulted import Note
from gisrelay.domain.errors import SettingsError
from gisrelay.domain.journal import STREAM, Bound
from gisrelay.domain.message.events import Sent


def bind(ports: Ports) -> None:
    """Note the stand of the settings, unless the database is another's."""
    with reading(ports) as turn:
        if turn.journal().stand == ports.stand:
            return
    with writing(ports) as turn:
        refuse_another(turn)
        if turn.journal().stand != ports.stand:
            turn.change_journal(Bound(ports.stand))


def refuse_another(turn: Turn) -> None:
    """Until something may have reached a stand, a mistyped address can simply be mended.

    A stand that was left is not taken again, or restarting an old worker would undo that.
    """
    journal, named = turn.journal(), turn.ports.stand
    bound = journal.stand
    if bound not in ("", named) and (named in journal.stands or _may_have_reached(turn)):
        raise SettingsError(
            f"this database belongs to the stand {bound}, but the settings name {named}. Use a "
            "new database for another stand; if it is the same one, say so with `gisrelay rebind`"
        )


def refuse_if_rebound(turn: Turn) -> None:
    """A worker that was started before the database took another stand must send nothing."""
    if (named := turn.ports.stand) and (bound := turn.journal().stand) not in ("", named):
        raise SettingsError(
            f"this database has been bound to the stand {bound} since this worker started for "
            f"{named}; give all workers the same settings"
        )


def rebind(turn: Turn, note: Note) -> bool:
    """Take an operator's word that the stand of the settings is the database's own."""
    if not turn.ports.stand:
        raise SettingsError("gis.url is not set, so there is no stand to bind to")
    if turn.journal().stand == turn.ports.stand:
        return False
    turn.change_journal(Bound(turn.ports.stand, turn.vaulted.put_note(STREAM, note)))
    return True


def _may_have_reached(turn: Turn) -> bool:
    sent = (each.originator_id for _, each in turn.tx.log.scan() if isinstance(each.event, Sent))
    return any(turn.message(stream).may_have_arrived_at is not None for stream in sent)
