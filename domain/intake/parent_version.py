"""Decides which of a parent's rows a reference means, where one key has had several in turn.

It means the row that stood, or was on its way, when the child was submitted. Times can be equal,
so the order is the log's: `later` has the numbers of the parent's items that follow the child's.
"""

from collections.abc import Collection

from msgspec.structs import replace

from gisrelay.domain.record.events import Status
from gisrelay.domain.record.state import Item, Record


def items_to_order(parent: Record, *, renews_id: bool) -> list[Item]:
    """Return the items that `later` must account for. The order of the others changes nothing."""
    return [*_live_endings(parent), *(_corrections(parent)[:1] if renews_id else [])]


def as_meant(parent: Record, later: Collection[int], *, renews_id: bool) -> Record | None:
    """Return the parent with the ids that the child means, or None if the child must wait.

    `renews_id` says that a correction of the parent may give it a new id.
    """
    ending = next_ending(parent, later)
    if ending and ending.settled:
        return _until(parent, ending)
    corrections = _corrections(parent)
    may_be_renewed = renews_id and bool(corrections) and corrections[0].number not in later
    if parent.accepted is None or parent.unconfirmed or may_be_renewed:
        return None
    if ending:
        before = (item for item in parent.unsettled if item.number < ending.number)
        return parent if parent.live_id and not any(i.submitted.ends for i in before) else None
    # A row that is about to be replaced is no parent: the reference means its successor.
    replaced = any(item.submitted.ends for item in parent.unsettled[:-1])
    return None if replaced or parent.awaits_a_successor else parent


def next_ending(parent: Record, later: Collection[int]) -> Item | None:
    """Return the first ending after the child's item that has taken effect, or still may."""
    return next((item for item in _live_endings(parent) if item.number in later), None)


def waits_for_children(parent: Record, item: Item, *, renews_id: bool) -> bool:
    """Return whether the item may take away the id that earlier children still refer to."""
    return (item.submitted.ends or (renews_id and bool(parent.live_id))) and not parent.unconfirmed


def _live_endings(parent: Record) -> list[Item]:
    return [
        item
        for item in parent.items
        if item.submitted.ends and (item.settled is None or item.status is Status.ACCEPTED)
    ]


def _corrections(parent: Record) -> list[Item]:
    return [item for item in parent.unsettled if not item.submitted.ends]


def _until(parent: Record, ending: Item) -> Record:
    """Return the parent with the ids of the row that an accepted ending ended."""
    gis_id = ending.settled.gis_id if ending.settled else None
    settled = (item.settled for item in reversed(parent.items[: ending.number]))
    ids = next((each.ids for each in settled if each and each.gis_id == gis_id and each.ids), None)
    return replace(parent, gis_id=gis_id, ids=ids, accepted=ending)
