"""The derived tables as functions of the aggregates, so that the log can always rebuild them."""

from collections.abc import Callable

from gisrelay.actors.ports.store import Ending, Job, Pause, Standing, Transaction, Urgency
from gisrelay.actors.vaulted import Vaulted
from gisrelay.domain.message.state import Message, State, due_at
from gisrelay.domain.organisation import Paused, Proof, Resumed, Scope
from gisrelay.domain.recipes import recipe_for
from gisrelay.domain.recipes.recipe import Identity
from gisrelay.domain.record.state import Item, Record, need
from gisrelay.domain.timing import Timing, step
from gisrelay.domain.values import Content, Instant, Ref, Stage

ERASED = "erased "
"""Begins each claim that an erased record leaves."""


def message_job(message: Message, timing: Timing) -> Job | None:
    """The message's row of the due-time table."""
    if (due := due_at(message, timing)) is None:
        return None
    urgency = Urgency.PRESSING
    if message.state is State.TIMED_OUT:
        urgency = Urgency.ROUTINE
    elif message.created.routine or (message.timed_out_at is not None and not message.gis_guid):
        urgency = Urgency.FOLLOW_UP
    return Job(message.id, message.scope, due, urgency)


def asked_job(message: Message, now: Instant) -> Job | None:
    """The message's row when an operator wants a look now, even one that is no longer watched."""
    return None if message.is_over else Job(message.id, message.scope, now)


def record_job(record: Record, timing: Timing) -> Job | None:
    """The record's row of the due-time table."""
    item = record.current
    if item is None or (needed := need(item, timing)) is None:
        return None
    sending = needed.stage is Stage.SEND
    operation = record.operation if sending else recipe_for(record.operation).export
    return Job(
        record.id,
        Scope(record.org, item.house, operation),
        needed.due_at,
        Urgency.ROUTINE if needed.routine else Urgency.PRESSING,
        needed.stage,
        item.batch_limit if sending else None,
    )


def standing(record: Record, key: str, item: Item) -> Standing:
    """How an item stands. That of the shown item is the record's row."""
    settled, latest = item.settled, record.items[-1]
    doubts = item.doubted.errors if item.doubted else None
    return Standing(
        record=record.id,
        org=record.org,
        operation=record.operation,
        key=key,
        house=item.house,
        item=item.number,
        status=item.status,
        phase=item.phase,
        gis_id=(settled and settled.gis_id) or record.gis_id,
        message=None if settled else item.export or item.message,
        finding=settled.finding if settled else item.finding,
        errors=settled.errors if settled else doubts,
        basis=settled.basis if settled else None,
        waiting=None if settled or latest is item or latest.settled else latest.number,
        overtaken=record.overtaken,
    )


def id_claim(gis_id: str) -> str:
    """The claim to a GIS row."""
    return f"id {gis_id}"


def key_claim(natural_key: str) -> str:
    """The claim to a natural key."""
    return f"key {natural_key}"


def row_claims(row: Identity) -> set[str]:
    """What no other record may have while this content is in GIS or on its way."""
    found = {id_claim(row.gis_id)} if row.gis_id else set()
    if row.natural_key and not row.closed:
        found.add(key_claim(row.natural_key))
    return found


def known_guids(record: Record) -> set[str]:
    """The GUIDs by which a reply may still speak of a record."""
    guids = [record.gis_id]
    for item in record.items:
        guids += [item.target, item.message, item.transport_guid]
    return set(filter(None, guids))


def claims(record: Record, content_of: Callable[[Ref], Content]) -> set[str]:
    """The natural keys and GIS ids that belong to the record. An erased one only leaves a trace."""
    if record.erased:
        return {ERASED + guid for guid in (record.id, *known_guids(record))}
    recipe, unsettled = recipe_for(record.operation), record.unsettled
    gis_ids = [record.gis_id, *(item.target for item in unsettled)]
    found = {id_claim(gis_id) for gis_id in gis_ids if gis_id}
    for item in (*unsettled, record.accepted):
        if item:
            found |= row_claims(recipe.identity(content_of(item.content).data))
    return found


def aliases(message: Message) -> set[str]:
    """GIS's GUID for the message, and the TransportGUIDs of its items."""
    guids = [message.gis_guid, *(entry.transport_guid for entry in message.created.entries)]
    return set(filter(None, guids))


def ending(message: Message) -> Ending | None:
    """The message's row of the table that retention works from."""
    kept = message.is_over and message.request and not message.expired
    return Ending(message.is_import, message.changed_at) if kept else None


class Projector:
    """Writes the derived rows."""

    def __init__(self, tx: Transaction, vaulted: Vaulted, timing: Timing) -> None:
        self._tx = tx
        self._vaulted = vaulted
        self._timing = timing

    def record(self, record: Record, *, with_claims: bool = True) -> None:
        """Bring a record's rows up to date."""
        records = self._tx.records
        if record.erased:
            records.remove(record.id)
        else:
            records.put(standing(record, self._vaulted.text(record.key), record.shown))
        self._schedule(record.id, record_job(record, self._timing))
        if with_claims:
            claimed = claims(record, self._vaulted.content)
            records.put_claims(record.id, record.org, record.operation, claimed)

    def message(self, message: Message, *, with_aliases: bool = True) -> None:
        """Bring a message's rows up to date."""
        self._schedule(message.id, message_job(message, self._timing))
        if with_aliases:
            self._tx.messages.put_aliases(message.id, aliases(message))
        if message.is_over:
            self._tx.messages.put_ending(message.id, ending(message))

    def pause(self, stream: str, event: Paused | Resumed, at: Instant) -> None:
        """Apply an organisation's event."""
        pauses = self._tx.pauses
        if pauses.stream(event.scope.org) is None:
            pauses.put_stream(event.scope.org, stream)
        if isinstance(event, Resumed):
            pauses.remove(event.scope, event.cause)
        elif event.until is Proof.OPERATOR:
            pauses.put(Pause(event, at, probe_at=None))
        else:
            pauses.put(Pause(event, at, at + step(event.probe_ladder(self._timing), 0)))

    def _schedule(self, subject: str, job: Job | None) -> None:
        if job is None:
            self._tx.work.remove(subject)
        else:
            self._tx.work.put(job)
