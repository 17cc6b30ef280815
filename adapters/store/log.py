"""The event log on `eventsourcing`: pinned topics, and a hash chain through every stream."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import Any, Generic, Protocol, TypeVar, get_args

import msgspec
from eventsourcing.persistence import IntegrityError, Notification, StoredEvent

from gisrelay.actors.ports.store import ConflictError, Recorded
from gisrelay.domain import organisation
from gisrelay.domain.errors import DamagedStreamError
from gisrelay.domain.message import events as message_events
from gisrelay.domain.record import events as record_events

_Event = TypeVar("_Event")

_EVENTS_PER_PAGE = 1_000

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


def _decode(stored: StoredEvent) -> _State[Any]:
    try:
        return _DECODERS[stored.topic].decode(stored.state)
    except (KeyError, msgspec.DecodeError) as error:
        cause = f"event {stored.originator_version} cannot be read"
        raise DamagedStreamError(str(stored.originator_id), cause) from error


class Recorder(Protocol):
    """One of eventsourcing's application recorders, with one query more."""

    def insert_events(self, stored_events: Sequence[StoredEvent]) -> object: ...

    def select_events(
        self,
        originator_id: str,
        *,
        gt: int | None = None,
        desc: bool = False,
        limit: int | None = None,
    ) -> Sequence[StoredEvent]: ...

    def select_notifications(self, start: int | None, limit: int) -> Sequence[Notification]: ...

    def select_notification_ids(self, originator_id: str) -> Sequence[int]: ...


class ChainedLog:
    """The log within one transaction."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder

    def read(self, stream: str, start: int = 1) -> Sequence[Recorded]:
        events: list[Recorded] = []
        previous = "" if start == 1 else None
        for version, stored in enumerate(self._recorder.select_events(stream, gt=start - 1), start):
            state = _decode(stored)
            if stored.originator_version != version or previous not in (None, state.previous):
                raise DamagedStreamError(stream, f"the chain breaks before event {version}")
            previous = digest(stored)
            events.append(Recorded(stream, version, state.at, state.event, previous))
        return events

    def version(self, stream: str) -> int:
        head = self._head(stream)
        return head.originator_version if head else 0

    def positions(self, stream: str) -> Sequence[int]:
        return self._recorder.select_notification_ids(stream)

    def scan(self, after: int = 0) -> Iterator[tuple[int, Recorded]]:
        while page := self._recorder.select_notifications(after + 1, _EVENTS_PER_PAGE):
            for stored in page:
                state, stream = _decode(stored), str(stored.originator_id)
                yield stored.id, Recorded(stream, stored.originator_version, state.at, state.event)
            after = page[-1].id

    def append(self, events: Sequence[Recorded]) -> str:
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
        return digest(stored[-1])

    def _head(self, stream: str) -> StoredEvent | None:
        return next(iter(self._recorder.select_events(stream, desc=True, limit=1)), None)
