"""What an operator may do to a record. Each raises `ActionError` where it does not apply."""

from collections.abc import Sequence
from dataclasses import replace

from gisrelay.domain.errors import ActionError
from gisrelay.domain.record.decisions import superseded, unreadable
from gisrelay.domain.record.events import (
    Basis,
    Event,
    Requeued,
    Retried,
    Setback,
    Settled,
    Status,
)
from gisrelay.domain.record.state import Item, Record
from gisrelay.domain.values import Ref


def retry(record: Record, note: Ref, *, held: bool) -> list[Event]:
    """Submit a rejected or cancelled item again; look again at one that is unknown or `held`.

    For an item that waits behind a rejected withdrawal, that is submitted again before it. A
    repeated ending that is on hold is confirmed.
    """
    item = record.shown
    if blocker := record.blocker:
        waiting = record.unsettled
        return [*map(superseded, waiting), *_again(record, [blocker, *waiting], note)]
    if record.is_on_hold:
        return [superseded(item), *_again(record, [item], note)]
    if item.settled and record.overtaken:
        raise ActionError("GIS may hold a later version than the log does; submit it again")
    if item.status in (Status.REJECTED, Status.CANCELLED):
        return _again(record, [item], note)
    if item.status is Status.UNKNOWN:
        return [Retried(item.number, note), *unreadable(item)]
    if held:
        return [Retried(item.number, note)]
    raise ActionError(f"it is {item.status}; retry is for rejected, cancelled, unknown or parked")


def cancel(record: Record, note: Ref) -> list[Event]:
    """Drop the item that has not been sent."""
    item = (record.unsettled or record.items)[-1]
    if item.can_be_dropped:
        return [Settled(item.number, Status.CANCELLED, Basis.OPERATOR, note=note)]
    if item.settled:
        raise ActionError(f"it is {item.status}; cancel is for pending")
    raise ActionError("it is in a message that GIS may have, and cannot be called back")


def resend(record: Record, note: Ref) -> list[Event]:
    """Send an unknown item in a new message, although the old one may still land."""
    item = _unknown(record, "resend")
    limit = item.doubted.batch_limit if item.doubted else None
    return [Requeued(item.number, Setback.FORCED, limit, note)]


def resolve_accepted(record: Record, note: Ref, gis_id: str | None, *, needs_id: bool) -> Settled:
    """Take the operator's word that GIS holds an unknown item."""
    item = _unknown(record, "resolve")
    if (row := gis_id or item.target) is None and needs_id:
        raise ActionError("it would be new in GIS, so the id that GIS gave it is needed")
    return Settled(item.number, Status.ACCEPTED, Basis.OPERATOR, row, note=note)


def resolve_rejected(record: Record, note: Ref) -> list[Event]:
    """Take the operator's word that GIS does not hold an unknown item."""
    number = _unknown(record, "resolve").number
    return [Settled(number, Status.REJECTED, Basis.OPERATOR, note=note)]


def check_erasable(record: Record) -> None:
    """Settling needs the content, and without the key a resubmission could not be told from new."""
    if record.erased:
        raise ActionError("it has been erased")
    if item := record.current:
        raise ActionError(f"it is {item.status}; only a settled record can be erased")


def _again(record: Record, items: Sequence[Item], note: Ref) -> list[Event]:
    # The operator asks for the first item by name; any behind it are as they were.
    first, *rest = (each.submitted for each in items)
    again = [replace(first, repeats=False, refused=False), *rest]
    numbered = enumerate(again, start=len(record.items) + 1)
    return [replace(each, item=n, due=record.due, note=note) for n, each in numbered]


def _unknown(record: Record, action: str) -> Item:
    item = record.shown
    if item.status is not Status.UNKNOWN:
        raise ActionError(f"it is {item.status}; {action} is for unknown")
    return item
