"""Erases records from the vault, with every raw message that carried or listed them."""

import html
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import partial

from gisrelay.actors import projections
from gisrelay.actors.ports import Ports
from gisrelay.actors.projections import ERASED
from gisrelay.actors.turn import Turn, reading, writing
from gisrelay.actors.vaulted import Note
from gisrelay.domain.message.events import Purge, Purged
from gisrelay.domain.message.state import Message
from gisrelay.domain.recipes import recipe_for
from gisrelay.domain.record.events import Batched, Erased
from gisrelay.domain.record.state import Record
from gisrelay.domain.values import Ref

# Read as plain text, so that a reply that was cut short is searched too.
_ELEMENT_TEXT = re.compile(rb">([^<>]{1,400})<")


def erase(turn: Turn, records: Sequence[Record], note: Note) -> None:
    """Erase settled records. Every stored reply is searched, once for all of them."""
    guids: set[str] = set()
    numbers: dict[str, set[str]] = defaultdict(set)
    doomed: dict[str, set[Ref]] = defaultdict(set)
    for record in records:
        guids |= projections.known_guids(record)
        numbers[record.org] |= _numbers(turn, record)
        for event in (each.event for each in turn.tx.log.read(record.id)):
            if isinstance(event, Batched):
                guids.add(event.transport_guid)
                doomed[event.message].update(turn.tx.vault.refs(event.message))

    any_number = set().union(*numbers.values())
    for message, ref, reply in turn.tx.vault.replies():
        values = _values(reply)
        # Another organisation's account may have the same number.
        by_number = values & any_number and values & numbers[turn.message(message).created.org]
        if by_number or values & guids:
            doomed[message].add(ref)

    for message, refs in doomed.items():
        purge(turn, turn.message(message), refs, Purge.ERASURE)
    turn.tx.owe_scrub(owed=True)
    for record in records:
        turn.tx.vault.delete(turn.tx.vault.refs(record.id))
        turn.change_record(record.id, record, [Erased(turn.vaulted.put_note(record.id, note))])


def finish(ports: Ports) -> None:
    """Rid the files of what erasures have deleted, unless that is done."""
    with reading(ports) as turn:
        if not turn.tx.is_scrub_owed():
            return
    ports.store.scrub(thoroughly=True)
    with writing(ports) as turn:
        turn.tx.owe_scrub(owed=False)


def screen(turn: Turn, message: Message, ref: Ref, reply: bytes) -> None:
    """Purge a reply that has been acted on, if it speaks of an erased record: GIS still has it."""
    records = turn.tx.records
    erased = {claim.removeprefix(ERASED) for claim, _, _ in records.claims_like(ERASED)}
    named = erased and erased & {message.id, *_values(reply)}
    if not all(_is_submitted_anew(turn, guid) for guid in named):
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


def _is_submitted_anew(turn: Turn, gis_id: str) -> bool:
    """Whether the row now holds what the host has submitted since, and so may be kept."""
    owners = turn.tx.records.claimants(projections.id_claim(gis_id))
    return any(turn.record(owner).accepted for owner in owners)


def _numbers(turn: Turn, record: Record) -> set[str]:
    field = recipe_for(record.operation).natural_key_field
    datas = (turn.vaulted.content(item.content).data for item in record.items)
    return {str(data[field]).strip().lower() for data in datas if field in data}


def _values(reply: bytes) -> set[str]:
    texts = (text.decode(errors="replace") for text in set(_ELEMENT_TEXT.findall(reply)))
    return {html.unescape(text).strip().lower() for text in texts}
