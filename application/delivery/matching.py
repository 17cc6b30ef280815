"""Looks an item up in a whole export, with what the log and the vault know about it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from gisrelay.application.claims import id_claim
from gisrelay.application.delivery import completing, ownership
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.recipes.default_recipe import Part
from gisrelay.domain.recipes.rows import ExportIndex, Row
from gisrelay.domain.record import findings
from gisrelay.domain.record.events import Doubt, Finding, Status
from gisrelay.domain.record.findings import Matches
from gisrelay.domain.record.state import Item, Record
from gisrelay.domain.values import Instant, Ref


def our_row(uow: UnitOfWork, record: Record, item: Item, content: Ref | None = None) -> Row:
    """Return an item in comparable form: as the host gave it, or with that other `content`."""
    ours = _row(uow, item, content or item.content)
    if item.submitted.ends or not (accepted := last_written(uow, record)):
        return ours
    # Taking away a field that is not compared is as invisible as adding it.
    if not accepted.compared_in_full or not (accepted.given or set()) <= (ours.given or set()):
        return replace(ours, compared_in_full=False)
    return ours


def last_written(uow: UnitOfWork, record: Record) -> Row | None:
    """Return the record's row as our last accepted item left it."""
    accepted = record.accepted
    if accepted is None or not accepted.submitted.export or uow.vault.is_damaged(accepted):
        return None
    content = uow.vault.content(accepted.outgoing)
    if content.adopt:
        return None
    return replace(_row(uow, accepted, accepted.outgoing), data=content.data, gis_id=record.gis_id)


def holds(uow: UnitOfWork, item: Item, row: Row) -> bool:
    """Whether GIS's row has all that the item gives."""
    recipe = uow.ports.recipes.recipe(item.submitted)
    return recipe.resembles(uow.vault.content(item.content), row)


def locate(
    uow: UnitOfWork, record: Record, item: Item, rows: ExportIndex, lags_to: Instant
) -> tuple[Row | Finding, str | None]:
    """Return the row that an unsent item is about, or why none is; and the row's id if known."""
    ours = our_row(uow, record, item)
    gis_id = record.present_id(ours.gis_id) or record.row_of(item)
    if gis_id and _has_ended_elsewhere(uow, item, ours, rows.matching(ours, gis_id)):
        gis_id = None
    matches = _matches(uow, record, ours, gis_id, rows, lags_to)
    found = findings.in_snapshot(ours, matches, partial(holds, uow, item), by_id=bool(gis_id))
    return found, gis_id or (found.gis_id if isinstance(found, Row) else None)


def read_back(
    uow: UnitOfWork, record: Record, item: Item, rows: ExportIndex
) -> tuple[Finding, Row | None]:
    """Return what GIS holds for an item that is in doubt, and the row that the item is about."""
    ours = our_row(uow, record, item, item.outgoing)
    named = record.present_id(ours.gis_id) or record.row_of(item)
    target = item.target if item.snapshot else named
    finding, row = _read_back_of(uow, record, item, rows, target)
    may_renew = uow.ports.recipes.recipe(item.submitted).renews_id and not ours.closed
    if may_renew and target and (row is None or row.closed):
        # GIS may have ended the row in order to replace it, so look as if for a new one.
        anew = _read_back_of(uow, record, item, rows, None, is_successor=True)
        finding, row = anew if row or anew[1] else (finding, row)
    if finding is Finding.NOTHING and not (item.snapshot or target):
        finding = Finding.LOST_VERSION if _may_have_ended(uow, record, ours, rows) else finding
    # A row that is equal in part proves little unless our message may have written it.
    was_refused = item.doubted and item.doubted.said is Status.REJECTED
    # Format 1 compared other fields, so a difference from its view of a row shows no change.
    is_proof = item.snapshot and not was_refused and (item.snapshot.guarded or not item.target)
    return (finding if is_proof else findings.without_snapshot(ours, finding, row)), row


def can_widen(uow: UnitOfWork, item: Item, gis_id: str | None) -> bool:
    """Whether the recipe has a wider query for the item, which has not been asked yet."""
    recipe, content = uow.ports.recipes.recipe(item.submitted), uow.vault.content(item.content)
    return not item.reads.is_wide and recipe.wider_query([Part(content, gis_id)]) is not None


def view_of_twin(uow: UnitOfWork, twin: Item, ours: Row) -> str:
    """Return the view of another record's item. A damaged one may have been equal to ours."""
    return ours.view if uow.vault.is_damaged(twin) else _row(uow, twin, twin.outgoing).view


def is_nameless(ours: Row, gis_id: str | None) -> bool:
    """Whether nothing but its content can tell the item's row from others."""
    return not (gis_id or ours.natural_key)


def must_show(uow: UnitOfWork, item: Item, ours: Row, rows: ExportIndex) -> bool:
    """Whether this export of the house would have our row, had GIS stored it."""
    if ours.places is None or item.house in ours.places or rows.places & ours.places:
        return True
    was_guarded = item.snapshot and item.snapshot.guarded and not item.target
    if was_guarded and uow.ports.recipes.recipe(item.submitted).places_are_premises:
        return True  # it was sent only once the house was shown to have its premises
    owners = (each for place in ours.places for each in uow.tx.records.claimants(id_claim(place)))
    return any(
        parent.accepted and parent.accepted.house == item.house
        for parent in map(uow.record, owners)
        if parent.operation != item.submitted.operation
    )


