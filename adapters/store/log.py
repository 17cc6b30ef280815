"""The event log on `eventsourcing`: pinned topics, and a hash chain through every stream."""

import hashlib
from collections.abc import Sequence
from typing import Any, Generic, Protocol, TypeVar, get_args

import msgspec
from eventsourcing.persistence import IntegrityError, StoredEvent

from gisrelay.actors.ports.store import ConflictError, Recorded
from gisrelay.domain import organisation
from gisrelay.domain.errors import DamagedStreamError
from gisrelay.domain.message import events as message_events
from gisrelay.domain.record import events as record_events

_Event = TypeVar("_Event")

_AGGREGATES = {
    "Message": message_events.Event,
    "Record": record_events.Event,
    "Organisation": organisation.Event,
}

# No module path in a topic, so that code can move while the log stays readable.
TOPICS: dict[type, str] = {
    kind: f"gisrelay:{aggregate}.{kind.__name__}"
    for aggregate, events in _AGGREGATES.items()
    for kind in get_args(events)
}


class _State(msgspec.Struct, Generic[_Event], forbid_unknown_fields=True):
    at: float
    previous: str
    event: _Event


_DECODERS: dict[str, msgspec.json.Decoder[_State[Any]]] = {
    topic: msgspec.json.Decoder(_State[kind])  # type: ignore[valid-type]
    for kind, topic in TOPICS.items()
}


def digest(stored: StoredEvent) -> str:
    """The hash that the stream's next event holds. It covers the event's place and name too."""
    place = f"{stored.originator_id}\n{stored.originator_version}\n{stored.topic}\n"
    return hashlib.sha256(place.encode() + stored.state).hexdigest()


class Recorder(Protocol):
    """One of eventsourcing's application recorders, with one query more."""

    def insert_events(self, stored_events: Sequence[StoredEvent]) -> object: ...

    def select_events(
        self, originator_id: str, *, desc: bool = False, limit: int | None = None
    ) -> Sequence[StoredEvent]: ...

    def select_notification_ids(self, originator_id: str) -> Sequence[int]: ...


class ChainedLog:
    """The log within one transaction."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder

    def read(self, stream: str) -> Sequence[Recorded]:
        events: list[Recorded] = []
        previous = ""
        for version, stored in enumerate(self._recorder.select_events(stream), start=1):
            try:
                state = _DECODERS[stored.topic].decode(stored.state)
            except (KeyError, msgspec.DecodeError) as error:
                raise DamagedStreamError(stream, f"event {version} cannot be read") from error
            if stored.originator_version != version or state.previous != previous:
                raise DamagedStreamError(stream, f"the chain breaks before event {version}")
            events.append(Recorded(stream, version, state.at, state.event))
            previous = digest(stored)
        return events

    def version(self, stream: str) -> int:
        head = self._head(stream)
        return head.originator_version if head else 0

    def positions(self, stream: str) -> Sequence[int]:
        return self._recorder.select_notification_ids(stream)

    def append(self, events: Sequence[Recorded]) -> None:
        stream, first = events[0].originator_id, events[0].originator_version
        head = self._head(stream) if first > 1 else None
        if (head.originator_version if head else 0) != first - 1:
            raise ConflictError(stream)

        stored = []
        for each in events:
            state = msgspec.json.encode(_State(each.at, digest(head) if head else "", each.event))
            head = StoredEvent(stream, each.originator_version, TOPICS[type(each.event)], state)
            stored.append(head)
        try:
            self._recorder.insert_events(stored)
        except IntegrityError as error:
            raise ConflictError(stream) from error

    def _head(self, stream: str) -> StoredEvent | None:
        return next(iter(self._recorder.select_events(stream, desc=True, limit=1)), None)
