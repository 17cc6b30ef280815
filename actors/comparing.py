"""Looks an item up in a whole export, with what the log and the vault know about it."""

from dataclasses import replace

from gisrelay.actors.ports.store import Kind
from gisrelay.actors.projections import id_claim, key_claim
from gisrelay.actors.turn import Turn
from gisrelay.domain.message.state import Message
from gisrelay.domain.recipes import recipe_for
from gisrelay.domain.recipes.recipe import Holdings, Row
from gisrelay.domain.record import findings
from gisrelay.domain.record.events import Checked, Finding
from gisrelay.domain.record.findings import Matches
from gisrelay.domain.record.state import Item, Record
from gisrelay.domain.values import Instant


def snapshot(turn: Turn, record: Record, item: Item, export: Message, rows: Holdings) -> Checked:
    """What GIS holds for an item that is about to be sent."""
    recipe = recipe_for(record.operation)
    ours = _ours(turn, record, item)
    gis_id = ours.gis_id or record.gis_id
    lags_to = export.created_at - turn.ports.timing.grace
    matches = _matches(turn, record, ours, gis_id, rows, lags_to)
    finding, row = findings.in_snapshot(ours, matches, by_id=gis_id is not None)
    gis_id = gis_id or (row.gis_id if row else None)

    # The export may not show our latest write yet, but we know what that was.
    written = record.accepted if gis_id == record.gis_id else None
    if written and written.house == item.house and record.was_written_after(lags_to):
        row = turn.vaulted.row(recipe, written.content)
    held = turn.vaulted.put_text(record.id, Kind.HELD, row.view) if row else None
    return Checked(item.number, export.id, finding, export.unfinished_at, gis_id, held)


def read_back(turn: Turn, record: Record, item: Item, export: Message, rows: Holdings) -> Checked:
    """What GIS holds for an item that is in doubt."""
    ours = _ours(turn, record, item)
    target, held = item.target, item.snapshot and item.snapshot.held
    before = turn.vaulted.text(held) if held else None
    if item.snapshot is None:  # doubted after a restore, with no snapshot of its own
        target = ours.gis_id or record.gis_id
        if record.accepted and record.accepted.house == item.house:
            before = turn.vaulted.row(recipe_for(record.operation), record.accepted.content).view
    finding, row = findings.in_read_back(
        ours,
        _matches(turn, record, ours, target, rows, turn.now).free,
        before=before,
        covered=bool(target or ours.natural_key) and rows.must_show(ours, item.house),
    )
    found = row.gis_id if row and finding is not Finding.OTHER else None
    return Checked(item.number, export.id, finding, export.unfinished_at, found)


def _ours(turn: Turn, record: Record, item: Item) -> Row:
    recipe = recipe_for(record.operation)
    ours = turn.vaulted.row(recipe, item.content)
    # Taking away a field that is never compared is as invisible as adding it.
    if record.accepted and not turn.vaulted.row(recipe, record.accepted.content).compared_in_full:
        return replace(ours, compared_in_full=False)
    return ours


def _matches(
    turn: Turn, record: Record, ours: Row, gis_id: str | None, rows: Holdings, lags_to: Instant
) -> Matches:
    own = rows.matching(ours, gis_id) if gis_id else []
    if gis_id and any(row.natural_key == ours.natural_key and not row.closed for row in own):
        return Matches(own)

    def rival(claim: str) -> str | None:
        return turn.tx.records.rival(record.id, record.org, record.operation, claim)

    free, taken = [], []
    for row in rows.matching(ours, None):
        assert row.gis_id, "a whole export has an id in every row"
        assert row.natural_key, "rows were matched by it"
        if row.gis_id == gis_id:
            continue
        owner = rival(id_claim(row.gis_id))
        if owner is None and (row.closed or not rival(key_claim(row.natural_key))):
            free.append(row)
        # Its owner may have given the key up a moment ago, which the export need not show.
        elif owner is None or not turn.record(owner).was_written_after(lags_to):
            taken.append(row)
    # Renumbering, moving or reopening our own row must not make it the twin of another.
    return Matches(own, free + taken) if gis_id else Matches(free, taken)
