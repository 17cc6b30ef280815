"""Reference books (НСИ): fetched by exports when first needed, and again when a day old.

A recipe's list of a house's things is cached as a book too. See `HouseList`.
"""

from contextlib import suppress
from functools import lru_cache
from math import inf
from typing import NamedTuple

from gisrelay.application.ports.read_models import Selection
from gisrelay.application.ports.work import Awaited
from gisrelay.application.recovery.clock_steps import is_since, predates_set_back
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.book_names import NAME, BookNames
from gisrelay.domain.catalogue import LinkPhrase, Text
from gisrelay.domain.codes import Meaning, meanings
from gisrelay.domain.content import HOUSE, Content
from gisrelay.domain.errors import DamagedStreamError
from gisrelay.domain.export import premises
from gisrelay.domain.export.events import Ordered, Purpose
from gisrelay.domain.export.state import Export, State
from gisrelay.domain.links import (
    BOOK_GROUPS,
    CODE_ID,
    EVERY_CODE,
    OWN_BOOKS,
    VERSION_ID,
    Code,
    DeadEnd,
    GisNumber,
    Premises,
    dead_end,
)
from gisrelay.domain.numbered import Candidate, listed_in
from gisrelay.domain.recipes.house_list import CachedList
from gisrelay.domain.recipes.registry import Registry
from gisrelay.domain.record.events import Status
from gisrelay.domain.record.state import Item, Record
from gisrelay.domain.timing import DAY_SECONDS
from gisrelay.domain.values import Data, Instant

FRESH_SECONDS = DAY_SECONDS

_COMMON = ("exportNsiItem", "exportNsiPagingItem")
_OWN = ("exportDataProviderNsiItem", "exportDataProviderPagingNsiItem")


class _Book(NamedTuple):
    """How to fetch a book, and what to say if GIS refuses."""

    title: str
    is_own: bool
    whole_export: str
    paged_export: str | None
    query: Data
    not_given: Text
    number: int = 0  # a house's list has none


class _Lookup(NamedTuple):
    """A code to find in a book, and what to say if that fails."""

    book: _Book
    code: str
    not_found: Text
    ambiguous: Text

    def result(self, found: list[Data]) -> list[Data] | DeadEnd:
        """Return the elements that were found, unless they are too few or too many."""
        if len(found) == 1 or (found and self.code == EVERY_CODE):
            return found
        return dead_end(self.ambiguous if found else self.not_found)


@lru_cache(maxsize=1_000)
def _in_book(wanted: Code) -> _Lookup:
    is_own = wanted.book in OWN_BOOKS
    whole, paged = _OWN if is_own else _COMMON
    query = {"RegistryNumber": str(wanted.book)} | ({} if is_own else {"ListGroup": wanted.group})
    not_given = LinkPhrase.BOOK_NOT_GIVEN(book=wanted.book)
    return _Lookup(
        _Book(f"{wanted.group} {wanted.book}", is_own, whole, paged, query, not_given, wanted.book),
        wanted.code,
        not_found=LinkPhrase.NO_ELEMENT(book=wanted.book, code=wanted.code),
        ambiguous=LinkPhrase.SEVERAL_ELEMENTS(book=wanted.book, code=wanted.code),
    )


def _in_house(recipes: Registry, wanted: GisNumber | Premises) -> _Lookup:
    listed = next(each for each in recipes.coded_lists() if isinstance(wanted, each.finds))
    house, code = wanted.house, wanted.guid if isinstance(wanted, Premises) else wanted.number
    return _Lookup(
        _as_book(listed, house),
        code,
        not_found=listed.not_found(house, code, matches=0),
        ambiguous=listed.not_found(house, code, matches=2),
    )


def _as_book(listed: CachedList, house: str) -> _Book:
    return _Book(
        listed.name(house),
        is_own=True,
        whole_export=listed.export,
        paged_export=None,
        query=listed.query(house),
        not_given=listed.not_given(house),
    )


