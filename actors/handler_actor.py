"""Hands each outcome to the host's handlers: at least once, and in order for a record."""

import logging
import traceback
from collections.abc import Callable, Iterator
from typing import NamedTuple

from gisrelay.actors.actor_messages import Failed, Finished, Mail
from gisrelay.application.parking import MAX_FAILURES
from gisrelay.application.ports import Ports
from gisrelay.application.ports.host_tables import PendingOutcome, Progress
from gisrelay.application.ports.read_models import Settlement
from gisrelay.application.ports.store import Kind
from gisrelay.application.unit_of_work import UnitOfWork, read_unit, run_in_unit_of_work
from gisrelay.domain.timing import step
from gisrelay.domain.values import Instant

logger = logging.getLogger("gisrelay")

MAX_OUTCOMES_PER_TURN = 100
"""Also the most that a handler is given again after a crash."""

_SECONDS_PER_TURN = 1.0


class _Delivery(NamedTuple):
    owed: PendingOutcome
    is_new: bool
    call: Callable[[], object]


class HandlerActor:
    """Lives for one batch of outcomes. No transaction is open while the host's code runs."""

    def __init__(self, ports: Ports, worker: str, name: str) -> None:
        self.message = name
        self._ports = ports
        self._worker = worker
        self._held_records: set[str] = set()
        self._done: list[PendingOutcome] = []
        self._skipped: list[PendingOutcome] = []
        self._failed: list[tuple[PendingOutcome, BaseException]] = []
        self._cursor = 0

    def receive(self, _: Mail) -> Finished:
        with read_unit(self._ports) as uow:
            deliveries, end = self._plan(uow)
        for number, delivery in enumerate(deliveries, start=1):
            self._deliver(delivery)
            if number < len(deliveries) and self._ports.clock.now() - uow.now > _SECONDS_PER_TURN:
                break
        else:
            self._cursor = end
        run_in_unit_of_work(self._ports, self._record)
        return Finished(self.message)

    def _plan(self, uow: UnitOfWork) -> tuple[list[_Delivery], int]:
        name, handlers, records = self.message, uow.tx.handlers, uow.tx.records
        self._cursor = handlers.progress(name).cursor
        again = handlers.due(name, uow.now, MAX_OUTCOMES_PER_TURN)
        new = records.settlements(self._cursor, MAX_OUTCOMES_PER_TURN)
        owed = handlers.owed_for({each.record for each in new})
        self._held_records = {each.record for each in owed if each.handler == name}

        def call(settlement: Settlement) -> Callable[[], object]:
            return self._ports.handlers[name](uow, settlement)

        deliveries = [
            *(
                _Delivery(each, False, call(records.settlements(each.cursor - 1, 1)[0]))
                for each in again
            ),
            *(
                _Delivery(PendingOutcome(name, each.cursor, each.record), True, call(each))
                for each in new
            ),
        ]
        # The feed skips erased records, so its end may lie past the last entry.
        is_all = len(new) < MAX_OUTCOMES_PER_TURN
        return deliveries, records.last_cursor() if is_all else new[-1].cursor

    def _deliver(self, delivery: _Delivery) -> None:
        owed = delivery.owed
        if delivery.is_new:
            self._cursor = owed.cursor
            if owed.record in self._held_records:
                self._skipped.append(owed)
                return
        try:
            delivery.call()
        except BaseException as error:  # noqa: BLE001 - the host's code, which may even exit
            self._held_records.add(owed.record)
            self._failed.append((owed, error))
        else:
            self._done += [] if delivery.is_new else [owed]

    def _record(self, uow: UnitOfWork) -> None:
        handlers = uow.tx.handlers
        if handlers.progress(self.message).worker != self._worker:  # another has taken over
            return
        handlers.put(Progress(self.message, self._cursor))
        for owed in self._done:
            handlers.clear(owed)
        for owed in self._skipped:
            if not uow.record(owed.record).erased:
                handlers.owe(owed)
        for owed, error in self._failed:
            if not uow.record(owed.record).erased:
                handlers.owe(_set_back(uow, owed, error))
        behind = handlers.owed_for({owed.record for owed in self._done})
        firsts = {owed.record: owed for owed in reversed(behind) if owed.handler == self.message}
        for owed in firsts.values():
            handlers.owe(owed._replace(due_at=uow.now))


