"""Says which message a record needs next, and when."""

from msgspec import Struct

from gisrelay.domain.record.state import (
    Item,
    Phase,
    Record,
)
from gisrelay.domain.timing import HOUR_SECONDS, WATCH_SECONDS, Timing, step
from gisrelay.domain.values import Instant, Stage

_EARLY_REFRESHES = 2


def needs_a_new_snapshot(item: Item, now: Instant, timing: Timing) -> bool:
    """Return whether the item's snapshot is too old to send by, as others may have written since.

    An hour is the limit at first. Then it is a day, so that a slow queue still gets to send.
    """
    if (seen := item.snapshot) is None:
        return False
    is_aged = now - seen.read_at > max(HOUR_SECONDS, 2 * max(timing.poll))
    is_refreshed = is_aged and item.stale_snapshots < _EARLY_REFRESHES
    return is_refreshed or timing.is_stale(seen.read_at, now) or not seen.guarded


class Need(Struct, frozen=True):
    """The kind of message that an item needs next, and when. A `routine` one is a mere recheck."""

    stage: Stage
    due_at: Instant
    routine: bool = False


def need(record: Record, timing: Timing) -> Need | None:
    """Return what the current item needs, or None if it waits for a message or an operator."""
    if (item := record.current) is None or record.blocker or record.is_on_hold:
        return None
    if item.is_unlinked and item.phase in (Phase.QUEUED, Phase.DOUBTED):
        return Need(Stage.LINK, item.changed_at)
    reads = item.reads
    backoff = step(timing.retry, reads.failures - 1) if reads.failures else 0
    if item.is_watching:
        wait = step(timing.recheck, reads.watches - 1)
        return Need(Stage.READ, item.changed_at + wait, routine=True)
    if item.phase is Phase.QUEUED:
        # The snapshot must be able to show what GIS stored before denying it, or just before it.
        writes = [at for at in (item.denied_at, item.found_ended_at) if at is not None]
        if item.submitted.patient and record.accepted and record.accepted.message:
            writes.append(record.accepted.changed_at)
        due_at = max([item.changed_at + backoff, *(at + timing.grace for at in writes)])
        return Need(Stage.READ if item.submitted.export else Stage.SEND, due_at)
    if item.phase is Phase.READY:
        return Need(Stage.SEND, item.changed_at)
    if item.phase is not Phase.DOUBTED:
        return None

    if reads.asked or not reads.checks:
        return Need(Stage.CHECK, max(item.changed_at + backoff, item.doubted_at + timing.grace))
    due_at = item.changed_at + (backoff or step(timing.recheck, reads.checks - 1))
    watched = due_at <= item.doubted_at + WATCH_SECONDS
    return Need(Stage.CHECK, due_at, routine=True) if watched else None
