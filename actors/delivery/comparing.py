"""Looks an item up in a whole export, with what the log and the vault know about it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from gisrelay.actors.claims import id_claim
from gisrelay.actors.delivery import completing, ownership
from gisrelay.actors.turn import Turn
from gisrelay.domain.recipes.form import Part
from gisrelay.domain.recipes.rows import Holdings, Row
from gisrelay.domain.record import findings
from gisrelay.domain.record.events import Doubt, Finding, Status
from gisrelay.domain.record.findings import Matches
from gisrelay.domain.record.state import Item, Record
from gisrelay.domain.values import Instant, Ref


def our_row(turn: Turn, record: Record, item: Item, content: Ref | None = None) -> Row:
    """Return an item in comparable form: as the host gave it, or with that other `content`."""
    ours = _row(turn, item, content or item.content)
    if item.submitted.ends or not (accepted := last_written(turn, record)):
        return ours
    # Taking away a field that is not compared is as invisible as adding it.
    if not accepted.compared_in_full or not (accepted.given or set()) <= (ours.given or set()):
        return replace(ours, compared_in_full=False)
    return ours


def last_written(turn: Turn, record: Record) -> Row | None:
    """Return the record's row as our last accepted item left it."""
    accepted = record.accepted
    if accepted is None or not accepted.submitted.export or turn.vaulted.is_damaged(accepted):
        return None
    content = turn.vaulted.content(accepted.outgoing)
    if content.adopt:
        return None
    return replace(_row(turn, accepted, accepted.outgoing), data=content.data, gis_id=record.gis_id)


def holds(turn: Turn, item: Item, row: Row) -> bool:
    """Whether GIS's row has all that the item gives."""
    recipe = turn.ports.recipes.recipe(item.submitted)
    return recipe.resembles(turn.vaulted.content(item.content), row)


def locate(
    turn: Turn, record: Record, item: Item, rows: Holdings, lags_to: Instant
) -> tuple[Row | Finding, str | None]:
    """Return the row that an unsent item is about, or why none is; and the row's id if known."""
    ours = our_row(turn, record, item)
    gis_id = record.present_id(ours.gis_id) or record.row_of(item)
    if gis_id and _has_ended_elsewhere(turn, item, ours, rows.matching(ours, gis_id)):
        gis_id = None
    matches = _matches(turn, record, ours, gis_id, rows, lags_to)
    found = findings.in_snapshot(ours, matches, partial(holds, turn, item), by_id=bool(gis_id))
    return found, gis_id or (found.gis_id if isinstance(found, Row) else None)


def read_back(turn: Turn, record: Record, item: Item, rows: Holdings) -> tuple[Finding, Row | None]:
    """Return what GIS holds for an item that is in doubt, and the row that the item is about."""
    ours = our_row(turn, record, item, item.outgoing)
    named = record.present_id(ours.gis_id) or record.row_of(item)
    target = item.target if item.snapshot else named
    finding, row = _read_back_of(turn, record, item, rows, target)
    may_renew = turn.ports.recipes.recipe(item.submitted).renews_id and not ours.closed
    if may_renew and target and (row is None or row.closed):
        # GIS may have ended the row in order to replace it, so look as if for a new one.
        anew = _read_back_of(turn, record, item, rows, None, is_successor=True)
        finding, row = anew if row or anew[1] else (finding, row)
    was_restored = not item.snapshot or (item.doubted and item.doubted.sent_up_to)
    if was_restored and not target and _may_have_ended(turn, record, ours, rows):
        return Finding.LOST_VERSION, None  # a live row with its natural key may be the successor
    # A row that is equal in part proves little unless our message may have written it.
    was_refused = item.doubted and item.doubted.said is Status.REJECTED
    # Format 1 compared other fields, so a difference from its view of a row shows no change.
    is_proof = item.snapshot and not was_refused and (item.snapshot.guarded or not item.target)
    return (finding if is_proof else findings.without_snapshot(ours, finding, row)), row


def can_widen(turn: Turn, item: Item, gis_id: str | None) -> bool:
    """Whether the recipe has a wider query for the item, which has not been asked yet."""
    recipe, content = turn.ports.recipes.recipe(item.submitted), turn.vaulted.content(item.content)
    return not item.reading.is_wide and recipe.wider_query([Part(content, gis_id)]) is not None


def view_of_twin(turn: Turn, twin: Item, ours: Row) -> str:
    """Return the view of another record's item. A damaged one may have been equal to ours."""
    return ours.view if turn.vaulted.is_damaged(twin) else _row(turn, twin, twin.outgoing).view


def is_nameless(ours: Row, gis_id: str | None) -> bool:
    """Whether nothing but its content can tell the item's row from others."""
    return not (gis_id or ours.natural_key)


def must_show(turn: Turn, item: Item, ours: Row, rows: Holdings) -> bool:
    """Whether this export of the house would have our row, had GIS stored it."""
    if ours.places is None or item.house in ours.places or rows.places & ours.places:
        return True
    was_guarded = item.snapshot and item.snapshot.guarded and not item.target
    if was_guarded and turn.ports.recipes.recipe(item.submitted).places_are_premises:
        return True  # it was sent only once the house was shown to have its premises
    owners = (each for place in ours.places for each in turn.tx.records.claimants(id_claim(place)))
    return any(
        parent.accepted and parent.accepted.house == item.house
        for parent in map(turn.record, owners)
        if parent.operation != item.submitted.operation
    )


