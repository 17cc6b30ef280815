"""Looks an item up in a whole export, with what the log and the vault know about it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from gisrelay.actors.claims import ERASED, id_claim, key_claim, likeness_claim
from gisrelay.actors.ports.store import Kind
from gisrelay.actors.turn import Turn
from gisrelay.domain.errors import DamagedStreamError
from gisrelay.domain.message.state import Message
from gisrelay.domain.recipes.rows import Held, Holdings, Row
from gisrelay.domain.record import findings
from gisrelay.domain.record.events import Checked, Finding
from gisrelay.domain.record.findings import Matches
from gisrelay.domain.record.state import Item, Record
from gisrelay.domain.values import Instant


class Seen(NamedTuple):
    """What an export showed of an item, and the row that the item is about."""

    checked: Checked
    row: Row | None


def our_row(turn: Turn, record: Record, item: Item) -> Row:
    """An item in comparable form."""
    ours = _row(turn, item)
    if item.submitted.ends or not (accepted := _last_written(turn, record)):
        return ours
    # Taking away a field that is not compared is as invisible as adding it.
    if not accepted.compared_in_full or not (accepted.given or set()) <= (ours.given or set()):
        return replace(ours, compared_in_full=False)
    return ours


def snapshot(turn: Turn, record: Record, item: Item, export: Message, rows: Holdings) -> Seen:
    """What GIS holds for an item that is about to be sent."""
    ours = our_row(turn, record, item)
    gis_id = ours.gis_id or record.row_of(item)
    if gis_id and _has_ended_elsewhere(turn, item, ours, rows.matching(ours, gis_id)):
        gis_id = None
    lags_to = export.created_at - turn.ports.timing.grace
    matches = _matches(turn, record, ours, gis_id, rows, lags_to)
    finding, row = findings.in_snapshot(ours, matches, by_id=gis_id is not None)
    gis_id = gis_id or (row.gis_id if row else None)

    # The export may not show our latest write yet, but we know what that was.
    before, written = row, record.accepted if gis_id == record.gis_id else None
    lagging = written and written.house == item.house and record.was_written_after(lags_to)
    if lagging and not item.submitted.patient:
        before = _last_written(turn, record) or row
    alike = (
        tuple(str(each.gis_id) for each in rows.alike(ours)) if _is_nameless(ours, gis_id) else ()
    )
    held = Held(before.view, before.memo) if before else Held(alike=alike)
    ref = turn.vaulted.put_value(record.id, Kind.HELD, held) if before or alike else None
    return Seen(Checked(item.number, export.id, finding, export.unfinished_at, gis_id, ref), row)


def read_back(turn: Turn, record: Record, item: Item, export: Message, rows: Holdings) -> Seen:
    """What GIS holds for an item that is in doubt."""
    ours = our_row(turn, record, item)
    target, held = item.target, turn.vaulted.held(item.held)
    before = held.view
    if item.snapshot is None:  # doubted after a restore, with no snapshot of its own
        target = ours.gis_id or record.row_of(item)
        if (
            record.accepted
            and record.accepted.house == item.house
            and not record.accepted.submitted.ends
        ):
            written = _last_written(turn, record)
            before = written.seen_by(ours).view if written else None

    if _is_nameless(ours, target) and ours.likeness:
        alike = rows.alike(ours)
        new = [
            row
            for row in alike
            if row.gis_id not in held.alike
            and not _owner(turn, record, row)
            # What an erased record made cannot come of a message that followed our snapshot.
            and not (item.snapshot and _was_erased(turn, row))
        ]
        twins = set(_twins(turn, record, ours, {row.gis_id for row in alike}))
        # With no snapshot, a row that is equal to ours may have been there all along.
        finding, row = findings.among_alike(
            ours, new, twins if item.snapshot else {*twins, ours.view}
        )
    else:
        matches = _matches(turn, record, ours, target, rows, turn.now).free
        if item.submitted.ends and not target:  # among earlier rows with that natural key
            matches = [row for row in matches if not row.closed] or matches
        covered = not _is_nameless(ours, target) and _must_show(turn, item, ours, rows)
        finding, row = findings.in_read_back(ours, matches, before=before, covered=covered)
    if item.snapshot is None:
        finding = findings.without_snapshot(ours, finding, row)
    found = row.gis_id if row and finding is not Finding.OTHER else None
    return Seen(Checked(item.number, export.id, finding, export.unfinished_at, found), row)


def may_repeat_a_row(turn: Turn, record: Record, item: Item, rows: Holdings) -> bool:
    """Whether a new record with no natural key equals a row that a lost or erased one made."""
    ours = our_row(turn, record, item)
    is_new = item.snapshot is None and not item.may_be_stored
    if not is_new or not _is_nameless(ours, ours.gis_id or record.row_of(item)):
        return False
    unowned = [row for row in rows.equal(ours) if not _owner(turn, record, row)]
    if not unowned:
        return False
    return _has_lost_an_import(turn, record) or any(_was_erased(turn, row) for row in unowned)


def _has_lost_an_import(turn: Turn, record: Record) -> bool:
    try:
        return record.operation in turn.journal().lost_operations
    except DamagedStreamError:  # it may have
        return True


def _has_ended_elsewhere(turn: Turn, item: Item, ours: Row, own: Sequence[Row]) -> bool:
    """The portal, or an import that the log has lost, closed the row: this is its successor."""
    means_that_row = ours.gis_id or ours.closed or ours.amends
    reopens = turn.ports.recipes.recipe(item.submitted).reopens
    return not means_that_row and not reopens and any(row.closed for row in own)


def _row(turn: Turn, item: Item) -> Row:
    return turn.vaulted.row(turn.ports.recipes.recipe(item.submitted), item.content)


def _last_written(turn: Turn, record: Record) -> Row | None:
    accepted = record.accepted
    if accepted is None or not accepted.submitted.export:
        return None
    return None if turn.vaulted.content(accepted.content).adopt else _row(turn, accepted)


def _is_nameless(ours: Row, gis_id: str | None) -> bool:
    return not (gis_id or ours.natural_key)


def _must_show(turn: Turn, item: Item, ours: Row, rows: Holdings) -> bool:
    """Whether this export of the house would have our row, had GIS stored it."""
    if ours.places is None or item.house in ours.places or rows.places & ours.places:
        return True
    owners = (each for place in ours.places for each in turn.tx.records.claimants(id_claim(place)))
    return any(
        parent.accepted and parent.accepted.house == item.house
        for parent in map(turn.record, owners)
        if parent.operation != item.submitted.operation
    )


def _owner(turn: Turn, record: Record, row: Row) -> str | None:
    return _rival(turn, record, id_claim(row.gis_id)) if row.gis_id else None


def _was_erased(turn: Turn, row: Row) -> bool:
    return bool(turn.tx.records.claimants(ERASED + str(row.gis_id).lower()))


def _rival(turn: Turn, record: Record, claim: str) -> str | None:
    return turn.tx.records.rival(record.id, record.org, record.operation, claim)


def _twins(turn: Turn, record: Record, ours: Row, shown: set[str | None]) -> Iterator[str]:
    """The views of other records like ours that GIS may hold, under an id that is not known."""
    streams = {s for each in ours.likeness for s in turn.tx.records.claimants(likeness_claim(each))}
    for twin in map(turn.record, sorted(streams - {record.id})):
        if (twin.org, twin.operation) != (record.org, record.operation):
            continue
        if twin.current and not twin.current.can_be_dropped:
            yield _row(turn, twin.current).view
        elif twin.accepted and twin.gis_id not in shown:
            yield _row(turn, twin.accepted).view


def _matches(
    turn: Turn, record: Record, ours: Row, gis_id: str | None, rows: Holdings, lags_to: Instant
) -> Matches:
    own = rows.matching(ours, gis_id) if gis_id else []
    if gis_id and any(row.natural_key == ours.natural_key and not row.closed for row in own):
        return Matches(own)

    free, taken = [], []
    for row in rows.matching(ours, None):
        assert row.natural_key, "rows were matched by it"
        if gis_id and row.gis_id == gis_id:
            continue
        owner = _owner(turn, record, row)
        if owner is None and (row.closed or not _rival(turn, record, key_claim(row.natural_key))):
            free.append(row)
        # Its owner may have given the key up a moment ago, which the export need not show.
        elif owner is None or not turn.record(owner).was_written_after(lags_to):
            taken.append(row)
    # Renumbering, moving or reopening our own row must not make it the twin of another.
    return Matches(own, free + taken) if gis_id else Matches(free, taken)
