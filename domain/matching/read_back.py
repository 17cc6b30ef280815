"""Rule 7, read-back compares content: finds an item that is in doubt in a later export.

Here `ours` is the content that was sent. `READ_BACK` in `record.decisions` rules on the finding,
and `trust` says whether an absence counts.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

from gisrelay.domain.content import Content
from gisrelay.domain.matching import findings
from gisrelay.domain.matching.facts import Claims, Subject, Twin
from gisrelay.domain.matching.findings import Found
from gisrelay.domain.recipes.rows import ExportIndex, Held, Row
from gisrelay.domain.record.events import Doubt, Finding, Status
from gisrelay.domain.record.state import Item, Record


def target_of(subject: Subject, ours: Row) -> str | None:
    """Return GIS's id for the row that the item was to change, or None if it was to create one."""
    record, item = subject.record, subject.item
    return item.target if item.snapshot else record.present_id(ours.gis_id) or record.row_of(item)


def is_nameless(ours: Row, target: str | None) -> bool:
    """Return whether nothing but its content can tell the item's row from others."""
    return not (target or ours.natural_key)


def candidates(item: Item, matching: Sequence[Row], target: str | None) -> Sequence[Row]:
    """Narrow the matching rows. An ending is about the live one of all that had its key."""
    if item.submitted.ends and not target:
        return [row for row in matching if not row.closed] or matching
    return matching


def among_alike(
    subject: Subject,
    ours: Row,
    rows: ExportIndex,
    *,
    held: Held,
    claims: Claims,
    erased: Collection[str | None],
    twins: Collection[Twin],
) -> Found:
    """Find a nameless item among the similar rows that its snapshot did not show.

    `held` is what the snapshot showed, and `erased` are the ids of erased records' rows.
    """
    item, views = subject.item, {twin.view for twin in twins}
    new = [
        row.seen_by(ours)
        for row in rows.alike(ours)
        if row.gis_id not in held.alike
        and not claims.owner_of(row)
        # What an erased record made cannot come of a message that followed our snapshot.
        and not (item.snapshot and row.gis_id in erased)
    ]
    equal = [row for row in new if subject.is_held_by(rows.by_id(str(row.gis_id)) or row)]
    if item.reads.is_wide:  # the ordinary query found nothing, so only a lost send is looked for
        sent = next((row for row in equal if row.reported_by_us), None)
        return (Finding.OURS_IN_PART if sent else Finding.NOTHING), sent
    if item.snapshot:
        return findings.among_alike(ours, new, views)
    # With no snapshot, an equal row may have been there all along. The next snapshot asks.
    if equal and is_closed(item):
        return Finding.OURS_IN_PART, equal[0]
    return findings.among_alike(ours, new, {*views, ours.view})


def in_place_of_a_snapshot(
    subject: Subject, row: Row | None, completed: Content | None, accepted: Content | None
) -> tuple[Row, str | None]:
    """Return what an item would have sent, and the view of what GIS held before.

    A restore doubts items whose snapshot the log has lost. `row` is the item's only match,
    `completed` the item laid over that row, and `accepted` the content of our last write.
    """
    ours, last, written = subject.ours, subject.record.accepted, subject.last_written
    if completed:
        whole = subject.recipe.ours(completed)
        ours = replace(whole, compared_in_full=whole.compared_in_full and ours.compared_in_full)
    if not last or last.submitted.ends or (last.house != subject.item.house and row is None):
        return ours, None
    is_unchanged = written and row and accepted and subject.recipe.resembles(accepted, row)
    before = row if is_unchanged else written
    return ours, before.seen_by(ours).view if before else None


def may_have_been_retyped(subject: Subject, row: Row) -> bool:
    """Return whether a row that holds our last write may have held the item too, until an edit.

    Only a snapshot could tell whether others' values came before the item or after it. With none,
    the row must still have something as we left it that the item would have changed.
    """
    ours, written = subject.ours, subject.last_written
    if subject.item.snapshot or not written or row.view == written.seen_by(ours).view:
        return False
    kept = (row.fields.get(n) == written.fields.get(n) != value for n, value in ours.fields.items())
    return not (row.closed == written.closed != ours.closed or any(kept))


def may_have_a_successor(subject: Subject, ours: Row, target: str | None, row: Row | None) -> bool:
    """Return whether GIS may have carried out the update by ending the row and making another."""
    may_renew = subject.recipe.renews_id and not (ours.closed or ours.amends)
    return bool(may_renew and target) and (row is None or row.closed)


def may_have_been_corrected(subject: Subject, row: Row) -> bool:
    """Return whether the row of an ending may have ended because staff gave it a new id.

    An ending that names the row by its id means that row alone.
    """
    is_ending = subject.item.submitted.ends and not subject.ours.gis_id
    return subject.recipe.renews_id and is_ending and row.closed


