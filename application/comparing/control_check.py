"""Rule 17, check our beliefs: reads back the first record of each recipe that a stand accepts.

Recipes rest on a reading of the schemas. If GIS stores or exports a record otherwise, read-back
would misjudge every doubt, so the operation is paused until an operator has seen both sides.
"""

from collections.abc import Iterable

from gisrelay.application.comparing import orders
from gisrelay.application.comparing.drift import DriftWatch
from gisrelay.application.delivery import pausing
from gisrelay.application.recovery.clock_steps import predates_set_back
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.export.events import Purpose
from gisrelay.domain.export.state import Export
from gisrelay.domain.organisation import Cause, Paused, Proof, Scope
from gisrelay.domain.recipes.default_recipe import Part
from gisrelay.domain.record.events import Status
from gisrelay.domain.record.state import Record


def order_if_due(uow: UnitOfWork, records: Iterable[Record]) -> None:
    """Order the check of the first record that an import's result has accepted, if one is owed."""
    record = next(filter(_is_a_fair_sample, records), None)
    if record is None or record.accepted is None:
        return
    recipe, item = uow.ports.recipes.recipe(record.accepted.submitted), record.accepted
    name = f"{recipe.operation} at {uow.ports.stand}"
    last = orders.latest(uow, Purpose.CONTROL, name, None)
    if last and (last.is_complete or not last.ended):
        return
    query = recipe.query([Part(uow.vault.content(item.content), record.gis_id)])
    scope, due_at = Scope(record.org, item.house, recipe.export), uow.ports.timing.shown_by(uow.now)
    orders.order(uow, Purpose.CONTROL, name, scope, query, not_before=due_at, record=record.id)


def is_void(uow: UnitOfWork, export: Export) -> bool:
    """Return whether the export is a check of a record that may have been changed or erased."""
    if export.ordered.record is None:
        return False
    record = uow.record(export.ordered.record)
    may_have_changed = predates_set_back(uow, export.id)
    return record.erased or may_have_changed or record.was_written_after(export.ordered_at)


def conclude(uow: UnitOfWork, export: Export, watch: DriftWatch) -> bool:
    """Pause the operation if the export shows other content, or lacks the record.

    Return False if the check proves nothing, so that the next accepted record gets one.
    """
    record = uow.record(str(export.ordered.record))
    if is_void(uow, export) or not watch.can_judge(record):
        return False
    found = watch.differences_of(record)
    if found is None and watch.shows_what_we_sent():  # so staff have moved this one
        return False
    # Delivery does not rely on such an export to list what we send: it tests that when it must.
    is_excused = found is None and orders.recipe_of(uow, export).export_may_hide_ours
    if found != [] and not is_excused:
        scope = Scope(operation=record.operation)
        paused = Paused(
            scope, Cause.CONTROL_CHECK, Proof.OPERATOR, message=export.message, record=record.id
        )
        pausing.apply_event(uow, paused)
    return True


def _is_a_fair_sample(record: Record) -> bool:
    """Return whether the record is a whole row that we sent. An ending would show no fields."""
    item = record.shown
    is_whole = item.submitted.export and not (item.submitted.amends or item.submitted.ends)
    return bool(is_whole) and item.status is Status.ACCEPTED and item.was_sent
