"""Replays one stream from its stored rows, and checks the vault content that it refers to."""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import fields, replace
from typing import Any, NamedTuple, TypeAlias

from gisrelay.actors.ports.archive import Piece, Stored
from gisrelay.actors.ports.store import Kind, Recorded
from gisrelay.adapters.store.log import AGGREGATE_OF, TOPICS, unchain
from gisrelay.adapters.store.vault import reference
from gisrelay.audit.flaws import Flaw
from gisrelay.domain import journal, organisation
from gisrelay.domain.errors import DamagedStreamError, IllegalTransitionError
from gisrelay.domain.journal import Journal
from gisrelay.domain.message import state as message_state
from gisrelay.domain.message.events import Purged
from gisrelay.domain.message.state import Message
from gisrelay.domain.organisation import Organisation
from gisrelay.domain.record import state as record_state
from gisrelay.domain.record.events import Erased
from gisrelay.domain.record.state import Record

State: TypeAlias = Record | Message | Organisation | Journal

_KINDS = {kind.value: kind for kind in Kind} | {"poll": Kind.REQUEST}

REFERENCES = {
    event: [(each.name, _KINDS[each.name]) for each in fields(event) if each.name in _KINDS]
    for event in TOPICS
}
"""Each event's fields that refer to the vault, with the kind of content that they name."""


class Replayed(NamedTuple):
    """A stream's events and the state that they lead to."""

    events: list[Recorded]
    state: State


def replay(stream: str, stored: Sequence[Stored]) -> Replayed | Flaw:
    """Follow the chain and the transition tables, as far as the first event that is wrong."""
    events: list[Recorded] = []
    state: Any = None
    try:
        for recorded in unchain(stream, (each[2:] for each in stored)):
            aggregate = AGGREGATE_OF[type(recorded.event)]
            if events and aggregate != AGGREGATE_OF[type(events[0].event)]:
                raise IllegalTransitionError(f"an event of a {aggregate} in another kind of stream")
            state = _EVOLVE[aggregate](state, recorded.event, recorded.at, stream)
            events.append(recorded)
    except DamagedStreamError as error:
        return at(stored[len(events)], error.cause)
    except IllegalTransitionError as error:
        return at(stored[len(events)], f"the transition tables do not allow it: {error}")
    if state.id != stream:
        return at(stored[0], f"it belongs in stream {state.id}")
    return Replayed(events, state)


_EVOLVE: dict[str, Callable[[Any, Any, float, str], State]] = {
    "Record": record_state.evolve,
    "Message": lambda state, event, at, _: message_state.evolve(state, event, at),
    "Organisation": lambda state, event, _, stream: organisation.evolve(
        state or Organisation(stream), event
    ),
    "Journal": lambda state, event, at, _: journal.evolve(state or Journal(), event, at),
}


def at(stored: Stored, cause: str) -> Flaw:
    """A flaw in that event."""
    return Flaw(cause, stored.position, stored.stream, stored.version)


def vault_flaws(
    stored: Sequence[Stored],
    events: Sequence[Recorded],
    pieces: Mapping[str, Piece],
    kinds: Container[str] = frozenset(Kind),
) -> Iterator[Flaw]:
    """Content of those kinds that was altered, or that is gone with no event to say so."""
    wanted: dict[str, tuple[Stored, str]] = {}
    gone: set[str] = set()
    for row, recorded in zip(stored, events, strict=True):
        event = recorded.event
        if isinstance(event, Erased):
            gone |= pieces.keys() - {event.note}
            wanted.clear()
        for name, kind in REFERENCES[type(event)]:
            if (ref := getattr(event, name)) and kind in kinds:
                wanted.setdefault(ref, (row, kind))
        if isinstance(event, Purged):
            for ref in event.pieces:
                gone.add(ref)
                wanted.pop(ref, None)

    for ref, piece in pieces.items():
        row, named = wanted.pop(ref, (stored[-1], piece.kind))
        if reference(piece.secret, piece.content) != ref or piece.kind != named:
            yield replace(at(row, f"its {named} in the vault was altered"), in_vault=True)
    if not gone.isdisjoint(pieces):
        yield replace(at(stored[-1], "content that was erased is back in the vault"), in_vault=True)
    for row, named in wanted.values():
        yield replace(at(row, f"its {named} is missing from the vault"), in_vault=True)
