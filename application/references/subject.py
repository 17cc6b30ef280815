"""Tells which row a record's subject is, such as a reading's meter, where a reference names it.

A key or a serial number passes to a meter's successor, and the readings must not follow it.
Nor must a bill follow an account's number to the next owner.
"""

from dataclasses import replace

from gisrelay.application.references.books import BookCache
from gisrelay.application.references.own_rows import OwnRecords
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain import links
from gisrelay.domain.content import Content
from gisrelay.domain.errors import InvalidRecordError
from gisrelay.domain.links import Link, Numbered
from gisrelay.domain.recipes.recipe import Subject
from gisrelay.domain.record.state import Record
from gisrelay.domain.values import Instant


def link_of(uow: UnitOfWork, operation: str, content: Content) -> Link | None:
    """Return the reference that names the content's subject, if one does."""
    recipe = uow.ports.recipes.get(operation)
    named = content.data.get(recipe.subject.field) if recipe and recipe.subject else None
    return next((link for link in content.links if link.stand_in == named), None)


def as_accepted(uow: UnitOfWork, record: Record, content: Content) -> Content:
    """Return the content with the subject that GIS accepted it for, if it is that version again."""
    accepted, link = record.accepted, link_of(uow, record.operation, content)
    if link is None or accepted is None or record.erased or uow.vault.is_damaged(accepted):
        return content
    was = uow.vault.content(accepted.submitted.content)
    if replace(was, adopt=content.adopt) != content:
        return content
    found = uow.vault.content(accepted.content).data[links.field_of(link.place)]
    others = tuple(each for each in content.links if each != link)
    return replace(content, data=content.data | {links.field_of(link.place): found}, links=others)


def has_moved(uow: UnitOfWork, record: Record, linked: Content) -> bool:
    """Return whether the content has another subject than the version that GIS last accepted."""
    recipe, accepted = uow.ports.recipes.get(record.operation), record.accepted
    if not (recipe and recipe.subject and accepted) or uow.vault.is_damaged(accepted):
        return False
    versions = (linked, uow.vault.content(accepted.content))
    return len({str(each.data.get(recipe.subject.field)).lower() for each in versions}) > 1


def with_its_owner(uow: UnitOfWork, record: Record, content: Content) -> Content:
    """Return the content with the live row's owner, if it names that by the same number again."""
    if (held := _present_owner(uow, record)) is None or record.accepted is None:
        return content
    (field, _), gis_id = held
    was = uow.vault.content(record.accepted.submitted.content)
    link, earlier = (
        next((n for n in each.links if n.stand_in == each.data.get(field)), None)
        for each in (content, was)
    )
    if (
        not (link and earlier and (link.numbered or link.unique))
        or link.stand_in != earlier.stand_in
    ):
        return content
    others = tuple(each for each in content.links if each != link)
    return replace(content, data=content.data | {field: gis_id}, links=others)


def refuse_another_owner(uow: UnitOfWork, record: Record, linked: Content) -> None:
    """Raise `InvalidRecordError` if the content would move the live row to another owner."""
    if held := _present_owner(uow, record):
        (field, problem), gis_id = held
        if linked.data.get(field, gis_id) != gis_id and not (linked.adopt or linked.pulled):
            raise InvalidRecordError(problem)


def _present_owner(uow: UnitOfWork, record: Record) -> tuple[Subject, str] | None:
    """Return the recipe's `owner` with its id, if the record is sure to have a live row."""
    recipe, accepted = uow.ports.recipes.get(record.operation), record.accepted
    if not (recipe and recipe.owner and accepted and record.live_id):
        return None
    if record.erased or record.unconfirmed or uow.vault.is_damaged(accepted):
        return None
    gis_id = uow.vault.content(accepted.content).data.get(recipe.owner.field)
    return (recipe.owner, gis_id) if gis_id else None


def records_with(uow: UnitOfWork, org: str, wanted: Numbered) -> list[Record]:
    """Return our records that have, had or ask for the number."""
    listed = uow.ports.recipes.list_for(wanted.way)
    return OwnRecords(uow, org, listed, wanted.house).naming(wanted.number)


def records_named_by(uow: UnitOfWork, org: str, link: Link) -> list[Record]:
    """Return our records that a reference by key or by number may mean."""
    if link.numbered:
        return records_with(uow, org, link.numbered)
    stream = link.parent and uow.tx.records.find(org, link.parent.operation, link.parent.key)
    return [uow.record(stream)] if stream else []


def gis_lacks(uow: UnitOfWork, org: str, wanted: Numbered, since: Instant) -> bool:
    """Return whether a list of the house that was ordered since then has no such number."""
    listed = uow.ports.recipes.list_for(wanted.way)
    rows = BookCache(uow, org).kept_rows(listed, wanted.house, since)
    return rows is not None and all(row.number != wanted.number for row in rows.values())
