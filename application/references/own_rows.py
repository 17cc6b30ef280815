"""Reads from our own records which numbered rows GIS holds, and which are on their way."""

from collections import defaultdict
from collections.abc import Iterable

from gisrelay.application.claims import bearer_claim, id_claim, key_claim
from gisrelay.application.ports.read_models import Selection
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.numbered import Candidate
from gisrelay.domain.recipes.house_list import Designation, HouseList
from gisrelay.domain.recipes.lookalikes import folded
from gisrelay.domain.record.events import Status
from gisrelay.domain.record.state import Item, Record


def number_of(uow: UnitOfWork, listed: HouseList, item: Item) -> str | None:
    """Return the number that an item gives its row, or keeps from GIS."""
    found = listed.designation(uow.vault.content(item.outgoing))
    return found.number if found else None


def held_rows(uow: UnitOfWork, listed: HouseList, record: Record) -> dict[str, Candidate]:
    """Return each row that the record has had, as its last accepted item left it, by its id."""
    rows: dict[str, Candidate] = {}
    for item in record.items:
        if not (item.settled and item.status is Status.ACCEPTED and item.settled.gis_id):
            continue
        gis_id, validated = item.settled.gis_id, uow.vault.validated(item.outgoing)
        was = rows.pop(gis_id, Candidate(gis_id, "", "", closed=False, ids={}))
        number, kind = listed.designation(validated.content) or Designation(was.number, was.kind)
        ids = {**was.ids, **uow.vault.ids(item.settled.ids)}
        key, closed = uow.vault.text(record.key), validated.identity.closed
        rows[gis_id] = Candidate(gis_id, number, kind, closed, ids, record.id, key, item.changed_at)
    return rows


class OwnRecords:
    """Finds one organisation's records by their numbers, within one unit of work.

    A house's records are read once. With no house, the claims to natural keys are the index.
    """

    def __init__(self, uow: UnitOfWork, org: str, listed: HouseList, house: str) -> None:
        self._uow = uow
        self._org = org
        self._listed = listed
        self._house = house
        self._index: dict[str, set[str]] | None = None

    def naming(self, number: str, gis_ids: Iterable[str] = ()) -> list[Record]:
        """Return the records that have, had or ask for the number, or any of those rows."""
        gis_ids = list(gis_ids)
        claims, streams = list(map(id_claim, gis_ids)), set[str]()
        if self._house:
            streams = streams.union(*(self._indexed(n) for n in (folded(number), *gis_ids)))
        else:
            keys = self._listed.natural_keys(number)
            claims += [*map(key_claim, keys), *map(bearer_claim, keys)]
        self._uow.tx.claims.prefetch_claims(claims)
        return self._load(streams.union(*map(self._uow.tx.claims.claimants, claims)))

    def resembling(self, number: str) -> list[Record]:
        """Return the records whose numbers people would take for this one."""
        return self._load(self._indexed(folded(number)))

    def _load(self, streams: Iterable[str]) -> list[Record]:
        records = map(self._uow.record, sorted(streams))
        return [n for n in records if (n.org, n.operation) == (self._org, self._listed.operation)]

    def _indexed(self, name: str) -> set[str]:
        if self._index is None:
            self._index = defaultdict(set)
            for found, stream in self._in_house() if self._house else self._in_claims():
                self._index[found].add(stream)
        return self._index.get(name, set())

    def _in_house(self) -> Iterable[tuple[str, str]]:
        """Yield the folded numbers and the ids that the house's records have ever had."""
        uow, selection = self._uow, Selection(self._org, self._listed.operation, house=self._house)
        streams = [row.record for row in uow.tx.records.select(selection)]
        uow.prefetch(streams, to_change=False)
        for stream in streams:
            for item in uow.record(stream).items:
                if number := number_of(uow, self._listed, item):
                    yield folded(number), stream
                if item.settled and item.settled.gis_id:
                    yield item.settled.gis_id, stream

    def _in_claims(self) -> Iterable[tuple[str, str]]:
        """Yield the folded numbers of all the organisation's records, without loading any."""
        for prefix in map(key_claim, self._listed.natural_keys("")):
            for claim, stream, org in self._uow.tx.claims.claims_like(prefix):
                if org == self._org:
                    yield folded(claim.removeprefix(prefix)), stream
