"""Carries the end of a message over to the records that wait for it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from gisrelay.actors import comparing
from gisrelay.actors.turn import Turn
from gisrelay.domain.codes import Meaning, meanings
from gisrelay.domain.errors import DamagedStreamError
from gisrelay.domain.message.decisions import Decision
from gisrelay.domain.message.events import TimedOut
from gisrelay.domain.message.state import Message
from gisrelay.domain.personal import masked
from gisrelay.domain.recipes import recipe_for
from gisrelay.domain.record import decisions
from gisrelay.domain.record.events import Event, ReadFailed, Setback
from gisrelay.domain.record.state import Item, Record
from gisrelay.domain.values import GisError, Stage

_UNUSABLE_HOUSE = frozenset({Meaning.BAD_HOUSE, Meaning.BAD_REFERENCE})


def settle(turn: Turn, message: Message, decision: Decision) -> list[Item]:
    """Apply a decision to the records. Returns the items that it concerned, as they are now."""
    if not (message.is_over or isinstance(decision.events[-1], TimedOut)):
        return []
    if decision.holdings and _may_miss_lost_imports(turn, message):
        decision = replace(decision, holdings=None)
    items = []
    quotable = _quotable(turn, message, decision)
    for position, record, item in _waiting(turn, message):
        if message.is_import:
            events = _after_import(turn, record, item, message, decision, position, quotable)
        else:
            events = _after_export(turn, record, item, message, decision)
        if events:
            items.append(turn.change_record(record.id, record, events).item(item.number))
    return items


def requeue_stale(turn: Turn, message: Message) -> None:
    """Send the items of a message that never arrived back for a new snapshot."""
    for _, record, item in _waiting(turn, message):
        turn.change_record(record.id, record, decisions.requeue(record, item, Setback.STALE))


def _may_miss_lost_imports(turn: Turn, export: Message) -> bool:
    """Just after a restore, an export may not show what was sent just before it."""
    try:
        restored_at = turn.journal().restored_at
    except DamagedStreamError:  # a damaged seal must not stop delivery
        return False
    return export.created_at < restored_at + turn.ports.timing.grace


def _waiting(turn: Turn, message: Message) -> Iterator[tuple[int, Record, Item]]:
    for position, entry in enumerate(message.created.entries):
        record = turn.record(entry.record)
        if record.awaits(entry.item, message.id):
            yield position, record, record.item(entry.item)


def _quotable(turn: Turn, message: Message, decision: Decision) -> set[str] | None:
    """What GIS's errors may quote of any record in the batch. None if that is no longer known."""
    found: set[str] = set()
    if any(judgement.errors for judgement in decision.judgements):
        for entry in message.created.entries:
            if (record := turn.record(entry.record)).erased:
                return None
            found |= _personal(turn, record, record.item(entry.item))
    return found


def _personal(turn: Turn, record: Record, item: Item) -> set[str]:
    return recipe_for(record.operation).personal(turn.vaulted.content(item.content).data)


def _after_import(
    turn: Turn,
    record: Record,
    item: Item,
    message: Message,
    decision: Decision,
    position: int,
    quotable: set[str] | None,
) -> list[Event]:
    if not decision.judgements:
        return decisions.on_timeout(item)
    judgement = decision.judgements[position]
    errors: Sequence[GisError] = judgement.errors
    if errors:
        errors = masked(errors, quotable and quotable - _personal(turn, record, item))
    return decisions.on_verdict(
        record,
        item,
        judgement.verdict,
        gis_id=judgement.gis_id,
        errors=turn.vaulted.put_errors(record.id, errors),
        batch_size=len(message.created.entries),
    )


def _after_export(
    turn: Turn, record: Record, item: Item, export: Message, decision: Decision
) -> list[Event]:
    is_snapshot = export.created.stage is Stage.READ
    if decision.holdings and is_snapshot:
        checked = comparing.snapshot(turn, record, item, export, decision.holdings)
        return decisions.on_snapshot(record, checked)
    if decision.holdings:
        checked = comparing.read_back(turn, record, item, export, decision.holdings)
        return decisions.on_read_back(record, checked)

    events: list[Event] = [ReadFailed(item.number, export.id)]
    if is_snapshot and decision.errors and meanings(decision.errors) <= _UNUSABLE_HOUSE:
        errors = turn.vaulted.put_errors(record.id, decision.errors)
        events.append(decisions.on_unusable_house(item, errors))
    return events
