"""Carries the end of a snapshot or a read-back over to the records that wait for it."""

from collections.abc import Sequence

from gisrelay.application.claims import key_claim
from gisrelay.application.delivery import batching, matching, read_backs
from gisrelay.application.delivery.apply_import import waiting
from gisrelay.application.delivery.snapshots import Snapshot
from gisrelay.application.delivery.trust import CheckedExport
from gisrelay.application.ports.work import Awaited
from gisrelay.application.references import parent_version
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.codes import PAUSING, Meaning, meanings
from gisrelay.domain.export.pages import split
from gisrelay.domain.message.decisions import MAX_EXPORTS
from gisrelay.domain.message.state import Message
from gisrelay.domain.recipes.recipe import Asked
from gisrelay.domain.recipes.rows import ExportIndex
from gisrelay.domain.record import decisions
from gisrelay.domain.record.events import Basis, Deferred, Event, ReadFailed
from gisrelay.domain.record.state import Item, Record
from gisrelay.domain.replies import Result
from gisrelay.domain.timing import WATCH_SECONDS
from gisrelay.domain.values import GisError, Stage

_UNUSABLE = frozenset({Meaning.BAD_HOUSE, Meaning.BAD_REFERENCE})
_TRIES_ON_AN_ERROR = 2
_NOT_THE_QUERY_S_FAULT = frozenset({Meaning.TRANSIENT, Meaning.FORGOTTEN, Meaning.EMPTY})


def parse(uow: UnitOfWork, export: Message, result: Result) -> ExportIndex | None:
    """What a result shows GIS to hold. One page of several shows nothing."""
    created = export.created
    items = (item for _, _, item in waiting(uow, export) if not uow.vault.is_damaged(item))
    if (first := next(items, None)) is None:
        return ExportIndex([])
    query = batching.request_content(uow, export)
    page = split(created.operation, query, result)
    recipe = uow.ports.recipes.recipe(first.submitted)
    return (
        None
        if page.cursor
        else recipe.holdings(page.rows, Asked(created.org, created.house, query))
    )


holdings = parse  # OLD NAME


def settle(
    uow: UnitOfWork, export: Message, rows: ExportIndex | None, errors: Sequence[GisError]
) -> list[Item]:
    """Apply an export to its records. Returns the items as they now are."""
    items, exported = [], None
    for _, record, item in waiting(uow, export):
        recipe = uow.ports.recipes.recipe(item.submitted)
        if not batching.is_intact(uow, record):
            after = uow.record(record.id)
        elif rows:
            exported = exported or CheckedExport(uow, export, recipe, rows)
            after = _apply(uow, record, exported, is_sure=True)
        elif _is_as_good_as_empty(uow, record, item, export, errors):
            after = _apply(
                uow, record, CheckedExport(uow, export, recipe, ExportIndex([])), is_sure=False
            )
        else:
            failed = _failed(uow, record, item, export, errors)
            after = uow.change_record(record.id, record, failed)
        items.append(after.item(item.number))
    return items


def _apply(uow: UnitOfWork, record: Record, exported: CheckedExport, *, is_sure: bool) -> Record:
    item, export = record.shown, exported.message
    if export.created.stage is not Stage.READ:
        return uow.change_record(record.id, record, read_backs.events(uow, record, exported))
    needs = matching.our_row(uow, record, item).needs
    if missing := next((key for key in needs if not exported.rows.has(key)), None):
        return _defer(uow, record, export, missing, is_sure=is_sure)
    if child := parent_version.earlier_child(uow, record, item):
        after = uow.change_record(record.id, record, [Deferred(item.number, export.id)])
        uow.tx.work.sleep(record.id, child)
        return after
    return Snapshot(uow, record, exported).apply()


