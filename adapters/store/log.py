"""The event log on `eventsourcing`: pinned topics, and a hash chain through every stream."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Generic, TypeVar

import msgspec
from eventsourcing.persistence import AggregateRecorder, IntegrityError, StoredEvent

from gisrelay.actors.aggregates import AGGREGATE_OF
from gisrelay.actors.ports.archive import Archive
from gisrelay.actors.ports.store import ConflictError, Recorded
from gisrelay.domain.errors import DamagedStreamError

_Event = TypeVar("_Event")

_EVENTS_PER_PAGE = 1_000

# No module path in a topic, so that code can move while the log stays readable.
TOPICS = {
    kind: f"gisrelay:{aggregate.__name__}.{kind.__name__}"
    for kind, aggregate in AGGREGATE_OF.items()
}


class _State(msgspec.Struct, Generic[_Event], forbid_unknown_fields=True):
    at: float
    previous: str
    event: _Event


_DECODERS: dict[str, msgspec.json.Decoder[_State[Any]]] = {
    topic: msgspec.json.Decoder(_State[kind])  # type: ignore[valid-type]
    for kind, topic in TOPICS.items()
}


def digest(stream: object, version: int, topic: str, state: bytes) -> bytes:
    """The hash that the stream's next event holds. It covers the event's place and name too."""
    return hashlib.sha256(f"{stream}\n{version}\n{topic}\n".encode() + state).digest()


def decode(stream: str, version: int, topic: str, state: bytes) -> tuple[Recorded, str]:
    """An event, and the hash that it holds of the one before it."""
    try:
        decoded = _DECODERS[topic].decode(state)
        own = digest(stream, version, topic, state).hex()
    except (KeyError, TypeError, ValueError, RecursionError) as error:
        raise DamagedStreamError(stream, "it cannot be read", version) from error
    return Recorded(stream, version, decoded.at, decoded.event, own), decoded.previous


def unchain(
    stream: str, stored: Iterable[tuple[int, str, bytes]], start: int = 1
) -> Iterator[Recorded]:
    """A stream's events from their versions, topics and states, checking the chain on the way."""
    expected = "" if start == 1 else None
    for due, (version, topic, state) in enumerate(stored, start):
        if version != due:
            raise DamagedStreamError(stream, f"event {due} should stand in its place", version)
        recorded, previous = decode(stream, version, topic, state)
        if expected is not None and previous != expected:
            raise DamagedStreamError(stream, "it, or the event before it, was altered", version)
        expected = recorded.digest
        yield recorded


def _digest_of(stored: StoredEvent) -> str:
    return digest(stored.originator_id, stored.originator_version, stored.topic, stored.state).hex()


class ChainedLog:
    """The log within one transaction."""

    def __init__(self, recorder: AggregateRecorder, archive: Archive) -> None:
        self._recorder = recorder
        self._archive = archive

    def read(self, stream: str, start: int = 1) -> Sequence[Recorded]:
        stored = self._recorder.select_events(stream, gt=start - 1)
        parts = ((each.originator_version, each.topic, each.state) for each in stored)
        return list(unchain(stream, parts, start))

    def version(self, stream: str) -> int:
        head = self._head(stream)
        return head.originator_version if head else 0

    def positions(self, stream: str) -> Sequence[int]:
        return [stored.position for stored in self._archive.stream(stream)]

    def hashes(self, after: int, limit: int) -> Sequence[tuple[int, bytes]]:
        return [(each[0], digest(*each[1:])) for each in self._archive.events(after, limit)]

    def scan(self, after: int = 0) -> Iterator[tuple[int, Recorded]]:
        while page := self._archive.events(after, _EVENTS_PER_PAGE):
            yield from ((each[0], decode(*each[1:])[0]) for each in page)
            after = page[-1].position

    def append(self, events: Sequence[Recorded]) -> str:
        stream, first = events[0].originator_id, events[0].originator_version
        head = self._head(stream) if first > 1 else None
        if (head.originator_version if head else 0) != first - 1:
            raise ConflictError(stream)

        stored = []
        for each in events:
            state = msgspec.json.encode(
                _State(each.at, _digest_of(head) if head else "", each.event)
            )
            head = StoredEvent(stream, each.originator_version, TOPICS[type(each.event)], state)
            stored.append(head)
        try:
            self._recorder.insert_events(stored)
        except IntegrityError as error:
            raise ConflictError(stream) from error
        return _digest_of(stored[-1])

    def _head(self, stream: str) -> StoredEvent | None:
        return next(iter(self._recorder.select_events(stream, desc=True, limit=1)), None)
