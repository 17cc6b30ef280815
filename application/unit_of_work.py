"""The unit of work: it loads aggregates, appends their events, and commits all or nothing.

Each append also writes the stream's derived rows (`projector.py`) and runs whatever must follow
from the events (`reactions.py`), in the same transaction.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar, cast

from gisrelay.application import aggregates, house_index, reactions, stream_states
from gisrelay.application.aggregate_cache import CachedState
from gisrelay.application.aggregates import AnyEvent, State
from gisrelay.application.ports import Ports
from gisrelay.application.ports.store import Recorded, Transaction
from gisrelay.application.ports.work import Awaited
from gisrelay.application.projections import Step
from gisrelay.application.projector import Projector
from gisrelay.application.typed_vault import TypedVault
from gisrelay.domain import incoming
from gisrelay.domain import journal as journal_events
from gisrelay.domain import organisation as pauses
from gisrelay.domain.errors import DamagedStreamError, IllegalTransitionError
from gisrelay.domain.export import events as export_events
from gisrelay.domain.export.state import Export
from gisrelay.domain.incoming import Incoming
from gisrelay.domain.journal import Journal
from gisrelay.domain.message import events as message_events
from gisrelay.domain.message.events import Created
from gisrelay.domain.message.state import Message
from gisrelay.domain.organisation import Organisation
from gisrelay.domain.record import events as record_events
from gisrelay.domain.record.state import Record
from gisrelay.domain.upload import events as upload_events
from gisrelay.domain.upload.state import Upload

_Result = TypeVar("_Result")
_Aggregate = TypeVar("_Aggregate", bound=State)


class UnitOfWork:
    """One database transaction, in which all events get the same time, `now`.

    Get one from `write_unit`, `run_in_unit_of_work` or `read_unit`. An effect outside the database
    goes into `after_commit`, so that it happens only if the commit does. Units of one transaction
    may share a `vault`, and so what it has decoded.
    """

    def __init__(self, ports: Ports, tx: Transaction, vault: TypedVault | None = None) -> None:
        self.ports = ports
        self.tx = tx
        self.now = ports.clock.now()
        self.vault = vault or TypedVault(tx.vault, tx.records)
        self._projector = Projector(tx, self.vault, ports.timing)
        self._to_index: dict[str, None] = {}
        self.pause_changes: list[pauses.Event] = []
        self.after_commit: list[Callable[[], None]] = []

    def prefetch(self, records: Collection[str], *, to_change: bool = True) -> None:
        """Read many records in a few statements, so that loading each of them costs no query.

        With `to_change`, their jobs and claims are read too.
        """
        self.tx.prefetch(records, but_known=self.ports.aggregate_cache)
        if to_change:
            self.tx.prefetch_rows(records)

    def record(self, stream: str) -> Record:
        """Load a record."""
        return self._restore_as(Record, stream)

    def message(self, stream: str) -> Message:
        """Load a message."""
        return self._restore_as(Message, stream)

    def export(self, stream: str) -> Export:
        """Load an export."""
        return self._restore_as(Export, stream)

    def upload(self, stream: str) -> Upload:
        """Load an upload."""
        return self._restore_as(Upload, stream)

    def incoming_row(self, stream: str) -> Incoming:
        """Load a row of incoming work."""
        return self._restore_as(Incoming, stream)

    def organisation(self, org: str) -> Organisation:
        """Load an organisation's pauses. One that was never paused gets a new, empty stream."""
        if (stream := self.tx.pauses.stream(org)) is None:
            return Organisation(self.ports.ids.guid())
        return self._restore_endless(Organisation, stream)

    def journal(self) -> Journal:
        """Load the journal: the stream of seals, restores and the stand."""
        is_begun = self.tx.log.version(journal_events.STREAM)
        return self._restore_endless(Journal, journal_events.STREAM) if is_begun else Journal()

    def restore(self, stream: str) -> State:
        """Load a stream of any kind. A cached state is used as far as the log agrees with it."""
        log, cached = self.tx.log, self.ports.aggregate_cache.get(stream)
        if cached and cached.digest == log.head(stream).digest:
            return cached.state
        events = log.read(stream, cached.state.version) if cached else ()
        if cached and events and events[0].digest == cached.digest:
            state = replay(stream, events[1:], cached.state)
        else:
            events = log.read(stream)
            state = replay(stream, events)
        self._cache(state, events[-1].digest)
        return state

    def digest(self, stream: str, version: int) -> str | None:
        """Return the hash of a stream's event of that version, if the log has one."""
        if (head := self.tx.log.head(stream)).version == version and head.digest:
            return head.digest
        return self.tx.log.digest_at(stream, version)

    def has_lost(self, stream: str, version: int, digest: str) -> bool:
        """Return whether the log lacks the event with that version and hash, as a backup may."""
        try:
            return self.digest(stream, version) != digest
        except DamagedStreamError:  # the stream is there, and `audit verify` reports the damage
            return False

    def awaiting(self, record: Record) -> Awaited:
        """Return what a job sleeps on while it waits for that record."""
        return Awaited(record.operation, self.vault.text(record.key))

    def change_journal(self, event: journal_events.Event) -> Journal:
        """Append an event to the journal, and return the new state."""
        return self._append(journal_events.STREAM, self.journal(), [event])

    def change_record(
        self, stream: str, record: Record | None, events: Sequence[record_events.Event]
    ) -> Record:
        """Append events to a record, and return the new state. For a new record, pass None."""
        step = Step(record, set(map(type, events)))
        after = self._append(stream, record, events, step)
        if step.changes_standing:
            self._to_index[stream] = None
        reactions.on_record_changed(self, after, step.kinds)
        return after

    def change_message(
        self, message: Message | None, events: Sequence[message_events.Event]
    ) -> Message:
        """Append events to a message, and return the new state. For a new message, pass None."""
        stream = message.id if message else cast(Created, events[0]).message_guid
        return self._append(stream, message, events)

    def change_export(
        self, stream: str, export: Export | None, events: Sequence[export_events.Event]
    ) -> Export:
        """Append events to an export, and return the new state. For a new export, pass None."""
        after = self._append(stream, export, events)
        reactions.on_export_changed(self, after)
        return after

    def change_upload(
        self, stream: str, upload: Upload | None, events: Sequence[upload_events.Event]
    ) -> Upload:
        """Append events to an upload, and return the new state. For a new upload, pass None."""
        after = self._append(stream, upload, events)
        reactions.on_upload_changed(self, after)
        return after

    def change_incoming(self, stream: str, row: Incoming | None, event: incoming.Event) -> None:
        """Append an event to a row of incoming work. For a new row, pass None."""
        self._append(stream, row, [event])

    def change_organisation(self, state: Organisation, event: pauses.Event) -> None:
        """Begin or end a pause. An event that would change nothing is not stored."""
        if pauses.is_news(state, event):
            self._append(state.id, state, [event])
            self.pause_changes.append(event)

    @contextmanager
    def part(self) -> Iterator["UnitOfWork"]:
        """Open a unit within this one. If its block raises, its writes and effects are undone."""
        part = UnitOfWork(self.ports, self.tx, self.vault)
        part.now = self.now
        with self.tx.savepoint():
            yield part
            part.finish()
        self.after_commit += part.after_commit
        self.pause_changes += part.pause_changes

    def finish(self) -> None:
        """Bring the index of houses up to date. That waits for the end, to be done in bulk."""
        if self._to_index:
            # A savepoint may have taken a new record back.
            streams = filter(self.tx.log.version, self._to_index)
            house_index.update(self.tx.house_index, self.vault, map(self.record, streams))

    def _restore_as(self, kind: type[_Aggregate], stream: str) -> _Aggregate:
        if not isinstance(state := self.restore(stream), kind):
            raise DamagedStreamError(stream, f"it is no {kind.__name__}")
        return state

    def _restore_endless(self, kind: type[stream_states.Kind], stream: str) -> stream_states.Kind:
        """Load a stream that never ends, from its stored state if that is up to date."""
        head, cached = self.tx.log.head(stream), self.ports.aggregate_cache.get(stream)
        if not (cached and cached.digest == head.digest):
            stored = stream_states.decode(kind, self.tx.stream_states.get(stream))
            if stored and (stored.id, stored.version) == (stream, head.version):
                self._cache(stored, head.digest)
        return self._restore_as(kind, stream)

    def _append(
        self,
        stream: str,
        before: _Aggregate | None,
        events: Sequence[AnyEvent],
        step: Step | None = None,
    ) -> _Aggregate:
        """Store events with their derived rows, and return the state that they lead to."""
        state: State | None = before
        recorded = []
        for event in events:
            state = aggregates.evolve(state, event, self.now, stream)
            recorded.append(Recorded(stream, state.version, self.now, event))
        after = cast(_Aggregate, state)
        self._cache(after, self.tx.log.append(recorded))
        self._projector.write_state(after, step or Step(before, set(map(type, events))))
        for each in recorded:
            self._projector.write_event(each)
        return after

    def _cache(self, state: State, digest: str) -> None:
        weight = 1 + len(state.created.entries) // 8 if isinstance(state, Message) else 1
        self.ports.aggregate_cache.put(state.id, CachedState(state, digest), weight)


