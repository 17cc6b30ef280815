"""Follows the references by flat, account and serial number.

This module gathers the rows, from a house's cached list and from our own records, and waits for
those records that may yet change the answer. `domain/numbered.py` weighs the rows.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable

from gisrelay.application.claims import ERASED
from gisrelay.application.ports.work import Awaited
from gisrelay.application.references import parent_version
from gisrelay.application.references.books import BookCache
from gisrelay.application.references.own_rows import OwnRecords, held_rows, number_of
from gisrelay.application.references.patience import wait_for_the_rest
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain import numbered
from gisrelay.domain.export.state import Export
from gisrelay.domain.links import DeadEnd, Numbered
from gisrelay.domain.numbered import Candidate
from gisrelay.domain.recipes.house_list import HouseList
from gisrelay.domain.recipes.lookalikes import folded
from gisrelay.domain.record.events import Status
from gisrelay.domain.record.state import Item, Record
from gisrelay.domain.timing import HOUR_SECONDS
from gisrelay.domain.values import Instant

_ANY_TIME = float("-inf")


class _Listing:
    """One copy of a house's list, indexed. It is empty if there is no copy."""

    def __init__(self, uow: UnitOfWork, copy: Export | None = None) -> None:
        pages = map(uow.vault.rows, copy.pages if copy else ())
        self.by_id = numbered.listed_in(each for page in pages for each in page)
        self.ordered_at = copy.ordered_at if copy else _ANY_TIME
        self.lags_to = self.ordered_at - uow.ports.timing.grace
        self._alike: dict[str, list[Candidate]] = defaultdict(list)
        for row in self.by_id.values():
            self._alike[folded(row.number)].append(row)

    def resembling(self, number: str) -> list[Candidate]:
        """Return the rows with that number, or with one that people would take for it."""
        return self._alike.get(folded(number), [])


class NumberFinder:
    """Finds rows by their numbers for one organisation, within one unit of work."""

    def __init__(self, uow: UnitOfWork, org: str, books: BookCache) -> None:
        self._uow = uow
        self._org = org
        self._books = books
        self._searches: dict[tuple[str, str], _Search] = {}

    def find(
        self, wanted: Numbered, since: Instant, child: Record | None
    ) -> str | Awaited | DeadEnd:
        """Return the id that the reference means, or what to wait for, or why there is none.

        `since` is when the number was first asked for. Raises `TooEarlyToRefuseError`, but only
        for a `child`, which is the stored record that has the reference.
        """
        if (place := (wanted.way, wanted.house)) not in self._searches:
            listed = self._uow.ports.recipes.list_for(wanted.way)
            own = OwnRecords(self._uow, self._org, listed, wanted.house)
            self._searches[place] = _Search(self._uow, self._books, listed, own)
        return self._searches[place].find(wanted, since, child)


