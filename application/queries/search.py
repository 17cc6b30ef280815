"""Finds records by what people call them, by any GUID that the log knows, or by their house.

Each source of matches is one range of an index, read no further than the page asks.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice, product
from typing import NamedTuple

from gisrelay.application.claims import (
    flat_claim,
    former_claim,
    id_claim,
    name_claim,
    premises_claim,
    service_claim,
)
from gisrelay.application.queries.directory import directory
from gisrelay.application.queries.lookup import Found, find
from gisrelay.application.queries.record_lines import RecordLine, record_lines
from gisrelay.application.record_terms import terms_of
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.errors import DamagedStreamError, InvalidRecordError, NotFoundError
from gisrelay.domain.recipes.lookalikes import in_cyrillic
from gisrelay.domain.record.ids import RECORD_ID
from gisrelay.domain.search_terms import Term, TermKind, spelled
from gisrelay.domain.values import GUID, NUMBER_SIGN

_FLAT = re.compile(
    r"(?i)(?P<address>.*?)\b(?:квартира|кв|помещение|пом|блок|flat)[\s.№]*(?P<number>\d.*)"
)
_LABEL = re.compile(
    r"(?i)^(?:(?:е?л[/.]?с|лицевой|сч[её]т|заводской|документ|договор|номер|пд|и?пу|в гис"
    r"|unified|account|serial|bill|contract|number|in gis|no?)(?:[\s.:№#]+|(?=\d))|№\s*)+"
)
_FULL_NAME = re.compile(r"(?P<surname>[^\W\d]+(?:-[^\W\d]+)?)(?:[\s.]+[^\W\d]+){1,2}\.?")
_UNIFIED_NUMBER_LENGTH = 10
_SHORTEST_SURNAME_BEGINNING = 3


class Match(NamedTuple):
    """A record in a list of matches, with what tells it from the others."""

    line: RecordLine
    house: str
    terms: Sequence[Term]


@dataclass(frozen=True, slots=True)
class Matches:
    """A page of the records that match a query, the exact matches first.

    A database of an older format is searched `by_key_alone` until its first write upgrades it.
    """

    query: str
    records: Sequence[Match]
    next_after: int | None = None
    by_key_alone: bool = False


@dataclass(frozen=True, slots=True)
class FoundOrganisation:
    """The query is the GUID or the name of an organisation that has records."""

    org: str


def search(
    uow: UnitOfWork, query: str, after: int, limit: int
) -> Matches | Found | FoundOrganisation:
    """Return the one thing that a query names exactly, or else the records that match it.

    `after` is the `next_after` of the previous page.
    """
    is_guid = bool(GUID.fullmatch(query))
    if is_guid and (in_house := _in_house(uow, query.lower(), after, limit)):
        return in_house

    most, by_key_alone = after + limit + 1, not uow.tx.is_upgraded
    exact, streams = _Finder(uow, query, most).found()
    if len(streams) == len(exact) == 1 and (is_guid or not by_key_alone):
        return Found(streams[0], is_record=True)
    if not streams and (other := _other_than_records(uow, query, after, limit)):
        return other
    if not streams and (bare := _number_or_surname(query)) != query:
        # These are listed and never opened, since they match only a part of what was typed.
        _, streams = _Finder(uow, bare, most).found()
    page, following = streams[after : after + limit], streams[after + limit :]
    return Matches(query, _matches(uow, page), after + limit if following else None, by_key_alone)


def _number_or_surname(query: str) -> str:
    """Return a query without a label such as «ЛС», or without the names after a surname."""
    named = _FULL_NAME.fullmatch(bare := _LABEL.sub("", query))
    return named["surname"] if named else bare


class _Finder:
    """Yields the streams of the records that match one query, at `most` so many from a source."""

    def __init__(self, uow: UnitOfWork, query: str, most: int) -> None:
        self._uow = uow
        self._query = query
        self._most = most
        self._orgs = uow.ports.limit.each()
        self._bare = query.lstrip(f"{NUMBER_SIGN}# ")
        self._term = spelled(query)

    def found(self) -> tuple[list[str], list[str]]:
        """Return the exact matches, and then all the matches with those first."""
        exact = list(islice(_unique(self.exact()), self._most))
        return exact, list(islice(_unique(chain(exact, self.partial())), self._most))

    def exact(self) -> Iterator[str]:
        """Yield the records that have the query as their key, number, id, surname or flat."""
        yield from self._keyed([self._query, self._bare, self._term], whole=True)
        if not self._term:
            return
        yield from self._claiming(name_claim(self._term))
        for gis_id in dict.fromkeys([self._bare, self._bare.lower(), self._as_gis_spells()]):
            for claim in (id_claim, former_claim, service_claim):
                yield from self._claiming(claim(gis_id))
        # An account's ServiceID is its unified number, a hyphen and two digits.
        yield from self._claiming(service_claim(f"{self._as_gis_spells()}-"), whole=False)
        yield from self._of_flats()

    def partial(self) -> Iterator[str]:
        """Yield the records whose key or payer's surname begins with the query."""
        # A reading's key begins with its meter's number, after a sign if that number is GIS's.
        signed = [NUMBER_SIGN + self._bare] if self._bare else []
        yield from self._keyed([self._query, self._bare, *signed], whole=False)
        if self._query.isalpha() and len(self._query) >= _SHORTEST_SURNAME_BEGINNING:
            yield from self._claiming(name_claim(self._term), whole=False)

    def _of_flats(self) -> Iterator[str]:
        """Yield the flats with that number, each followed by its accounts."""
        number, houses = self._term, [""]
        if asked := _FLAT.fullmatch(self._query):
            number = spelled(asked["number"])
            if asked["address"]:
                houses = directory(self._uow).houses.matching(asked["address"])
        for house in houses:
            for stream in self._claiming(flat_claim(number, house), whole=False):
                yield stream
                if (row := self._uow.tx.records.get(stream)) and row.gis_id:
                    yield from self._claiming(premises_claim(row.gis_id))

    def _as_gis_spells(self) -> str:
        """Return the query as GIS would spell an id that begins with a unified account number."""
        number, hyphen, rest = in_cyrillic("".join(self._bare.split())).partition("-")
        return number.lstrip("0").zfill(_UNIFIED_NUMBER_LENGTH) + hyphen + rest

    def _keyed(self, keys: Iterable[str], *, whole: bool) -> Iterator[str]:
        for key, org in product(filter(None, dict.fromkeys(keys)), self._orgs):
            yield from self._uow.tx.console_queries.keyed(key, self._most, org, whole=whole)

    def _claiming(self, claim: str, *, whole: bool = True) -> Iterator[str]:
        for org in self._orgs:
            yield from self._uow.tx.console_queries.claiming(claim, self._most, org, whole=whole)


