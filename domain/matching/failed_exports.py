"""Decides what follows for an item when its export fails, or lacks the row that it lies in."""

from collections.abc import Set
from typing import NamedTuple

from gisrelay.domain.codes import PAUSING, Meaning
from gisrelay.domain.matching import trust
from gisrelay.domain.message.decisions import MAX_EXPORTS
from gisrelay.domain.recipes.recipe import Recipe
from gisrelay.domain.recipes.rows import Row
from gisrelay.domain.record.events import Deferred, ReadFailed
from gisrelay.domain.record.state import Item, Record
from gisrelay.domain.timing import WATCH_SECONDS
from gisrelay.domain.values import Instant

_UNKNOWN_TO_GIS = frozenset({Meaning.BAD_HOUSE, Meaning.BAD_REFERENCE})
_NOT_THE_QUERY_S_FAULT = frozenset({Meaning.TRANSIENT, Meaning.FORGOTTEN, Meaning.EMPTY})
_TRIES_ON_AN_ERROR = 2


class FailedExport(NamedTuple):
    """A snapshot or read-back that brought no rows to rely on."""

    id: str
    errors: Set[Meaning]  # none if it hung, or was partial or unreadable
    size: int  # how many records it was ordered for
    lags_to: Instant
    is_snapshot: bool


class Failure(NamedTuple):
    """The event for a failed export. If it `is_final`, GIS will never export the item's row."""

    event: ReadFailed
    is_final: bool = False


class Wait(NamedTuple):
    """The event for an item that waits. If it `sleeps`, only its parent's settling wakes it."""

    event: Deferred
    sleeps: bool


def is_as_good_as_empty(record: Record, recipe: Recipe, ours: Row, export: FailedExport) -> bool:
    """Return whether the export's error may be read as "there is no such row".

    GIS may answer a query about what it lacks with a bad reference. That is taken for "nothing"
    only where being wrong cannot make an exact duplicate. See `ask_again` for lookalikes.
    """
    if export.errors != {Meaning.BAD_REFERENCE} or not export.is_snapshot:
        return False
    item = record.shown
    is_safe = ours.needs or (ours.refused_twice and not record.gis_id and not ours.amends)
    return bool(is_safe or item.reads.is_wide) and not _can_narrow(item, recipe, export)


def ask_again(item: Item, recipe: Recipe, ours: Row, export: FailedExport) -> ReadFailed | None:
    """Return the event that repeats an export before its error is believed to mean "nothing".

    A stray error would hide a lookalike, such as a bill whose number has a space in it. A house
    has no lookalike, and a row that lies in another waits until an export shows that one.
    """
    is_a_house = trust.lists_a_whole_house(recipe) and not item.reads.is_wide
    return None if ours.needs or is_a_house else _unconfirmed(item, export)


def on_failure(record: Record, recipe: Recipe, ours: Row, export: FailedExport) -> Failure:
    """Decide whether to halve the export, to repeat it, or to give up on the item."""
    item, errors = record.shown, export.errors
    if narrowed := _narrowed(item, recipe, export):
        return Failure(narrowed)
    failed = ReadFailed(item.number, export.id)
    if not errors or not errors <= _UNKNOWN_TO_GIS:
        return Failure(failed)
    # A parent of ours may be too new for exports to know it.
    is_early = item.linked_at > export.lags_to
    if is_early or (Meaning.BAD_HOUSE not in errors and _was_exported(record, recipe, ours)):
        return Failure(failed)
    if export.is_snapshot:
        # GIS took the row, or may have, so one bad reference may well be a stray error.
        is_suspect = Meaning.BAD_HOUSE not in errors and (record.live_id or item.may_be_stored)
        if is_suspect and (again := _unconfirmed(item, export)):
            return Failure(again)
        return Failure(failed, is_final=True)
    return Failure(ReadFailed(item.number, export.id, missed=True), trust.is_hopeless(item))


def wait_for_parent(
    item: Item, parent: Record | None, export: str, *, lags_to: Instant, now: Instant, is_sure: bool
) -> Wait:
    """Decide how an item waits for the row that it lies in: look soon, now and then, or sleep.

    `parent` is our record of that row. The absence `is_sure` unless it was read from an error.
    """
    tries = item.reads.misses
    if parent and parent.accepted:
        soon = parent.was_written_after(lags_to) or tries < MAX_EXPORTS
    else:
        soon = parent is None and not is_sure and tries < _TRIES_ON_AN_ERROR
    # An error does not prove that the house is absent, and our record of it may never settle.
    watched = not soon and not is_sure and now - item.submitted_at < WATCH_SECONDS
    return Wait(Deferred(item.number, export, watched), sleeps=not soon and not watched)


def _unconfirmed(item: Item, export: FailedExport) -> ReadFailed | None:
    """Return the event that repeats the export, unless its error has come often enough."""
    if item.reads.unconfirmed >= _TRIES_ON_AN_ERROR:
        return None
    return ReadFailed(item.number, export.id, unconfirmed=True)


def _can_narrow(item: Item, recipe: Recipe, export: FailedExport) -> bool:
    """Return whether the query names several records, so that a smaller one can be asked."""
    names_records = item.reads.is_wide or recipe.reads_at_most
    return not item.reads.witness and bool(names_records) and export.size > 1


def _narrowed(item: Item, recipe: Recipe, export: FailedExport) -> ReadFailed | None:
    """Halve an export that its size or one record may have spoilt, whatever the error's code."""
    errors = export.errors
    if not _can_narrow(item, recipe, export) or errors & PAUSING or errors == {Meaning.BAD_HOUSE}:
        return None
    is_guess = errors <= _NOT_THE_QUERY_S_FAULT
    if is_guess and not item.reads.failures:
        return None
    return ReadFailed(item.number, export.id, limit=(export.size + 1) // 2, guess=is_guess)


def _was_exported(record: Record, recipe: Recipe, ours: Row) -> bool:
    """Return whether the query names only a house, which GIS has exported for the record before."""
    item = record.shown
    if not trust.lists_a_whole_house(recipe) or item.reads.is_wide:
        return False
    is_read = any(each.snapshot and each.house == item.house for each in record.items)
    # A new house's snapshot may itself have been a bad reference.
    return is_read and not ours.refused_twice
