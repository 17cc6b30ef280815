"""Indexes the cached lists of flats, accounts and meters: of one house, or of every house."""

from collections.abc import Sequence

from gisrelay.application.ports.work import Awaited
from gisrelay.application.queries.directory import directory, known_houses
from gisrelay.application.references.books import FRESH_SECONDS, BookCache
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.codes import Meaning, meanings
from gisrelay.domain.export.state import Export
from gisrelay.domain.links import DeadEnd
from gisrelay.domain.numbered import ANY_TIME, Listing, listed_in
from gisrelay.domain.recipes.house_list import HouseList
from gisrelay.domain.values import Instant

_NOT_OURS = frozenset({Meaning.HOUSE_DENIED, Meaning.BAD_REFERENCE})


class Listings:
    """One organisation's lists, as one unit of work sees them."""

    def __init__(self, uow: UnitOfWork, org: str, books: BookCache) -> None:
        self._uow = uow
        self._org = org
        self._books = books
        self._of_copies: dict[str, Listing] = {}
        self._everywhere: dict[str, Listing | Awaited | DeadEnd] = {}

    def of_house(
        self, listed: HouseList, house: str, since: Instant, not_before: Instant
    ) -> Listing | Awaited | DeadEnd:
        """Return a house's list as it was no earlier than `not_before`, nor than a day ago."""
        copy = self._books.house_list(listed, house, since, not_before)
        if not isinstance(copy, Export):
            return copy
        if copy.id not in self._of_copies:
            self._of_copies[copy.id] = self._indexed([copy])
        return self._of_copies[copy.id]

    def of_every_house(self, listed: HouseList, since: Instant) -> Listing | Awaited | DeadEnd:
        """Return the lists of all the organisation's known houses as one. Each is read once a day.

        A house that GIS denies us is left out. Without any other, no number could be called unique.
        """
        if listed.export not in self._everywhere:
            self._everywhere[listed.export] = self._joined(listed, since)
        return self._everywhere[listed.export]

    def _joined(self, listed: HouseList, since: Instant) -> Listing | Awaited | DeadEnd:
        uow = self._uow
        optional = BookCache(uow, self._org, optional=True)
        houses = {*known_houses(uow, self._org), *(n.guid for n in directory(uow).given.houses)}
        found: list[Export | Awaited | DeadEnd] = []
        for house in sorted(houses):
            copy = optional.house_list(listed, house, uow.now - FRESH_SECONDS, ANY_TIME)
            if not isinstance(copy, DeadEnd):
                found.append(copy)
            elif _NOT_OURS.isdisjoint(meanings(copy.errors)):
                found.append(self._books.house_list(listed, house, since, ANY_TIME))
        # The last to be ordered is likely to end last, so the records wake few times.
        if lacking := next((n for n in reversed(found) if not isinstance(n, Export)), None):
            return lacking

        copies = [each for each in found if isinstance(each, Export)]
        streams, cache = tuple(each.id for each in copies), uow.ports.listing_cache
        kept = cache.get((self._org, listed.export))
        if kept is None or kept[0] != streams:
            kept = cache[self._org, listed.export] = streams, self._indexed(copies)
        return kept[1]

    def _indexed(self, copies: Sequence[Export]) -> Listing:
        rows = {}
        for copy in copies:
            elements = (row for page in copy.pages for row in self._uow.vault.rows(page))
            rows.update(listed_in(elements, copy.ordered.house))
        ordered_at = min((each.ordered_at for each in copies), default=ANY_TIME)
        return Listing(rows, ordered_at, ordered_at - self._uow.ports.timing.grace)
