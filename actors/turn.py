"""A turn: restore aggregates from the log, then commit their events and derived rows as one."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias, TypeVar

from gisrelay.actors.memory import Remembered
from gisrelay.actors.ports import Ports
from gisrelay.actors.ports.store import AnyEvent, Recorded, Transaction
from gisrelay.actors.projections import Projector
from gisrelay.actors.vaulted import Vaulted
from gisrelay.domain import journal as seals
from gisrelay.domain import organisation as pauses
from gisrelay.domain.errors import DamagedStreamError, IllegalTransitionError
from gisrelay.domain.journal import Journal
from gisrelay.domain.message import events as message_events
from gisrelay.domain.message import state as message_state
from gisrelay.domain.message.events import Acked, Created
from gisrelay.domain.message.state import Message
from gisrelay.domain.organisation import Cause, Organisation, Paused
from gisrelay.domain.record import events as record_events
from gisrelay.domain.record import state as record_state
from gisrelay.domain.record.events import Checked, Erased, Settled, Submitted
from gisrelay.domain.record.state import Record

logger = logging.getLogger("gisrelay")

_Aggregate = TypeVar("_Aggregate", Record, Message, Organisation, Journal)
_Any: TypeAlias = Record | Message | Organisation | Journal

_CLAIMING = (Submitted, Checked, Settled, Erased)


class Turn:
    """One transaction at one instant."""

    def __init__(self, ports: Ports, tx: Transaction) -> None:
        self.ports = ports
        self.tx = tx
        self.now = ports.clock.now()
        self.vaulted = Vaulted(tx.vault)
        self.tables = Projector(tx, self.vaulted, ports.timing)
        self.announcements: list[pauses.Event] = []
        self.after_commit: list[Callable[[], None]] = []

    def record(self, stream: str) -> Record:
        """Restore a record."""
        return self._restore(
            stream, lambda state, event, at: record_state.evolve(state, event, at, stream)
        )

    def message(self, stream: str) -> Message:
        """Restore a message."""
        return self._restore(stream, message_state.evolve)

    def organisation(self, org: str) -> Organisation:
        """Restore an organisation, or begin its stream."""
        if (stream := self.tx.pauses.stream(org)) is None:
            return Organisation(self.ports.ids.guid())
        blank = Organisation(stream)
        return self._restore(stream, lambda state, event, _: pauses.evolve(state or blank, event))

    def journal(self) -> Journal:
        """Restore the log's own stream."""
        if not self.tx.log.version(seals.STREAM):
            return Journal()
        return self._restore(
            seals.STREAM, lambda state, event, at: seals.evolve(state or Journal(), event, at)
        )

    def change_journal(self, event: seals.Event) -> Journal:
        """Add an event to the log's own stream."""
        journal = seals.evolve(self.journal(), event, self.now)
        self._append(journal, [event])
        return journal

    def digest(self, stream: str, version: int) -> str | None:
        """The hash of an event, if the log has one in that place."""
        return next((each.digest for each in self.tx.log.read(stream, version)), None)

    def change_record(
        self, stream: str, record: Record | None, events: Sequence[record_events.Event]
    ) -> Record:
        """Add events to a record, which is None before its first."""
        for event in events:
            record = record_state.evolve(record, event, self.now, stream)
        assert record is not None, "a record begins with an event"
        self._append(record, events)

        self.tables.record(record, with_claims=any(isinstance(each, _CLAIMING) for each in events))
        for event in events:
            if isinstance(event, Settled):
                self.tx.records.add_settlement(stream, event)
        return record

    def change_message(
        self, message: Message | None, events: Sequence[message_events.Event]
    ) -> Message:
        """Add events to a message, which is None before its first."""
        for event in events:
            message = message_state.evolve(message, event, self.now)
        assert message is not None, "a message begins with an event"
        self._append(message, events)
        self.tables.message(message, with_aliases=isinstance(events[0], Created | Acked))
        return message

    def change_organisation(self, state: Organisation, event: pauses.Event) -> None:
        """Begin or end a pause, unless that is so already."""
        if not pauses.is_news(state, event):
            return
        self._append(pauses.evolve(state, event), [event])
        self.announcements.append(event)
        self.tables.pause(state.id, event, self.now)

    def _restore(
        self, stream: str, evolve: Callable[[_Aggregate | None, Any, float], _Aggregate]
    ) -> _Aggregate:
        state: _Aggregate | None = None
        known = self.ports.memory.get(stream)
        events = self.tx.log.read(stream, known.state.version) if known else ()
        if known and events and events[0].digest == known.digest:
            state, events = known.state, events[1:]
        else:
            events = self.tx.log.read(stream)
        try:
            for recorded in events:
                state = evolve(state, recorded.event, recorded.at)
        except IllegalTransitionError as error:
            raise DamagedStreamError(stream, str(error)) from error
        if state is None:
            raise DamagedStreamError(stream, "it has no events")
        if events:
            self._remember(state, events[-1].digest)
        return state

    def _append(self, after: _Any, events: Sequence[AnyEvent]) -> None:
        """Store the events that led to the state `after`."""
        numbered = enumerate(events, start=after.version - len(events) + 1)
        recorded = [Recorded(after.id, version, self.now, event) for version, event in numbered]
        self._remember(after, self.tx.log.append(recorded))

    def _remember(self, state: _Any, digest: str) -> None:
        weight = 1 + len(state.created.entries) // 8 if isinstance(state, Message) else 1
        self.ports.memory.put(state.id, Remembered(state, digest), weight)


@contextmanager
def writing(ports: Ports) -> Iterator[Turn]:
    """A turn that commits when the block ends. Effects and alerts follow the commit."""
    with ports.store.write() as tx:
        turn = Turn(ports, tx)
        yield turn
    for effect in turn.after_commit:
        effect()
    for event in turn.announcements:
        if isinstance(event, Paused):
            level = logging.INFO if event.cause is Cause.OPERATOR else logging.WARNING
            logger.log(level, "paused %s: %s", event.scope, event.why)
        else:
            logger.info("resumed %s", event.scope)


@contextmanager
def reading(ports: Ports) -> Iterator[Turn]:
    """A turn that only looks, and holds up no writer."""
    with ports.store.read() as tx:
        yield Turn(ports, tx)