class BookCache:
    """The books as one unit of work sees them, for one organisation.

    If they are `optional`, GIS's denial of one pauses nothing, and is a dead end.
    """

    def __init__(self, uow: UnitOfWork, org: str, *, optional: bool = False) -> None:
        self._optional = optional
        self._uow = uow
        self._org = org
        self._elements: dict[str, dict[str, list[Data]]] = {}
        self._names: dict[str, BookNames | None] = {}

    def look_up(
        self, wanted: Code | GisNumber | Premises, since: Instant
    ) -> list[Data] | Awaited | DeadEnd:
        """Return the elements with a code, or the book to wait for, or why there are none.

        `since` is when the code was first asked for. Only a copy of the book that was ordered
        later can prove that the code does not exist.
        """
        recipes = self._uow.ports.recipes
        lookup = _in_book(wanted) if isinstance(wanted, Code) else _in_house(recipes, wanted)
        return self._look_up(lookup, since, not_before=0)

    def look_up_afresh(
        self, wanted: Code, since: Instant, not_found: Text
    ) -> list[Data] | Awaited | DeadEnd:
        """Look a code up in a copy of the book that is hardly older than `since`."""
        lookup = _in_book(wanted)._replace(not_found=not_found)
        return self._look_up(lookup, since, not_before=since - self._uow.ports.timing.grace)

    def _look_up(
        self, lookup: _Lookup, since: Instant, *, not_before: Instant
    ) -> list[Data] | Awaited | DeadEnd:
        copy = self._copy(lookup.book)
        found = self._find(copy, lookup) if copy else []
        if (
            copy
            and self._uow.now - copy.ordered_at < FRESH_SECONDS
            and self._is_ordered_since(copy, not_before)
            and (found or self._is_ordered_since(copy, since))
        ):
            return lookup.result(found)

        waits = self._refresh(lookup.book, since, has_fallback=bool(found))
        return waits or lookup.result(found)

    def names(
        self, number: int, since: Instant, group: str = BOOK_GROUPS[0], *, as_proof: bool = False
    ) -> BookNames | Awaited | DeadEnd:
        """Return a book's elements by name, from a copy that has the versions in force.

        To serve `as_proof` that a name is missing, the copy must have been ordered after `since`.
        """
        book, uow = _in_book(Code(number, EVERY_CODE, group)).book, self._uow
        not_before = uow.now - FRESH_SECONDS
        if as_proof or book.is_own:
            not_before = max(not_before, since - (0 if as_proof else uow.ports.timing.grace))
        copy = self._copy(book)
        names = self._names_in(copy, book) if copy else None
        if copy and names and self._is_ordered_since(copy, not_before):
            return names
        found = self._refresh(book, since, has_fallback=bool(names) and not as_proof) or names
        assert found, "there is something to wait for, unless the old copy serves"
        return found

    def awaited(self, awaited: Awaited) -> Export:
        """Return the export that is to bring an awaited book."""
        exports = self._uow.tx.exports
        stream = exports.latest(Purpose.BOOK, str(awaited.book), self._org, complete=False)
        return self._uow.export(str(stream))

    def house_list(
        self, listed: CachedList, house: str, since: Instant, not_before: Instant
    ) -> Export | Awaited | DeadEnd:
        """Return a fresh copy of a house's list that was ordered no earlier than `not_before`.

        A stale copy never serves, since numbers pass from one row to another.
        """
        book = _as_book(listed, house)
        copy = self._copy(book)
        if copy and self._is_ordered_since(copy, max(not_before, self._uow.now - FRESH_SECONDS)):
            return copy
        waits = self._refresh(book, since, has_fallback=False)
        assert waits, "there is nothing to fall back on"
        return waits

    def has_failed(self, listed: CachedList, house: str, since: Instant) -> bool:
        """Return whether the last order of a house's list has since ended in GIS's failure."""
        name, exports = self._name(_as_book(listed, house)), self._uow.tx.exports
        last = self._export(exports.latest(Purpose.BOOK, name, self._org, complete=False))
        return bool(last and last.ended and last.ended.transient and self._ended_since(last, since))

    def kept_rows(
        self, listed: CachedList, house: str, not_before: Instant = 0
    ) -> dict[str, Candidate] | None:
        """Return the rows of a house's list by id, if a copy that new is kept. It orders none."""
        copy = self._copy(_as_book(listed, house))
        if copy is None or not self._is_ordered_since(copy, not_before):
            return None
        return listed_in(row for page in copy.pages for row in self._uow.vault.rows(page))

    def kept_elements(self, number: int, group: str = BOOK_GROUPS[0]) -> list[Data]:
        """Return the elements of a book's last copy, if one is kept. It orders none."""
        copy = self._copy(_in_book(Code(number, EVERY_CODE, group)).book)
        return [row for page in copy.pages for row in self._uow.vault.rows(page)] if copy else []

    def _is_ordered_since(self, copy: Export, moment: Instant) -> bool:
        return is_since(self._uow, copy.id, copy.ordered_at, moment)

    def _ended_since(self, last: Export, moment: Instant) -> bool:
        return is_since(self._uow, last.id, last.changed_at, moment)

    def _name(self, book: _Book) -> str:
        return f"{book.title} at {self._uow.ports.stand}"

    def _copy(self, book: _Book) -> Export | None:
        """Return the last whole copy of the book, if its rows are still kept."""
        owner, exports = self._org if book.is_own else None, self._uow.tx.exports
        copy = self._export(exports.latest(Purpose.BOOK, self._name(book), owner, complete=True))
        return copy if copy and copy.state is State.ENDED and not _is_brief_in_vain(copy) else None

    def _refresh(
        self, book: _Book, since: Instant, *, has_fallback: bool
    ) -> Awaited | DeadEnd | None:
        """Order the book again, unless it is on its way or its last failure rules that out.

        Return None if GIS is failing and the caller's old copy is to serve.
        """
        uow, name = self._uow, self._name(book)
        last = self._export(uow.tx.exports.latest(Purpose.BOOK, name, self._org, complete=False))
        if last and last.ended is None:
            return None if has_fallback and last.failures else Awaited(book=name)

        whole, paged = book.whole_export, book.paged_export
        operation, not_before = last.ordered.operation if last else whole, 0.0
        # An export that an erasure has cut short says nothing about GIS.
        ended = last.ended if last and last.state is State.ENDED else None
        if last and last.ordered.optional and not self._optional:
            ended = None  # its denial would have been a pause, and no dead end
        if last and ended and (other := _other_export_of_premises(uow, last)):
            if has_fallback and self._ended_since(last, since):
                return None
            operation = other  # if it was denied too, its pause holds it back until a probe
        elif last and ended and ended.errors and self._ended_since(last, since):
            errors = uow.vault.errors(ended.errors)
            if Meaning.NEEDS_PAGING in meanings(errors) and paged and operation == whole:
                operation = paged
            elif has_fallback:  # an old copy is better than none
                return None
            elif ended.transient:
                not_before = uow.now + uow.ports.timing.recheck[0]
            else:
                return dead_end(book.not_given, *errors)

        query = book.query | ({"Page": "1"} if operation == paged else {})
        house = query.get(HOUSE, "")
        if operation == premises.BRIEF:
            query = {"HouseGuid": house}
        uow.ports.codec.layout(operation)  # schemas that lack it must not park a message
        stream = uow.ports.ids.guid()
        ref = uow.vault.put_query(stream, Content(query, {}))
        ordered = Ordered(
            self._org,
            operation,
            Purpose.BOOK,
            ref,
            name=name,
            not_before=not_before,
            house=house,
            optional=self._optional,
        )
        uow.change_export(stream, None, [ordered])
        return Awaited(book=name)

    def _export(self, stream: str | None) -> Export | None:
        return self._uow.export(stream) if stream else None

    def _find(self, copy: Export, lookup: _Lookup) -> list[Data]:
        if copy.id not in self._elements:
            by_code = self._elements[copy.id] = {EVERY_CODE: []}
            for element in self._in_force(copy, lookup.book):
                element.pop(NAME, None)  # it would be sent, and make a renaming look like a change
                by_code.setdefault(element["Code"], []).append(element)
                by_code[EVERY_CODE].append(element)
        return self._elements[copy.id].get(lookup.code, [])

    def _names_in(self, copy: Export, book: _Book) -> BookNames | None:
        """Return a copy's names, or None if it was stored without them."""
        if copy.id not in self._names:
            elements = self._in_force(copy, book)
            has_names = all(NAME in each for each in elements)
            self._names[copy.id] = BookNames(elements) if has_names else None
        return self._names[copy.id]

    def _in_force(self, copy: Export, book: _Book) -> list[Data]:
        """Return a copy's elements, with the versions and deletions of ours that it may lack."""
        uow, grace = self._uow, self._uow.ports.timing.grace
        copied = [row for page in copy.pages for row in uow.vault.rows(page)]
        if (recipe := uow.ports.recipes.keeper_of(book.number)) is None:
            return copied
        lags_to = -inf if predates_set_back(uow, copy.id) else copy.ordered_at - grace
        for row in list(uow.tx.records.select(Selection(self._org, recipe.operation))):
            if row.gis_id is None or (row.status is Status.ACCEPTED and row.since <= lags_to):
                continue
            with suppress(DamagedStreamError):  # `audit verify` reports it
                copied = _after_write(uow, uow.record(row.record), copied, lags_to)
        return copied


