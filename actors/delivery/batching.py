"""Gathers the records that need the same thing into one message, and words its request."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, takewhile

from gisrelay.actors.delivery.settling import carried, catch_up, waiting
from gisrelay.actors.ports.work import Job
from gisrelay.actors.taking.intake import MAX_REQUEST_BYTES
from gisrelay.actors.turn import Turn
from gisrelay.domain.export.pages import turned
from gisrelay.domain.message.events import Created, Entry
from gisrelay.domain.message.state import Message
from gisrelay.domain.recipes.form import Part
from gisrelay.domain.record import decisions
from gisrelay.domain.record.events import Basis, Batched, Finding, ReadOrdered, Setback
from gisrelay.domain.record.state import Item, Reading, Record, needs_a_new_snapshot
from gisrelay.domain.values import Data, Instant, Stage

MAX_RECORDS_PER_EXPORT = 5_000
"""Bounds the turn that takes the result. A larger house is read more than once."""

MAX_RECORDS_PER_WIDER_EXPORT = 100


def create_message(turn: Turn, job: Job) -> Message | None:
    """The message for a record's job, and for all like it. None if none of them needs it now."""
    first = turn.record(job.subject)
    if catch_up(turn, first) is not first or not is_intact(turn, first):
        return None
    if job.needs is Stage.SEND:
        limit = job.batch_limit or batch_limit(turn, first.shown)
        records = list(_records(turn, job, limit))
        return _create_import(turn, job, records[: within_size(turn, (r.shown for r in records))])
    recipe = turn.ports.recipes.recipe(first.shown.submitted)
    most = MAX_RECORDS_PER_WIDER_EXPORT if first.shown.reading.is_wide else recipe.reads_at_most
    limit = job.batch_limit or most or MAX_RECORDS_PER_EXPORT
    records = [each for each in _records(turn, job, limit) if _can_be_looked_up(turn, each)]
    return _create_export(turn, job, records) if records else None


def is_intact(turn: Turn, record: Record) -> bool:
    """Whether the record's current item can be read. If it cannot, this rejects or escalates it."""
    if is_damaged := turn.vaulted.is_damaged(record.shown):
        turn.change_record(record.id, record, decisions.on_damage(record.shown))
    return not is_damaged


def drop_damaged(turn: Turn, message: Message) -> None:
    """Take the items that cannot be read out of an export that is about to be worded."""
    if not message.is_import and message.request is None:
        for _, record, _ in waiting(turn, message):
            is_intact(turn, record)


def batch_limit(turn: Turn, item: Item) -> int:
    """How many items like this one a request may carry."""
    layout = turn.ports.codec.layout(item.submitted.operation)
    form = turn.ports.recipes.form(item.submitted)
    return form.batch_limit(layout, turn.vaulted.content(item.outgoing))


def within_size(turn: Turn, items: Iterable[Item]) -> int:
    """How many of the items, from the first on, fit in one request."""
    sizes = accumulate(turn.vaulted.filed(item.outgoing).size_bytes for item in items)
    return max(1, sum(1 for _ in takewhile(lambda size: size <= MAX_REQUEST_BYTES, sizes)))


def request_content(turn: Turn, message: Message) -> Data:
    """What a message asks of GIS, as its records or its export stand now."""
    created = message.created
    if created.export:
        export = turn.export(created.export)
        return turned(created.operation, turn.vaulted.query(export.query).data, export.cursors[-1])

    turn.prefetch([entry.record for entry in created.entries], to_change=False)
    kept = [
        (record, record.item(entry.item), entry)
        for entry, record in carried(turn, message)
        if record and not record.erased and not turn.vaulted.is_damaged(record.item(entry.item))
    ]
    submitted = kept[0][1].submitted
    if message.is_import:
        parts = [_to_send(turn, item, str(entry.transport_guid)) for _, item, entry in kept]
        return turn.ports.recipes.form(submitted).request(parts)
    query = _query(turn, message, [(record, item) for record, item, _ in kept])
    outdated = turn.ports.codec.layout(created.operation).outdated
    query = {name: value for name, value in query.items() if name not in outdated}
    spelled: Data = turn.ports.codec.normalised(created.operation, (), query, "query")
    return spelled


def has_outdated_snapshots(turn: Turn, message: Message) -> bool:
    """Whether an import must not leave as it was made: an item is damaged, or was read long ago."""
    items = (record and record.item(entry.item) for entry, record in carried(turn, message))
    return message.is_import and any(
        not item
        or needs_a_new_snapshot(item, turn.now, turn.ports.timing)
        or turn.vaulted.is_damaged(item)
        for item in items
    )


def _query(turn: Turn, message: Message, asked: Sequence[tuple[Record, Item]]) -> Data:
    recipe = turn.ports.recipes.recipe(asked[0][1].submitted)
    # All the items of an export are read in one way, which those that moved on have forgotten.
    reading = next((item.reading for _, item in asked if item.export == message.id), Reading())
    witness = turn.record(reading.witness) if reading.witness else None
    if witness and witness.accepted and not witness.erased:
        asked = [(witness, witness.accepted)]
    parts = [_to_read(turn, record, item) for record, item in asked]
    return (recipe.wider_query(parts) if reading.is_wide else None) or recipe.query(parts)


def _to_send(turn: Turn, item: Item, transport_guid: str) -> Part:
    held = turn.vaulted.held(item.held)
    return Part(turn.vaulted.content(item.outgoing), item.target, transport_guid, held.memo)


def _to_read(turn: Turn, record: Record, item: Item) -> Part:
    filed = turn.vaulted.filed(item.content)
    return Part(
        filed.content,
        record.present_id(filed.identity.gis_id) or item.target or record.row_of(item),
    )


def _records(turn: Turn, job: Job, limit: int) -> Iterator[Record]:
    streams = turn.tx.work.alike(job, turn.now, limit)
    turn.prefetch(streams)
    return (record for record in map(turn.record, streams) if is_intact(turn, record))


def _can_be_looked_up(turn: Turn, record: Record) -> bool:
    """An amendment that names no row, of a record that has none, is rejected here."""
    item = record.shown
    named = (
        turn.vaulted.filed(item.content).identity.natural_key or _to_read(turn, record, item).gis_id
    )
    if named or not item.submitted.amends:
        return True
    turn.change_record(
        record.id, record, [decisions.rejected(item, Basis.SNAPSHOT, Finding.NO_ROW)]
    )
    return False


def _create_import(turn: Turn, job: Job, records: Sequence[Record]) -> Message | None:
    ids = turn.ports.ids
    message_guid = ids.guid()
    entries, read_at = [], turn.now
    for record in records:
        item = record.shown
        if needs_a_new_snapshot(item, turn.now, turn.ports.timing):
            turn.change_record(record.id, record, decisions.requeue(record, item, Setback.STALE))
            continue
        read_at = min(read_at, item.snapshot.read_at if item.snapshot else read_at)
        batched = Batched(item.number, message_guid, ids.guid())
        turn.change_record(record.id, record, [batched])
        lines = turn.vaulted.filed(item.outgoing).lines
        entries.append(Entry(record.id, item.number, batched.transport_guid, lines))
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
        due=_earliest_due(records),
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
        due=_earliest_due(records),
    )
    return turn.change_message(None, [created])


def _earliest_due(records: Iterable[Record]) -> Instant | None:
    return min((record.due for record in records if record.due is not None), default=None)
