"""Search by a key or its beginning, by any GUID that the log knows, or by a name or address."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from gisrelay.application.queries.directory import directory
from gisrelay.application.queries.lookup import Found, find
from gisrelay.application.queries.record_lines import RecordLine, record_lines
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.errors import InvalidRecordError, NotFoundError
from gisrelay.domain.values import GUID


@dataclass(frozen=True, slots=True)
class Matches:
    """The records that match a query. A house's come in pages, and other lists are cut short."""

    query: str
    lines: Sequence[RecordLine]
    is_cut: bool = False
    next_after: int | None = None


@dataclass(frozen=True, slots=True)
class FoundOrganisation:
    """The query is the GUID or the name of an organisation that has records."""

    org: str


def search(
    uow: UnitOfWork, query: str, prefixes: Sequence[str], after: int, limit: int
) -> Matches | Found | FoundOrganisation:
    """Return the one thing that a query names exactly, or else the records that match it.

    A record matches if it is in the house that the query names, or its key has one of the
    `prefixes`. `after` is the position at which a house's previous page ended.
    """
    is_guid, known = bool(GUID.fullmatch(query)), directory(uow)
    if is_guid and (in_house := _in_house(uow, query.lower(), after, limit)):
        return in_house
    keyed_like = uow.tx.console_queries.keyed_like
    streams = [stream for prefix in prefixes for stream in keyed_like(prefix, limit + 1)]
    lines = record_lines(uow, streams[:limit])
    if len(lines) <= 1:
        with suppress(NotFoundError, InvalidRecordError):
            return find(uow, query, {})
    orgs = [query.lower()] if is_guid else known.orgs.matching(query)
    if not lines and len(orgs) == 1 and uow.tx.records.count(orgs[0]):
        return FoundOrganisation(orgs[0])
    if not lines and len(houses := known.houses.matching(query)) == 1:
        return _in_house(uow, houses[0], after, limit) or Matches(query, lines)
    return Matches(query, lines, is_cut=len(streams) > len(lines))


def _in_house(uow: UnitOfWork, house: str, after: int, limit: int) -> Matches | None:
    found = uow.tx.console_queries.in_house(house, after, limit + 1)
    if not (page := found[:limit]):
        return None
    lines = record_lines(uow, (each.subject for each in page))
    return Matches(house, lines, next_after=page[-1].position if found[limit:] else None)
