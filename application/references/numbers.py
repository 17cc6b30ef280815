"""Follows the references by flat, account and serial number.

This module gathers the rows, from a house's cached list and from our own records, and waits for
those records that may yet change the answer. `domain/numbered.py` weighs the rows.
"""

from collections.abc import Collection, Iterable
from dataclasses import replace

from gisrelay.application.claims import ERASED
from gisrelay.application.ports.work import Awaited
from gisrelay.application.references import parent_version
from gisrelay.application.references.listings import Listings
from gisrelay.application.references.own_rows import OwnRecords, held_rows, number_of
from gisrelay.application.references.patience import wait_for_the_rest
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain import numbered
from gisrelay.domain.links import DeadEnd, Numbered
from gisrelay.domain.numbered import (
    ANY_TIME,
    UNLINKED,
    Candidate,
    FoundRow,
    Listing,
    Room,
    room_number,
)
from gisrelay.domain.recipes.house_list import HouseList
from gisrelay.domain.recipes.lookalikes import folded
from gisrelay.domain.record.events import Status
from gisrelay.domain.record.state import Item, Record
from gisrelay.domain.timing import HOUR_SECONDS
from gisrelay.domain.values import Instant


class NumberFinder:
    """Finds rows by their numbers for one organisation, within one unit of work."""

    def __init__(self, uow: UnitOfWork, org: str, listings: Listings) -> None:
        self._uow = uow
        self._org = org
        self._listings = listings
        self._searches: dict[tuple[str, str], _Search] = {}

    def find(
        self, wanted: Numbered, since: Instant, child: Record | None
    ) -> FoundRow | Awaited | DeadEnd:
        """Return the id that the reference means, or what to wait for, or why there is none.

        `since` is when the number was first asked for. Raises `TooEarlyToRefuseError`, but only
        for a `child`, which is the stored record that has the reference.
        """
        if not wanted.room:
            return self._find(wanted, since, child)
        holder = self._find(wanted, since, child) if wanted.number else FoundRow("", "")
        if not isinstance(holder, FoundRow):
            return holder
        number = room_number(wanted.room, holder.id)
        room = Room(wanted.way, wanted.house, number, room=wanted.room, flat=wanted.number)
        return self._find(room, since, child)

    def _find(
        self, wanted: Numbered, since: Instant, child: Record | None
    ) -> FoundRow | Awaited | DeadEnd:
        if (place := (wanted.way, wanted.house)) not in self._searches:
            listed = self._uow.ports.recipes.list_for(wanted.way)
            own = OwnRecords(self._uow, self._org, listed, wanted.house)
            self._searches[place] = _Search(self._uow, self._listings, listed, own)
        found = self._searches[place].find(wanted, since, child)
        return self._find(found, since, child) if isinstance(found, Numbered) else found


