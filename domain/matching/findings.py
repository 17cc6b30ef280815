"""Compares an item with the exported rows that match it. Content decides, never mere existence."""

from collections.abc import Collection, Sequence
from typing import TypeAlias

from gisrelay.domain.recipes.rows import Row
from gisrelay.domain.record.events import Finding

Found: TypeAlias = tuple[Finding, Row | None]
"""What a read-back found, and the row that the finding is about."""


def compared(ours: Row, theirs: Row) -> Finding:
    """Return whether GIS's row has the content of an item that is not yet sent."""
    if theirs.view != ours.view:
        return Finding.OTHER
    return Finding.OURS if _is_whole(ours, theirs) else Finding.OURS_IN_PART


def in_read_back(ours: Row, rows: Sequence[Row], *, before: str | None, covered: bool) -> Found:
    """Return what GIS holds after the item was sent, given the rows that match it.

    `before` is the view of the row in the snapshot. The item is `covered` if this export would
    show its row, had GIS stored it.
    """
    if not rows:
        # A row that was there before has not ceased to exist: this export misses it.
        return (Finding.NOTHING if covered and before is None else Finding.NOT_COVERED), None
    if len(rows) > 1:
        return Finding.SEVERAL, None

    row = rows[0]
    if row.view != ours.view:
        if row.vacant and before is None:  # the row itself was too new for the snapshot
            return Finding.NOTHING, None
        return (Finding.AS_BEFORE if row.view == before else Finding.OTHER), row
    if row.draft:  # sending the item again issues the draft
        return Finding.OURS_IN_PART, row
    # Another write may have made the same change. To a new row, GIS may add parts of its own.
    if ours.traces - row.traces or (before is not None and row.traces - ours.traces):
        return Finding.OURS_IN_PART, row
    if row.view != before:
        return Finding.OURS, row
    return (Finding.OURS_AS_BEFORE if _is_whole(ours, row) else Finding.OURS_IN_PART), row


def without_snapshot(ours: Row, finding: Finding, row: Row | None) -> Finding:
    """Weaken a finding that has no snapshot behind it.

    With nothing to compare to, a row that is equal in part may have been so all along.
    """
    in_part = finding is Finding.OURS and row and not _is_whole(ours, row)
    return Finding.OURS_IN_PART if in_part else finding


def among_alike(ours: Row, new: Sequence[Row], twins: Collection[str]) -> Found:
    """Return what GIS holds of an item that has no natural key.

    `new` are the similar rows that came after the item's snapshot, and are no other record's.
    `twins` are the views of other records that could have made such a row.
    """
    rows = [row for row in new if row.view == ours.view or row.view not in twins]
    if rows and ours.view in twins:
        return Finding.SEVERAL, None
    return in_read_back(ours, rows, before=None, covered=True)


def _is_whole(ours: Row, theirs: Row) -> bool:
    """Return whether equal views mean equal content. A field that only GIS has may differ too."""
    return ours.compared_in_full and theirs.compared_in_full
