"""Says which of our records a row of GIS's belongs to, or may have come from."""

from collections.abc import Collection, Iterator

from gisrelay.application.claims import ERASED, id_claim, key_claim, likeness_claim
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.recipes.rows import Row
from gisrelay.domain.record.state import Item, Record


def owner(uow: UnitOfWork, record: Record, row: Row) -> str | None:
    """Return the other record that has the row's id."""
    return _rival(uow, record, id_claim(row.gis_id)) if row.gis_id else None


def has_claimed_key(uow: UnitOfWork, record: Record, row: Row) -> bool:
    """Whether another record has the row's natural key, or is on its way to it."""
    return bool(row.natural_key and _rival(uow, record, key_claim(row.natural_key)))


def was_erased(uow: UnitOfWork, row: Row) -> bool:
    """Whether the row belonged to a record that has been erased."""
    return bool(uow.tx.records.claimants(ERASED + str(row.gis_id).lower()))


def twins(
    uow: UnitOfWork, record: Record, ours: Row, shown: Collection[str | None]
) -> Iterator[Item]:
    """Yield the items of other records like ours that GIS may hold, under no id that is shown."""
    streams = {s for each in ours.likeness for s in uow.tx.records.claimants(likeness_claim(each))}
    for twin in map(uow.record, sorted(streams - {record.id})):
        if (twin.org, twin.operation) != (record.org, record.operation):
            continue
        if twin.current and not twin.current.can_be_dropped:
            yield twin.current
        elif twin.accepted and twin.gis_id not in shown:
            yield twin.accepted


def _rival(uow: UnitOfWork, record: Record, claim: str) -> str | None:
    return uow.tx.records.rival(record.id, record.org, record.operation, claim)
