"""Folds a record's events into its state, and refuses a history that the table forbids."""

from typing import Any, assert_never

from msgspec.structs import replace

from gisrelay.domain.errors import IllegalTransitionError
from gisrelay.domain.record.events import (
    Answer,
    Answered,
    Batched,
    Change,
    Checked,
    Deferred,
    Doubt,
    Doubted,
    Drifted,
    Erased,
    Escalated,
    Event,
    Finding,
    Linked,
    Overtaken,
    Questioned,
    ReadExtended,
    ReadFailed,
    ReadOrdered,
    Reconciled,
    Requeued,
    RequeueReason,
    Rescheduled,
    Retried,
    Settled,
    Status,
    Submitted,
)
from gisrelay.domain.record.state import (
    IN_DOUBT,
    TRANSITIONS,
    Answers,
    Item,
    Phase,
    ReadProgress,
    Record,
)
from gisrelay.domain.values import Instant, follow

_ABOUT_THE_RECORD = (Rescheduled, Drifted, Reconciled, Overtaken, Erased)


def evolve(record: Record | None, event: Event, at: Instant, stream: str) -> Record:
    """Return the record after the event, or raise `IllegalTransitionError`."""
    if record and record.erased:
        raise IllegalTransitionError(f"{type(event).__name__} after Erased")
    if isinstance(event, Submitted):
        record = record or Record(stream, event.org, event.operation, event.key)
        if event.item != len(record.items) + 1:
            raise IllegalTransitionError(f"item {event.item} follows item {len(record.items)}")
        items = (*record.items, _with_deadline(Item(event, at, event.content, at), event))
        # Neither a repeated ending nor a refused item tells what GIS should hold now.
        overtaken = record.overtaken and (event.repeats or event.refused)
        return replace(
            record, version=record.version + 1, items=items, due=event.due, overtaken=overtaken
        )

    if record is None:
        raise IllegalTransitionError(f"{type(event).__name__} before Submitted")
    if not isinstance(event, _ABOUT_THE_RECORD):
        return _change(record, event, at)
    if isinstance(event, Rescheduled):
        items = tuple(n if n.settled else _with_deadline(n, event) for n in record.items)
        return replace(record, version=record.version + 1, items=items, due=event.due)
    if isinstance(event, Drifted | Reconciled):
        return _after_comparing(record, event)
    if isinstance(event, Overtaken):
        return replace(record, version=record.version + 1, overtaken=True, unconfirmed=True)
    if record.current:
        raise IllegalTransitionError("Erased while an item is unsettled")
    return replace(record, version=record.version + 1, erased=True)


def _with_deadline(item: Item, event: Submitted | Rescheduled) -> Item:
    if event.due is None:
        return item
    return replace(item, dues=(*item.dues, event.due), rule_due=event.rule_due or item.rule_due)


def _after_comparing(record: Record, event: Drifted | Reconciled) -> Record:
    """Apply what an export showed of the accepted item. No item changes."""
    if record.accepted is None or record.accepted.number != event.item:
        raise IllegalTransitionError(f"{type(event).__name__} of an item that is not the accepted")
    drift = event.drift if isinstance(event, Drifted) else None
    return replace(record, version=record.version + 1, drift=drift, drift_as_of=event.as_of)


def _change(record: Record, event: Change, at: Instant) -> Record:
    """Apply an event that moves one item to its next phase."""
    if not 1 <= event.item <= len(record.items):
        raise IllegalTransitionError(f"{type(event).__name__} of an item that was not submitted")
    item = record.item(event.item)
    if item is not record.current and not isinstance(event, Settled):
        raise IllegalTransitionError(f"{type(event).__name__} of an item that is not current")

    if isinstance(event, (Batched, ReadOrdered)) and item.is_unlinked:
        raise IllegalTransitionError(f"{type(event).__name__} before Linked")
    if isinstance(event, Batched) and item.phase is Phase.QUEUED and item.submitted.export:
        raise IllegalTransitionError("Batched before a snapshot")

    phase = follow(TRANSITIONS, item.phase, event)
    item = replace(item, phase=phase, changed_at=at, **_changes(item, event, at))
    behind = record.items[event.item :]
    if isinstance(event, Doubted) and event.sent_up_to:
        behind = tuple(_after_a_restore(each, event.sent_up_to) for each in behind)
    items = (*record.items[: event.item - 1], item, *behind)
    if isinstance(event, Settled) and event.status is Status.ACCEPTED:
        ids = event.ids or (record.ids if event.gis_id == record.gis_id else None)
        record = replace(
            record, gis_id=event.gis_id, ids=ids, accepted=item, unconfirmed=False, drift=None
        )
    return replace(record, version=record.version + 1, items=items)


