"""Rule 14, clear only what is ours: an update keeps whatever others have put in GIS.

A field that an item leaves out keeps GIS's value, unless an earlier item of the record sent it.
If a field would be lost all the same, an operator is asked first.

Some requests repeat other rows from the snapshot, as a flat's may repeat its house. That would
undo a later change to those rows, so the two records are never both past their snapshots.
"""

import re
from collections.abc import Collection, Iterable, Sequence, Set
from dataclasses import replace
from typing import NamedTuple

from gisrelay.domain.content import Content
from gisrelay.domain.matching.facts import Subject, WholeExport
from gisrelay.domain.recipes import merging
from gisrelay.domain.recipes.rows import Row
from gisrelay.domain.record.decisions import read_again_or_ask
from gisrelay.domain.record.events import Deferred, Event, Finding, Questioned, Status
from gisrelay.domain.record.state import Item, Phase, Record
from gisrelay.domain.values import Instant

_LIST_INDEX = re.compile(r"\[\d+\]")
_BEFORE_THE_SNAPSHOT = (Phase.QUEUED, Phase.READING, Phase.ASKING)


class Write(NamedTuple):
    """An item that we sent and GIS accepted, with its content as the host gave it."""

    item: Item
    content: Content


def earlier_writes(subject: Subject, row: Row) -> list[Item]:
    """Return the items, oldest first, that may have made fields of the row ours to clear."""
    record = subject.record
    # An amendment speaks only of what it changes, so it clears nothing by leaving it out. Nor
    # does a pulled record, which leaves out whatever the export withheld.
    if subject.item.submitted.amends or subject.content.pulled or row.gis_id != record.gis_id:
        return []
    accepted = [each for each in record.items if each.status is Status.ACCEPTED]
    last_ending = max((each.number for each in accepted if each.submitted.ends), default=0)
    return [
        each
        for each in accepted
        if each.number > last_ending and each.was_sent and each.submitted.export
    ]


def our_fields(subject: Subject, writes: Iterable[Write], row: Row, lags_to: Instant) -> set[str]:
    """Return the fields of GIS's row that are ours, since the `earlier_writes` sent them."""
    ours: set[str] = set()
    for item, content in writes:
        before = frozenset(ours)
        if item.changed_at > lags_to:  # the row may still show what this write took away
            ours |= {*content.cleared}
        elif item.submitted.amends or content.pulled:
            ours = {path for path in ours if not merging.lies_in(path, content.cleared)}
        else:
            ours = set()
        if not content.pulled:  # a pulled record repeats what others entered
            given = subject.recipe.still_ours(content, row)
            ours |= given if item.was_surely_sent else given & before
    return ours


def clearing(subject: Subject, ours: Set[str]) -> Content:
    """Return the item's content, set to clear those of our fields that it no longer gives."""
    content = subject.content
    left_out = ours - subject.recipe.paths(content)
    return replace(content, cleared=tuple(sorted({*content.cleared, *left_out})))


def field_to_drop(invalid: str, row: Row, dropped: tuple[str, ...]) -> str | None:
    """Return the smallest part of GIS's row that has the invalid field, and is not yet dropped.

    An export may hold a value that no import takes, and so the update cannot keep it.
    """
    held = merging.paths(row.data)
    path = _LIST_INDEX.sub("", invalid).removeprefix("data.")
    while path:
        is_held = any(merging.lies_in(each, [path]) for each in held)
        if is_held and not merging.lies_in(path, dropped):
            return path
        path = path.rpartition(".")[0]
    return None


def lost_by_others(dropped: Iterable[str], ours: Set[str], row: Row) -> tuple[str, ...]:
    """Return the dropped fields, less those that hold only what we sent."""
    others = merging.paths(row.data) - ours
    return tuple(each for each in dropped if _any_in(others, each) or not _any_in(ours, each))


def first_in_the_way(record: Record, others: Iterable[Record]) -> Record | None:
    """Return a record to wait for, since it is past its snapshot and not yet settled.

    The `others` own a row that this record's request repeats, or repeat this record's row.
    """
    for other in others:
        is_on_its_way = other.current and other.current.phase not in _BEFORE_THE_SNAPSHOT
        if is_on_its_way and other.org == record.org:
            return other
    return None


def hold_back(
    item: Item,
    export: WholeExport,
    *,
    lost: Sequence[str],
    repeated: Collection[str] = (),
    parents: Collection[Record] = (),
) -> Event | None:
    """Return the event that holds the item back, if sending it could take something from GIS.

    GIS would lose the fields `lost`. The request repeats the rows with the ids `repeated`, and
    `parents` are our records of those rows.
    """
    if any(parent.was_written_after(export.lags_to) for parent in parents):
        return Deferred(item.number, export.id)
    if Finding.WITHHELD not in item.answers.waived and not all(map(export.rows.shows, repeated)):
        return read_again_or_ask(item, export.id, Finding.WITHHELD)
    fields = tuple(field for field in lost if field not in item.answers.given_up)
    return Questioned(item.number, export.id, Finding.WITHHELD, fields=fields) if fields else None


def _any_in(paths: Iterable[str], field: str) -> bool:
    return any(merging.lies_in(path, [field]) for path in paths)
