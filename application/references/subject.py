"""Tells which row a record's subject is, such as a reading's meter, where a reference names it.

A key or a serial number passes to a meter's successor, and the readings must not follow it.
"""

from dataclasses import replace

from gisrelay.application.references.books import BookCache
from gisrelay.application.references.own_rows import OwnRecords
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain import links
from gisrelay.domain.content import Content
from gisrelay.domain.links import Link, Numbered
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


def records_with(uow: UnitOfWork, org: str, wanted: Numbered) -> list[Record]:
    """Return our records that have, had or ask for the number."""
    listed = uow.ports.recipes.list_for(wanted.way)
    return OwnRecords(uow, org, listed, wanted.house).naming(wanted.number)


def gis_lacks(uow: UnitOfWork, org: str, wanted: Numbered, since: Instant) -> bool:
    """Return whether a list of the house that was ordered since then has no such number."""
    listed = uow.ports.recipes.list_for(wanted.way)
    rows = BookCache(uow, org).kept_rows(listed, wanted.house, since)
    return rows is not None and all(row.number != wanted.number for row in rows.values())