def _other_than_records(
    uow: UnitOfWork, query: str, after: int, limit: int
) -> Matches | Found | FoundOrganisation | None:
    """Return the message, TransportGUID's record, organisation or house that a query names."""
    known, is_guid = directory(uow), GUID.fullmatch(query)
    if is_guid or RECORD_ID.fullmatch(query):
        with suppress(NotFoundError, InvalidRecordError):
            return find(uow, query, {})
    orgs = [query.lower()] if is_guid else known.orgs.matching(query)
    if len(orgs) == 1 and uow.ports.limit.allows(orgs[0]) and uow.tx.records.count(orgs[0]):
        return FoundOrganisation(orgs[0])
    houses = known.houses.matching(query)
    return _in_house(uow, houses[0], after, limit) if len(houses) == 1 else None


def _in_house(uow: UnitOfWork, house: str, after: int, limit: int) -> Matches | None:
    queries = uow.tx.console_queries
    orgs = filter(uow.ports.limit.allows, queries.orgs_in_house(house))
    pages = (queries.in_house(house, org, after, limit + 1) for org in orgs)
    found = sorted(chain(*pages), key=lambda each: each.position)
    if not (page := found[:limit]):
        return None
    records = _matches(uow, [each.subject for each in page])
    return Matches(house, records, page[-1].position if found[limit:] else None)


def _matches(uow: UnitOfWork, streams: Sequence[str]) -> list[Match]:
    return [_match(uow, line) for line in record_lines(uow, streams)]


def _match(uow: UnitOfWork, line: RecordLine) -> Match:
    try:
        record = uow.record(line.subject)
    except DamagedStreamError:  # its own page says so
        return Match(line, "", ())
    terms = [each for each in terms_of(record, uow.vault) if each.kind is not TermKind.PREMISES_ID]
    return Match(line, record.shown.house, terms)


def _unique(streams: Iterable[str]) -> Iterator[str]:
    seen = set()
    for stream in streams:
        if stream not in seen:
            seen.add(stream)
            yield stream
