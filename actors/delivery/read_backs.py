"""Applies a read-back to an item in doubt. An absence counts only if the export earns trust."""

from gisrelay.actors.delivery import comparing, trust
from gisrelay.actors.delivery.trust import Exported, Trust
from gisrelay.actors.turn import Turn
from gisrelay.domain.message.decisions import MAX_EXPORTS
from gisrelay.domain.recipes.rows import Row
from gisrelay.domain.record import decisions
from gisrelay.domain.record.events import (
    Checked,
    Doubt,
    Event,
    Finding,
    ReadExtended,
    ReadFailed,
)
from gisrelay.domain.record.state import Item, Record

_HOLDS_IT = (Finding.OURS, Finding.OURS_AS_BEFORE)


def events(turn: Turn, record: Record, export: Exported) -> list[Event]:
    """Return what follows from the export for the record's current item."""
    item = record.shown
    if item.reading.witness:
        return _after_the_witness(turn, record, export, turn.record(item.reading.witness))
    finding, row = comparing.read_back(turn, record, item, export.rows)
    # In an open doubt an absence decides nothing, so it needs no proof.
    if row is None and item.doubted and item.doubted.doubt is Doubt.CLOSED:
        target = item.target or record.row_of(item)
        if target and not export.rows.shows(target) and comparing.can_widen(turn, item, target):
            return [ReadExtended(item.number, export.message.id)]
        if finding is Finding.NOTHING:
            return _on_absence(turn, record, export)
    return _ruled(turn, record, export, finding, row)


def is_hopeless(item: Item) -> bool:
    """Whether so many exports have missed what they must show that an operator has to look."""
    return item.reading.misses + 2 >= MAX_EXPORTS


def _on_absence(turn: Turn, record: Record, export: Exported) -> list[Event]:
    deserved = export.trust_for(record)
    if deserved is Trust.EARNED:
        return _ruled(turn, record, export, Finding.NOTHING)
    if deserved is Trust.UNTESTED and (witness := trust.witness_for(turn, record)):
        return [ReadExtended(record.shown.number, export.message.id, witness.id)]
    return _distrusted(turn, record, export)


def _after_the_witness(
    turn: Turn, record: Record, export: Exported, witness: Record
) -> list[Event]:
    """The export before this one lacked the item, and this one shows whether that means much."""
    if export.rows.shows(witness.gis_id):
        return _ruled(turn, record, export, Finding.NOTHING)
    if witness.was_written_after(export.lags_to):
        return [ReadFailed(record.shown.number, export.message.id)]
    return _distrusted(turn, record, export)


def _distrusted(turn: Turn, record: Record, export: Exported) -> list[Event]:
    if is_hopeless(record.shown):
        return _ruled(turn, record, export, Finding.NOT_COVERED)
    return [ReadFailed(record.shown.number, export.message.id, missed=True)]


def _ruled(
    turn: Turn, record: Record, export: Exported, finding: Finding, row: Row | None = None
) -> list[Event]:
    gis_id = row.gis_id if row and finding is not Finding.OTHER else None
    message = export.message
    checked = Checked(record.shown.number, message.id, finding, message.unfinished_at, gis_id)
    ids = turn.vaulted.put_ids(record.id, row.ids) if row and finding in _HOLDS_IT else None
    return decisions.on_read_back(record, checked, ids)
