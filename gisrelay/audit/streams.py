"""Replays one stream from its stored rows, and checks the vault content that it refers to."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import msgspec
from eventsourcing.persistence import StoredEvent

from gisrelay.adapters.store.log import follow_chain
from gisrelay.adapters.store.vault import reference
from gisrelay.application import aggregates
from gisrelay.application.aggregates import State
from gisrelay.application.ports.raw_rows import EventRow, VaultRow
from gisrelay.application.ports.store import Recorded
from gisrelay.application.topics import TOPIC_OF
from gisrelay.audit.flaws import Flaw
from gisrelay.domain.content import ValidatedContent
from gisrelay.domain.errors import DamagedStreamError, IllegalTransitionError
from gisrelay.domain.record.events import Erased
from gisrelay.domain.values import GisError, Ref

_CONTENT = msgspec.json.Decoder(ValidatedContent)
_ERRORS = msgspec.json.Decoder(list[GisError])


class Replayed(NamedTuple):
    """A stream's events and the state that they lead to."""

    events: list[Recorded]
    state: State


class StreamVault:
    """One stream's vault content as the projection reads it. Unreadable content raises."""

    def __init__(self, rows: Iterable[VaultRow]) -> None:
        self.rows = {row.ref: row for row in rows}
        self._validated: dict[Ref, ValidatedContent] = {}

    def text(self, ref: Ref) -> str:
        return self.rows[ref].content.decode()

    def validated(self, ref: Ref) -> ValidatedContent:
        if ref not in self._validated:
            self._validated[ref] = _CONTENT.decode(self.rows[ref].content)
        return self._validated[ref]

    def errors(self, ref: Ref) -> Sequence[GisError]:
        return _ERRORS.decode(self.rows[ref].content)


def decoded(stream: str, rows: Iterable[EventRow], start: int = 1) -> Iterator[Recorded]:
    """Decode rows as the events of that stream from version `start` on, checking their chain."""
    return follow_chain((StoredEvent(stream, *row[2:]) for row in rows), start)


def replay(stream: str, stored: Sequence[EventRow]) -> Replayed | Flaw:
    """Fold a stream's rows, or return the first flaw in its hash chain or its transitions."""
    events: list[Recorded] = []
    state: Any = None
    try:
        for recorded in decoded(stream, stored):
            state = aggregates.evolve(state, recorded.event, recorded.at, stream)
            events.append(recorded)
    except DamagedStreamError as error:
        return flaw_at(stored[len(events)], error.cause)
    except IllegalTransitionError as error:
        return flaw_at(stored[len(events)], f"the transition tables do not allow it: {error}")
    if state.id != stream:
        return flaw_at(stored[0], f"it belongs in stream {state.id}")
    return Replayed(events, state)


def is_intact(row: VaultRow) -> bool:
    """Return whether a row of the vault holds the content that its reference was made of."""
    return reference(row.stream, row.secret, row.content) == row.ref


def flaw_at(stored: EventRow, cause: str) -> Flaw:
    """Return a flaw that is placed at that event."""
    return Flaw(cause, stored.position, stored.stream, stored.version)


def vault_flaws(
    stored: Sequence[EventRow],
    events: Sequence[Recorded],
    vault_rows: Mapping[str, VaultRow],
    *,
    only: Container[str] | None = None,
) -> Iterator[Flaw]:
    """Yield a flaw for content that was altered, or that is gone with no event to say so.

    With `only`, no other references are required, since a bundle carries just some of the content.
    """
    wanted: dict[str, tuple[EventRow, str]] = {}
    gone: set[str] = set()
    for row, recorded in zip(stored, events, strict=True):
        event, topic = recorded.event, TOPIC_OF[type(recorded.event)]
        if isinstance(event, Erased):
            gone |= vault_rows.keys() - {event.note}
            wanted.clear()
        for name, kind in topic.references.items():
            named = getattr(event, name)
            for ref in filter(None, named if isinstance(named, tuple) else [named]):
                if only is None or ref in only:
                    wanted.setdefault(ref, (row, kind))
        for ref in getattr(event, topic.deletes) if topic.deletes else ():
            gone.add(ref)
            wanted.pop(ref, None)

    for ref, vault_row in vault_rows.items():
        row, named = wanted.pop(ref, (stored[-1], vault_row.kind))
        if not is_intact(vault_row) or vault_row.kind != named:
            yield replace(flaw_at(row, f"its {named} in the vault was altered"), in_vault=True)
    if not gone.isdisjoint(vault_rows):
        yield replace(
            flaw_at(stored[-1], "content that was erased is back in the vault"), in_vault=True
        )
    for row, named in wanted.values():
        yield replace(flaw_at(row, f"its {named} is missing from the vault"), in_vault=True)
