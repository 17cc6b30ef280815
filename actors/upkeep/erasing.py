"""Erases records from the vault, with every raw message that carried or listed them."""

import html
import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial

from gisrelay.actors import clock
from gisrelay.actors.aggregates import State
from gisrelay.actors.claims import ERASED, id_claim
from gisrelay.actors.delivery import exporting
from gisrelay.actors.delivery import reading as snapshots
from gisrelay.actors.ports import Ports
from gisrelay.actors.ports.store import Kind
from gisrelay.actors.traces import export_trace, exports_with_unknown_row, known_guids
from gisrelay.actors.turn import Turn, reading, writing
from gisrelay.actors.vaulted import Note
from gisrelay.domain.export.events import Purpose
from gisrelay.domain.export.state import Export
from gisrelay.domain.incoming import Forgotten, Incoming
from gisrelay.domain.message.events import Purge, Purged
from gisrelay.domain.message.state import Message
from gisrelay.domain.organisation import ANY, Scope
from gisrelay.domain.record.events import Batched, Erased
from gisrelay.domain.record.state import Record
from gisrelay.domain.values import OUR_CODE, GisError, Ref

# Read as plain text, so that a reply that was cut short is searched too.
_ELEMENT_TEXT = re.compile(rb">([^<>]{1,400})<")
_ERASED_ERROR = GisError(OUR_CODE, "a record in it was erased")


def erase(turn: Turn, records: Sequence[Record], note: Note) -> None:
    """Erase settled records. Every stored reply is searched, once for all of them."""
    guids: set[str] = set()
    numbers: dict[str, set[str]] = defaultdict(set)
    doomed: dict[str, set[Ref]] = defaultdict(set)
    unknown: dict[str, set[Scope]] = defaultdict(set)
    for record in records:
        guids |= known_guids(record)
        for export in exports_with_unknown_row(record):
            unknown[record.operation].add(export)
        numbers[record.org] |= _numbers(turn, record)
        for event in (each.event for each in turn.tx.log.read(record.id)):
            if isinstance(event, Batched):
                guids.add(event.transport_guid)
                doomed[event.message].update(turn.tx.vault.refs(event.message))

    any_number = set().union(*numbers.values())
    for message, ref, reply in turn.tx.vault.all_of(Kind.REPLY):
        values = _values(reply)
        # Another organisation's account may have the same number.
        by_number = values & any_number and values & numbers[turn.message(message).created.org]
        if by_number or values & guids or _may_list(turn, message, reply, unknown):
            doomed[message].add(ref)

    for message, ref in _exports_asking_about(turn, guids, numbers):
        doomed[message].add(ref)
        _stop_sending(turn, turn.message(message))

    _erase_rows(turn, guids)
    _drop_exports(turn, set().union(*unknown.values()))
    for message, refs in doomed.items():
        purge(turn, turn.message(message), refs, Purge.ERASURE)
    turn.tx.owe_scrub(owed=True)
    # The log forgets what it has just sent, so exports must be given time to show it.
    if any(each.was_written_after(turn.now - turn.ports.timing.grace) for each in records):
        clock.await_grace(turn)
    for record in records:
        turn.tx.vault.delete(turn.tx.vault.refs(record.id))
        turn.change_record(record.id, record, [Erased(turn.vaulted.put_note(record.id, note))])


def erase_incoming(turn: Turn, gis_id: str, org: str | None, note: Note) -> str | None:
    """Erase the incoming rows of a meter or a debt request. Returns whose they were, if any."""
    rows = [
        row
        for row in _naming(turn, {gis_id})
        if isinstance(row, Incoming) and row.received.gis_id == gis_id
        if org in (None, row.received.org)
    ]
    if not rows:
        return None
    for row in rows:
        _forget(turn, row, turn.vaulted.put_note(row.id, note))
    _erase_rows(turn, {gis_id})
    replies = [each[:2] for each in turn.tx.vault.all_of(Kind.REPLY) if gis_id in _values(each[2])]
    for stream, ref in replies:
        if not (message := turn.message(stream)).is_import:
            purge(turn, message, [ref], Purge.ERASURE)
    turn.tx.owe_scrub(owed=True)
    return rows[0].received.org


def finish(ports: Ports) -> None:
    """Rid the files of what erasures have deleted, unless that is done."""
    with reading(ports) as turn:
        if not turn.tx.is_scrub_owed():
            return
    ports.store.scrub(thoroughly=True)
    with writing(ports) as turn:
        turn.tx.owe_scrub(owed=False)


def screen(turn: Turn, message: Message, ref: Ref, reply: bytes) -> None:
    """Purge a reply that has been acted on, if it is stale or speaks of an erased record."""
    if _is_stale_round(turn, message):
        purge(turn, message, turn.tx.vault.refs(message.id), Purge.RETENTION)
        return
    records = turn.tx.records
    if not records.has_claim_like(ERASED):
        return
    named = [each for each in (message.id, *_values(reply)) if records.claimants(ERASED + each)]
    is_named = not all(_is_submitted_anew(turn, guid) for guid in named)
    if is_named or _may_list(turn, message.id, reply, _unknown_rows(turn, message.scope)):
        purge(turn, message, [ref], Purge.ERASURE)
        turn.after_commit.append(partial(turn.ports.store.scrub, thoroughly=False))


