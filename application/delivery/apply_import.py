"""Applies the end of an import to the records that wait for it."""

from collections.abc import Iterator, Sequence

from gisrelay.application.comparing import control_check
from gisrelay.application.delivery import stepped_imports
from gisrelay.application.ports.work import Job
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.errors import DamagedStreamError
from gisrelay.domain.message.events import Entry
from gisrelay.domain.message.state import Message
from gisrelay.domain.message.verdicts import Judgement
from gisrelay.domain.personal import masked
from gisrelay.domain.recipes.recipe import Recipe
from gisrelay.domain.record import decisions
from gisrelay.domain.record.decisions import Stored
from gisrelay.domain.record.events import Event, ReadFailed, RequeueReason
from gisrelay.domain.record.state import Item, Phase, Record
from gisrelay.domain.values import Stage


def settle(uow: UnitOfWork, message: Message, judgements: Sequence[Judgement]) -> list[Item]:
    """Apply an import's judgements, and return the items. With no judgements, it has timed out."""
    items, records = [], []
    quotable = _quotable(uow, message) if any(each.errors for each in judgements) else set()
    for position, record, item in waiting(uow, message):
        if judgements:
            events = _judged(uow, record, item, judgements[position], quotable, len(judgements))
        else:
            events = decisions.on_timeout(item)
        if events:
            records.append(uow.change_record(record.id, record, events))
            items.append(records[-1].item(item.number))
    control_check.order_if_due(uow, records)
    return items


def requeue_stale(uow: UnitOfWork, message: Message) -> None:
    """Send the items of a message that never arrived back for a new snapshot."""
    for _, record, item in waiting(uow, message):
        uow.change_record(record.id, record, decisions.requeue(record, item, RequeueReason.STALE))


def waiting(uow: UnitOfWork, message: Message) -> Iterator[tuple[int, Record, Item]]:
    """Yield the items that still wait for a message, each with its position and its record."""
    _prefetch(uow, message)
    for position, (entry, record) in enumerate(carried(uow, message)):
        if record and record.awaits(entry.item, message.id):
            yield position, record, record.item(entry.item)


def carried(uow: UnitOfWork, message: Message) -> Iterator[tuple[Entry, Record | None]]:
    """Yield each entry with its record, or with None if that is damaged, so that others go on."""
    for entry in message.created.entries:
        try:
            record = uow.record(entry.record)
        except DamagedStreamError:
            record = None
        yield entry, record


def leave_damaged_behind(uow: UnitOfWork, message: Message) -> None:
    """Give a job to each damaged record of a finished message, so that it fails and is parked."""
    _prefetch(uow, message)
    for entry, record in carried(uow, message):
        if record is None and not uow.tx.work.exists(entry.record):
            uow.tx.work.put(Job(entry.record, message.scope, uow.now, needs=Stage.CHECK))


def catch_up(uow: UnitOfWork, record: Record) -> Record:
    """Let a record that was damaged when its message ended go on without that message's result."""
    item = record.shown
    if read := item.awaited_read:
        is_missed = uow.message(read).is_over
        events: list[Event] = [ReadFailed(item.number, read)] if is_missed else []
    elif item.phase is Phase.IN_FLIGHT:
        message = uow.message(str(item.message))
        has_ended = message.is_over or message.timed_out_at is not None
        events = decisions.on_restore(item, may_hang=not message.is_over) if has_ended else []
    else:
        events = []
    return uow.change_record(record.id, record, events) if events else record


def _prefetch(uow: UnitOfWork, message: Message) -> None:
    uow.prefetch([entry.record for entry in message.created.entries])


def _quotable(uow: UnitOfWork, message: Message) -> set[str] | None:
    """Return the personal values of the whole batch, which GIS's errors may quote.

    Return None if an erased or damaged record means that they are no longer all known.
    """
    found: set[str] = set()
    for entry, record in carried(uow, message):
        if not record or record.erased or uow.vault.is_damaged(record.item(entry.item)):
            return None
        found |= _personal(uow, record.item(entry.item))
    return found


def _personal(uow: UnitOfWork, item: Item) -> set[str]:
    return uow.ports.recipes.recipe_or_default(item.submitted).personal(
        uow.vault.content(item.outgoing)
    )


def _renews_id(uow: UnitOfWork, item: Item) -> bool:
    recipe = uow.ports.recipes.recipe_or_default(item.submitted)
    return isinstance(recipe, Recipe) and recipe.renews_id


def _judged(
    uow: UnitOfWork,
    record: Record,
    item: Item,
    judgement: Judgement,
    quotable: set[str] | None,
    batch_size: int,
) -> list[Event]:
    """Store an item's ids and masked errors, and return the events of its verdict."""
    recipe, line = uow.ports.recipes.recipe_or_default(item.submitted), judgement.line
    if _renews_id(uow, item) and (again := decisions.look_for_a_successor(item, judgement.verdict)):
        return again
    stored = Stored(needs_id=recipe.needs_id)
    if line and not item.submitted.sent_as:  # another import's ids are not the row's
        stored = Stored(
            recipe.gis_id(line), uow.vault.put_ids(record.id, recipe.ids(line)), recipe.needs_id
        )
    errors = judgement.errors and masked(
        judgement.errors, quotable and quotable - _personal(uow, item)
    )
    ref = uow.vault.put_errors(record.id, errors)
    return stepped_imports.on_verdict(uow, item, judgement.verdict, ref) or decisions.on_verdict(
        record, item, judgement.verdict, stored=stored, errors=ref, batch_size=batch_size
    )
