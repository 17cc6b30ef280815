"""Divides what `diff` is to compare into portions: one house and month, in one unit of work."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeAlias

import msgspec

from gisrelay.application.claims import former_claim, id_claim, service_claim
from gisrelay.application.comparing import amendments
from gisrelay.application.ports import Ports
from gisrelay.application.ports.read_models import Selection
from gisrelay.application.references.subject import as_accepted
from gisrelay.application.unit_of_work import UnitOfWork, read_unit
from gisrelay.domain import days
from gisrelay.domain.catalogue import CommonPhrase, DeliveryPhrase, DriftPhrase, Text
from gisrelay.domain.content import Content
from gisrelay.domain.errors import DamagedStreamError
from gisrelay.domain.recipes.recipe import Recipe
from gisrelay.domain.record.events import Status
from gisrelay.domain.record.state import Item, Record
from gisrelay.domain.values import Instant, batched

RECORDS_PER_PORTION = 1_500

_Packed: TypeAlias = tuple[str, bytes]
"""A key with its content, encoded, since a year of bills must fit in memory."""


@dataclass(slots=True)
class Portion:
    """Some records of one house and month. GIS must be read for them after `not_before`."""

    house: str
    period: str
    records: list[_Packed]
    is_of_a_file: bool
    not_before: Instant = 0

    def load(
        self, uow: UnitOfWork, org: str, recipe: Recipe
    ) -> Iterator[tuple[str, Record | None, Content]]:
        """Yield each key with its record, if it has one, and the content to compare."""
        find = uow.tx.records
        streams = find.find_all([(org, recipe.operation, key) for key, _ in self.records])
        uow.prefetch(streams, to_change=False)
        for key, packed in self.records:
            record = None
            with suppress(DamagedStreamError):  # its natural key may still find the row
                stream = find.find(org, recipe.operation, key)
                record = uow.record(stream) if stream else None
            content = msgspec.msgpack.decode(packed, type=Content)
            yield key, record, as_accepted(uow, record, content) if record else content


class DiffPlan:
    """Collects the records to compare, for one `house` and `period` or for all."""

    def __init__(self, recipe: Recipe, house: str, period: str, *, is_of_a_file: bool) -> None:
        self._recipe = recipe
        self._house = house
        self._period = period
        self._is_of_a_file = is_of_a_file
        self._records: dict[str, tuple[tuple[str, str], bytes]] = {}
        self._places: dict[tuple[str, str], tuple[str, str]] = {}  # each is kept once

    def add(self, key: str, content: Content, period: str = "") -> bool:
        """Add a key's version, unless it is of another house or month.

        `period` is its month if it names none. Return whether it took the place of another version
        of that key.
        """
        earlier = self._records.get(key)
        place = (content.house, self._recipe.period(content) or period)
        is_here = not self._house or place[0] in ("", self._house)
        if is_here and (not self._period or place[1] in ("", self._period)):
            place = self._places.setdefault(place, place)
            self._records[key] = (place, msgspec.msgpack.encode(content))
        if earlier is None or earlier == self._records[key]:
            return False
        return not self._recipe.restates(msgspec.msgpack.decode(earlier[1], type=Content), content)

    def add_submitted(self, ports: Ports, org: str) -> Iterator[tuple[str, Text]]:
        """Add the latest version of each record. Yield the keys that cannot be, with the reason."""
        houses: Sequence[str | None] = houses_of_records(self._recipe, self._house) or [None]
        wanted = [Selection(org, self._recipe.operation, house=house) for house in houses]
        with read_unit(ports) as uow:
            rows = [(row.record, row.key) for n in wanted for row in uow.tx.records.select(n)]
        for some in batched(rows, RECORDS_PER_PORTION):
            with read_unit(ports) as uow:
                refused = self.add_records(uow, some)
            yield from refused

    def add_records(
        self, uow: UnitOfWork, records: Sequence[tuple[str, str]]
    ) -> list[tuple[str, Text]]:
        """Add records by stream and key. Return the keys that cannot be, with the reason."""
        uow.prefetch([stream for stream, _ in records], to_change=False)
        reasons = [(key, self._add_stored(uow, stream, key)) for stream, key in records]
        return [(key, reason) for key, reason in reasons if reason]

    def portions(self, houses: Collection[str], now: Instant) -> list[Portion]:
        """Return the portions, with an empty one for each of those houses that has no record.

        With no period given, the months are those of the records, or else the present one.
        """
        grouped: dict[tuple[str, str], list[_Packed]] = defaultdict(list)
        for key, (place, packed) in self._records.items():
            grouped[place].append((key, packed))
        periods = {""}
        if self._recipe.by_month:
            periods = {self._period} if self._period else {period for _, period in grouped} - {""}
        for period in periods or {days.day_of(now)[:7]}:
            for house in {*houses, *(house for house, _ in grouped)} - {""}:
                grouped.setdefault((house, period), [])
        if self._recipe.own_book:
            grouped.setdefault(("", ""), [])
        return [
            Portion(*place, some, self._is_of_a_file)
            for place in sorted(grouped)
            for some in batched(grouped[place], RECORDS_PER_PORTION) or [[]]
        ]

    def _add_stored(self, uow: UnitOfWork, stream: str, key: str) -> Text | None:
        try:
            record = uow.record(stream)
        except DamagedStreamError as error:
            return CommonPhrase.VERBATIM(text=str(error))
        if record.erased or (item := _latest_meant(record)) is None:
            return None
        if uow.vault.is_damaged(item):
            return DeliveryPhrase.DAMAGED_CONTENT()
        if self._house and not item.house and _lies_elsewhere(uow, record, self._house):
            return None
        if not item.submitted.export:
            return DriftPhrase.CANNOT_BE_READ_BACK()
        content = amendments.in_full(uow, self._recipe, record, item)
        self.add(key, content, self._accepted_period(uow, record, item))
        return None

    def _accepted_period(self, uow: UnitOfWork, record: Record, latest: Item) -> str:
        """Return the month of the row that an ending has yet to end, since it need name none."""
        accepted = record.accepted
        if not latest.submitted.ends or accepted is None or uow.vault.is_damaged(accepted):
            return ""
        return self._recipe.period(uow.vault.content(accepted.content))


def houses_of_records(recipe: Recipe, house: str) -> list[str]:
    """Return the houses that the records of a house may name. None at all stands for any."""
    # A record that names no house lies in that of its bill or account.
    return [house, ""] if house and recipe.surveyed_through else [house] if house else []


def _latest_meant(record: Record) -> Item | None:
    """Return the version that the host wants in GIS: the latest, or if cancelled the accepted."""
    latest = record.latest
    is_void = latest.status is Status.CANCELLED or latest.submitted.refused
    return record.accepted if is_void or latest is record.held_ending else latest


def _lies_elsewhere(uow: UnitOfWork, record: Record, house: str) -> bool:
    """Return whether the records that this one names, by key or by id, are all in other houses."""
    named: set[str | None] = set()
    for item in (each for each in record.items if not uow.vault.is_damaged(each)):
        content = uow.vault.content(item.content)
        parents = filter(None, (link.parent for link in content.links))
        named.update(uow.tx.records.find(record.org, n.operation, n.key) for n in parents)
        ids = (value for value in content.data.values() if isinstance(value, str))
        claims = (claim(each) for each in ids for claim in (id_claim, former_claim, service_claim))
        named.update(stream for claim in claims for stream in uow.tx.claims.claimants(claim))
    houses = set()
    for stream in filter(None, named):
        with suppress(DamagedStreamError):  # `audit verify` reports it
            houses.add(uow.record(stream).shown.house)
    return bool(houses - {""}) and house not in houses
