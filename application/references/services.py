"""Follows a reference to one of the organisation's own services, to its present version."""

from gisrelay.application.claims import id_claim
from gisrelay.application.ports.work import Awaited
from gisrelay.application.references import parent_version
from gisrelay.application.references.books import BookCache
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.catalogue import CommonPhrase, LinkPhrase
from gisrelay.domain.links import CODE_ID, Code, DeadEnd, Link, dead_end
from gisrelay.domain.record.state import Record
from gisrelay.domain.values import Data, Instant


class ServiceFinder:
    """Finds services for one organisation, in one unit of work."""

    def __init__(self, uow: UnitOfWork, org: str, books: BookCache) -> None:
        self._uow = uow
        self._org = org
        self._books = books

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
        uow, found = self._uow, self._books.look_up(wanted, since)
        recipe = uow.ports.recipes.keeper_of(wanted.book)
        if not (recipe and child and isinstance(found, list)):
            return found
        for element in found:
            claim = id_claim(element["GUID"])
            stream = uow.tx.claims.rival(child.id, self._org, recipe.operation, claim)
            service = uow.record(stream) if stream else None
            if service and service.current and not parent_version.as_meant(uow, service, child):
                return Awaited(recipe.operation, uow.vault.text(service.key))
        return found
