"""Follows a reference to a book's element, such as one of our services, to its present version."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from gisrelay.application.claims import id_claim
from gisrelay.application.ports.read_models import Selection
from gisrelay.application.ports.work import Awaited
from gisrelay.application.references import parent_version
from gisrelay.application.references.books import BookCache, name_given_by
from gisrelay.application.references.patience import wait_for_the_rest
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain import book_names
from gisrelay.domain.book_names import BookNames, name_key
from gisrelay.domain.catalogue import CommonPhrase, LinkPhrase
from gisrelay.domain.errors import DamagedStreamError
from gisrelay.domain.links import CODE_ID, Code, DeadEnd, ElementName, Link, dead_end
from gisrelay.domain.record.events import Status
from gisrelay.domain.record.state import Record
from gisrelay.domain.values import Data, Instant


class FoundByName(NamedTuple):
    """The `Code` and `GUID` of an element that was found by its name, and the book that has it."""

    book: int
    element: Data


class ServiceFinder:
    """Finds services for one organisation, in one unit of work."""

    def __init__(self, uow: UnitOfWork, org: str, books: BookCache) -> None:
        self._uow = uow
        self._org = org
        self._books = books
        self._names: dict[object, BookNames | Awaited | DeadEnd] = {}
        self._asking: dict[int, dict[str, list[Record]]] = {}

    def by_key(
        self, link: Link, since: Instant, child: Record | None
    ) -> list[Data] | Awaited | DeadEnd:
        """Return the element that a `{"ref": KEY}` means, or what to wait for, or why it fails.

        The record gives the code, and a fresh book the GUID, since staff may have made a version.
        """
        uow, wanted = self._uow, link.parent
        assert wanted, "the link is to a record"
        stream = uow.tx.records.find(self._org, wanted.operation, wanted.key)
        service = parent_version.as_meant(uow, uow.record(stream), child) if stream else None
        if service is None or service.accepted is None:
            return Awaited(wanted.operation, wanted.key)
        recipe, code = (
            uow.ports.recipes.get(wanted.operation),
            uow.vault.ids(service.ids).get(CODE_ID),
        )
        if not (recipe and recipe.own_book and code):
            cause = LinkPhrase.NO_SUCH_ID(key=wanted.key, id=CODE_ID)
            return dead_end(CommonPhrase.AT_FIELD(field=link.place, cause=cause))
        deleted = LinkPhrase.SERVICE_DELETED(key=wanted.key)
        found = self._books.look_up_afresh(
            Code(recipe.own_book, code),
            since,
            CommonPhrase.AT_FIELD(field=link.place, cause=deleted),
        )
        if child is None and isinstance(found, DeadEnd):  # an old bill can still be compared
            return [{"Code": code, "GUID": str(service.gis_id)}]
        return found

    def by_code(
        self, wanted: Code, since: Instant, child: Record | None
    ) -> list[Data] | Awaited | DeadEnd:
        """Return a book's elements, but wait for any earlier change of ours to one of them."""
        found = self._books.look_up(wanted, since)
        if isinstance(found, list):
            return self._changing(wanted.book, found, child) or found
        return found

    def by_name(
        self, wanted: ElementName, since: Instant, child: Record | None
    ) -> FoundByName | Awaited | DeadEnd:
        """Return the one element with the name, or what to wait for, or why there is none.

        Raises `TooEarlyToRefuseError` while a service of ours with that name may yet be submitted.
        """
        recipes, key = self._uow.ports.recipes, name_key(wanted.name)
        biller = None if wanted.book else recipes.with_service_lines()
        numbers = list(biller.service_lines) if biller else [wanted.book]
        ours = [each for number in numbers for each in self._asking_for(number, key)]
        if coming := next((each for each in ours if self._is_coming(each, key, child)), None):
            return self._uow.awaiting(coming)

        for as_proof in (False, True):
            books = self._names_in(numbers, wanted.group, since, as_proof=as_proof)
            if isinstance(books, Awaited | DeadEnd):
                return books
            if len(found := book_names.matching(key, books)) == 1:
                book, element = found[0]
                coded = {"Code": element["Code"], "GUID": element["GUID"]}
                return self._changing(book, [coded], child) or FoundByName(book, coded)
        if not found and any(map(recipes.keeper_of, numbers)):
            if rejected := next((n for n in ours if n.latest.status is Status.REJECTED), None):
                return self._uow.awaiting(rejected)  # it may yet be mended
            wait_for_the_rest(self._uow, child)
        assert isinstance(books, dict), "anything else has been returned"
        return book_names.refusal(wanted.name, books)

    def _names_in(
        self, numbers: Sequence[int], group: str, since: Instant, *, as_proof: bool
    ) -> dict[int, BookNames] | Awaited | DeadEnd:
        """Return the names of all those books. Those that are lacking are ordered together."""
        copies = {}
        for number in numbers:
            if (asked := (number, group, since, as_proof)) not in self._names:
                self._names[asked] = self._books.names(number, since, group, as_proof=as_proof)
            copies[number] = self._names[asked]
        names = {number: each for number, each in copies.items() if isinstance(each, BookNames)}
        return next((n for n in copies.values() if not isinstance(n, BookNames)), names)

    def _asking_for(self, book: int, key: str) -> list[Record]:
        """Return our unsettled or rejected records that would give an element that name."""
        uow = self._uow
        if book not in self._asking:
            by_key = self._asking[book] = defaultdict(list)
            recipe = uow.ports.recipes.keeper_of(book)
            rows = uow.tx.records.select(Selection(self._org, recipe.operation)) if recipe else ()
            for row in [each for each in rows if each.status is not Status.ACCEPTED]:
                with suppress(DamagedStreamError):  # `audit verify` reports it
                    record = uow.record(row.record)
                    for item in record.unsettled or [record.latest]:
                        by_key[name_key(name_given_by(uow, item))].append(record)
        return self._asking[book].get(key, [])

    def _is_coming(self, service: Record, key: str, child: Record | None) -> bool:
        """Return whether a record is on its way to give a service a name that it lacks so far."""
        if not service.current or (child and child.id == service.id):
            return False
        had = name_given_by(self._uow, service.accepted) if service.accepted else ""
        return name_key(had) != key

    def _changing(self, book: int, found: Iterable[Data], child: Record | None) -> Awaited | None:
        """Return a record of ours that changes one of the elements, and came before the child."""
        uow, recipe = self._uow, self._uow.ports.recipes.keeper_of(book)
        if not (recipe and child):
            return None
        for element in found:
            claim = id_claim(element["GUID"])
            stream = uow.tx.claims.rival(child.id, self._org, recipe.operation, claim)
            service = uow.record(stream) if stream else None
            if service and service.current and not parent_version.as_meant(uow, service, child):
                return self._uow.awaiting(service)
        return None
