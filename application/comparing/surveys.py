"""Reads all that GIS holds of a house, for `diff` and `pull`.

Nothing here waits. A read that lacks an export orders it and raises `NotReadYet`, and the caller
tries again once that has ended. A run that was stopped thus finds its exports again by name.
"""

from collections.abc import Iterable, Sequence

from gisrelay.application.comparing import dated_surveys, orders, pages
from gisrelay.application.comparing.dated_surveys import DatedSurvey
from gisrelay.application.delivery import export_pages
from gisrelay.application.recovery.clock_steps import predates_set_back, unwatched_step
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.catalogue import DriftPhrase, Text
from gisrelay.domain.export import series
from gisrelay.domain.export.events import Ordered, Purpose
from gisrelay.domain.export.state import Export, State
from gisrelay.domain.matching import by_date as costs
from gisrelay.domain.matching.facts import WholeExport
from gisrelay.domain.organisation import Scope
from gisrelay.domain.recipes.recipe import Recipe
from gisrelay.domain.recipes.rows import ExportIndex, Row
from gisrelay.domain.values import Data, Instant


class NotReadYet(Exception):  # noqa: N818 - it is no error
    """The exports that a read needs have been ordered. Commit, wait for them, and try again."""

    def __init__(self, exports: Sequence[str]) -> None:
        self.exports = exports


class UnreadableError(Exception):
    """GIS has not given an export that a read needs."""

    def __init__(self, reason: Text) -> None:
        self.reason = reason


