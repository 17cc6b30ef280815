"""A turn: restore aggregates from the log, then commit their events and derived rows as one."""

import logging
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar, cast

from gisrelay.application import aggregates
from gisrelay.application.aggregate_cache import CachedState
from gisrelay.application.aggregates import AnyEvent, State
from gisrelay.application.claims import needs_claim
from gisrelay.application.ports import Ports
from gisrelay.application.ports.store import Recorded, Transaction
from gisrelay.application.ports.work import Awaited
from gisrelay.application.projections import Projector, hour
from gisrelay.application.typed_vault import TypedVault
from gisrelay.domain import incoming
from gisrelay.domain import journal as seals
from gisrelay.domain import organisation as pauses
from gisrelay.domain.errors import DamagedStreamError, IllegalTransitionError
from gisrelay.domain.export import events as export_events
from gisrelay.domain.export.events import Purpose
from gisrelay.domain.export.state import Export
from gisrelay.domain.incoming import Incoming
from gisrelay.domain.journal import Journal
from gisrelay.domain.message import events as message_events
from gisrelay.domain.message.events import Acked, Created
from gisrelay.domain.message.state import Message
from gisrelay.domain.organisation import Cause, Organisation, Paused
from gisrelay.domain.record import events as record_events
from gisrelay.domain.record.events import Checked, Erased, Linked, Settled, Submitted
from gisrelay.domain.record.state import Record
from gisrelay.domain.upload import decisions as upload_decisions
from gisrelay.domain.upload import events as upload_events
from gisrelay.domain.upload import state as upload_state
from gisrelay.domain.upload.state import Upload

logger = logging.getLogger("gisrelay")

_Result = TypeVar("_Result")
_Aggregate = TypeVar("_Aggregate", bound=State)

_CLAIMING = (Submitted, Linked, Checked, record_events.Answered, Settled, Erased)


