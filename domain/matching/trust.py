"""Rule 16, an export must earn trust: says when a missing row proves that GIS lacks it.

An export is checked against the rows that GIS is known to hold. A read-back must lack none of
them, and a snapshot fewer than half. Some exports may hide all that we sent, so they must also be
seen to list a row of ours: if need be a *witness*, which a second export asks about.
"""

from collections.abc import Iterable, Sequence
from enum import Enum, auto
from typing import NamedTuple

from gisrelay.domain.content import Content
from gisrelay.domain.links import Way
from gisrelay.domain.matching.facts import Subject, WholeExport
from gisrelay.domain.message.decisions import MAX_EXPORTS
from gisrelay.domain.recipes.recipe import Recipe
from gisrelay.domain.recipes.rows import ExportIndex, Row
from gisrelay.domain.record.decisions import read_again_or_ask
from gisrelay.domain.record.events import Basis, Event, Finding, ReadExtended, ReadFailed
from gisrelay.domain.record.state import Item, Record
from gisrelay.domain.timing import WATCH_SECONDS
from gisrelay.domain.values import Instant


class Trust(Enum):
    """How far an export can prove that a row is absent."""

    EARNED = auto()
    LOST = auto()  # it lacks a row that GIS is known to hold
    UNTESTED = auto()  # it had no row of ours to show


class KnownRow(NamedTuple):
    """A record that an export should list, unless we closed its row."""

    record: Record
    is_closed: bool = False


class HouseCount(NamedTuple):
    """How many of a house's known rows an export shows, and how many it wrongly lacks."""

    shown: int = 0
    missing: int = 0

    @property
    def lacks_most(self) -> bool:
        """Whether at least half are missing. Staff may move or delete a few."""
        return self.missing >= max(self.shown, 1)


# Checking an export against what GIS is known to hold


def is_missing(known: KnownRow, export: WholeExport) -> bool:
    """Return whether the export lacks a row that GIS has surely held for long enough to show."""
    record, last = known.record, known.record.accepted
    if not (last and last.settled and record.live_id) or export.rows.shows(record.gis_id):
        return False
    is_certain = last.settled.basis is not Basis.OPERATOR and not record.unconfirmed
    may_have_changed = record.current and not record.current.can_be_dropped
    if not is_certain or may_have_changed or record.was_written_after(export.lags_to):
        return False
    return not record.erased and not known.is_closed


def lists_a_whole_house(recipe: Recipe) -> bool:
    """Return whether the recipe's ordinary query names only a house, and so asks for all of it.

    An own book counts as the house of records that have none.
    """
    return bool(recipe.reads_by_house or recipe.own_book) and not recipe.reads_at_most


def count_house(
    export: WholeExport, house: str, shown: int, absent: Iterable[KnownRow]
) -> HouseCount:
    """Count the absent rows that the export of a house should have shown."""
    here = (each for each in absent if is_accepted_in(house, each.record))
    return HouseCount(shown, sum(is_missing(each, export) for each in here))


def deserved(
    recipe: Recipe, export: WholeExport, house: HouseCount, neighbours: Iterable[KnownRow]
) -> Trust:
    """Return how far the export can prove that GIS did not store an item.

    The `neighbours` must be in one export with the item, as the other payments of its bill are.
    """
    if house.missing or any(is_missing(each, export) for each in neighbours):
        return Trust.LOST
    is_earned = export.rows.lists_our_own or not recipe.export_may_hide_ours
    return Trust.EARNED if is_earned else Trust.UNTESTED


def choose_witness(latest: Sequence[Record]) -> Record | None:
    """Return a record that we sent and GIS holds, out of the latest accepted, newest first."""
    # The oldest is best, since exports may not show the newest yet.
    return next(filter(_can_witness, reversed(latest)), None)


# Before an item is created


def could_be_doubled(subject: Subject) -> bool:
    """Return whether creating the item relies on the snapshot to rule out a duplicate."""
    is_harmless = subject.ours.refused_twice or subject.ours.amends
    return not is_harmless and Finding.INCOMPLETE not in subject.item.answers.waived


def may_be_hidden(subject: Subject) -> bool:
    """Return whether the snapshot may hide a row of ours, and nothing has vouched for it yet."""
    item = subject.item
    return subject.recipe.export_may_hide_ours and not (item.is_vouched_for or item.reads.is_wide)