class _Search:
    """Finds rows of one kind in one house, or with no house in all the organisation's."""

    def __init__(
        self, uow: UnitOfWork, listings: Listings, listed: HouseList, own: OwnRecords
    ) -> None:
        self._uow = uow
        self._listings = listings
        self._listed = listed
        self._own = own

    def find(
        self, wanted: Numbered, since: Instant, child: Record | None
    ) -> FoundRow | Awaited | DeadEnd | Numbered:
        """Return what `NumberFinder.find` does, or the reference with the house to look in."""
        uow, unlisted = self._uow, Listing()
        # Our own records come first, since GIS may not even have the house until they are in.
        if awaited := self._unsettled(wanted, unlisted, child):
            return awaited
        if not wanted.house:
            return self._anywhere(wanted, since, child)

        if wanted.id and wanted.id == self._listed.changing_id:
            since = first_try = max(since, uow.now - HOUR_SECONDS)
        else:
            first_try = ANY_TIME
        listing = self._listings.of_house(self._listed, wanted.house, since, first_try)
        # An older copy may confirm one live row. Only a new one can prove anything else.
        if isinstance(listing, Listing) and listing.ordered_at < since:
            rows = numbered.contenders(self._rows(wanted, listing, child))
            if len(rows) != 1 or rows[0].closed or not rows[0].id(wanted.id):
                listing = self._listings.of_house(self._listed, wanted.house, since, since)
        if isinstance(listing, Awaited):
            return listing
        if isinstance(listing, DeadEnd):  # an export that lags may lack even the house
            return self._decide(wanted, unlisted, child, refused=listing)
        return self._unsettled(wanted, listing, child) or self._decide(wanted, listing, child)

    def _anywhere(
        self, wanted: Numbered, since: Instant, child: Record | None
    ) -> FoundRow | Awaited | DeadEnd | Numbered:
        """Find a number that has no house: among our live rows, or else in every house's list."""
        if any(not each.closed for each in self._rows(wanted, Listing(), child)):
            return self._decide(wanted, Listing(), child)
        listing = self._listings.of_every_house(self._listed, since)
        if not isinstance(listing, Listing):
            return listing
        rows = numbered.contenders(self._rows(wanted, listing, child))
        if len(rows) == 1 and rows[0].closed and rows[0].house:
            return replace(wanted, house=rows[0].house)  # its successor may be newer than the list
        return self._unsettled(wanted, listing, child) or self._decide(wanted, listing, child)

    def _decide(
        self,
        wanted: Numbered,
        listing: Listing,
        child: Record | None,
        refused: DeadEnd | None = None,
    ) -> FoundRow | Awaited | DeadEnd:
        """Return the id of the one row that has the number. `refused` is why there is no list."""
        rows = numbered.contenders(self._rows(wanted, listing, child))
        if not rows or rows[0].closed:
            if awaited := self._unlinked_room(wanted, child) or self._rejected(wanted, child):
                return awaited
            # A closed row is not taken at once either, since its successor may be about to come.
            wait_for_the_rest(self._uow, child)
            if refused:
                return refused
            if not rows:
                return numbered.nobody(wanted, self._similar(wanted, listing))
            if not self._listed.takes_closed:
                return numbered.annulled(wanted)
        if len(rows) > 1:
            return numbered.several(wanted, rows)
        return numbered.found(wanted, rows[0], wanted.id)

    def _rows(self, wanted: Numbered, listing: Listing, child: Record | None) -> list[Candidate]:
        """Return the rows that have the number now, live or closed."""
        rows = {each.gis_id: each for each in listing.resembling(wanted.number)}
        for record in self._own.naming(wanted.number, rows):
            held = self._held(wanted, record, listing)
            rows |= held
            ended = self._ended_after(wanted, record, held, child)
            for successor in list(held)[list(held).index(ended) + 1 :] if ended else ():
                del rows[successor]
        named = (rows[each] for each in sorted(rows) if rows[each].number == wanted.number)
        return [each for each in named if numbered.is_of_kind(wanted, each.kind)]

    def _held(self, wanted: Numbered, record: Record, listing: Listing) -> dict[str, Candidate]:
        """Return the rows that a record has had in the house, oldest first, as they now stand."""
        has_moved = wanted.house and record.accepted and record.accepted.house != wanted.house
        return {
            gis_id: numbered.as_last_seen(row, listing.by_id.get(gis_id), listing.lags_to)
            for gis_id, row in held_rows(self._uow, self._listed, record).items()
            if gis_id in listing.by_id or not has_moved
        }

    def _ended_after(
        self, wanted: Numbered, record: Record, held: dict[str, Candidate], child: Record | None
    ) -> str | None:
        """Return the record's row that had the number when the child came, if it has since ended.

        The child is then not for that row's successor, even if that has the same number.
        """
        ending = parent_version.ending_after(self._uow, record, child) if child else None
        gis_id = ending.settled.gis_id if ending and ending.settled else None
        return gis_id if gis_id in held and held[gis_id].number == wanted.number else None

    def _unsettled(
        self, wanted: Numbered, listing: Listing, child: Record | None
    ) -> Awaited | None:
        """Return one of our records that is about to change which row has the number."""
        alike = listing.resembling(wanted.number)
        listed = {each.gis_id for each in alike if each.number == wanted.number}
        for record in self._own.naming(wanted.number, listed):
            is_settled = not (record.current or record.unconfirmed)
            if is_settled or (child and record.id == child.id):
                continue
            if self._may_change(wanted, record, listing, listed, child):
                return self._uow.awaiting(record)
        return None

    def _may_change(
        self,
        wanted: Numbered,
        record: Record,
        listing: Listing,
        listed: Collection[str],
        child: Record | None,
    ) -> bool:
        """Return whether a record's unsettled items may give a row the number, or take it away."""
        uow, held = self._uow, self._held(wanted, record, listing)
        if self._ended_after(wanted, record, held, child):
            return False
        row = held.get(record.live_id or "")
        # An ending after the child waits for the child, so the child must never wait for it.
        ending = parent_version.ending_after(uow, record, child) if child else None
        earlier = [n for n in record.unsettled if not ending or n.number < ending.number]
        if row and row.number == wanted.number:
            changes = (self._changes(wanted, record, row, each, child) for each in earlier)
            return record.unconfirmed or any(changes)
        if row and not row.number and wanted.house and listing.ordered_at == ANY_TIME:
            return False  # only the list can tell whether the row has the number already
        targets = (n.target or uow.vault.validated(n.content).identity.gis_id for n in earlier)
        others = (each for each in record.unsettled if not ending or each.number != ending.number)
        return self._asks_for(wanted, others) or any(n in listed for n in targets)

    def _changes(
        self, wanted: Numbered, record: Record, row: Candidate, item: Item, child: Record | None
    ) -> bool:
        """Return whether an item of the row with the number changes what the child would get."""
        uow = self._uow
        if record.blocker or (wanted.id and wanted.id == self._listed.changing_id):
            return True
        if number_of(uow, self._listed, item) not in (None, wanted.number):
            return True
        closes = uow.vault.validated(item.outgoing).identity.closed
        if closes == row.closed:
            return False
        # A last bill that is submitted before its account's closing does not wait for that.
        return not (closes and child and parent_version.comes_after(uow, record, item, child))

    def _unlinked_room(self, wanted: Numbered, child: Record | None) -> Awaited | None:
        """Return a record of a room with that number, whose flat is not known yet."""
        if not isinstance(wanted, Room):
            return None
        anywhere = replace(wanted, number=room_number(wanted.room, UNLINKED))
        return self._unsettled(anywhere, Listing(), child)

    def _rejected(self, wanted: Numbered, child: Record | None) -> Awaited | None:
        """Return a record that asked for the number and was rejected, and so may yet be mended."""
        for record in self._own.naming(wanted.number):
            if record.latest.status is not Status.REJECTED or (child and record.id == child.id):
                continue
            row = held_rows(self._uow, self._listed, record).get(record.live_id or "")
            has_it = row is not None and row.number == wanted.number
            if not has_it and self._asks_for(wanted, [record.latest]):
                return self._uow.awaiting(record)
        return None

    def _asks_for(self, wanted: Numbered, items: Iterable[Item]) -> bool:
        here = (item for item in items if wanted.house in ("", item.house))
        given = (self._listed.designation(self._uow.vault.content(n.outgoing)) for n in here)
        return any(
            n and n.number == wanted.number and numbered.is_of_kind(wanted, n.kind) for n in given
        )

    def _similar(self, wanted: Numbered, listing: Listing) -> list[Candidate]:
        """Return the live rows with nearly that number, except those of erased records."""
        uow = self._uow
        alike = listing.resembling(wanted.number)
        rows = {n.gis_id: n for n in alike if not uow.tx.claims.claimants(ERASED + n.gis_id)}
        for record in self._own.resembling(wanted.number):
            rows |= self._held(wanted, record, listing)
            for item in record.unsettled:
                number = number_of(uow, self._listed, item) or ""
                rows[record.id] = Candidate("", number, "", closed=False, ids={}, record=record.id)
        return [
            row
            for row in rows.values()
            if not row.closed and row.number != wanted.number
            if folded(row.number) == folded(wanted.number)
        ]
