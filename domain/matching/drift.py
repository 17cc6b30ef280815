"""Says when an export can show drift. Our own writes and lagging exports never do."""

from gisrelay.domain.matching.facts import WholeExport
from gisrelay.domain.record.state import Record
from gisrelay.domain.values import Instant


def can_judge(record: Record, export: WholeExport, now: Instant) -> bool:
    """Return whether a difference from the record's accepted item must be someone else's doing."""
    accepted = record.accepted
    if accepted is None or not accepted.submitted.export or record.erased:
        return False
    if record.current or record.unconfirmed or record.last_sent_at > export.lags_to:
        return False
    if export.lags_to > now:  # the clock has been set back, so the export's age is not known
        return False
    # An export that comes late must not undo what a newer one showed. The clock may be set back.
    if export.lags_to < record.drift_as_of <= now:
        return False
    is_accepted_by_it = accepted.snapshot is not None and accepted.snapshot.message == export.id
    return is_accepted_by_it or not record.was_written_after(export.lags_to)