def purge(turn: Turn, message: Message, refs: Collection[Ref], reason: Purge) -> None:
    """Delete raw XML, and say so in the message's stream."""
    if not refs and reason is Purge.ERASURE:
        return
    turn.tx.vault.delete(refs)
    # The new version fences off a call in progress, whose answer will be fetched again.
    turn.tx.work.release(message.id)
    turn.change_message(message, [Purged(tuple(sorted(refs)), reason)])


def _erase_rows(turn: Turn, guids: set[str]) -> None:
    """Incoming work goes row by row. An export goes whole, since a gap would look like absence."""
    for state in _naming(turn, guids):
        if isinstance(state, Export):
            exporting.drop(turn, state, _ERASED_ERROR)
        elif isinstance(state, Incoming):
            _forget(turn, state, None)


def _exports_asking_about(
    turn: Turn, guids: set[str], numbers: Mapping[str, set[str]]
) -> list[tuple[str, Ref]]:
    """Return the requests of exports that name one of the ids, or one of their owner's numbers."""
    any_value, found = guids.union(*numbers.values()), []
    for stream, ref, request in turn.tx.vault.all_of(Kind.REQUEST):
        if named := _values(request) & any_value:
            message = turn.message(stream)
            # A book's number or a page's size may equal an account's number by chance.
            own = numbers.get(message.created.org, ()) if message.created.entries else ()
            if not message.is_import and named & guids.union(own):
                found.append((stream, ref))
    return found


def _stop_sending(turn: Turn, message: Message) -> None:
    """Let nothing need an export's request again, and delete the host's query behind it."""
    may_be_sent = not (message.gis_guid or message.is_over)
    if message.created.export:
        export = turn.export(message.created.export)
        if may_be_sent or export.ordered.purpose is Purpose.HOST:
            exporting.drop(turn, export, _ERASED_ERROR)
    elif may_be_sent:  # its records order another, as after any failed export
        snapshots.settle(turn, message, None, ())


def _drop_exports(turn: Turn, scopes: Collection[Scope]) -> None:
    """Delete the rows of the host's exports that may list a row whose id is not known."""
    streams = {stream for stream, _, _ in turn.tx.vault.all_of(Kind.PAGE)} if scopes else ()
    for state in map(turn.restore, sorted(streams)):
        if isinstance(state, Export) and _overlaps(state.scope, scopes):
            exporting.drop(turn, state, _ERASED_ERROR)


def _unknown_rows(turn: Turn, scope: Scope) -> dict[str, set[Scope]]:
    """Return the exports like this one that erased records have marked, by their operation."""
    prefix = ERASED + export_trace(replace(scope, house=ANY))
    found: dict[str, set[Scope]] = defaultdict(set)
    marks = {claim: record for claim, record, _ in turn.tx.records.claims_like(prefix)}
    for claim, record in marks.items():
        if _overlaps(scope, [marked := replace(scope, house=claim.removeprefix(prefix))]):
            found[turn.record(record).operation].add(marked)
    return found


def _may_list(turn: Turn, message: str, reply: bytes, unknown: Mapping[str, set[Scope]]) -> bool:
    """Return whether a reply has rows, and comes of an export that may list an unknown row."""
    for operation, scopes in unknown.items():
        recipe = turn.ports.recipes.get(operation)
        has_rows = not recipe or any(name.encode() in reply for name in recipe.row_elements)
        if has_rows and _overlaps(turn.message(message).scope, scopes):
            return True
    return False


def _overlaps(scope: Scope, others: Collection[Scope]) -> bool:
    return any(scope.covers(other) or other.covers(scope) for other in others)


def _naming(turn: Turn, guids: set[str]) -> list[State]:
    pages = turn.tx.vault.all_of(Kind.PAGE)
    streams = [s for s, _, page in pages if guids & set(page.decode().lower().split('"'))]
    return list(map(turn.restore, dict.fromkeys(streams)))


def _forget(turn: Turn, row: Incoming, note: Ref | None) -> None:
    turn.tx.vault.delete([row.received.page])
    turn.change_incoming(row.id, row, Forgotten((row.received.page,), note))


def _is_stale_round(turn: Turn, message: Message) -> bool:
    """Whether a feed's page has nothing new, or repeats rows, which may have been erased since."""
    if not (message.created.export and message.is_over):
        return False
    export = turn.export(message.created.export)
    page = export.last_page if export.ordered.purpose is Purpose.INCOMING else None
    return page is not None and page.message == message.id and (page.repeats or not page.rows)


def _is_submitted_anew(turn: Turn, gis_id: str) -> bool:
    """Whether the row now holds what the host has submitted since, and so may be kept."""
    owners = turn.tx.records.claimants(id_claim(gis_id))
    return any(turn.record(owner).accepted for owner in owners)


def _numbers(turn: Turn, record: Record) -> set[str]:
    recipe = turn.ports.recipes.get(record.operation)
    field = recipe.natural_key_field if recipe else None
    datas = (turn.vaulted.content(item.content).data for item in record.items)
    return {str(data[field]).strip().lower() for data in datas if field and field in data}


def _values(reply: bytes) -> set[str]:
    texts = (text.decode(errors="replace") for text in set(_ELEMENT_TEXT.findall(reply)))
    return {html.unescape(text).strip().lower() for text in texts}
