"""Gathers the records that need the same thing into one message."""

from collections.abc import Sequence

from gisrelay.actors.ports.store import Job
from gisrelay.actors.turn import Turn
from gisrelay.domain.message.events import Created, Entry
from gisrelay.domain.message.state import Message
from gisrelay.domain.recipes import recipe_using
from gisrelay.domain.record import decisions
from gisrelay.domain.record.events import Batched, ReadOrdered, Setback
from gisrelay.domain.record.state import Record
from gisrelay.domain.values import Stage

MAX_RECORDS_PER_EXPORT = 5_000
"""Bounds the turn that takes the result. A larger house is read more than once."""


def create_message(turn: Turn, job: Job) -> Message | None:
    """The message for a record's job, and for all like it. None if none of them needs it now."""
    if job.needs is Stage.SEND:
        limit = job.batch_limit or turn.ports.codec.batch_limit(recipe_using(job.scope.operation))
        return _create_import(turn, job, _records(turn, job, limit))
    return _create_export(turn, job, _records(turn, job, MAX_RECORDS_PER_EXPORT))


def _records(turn: Turn, job: Job, limit: int) -> list[Record]:
    return [turn.record(stream) for stream in turn.tx.work.alike(job, turn.now, limit)]


def _create_import(turn: Turn, job: Job, records: Sequence[Record]) -> Message | None:
    ids = turn.ports.ids
    message_guid = ids.guid()
    entries, read_at = [], turn.now
    for record in records:
        item = record.shown
        assert item.snapshot, "a ready item has one"
        if turn.ports.timing.is_stale(item.snapshot.read_at, turn.now):
            turn.change_record(record.id, record, decisions.requeue(record, item, Setback.STALE))
            continue
        read_at = min(read_at, item.snapshot.read_at)
        batched = Batched(item.number, message_guid, ids.guid())
        turn.change_record(record.id, record, [batched])
        entries.append(Entry(record.id, item.number, batched.transport_guid))
    if not entries:
        return None

    scope = job.scope
    created = Created(
        message_guid,
        scope.org,
        scope.operation,
        scope.house,
        Stage.SEND,
        tuple(entries),
        read_at=read_at,
    )
    return turn.change_message(None, [created])


def _create_export(turn: Turn, job: Job, records: Sequence[Record]) -> Message:
    assert job.needs is not None, "the job is a record's"
    message_guid = turn.ports.ids.guid()
    readings = [record.shown.reading for record in records]
    unluckiest = max(readings, key=lambda reading: reading.failures)
    for record in records:
        turn.change_record(record.id, record, [ReadOrdered(record.shown.number, message_guid)])

    created = Created(
        message_guid,
        job.scope.org,
        job.scope.operation,
        job.scope.house,
        job.needs,
        tuple(Entry(record.id, record.shown.number) for record in records),
        replaces=unluckiest.message if unluckiest.failures else None,
        earlier_tries=unluckiest.failures,
        routine=all(reading.checks and not reading.asked for reading in readings),
    )
    return turn.change_message(None, [created])
