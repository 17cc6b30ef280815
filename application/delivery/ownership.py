"""Reads from the table of claims which of our records own, or may have made, exported rows."""

from collections.abc import Collection, Iterable

from gisrelay.application.claims import ERASED, id_claim, key_claim, likeness_claim
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.matching import read_back
from gisrelay.domain.matching.facts import Claims, Twin
from gisrelay.domain.recipes.rows import Row
from gisrelay.domain.record.state import Item, Record


def claims_on(uow: UnitOfWork, record: Record, rows: Iterable[Row]) -> Claims:
    """Return what records other than this one have claimed of the rows."""
    owners, keys = {}, set()
    for row in rows:
        if row.gis_id and (owner := rival(uow, record, id_claim(row.gis_id))):
            owners[row.gis_id] = owner
        if row.natural_key and rival(uow, record, key_claim(row.natural_key)):
            keys.add(row.natural_key)
    return Claims(owners, frozenset(keys))


def rival(uow: UnitOfWork, record: Record, claim: str) -> str | None:
    """Return another record of the same organisation and operation that has the claim."""
    return uow.tx.claims.rival(record.id, record.org, record.operation, claim)


def erased_among(uow: UnitOfWork, rows: Iterable[Row]) -> set[str | None]:
    """Return the ids of those rows that belonged to records which have been erased."""
    claimants = uow.tx.claims.claimants
    return {row.gis_id for row in rows if claimants(ERASED + str(row.gis_id).lower())}


def similar_items(
    uow: UnitOfWork, record: Record, ours: Row, shown: Collection[str | None] = ()
) -> list[Item]:
    """Return the items of other records like ours that GIS may hold under none of the ids shown."""
    streams = {s for each in ours.likeness for s in uow.tx.claims.claimants(likeness_claim(each))}
    others = map(uow.record, sorted(streams - {record.id}))
    return [item for other in others if (item := read_back.possibly_stored(other, record, shown))]


def as_twin(uow: UnitOfWork, item: Item, ours: Row) -> Twin:
    """Return what matching needs of a similar item. A damaged one may have been equal to ours."""
    saw = uow.vault.held(item.held).alike
    if uow.vault.is_damaged(item):
        return Twin(ours.view, saw)
    return Twin(uow.vault.row(uow.ports.recipes.recipe(item.submitted), item.outgoing).view, saw)