class HandlerScheduler:
    """The supervisor's part: one actor at a time for each handler, among all workers."""

    def __init__(self, ports: Ports, worker: str, *, enabled: bool) -> None:
        self.live: set[str] = set()
        self._ports = ports
        self._worker = worker
        self._enabled = enabled
        self._resting_until: dict[str, Instant] = {}

    def due_times(self, uow: UnitOfWork) -> Iterator[tuple[Progress, Instant]]:
        """Each handler that has work and no actor here, with when it may have one."""
        for name in sorted(self._ports.handlers.keys() - self.live) if self._enabled else ():
            progress = uow.tx.handlers.progress(name)
            has_new = progress.cursor < uow.tx.records.last_cursor()
            due_at = uow.now if has_new else uow.tx.handlers.next_due_at(name)
            if due_at is not None:
                taken_until = progress.leased_until if progress.worker != self._worker else None
                rest = self._resting_until.get(name, 0)
                is_set_back = rest > uow.now + self._ports.timing.retry[0]  # the clock was
                yield progress, max(due_at, taken_until or 0, 0 if is_set_back else rest)

    def start(self, uow: UnitOfWork) -> list[HandlerActor]:
        """Lease the handlers that are due."""
        due = [progress for progress, at in self.due_times(uow) if at <= uow.now]
        for progress in due:
            leased = progress._replace(
                worker=self._worker, leased_until=uow.now + self._ports.timing.lease
            )
            uow.tx.handlers.put(leased)
        return [HandlerActor(self._ports, self._worker, progress.name) for progress in due]

    def renew(self, uow: UnitOfWork, until: Instant) -> None:
        """Move the end of the leases that this worker still holds."""
        for progress in map(uow.tx.handlers.progress, sorted(self.live)):
            if progress.worker == self._worker:
                uow.tx.handlers.put(progress._replace(leased_until=until))

    def receive(self, mail: Finished | Failed) -> None:
        """Take an actor's last word. It fails only through us, or through the database."""
        self.live.remove(mail.message)
        if isinstance(mail, Failed):
            logger.warning(
                "the handler %s is held up by %s", mail.message, type(mail.error).__name__
            )
            self._resting_until[mail.message] = (
                self._ports.clock.now() + self._ports.timing.retry[0]
            )


def unpark(uow: UnitOfWork, owed: PendingOutcome) -> None:
    """Give a parked outcome another round of tries."""
    uow.tx.vault.delete([owed.traceback] if owed.traceback else [])
    uow.tx.handlers.owe(PendingOutcome(owed.handler, owed.cursor, owed.record, due_at=uow.now))


def _set_back(uow: UnitOfWork, owed: PendingOutcome, error: BaseException) -> PendingOutcome:
    # An exception's text may quote personal data, so the log gets its type alone.
    failures, facts = owed.failures + 1, (owed.handler, type(error).__name__, owed.cursor)
    if failures < MAX_FAILURES:
        logger.warning("the handler %s raised %s on outcome %d, and will get it again", *facts)
        due_at = uow.now + step(uow.ports.timing.retry, failures - 1)
        return owed._replace(failures=failures, due_at=due_at)
    logger.error("the handler %s raised %s on outcome %d, which is parked", *facts)
    text = "".join(traceback.format_exception(error))
    ref = uow.vault.put_text(owed.record, Kind.TRACEBACK, text)
    return owed._replace(failures=failures, due_at=None, traceback=ref)
