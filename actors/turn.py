"""A turn: restore aggregates from the log, then commit their events and derived rows as one."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from gisrelay.actors import projections
from gisrelay.actors.ports import Ports
from gisrelay.actors.ports.store import AnyEvent, Job, Pause, Recorded, Transaction
from gisrelay.actors.vaulted import Vaulted
from gisrelay.domain import organisation as pauses
from gisrelay.domain.errors import DamagedStreamError, IllegalTransitionError
from gisrelay.domain.message import events as message_events
from gisrelay.domain.message import state as message_state
from gisrelay.domain.message.state import Message
from gisrelay.domain.organisation import Cause, Organisation, Paused
from gisrelay.domain.record import events as record_events
from gisrelay.domain.record import state as record_state
from gisrelay.domain.record.events import Checked, Settled, Submitted
from gisrelay.domain.record.state import Record
from gisrelay.domain.timing import step

logger = logging.getLogger("gisrelay")

_Aggregate = TypeVar("_Aggregate")


class Turn:
    """One transaction at one instant. Nothing outlives it, so a failed commit spoils nothing."""

    def __init__(self, ports: Ports, tx: Transaction) -> None:
        self.ports = ports
        self.tx = tx
        self.now = ports.clock.now()
        self.vaulted = Vaulted(tx.vault)
        self.announcements: list[pauses.Event] = []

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

    def change_record(
        self, stream: str, record: Record | None, events: Sequence[record_events.Event]
    ) -> Record:
        """Add events to a record, which is None before its first."""
        self._append(stream, record.version if record else 0, events)
        for event in events:
            record = record_state.evolve(record, event, self.now, stream)
        assert record is not None, "a record begins with an event"

        records = self.tx.records
        records.put(projections.standing(record, self.vaulted.text(record.key), record.shown))
        self._schedule(stream, projections.record_job(record, self.ports.timing))
        if any(isinstance(event, Submitted | Checked | Settled) for event in events):
            claims = projections.claims(record, self.vaulted)
            records.put_claims(stream, record.org, record.operation, claims)
        for event in events:
            if isinstance(event, Settled):
                records.add_settlement(stream, event)
        return record

    def change_message(
        self, stream: str, message: Message | None, events: Sequence[message_events.Event]
    ) -> Message:
        """Add events to a message, which is None before its first."""
        self._append(stream, message.version if message else 0, events)
        for event in events:
            message = message_state.evolve(message, event, self.now)
        assert message is not None, "a message begins with an event"
        self._schedule(stream, projections.message_job(message, self.ports.timing))
        return message

    def change_organisation(self, state: Organisation, event: pauses.Event) -> None:
        """Begin or end a pause, unless that is so already."""
        if not pauses.is_news(state, event):
            return
        self._append(state.id, state.version, [event])
        self.announcements.append(event)
        if not state.version:
            self.tx.pauses.put_stream(event.scope.org, state.id)
        if not isinstance(event, Paused):
            self.tx.pauses.remove(event.scope, event.cause)
        elif event.cause is Cause.OPERATOR:
            self.tx.pauses.put(Pause(event, self.now, probe_at=None))
        else:
            probe_at = self.now + step(event.probe_ladder(self.ports.timing), 0)
            self.tx.pauses.put(Pause(event, self.now, probe_at))

    def _restore(
        self, stream: str, evolve: Callable[[_Aggregate | None, Any, float], _Aggregate]
    ) -> _Aggregate:
        state = None
        try:
            for recorded in self.tx.log.read(stream):
                state = evolve(state, recorded.event, recorded.at)
        except IllegalTransitionError as error:
            raise DamagedStreamError(stream, str(error)) from error
        if state is None:
            raise DamagedStreamError(stream, "it has no events")
        return state

    def _append(self, stream: str, version: int, events: Sequence[AnyEvent]) -> None:
        numbered = enumerate(events, start=version + 1)
        self.tx.log.append([Recorded(stream, n, self.now, event) for n, event in numbered])

    def _schedule(self, subject: str, job: Job | None) -> None:
        if job is None:
            self.tx.work.remove(subject)
        else:
            self.tx.work.put(job)


@contextmanager
def writing(ports: Ports) -> Iterator[Turn]:
    """A turn that commits when the block ends. Alerts follow the commit."""
    with ports.store.write() as tx:
        turn = Turn(ports, tx)
        yield turn
    for event in turn.announcements:
        if isinstance(event, Paused):
            logger.warning("paused %s: %s", event.scope, f"{event.cause} {event.detail}".strip())
        else:
            logger.info("resumed %s", event.scope)


@contextmanager
def reading(ports: Ports) -> Iterator[Turn]:
    """A turn that only looks, and holds up no writer."""
    with ports.store.read() as tx:
        yield Turn(ports, tx)
