"""Finds the exported row that is a record's own: by GIS's id, or else by natural key."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from gisrelay.domain.matching.facts import Claims, Subject
from gisrelay.domain.matching.lookalikes import ended_since_sent
from gisrelay.domain.recipes.rows import ExportIndex, Row
from gisrelay.domain.record.events import Finding


class Matches(NamedTuple):
    """The exported rows that could be the record's, and those that stand in its way."""

    free: Sequence[Row]
    taken: Sequence[Row] = ()  # they have the record's natural key, and are not the record's


def id_to_look_for(subject: Subject, rows: ExportIndex) -> str | None:
    """Return GIS's id for the row of an unsent item, or None if its natural key must find it."""
    gis_id = subject.known_id
    if gis_id and _has_ended_elsewhere(subject, rows.matching(subject.ours, gis_id)):
        return None
    if gis_id and not rows.shows(gis_id):
        return subject.recipe.relocated(gis_id, subject.last_written or subject.ours, rows)
    return gis_id


def with_our_key(ours: Row, gis_id: str | None, rows: ExportIndex) -> list[Row]:
    """Return the rows that have our natural key, other than the row with our id.

    There are none to consider if our own row is in force and has that key already.
    """
    own = rows.matching(ours, gis_id) if gis_id else []
    if any(row.natural_key == ours.natural_key and not row.closed for row in own):
        return []
    return [row for row in rows.matching(ours, None) if not (gis_id and row.gis_id == gis_id)]


def matches(
    ours: Row, gis_id: str | None, rows: ExportIndex, claims: Claims, just_written: Collection[str]
) -> Matches:
    """Sort the rows with our id or natural key into those that could be ours, and the others.

    `claims` cover the rows `with_our_key`. `just_written` are the owners of those rows whose
    last write may be too new for the export.
    """
    free, taken = [], []
    for row in with_our_key(ours, gis_id, rows):
        owner = claims.owner_of(row)
        if owner is None and (row.closed or not claims.has_key_of(row)):
            free.append(row)
        # The owner may have given the key up a moment ago, which the export need not show.
        elif owner is None or owner not in just_written:
            taken.append(row)
    # Renumbering, moving or reopening our own row must not make it the duplicate of another.
    return Matches(rows.matching(ours, gis_id), free + taken) if gis_id else Matches(free, taken)


def choose(subject: Subject, found: Matches, *, by_id: bool) -> Row | Finding:
    """Return the row that an unsent item is about, or the finding that says why there is none."""
    ours, rows = subject.ours, found.free
    if found.taken and not ours.closed:
        return Finding.TAKEN
    if ours.closed and rows and not by_id:
        # One number can have had many accounts, so a closed row is ours only if it is equal.
        live = [row for row in rows if not row.closed]
        equal = [row for row in rows if subject.is_held_by(row)][:1]
        # An item that says no more than "end it" is equal to any of them.
        rows = (live or equal) if ours.amends else (equal or live)
        if not rows:
            return Finding.SEVERAL
    if len(rows) == 1:
        return rows[0]
    return Finding.SEVERAL if rows else Finding.NOTHING


def _has_ended_elsewhere(subject: Subject, own: Sequence[Row]) -> bool:
    """Return whether the record's row was closed without us, so that the item is its successor.

    Staff may have closed it in the portal, or an import that the log has lost.
    """
    ours = subject.ours
    is_called_the_same = subject.item.answers.same_as and ended_since_sent(subject, own)
    means_that_row = ours.gis_id or ours.closed or ours.amends or is_called_the_same
    return not means_that_row and not subject.recipe.reopens and any(row.closed for row in own)