def _after_a_restore(waiting: Item, sent_up_to: int) -> Item:
    """Mark a waiting item as possibly stored, if the lost log may have sent it."""
    if waiting.settled or waiting.number > sent_up_to:
        return waiting
    return replace(waiting, may_be_stored=True, doubted=Doubted(waiting.number, None, Doubt.CLOSED))


def _changes(item: Item, event: Change, at: Instant) -> dict[str, Any]:  # noqa: C901 - one case each
    """Return the fields of the item that the event changes, other than its phase."""
    reads = item.reads
    match event:
        case Linked():
            return {"content": event.content, "linked_at": at}
        case ReadOrdered():
            return {"reads": replace(reads, message=event.message)}
        case Checked() if item.phase is Phase.READING:
            return {"reads": ReadProgress(), "snapshot": event, "may_be_overtaken": False}
        case Checked():
            return {"reads": ReadProgress(checks=reads.checks + 1), "finding": event.finding}
        case Batched():
            return {"message": event.message, "transport_guid": event.transport_guid}
        case Settled():
            return {"settled": event}
        case ReadFailed(limit=int()):
            failures = reads.failures + event.guess
            return {"reads": replace(reads, limit=event.limit, failures=failures)}
        case ReadFailed():
            failures, misses = reads.failures + 1, reads.misses + event.missed
            counted = replace(reads, failures=failures, misses=misses)
            return {"reads": replace(counted, unconfirmed=reads.unconfirmed + event.unconfirmed)}
        case ReadExtended():
            is_wide = not (event.witness or event.vouched)
            extended = replace(
                reads, failures=0, is_wide=is_wide, held=event.held, witness=event.witness
            )
            is_vouched_for = item.is_vouched_for or event.vouched
            return {"reads": replace(extended, unconfirmed=0), "is_vouched_for": is_vouched_for}
        case Questioned():
            return {"reads": ReadProgress(), "question": event, "finding": event.finding}
        case Answered():
            return {"answers": _with_answer(item, event), "finding": None}
        case Deferred():
            counted = replace(reads, failures=reads.failures + 1, misses=reads.misses + 1)
            return {"reads": replace(counted, watches=(reads.watches + 1) * event.watched)}
        case Doubted():
            return {
                "message": event.message,
                "doubted": event,
                "doubted_at": at,
                "may_be_overtaken": item.may_be_overtaken or bool(event.sent_up_to),
                "is_marked": item.is_marked or event.marked,
                "reads": ReadProgress(),
                "finding": None,
            }
        case Requeued():
            unsure = event.setback in (RequeueReason.UNPROVEN, RequeueReason.FORCED)
            lost = event.setback in (RequeueReason.UNPROVEN, RequeueReason.NOT_STORED)
            was_ended = event.setback is RequeueReason.ENDED
            return {
                "message": None,
                "reads": ReadProgress(),
                "found_ended_at": at if was_ended else item.found_ended_at,
                "denied_at": at if event.setback is RequeueReason.DENIED else None,
                "batch_limit": event.batch_limit or item.batch_limit,
                "stale_snapshots": item.stale_snapshots + (event.setback is RequeueReason.STALE),
                "lost_tries": item.lost_tries + lost,
                "may_be_stored": item.may_be_stored or unsure,
            }
        case Escalated():
            return {"finding": event.finding}
        case Retried():
            afresh = replace(reads, failures=0, misses=0, watches=0)
            afresh = replace(afresh, witness=None) if item.phase in IN_DOUBT else afresh
            finding = None if item.phase is Phase.ASKING else item.finding
            return {"reads": replace(afresh, asked=item.phase in IN_DOUBT), "finding": finding}
        case _:
            assert_never(event)


def _with_answer(item: Item, event: Answered) -> Answers:
    """Return the item's answers with the new one added."""
    assert item.question is not None, "the table lets only a question be answered"
    answers, asked = item.answers, item.question
    if event.answer is Answer.SAME:
        return replace(answers, same_as=event.gis_id)
    if asked.fields:
        return replace(answers, given_up=answers.given_up | {*asked.fields})
    if event.answer is Answer.NEW:
        answers = replace(answers, same_as=None, distinct=answers.distinct | {*asked.rows})
    # A lookalike that turns up later is another question.
    return replace(answers, waived=answers.waived | ({asked.finding} - {Finding.LOOKALIKE}))
