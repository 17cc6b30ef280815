"""Reads from the log the order of a parent's and a child's submissions.

The rules that use that order are in `domain/intake/parent_version.py`.
"""

from collections.abc import Sequence

from gisrelay.application.claims import link_claims
from gisrelay.application.ports.work import Awaited
from gisrelay.application.references import circles
from gisrelay.application.references.child_marks import marks_of
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.intake import parent_version as rules
from gisrelay.domain.matching.facts import Subject
from gisrelay.domain.recipes.rows import ExportIndex
from gisrelay.domain.record.events import Submitted
from gisrelay.domain.record.state import Item, Record


def as_meant(uow: UnitOfWork, parent: Record, child: Record | None) -> Record | None:
    """Return the parent as the child's current item means it, or None if that must wait.

    A query has no `child`, and means the parent as it stands.
    """
    if child is None:
        return rules.as_meant(parent, (), renews_id=False)
    renews_id = _renews_id(uow, parent)
    items = rules.items_to_order(parent, renews_id=renews_id)
    later = _submitted_after(uow, parent, items, child, child.shown)
    return rules.as_meant(parent, later, renews_id=renews_id)


def earlier_child(uow: UnitOfWork, subject: Subject, snapshot: ExportIndex) -> Awaited | None:
    """Return a record that must settle before an item ends the row, or may give it a new id.

    A child that itself waits for what follows the item, through another parent, is passed over.
    """
    parent, ending = subject.record, subject.item
    if not rules.waits_for_children(parent, ending, renews_id=_renews_id(uow, parent)):
        return None
    rows = snapshot.matching(subject.ours, subject.known_id)
    marks = marks_of(uow, parent, next((row for row in rows if not row.closed), None))
    streams = {stream for mark in sorted(marks) for stream in uow.tx.claims.claimants(mark)}
    for child in map(uow.record, sorted(streams - {parent.id})):
        for item in child.unsettled if child.org == parent.org else ():
            links = uow.vault.content(item.submitted.content).links
            refers = any(mark in marks for link in links for mark in link_claims(link))
            if refers and _submitted_after(uow, parent, [ending], child, item):
                awaited = uow.awaiting(child)
                if not circles.closed_by(uow, parent, awaited):
                    return awaited
    return None


def has_ending_after(uow: UnitOfWork, parent: Record, child: Record, item: Item) -> bool:
    """Return whether an ending of the parent was submitted after that item of the child."""
    ending = ending_after(uow, parent, child, item)
    return ending is not None and ending is not parent.held_ending


def ending_after(
    uow: UnitOfWork, parent: Record, child: Record, item: Item | None = None
) -> Item | None:
    """Return the parent's first ending after the child's current item, or after its `item`."""
    items = rules.items_to_order(parent, renews_id=False)
    later = _submitted_after(uow, parent, items, child, item or child.shown)
    return rules.next_ending(parent, later)


def comes_after(uow: UnitOfWork, parent: Record, item: Item, child: Record) -> bool:
    """Return whether the parent's item was submitted after the child's current one."""
    return bool(_submitted_after(uow, parent, [item], child, child.shown))


def _renews_id(uow: UnitOfWork, parent: Record) -> bool:
    recipe = uow.ports.recipes.get(parent.operation)
    return recipe is not None and recipe.renews_id


def _submitted_after(
    uow: UnitOfWork, parent: Record, items: Sequence[Item], child: Record, child_item: Item
) -> set[int]:
    """Return the numbers of those items of the parent that follow the child's in the log."""
    if not items:
        return set()
    since = _position(uow, child, child_item)
    return {item.number for item in items if _position(uow, parent, item) > since}


def _position(uow: UnitOfWork, record: Record, item: Item) -> int:
    """Return where the host's submission stands in the log. An operator's retry keeps that."""
    log = uow.tx.log
    return next(
        position
        for position, recorded in zip(log.positions(record.id), log.read(record.id), strict=True)
        if isinstance(recorded.event, Submitted)
        and recorded.event.content == item.submitted.content
    )