class _Search:
    """Finds rows of one kind in one house, or with no house among the organisation's records."""

    def __init__(
        self, uow: UnitOfWork, books: BookCache, listed: HouseList, own: OwnRecords
    ) -> None:
        self._uow = uow
        self._books = books
        self._listed = listed
        self._own = own
        self._listings: dict[str, _Listing] = {}

    def find(
        self, wanted: Numbered, since: Instant, child: Record | None
    ) -> str | Awaited | DeadEnd:
        """Return what `NumberFinder.find` does."""
        uow, unlisted = self._uow, _Listing(self._uow)
        # Our own records come first, since GIS may not even have the house until they are in.
        if awaited := self._unsettled(wanted, unlisted, child):
            return awaited
        if not wanted.house:
            return self._decide(wanted, unlisted, child)

        if wanted.id and wanted.id == self._listed.changing_id:
            since = first_try = max(since, uow.now - HOUR_SECONDS)
        else:
            first_try = _ANY_TIME
        listing = self._listing(wanted.house, since, first_try)
        # An older copy may confirm one live row. Only a new one can prove anything else.
        if isinstance(listing, _Listing) and listing.ordered_at < since:
            rows = numbered.contenders(self._rows(wanted, listing, child))
            if len(rows) != 1 or rows[0].closed or not rows[0].id(wanted.id):
                listing = self._listing(wanted.house, since, since)
        if isinstance(listing, Awaited):
            return listing
        if isinstance(listing, DeadEnd):  # an export that lags may lack even the house
            return self._decide(wanted, unlisted, child, refused=listing)
        return self._unsettled(wanted, listing, child) or self._decide(wanted, listing, child)

    def _listing(
        self, house: str, since: Instant, not_before: Instant
    ) -> _Listing | Awaited | DeadEnd:
        copy = self._books.house_list(self._listed, house, since, not_before)
        if not isinstance(copy, Export):
            return copy
        if copy.id not in self._listings:
            self._listings[copy.id] = _Listing(self._uow, copy)
        return self._listings[copy.id]

    def _decide(
        self,
        wanted: Numbered,
        listing: _Listing,
        child: Record | None,
        refused: DeadEnd | None = None,
    ) -> str | Awaited | DeadEnd:
        """Return the id of the one row that has the number. `refused` is why there is no list."""
        rows = numbered.contenders(self._rows(wanted, listing, child))
        if not rows or rows[0].closed:
            if awaited := self._rejected(wanted, child):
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
        return rows[0].id(wanted.id) or numbered.lacks_id(wanted)

    def _rows(self, wanted: Numbered, listing: _Listing, child: Record | None) -> list[Candidate]:
        """Return the rows that have the number now, live or closed."""
        rows = {each.gis_id: each for each in listing.resembling(wanted.number)}
        for record in self._own.naming(wanted.number, rows):
            held = self._held(wanted, record, listing)
            rows |= held
            ended = self._ended_after(wanted, record, held, child)
            for successor in list(held)[list(held).index(ended) + 1 :] if ended else ():
                del rows[successor]
        return [rows[each] for each in sorted(rows) if rows[each].number == wanted.number]

    def _held(self, wanted: Numbered, record: Record, listing: _Listing) -> dict[str, Candidate]:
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
        self, wanted: Numbered, listing: _Listing, child: Record | None
    ) -> Awaited | None:
        """Return one of our records that is about to change which row has the number."""
        alike = listing.resembling(wanted.number)
        listed = {each.gis_id for each in alike if each.number == wanted.number}
        for record in self._own.naming(wanted.number, listed):
            is_settled = not (record.current or record.unconfirmed)
            if is_settled or (child and record.id == child.id):
                continue
            if self._may_change(wanted, record, listing, listed, child):
                return self._awaiting(record)
        return None

    def _may_change(
        self,
        wanted: Numbered,
        record: Record,
        listing: _Listing,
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
        if row and not row.number and wanted.house and listing.ordered_at == _ANY_TIME:
            return False  # only the list can tell whether the row has the number already
        targets = (n.target or uow.vault.validated(n.content).identity.gis_id for n in earlier)
        return self._asks_for(wanted, record.unsettled) or any(n in listed for n in targets)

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

    def _rejected(self, wanted: Numbered, child: Record | None) -> Awaited | None:
        """Return a record that asked for the number and was rejected, and so may yet be mended."""
        for record in self._own.naming(wanted.number):
            if record.latest.status is not Status.REJECTED or (child and record.id == child.id):
                continue
            row = held_rows(self._uow, self._listed, record).get(record.live_id or "")
            has_it = row is not None and row.number == wanted.number
            if not has_it and self._asks_for(wanted, [record.latest]):
                return self._awaiting(record)
        return None

    def _asks_for(self, wanted: Numbered, items: Iterable[Item]) -> bool:
        return any(
            number_of(self._uow, self._listed, item) == wanted.number
            for item in items
            if wanted.house in ("", item.house)
        )

    def _awaiting(self, record: Record) -> Awaited:
        return Awaited(record.operation, self._uow.vault.text(record.key))

    def _similar(self, wanted: Numbered, listing: _Listing) -> list[Candidate]:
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