def with_successor(subject: Subject, found: Found, successor: Found) -> Found:
    """Prefer the search for a successor, unless neither search has found a row.

    If a lost log may have updated the row and then ended it, having no successor proves nothing.
    """
    if found[1] and successor[0] is Finding.NOTHING and _may_have_lost_an_ending(subject):
        return Finding.LOST_VERSION, None
    return successor if found[1] or successor[1] else found


def unexplained_endings(
    subject: Subject, ours: Row, rows: ExportIndex, target: str | None
) -> list[Row]:
    """Return the closed rows that a lost log may have both created and ended for the record.

    That is possible if a restore has put a new row in doubt, and an ending waits behind it. A live
    row with the same natural key may then be the successor, and is not to be taken for the item.
    """
    if target or not _may_have_lost_an_ending(subject):
        return []
    return _unknown_closed_rows(subject.record, ours, rows)


def _may_have_lost_an_ending(subject: Subject) -> bool:
    """Return whether a restore may have lost the import of an ending that waits behind the item."""
    waiting = subject.record.unsettled[1:]
    return _was_restored(subject.item) and any(each.submitted.ends for each in waiting)


def closed_since_lost_import(subject: Subject, rows: ExportIndex) -> list[Row]:
    """Return the closed rows that the item's lost import may have made, and staff then closed."""
    ours = subject.ours
    if not subject.item.is_marked or not ours.natural_key or target_of(subject, ours):
        return []
    return _unknown_closed_rows(subject.record, ours, rows)


def _unknown_closed_rows(record: Record, ours: Row, rows: ExportIndex) -> list[Row]:
    known = {each.settled.gis_id for each in record.items if each.settled}
    same_key = rows.matching(replace(ours, closed=True), None)
    return [row for row in same_key if row.closed and row.gis_id not in known]


def conclude(item: Item, ours: Row, found: Found, endings: Sequence[Row], claims: Claims) -> Found:
    """Return the read-back's last word. `claims` cover the `unexplained_endings`."""
    finding, row = found
    if any(not claims.owner_of(each) for each in endings):
        return Finding.LOST_VERSION, None
    # A row that is equal in part proves little unless our message may have written it.
    said = item.doubted.said if item.doubted else None
    # Nor does it if a lost, later item may have, which can differ in just what is not compared.
    is_unsure = said is Status.REJECTED or (item.may_be_overtaken and said is not Status.ACCEPTED)
    # Format 1 compared other fields, so a difference from its view of a row shows no change.
    is_proof = item.snapshot and not is_unsure and (item.snapshot.guarded or not item.target)
    return (finding if is_proof else findings.without_snapshot(ours, finding, row)), row


def is_closed(item: Item) -> bool:
    """Return whether the item's doubt is closed. Only then does its absence decide anything."""
    return item.doubted is not None and item.doubted.doubt is Doubt.CLOSED


def may_be_removed(subject: Subject) -> bool:
    """Return whether the item would take from the export a row that GIS is known to have held.

    A restore may have lost the snapshot, and then GIS's earlier word must do.
    """
    item, snapshot = subject.item, subject.item.snapshot
    was_shown = (
        snapshot.finding is not Finding.NOTHING if snapshot else subject.record.is_sure_of_its_row
    )
    return subject.recipe.ending_removes_row and item.submitted.ends and was_shown


def needs_the_wider_query(subject: Subject, rows: ExportIndex) -> bool:
    """Return whether the export lacks the item's known row, which a wider query may yet show."""
    target = subject.item.target or subject.record.row_of(subject.item)
    return bool(target) and not rows.shows(target) and subject.can_widen(target)


def may_lie_elsewhere(subject: Subject) -> bool:
    """Return whether a lost log may have sent a nameless item where only a wider query looks.

    A payment stays under the id that its bill had then, and a correction may have changed that.
    """
    ours = subject.ours
    is_new = is_nameless(ours, target_of(subject, ours)) and bool(ours.likeness)
    return is_new and _was_restored(subject.item) and subject.can_widen(None)


def possibly_stored(other: Record, record: Record, shown: Collection[str | None]) -> Item | None:
    """Return the item of a similar record that GIS may hold under none of the ids `shown`."""
    if (other.org, other.operation) != (record.org, record.operation):
        return None
    if other.current and not other.current.can_be_dropped:
        return other.current
    return other.accepted if other.gis_id not in shown else None


def _was_restored(item: Item) -> bool:
    """Return whether a restore has lost the item's snapshot, or what may have followed it."""
    return not item.snapshot or item.may_be_overtaken
