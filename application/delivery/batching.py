"""Gathers the records that need the same thing into one message, and builds its request."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import accumulate, takewhile

from gisrelay.application.delivery import (
    paged_snapshots,
    predecessors,
    stepped_imports,
    whole_and_parts,
)
from gisrelay.application.delivery.apply_import import carried, catch_up, waiting
from gisrelay.application.intake.validation import MAX_REQUEST_BYTES
from gisrelay.application.ports.work import Job
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain import days
from gisrelay.domain.errors import DamagedStreamError
from gisrelay.domain.export import series
from gisrelay.domain.export.pages import turned
from gisrelay.domain.message.events import Created, Entry
from gisrelay.domain.message.state import Message
from gisrelay.domain.organisation import Scope
from gisrelay.domain.recipes.default_recipe import Part
from gisrelay.domain.recipes.recipe import MAX_RECORDS_PER_WIDER_EXPORT
from gisrelay.domain.recipes.stepped import SteppedRecipe
from gisrelay.domain.record import decisions
from gisrelay.domain.record.events import Basis, Batched, Finding, ReadOrdered, RequeueReason
from gisrelay.domain.record.schedule import needs_a_new_snapshot
from gisrelay.domain.record.state import Item, ReadProgress, Record
from gisrelay.domain.transport_guid import of_item
from gisrelay.domain.values import Data, Instant, Stage, own_error

MAX_RECORDS_PER_EXPORT = 5_000
"""Bounds the unit of work that applies the result. A larger house is read more than once."""


def create_message(uow: UnitOfWork, job: Job) -> Message | None:
    """Create one message for a record's job and all jobs like it. None if none needs it now."""
    first = uow.record(job.subject)
    if catch_up(uow, first) is not first or not is_intact(uow, first):
        return None
    if job.needs is Stage.SEND:
        limit = job.batch_limit or batch_limit(uow, first.shown)
        records = _of_any_house(uow, job, first, limit) or list(_records(uow, job, limit))
        if records and whole_and_parts.postpone_if_busy(uow, records):
            return None
        return _create_import(uow, job, records[: within_size(uow, (r.shown for r in records))])
    recipe = uow.ports.recipes.recipe(first.shown.submitted)
    looks_up = isinstance(recipe, SteppedRecipe) and job.scope.operation == recipe.looks_up
    is_wide = first.shown.reads.is_wide or looks_up
    most = recipe.read_limit(uow.vault.content(first.shown.content))
    if is_wide:  # a record's subject may bring its predecessor into the query
        most = MAX_RECORDS_PER_WIDER_EXPORT // (2 if recipe.subject else 1)
    limit = job.batch_limit or most or MAX_RECORDS_PER_EXPORT
    records = [each for each in _records(uow, job, limit) if _can_be_looked_up(uow, each)]
    records = [each for each in records if stepped_imports.has_its_turn(uow, each)]
    return _create_export(uow, job, records) if records else None


def is_intact(uow: UnitOfWork, record: Record) -> bool:
    """Return whether the record's current item can be read. If not, reject or escalate it."""
    if is_damaged := uow.vault.is_damaged(record.shown):
        uow.change_record(record.id, record, decisions.on_damage(record.shown))
    return not is_damaged


def is_paused(uow: UnitOfWork, scope: Scope) -> bool:
    """Return whether a pause covers that work, which then runs only as its probe."""
    return any(pause.paused.scope.covers(scope) for pause in uow.tx.pauses.all())


def has_paused_house(uow: UnitOfWork, message: Message) -> bool:
    """Return whether an import of several houses has an item whose own house is paused."""
    if not message.created.mixed:
        return False
    paused = [each.paused.scope for each in uow.tx.pauses.all() if each.paused.scope.house]
    org, operation = message.created.org, message.created.operation
    houses = {item.house for _, _, item in waiting(uow, message)} if paused else ()
    return any(scope.covers(Scope(org, house, operation)) for scope in paused for house in houses)


def drop_damaged(uow: UnitOfWork, message: Message) -> None:
    """Take the unreadable items out of an export whose request is about to be built."""
    if not message.is_import and message.request is None:
        for _, record, _ in waiting(uow, message):
            is_intact(uow, record)


