"""Asks GIS about many numbers in one export, and finds the answers again for a day.

A number may identify a person, so it is only in the export's query and rows, in the vault.
"""

from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple

from gisrelay.application.ports import Ports
from gisrelay.application.ports.work import Awaited
from gisrelay.application.recovery.clock_steps import is_since
from gisrelay.application.references.books import FRESH_SECONDS
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.catalogue import LinkPhrase
from gisrelay.domain.codes import ONE_ITEM_S_FAULT, Meaning, meanings
from gisrelay.domain.content import Content
from gisrelay.domain.directory.registered import REGISTRY_LOOKUP
from gisrelay.domain.errors import DamagedStreamError
from gisrelay.domain.export.events import Ordered, Purpose
from gisrelay.domain.export.state import Export
from gisrelay.domain.links import DeadEnd, dead_end
from gisrelay.domain.recipes.lookup import Lookup
from gisrelay.domain.values import Data, Instant

_ASKED = "asked"


def every_lookup(ports: Ports) -> list[Lookup]:
    """Return the registry's lookup, and those of the recipes' lists."""
    return [REGISTRY_LOOKUP, *(n for listed in ports.recipes.house_lists() for n in listed.lookups)]


class Answer(NamedTuple):
    """The elements that GIS gave for one number, and when it was asked."""

    elements: list[Data]
    ordered_at: Instant


class _Order(NamedTuple):
    """An export that is still taking numbers."""

    stream: str
    lookup: Lookup
    most: int
    not_before: Instant
    numbers: list[str]


class Lookups:
    """One organisation's lookups, in one unit of work. Call `order` before that ends."""

    def __init__(self, uow: UnitOfWork, org: str) -> None:
        self._uow = uow
        self._org = org
        self._orders: list[_Order] = []
        self._ordering: dict[tuple[str, str], Awaited] = {}
        self._asked: dict[str, dict[str, Export]] = {}
        self._answers: dict[str, dict[str, list[Data]]] = {}

    def find(
        self, lookup: Lookup, number: str, since: Instant, *, as_proof: bool = False
    ) -> Answer | Awaited | DeadEnd:
        """Return GIS's answer about a number, or what to wait for, or why GIS gives none.

        An answer that is to serve `as_proof` of absence must have been asked for after `since`.
        """
        uow, last = self._uow, self._last_asked(lookup).get(number)
        if last is None:
            return self._ask(lookup, number, lookup.most)
        if last.ended is None:
            return Awaited(book=last.ordered.name)
        if last.is_complete:
            not_before = max(uow.now - FRESH_SECONDS, since if as_proof else 0)
            if is_since(uow, last.id, last.ordered_at, not_before):
                return Answer(self._elements(last).get(number, []), last.ordered_at)
        elif is_since(uow, last.id, last.changed_at, since):
            return self._after_failure(lookup, number, last)
        return self._ask(lookup, number, lookup.most)

    def order(self) -> None:
        """Order the exports that `find` has promised."""
        uow = self._uow
        for stream, lookup, _, not_before, numbers in self._orders:
            ref = uow.vault.put_query(stream, Content(lookup.query(numbers), {_ASKED: numbers}))
            name = self._prefix(lookup) + stream
            ordered = Ordered(
                self._org, lookup.export, Purpose.BOOK, ref, name=name, not_before=not_before
            )
            uow.change_export(stream, None, [ordered])
        self._orders.clear()

    def _after_failure(
        self, lookup: Lookup, number: str, last: Export
    ) -> Answer | Awaited | DeadEnd:
        """Ask again later, or in halves, since GIS may refuse a whole query for one bad number."""
        uow, count = self._uow, len(self._numbers_of(last))
        assert last.ended, "it has failed"
        if last.ended.transient:
            return self._ask(lookup, number, count, uow.now + uow.ports.timing.recheck[0])
        errors = uow.vault.errors(last.ended.errors)
        if count > 1 and meanings(errors) & ONE_ITEM_S_FAULT:
            return self._ask(lookup, number, (count + 1) // 2)
        if Meaning.BAD_REFERENCE in meanings(errors):
            return Answer([], last.changed_at)
        return dead_end(LinkPhrase.LOOKUP_REFUSED(export=lookup.export), *errors)

    def _ask(self, lookup: Lookup, number: str, most: int, not_before: Instant = 0) -> Awaited:
        """Put the number into an export of at most that many, which is yet to be ordered."""
        if (asked := (lookup.title, number)) not in self._ordering:
            alike = (n for n in self._orders if n[1:4] == (lookup, most, not_before))
            if (order := next((n for n in alike if len(n.numbers) < most), None)) is None:
                # Schemas that lack the query must park this record, and not the export's message.
                self._uow.ports.codec.normalised(lookup.export, (), lookup.query([number]), "query")
                order = _Order(self._uow.ports.ids.guid(), lookup, most, not_before, [])
                self._orders.append(order)
            order.numbers.append(number)
            self._ordering[asked] = Awaited(book=self._prefix(lookup) + order.stream)
        return self._ordering[asked]

    def _prefix(self, lookup: Lookup) -> str:
        """Return how the names of a lookup's exports begin. Each wakes only its own records."""
        return f"{lookup.title} at {self._uow.ports.stand} #"

    def _last_asked(self, lookup: Lookup) -> dict[str, Export]:
        """Return the latest kept export that asked about each number."""
        if lookup.title not in self._asked:
            asked = self._asked[lookup.title] = {}
            for stream in self._uow.tx.exports.named(Purpose.BOOK, self._prefix(lookup), self._org):
                with suppress(DamagedStreamError):  # its numbers are asked about again
                    export = self._uow.export(stream)
                    asked.update(dict.fromkeys(self._numbers_of(export), export))
        return self._asked[lookup.title]

    def _numbers_of(self, export: Export) -> list[str]:
        numbers: list[str] = self._uow.vault.query(export.query).context[_ASKED]
        return numbers

    def _elements(self, export: Export) -> dict[str, list[Data]]:
        if export.id not in self._answers:
            by_code = self._answers[export.id] = defaultdict(list)
            for element in (row for page in export.pages for row in self._uow.vault.rows(page)):
                by_code[element["Code"]].append(element)
        return self._answers[export.id]
