"""Applies a read-back to an item in doubt. An absence counts only if the export earns trust."""

from gisrelay.application.delivery import matching, trust
from gisrelay.application.delivery.trust import CheckedExport, Trust
from gisrelay.application.unit_of_work import UnitOfWork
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


def events(uow: UnitOfWork, record: Record, export: CheckedExport) -> list[Event]:
    """Return what follows from the export for the record's current item."""
    item = record.shown
    if item.reads.witness:
        return _after_the_witness(uow, record, export, uow.record(item.reads.witness))
    finding, row = matching.read_back(uow, record, item, export.rows)
    # In an open doubt an absence decides nothing, so it needs no proof.
    if row is None and item.doubted and item.doubted.doubt is Doubt.CLOSED:
        target = item.target or record.row_of(item)
        if target and not export.rows.shows(target) and matching.can_widen(uow, item, target):
            return [ReadExtended(item.number, export.message.id)]
        if finding is Finding.NOTHING:
            return _on_absence(uow, record, export)
    return _ruled(uow, record, export, finding, row)


def is_hopeless(item: Item) -> bool:
    """Whether so many exports have missed what they must show that an operator has to look."""
    return item.reads.misses + 2 >= MAX_EXPORTS


def _on_absence(uow: UnitOfWork, record: Record, export: CheckedExport) -> list[Event]:
    deserved = export.trust_for(record)
    if deserved is Trust.EARNED:
        return _ruled(uow, record, export, Finding.NOTHING)
    if deserved is Trust.UNTESTED and (witness := trust.witness_for(uow, record)):
        return [ReadExtended(record.shown.number, export.message.id, witness.id)]
    return _distrusted(uow, record, export)


def _after_the_witness(
    uow: UnitOfWork, record: Record, export: CheckedExport, witness: Record
) -> list[Event]:
    """The export before this one lacked the item, and this one shows whether that means much."""
    if export.rows.shows(witness.gis_id):
        return _ruled(uow, record, export, Finding.NOTHING)
    if witness.was_written_after(export.lags_to):
        return [ReadFailed(record.shown.number, export.message.id)]
    return _distrusted(uow, record, export)


def _distrusted(uow: UnitOfWork, record: Record, export: CheckedExport) -> list[Event]:
    if is_hopeless(record.shown):
        return _ruled(uow, record, export, Finding.NOT_COVERED)
    return [ReadFailed(record.shown.number, export.message.id, missed=True)]


def _ruled(
    uow: UnitOfWork, record: Record, export: CheckedExport, finding: Finding, row: Row | None = None
) -> list[Event]:
    gis_id = row.gis_id if row and finding is not Finding.OTHER else None
    message = export.message
    checked = Checked(record.shown.number, message.id, finding, message.unfinished_at, gis_id)
    ids = uow.vault.put_ids(record.id, row.ids) if row and finding in _HOLDS_IT else None
    return decisions.on_read_back(record, checked, ids)