def _defer(
    uow: UnitOfWork, record: Record, export: Message, missing: str, *, is_sure: bool
) -> Record:
    """Wait for what the item lies in: look again soon, look now and then, or sleep."""
    item = record.shown
    owner = uow.tx.records.rival(record.id, record.org, record.operation, key_claim(missing))
    parent, tries = uow.record(owner) if owner else None, item.reads.misses
    if parent and parent.accepted:
        soon = parent.was_written_after(_lags_to(uow, export)) or tries < MAX_EXPORTS
    else:
        soon = parent is None and not is_sure and tries < _TRIES_ON_AN_ERROR
    # An error does not prove that the house is absent, and nothing of ours may come to wake us.
    may_be_there = not is_sure and not (parent and parent.current)
    watched = not soon and may_be_there and uow.now - item.submitted_at < WATCH_SECONDS
    after = uow.change_record(record.id, record, [Deferred(item.number, export.id, watched)])
    if not soon and not watched:
        uow.tx.work.sleep(record.id, Awaited(record.operation, natural_key=missing))
    return after


def _lags_to(uow: UnitOfWork, export: Message) -> float:
    return export.created_at - uow.ports.timing.grace


def _can_narrow(uow: UnitOfWork, item: Item, export: Message) -> bool:
    if item.reads.witness:
        return False
    names_records = item.reads.is_wide or uow.ports.recipes.recipe(item.submitted).reads_at_most
    return bool(names_records) and len(export.created.entries) > 1


def _is_as_good_as_empty(
    uow: UnitOfWork, record: Record, item: Item, export: Message, errors: Sequence[GisError]
) -> bool:
    """GIS may answer a query about what it lacks with a bad reference.

    That is taken for "nothing" only where being wrong cannot make a duplicate.
    """
    if meanings(errors) != {Meaning.BAD_REFERENCE} or export.created.stage is not Stage.READ:
        return False
    ours = matching.our_row(uow, record, item)
    is_safe = ours.needs or (ours.refused_twice and not record.gis_id and not ours.amends)
    return bool(is_safe or item.reads.is_wide) and not _can_narrow(uow, item, export)


def _failed(
    uow: UnitOfWork, record: Record, item: Item, export: Message, errors: Sequence[GisError]
) -> list[Event]:
    failed = ReadFailed(item.number, export.id)
    if narrowed := _narrowed(uow, item, export, errors):
        return [narrowed]
    if not errors or not meanings(errors) <= _UNUSABLE:
        return [failed]
    # A parent of ours may be too new for exports to know it.
    is_early = item.linked_at > _lags_to(uow, export)
    if is_early or (Meaning.BAD_HOUSE not in meanings(errors) and _was_shown(uow, record, item)):
        return [failed]
    if export.created.stage is not Stage.READ:
        failed = ReadFailed(item.number, export.id, missed=True)
        if not read_backs.is_hopeless(item):
            return [failed]
    ref = uow.vault.put_errors(record.id, errors)
    return [failed, decisions.on_unusable(item, Basis.SNAPSHOT, ref)]


def _narrowed(
    uow: UnitOfWork, item: Item, export: Message, errors: Sequence[GisError]
) -> ReadFailed | None:
    """Halve an export that its size or one record may have spoilt, whatever the error's code."""
    found = meanings(errors)
    if not _can_narrow(uow, item, export) or found & PAUSING or found == {Meaning.BAD_HOUSE}:
        return None
    is_guess = found <= _NOT_THE_QUERY_S_FAULT
    if is_guess and not item.reads.failures:
        return None
    half = (len(export.created.entries) + 1) // 2
    return ReadFailed(item.number, export.id, limit=half, guess=is_guess)


def _was_shown(uow: UnitOfWork, record: Record, item: Item) -> bool:
    """Whether the query names only a house, which GIS has exported for this record before."""
    recipe = uow.ports.recipes.recipe(item.submitted)
    if recipe.reads_at_most or not recipe.reads_by_house or item.reads.is_wide:
        return False
    is_read = any(each.snapshot and each.house == item.house for each in record.items)
    # A new house's snapshot may itself have been a bad reference.
    return is_read and not matching.our_row(uow, record, item).refused_twice