@contextmanager
def write_unit(ports: Ports) -> Iterator[UnitOfWork]:
    """Open a unit of work that commits when the block ends, and then runs its effects."""
    with ports.store.write() as tx:
        uow = UnitOfWork(ports, tx)
        yield uow
        uow.finish()
    follow_up(uow)


def run_in_unit_of_work(ports: Ports, work: Callable[[UnitOfWork], _Result]) -> _Result:
    """Run `work` in a unit of work, and return its result once that is committed.

    Units that queue up share one commit, so `work` may run on another caller's thread.
    """

    def within(tx: Transaction) -> tuple[UnitOfWork, _Result]:
        uow = UnitOfWork(ports, tx)
        result = work(uow)
        uow.finish()
        return uow, result

    uow, result = ports.store.run(within)
    follow_up(uow)
    return result


def follow_up(uow: UnitOfWork) -> None:
    """Run the effects of a unit of work that has been committed, and log its pauses."""
    for effect in uow.after_commit:
        effect()
    reactions.log_pause_changes(uow.pause_changes)


@contextmanager
def read_unit(ports: Ports) -> Iterator[UnitOfWork]:
    """Open a unit of work that only reads, and holds up no writer."""
    with ports.store.read() as tx:
        yield UnitOfWork(ports, tx)


def replay(stream: str, events: Iterable[Recorded], state: State | None = None) -> State:
    """Fold stored events into a stream's state. Raises `DamagedStreamError` if they do not fit."""
    try:
        for recorded in events:
            state = aggregates.evolve(state, recorded.event, recorded.at, stream)
    except IllegalTransitionError as error:
        raise DamagedStreamError(stream, str(error)) from error
    if state is None:
        raise DamagedStreamError(stream, "it has no events")
    return state
