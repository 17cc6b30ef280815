"""Applies a page of an export that was ordered to compare: by a survey, a schedule or a check."""

from collections.abc import Iterable
from math import inf
from typing import NamedTuple

from gisrelay.application.comparing import control_check, orders, schedule
from gisrelay.application.comparing.drift import DriftWatch
from gisrelay.application.delivery import row_versions
from gisrelay.application.delivery.trust import lags_to
from gisrelay.application.recovery.clock_steps import predates_set_back, unwatched_step
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.export.events import Purpose
from gisrelay.domain.export.pages import ExportPage
from gisrelay.domain.export.state import Export
from gisrelay.domain.matching.facts import WholeExport
from gisrelay.domain.message.state import Message
from gisrelay.domain.recipes.recipe import Asked
from gisrelay.domain.recipes.rows import ExportIndex
from gisrelay.domain.values import Data


class Compared(NamedTuple):
    """What a page came to. Its raw XML `is_evidence` if a record's event or a pause cites it."""

    is_evidence: bool
    is_conclusive: bool = True


def index(uow: UnitOfWork, export: Export, rows: Iterable[tuple[str, Data]]) -> ExportIndex | None:
    """Return the export's rows as its recipe reads them, or None if any is unreadable."""
    ordered = export.ordered
    asked = Asked(ordered.org, ordered.house, uow.vault.query(export.query).data)
    recipe = orders.recipe_of(uow, export)
    return row_versions.as_known(uow, ordered.org, recipe, recipe.holdings(list(rows), asked))


def stored_rows(uow: UnitOfWork, export: Export) -> list[tuple[str, Data]]:
    """Return the rows of the export's stored pages, each under its element's name."""
    return [pair for page in export.pages for row in uow.vault.rows(page) for pair in row.items()]


def is_part_of_a_book(uow: UnitOfWork, export: Export, page: ExportPage) -> bool:
    """Return whether a page must wait for the last, since a row's versions may lie on several."""
    return bool(page.cursor and orders.recipe_of(uow, export).own_book)


def apply(uow: UnitOfWork, export: Export, message: Message, page: ExportPage) -> Compared:
    """Note the drift that a page shows, and do what its purpose adds."""
    if is_part_of_a_book(uow, export, page):
        return Compared(True)
    recipe = orders.recipe_of(uow, export)
    earlier = stored_rows(uow, export) if recipe.own_book else []
    rows = index(uow, export, [*earlier, *page.rows]) if earlier else page.as_read
    assert rows is not None, "a page is read only if its rows can be"
    # The worker of a `diff` does not wait out a step of the clock, as other workers do.
    shows_to = lags_to(uow, message) - unwatched_step(uow, message.created_at)
    if earlier:
        shows_to -= message.created_at - export.begun_at
    if predates_set_back(uow, export.id if earlier else message.id):
        shows_to = -inf
    whole = WholeExport(message.id, rows, shows_to, message.unfinished_at)
    watch = DriftWatch(uow, export.ordered.org, recipe, whole)
    has_news = watch.note_drift()
    if export.ordered.purpose is Purpose.CONTROL:
        return Compared(True, not page.cursor and control_check.conclude(uow, export, watch))
    if export.ordered.purpose is Purpose.SCHEDULED:
        schedule.look_for_moved(uow, export, recipe, rows)
    return Compared(has_news)
