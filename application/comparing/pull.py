"""Turns what GIS holds of one house and month into records that need no import."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Protocol

from gisrelay.application.claims import bearer_claim, key_claim
from gisrelay.application.comparing import drift, orders, surveys
from gisrelay.application.comparing.diff import Gap
from gisrelay.application.comparing.pulled_content import PulledContent, PulledContents
from gisrelay.application.comparing.surveys import NotReadYet, Surveyor, UnreadableError
from gisrelay.application.intake import validation
from gisrelay.application.ports.work import Awaited
from gisrelay.application.references.books import BookCache
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.book_names import BookNames
from gisrelay.domain.catalogue import PullPhrase, Text
from gisrelay.domain.errors import DamagedStreamError, InvalidRecordError
from gisrelay.domain.links import Way
from gisrelay.domain.matching import trust
from gisrelay.domain.matching.facts import WholeExport
from gisrelay.domain.recipes.default_recipe import Part
from gisrelay.domain.recipes.house_list import HouseList
from gisrelay.domain.recipes.pulling import Surroundings
from gisrelay.domain.recipes.recipe import Recipe
from gisrelay.domain.recipes.rows import ExportIndex, Row
from gisrelay.domain.record.state import Record
from gisrelay.domain.values import Data, Instant, checked_key

_RECIPE_ERRORS = (LookupError, TypeError, AttributeError, ValueError, ArithmeticError)


class Names(Protocol):
    """The keys and rows that a run has given out so far."""

    def claim(self, name: str) -> bool:
        """Take a name, and return whether it was free."""


@dataclass(slots=True)
class PulledHouse:
    """A house's records, what could not be pulled, and notes on what a record leaves out."""

    records: list[Data] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    notes: list[Gap] = field(default_factory=list)


