"""Compares an item with the rows of a whole export. Content decides, never mere existence."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from gisrelay.domain.recipes.rows import Row
from gisrelay.domain.record.events import Finding


@dataclass(frozen=True, slots=True)
class Matches:
    """The exported rows that could be the record's, and those that stand in its way."""

    free: Sequence[Row]
    taken: Sequence[Row] = ()  # they have its natural key, and are not the record's


def in_snapshot(
    ours: Row, matches: Matches, holds_ours: Callable[[Row], bool], *, by_id: bool
) -> Row | Finding:
    """Return the row that an unsent item is about, or the finding that explains why none is."""
    rows = matches.free
    if matches.taken and not ours.closed:
        return Finding.TAKEN
    if ours.closed and rows and not by_id:
        # One number can have had many accounts, so a closed row is ours only if it is equal.
        live, equal = [row for row in rows if not row.closed], [*filter(holds_ours, rows)][:1]
        # An item that says no more than "end it" is equal to any of them.
        rows = (live or equal) if ours.amends else (equal or live)
        if not rows:
            return Finding.SEVERAL
    if len(rows) == 1:
        return rows[0]
    return Finding.SEVERAL if rows else Finding.NOTHING


def compared(ours: Row, theirs: Row) -> Finding:
    """Say whether the item's row holds its content before the item is sent."""
    if theirs.view != ours.view:
        return Finding.OTHER
    return Finding.OURS if _is_whole(ours, theirs) else Finding.OURS_IN_PART


def in_read_back(
    ours: Row, rows: Sequence[Row], *, before: str | None, covered: bool
) -> tuple[Finding, Row | None]:
    """What GIS holds after the item was sent. `before` is the view that the snapshot kept."""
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
    if row.draft:  # sending it again issues it
        return Finding.OURS_IN_PART, row
    if row.view != before:
        return Finding.OURS, row
    return (Finding.OURS_AS_BEFORE if _is_whole(ours, row) else Finding.OURS_IN_PART), row


def without_snapshot(ours: Row, finding: Finding, row: Row | None) -> Finding:
    """With nothing to compare to, a row that is equal in part may have been so all along."""
    in_part = finding is Finding.OURS and row and not _is_whole(ours, row)
    return Finding.OURS_IN_PART if in_part else finding


def among_alike(
    ours: Row, new: Sequence[Row], twins: Collection[str]
) -> tuple[Finding, Row | None]:
    """What GIS holds of an item that has no natural key.

    `new` are the rows like it that came after its snapshot, and are no other record's. `twins`
    are the views of other records that could have made such a row.
    """
    rows = [row for row in new if row.view == ours.view or row.view not in twins]
    if rows and ours.view in twins:
        return Finding.SEVERAL, None
    return in_read_back(ours, rows, before=None, covered=True)


def _is_whole(ours: Row, theirs: Row) -> bool:
    """Whether equal views mean equal content: a field that only GIS has is a difference too."""
    return ours.compared_in_full and theirs.compared_in_full