def _read_back_of(
    uow: UnitOfWork,
    record: Record,
    item: Item,
    rows: ExportIndex,
    target: str | None,
    *,
    is_successor: bool = False,
) -> tuple[Finding, Row | None]:
    ours = our_row(uow, record, item, item.outgoing)
    if is_nameless(ours, target) and ours.likeness:
        return _among_alike(uow, record, item, ours, rows)
    matches = _matches(uow, record, ours, target, rows, uow.now).free
    if item.submitted.ends and not target:  # among earlier rows with that natural key
        matches = [row for row in matches if not row.closed] or matches
    before = uow.vault.held(item.held).view
    if item.snapshot is None:
        ours, before = _in_place_of_a_snapshot(uow, record, item, matches)
    covered = not is_nameless(ours, target) and must_show(uow, item, ours, rows)
    seen = [row.seen_by(ours) for row in matches]
    return findings.in_read_back(
        ours, seen, before=None if is_successor else before, covered=covered
    )


def _may_have_ended(uow: UnitOfWork, record: Record, ours: Row, rows: ExportIndex) -> bool:
    """Whether a lost log may have sent both the current item and an ending that waits behind it."""
    if not any(each.submitted.ends for each in record.unsettled[1:]):
        return False
    known = {each.settled.gis_id for each in record.items if each.settled}
    return any(
        row.closed and row.gis_id not in known and not ownership.owner(uow, record, row)
        for row in rows.matching(replace(ours, closed=True), None)
    )


def _among_alike(
    uow: UnitOfWork, record: Record, item: Item, ours: Row, rows: ExportIndex
) -> tuple[Finding, Row | None]:
    alike, earlier = rows.alike(ours), uow.vault.held(item.held).alike
    new = [
        row.seen_by(ours)
        for row in alike
        if row.gis_id not in earlier
        and not ownership.owner(uow, record, row)
        # What an erased record made cannot come of a message that followed our snapshot.
        and not (item.snapshot and ownership.was_erased(uow, row))
    ]
    others = ownership.twins(uow, record, ours, {row.gis_id for row in alike})
    twins = {view_of_twin(uow, each, ours) for each in others}
    if item.snapshot:
        return findings.among_alike(ours, new, twins)
    # With no snapshot, an equal row may have been there all along. The next snapshot asks.
    equal = [row for row in new if holds(uow, item, rows.by_id(str(row.gis_id)) or row)]
    if equal and item.doubted and item.doubted.doubt is Doubt.CLOSED:
        return Finding.OURS_IN_PART, equal[0]
    return findings.among_alike(ours, new, {*twins, ours.view})


def _in_place_of_a_snapshot(
    uow: UnitOfWork, record: Record, item: Item, matches: Sequence[Row]
) -> tuple[Row, str | None]:
    """Return what an item that a restore has doubted would have sent, and what GIS held before."""
    ours, accepted = our_row(uow, record, item), record.accepted
    row = matches[0] if len(matches) == 1 else None
    if row and (filed := completing.complete(uow, record, item, row, uow.now).filed):
        completed = uow.ports.recipes.recipe(item.submitted).ours(filed.content)
        ours = replace(
            completed, compared_in_full=completed.compared_in_full and ours.compared_in_full
        )
    if not accepted or accepted.submitted.ends or (accepted.house != item.house and row is None):
        return ours, None
    written = last_written(uow, record)
    before = row if written and row and holds(uow, accepted, row) else written
    return ours, before.seen_by(ours).view if before else None


def _has_ended_elsewhere(uow: UnitOfWork, item: Item, ours: Row, own: Sequence[Row]) -> bool:
    """The portal, or an import that the log has lost, closed the row: this is its successor."""
    means_that_row = ours.gis_id or ours.closed or ours.amends
    reopens = uow.ports.recipes.recipe(item.submitted).reopens
    return not means_that_row and not reopens and any(row.closed for row in own)


def _row(uow: UnitOfWork, item: Item, content: Ref) -> Row:
    return uow.vault.row(uow.ports.recipes.recipe(item.submitted), content)


def _matches(
    uow: UnitOfWork,
    record: Record,
    ours: Row,
    gis_id: str | None,
    rows: ExportIndex,
    lags_to: Instant,
) -> Matches:
    own = rows.matching(ours, gis_id) if gis_id else []
    if gis_id and any(row.natural_key == ours.natural_key and not row.closed for row in own):
        return Matches(own)
    free, taken = [], []
    for row in rows.matching(ours, None):
        if gis_id and row.gis_id == gis_id:
            continue
        owner = ownership.owner(uow, record, row)
        if owner is None and (row.closed or not ownership.has_claimed_key(uow, record, row)):
            free.append(row)
        # Its owner may have given the key up a moment ago, which the export need not show.
        elif owner is None or not uow.record(owner).was_written_after(lags_to):
            taken.append(row)
    # Renumbering, moving or reopening our own row must not make it the twin of another.
    return Matches(own, free + taken) if gis_id else Matches(free, taken)
