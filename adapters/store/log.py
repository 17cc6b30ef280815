"""The event log on `eventsourcing`: pinned topics, and a hash chain through every stream."""

import hashlib
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from operator import attrgetter, itemgetter

from eventsourcing.persistence import ApplicationRecorder, StoredEvent

from gisrelay.adapters.store.mapper import ChainedEvent, EventMapper, UnknownTopicError
from gisrelay.adapters.store.packing import Packer
from gisrelay.adapters.store.session import ENTRY_BYTES, Session, Table
from gisrelay.adapters.store.sql import Connection, Row
from gisrelay.application.ports.raw_rows import EventRow, RawRows
from gisrelay.application.ports.store import ConflictError, Head, Recorded
from gisrelay.application.topics import TOPIC_OF
from gisrelay.domain import journal
from gisrelay.domain.errors import DamagedStreamError

_EVENTS_PER_PAGE = 250
_EMPTY = Head(0, "")
_MAPPER = EventMapper(TOPIC_OF)
_PARTS = attrgetter("originator_version", "topic", "state")

PLAIN_STREAM = journal.STREAM
"""This stream is never packed, since a worker of format 1 learns from it that it must stop."""

TOPICS = {kind: topic.stored_as() for kind, topic in TOPIC_OF.items()}


def digest(stream: object, version: int, topic: str, state: bytes) -> bytes:
    """Return an event's hash, which covers its stream, version and topic as well as its state."""
    return hashlib.sha256(f"{stream}\n{version}\n{topic}\n".encode() + state).digest()


def decode(stored: StoredEvent) -> tuple[Recorded, str]:
    """Return a stored event with its own hash, and the hash that it holds of the one before it."""
    try:
        stream, version, at, previous, event = _MAPPER.to_domain_event(stored)
        own = digest(stream, version, stored.topic, stored.state).hex()
    except UnknownTopicError as error:
        raise _damaged(stored, str(error)) from None
    except (KeyError, TypeError, ValueError, RecursionError) as error:
        raise _damaged(stored, "it cannot be read") from error
    return Recorded(stream, version, at, event, own), previous


def follow_chain(stored_events: Iterable[StoredEvent], start: int = 1) -> Iterator[Recorded]:
    """Decode one stream's events from version `start` on, checking the hash chain on the way.

    Raises `DamagedStreamError` at the first event that is out of place or does not fit.
    """
    expected = "" if start == 1 else None
    for version, stored in enumerate(stored_events, start):
        if stored.originator_version != version:
            raise _damaged(stored, f"event {version} should stand in its place")
        recorded, previous = decode(stored)
        if expected is not None and previous != expected:
            raise _damaged(stored, "it, or the event before it, was altered")
        expected = recorded.digest
        yield recorded


def _damaged(stored: StoredEvent, cause: str) -> DamagedStreamError:
    return DamagedStreamError(str(stored.originator_id), cause, stored.originator_version)


def _store_events(connection: Connection, rows: list[Row]) -> None:
    connection.recorder.insert_events([StoredEvent(*row) for row in rows])


EVENTS = Table(
    "stored_events",
    ("originator_id", "originator_version", "topic", "state"),
    key_size=2,
    insert=_store_events,
)
_OF_STREAMS = f"""
    SELECT {", ".join(EVENTS.columns)} FROM stored_events WHERE originator_id IN ({{}})
    ORDER BY 1, 2
"""
_LAST_OF_STREAMS = f"""
    SELECT {", ".join(EVENTS.columns)} FROM stored_events
    WHERE (originator_id, originator_version) IN (
        SELECT originator_id, max(originator_version) FROM stored_events
        WHERE originator_id IN ({{}}) GROUP BY originator_id
    )
"""