def follows_a_restore(restored_at: Instant, now: Instant) -> bool:
    """Return whether a recent restore may have lost the fact that an item was sent."""
    return now < restored_at + WATCH_SECONDS


def proves_exports_list_ours(record: Record) -> bool:
    """Return whether the record's history shows that exports list what we send."""
    last = record.accepted
    is_read_back = last and last.settled and last.settled.basis is Basis.READ_BACK
    return bool(is_read_back or (last and last.is_vouched_for))


def before_creating(
    item: Item, export: WholeExport, trust: Trust, witness: Record | None
) -> Event | None:
    """Return the event that holds a new item back until its snapshot has earned trust."""
    if trust is Trust.EARNED:
        return None
    if trust is Trust.UNTESTED and witness:
        return ReadExtended(item.number, export.id, witness.id)
    return read_again_or_ask(item, export.id, Finding.INCOMPLETE)


def may_hide_its_row(subject: Subject) -> bool:
    """Return whether the item changes a row that exports may never show, whatever became of it."""
    return subject.ours.amends and subject.recipe.export_may_hide_ours


def after_witness_for_snapshot(item: Item, export: WholeExport, witness: Record) -> Event:
    """Return what the export about a witness means for an item that is not yet sent."""
    if export.rows.shows(witness.gis_id):
        return ReadExtended(item.number, export.id, vouched=True)
    if witness.was_written_after(export.lags_to):
        return ReadFailed(item.number, export.id)
    return read_again_or_ask(item, export.id, Finding.INCOMPLETE)


# When a read-back does not find an item


def on_absence(
    item: Item, export: WholeExport, trust: Trust, witness: Record | None
) -> Finding | Event:
    """Return the finding if the item's absence counts, or else the event that reads again."""
    if trust is Trust.EARNED:
        return Finding.NOTHING
    if trust is Trust.UNTESTED and witness:
        return ReadExtended(item.number, export.id, witness.id)
    return _distrusted(item, export)


def after_witness_for_read_back(
    item: Item, export: WholeExport, witness: Record
) -> Finding | Event:
    """Return whether the item's absence from the previous export counts, as `on_absence` does."""
    if export.rows.shows(witness.gis_id):
        return Finding.NOTHING
    if witness.was_written_after(export.lags_to):
        return ReadFailed(item.number, export.id)
    return _distrusted(item, export)


def is_hopeless(item: Item) -> bool:
    """Return whether so many read-backs have missed what they must show that an operator looks."""
    return item.reads.misses + 2 >= MAX_EXPORTS


# Whether an export of a house covers an item. It does not if the item's premises are in another.


def covers(item: Item, ours: Row, rows: ExportIndex) -> bool:
    """Return whether the export itself shows that the item lies in its house."""
    return ours.places is None or item.house in ours.places or bool(rows.places & ours.places)


def had_premises_checked(subject: Subject) -> bool:
    """Return whether the item was sent only after its house was shown to have its premises."""
    item = subject.item
    was_guarded = item.snapshot and item.snapshot.guarded and not item.target
    return bool(was_guarded) and subject.recipe.places_are_premises


def was_found_in_its_house(item: Item, submitted: Content) -> bool:
    """Return whether the item names a flat by number, which was looked up in the item's house."""
    flats = (n.numbered for n in submitted.links if n.numbered and n.numbered.way is Way.FLAT)
    return not item.is_unlinked and any(each.house == item.house for each in flats)


def needs_premises_checked(subject: Subject) -> bool:
    """Return whether the item may be created only in a house that is shown to have its premises."""
    is_new = not subject.content.adopt and not subject.ours.amends
    return subject.recipe.places_are_premises and is_new and bool(subject.ours.places)


def bears_out_the_house(parent: Record, item: Item) -> bool:
    """Return whether our record of what the item lies in was accepted in the item's house."""
    return parent.operation != item.submitted.operation and is_accepted_in(item.house, parent)


def is_accepted_in(house: str, record: Record) -> bool:
    """Return whether the record's last accepted item lies in the house."""
    return record.accepted is not None and record.accepted.house == house


def _distrusted(item: Item, export: WholeExport) -> Finding | Event:
    if is_hopeless(item):
        return Finding.NOT_COVERED
    return ReadFailed(item.number, export.id, missed=True)


def _can_witness(record: Record) -> bool:
    settled = record.accepted.settled if record.accepted and record.live_id else None
    return settled is not None and settled.basis in (Basis.RESULT, Basis.READ_BACK)
