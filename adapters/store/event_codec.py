"""Turns events into stored bytes and back. An old version is upcast as it is read.

Stored bytes are never rewritten, so a change to an event changes no hash.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, Generic, TypeVar

import msgspec

from gisrelay.application.topics import Topic, Upcast

_Event = TypeVar("_Event")

_WELL_FORMED = re.compile(r"gisrelay:[A-Za-z]{1,30}\.[A-Za-z]{1,30}(\.v[0-9]{1,4})?")


class State(msgspec.Struct, Generic[_Event], forbid_unknown_fields=True):
    """What the column `state` holds. `previous` is the hash of the stream's previous event."""

    at: float
    previous: str
    event: _Event


class UnknownTopicError(Exception):
    """The topic looks like one of ours, but names an event or a version that this code lacks."""


class EventCodec:
    """Writes the present version of each event, and reads that and every earlier one."""

    def __init__(self, topics: Mapping[type, Topic]) -> None:
        self._encode = msgspec.json.Encoder().encode
        self._stored_as = {kind: topic.stored_as() for kind, topic in topics.items()}
        self._decoders: dict[str, Callable[[bytes], State[Any]]] = {}
        for kind, topic in topics.items():
            decode = msgspec.json.Decoder(State[kind]).decode  # type: ignore[valid-type]
            self._decoders[topic.stored_as()] = decode
            for done in range(len(topic.upcasts)):
                upcast = partial(_upcast, topic.upcasts[done:], decode)
                self._decoders[topic.stored_as(done + 1)] = upcast

    def encode(self, state: State[Any]) -> tuple[str, bytes]:
        """Return the topic and the bytes to store."""
        return self._stored_as[type(state.event)], self._encode(state)

    def decode(self, topic: str, stored: bytes) -> State[Any]:
        """Return the state with its event in the present version. Bad bytes are a `ValueError`."""
        if decode := self._decoders.get(topic):
            return decode(stored)
        if _WELL_FORMED.fullmatch(topic):
            raise UnknownTopicError(
                f"this gisrelay does not know {topic}; if a newer one wrote it, upgrade gisrelay"
            )
        raise ValueError("the topic is malformed")


def _upcast(
    steps: Sequence[Upcast], decode: Callable[[bytes], State[Any]], stored: bytes
) -> State[Any]:
    state = msgspec.json.decode(stored, type=State[dict[str, Any]])
    for step in steps:
        state.event = step(state.event)
    return decode(msgspec.json.encode(state))
