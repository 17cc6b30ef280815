"""Applies the end of a snapshot or a read-back to the records that wait for it."""

from collections.abc import Sequence

from gisrelay.application.claims import key_claim
from gisrelay.application.comparing.drift import DriftWatch
from gisrelay.application.delivery import (
    batching,
    matching,
    ownership,
    paged_snapshots,
    predecessors,
    read_backs,
    row_versions,
    snapshots,
    stepped_imports,
)
from gisrelay.application.delivery.apply_import import waiting
from gisrelay.application.delivery.trust import CheckedExport, lags_to
from gisrelay.application.ports.work import Awaited
from gisrelay.application.recovery.clock_steps import predates_set_back
from gisrelay.application.references import parent_version
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.codes import meanings
from gisrelay.domain.export.pages import ExportPage, split
from gisrelay.domain.matching import failed_exports
from gisrelay.domain.matching.facts import WholeExport
from gisrelay.domain.matching.failed_exports import FailedExport
from gisrelay.domain.message.state import Message
from gisrelay.domain.recipes.recipe import Asked
from gisrelay.domain.recipes.rows import ExportIndex
from gisrelay.domain.record import decisions
from gisrelay.domain.record.events import Basis, Event
from gisrelay.domain.record.state import Item, Record
from gisrelay.domain.replies import Result
from gisrelay.domain.values import GisError, Stage


def parse(uow: UnitOfWork, message: Message, result: Result) -> ExportIndex | ExportPage | None:
    """Return the rows of an export's result. None if one is unreadable, or more pages follow.

    Only a book is read on past its first page. Until its last, the rows so far are returned.
    """
    created = message.created
    items = (item for _, _, item in waiting(uow, message) if not uow.vault.is_damaged(item))
    if (first := next(items, None)) is None:
        return ExportIndex([])
    query = batching.request_content(uow, message)
    page = paged_snapshots.with_earlier_rows(uow, message, split(created.operation, query, result))
    recipe = uow.ports.recipes.recipe(first.submitted)
    if page is None or page.cursor:
        return page if recipe.own_book else None
    rows = recipe.holdings(page.rows, Asked(created.org, created.house, query))
    return row_versions.as_known(uow, created.org, recipe, rows)


def settle(
    uow: UnitOfWork, message: Message, rows: ExportIndex | None, errors: Sequence[GisError]
) -> list[Item]:
    """Apply an export to its records, and return their items. With no `rows`, it has failed."""
    if predates_set_back(uow, message.created.follows or message.id):
        rows, errors = None, ()  # nothing tells which of our writes it shows
    items, checked = [], None
    for _, record, item in waiting(uow, message):
        recipe = uow.ports.recipes.recipe(item.submitted)
        if not batching.is_intact(uow, record):
            after = uow.record(record.id)
        elif rows:
            checked = checked or CheckedExport(uow, message, recipe, rows)
            after = apply_to(uow, record, checked, message.created.stage)
        else:
            after = _apply_failure(uow, record, message, errors)
        items.append(after.item(item.number))
    if checked:
        DriftWatch(uow, message.created.org, recipe, checked.facts).note_drift()
    return items


def apply_to(
    uow: UnitOfWork, record: Record, checked: CheckedExport, stage: Stage | None
) -> Record:
    """Apply a whole snapshot or read-back to one record that waits for it."""
    if stage is Stage.READ:
        return _apply_snapshot(uow, record, checked, is_sure=True)
    if stepped := stepped_imports.recipe_of(uow, record.shown):
        return stepped_imports.apply_read_back(uow, record, stepped, checked.facts)
    if events := predecessors.look_back(uow, record, checked.facts):
        return uow.change_record(record.id, record, events)
    return read_backs.apply(uow, record, checked)


def _apply_snapshot(
    uow: UnitOfWork, record: Record, checked: CheckedExport, *, is_sure: bool
) -> Record:
    """Apply a snapshot, unless the item must first wait for its parent or for a child."""
    if stepped := stepped_imports.recipe_of(uow, record.shown):
        return stepped_imports.apply_snapshot(uow, record, stepped, checked.facts)
    if events := predecessors.look_back(uow, record, checked.facts):
        return uow.change_record(record.id, record, events)
    subject, export = matching.subject_of(uow, record), checked.facts
    if missing := next((key for key in subject.ours.needs if not export.rows.has(key)), None):
        return _wait_for_parent(uow, record, export, missing, is_sure=is_sure)
    if child := parent_version.earlier_child(uow, subject, export.rows):
        return snapshots.sleep_until(uow, record, export.id, child)
    return snapshots.apply(uow, subject, checked)


def _wait_for_parent(
    uow: UnitOfWork, record: Record, export: WholeExport, natural_key: str, *, is_sure: bool
) -> Record:
    """Defer an item until GIS shows the row with that natural key, which the item lies in."""
    owner = ownership.rival(uow, record, key_claim(natural_key))
    parent = uow.record(owner) if owner else None
    wait = failed_exports.wait_for_parent(
        record.shown, parent, export.id, lags_to=export.lags_to, now=uow.now, is_sure=is_sure
    )
    after = uow.change_record(record.id, record, [wait.event])
    if wait.sleeps:
        uow.tx.work.sleep(record.id, Awaited(record.operation, natural_key=natural_key))
    return after


def _apply_failure(
    uow: UnitOfWork, record: Record, message: Message, errors: Sequence[GisError]
) -> Record:
    """Apply an export that brought errors, or nothing to rely on."""
    item, created = record.shown, message.created
    recipe = uow.ports.recipes.recipe(item.submitted)
    ours = uow.vault.row(recipe, item.content)
    export = FailedExport(
        message.id,
        meanings(errors),
        len(created.entries),
        lags_to(uow, message),
        is_snapshot=created.stage is Stage.READ,
    )
    if failed_exports.is_as_good_as_empty(record, recipe, ours, export):
        if again := failed_exports.ask_again(item, recipe, ours, export):
            return uow.change_record(record.id, record, [again])
        empty = CheckedExport(uow, message, recipe, ExportIndex([]))
        return _apply_snapshot(uow, record, empty, is_sure=False)

    failure = failed_exports.on_failure(record, recipe, ours, export)
    events: list[Event] = [failure.event]
    if failure.is_final:
        ref = uow.vault.put_errors(record.id, errors)
        events.append(decisions.on_unusable(item, Basis.SNAPSHOT, ref))
    return uow.change_record(record.id, record, events)
