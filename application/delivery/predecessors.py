"""Keeps a reading with the meter that an import gave it to, if a restore has lost that import.

The lost log may also have replaced the meter, so that the reading's reference now means the
successor. The item's wider query therefore asks about the predecessor too.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from math import inf

from gisrelay.application.delivery import ownership
from gisrelay.application.intake import validation
from gisrelay.application.references import subject
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.content import Content
from gisrelay.domain.errors import DamagedStreamError
from gisrelay.domain.matching import trust
from gisrelay.domain.matching.facts import WholeExport
from gisrelay.domain.recipes.rows import Row
from gisrelay.domain.record.events import Event, Linked, ReadExtended, ReadFailed
from gisrelay.domain.record.state import Item, Record
from gisrelay.domain.values import Instant

_MAX_MISSES = 2  # GIS may rightly leave out a predecessor that has no readings


def content_for(uow: UnitOfWork, record: Record, item: Item) -> Content | None:
    """Return the item's content for its subject's predecessor, if a lost import may have sent it.

    That takes a recent restore, and a successor that the backup did not know.
    """
    about = uow.ports.recipes.recipe(item.submitted).subject
    if about is None or item.transport_guid:
        return None
    with suppress(DamagedStreamError):  # a damaged seal or parent must not stop delivery
        restored_at = uow.journal().restored_at
        if not trust.follows_a_restore(restored_at, uow.now):
            return None
        content, accepted_at = uow.vault.content(item.content), _rows_named(uow, record, item)
        since = accepted_at.get(content.data[about.field], inf)
        earlier = [(at, row) for row, at in accepted_at.items() if at < since]
        if earlier and since >= restored_at:
            return replace(content, data=content.data | {about.field: max(earlier)[1]})
    return None


def look_back(uow: UnitOfWork, record: Record, export: WholeExport) -> Sequence[Event]:
    """Return the events that ask about the predecessor, or that link the item to it.

    There are none if the export is to be judged as usual.
    """
    item = record.shown
    if (earlier := content_for(uow, record, item)) is None:
        return []
    recipe = uow.ports.recipes.recipe(item.submitted)
    if _equal_rows(uow.vault.row(recipe, item.content), export):
        return []
    if not item.reads.is_wide:
        return [ReadExtended(item.number, export.id)]
    former = recipe.ours(earlier)
    if export.rows.places.isdisjoint(former.places or ()) and item.reads.misses < _MAX_MISSES:
        return [ReadFailed(item.number, export.id, missed=True)]
    held = _equal_rows(former, export)
    if not held or ownership.claims_on(uow, record, held).keys:
        return []
    validated = validation.validate_content(uow.ports, record.operation, recipe, earlier)
    linked = Linked(item.number, uow.vault.put_validated(record.id, validated))
    return [ReadFailed(item.number, export.id), linked]


def _rows_named(uow: UnitOfWork, record: Record, item: Item) -> dict[str, Instant]:
    """Return the ids that the item's reference has meant, each with when it was first accepted."""
    link = subject.link_of(uow, record.operation, uow.vault.content(item.submitted.content))
    parents = subject.records_named_by(uow, record.org, link) if link else []
    return {row: at for parent in parents for row, at in parent.rows_accepted_at.items()}


def _equal_rows(ours: Row, export: WholeExport) -> list[Row]:
    return [row for row in export.rows.matching(ours, None) if row.seen_by(ours).view == ours.view]
