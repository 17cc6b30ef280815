"""Replaces the references in a record or query with GIS's ids.

When a parent, a book or an upload is not there yet, the job sleeps until it is.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

from msgspec import structs

from gisrelay.application import projections
from gisrelay.application.intake import conflicts, validation
from gisrelay.application.ports.gateway import Measure
from gisrelay.application.ports.work import Awaited
from gisrelay.application.references import circles, file_uploads, service_lines, subject
from gisrelay.application.references.books import BookCache
from gisrelay.application.references.listings import Listings
from gisrelay.application.references.lookups import Answer, Lookups
from gisrelay.application.references.numbers import NumberFinder
from gisrelay.application.references.parents import ParentFinder
from gisrelay.application.references.patience import TooEarlyToRefuseError
from gisrelay.application.references.services import FoundByName, ServiceFinder
from gisrelay.application.references.unique_numbers import UniqueNumberFinder
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain import links
from gisrelay.domain.catalogue import LinkPhrase
from gisrelay.domain.content import Content
from gisrelay.domain.directory import registered
from gisrelay.domain.errors import InvalidRecordError
from gisrelay.domain.export import events as export_events
from gisrelay.domain.export.state import Export
from gisrelay.domain.intake.rivals import text_to_store
from gisrelay.domain.links import DeadEnd, Link, Registered, dead_end
from gisrelay.domain.numbered import NON_RESIDENTIAL, FoundRow
from gisrelay.domain.record import decisions
from gisrelay.domain.record.events import Basis, Event, Linked
from gisrelay.domain.record.state import Item, Record
from gisrelay.domain.values import Instant


def _is_a_flat(link: Link) -> bool:
    wanted = link.numbered or link.unique
    return wanted is not None and wanted.way is links.Way.FLAT


class Linker:
    """Follows the references of one organisation's records and queries, in one unit of work.

    Use it in a `with` block. As that ends, the numbers that were met are looked up together.
    `records` are those that are about to be linked, so that their parents can be read together.
    """

    def __init__(self, uow: UnitOfWork, org: str, records: Sequence[str] = ()) -> None:
        self._uow = uow
        self._org = org
        self._book_cache = BookCache(uow, org)
        self._parents = ParentFinder(uow, org, records)
        self._lookups = Lookups(uow, org)
        listings = Listings(uow, org, self._book_cache)
        self._numbers = NumberFinder(uow, org, listings)
        self._unique_numbers = UniqueNumberFinder(uow, org, listings, self._lookups)
        self._services = ServiceFinder(uow, org, self._book_cache)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if error is None:
            self._lookups.order()

    def link_record(self, record: Record) -> None:
        """Give the current item its final content, or reject it, or put its job to sleep."""
        uow, item = self._uow, record.shown
        written = subject.as_accepted(uow, record, uow.vault.content(item.content))
        written = subject.with_its_owner(uow, record, written)
        try:
            book = self._missing_book(written, item.submitted_at)
            content = book or self.follow(written, item.submitted_at, record)
        except TooEarlyToRefuseError as early:
            if job := projections.project_job(record, uow.vault, uow.ports.timing):
                uow.tx.work.put(job._replace(due_at=early.until))
            return
        if isinstance(content, Awaited):
            circle = circles.closed_by(uow, record, content)
            if (giving_way := circles.wait_for_a_child(uow, circle)) or not circle:
                uow.tx.work.sleep(record.id, content)
                if giving_way:  # it looks again, and passes over the child that waits for it
                    uow.tx.work.wake(record.org, giving_way)
                return
            # A key that the record does not hold itself would outlive its owner's erasure.
            operation, key = str(content.operation), str(content.key)
            has_key = any(link.refers_to(operation, key) for link in written.links)
            cause = LinkPhrase.CIRCLE(key=key) if has_key else LinkPhrase.CIRCLE_BY_NUMBER()
            content = dead_end(cause)
        outcome = content if isinstance(content, DeadEnd) else self._linked(record, content)
        if isinstance(outcome, DeadEnd):
            errors = uow.vault.put_dead_end(record.id, outcome)
            outcome = decisions.on_unusable(item, Basis.REFERENCE, errors)
        uow.change_record(record.id, record, [outcome])

    def link_export(self, export: Export) -> None:
        """Give an export its final query, or end it with an error, or put its job to sleep."""
        uow = self._uow
        query = self.follow(uow.vault.query(export.query), export.ordered_at)
        if isinstance(query, Awaited):
            uow.tx.work.sleep(export.id, query)
        elif isinstance(query, DeadEnd):
            ended = export_events.Ended(uow.vault.put_dead_end(export.id, query))
            uow.change_export(export.id, export, [ended])
        else:
            linked = export_events.Linked(uow.vault.put_query(export.id, query))
            uow.change_export(export.id, export, [linked])

    def _missing_book(self, content: Content, since: Instant) -> Awaited | None:
        """Return a book to wait for before the content's parents are loaded, which costs more.

        Any other kind of reference may have more to order, and a parent that nobody has submitted
        is the wait that an operator must see.
        """
        codes = [link.code for link in content.links if link.code]
        parents = [n.parent for n in content.links if n.parent and not n.is_element]
        if not (codes and parents) or len(codes) + len(parents) < len(content.links):
            return None
        found = [self._book_cache.look_up(code, since) for code in codes]
        book = next((each for each in found if isinstance(each, Awaited)), None)
        is_refused = any(isinstance(each, DeadEnd) for each in found)
        return book if book and not is_refused and self._parents.are_submitted(parents) else None

    def _linked(self, record: Record, content: Content) -> Event | DeadEnd:
        """Validate the content again, now that it has real ids, and return the event to record."""
        uow, item = self._uow, record.shown
        recipe = uow.ports.recipes.recipe_or_default(item.submitted)
        try:
            subject.refuse_another_owner(uow, record, content)
            checked = recipe.checked(content)
            known = self._known_measure(item, checked)
            validated = validation.validate_content(
                uow.ports, record.operation, recipe, checked, known
            )
            conflicts.refuse_rivals(uow, record.org, record.operation, record, validated.identity)
        except InvalidRecordError as error:
            return dead_end(text_to_store(error))
        if checked is not content:  # a recipe may build new content that lacks these three
            kept = replace(
                checked, adopt=content.adopt, cleared=content.cleared, pulled=content.pulled
            )
            validated = structs.replace(validated, content=kept)
        return Linked(item.number, uow.vault.put_validated(record.id, validated))

    def _known_measure(self, item: Item, linked: Content) -> Measure | None:
        """Return the measure that intake took, unless linking may have broken the schema."""
        stored = self._uow.vault.validated(item.content)
        was = stored.content
        if not stored.size_bytes or was.element != linked.element:  # an adoption is not measured
            return None
        # Intake passes a stand-in in any field, so the field must be one that takes a GUID.
        fields = self._uow.ports.codec.guid_fields(
            item.submitted.sent_as or item.submitted.operation
        )
        if links.only_gained_guids([was.data, was.context], [linked.data, linked.context], fields):
            return Measure(stored.size_bytes, stored.lines)
        return None

    def follow(
        self, content: Content, since: Instant, own: Record | None = None
    ) -> Content | Awaited | DeadEnd:
        """Return the content with ids for its references, or what to wait for, or why it fails.

        `own` is the record that the content belongs to. A query has none, nor has a record
        that is only compared.
        """
        found: dict[str, Any] = {}
        waits: list[Awaited] = []
        houses: set[str] = set()
        uploads = iter(own.shown.submitted.files if own else ())
        # Go on past a wait, so that every book is ordered at once. Flats alone come last and wait:
        # GIS may show a supplier the house only once it has the contract that the record stands on.
        for link in sorted(content.links, key=_is_a_flat):
            if _is_a_flat(link) and any(each.key for each in waits):
                break
            if link.file:  # content that is only compared uploads nothing
                target: Any = link.stand_in
                if own:
                    target = file_uploads.want(self._uow, next(uploads), own.shown.number)
            else:
                target = self._target(link, since, own, houses)
            if isinstance(target, DeadEnd):
                return target
            if isinstance(target, Awaited):
                waits.append(target)
            found[link.stand_in] = target
        if waits:
            return min(waits, key=lambda awaited: awaited.key is None)

        filled = self._filled(content, found)
        if isinstance(filled, DeadEnd):
            return filled
        # An export of the wrong house would not show the record, which would then go twice.
        if houses and content.house not in {"", *houses} and content.house not in str(filled.data):
            return dead_end(LinkPhrase.OTHER_HOUSE(house=content.house, other=min(houses)))
        return filled

    def _filled(self, content: Content, found: dict[str, Any]) -> Content | DeadEnd:
        """Return the content with what was `found` for each stand-in, where that belongs."""
        books, fields, offices = {}, {}, set()
        for link in content.links:
            match found[link.stand_in]:
                case FoundByName(book, element):
                    found[link.stand_in] = [element]
                    if link.named and link.named.book == links.ANY_BOOK:
                        books[link.stand_in] = book
                case FoundRow(gis_id, kind, field):
                    found[link.stand_in] = gis_id
                    if field:
                        fields[link.stand_in] = field
                    if kind == NON_RESIDENTIAL:
                        offices.add(link.stand_in)
        for listed in self._uow.ports.recipes.house_lists() if offices else ():
            content = listed.in_offices(content, offices)
        data = service_lines.placed(self._uow.ports, content, books) if books else content.data
        if isinstance(data, DeadEnd):
            return data
        data = links.filled(links.moved(data, fields) if fields else data, found)
        return replace(content, data=data, context=links.filled(content.context, found), links=())

    def _target(self, link: Link, since: Instant, own: Record | None, houses: set[str]) -> object:
        """Return what any reference but a file means, or what to wait for, or why it fails."""
        if link.parent and link.is_element:
            return self._services.by_key(link, since, own)
        if link.parent:
            return self._parents.find(link, link.parent, own, houses)
        if link.numbered:
            return self._numbers.find(link.numbered, since, own)
        if link.meter:
            listed = self._book_cache.look_up(link.meter, since)
            return listed[0]["GUID"] if isinstance(listed, list) else listed
        if link.unique:
            return self._unique_numbers.find(link, since, own)
        if link.org:
            return self._registered(link.org, since)
        if link.named:
            return self._services.by_name(link.named, since, own)
        assert link.code, "no other kind of link is left"
        return self._services.by_code(link.code, since, own)

    def _registered(self, wanted: Registered, since: Instant) -> str | Awaited | DeadEnd:
        """Return an organisation's id. Only a new answer of the registry can refuse it."""
        number = registered.asked(wanted)
        for as_proof in (False, True):
            answer = self._lookups.find(
                registered.REGISTRY_LOOKUP, number, since, as_proof=as_proof
            )
            if not isinstance(answer, Answer):
                return answer
            if isinstance(found := registered.chosen(wanted, answer.elements), str):
                break
        return found