def batch_limit(uow: UnitOfWork, item: Item) -> int:
    """Return how many items like this one a request may carry."""
    layout = uow.ports.codec.layout(item.submitted.sent_as or item.submitted.operation)
    recipe = uow.ports.recipes.recipe_or_default(item.submitted)
    return recipe.batch_limit(layout, uow.vault.content(item.outgoing))


def within_size(uow: UnitOfWork, items: Iterable[Item]) -> int:
    """Return how many of the items, from the first on, fit in one request."""
    sizes = accumulate(uow.vault.validated(item.outgoing).size_bytes for item in items)
    return max(1, sum(1 for _ in takewhile(lambda size: size <= MAX_REQUEST_BYTES, sizes)))


def request_content(uow: UnitOfWork, message: Message) -> Data:
    """Build the body of a message's request, from its records or its export as they are now."""
    created = message.created
    if created.export:
        export = uow.export(created.export)
        return series.query_at(created.operation, uow.vault.query(export.query), export.cursors[-1])

    uow.prefetch([entry.record for entry in created.entries], to_change=False)
    kept = [
        (record, record.item(entry.item), entry)
        for entry, record in carried(uow, message)
        if record and not record.erased and not uow.vault.is_damaged(record.item(entry.item))
    ]
    submitted = kept[0][1].submitted
    if message.is_import:
        parts = [_to_send(uow, *each) for each in kept]
        return uow.ports.recipes.recipe_or_default(submitted).request(parts)
    query = _query(uow, message, [(record, item) for record, item, _ in kept])
    query = turned(created.operation, query, paged_snapshots.cursor_of(uow, message))
    outdated = uow.ports.codec.layout(created.operation).outdated
    query = {name: value for name, value in query.items() if name not in outdated}
    spelled: Data = uow.ports.codec.normalised(created.operation, (), query, "query")
    return spelled


def has_outdated_snapshots(uow: UnitOfWork, message: Message) -> bool:
    """Return whether an import must not leave, since an item is damaged or was read long ago."""
    uow.prefetch([entry.record for entry in message.created.entries], to_change=False)
    items = (record and record.item(entry.item) for entry, record in carried(uow, message))
    return message.is_import and any(
        not item
        or needs_a_new_snapshot(item, uow.now, uow.ports.timing)
        or uow.vault.is_damaged(item)
        for item in items
    )


def _query(uow: UnitOfWork, message: Message, asked: Sequence[tuple[Record, Item]]) -> Data:
    """Build the query of a snapshot or read-back: the ordinary, the wider, or a witness's."""
    recipe = uow.ports.recipes.recipe(asked[0][1].submitted)
    # All items of an export are read in one way, but only those that still wait remember which.
    reads = next(
        (item.reads for _, item in asked if item.awaited_read == message.id), ReadProgress()
    )
    witness = uow.record(reads.witness) if reads.witness else None
    if witness and witness.accepted and not witness.erased:
        asked = [(witness, witness.accepted)]
    parts = [_to_read(uow, record, item) for record, item in asked]
    if reads.is_wide:
        parts += map(Part, filter(None, (predecessors.content_for(uow, *each) for each in asked)))
    if isinstance(recipe, SteppedRecipe) and message.created.operation == recipe.looks_up:
        return recipe.look_up_query(parts)
    return (recipe.wider_query(parts) if reads.is_wide else None) or recipe.query(parts)


def _to_send(uow: UnitOfWork, record: Record, item: Item, entry: Entry) -> Part:
    ids = uow.vault.ids(record.ids) if item.submitted.sent_as else {}
    return Part(
        uow.vault.content(item.outgoing),
        item.target,
        str(entry.transport_guid),
        {**ids, **uow.vault.held(item.held).memo},
        days.day_of(item.submitted_at),
    )


def _to_read(uow: UnitOfWork, record: Record, item: Item) -> Part:
    validated = uow.vault.validated(item.content)
    return Part(
        validated.content,
        record.present_id(validated.identity.gis_id) or item.target or record.row_of(item),
    )


