"""Which of a parent's rows a reference means, where one key has had several in turn.

It is the row that stood, or was on its way, when the child was submitted. Times can be equal,
so the order is the log's.
"""

from gisrelay.application.claims import child_claim
from gisrelay.application.intake.validation import refers_to
from gisrelay.application.ports.work import Awaited
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.record.events import Status, Submitted
from gisrelay.domain.record.state import Item, Record


def as_meant(uow: UnitOfWork, parent: Record, child: Record | None) -> Record | None:
    """The parent as it stands for the child's current item. None if that must wait for it."""
    ending = _next_ending(uow, parent, child, child.shown) if child else None
    if ending and ending.settled:
        return _until(parent, ending)
    if parent.accepted is None or parent.unconfirmed or _may_be_renewed(uow, parent, child):
        return None
    if ending:
        before = (item for item in parent.unsettled if item.number < ending.number)
        return parent if parent.live_id and not any(i.submitted.ends for i in before) else None
    # A row that is about to be replaced is no parent: the reference means its successor.
    replaced = any(item.submitted.ends for item in parent.unsettled[:-1])
    return None if replaced or parent.awaits_a_successor else parent


def earlier_child(uow: UnitOfWork, parent: Record, ending: Item) -> Awaited | None:
    """Return a record that must settle before an item ends the row, or may give it a new id."""
    ends_the_id = ending.submitted.ends or _renews_id(uow, parent)
    if not ends_the_id or not parent.live_id or parent.unconfirmed:
        return None
    key = uow.vault.text(parent.key)
    streams = set(uow.tx.records.claimants(child_claim(parent.operation, key))) - {parent.id}
    for child in map(uow.record, sorted(streams)):
        for item in child.unsettled if child.org == parent.org else ():
            links = uow.vault.content(item.submitted.content).links
            refers = any(refers_to(link, parent.operation, key) for link in links)
            if refers and _position(uow, child, item) < _position(uow, parent, ending):
                return Awaited(child.operation, uow.vault.text(child.key))
    return None


def has_ending_after(uow: UnitOfWork, parent: Record, child: Record, item: Item) -> bool:
    """Return whether an ending of the parent was submitted since that item of the child."""
    ending = _next_ending(uow, parent, child, item)
    return ending is not None and ending is not parent.held_ending


def _renews_id(uow: UnitOfWork, parent: Record) -> bool:
    recipe = uow.ports.recipes.get(parent.operation)
    return recipe is not None and recipe.renews_id


def _may_be_renewed(uow: UnitOfWork, parent: Record, child: Record | None) -> bool:
    """Whether a correction that was submitted before the child may yet change the parent's id."""
    corrections = [item for item in parent.unsettled if not item.submitted.ends]
    if not (corrections and child and _renews_id(uow, parent)):
        return False
    return _position(uow, parent, corrections[0]) < _position(uow, child, child.shown)


def _next_ending(uow: UnitOfWork, parent: Record, child: Record, of: Item) -> Item | None:
    """The first ending since the child's submission that has taken effect, or still may."""
    endings = (
        item
        for item in parent.items
        if item.submitted.ends and (item.settled is None or item.status is Status.ACCEPTED)
    )
    return next(
        (e for e in endings if _position(uow, parent, e) > _position(uow, child, of)),
        None,
    )


def _until(parent: Record, ending: Item) -> Record:
    """The parent with the ids of the row that an accepted ending ended."""
    gis_id = ending.settled.gis_id if ending.settled else None
    settled = (item.settled for item in reversed(parent.items[: ending.number]))
    ids = next((each.ids for each in settled if each and each.gis_id == gis_id and each.ids), None)
    return parent._replace(gis_id=gis_id, ids=ids, accepted=ending)


def _position(uow: UnitOfWork, record: Record, item: Item) -> int:
    """Where the host's submission stands in the log. An operator's retry keeps that place."""
    log = uow.tx.log
    return next(
        position
        for position, recorded in zip(log.positions(record.id), log.read(record.id), strict=True)
        if isinstance(recorded.event, Submitted)
        and recorded.event.content == item.submitted.content
    )