class ChainedLog:
    """The `Log` port on one connection. It calls `on_new_stream` with the id of each new stream."""

    def __init__(
        self, sql: Session, packer: Packer, raw_rows: RawRows, on_new_stream: Callable[[str], None]
    ) -> None:
        self._sql = sql
        self._pack, self.unpack = packer.pack, packer.unpack
        self._raw_rows = raw_rows
        self._on_new_stream = on_new_stream
        self._heads: dict[str, Head] = sql.cache()
        self._fetched: dict[str, list[Row]] = sql.cache()
        self._first_positions: dict[str, int] = sql.cache()

    def read(self, stream: str, start: int = 1) -> Sequence[Recorded]:
        if (rows := self._fetched.pop(stream, None)) is None:
            if stream in self._heads:  # every stream with a buffered event is in there
                self._sql.flush_table(EVENTS)
            selected = self._sql.connection.recorder.select_events(stream, gt=start - 1)
            rows = list(map(_PARTS, selected))
        stored = (
            StoredEvent(stream, version, topic, self.unpack(state))
            for version, topic, state in rows
            # A version that is not a number is kept, so that the chain's check reports it.
            if not (isinstance(version, int) and version < start)
        )
        events = list(follow_chain(stored, start))
        if events:
            self._cache_head(stream, Head(events[-1].originator_version, events[-1].digest))
        return events

    def head(self, stream: str) -> Head:
        if (head := self._heads.get(stream)) is None:
            last = self._sql.connection.recorder.select_events(stream, desc=True, limit=1)
            head = self._cache_head(
                stream, self._head_at(stream, *_PARTS(last[0])) if last else _EMPTY
            )
        return head

    def digest_at(self, stream: str, version: int) -> str | None:
        self._sql.flush_table(EVENTS)
        two = self._sql.connection.recorder.select_events(stream, gt=version - 1, lte=version + 1)
        stored = (replace(each, state=self.unpack(each.state)) for each in two)
        events = list(follow_chain(stored, version))
        return events[0].digest if events else None

    def version(self, stream: str) -> int:
        return self.head(stream).version

    def prefetch(self, streams: Collection[str], *, but_known: Container[str]) -> None:
        """Read those streams in a few statements, except where state and head are both cached."""
        wanted = [each for each in streams if each not in but_known or each not in self._heads]
        if not (wanted := [each for each in wanted if each not in self._fetched]):
            return
        if any(each in self._heads for each in wanted):
            self._sql.flush_table(EVENTS)
        known, select = (
            {each: None for each in wanted if each in but_known},
            self._sql.execute_for_keys,
        )
        for last in select(_LAST_OF_STREAMS, known):
            self._cache_head(last[0], self._head_at(*last))
        others = select(_OF_STREAMS, [each for each in wanted if each not in known])
        for stream, events in groupby(others, itemgetter(0)):
            rows = self._fetched[stream] = [row[1:] for row in events]
            self._cache_head(stream, self._head_at(stream, *rows[-1]))
            self._sql.count_cached(len(rows) * ENTRY_BYTES)

    def positions(self, stream: str) -> Sequence[int]:
        return [stored.position for stored in self._raw_rows.stream(stream)]

    def first_position(self, stream: str) -> int:
        if stream not in self._first_positions:
            self._first_positions[stream] = self.positions(stream)[0]
        return self._first_positions[stream]

    def hashes(self, after: int, limit: int) -> Sequence[tuple[int, bytes]]:
        return [(row.position, digest(*row[1:])) for row in self._rows(after, limit)]

    def scan(self, after: int = 0) -> Iterator[tuple[int, Recorded]]:
        return ((row.position, decode(StoredEvent(*row[1:]))[0]) for row in self._rows(after))

    def recorder(self) -> ApplicationRecorder:
        self._sql.flush_table(EVENTS)
        return self._sql.connection.application_recorder()

    def append(self, events: Sequence[Recorded]) -> str:
        self._sql.make_room()
        stream, first = events[0].originator_id, events[0].originator_version
        # A new stream's id is random. Should it exist after all, the table's key refuses it.
        head = self._heads.get(stream, _EMPTY) if first == 1 else self.head(stream)
        if head.version != first - 1:
            raise ConflictError(stream)
        if first == 1:
            self._on_new_stream(stream)
        self._fetched.pop(stream, None)
        previous = head.digest
        for _, version, at, event, _ in events:
            stored = _MAPPER.to_stored_event(ChainedEvent(stream, version, at, previous, event))
            state = stored.state if stream == PLAIN_STREAM else self._pack(stored.state)
            self._sql.put(EVENTS, (stream, version, stored.topic, state))
            previous = digest(stream, version, stored.topic, stored.state).hex()
        return self._cache_head(stream, Head(events[-1].originator_version, previous)).digest

    def _rows(self, after: int, limit: int = 2**62) -> Iterator[EventRow]:
        while limit and (page := self._raw_rows.events(after, min(limit, _EVENTS_PER_PAGE))):
            yield from page
            after, limit = page[-1].position, limit - len(page)

    def _cache_head(self, stream: str, head: Head) -> Head:
        if stream not in self._heads:
            self._sql.count_cached(ENTRY_BYTES)
        self._heads[stream] = head
        return head

    def _head_at(self, stream: str, version: int, topic: str, state: object) -> Head:
        if not isinstance(state, bytes):  # reading the stream reports the damage
            return Head(version, "")
        return Head(version, digest(stream, version, topic, self.unpack(state)).hex())