def _records(uow: UnitOfWork, job: Job, limit: int) -> Iterator[Record]:
    """Yield the intact records whose due jobs can share a message with this one."""
    streams = uow.tx.due_jobs.alike(job, uow.now, limit)
    uow.prefetch(streams)
    return (record for record in map(uow.record, streams) if is_intact(uow, record))


def _of_any_house(uow: UnitOfWork, job: Job, first: Record, limit: int) -> list[Record]:
    """Return the records of any house for one import, or none if this one must keep to its house.

    An item that GIS has denied does, and so does a probe, so that a pause finds the right house.
    """
    recipe = uow.ports.recipes.recipe_or_default(first.shown.submitted)
    if not recipe.spans_houses or first.shown.denied_at is not None or is_paused(uow, job.scope):
        return []
    streams = uow.tx.due_jobs.in_any_house(job, job.batch, uow.now, limit)
    uow.prefetch(streams)
    records = []
    for stream in streams:
        with suppress(DamagedStreamError):  # its own job will be parked
            records.append(uow.record(stream))
    return [each for each in records if each.shown.denied_at is None and is_intact(uow, each)]


def _can_be_looked_up(uow: UnitOfWork, record: Record) -> bool:
    """Return whether a query can name the item. Reject an amendment that names no row."""
    item = record.shown
    named = (
        uow.vault.validated(item.content).identity.natural_key or _to_read(uow, record, item).gis_id
    )
    if named or not item.submitted.amends:
        return True
    stepped = stepped_imports.recipe_of(uow, item)
    why = uow.vault.put_errors(record.id, [own_error(stepped.no_row)]) if stepped else None
    rejected = decisions.rejected(item, Basis.SNAPSHOT, Finding.NO_ROW, why)
    uow.change_record(record.id, record, [rejected])
    return False


def _create_import(uow: UnitOfWork, job: Job, records: Sequence[Record]) -> Message | None:
    """Put the records into a new import, but requeue those whose snapshots are too old."""
    message_guid, read_at = uow.ports.ids.guid(), uow.now
    entries: list[Entry] = []
    for record in records:
        item = record.shown
        if needs_a_new_snapshot(item, uow.now, uow.ports.timing):
            uow.change_record(
                record.id, record, decisions.requeue(record, item, RequeueReason.STALE)
            )
            continue
        read_at = min(read_at, item.snapshot.read_at if item.snapshot else read_at)
        batched = Batched(item.number, message_guid, of_item(message_guid, len(entries) + 1))
        uow.change_record(record.id, record, [batched])
        lines = uow.vault.validated(item.outgoing).lines
        entries.append(Entry(record.id, item.number, batched.transport_guid, lines))
    if not entries:
        return None

    scope, houses = job.scope, {record.shown.house for record in records}
    created = Created(
        message_guid,
        scope.org,
        scope.operation,
        "" if len(houses) > 1 else min(houses),
        Stage.SEND,
        tuple(entries),
        read_at=read_at,
        sent_as=records[0].shown.submitted.sent_as,
        mixed=len(houses) > 1,
        due=_earliest_due(records),
    )
    return uow.change_message(None, [created])


def _create_export(uow: UnitOfWork, job: Job, records: Sequence[Record]) -> Message:
    """Order one snapshot or read-back for all the records."""
    assert job.needs is not None, "the job is a record's"
    message_guid = uow.ports.ids.guid()
    progress = [record.shown.reads for record in records]
    unluckiest = max(progress, key=lambda reads: reads.failures)
    for record in records:
        uow.change_record(record.id, record, [ReadOrdered(record.shown.number, message_guid)])

    created = Created(
        message_guid,
        job.scope.org,
        job.scope.operation,
        job.scope.house,
        job.needs,
        tuple(Entry(record.id, record.shown.number) for record in records),
        replaces=unluckiest.message if unluckiest.failures else None,
        earlier_tries=unluckiest.failures,
        routine=all(reads.checks and not reads.asked for reads in progress),
        due=_earliest_due(records),
    )
    return uow.change_message(None, [created])


def _earliest_due(records: Iterable[Record]) -> Instant | None:
    return min((record.due for record in records if record.due is not None), default=None)
