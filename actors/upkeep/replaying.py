"""Builds the derived tables again, from the log and the vault alone."""

from gisrelay.actors.projections import hour
from gisrelay.actors.turn import Turn
from gisrelay.domain.errors import RelayError
from gisrelay.domain.export.events import Ordered
from gisrelay.domain.incoming import Incoming, Received
from gisrelay.domain.journal import Bound, Restored, Sealed, Unparked
from gisrelay.domain.message.events import Created
from gisrelay.domain.organisation import Paused, Resumed
from gisrelay.domain.record.events import Settled, Submitted
from gisrelay.domain.upload.events import Attached


def rebuild(turn: Turn) -> int:
    """Replace every derived row. Returns how many events were read.

    Leases, failures, sleep and the timing of probes are not in the log, and start afresh.
    """
    turn.tx.clear_derived()
    events = replayed = 0
    for _, recorded in turn.tx.log.scan():
        stream, event = recorded.originator_id, recorded.event
        events += 1
        match event:
            case Submitted(item=1):
                record = turn.record(stream)
                turn.tables.record(record)
                turn.vaulted.forget()
                replayed += record.version
            case Settled():
                turn.tx.records.add_settlement(stream, event, hour(recorded.at))
            case Created():
                message = turn.message(stream)
                turn.tables.message(message)
                replayed += message.version
            case Ordered():
                export = turn.export(stream)
                turn.tables.export(export)
                replayed += export.version
            case Attached():
                upload = turn.upload(stream)
                turn.tables.upload(upload)
                replayed += upload.version
            case Received():
                row = turn.restore(stream)
                assert isinstance(row, Incoming), "its first event says so"
                turn.tables.incoming(row)
                replayed += row.version
            case Paused() | Resumed():
                turn.tables.pause(stream, event, recorded.at)
                replayed += 1
            case Sealed() | Restored() | Bound() | Unparked():
                replayed += 1
    if replayed != events:
        raise RelayError(
            "a stream has lost its first event, so nothing was rebuilt; run `audit verify`"
        )
    return events
