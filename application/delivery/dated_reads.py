"""Reads many records' snapshots or read-backs by one export of their organisation's days.

The records sleep while that export is read, and get no event before it is whole and trusted. If it
never is, they are read one by one. `domain.matching.by_date` says when it is worth ordering, and
`dated_pages` keeps its pages.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from functools import partial

from gisrelay.application.comparing import orders
from gisrelay.application.delivery import apply_export, batching, dated_pages, export_pages
from gisrelay.application.delivery.dated_pages import Terms
from gisrelay.application.delivery.trust import TrustedExport, latest_accepted
from gisrelay.application.parking import ParkableJob
from gisrelay.application.ports.work import Awaited, Job
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain import days
from gisrelay.domain.errors import DamagedStreamError
from gisrelay.domain.export import series
from gisrelay.domain.export.events import Ordered, Purpose
from gisrelay.domain.export.state import Export, State
from gisrelay.domain.matching import by_date as rules
from gisrelay.domain.matching import trust
from gisrelay.domain.matching.by_date import MARGIN, Candidate, Choice, Span
from gisrelay.domain.matching.facts import WholeExport
from gisrelay.domain.recipes.by_date import ByDate
from gisrelay.domain.recipes.default_recipe import Part
from gisrelay.domain.recipes.recipe import Recipe
from gisrelay.domain.recipes.rows import ExportIndex
from gisrelay.domain.record.events import ReadFailed, ReadOrdered
from gisrelay.domain.record.state import Record
from gisrelay.domain.timing import DAY_SECONDS, HOUR_SECONDS
from gisrelay.domain.values import Instant, Stage, batched

MAX_MEMBERS = 20_000
"""How many records one reading serves. More are read in turns."""

_RECORDS_PER_STEP = 1_000
_MAX_TRIES = 3
_WORTH_A_TRIAL = 30  # below this cost, records do not wait for the export to be tested
_MOST_PRICE_OF_A_RECORD = 3
_MESSAGES_OF_A_PILOT = 3


def take_up(uow: UnitOfWork, job: Job) -> bool:
    """Serve a record's job by date, or put it to sleep. False if it needs an export of its own."""
    if job.needs not in (Stage.READ, Stage.CHECK) or batching.is_paused(uow, job.scope):
        return False
    recipe = uow.ports.recipes.get(job.own_operation)
    if not (recipe and (by_date := orders.by_date_of(uow, recipe))):
        return False
    return _DatedRead(uow, job, recipe, by_date).take_up()


