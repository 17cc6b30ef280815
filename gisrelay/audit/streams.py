"""Replays one stream from its stored rows, and checks the vault content that it refers to."""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import fields, replace
from typing import Any, NamedTuple

from gisrelay.actors import aggregates
from gisrelay.actors.aggregates import State
from gisrelay.actors.ports.archive import Piece, Stored
from gisrelay.actors.ports.store import Kind, Recorded
from gisrelay.adapters.store.log import TOPICS, unchain
from gisrelay.adapters.store.vault import reference
from gisrelay.audit.flaws import Flaw
from gisrelay.domain.errors import DamagedStreamError, IllegalTransitionError
from gisrelay.domain.export.events import Dropped
from gisrelay.domain.incoming import Forgotten
from gisrelay.domain.message.events import Purged
from gisrelay.domain.record.events import Erased
from gisrelay.domain.upload.events import Discarded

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
            state = aggregates.evolve(state, recorded.event, recorded.at, stream)
            events.append(recorded)
    except DamagedStreamError as error:
        return at(stored[len(events)], error.cause)
    except IllegalTransitionError as error:
        return at(stored[len(events)], f"the transition tables do not allow it: {error}")
    if state.id != stream:
        return at(stored[0], f"it belongs in stream {state.id}")
    return Replayed(events, state)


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
            named = getattr(event, name) if kind in kinds else None
            for ref in filter(None, named if isinstance(named, tuple) else [named]):
                wanted.setdefault(ref, (row, kind))
        if isinstance(event, Purged | Dropped | Forgotten | Discarded):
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