def _read_back_of(
    turn: Turn,
    record: Record,
    item: Item,
    rows: Holdings,
    target: str | None,
    *,
    is_successor: bool = False,
) -> tuple[Finding, Row | None]:
    ours = our_row(turn, record, item, item.outgoing)
    if is_nameless(ours, target) and ours.likeness:
        return _among_alike(turn, record, item, ours, rows)
    matches = _matches(turn, record, ours, target, rows, turn.now).free
    if item.submitted.ends and not target:  # among earlier rows with that natural key
        matches = [row for row in matches if not row.closed] or matches
    before = turn.vaulted.held(item.held).view
    if item.snapshot is None:
        ours, before = _in_place_of_a_snapshot(turn, record, item, matches)
    covered = not is_nameless(ours, target) and must_show(turn, item, ours, rows)
    seen = [row.seen_by(ours) for row in matches]
    return findings.in_read_back(
        ours, seen, before=None if is_successor else before, covered=covered
    )


def _may_have_ended(turn: Turn, record: Record, ours: Row, rows: Holdings) -> bool:
    """Whether a lost log may have sent both the current item and an ending that waits behind it."""
    if not any(each.submitted.ends for each in record.unsettled[1:]):
        return False
    known = {each.settled.gis_id for each in record.items if each.settled}
    return any(
        row.closed and row.gis_id not in known and not ownership.owner(turn, record, row)
        for row in rows.matching(replace(ours, closed=True), None)
    )


def _among_alike(
    turn: Turn, record: Record, item: Item, ours: Row, rows: Holdings
) -> tuple[Finding, Row | None]:
    alike, earlier = rows.alike(ours), turn.vaulted.held(item.held).alike
    new = [
        row.seen_by(ours)
        for row in alike
        if row.gis_id not in earlier
        and not ownership.owner(turn, record, row)
        # What an erased record made cannot come of a message that followed our snapshot.
        and not (item.snapshot and ownership.was_erased(turn, row))
    ]
    others = ownership.twins(turn, record, ours, {row.gis_id for row in alike})
    twins = {view_of_twin(turn, each, ours) for each in others}
    if item.snapshot:
        return findings.among_alike(ours, new, twins)
    # With no snapshot, an equal row may have been there all along. The next snapshot asks.
    equal = [row for row in new if holds(turn, item, rows.by_id(str(row.gis_id)) or row)]
    if equal and item.doubted and item.doubted.doubt is Doubt.CLOSED:
        return Finding.OURS_IN_PART, equal[0]
    return findings.among_alike(ours, new, {*twins, ours.view})


def _in_place_of_a_snapshot(
    turn: Turn, record: Record, item: Item, matches: Sequence[Row]
) -> tuple[Row, str | None]:
    """Return what an item that a restore has doubted would have sent, and what GIS held before."""
    ours, accepted = our_row(turn, record, item), record.accepted
    row = matches[0] if len(matches) == 1 else None
    if row and (filed := completing.complete(turn, record, item, row, turn.now).filed):
        completed = turn.ports.recipes.recipe(item.submitted).ours(filed.content)
        ours = replace(
            completed, compared_in_full=completed.compared_in_full and ours.compared_in_full
        )
    if not accepted or accepted.submitted.ends or (accepted.house != item.house and row is None):
        return ours, None
    written = last_written(turn, record)
    before = row if written and row and holds(turn, accepted, row) else written
    return ours, before.seen_by(ours).view if before else None


def _has_ended_elsewhere(turn: Turn, item: Item, ours: Row, own: Sequence[Row]) -> bool:
    """The portal, or an import that the log has lost, closed the row: this is its successor."""
    means_that_row = ours.gis_id or ours.closed or ours.amends
    reopens = turn.ports.recipes.recipe(item.submitted).reopens
    return not means_that_row and not reopens and any(row.closed for row in own)


def _row(turn: Turn, item: Item, content: Ref) -> Row:
    return turn.vaulted.row(turn.ports.recipes.recipe(item.submitted), content)


def _matches(
    turn: Turn, record: Record, ours: Row, gis_id: str | None, rows: Holdings, lags_to: Instant
) -> Matches:
    own = rows.matching(ours, gis_id) if gis_id else []
    if gis_id and any(row.natural_key == ours.natural_key and not row.closed for row in own):
        return Matches(own)
    free, taken = [], []
    for row in rows.matching(ours, None):
        if gis_id and row.gis_id == gis_id:
            continue
        owner = ownership.owner(turn, record, row)
        if owner is None and (row.closed or not ownership.has_claimed_key(turn, record, row)):
            free.append(row)
        # Its owner may have given the key up a moment ago, which the export need not show.
        elif owner is None or not turn.record(owner).was_written_after(lags_to):
            taken.append(row)
    # Renumbering, moving or reopening our own row must not make it the twin of another.
    return Matches(own, free + taken) if gis_id else Matches(free, taken)
