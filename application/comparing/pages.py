"""Applies a page of an export that was ordered to compare: by a survey, a schedule or a check."""

from collections.abc import Iterable
from typing import NamedTuple

from gisrelay.application.comparing import control_check, orders, schedule
from gisrelay.application.comparing.drift import DriftWatch
from gisrelay.application.delivery import versions
from gisrelay.application.delivery.trust import lags_to
from gisrelay.application.recovery.clock_steps import unwatched_step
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
    return versions.as_known(uow, ordered.org, recipe, recipe.holdings(list(rows), asked))


def apply(uow: UnitOfWork, export: Export, message: Message, page: ExportPage) -> Compared:
    """Note the drift that a page shows, and do what its purpose adds."""
    recipe, rows = orders.recipe_of(uow, export), index(uow, export, page.rows)
    assert rows is not None, "a page is read only if its rows can be"
    # The worker of a `diff` does not wait out a step of the clock, as other workers do.
    shows_to = lags_to(uow, message) - unwatched_step(uow, message.created_at)
    whole = WholeExport(message.id, rows, shows_to, message.unfinished_at)
    watch = DriftWatch(uow, export.ordered.org, recipe, whole)
    has_news = watch.note_drift()
    if export.ordered.purpose is Purpose.CONTROL:
        return Compared(True, not page.cursor and control_check.conclude(uow, export, watch))
    if export.ordered.purpose is Purpose.SCHEDULED:
        schedule.look_for_moved(uow, export, recipe, rows)
    return Compared(has_news)