class Surveyor:
    """The reads of one run of `diff` or `pull`, for one organisation.

    Unless it is `fresh`, it takes up the exports that a stopped run has left within the last day.
    `taken_up_from` is then when the oldest of them was ordered. `parts` is how many houses the run
    reads, among which the cost of an export by date is shared.

    A run that passes from worker to worker gives the time at which it was `begun_at`. It takes any
    export that was ordered since for its own, and leaves older ones alone.
    """

    def __init__(self, org: str, *, fresh: bool, begun_at: Instant | None = None) -> None:
        self.org = org
        self.taken_up_from: Instant | None = None
        self.parts = 1
        self.exports: set[str] = set()  # those that the run has ordered or taken up
        self._dated: dict[str, DatedSurvey] = {}
        self._fresh = fresh
        self._begun_at = begun_at

    def survey(
        self, uow: UnitOfWork, recipe: Recipe, house: str, period: str = "", not_before: Instant = 0
    ) -> WholeExport:
        """Return the house's rows of that recipe, for a month if it goes `by_month`."""
        parents: list[Row] = []
        if parent := recipe.surveyed_through and uow.ports.recipes.get(recipe.surveyed_through):
            parents += self.survey(uow, parent, house).rows
        queries = recipe.survey(house, period, parents)
        if dated := self._by_date(uow, recipe, period, queries, not_before):
            return dated.under(uow, parents)
        return self.read(uow, recipe, house, queries, not_before)

    def read(
        self,
        uow: UnitOfWork,
        recipe: Recipe,
        house: str,
        queries: Iterable[Data],
        not_before: Instant = 0,
    ) -> WholeExport:
        """Return the rows of all those queries, as GIS had them no earlier than `not_before`."""
        exports = [self._export(uow, recipe, house, query, not_before) for query in queries]
        if failed := next((n.ended for n in exports if n.ended and n.ended.errors), None):
            errors = "; ".join(map(str, uow.vault.errors(failed.errors)))
            raise UnreadableError(DriftPhrase.EXPORT_FAILED(errors=errors))
        if under_way := [each.id for each in exports if not each.ended]:
            raise NotReadYet(under_way)
        return merged([_whole(uow, each) for each in exports], uow.now)

    def finish(self, uow: UnitOfWork) -> None:
        """Delete the rows that were read, which are personal and must not serve a later run."""
        for stream in sorted(self.exports):
            export_pages.drop(uow, uow.export(stream))

    def _by_date(
        self,
        uow: UnitOfWork,
        recipe: Recipe,
        period: str,
        instead: Sequence[Data],
        not_before: Instant,
    ) -> DatedSurvey | None:
        """Return the organisation's month as read by date, if that is cheaper and is trusted."""
        by_date = orders.by_date_of(uow, recipe)
        if not (by_date and instead and (span := dated_surveys.span_of(period, uow.now))):
            return None
        name = orders.dated_name(uow, recipe, period)
        export = orders.latest(uow, Purpose.SURVEY, name, self.org)
        if export and export.id not in self.exports:
            export = self._left_behind(uow, export)
        if export is None or not _can_serve(uow, export, not_before):
            queries, price = by_date.queries(*span), self.parts * sum(map(by_date.price, instead))
            # It may yet prove untrustworthy, so it must promise to save half.
            if 2 * costs.cost(len(queries), orders.rows_per_query(uow, recipe, self.org)) > price:
                return None
            stream = uow.ports.ids.guid()
            ref = uow.vault.put_query(stream, series.of(queries, costs.most_rows(price)))
            ordered = Ordered(
                self.org,
                by_date.export,
                Purpose.SURVEY,
                ref,
                name=name,
                not_before=not_before,
                optional=True,
            )
            export = uow.change_export(stream, None, [ordered])
        self.exports.add(export.id)
        if not export.ended:
            raise NotReadYet([export.id])
        if not export.is_complete:
            return None
        if (dated := self._dated.get(period)) is None or dated.export.id != export.id:
            dated = self._dated[period] = DatedSurvey(uow, export, recipe, by_date, period)
        return dated if dated.is_trusted else None

    def _export(
        self, uow: UnitOfWork, recipe: Recipe, house: str, query: Data, not_before: Instant
    ) -> Export:
        name = orders.name_of(uow, recipe, query)
        export = orders.latest(uow, Purpose.SURVEY, name, self.org)
        if export and export.id not in self.exports:
            export = self._left_behind(uow, export)
        if export is None or not _can_serve(uow, export, not_before):
            scope = Scope(self.org, house, recipe.export)
            export = orders.order(uow, Purpose.SURVEY, name, scope, query, not_before=not_before)
        self.exports.add(export.id)
        return export

    def _left_behind(self, uow: UnitOfWork, export: Export) -> Export | None:
        """Return an earlier run's export if it is to be taken up, and otherwise drop it."""
        if self._begun_at is not None:
            return export if export.ordered_at >= self._begun_at else None
        has_failed = export.ended is not None and not export.is_complete
        is_old = uow.ports.timing.is_stale(export.ordered_at, uow.now)
        if self._fresh or has_failed or is_old or not _can_serve(uow, export):
            export_pages.drop(uow, export)
            return None
        self.taken_up_from = min(self.taken_up_from or export.ordered_at, export.ordered_at)
        return export


def merged(exports: Sequence[WholeExport], now: Instant) -> WholeExport:
    """Return the rows of several exports as one, which is as old as the oldest of them."""
    if len(exports) == 1:
        return exports[0]
    rows = ExportIndex(row for each in exports for row in each.rows)
    lags_to = min((each.lags_to for each in exports), default=now)
    return WholeExport("", rows, lags_to, min((each.read_at for each in exports), default=now))


def records_among(recipe: Recipe, rows: Iterable[Row], house: str, period: str) -> list[Row]:
    """Return those of a survey's rows that are records of that house and month."""
    here = (row for row in rows if row.house in ("", house) and row.period in ("", period))
    return list(filter(recipe.is_a_record, here))


def _can_serve(uow: UnitOfWork, export: Export, not_before: Instant = 0) -> bool:
    # An erasure, or another run that has finished, may have dropped the rows.
    if export.state is State.DROPPED or export.begun_at < not_before:
        return False
    return not predates_set_back(uow, export.id)


def _whole(uow: UnitOfWork, export: Export) -> WholeExport:
    rows = pages.index(uow, export, pages.stored_rows(uow, export))
    assert rows is not None, "a page is stored only if its rows can be read"
    lags_to = export.begun_at - uow.ports.timing.grace - unwatched_step(uow, export.begun_at)
    return WholeExport(str(export.message), rows, lags_to, export.begun_at)