class _DatedRead:
    """An organisation's reading by date for one recipe and stage, as one due job finds it."""

    def __init__(self, uow: UnitOfWork, job: Job, recipe: Recipe, by_date: ByDate) -> None:
        self._uow = uow
        self._job = job
        self._recipe = recipe
        self._by_date = by_date
        self._today = _day_at(uow.now)
        self._name = orders.dated_name(uow, recipe, str(job.needs))
        self._last = orders.latest(uow, Purpose.BY_DATE, self._name, job.scope.org)

    def take_up(self) -> bool:
        uow, last, record = self._uow, self._last, self._uow.record(self._job.subject)
        if self._first_day(record) is None:
            return False
        if last and not last.ended:
            self._sleep(self._due())
            return True
        if last and last.is_complete and last.state is not State.DROPPED:
            terms = dated_pages.terms_of(uow, last)
            # Any member that still waits goes first, since the next reading replaces this one.
            if waiting := self._waiting(terms):
                self._serve(last, waiting)
                return True
        if last and uow.now < _next_try_at(last, uow.now):
            return False
        choice = self._choose()
        return choice is not None and record.id in self._order(choice)

    def _due(self) -> Sequence[str]:
        uow, prefix = self._uow, f"{self._recipe.operation} "
        return uow.tx.due_jobs.in_any_house(self._job, prefix, uow.now, MAX_MEMBERS)

    def _records(self, streams: Sequence[str]) -> Iterator[Record]:
        for some in batched(streams, _RECORDS_PER_STEP):
            self._uow.prefetch(some, to_change=False)
            for stream in some:
                with suppress(DamagedStreamError):  # its own job will be parked
                    yield self._uow.record(stream)
            self._uow.vault.clear_cache()

    def _first_day(self, record: Record) -> date | None:
        """Return the day to read the record from, or None if it needs an export of its own."""
        item, reads = record.shown, record.shown.reads
        is_begun = item.awaited_read or reads.is_wide or reads.witness or reads.failures
        if is_begun or reads.misses or self._uow.vault.is_damaged(item):
            return None
        stored = self._uow.vault.validated(item.content)
        # Pages are sifted by the stored likeness, and that of format 1 lacks the account.
        if stored.identity.likeness != self._uow.vault.row(self._recipe, item.content).likeness:
            return None
        own_day = self._by_date.day(stored.content)
        return rules.first_day(own_day, _day_at(item.submitted_at), self._today)

    def _choose(self) -> Choice | None:
        due, density = (
            self._due(),
            orders.rows_per_query(self._uow, self._recipe, self._job.scope.org),
        )
        if len(due) * _MOST_PRICE_OF_A_RECORD < rules.cost(1, density):
            return None
        candidates = [
            Candidate(record.id, record.version, first, self._prices(record))
            for record in self._records(due)
            if (first := self._first_day(record))
        ]
        queries, last = self._by_date.queries, self._today + MARGIN
        return rules.choose(candidates, lambda day: rules.cost(len(queries(day, last)), density))

    def _prices(self, record: Record) -> dict[str, int]:
        recipe, parts = self._recipe, [Part(self._uow.vault.content(record.shown.content))]
        wider = recipe.wider_query(parts) if self._job.needs is Stage.READ else None
        queries = filter(None, [recipe.query(parts), wider])
        return {repr(query): self._by_date.price(query) for query in queries}

    def _order(self, choice: Choice) -> Sequence[str]:
        """Order the reading, and return the records that now sleep until it ends.

        Until such a reading has listed a row of ours, it needs a witness. If there is none, one
        record goes ahead as a pilot, by exports of its own, and the reading waits for that.
        """
        uow, timing, last = self._uow, self._uow.ports.timing, self._last
        members = {each.record: each.version for each in choice.members}
        is_proven = bool(last and last.is_complete)
        witness, spans = (None, []) if is_proven else self._witness()
        not_before: Instant = 0
        if witness and witness.accepted:
            not_before = timing.shown_by(min(witness.accepted.changed_at, uow.now))
        if not (is_proven or witness) or not_before > uow.now:
            if choice.price < _WORTH_A_TRIAL:
                return []
            if not witness and self._job.needs is Stage.READ:
                members.pop(self._job.subject if self._job.subject in members else min(members))
                not_before = timing.shown_by(uow.now + _MESSAGES_OF_A_PILOT * sum(timing.poll[:2]))

        span = Span(choice.first, _day_at(max(uow.now, not_before)) + MARGIN)
        queries = [q for each in rules.merged([span, *spans]) for q in self._by_date.queries(*each)]
        most_rows = rules.most_rows(choice.price)
        page = self._by_date.page_of(most_rows + 1)  # one page shows that there are too many
        content = series.of([query | page for query in queries], most_rows)
        terms = Terms(
            self._recipe.operation, members, span, witness.id if witness else None, is_proven
        )
        stream = uow.ports.ids.guid()
        ordered = Ordered(
            self._job.scope.org,
            self._by_date.export,
            Purpose.BY_DATE,
            uow.vault.put_query(
                stream, replace(content, context=content.context | terms.as_context())
            ),
            name=self._name,
            not_before=not_before,
            optional=True,
            earlier_tries=_failures_in_a_row(last) % _MAX_TRIES if last else 0,
        )
        if last:
            export_pages.drop(uow, last)
        uow.change_export(stream, None, [ordered])
        self._sleep(list(members))
        return list(members)

    def _witness(self) -> tuple[Record | None, list[Span]]:
        """Return a record that we sent and GIS holds, with the days that it may be listed on."""
        uow = self._uow
        latest = latest_accepted(uow, uow.record(self._job.subject))
        witness = trust.choose_witness(latest)
        own_day = witness and dated_pages.accepted_day(uow, self._recipe, witness)
        if not (witness and witness.accepted and own_day):
            return None, []
        sent, accepted = map(_day_at, (witness.accepted.submitted_at, witness.accepted.changed_at))
        placed = Span(min(sent, accepted) - MARGIN, accepted + MARGIN)
        return witness, [Span(own_day, own_day), placed]

    def _sleep(self, streams: Sequence[str]) -> None:
        self._uow.tx.work.prefetch(streams)
        for stream in streams:
            self._uow.tx.work.sleep(stream, Awaited(reading=self._name))

    def _waiting(self, terms: Terms) -> list[str]:
        """Return some of the due members that have had no event since the reading was ordered."""
        found: list[str] = []
        for record in self._records([each for each in self._due() if each in terms.members]):
            if record.version == terms.members[record.id]:
                found.append(record.id)
            if len(found) == _RECORDS_PER_STEP:
                break
        return found

    def _serve(self, export: Export, streams: Sequence[str]) -> None:
        """Apply the reading to those records, as an export of their own would be."""
        uow = self._uow
        pages = list(dated_pages.kept_pages(uow, export.pages))
        rows = ExportIndex(row for page in pages for row in page.rows)
        strays = {each for page in pages for each in page.strays}
        shown_in = {row.gis_id: page.message for page in pages for row in page.rows}
        lags_to = export.begun_at - uow.ports.timing.grace

        def serve(stream: str) -> None:
            record = uow.record(stream)
            if not batching.is_intact(uow, record):
                return
            item, ours = record.shown, uow.vault.row(self._recipe, record.shown.content)
            # The record's history cites the page with its newest row, or else the last page.
            message = next((shown_in[row.gis_id] for row in reversed(rows.alike(ours))), None)
            message = message or str(export.message)
            record = uow.change_record(stream, record, [ReadOrdered(item.number, message)])
            known_id = ours.gis_id or record.row_of(item)
            has_stray = self._by_date.stray(uow.vault.content(item.content)) in strays
            if has_stray or (known_id and not rows.shows(known_id)):
                uow.change_record(stream, record, [ReadFailed(item.number, message)])
            else:
                whole = WholeExport(message, rows, lags_to, export.begun_at)
                apply_export.apply_to(uow, record, TrustedExport(whole), self._job.needs)

        uow.prefetch(streams)
        for stream in streams:
            ParkableJob(stream).attempt(uow, partial(serve, stream))
        uow.vault.clear_cache()


def _failures_in_a_row(export: Export) -> int:
    """Count the readings up to this one that GIS failed, or that had nothing to be tested on."""
    if export.is_complete or export.state is State.DROPPED or _was_too_long(export):
        return 0
    return export.ordered.earlier_tries + 1


def _was_too_long(export: Export) -> bool:
    is_cut = bool(export.last_page and export.last_page.cursor and not export.failures)
    return is_cut and bool(export.ended and export.ended.transient)


def _next_try_at(last: Export, now: Instant) -> Instant:
    """Return until when records are read one by one, after a reading that served none."""
    if not (failures := _failures_in_a_row(last)) or last.changed_at > now:
        return now
    if last.ended and not (last.ended.transient or last.failures):  # it lacked a known row
        return last.changed_at + DAY_SECONDS
    return last.changed_at + (HOUR_SECONDS if failures >= _MAX_TRIES else 0)


def _day_at(moment: Instant) -> date:
    return date.fromisoformat(days.day_of(moment))