class Puller:
    """Makes the records of one run, a house at a time. No row or key comes twice."""

    def __init__(self, surveyor: Surveyor, recipe: Recipe, period: str, names: Names) -> None:
        self._surveyor = surveyor
        self._org = surveyor.org
        self._recipe = recipe
        self._period = period
        self._names = names
        self._contents = PulledContents(recipe)
        self._books_since: Instant | None = None

    def pull(self, uow: UnitOfWork, house: str) -> PulledHouse:
        """Return a house's records. Raises `NotReadYet` until it can, or `UnreadableError`."""
        recipe, period = self._recipe, self._period
        export = self._surveyor.survey(uow, recipe, house, period)
        result = PulledHouse(gaps=[Gap(n, house, period) for n in self._lacks(uow, recipe, house)])
        around = Surroundings(
            house, period, lambda way: self._listed(uow, way, house), partial(self._book, uow)
        )
        rows = surveys.records_among(recipe, export.rows, house, period)
        made = [(row, self._content(uow, row, around)) for row in sorted(rows, key=_in_order)]

        # Everything has been read, so the attempt is not repeated, and may give out names.
        for row, content in made:
            if not self._names.claim(f"row {row.gis_id or row.natural_key}"):
                continue  # it lies in several houses
            if isinstance(content, Text):
                result.gaps.append(Gap(content, house, period))
                continue
            key = self._key(uow, row, content.keys, export.rows)
            result.records.append({"org": self._org, "key": key} | content.record)
            if content.left_out:
                note = PullPhrase.LEFT_OUT(fields=", ".join(content.left_out))
                result.notes.append(Gap(note, house, period, key))
        return result

    def _content(self, uow: UnitOfWork, row: Row, around: Surroundings) -> PulledContent | Text:
        """Return the row as a record with no key yet, or the reason why it makes none."""
        if row.draft:  # only an import issues it, so it cannot be adopted
            return PullPhrase.DRAFT(row=_named(row))
        try:
            record = self._recipe.as_record(row, around)
            return self._contents.of(uow.ports, around.house, row, record)
        except InvalidRecordError as error:
            return PullPhrase.NO_RECORD(row=_named(row), cause=error.text)
        except _RECIPE_ERRORS as error:
            return PullPhrase.NO_RECORD(row=_named(row), cause=repr(error)[:200])

    def _listed(self, uow: UnitOfWork, way: Way, house: str) -> tuple[HouseList, ExportIndex]:
        """Return a house's flats, accounts or meters. If GIS refuses them, records keep GUIDs."""
        listed = uow.ports.recipes.list_for(way)
        if recipe := uow.ports.recipes.get(listed.operation):
            with suppress(UnreadableError):
                return listed, self._surveyor.survey(uow, recipe, house).rows
        return listed, ExportIndex([])

    def _book(self, uow: UnitOfWork, book: int) -> BookNames | None:
        """Return a book's names. If GIS does not give them, records keep codes and GUIDs."""
        self._books_since = self._books_since or uow.now
        books = BookCache(uow, self._org, optional=True)
        found = books.names(book, self._books_since)
        if isinstance(found, Awaited) and not (export := books.awaited(found)).is_routine:
            raise NotReadYet([export.id])
        return found if isinstance(found, BookNames) else None

    def _key(self, uow: UnitOfWork, row: Row, wanted: Sequence[str], rows: ExportIndex) -> str:
        """Return the key that owns the row or is about to, or else the first one that is free."""
        operation = self._recipe.operation
        for stream in self._owners(uow, row, rows):
            if (held := uow.tx.records.get(stream)) and self._names.claim(f"key {held.key}"):
                return held.key
        last_resort = row.gis_id or validation.token(row.natural_key)
        keys = [*filter(_is_a_key, wanted), last_resort]
        keys += (f"{last_resort} {n}" for n in range(2, 100))
        free = (key for key in keys if not uow.tx.records.find(self._org, operation, key))
        return next(key for key in free if self._names.claim(f"key {key}"))

    def _owners(self, uow: UnitOfWork, row: Row, rows: ExportIndex) -> Iterator[str]:
        """Yield the record that has the row, then any that goes by its natural key and has none."""
        if owner := drift.owner_of(uow, self._org, self._recipe, row):
            yield owner
        claims = (key_claim, bearer_claim) if row.natural_key else ()
        for claim in (spelled(str(row.natural_key)) for spelled in claims):
            stream = uow.tx.claims.rival("", self._org, self._recipe.operation, claim)
            if stream and (record := _undamaged(uow, stream)) and self._is_rowless(record, rows):
                yield stream

    def _is_rowless(self, record: Record, rows: ExportIndex) -> bool:
        """Return whether a record has no row, or GIS has ended it, as in correcting a bill."""
        if record.live_id is None:
            return True
        own = rows.by_id(record.live_id)
        return bool(own and own.closed and record.drift) and not self._recipe.reopens

    def _lacks(self, uow: UnitOfWork, recipe: Recipe, house: str) -> Iterator[Text]:
        """Name each export, a parent's too, that lacks rows which GIS is known to hold."""
        if parent := recipe.surveyed_through and uow.ports.recipes.get(recipe.surveyed_through):
            yield from self._lacks(uow, parent, house)
        period = self._period if recipe.by_month else ""
        export = self._surveyor.survey(uow, recipe, house, period)
        missing = dict(self._missing(uow, recipe, house, period, export))
        queries = orders.queries_for(recipe, (part for part, _ in missing.values()), wide=True)
        wider = self._surveyor.read(uow, recipe, house, queries).rows
        # A row that the wider query shows in other premises has moved, which excuses the export.
        moved = [
            n for n in wider if n.gis_id in missing and n.places != missing[n.gis_id][1].places
        ]
        if count := len(missing) - len(moved):
            yield PullPhrase.INCOMPLETE(export=recipe.export, rows=count)

    def _missing(
        self, uow: UnitOfWork, recipe: Recipe, house: str, period: str, export: WholeExport
    ) -> Iterator[tuple[str, tuple[Part, Row]]]:
        """Yield the id of each row that the export should show and does not, with our version."""
        known = uow.tx.records.ids_in_house(self._org, recipe.operation, house)
        absent = [stream for stream, gis_id in known if not export.rows.shows(gis_id)]
        for record in filter(None, (_undamaged(uow, stream) for stream in absent)):
            item = record.accepted
            if item is None or item.house != house or record.erased or uow.vault.is_damaged(item):
                continue
            sent = uow.vault.validated(item.outgoing)
            # A row that names no month, as an answer about debts, may be in another's export.
            is_covered = recipe.period(sent.content) == period and item.submitted.export
            if is_covered and trust.is_missing(
                trust.KnownRow(record, sent.identity.closed), export
            ):
                part = Part(uow.vault.content(item.content), record.gis_id)
                yield str(record.gis_id), (part, uow.vault.row(recipe, item.outgoing))


def _undamaged(uow: UnitOfWork, stream: str) -> Record | None:
    with suppress(DamagedStreamError):  # `audit verify` reports it
        return uow.record(stream)
    return None


def _is_a_key(text: str) -> bool:
    with suppress(InvalidRecordError):
        return bool(checked_key(text))
    return False


def _in_order(row: Row) -> tuple[int, str, str, str]:
    """Sort 9 before 10. The order also decides which of two rows gets a key that both want."""
    return len(row.label), row.label, row.natural_key or "", row.gis_id or ""


def _named(row: Row) -> str:
    return " ".join(filter(None, [row.label or row.natural_key, row.gis_id and f"({row.gis_id})"]))