class UnitOfWork:
    """One transaction at one instant."""

    def __init__(self, ports: Ports, tx: Transaction) -> None:
        self.ports = ports
        self.tx = tx
        self.now = ports.clock.now()
        self.vault = TypedVault(tx.vault, tx.records)
        self.tables = Projector(tx, self.vault, ports.timing)
        self.announcements: list[pauses.Event] = []
        self.after_commit: list[Callable[[], None]] = []

    def prefetch(self, records: Collection[str], *, to_change: bool = True) -> None:
        """Read many records in a few statements, where one by one would take a few each."""
        self.tx.prefetch(records, but_known=self.ports.aggregate_cache)
        if to_change:
            self.tx.prefetch_rows(records)

    def record(self, stream: str) -> Record:
        """Restore a record."""
        return self._restore_as(Record, stream)

    def message(self, stream: str) -> Message:
        """Restore a message."""
        return self._restore_as(Message, stream)

    def export(self, stream: str) -> Export:
        """Restore an export."""
        return self._restore_as(Export, stream)

    def upload(self, stream: str) -> Upload:
        """Restore an upload."""
        return self._restore_as(Upload, stream)

    def organisation(self, org: str) -> Organisation:
        """Restore an organisation, or begin its stream."""
        if (stream := self.tx.pauses.stream(org)) is None:
            return Organisation(self.ports.ids.guid())
        return self._restore_as(Organisation, stream)

    def journal(self) -> Journal:
        """Restore the log's own stream."""
        is_begun = self.tx.log.version(seals.STREAM)
        return self._restore_as(Journal, seals.STREAM) if is_begun else Journal()

    def restore(self, stream: str) -> State:
        """Restore a stream of any kind."""
        state: State | None = None
        known = self.ports.aggregate_cache.get(stream)
        if known and known.digest == self.tx.log.head(stream).digest:
            return cast(State, known.state)
        events = self.tx.log.read(stream, known.state.version) if known else ()
        if known and events and events[0].digest == known.digest:
            state, events = known.state, events[1:]
        else:
            events = self.tx.log.read(stream)
        try:
            for recorded in events:
                state = aggregates.evolve(state, recorded.event, recorded.at, stream)
        except IllegalTransitionError as error:
            raise DamagedStreamError(stream, str(error)) from error
        if state is None:
            raise DamagedStreamError(stream, "it has no events")
        if events:
            self._remember(state, events[-1].digest)
        return state

    def digest(self, stream: str, version: int) -> str | None:
        """The hash of an event, if the log has one in that place."""
        if (head := self.tx.log.head(stream)).version == version and head.digest:
            return head.digest
        return next((each.digest for each in self.tx.log.read(stream, version)), None)

    def change_journal(self, event: seals.Event) -> Journal:
        """Add an event to the log's own stream."""
        return self._append(seals.STREAM, self.journal(), [event])

    def change_record(
        self, stream: str, record: Record | None, events: Sequence[record_events.Event]
    ) -> Record:
        """Add events to a record, which is None before its first."""
        after = self._append(stream, record, events)
        self.tables.record(
            after, record, with_claims=any(isinstance(each, _CLAIMING) for each in events)
        )
        if settled := [event for event in events if isinstance(event, Settled)]:
            for event in settled:
                self.tx.outcome_feed.add_settlement(stream, event, hour(self.now))
            self._wake_children(after)
        if any(isinstance(event, Submitted | Settled | Erased) for event in events):
            self._tidy_uploads(after)
        return after

    def change_message(
        self, message: Message | None, events: Sequence[message_events.Event]
    ) -> Message:
        """Add events to a message, which is None before its first."""
        stream = message.id if message else cast(Created, events[0]).message_guid
        after = self._append(stream, message, events)
        self.tables.message(after, with_aliases=isinstance(events[0], Created | Acked))
        return after

    def change_export(
        self, stream: str, export: Export | None, events: Sequence[export_events.Event]
    ) -> Export:
        """Add events to an export, which is None before its first."""
        after = self._append(stream, export, events)
        self.tables.export(after)
        # After a first failure too, since an older copy of the book may then serve.
        if after.ordered.purpose is Purpose.BOOK and (after.ended or after.failures == 1):
            self.tx.work.wake(after.ordered.org, Awaited(book=after.ordered.name))
        return after

    def change_upload(
        self, stream: str, upload: Upload | None, events: Sequence[upload_events.Event]
    ) -> Upload:
        """Add events to an upload, which is None before its first."""
        after = self._append(stream, upload, events)
        self.tables.upload(after)
        if after.state is not upload_state.State.SENDING:
            self.tx.work.wake(after.attached.org, Awaited(upload=stream))
        return after

    def change_incoming(self, stream: str, row: Incoming | None, event: incoming.Event) -> None:
        """Add an event to a row of incoming work, which is None before its first."""
        self.tables.incoming(self._append(stream, row, [event]))

    def change_organisation(self, state: Organisation, event: pauses.Event) -> None:
        """Begin or end a pause, unless that is so already."""
        if not pauses.is_news(state, event):
            return
        self._append(state.id, state, [event])
        self.announcements.append(event)
        self.tables.pause(state.id, event, self.now)

    def _wake_children(self, parent: Record) -> None:
        work, org, operation = self.tx.work, parent.org, parent.operation
        work.wake(org, Awaited(operation, self.vault.text(parent.key)))
        held = parent.accepted or parent.shown
        if natural_key := self.vault.validated(held.content).identity.natural_key:
            work.wake(org, Awaited(operation, natural_key=natural_key))
            for part in map(
                self.record, sorted(self.tx.claims.claimants(needs_claim(natural_key)))
            ):
                if parent.accepted and part.org == org and part.shown.is_watching:
                    stale = record_events.Requeued(part.shown.number, record_events.Setback.STALE)
                    self.change_record(part.id, part, [stale])

    def _tidy_uploads(self, record: Record) -> None:
        for stream, is_awaited in upload_decisions.needs(record):
            upload = self.upload(stream)
            if is_awaited is None and upload.state is not upload_state.State.DISCARDED:
                pieces = tuple(self.tx.vault.refs(stream))
                self.tx.vault.delete(pieces)
                self.change_upload(stream, upload, [upload_events.Discarded(pieces)])
            elif not is_awaited and upload.state is upload_state.State.SENDING:
                self.change_upload(stream, upload, [upload_events.Abandoned()])

    def _restore_as(self, kind: type[_Aggregate], stream: str) -> _Aggregate:
        if not isinstance(state := self.restore(stream), kind):
            raise DamagedStreamError(stream, f"it is no {kind.__name__}")
        return state

    def _append(
        self, stream: str, before: _Aggregate | None, events: Sequence[AnyEvent]
    ) -> _Aggregate:
        """Store events, and return the state that they lead to."""
        state: State | None = before
        recorded = []
        for event in events:
            state = aggregates.evolve(state, event, self.now, stream)
            recorded.append(Recorded(stream, state.version, self.now, event))
        after = cast(_Aggregate, state)
        self._remember(after, self.tx.log.append(recorded))
        return after

    def _remember(self, state: State, digest: str) -> None:
        weight = 1 + len(state.created.entries) // 8 if isinstance(state, Message) else 1
        self.ports.aggregate_cache.put(state.id, CachedState(state, digest), weight)


@contextmanager
def write_unit(ports: Ports) -> Iterator[UnitOfWork]:
    """A turn that commits when the block ends. Effects and alerts follow the commit."""
    with ports.store.write() as tx:
        uow = UnitOfWork(ports, tx)
        yield uow
    follow_up(uow)


def run_in_unit_of_work(ports: Ports, work: Callable[[UnitOfWork], _Result]) -> _Result:
    """Likewise, in a commit that other turns may share. The work may run on another's thread."""

    def within(tx: Transaction) -> tuple[UnitOfWork, _Result]:
        uow = UnitOfWork(ports, tx)
        return uow, work(uow)

    uow, result = ports.store.run(within)
    follow_up(uow)
    return result


def follow_up(uow: UnitOfWork) -> None:
    """What is to follow the turn's commit."""
    for effect in uow.after_commit:
        effect()
    for event in uow.announcements:
        if isinstance(event, Paused):
            level = logging.INFO if event.cause is Cause.OPERATOR else logging.WARNING
            logger.log(level, "paused %s: %s", event.scope, event.why)
        else:
            logger.info("resumed %s", event.scope)


@contextmanager
def read_unit(ports: Ports) -> Iterator[UnitOfWork]:
    """A turn that only looks, and holds up no writer."""
    with ports.store.read() as tx:
        yield UnitOfWork(ports, tx)
