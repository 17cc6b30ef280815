"""Gathers the facts for `domain.matching` that both snapshots and read-backs need."""

from dataclasses import replace

from gisrelay.application.claims import id_claim
from gisrelay.application.delivery import ownership
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.matching import locating, lookalikes, trust
from gisrelay.domain.matching.facts import Subject
from gisrelay.domain.matching.locating import Matches
from gisrelay.domain.recipes.rows import ExportIndex, Row
from gisrelay.domain.record.state import Item, Record
from gisrelay.domain.values import Instant, Ref


def subject_of(uow: UnitOfWork, record: Record) -> Subject:
    """Return the record's current item with its stored content."""
    item = record.shown
    recipe = uow.ports.recipes.recipe(item.submitted)
    content, own_row = uow.vault.content(item.content), uow.vault.row(recipe, item.content)
    return Subject(record, recipe, content, own_row, _last_written(uow, record))


def comparable(uow: UnitOfWork, subject: Subject, content: Ref) -> Row:
    """Return another stored version of the item, such as the completed one, ready to compare."""
    return subject.comparable(uow.vault.row(subject.recipe, content))


def matches(
    uow: UnitOfWork,
    record: Record,
    ours: Row,
    gis_id: str | None,
    rows: ExportIndex,
    lags_to: Instant,
) -> Matches:
    """Return the rows with the item's id or natural key, sorted into free and taken."""
    claims = ownership.claims_on(uow, record, locating.with_our_key(ours, gis_id, rows))
    owners = map(uow.record, claims.owners.values())
    just_written = {owner.id for owner in owners if owner.was_written_after(lags_to)}
    return locating.matches(ours, gis_id, rows, claims, just_written)


def successors(uow: UnitOfWork, subject: Subject, ended: Row, rows: ExportIndex) -> list[Row]:
    """Return the unclaimed live rows that may have replaced the record's ended row."""
    alike = rows.alike(ended)
    claims = ownership.claims_on(uow, subject.record, alike)
    return lookalikes.successors(subject, ended, alike, claims)


def is_house_borne_out(uow: UnitOfWork, item: Item, ours: Row) -> bool:
    """Return whether one of our records shows that the item's premises are in its house."""
    claims = map(id_claim, ours.places or ())
    parents = (uow.record(each) for claim in claims for each in uow.tx.claims.claimants(claim))
    return any(trust.bears_out_the_house(parent, item) for parent in parents)


def _last_written(uow: UnitOfWork, record: Record) -> Row | None:
    """Return the record's row as our last accepted item left it, if that is known."""
    accepted = record.accepted
    if accepted is None or not accepted.submitted.export or uow.vault.is_damaged(accepted):
        return None
    content = uow.vault.content(accepted.outgoing)
    if content.adopt:
        return None
    row = uow.vault.row(uow.ports.recipes.recipe(accepted.submitted), accepted.outgoing)
    return replace(row, data=content.data, gis_id=record.gis_id)
