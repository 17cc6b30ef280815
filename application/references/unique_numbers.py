"""Follows the references by the numbers that GIS itself gave to flats, accounts and meters.

Such a number never passes to another row. Only an ЕЛС may be shared by several.
"""

from collections.abc import Iterable

from gisrelay.application.claims import ERASED, id_claim, service_claim
from gisrelay.application.ports.read_models import Selection
from gisrelay.application.ports.work import Awaited
from gisrelay.application.references import parent_version
from gisrelay.application.references.listings import Listings
from gisrelay.application.references.lookups import Answer, Lookups
from gisrelay.application.references.own_rows import held_rows
from gisrelay.application.references.patience import wait_for_the_rest
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain import numbered
from gisrelay.domain.links import DeadEnd, Link, UniqueNumber, field_of
from gisrelay.domain.numbered import ANY_TIME, Candidate, FoundRow, Listing
from gisrelay.domain.recipes.house_list import HouseList
from gisrelay.domain.recipes.lookalikes import in_cyrillic
from gisrelay.domain.recipes.lookup import IdLookup
from gisrelay.domain.record.state import Record
from gisrelay.domain.timing import HOUR_SECONDS
from gisrelay.domain.values import Instant


class UniqueNumberFinder:
    """Finds rows by GIS's numbers for one organisation, within one unit of work."""

    def __init__(self, uow: UnitOfWork, org: str, listings: Listings, lookups: Lookups) -> None:
        self._uow = uow
        self._org = org
        self._listings = listings
        self._lookups = lookups
        self._ours: dict[tuple[str, str], Listing] = {}

    def find(
        self, link: Link, since: Instant, child: Record | None
    ) -> FoundRow | Awaited | DeadEnd:
        """Return the id that the reference means, or what to wait for, or why there is none."""
        wanted = link.unique
        assert wanted, "the link is by such a number"
        listed = self._uow.ports.recipes.list_for(wanted.way)
        id_name = listed.unique_fields[wanted.field]
        if lookup := listed.lookup_for(wanted.number):
            rows = self._looked_up(wanted, listed, lookup, since, child)
        else:
            rows = self._in_house(wanted, listed, since, child)
        if not isinstance(rows, list):
            return rows
        if len(rows) > 1:
            return numbered.shared(wanted, rows, listed.unique_id)
        (row,) = rows
        if row.closed and not listed.takes_closed:
            return numbered.annulled(wanted)
        if (field := listed.field_for(row.kind, wanted.field)) == wanted.field:
            return numbered.found(wanted, row, id_name)
        if field_of(link.place.rpartition(".")[0]) == listed.takes_any_kind:
            return FoundRow(row.gis_id or wanted.house, row.kind, field)
        return numbered.in_wrong_field(wanted, field)

    def _in_house(
        self, wanted: UniqueNumber, listed: HouseList, since: Instant, child: Record | None
    ) -> list[Candidate] | Awaited | DeadEnd:
        """Return the rows of the house's list that have the number. There is at least one."""
        id_name, not_before = listed.unique_fields[wanted.field], ANY_TIME
        if changes := bool(id_name and id_name == listed.changing_id):
            since = not_before = max(since, self._uow.now - HOUR_SECONDS)
        for moment in (not_before, since):  # only a new copy can prove absence
            listing = self._listings.of_house(listed, wanted.house, since, moment)
            if not isinstance(listing, Listing):
                return listing
            if rows := listing.having(listed.unique_id, wanted.number):
                break
        assert isinstance(listing, Listing), "anything else has been returned"
        rows = rows or self._accepted(listed, wanted.house).having(listed.unique_id, wanted.number)
        if not rows:
            return self._nobody(wanted, listing.nearly_having(listed.unique_id, wanted.number))
        owners = self._records(listed, (id_claim(each.gis_id) for each in rows))
        for owner in owners if changes else ():
            if self._may_renew(owner, child):
                return self._uow.awaiting(owner)
        seen = self._as_last_seen(listed, owners, listing)
        return numbered.contenders([seen.get(each.gis_id, each) for each in rows])

    def _may_renew(self, owner: Record, child: Record | None) -> bool:
        """Return whether a record is about to change the id that the child is to get."""
        if child and child.id == owner.id:
            return False
        # An ending after the child waits for the child, so the child must never wait for it.
        ending = parent_version.ending_after(self._uow, owner, child) if child else None
        earlier = [n for n in owner.unsettled if not ending or n.number < ending.number]
        return bool((owner.current and earlier) or owner.unconfirmed)

    def _looked_up(
        self,
        wanted: UniqueNumber,
        listed: HouseList,
        lookup: IdLookup,
        since: Instant,
        child: Record | None,
    ) -> list[Candidate] | Awaited | DeadEnd:
        """Return the organisation's rows that have the number. There is at least one."""
        uow, number = self._uow, wanted.number
        claims = [service_claim(number)]
        if lookup.is_shared:  # a ServiceID begins with the ЕЛС. Only GIS knows who else has that
            claims = [claim for claim, _, _ in uow.tx.claims.claims_like(claims[0])]
        elif rows := self._with_ours(wanted, listed, lookup, Listing(), claims):
            return rows

        for as_proof in (False, True):
            listing = self._answer(lookup, number, since, as_proof=as_proof)
            if not isinstance(listing, Listing):
                return listing
            claims += map(id_claim, listing.by_id)
            rows = self._with_ours(wanted, listed, lookup, listing, claims)
            if len(rows) == 1 and not (rows[0].closed and lookup.is_shared):
                break
        if not rows:
            return self._missing(wanted, lookup, since)
        if lookup.is_shared and child:
            for owner in self._records(listed, claims):
                item = owner.current
                is_earlier = item and not parent_version.comes_after(uow, owner, item, child)
                if is_earlier and owner.id != child.id:
                    return self._uow.awaiting(owner)  # it may close its row, or open it again
            if rows[0].closed:
                wait_for_the_rest(uow, child)
        return rows

    def _missing(self, wanted: UniqueNumber, lookup: IdLookup, since: Instant) -> Awaited | DeadEnd:
        """Refuse a number that GIS lacks. Its Cyrillic twin is asked about, only to be named."""
        twin = self._answer(lookup, in_cyrillic(wanted.number), since)
        if isinstance(twin, Awaited):
            return twin
        near = twin.nearly_having(lookup.id, wanted.number) if isinstance(twin, Listing) else []
        return self._nobody(wanted, near)

    def _answer(
        self, lookup: IdLookup, number: str, since: Instant, *, as_proof: bool = False
    ) -> Listing | Awaited | DeadEnd:
        answer = self._lookups.find(lookup, number, since, as_proof=as_proof)
        if not isinstance(answer, Answer):
            return answer
        lags_to = answer.ordered_at - self._uow.ports.timing.grace
        return Listing(numbered.listed_in(answer.elements), answer.ordered_at, lags_to)

    def _with_ours(
        self,
        wanted: UniqueNumber,
        listed: HouseList,
        lookup: IdLookup,
        listing: Listing,
        claims: Iterable[str],
    ) -> list[Candidate]:
        """Return the contenders among GIS's rows, and those of our records with such claims."""
        rows = {
            **listing.by_id,
            **self._as_last_seen(listed, self._records(listed, claims), listing),
        }
        return numbered.contenders([n for n in rows.values() if n.id(lookup.id) == wanted.number])

    def _as_last_seen(
        self, listed: HouseList, records: Iterable[Record], listing: Listing
    ) -> dict[str, Candidate]:
        return {
            gis_id: numbered.as_last_seen(row, listing.by_id.get(gis_id), listing.lags_to)
            for record in records
            for gis_id, row in held_rows(self._uow, listed, record).items()
        }

    def _accepted(self, listed: HouseList, house: str) -> Listing:
        """Return the rows of our own records in the house, which an export that lags may lack."""
        uow, place = self._uow, (listed.operation, house)
        if place not in self._ours:
            rows = list(uow.tx.records.select(Selection(self._org, listed.operation, house=house)))
            records = (uow.record(each.record) for each in rows if each.gis_id not in (None, house))
            self._ours[place] = Listing(self._as_last_seen(listed, records, Listing()))
        return self._ours[place]

    def _records(self, listed: HouseList, claims: Iterable[str]) -> list[Record]:
        streams = {each for claim in claims for each in self._uow.tx.claims.claimants(claim)}
        records = map(self._uow.record, sorted(streams))
        return [n for n in records if (n.org, n.operation) == (self._org, listed.operation)]

    def _nobody(self, wanted: UniqueNumber, near: Iterable[Candidate]) -> DeadEnd:
        claimants = self._uow.tx.claims.claimants
        return numbered.nobody(wanted, [n for n in near if not claimants(ERASED + n.gis_id)])
