"""Lays an amendment over the versions that GIS accepted before it, so that all are compared."""

from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.content import Content
from gisrelay.domain.recipes.recipe import Recipe
from gisrelay.domain.record.events import Basis, Status
from gisrelay.domain.record.state import Item, Record


def in_full(uow: UnitOfWork, recipe: Recipe, record: Record, item: Item) -> Content:
    """Return an item's content, and for an amendment the earlier fields that it leaves be."""
    content = uow.vault.content(item.content)
    if not item.submitted.amends or item.submitted.ends or content.adopt or content.pulled:
        return content
    held: Content | None = None
    for earlier in record.items[: item.number - 1]:
        if _is_on_the_row(record, earlier) and not uow.vault.is_damaged(earlier):
            later = uow.vault.content(earlier.content)
            held = recipe.with_earlier(later, held) if held and earlier.submitted.amends else later
        elif _may_have_changed_it(earlier):
            held = None
    return recipe.with_earlier(content, held) if held else content


def _is_on_the_row(record: Record, item: Item) -> bool:
    """Return whether the item is known to have gone into the row that the record now has."""
    settled, submitted = item.settled, item.submitted
    is_accepted = settled is not None and settled.status is Status.ACCEPTED
    is_same_row = settled is not None and settled.gis_id == record.gis_id
    return is_accepted and is_same_row and bool(submitted.export) and not submitted.ends


def _may_have_changed_it(item: Item) -> bool:
    by_word = item.settled is not None and item.settled.basis is Basis.OPERATOR
    is_unsure = item.may_be_stored or (by_word and item.status is Status.REJECTED)
    return is_unsure or item.status in (Status.ACCEPTED, Status.PENDING, Status.UNKNOWN)
