"""Sorts the rows of one survey by date under their parents, so that every house can use it."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date

import msgspec

from gisrelay.application.comparing import pages
from gisrelay.application.delivery import dated_pages
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain import days
from gisrelay.domain.export.state import Export
from gisrelay.domain.matching.by_date import MARGIN, Span
from gisrelay.domain.matching.facts import WholeExport
from gisrelay.domain.recipes.by_date import ByDate, is_stray
from gisrelay.domain.recipes.recipe import Recipe
from gisrelay.domain.recipes.rows import ExportIndex, Row
from gisrelay.domain.values import Instant


def span_of(period: str, now: Instant) -> Span | None:
    """Return the days on which a month's rows may be listed, or None if it has not begun."""
    first, today = date.fromisoformat(f"{period}-01"), date.fromisoformat(days.day_of(now))
    last = max(today, date.fromisoformat(days.last_of_month(first.isoformat())))
    return Span(first - MARGIN, last + MARGIN) if first <= today else None


class DatedSurvey:
    """One month's rows of a whole organisation, packed, since they must fit in memory.

    It `is_trusted` if it lists rows of ours, places each of them, and lacks no known one.
    """

    def __init__(
        self, uow: UnitOfWork, export: Export, recipe: Recipe, by_date: ByDate, period: str
    ) -> None:
        self.export = export
        self._parent_id = by_date.parent_id
        self._packed: dict[str, list[bytes]] = defaultdict(list)
        shown, lists_our_own, has_strays = set[str](), False, False
        for page in export.pages:
            stored = (pair for row in uow.vault.rows(page) for pair in row.items())
            rows = list(pages.index(uow, export, stored) or ())
            lists_our_own |= any(row.reported_by_us for row in rows)
            shown.update(dated_pages.owners_of(uow, rows))
            for row in (row for row in rows if row.period == period):
                has_strays |= is_stray(row)
                self._packed[row.memo.get(self._parent_id, "")].append(msgspec.msgpack.encode(row))
        span = span_of(period, export.begun_at)
        self.is_trusted = bool(
            lists_our_own
            and not has_strays
            and span
            and not dated_pages.lacks_known_rows(uow, export, recipe, span, shown)
        )

    def under(self, uow: UnitOfWork, parents: Iterable[Row]) -> WholeExport:
        """Return the rows that belong to those parents."""
        export, ids = self.export, filter(None, (row.ids.get(self._parent_id) for row in parents))
        packed = (row for each in sorted(ids) for row in self._packed.get(each, ()))
        rows = ExportIndex(msgspec.msgpack.decode(row, type=Row) for row in packed)
        lags_to = export.begun_at - uow.ports.timing.grace
        return WholeExport(str(export.message), rows, lags_to, export.begun_at)