def _other_export_of_premises(uow: UnitOfWork, last: Export) -> str | None:
    """Return the export to try after one of a house's premises that was denied or did not serve."""
    if last.ordered.operation == premises.BRIEF:
        return None if last.is_complete and last.pages else premises.FULL
    if last.ordered.operation != premises.FULL or not (last.ended and last.ended.errors):
        return None
    is_denied = Meaning.HOUSE_DENIED in meanings(uow.vault.errors(last.ended.errors))
    return premises.BRIEF if is_denied else None


def _is_brief_in_vain(copy: Export) -> bool:
    """Return whether the brief export found nothing. That is no proof: it lacks private houses."""
    return copy.ordered.operation == premises.BRIEF and not copy.pages


def _after_write(uow: UnitOfWork, record: Record, copied: list[Data], since: Instant) -> list[Data]:
    """Return the elements as the record's last accepted item left them, if that came later."""
    item = record.accepted
    if not (item and record.was_written_after(since)) or record.erased:
        return copied
    ids = uow.vault.ids(record.ids)
    code, guid = ids.get(CODE_ID), ids.get(VERSION_ID, record.gis_id)
    kept = [each for each in copied if each["Code"] != code and each["GUID"] != item.target]
    is_deleted = uow.vault.validated(item.outgoing).identity.closed
    if is_deleted or not code:
        return kept
    # An item that only recovers the service does not name it.
    accepted = (each for each in reversed(record.items) if each.status is Status.ACCEPTED)
    names = [name_given_by(uow, each) for each in accepted]
    names += [each.get(NAME, "") for each in copied if each["Code"] == code]
    return [*kept, {"Code": code, "GUID": guid, NAME: next(filter(None, names), "")}]


def name_given_by(uow: UnitOfWork, item: Item) -> str:
    """Return the name that an item gives an element of an own book, or "" if it gives none."""
    recipe = uow.ports.recipes.get(item.submitted.operation)
    if recipe is None or not item.submitted.export or uow.vault.is_damaged(item):
        return ""
    return uow.vault.row(recipe, item.outgoing).label
