"""The `eventsourcing` mapper, which turns events into stored bytes and back.

The library's own mapper stores a class's module path as its topic, and loads a newer version of
an event without complaint. This one takes topics from a pinned table, upcasts an older version as
it is read, and refuses a newer one. Stored bytes are never rewritten, so no hash ever changes.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar

import msgspec
from eventsourcing.domain import DomainEventProtocol
from eventsourcing.persistence import Mapper, StoredEvent, Transcoder

from gisrelay.application.topics import Topic, Upcast
from gisrelay.domain.values import Instant

_Event = TypeVar("_Event")

_WELL_FORMED = re.compile(r"gisrelay:[A-Za-z]{1,30}\.[A-Za-z]{1,30}(\.v[0-9]{1,4})?")


class ChainedEvent(NamedTuple):
    """A domain event as `eventsourcing` sees it. `previous` is the hash of the event before it."""

    originator_id: str
    originator_version: int
    at: Instant
    previous: str
    event: Any


class UnknownTopicError(Exception):
    """The topic looks like one of ours, but names an event or a version that this code lacks."""


class _State(msgspec.Struct, Generic[_Event], forbid_unknown_fields=True):
    """The JSON object in the column `state`."""

    at: float
    previous: str
    event: _Event


class _JsonTranscoder(Transcoder):
    """Encodes a state with msgspec, and decodes one with its event as plain fields."""

    def encode(self, obj: object) -> bytes:
        return msgspec.json.encode(obj)

    def decode(self, data: bytes) -> _State[dict[str, Any]]:
        return msgspec.json.decode(data, type=_State[dict[str, Any]])


class EventMapper(Mapper[str]):
    """Writes the present version of each event, and reads that and every earlier one."""

    def __init__(self, topics: Mapping[type, Topic]) -> None:
        super().__init__(_JsonTranscoder())
        self._topic_of = {kind: topic.stored_as() for kind, topic in topics.items()}
        self._decoders: dict[str, Callable[[bytes], _State[Any]]] = {}
        for kind, topic in topics.items():
            # A decoder for each class checks and builds the event in one pass.
            decode = msgspec.json.Decoder(_State[kind]).decode  # type: ignore[valid-type]
            self._decoders[topic.stored_as()] = decode
            for done in range(len(topic.upcasts)):
                upcast = partial(self._upcast, topic.upcasts[done:], decode)
                self._decoders[topic.stored_as(done + 1)] = upcast

    def to_stored_event(self, domain_event: DomainEventProtocol[str]) -> StoredEvent:
        """Return the row to store for a `ChainedEvent`."""
        assert isinstance(domain_event, ChainedEvent), "the log maps nothing else"
        stream, version, at, previous, event = domain_event
        state = self.transcoder.encode(_State(at, previous, event))
        return StoredEvent(stream, version, self._topic_of[type(event)], state)

    def to_domain_event(self, stored_event: StoredEvent) -> ChainedEvent:
        """Return a stored event in its present version.

        Raises `UnknownTopicError`, or `ValueError` for a malformed topic or state.
        """
        topic = stored_event.topic
        if decode := self._decoders.get(topic):
            state = decode(stored_event.state)
            stream, version = str(stored_event.originator_id), stored_event.originator_version
            return ChainedEvent(stream, version, state.at, state.previous, state.event)
        if _WELL_FORMED.fullmatch(topic):
            raise UnknownTopicError(
                f"this gisrelay does not know {topic}; if a newer one wrote it, upgrade gisrelay"
            )
        raise ValueError("the topic is malformed")

    def _upcast(
        self, steps: Sequence[Upcast], decode: Callable[[bytes], _State[Any]], stored: bytes
    ) -> _State[Any]:
        state = self.transcoder.decode(stored)
        for step in steps:
            state.event = step(state.event)
        return decode(self.transcoder.encode(state))
