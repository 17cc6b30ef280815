"""Builds the derived tables again, from the log and the vault alone."""

from gisrelay.actors.turn import Turn
from gisrelay.domain.message.events import Created
from gisrelay.domain.organisation import Paused, Resumed
from gisrelay.domain.record.events import Settled, Submitted


def rebuild(turn: Turn) -> int:
    """Replace every derived row. Returns how many events were read.

    Leases, failures and the timing of probes are not in the log, and start afresh.
    """
    turn.tx.clear_derived()
    events = 0
    for _, recorded in turn.tx.log.scan():
        stream, event = recorded.originator_id, recorded.event
        match event:
            case Submitted(item=1):
                turn.tables.record(turn.record(stream))
                turn.vaulted.forget()
            case Settled():
                turn.tx.records.add_settlement(stream, event)
            case Created():
                turn.tables.message(turn.message(stream))
            case Paused() | Resumed():
                turn.tables.pause(stream, event, recorded.at)
        events += 1
    return events
