"""Hands outcomes to one of the host's handlers: at least once, and in order for each record."""

from collections.abc import Callable
from typing import NamedTuple

from gisrelay.application.parking import ParkableOutcome
from gisrelay.application.ports import Ports
from gisrelay.application.ports.host_tables import PendingOutcome, Progress
from gisrelay.application.ports.read_models import Settlement
from gisrelay.application.unit_of_work import UnitOfWork, read_unit, run_in_unit_of_work

MAX_OUTCOMES_PER_BATCH = 100
"""Bounds a batch, and so also how many outcomes a handler is given again after a crash."""

_SECONDS_PER_BATCH = 1.0


class _Delivery(NamedTuple):
    """One outcome, with the call that hands it over. `is_new` is False for a retry."""

    pending: PendingOutcome
    is_new: bool
    call: Callable[[], object]


class OutcomeBatch:
    """One batch of outcomes for one handler: the retries that are due, and then new outcomes."""

    def __init__(self, ports: Ports, worker: str, handler: str) -> None:
        self._ports = ports
        self._worker = worker
        self._handler = handler
        self._held_records: set[str] = set()  # whose earlier outcome the handler has yet to take
        self._retried: list[PendingOutcome] = []
        self._skipped: list[PendingOutcome] = []
        self._failed: list[tuple[PendingOutcome, BaseException]] = []
        self._cursor = 0

    def run(self) -> None:
        """Read the batch, call the handler outside any transaction, and store how far it came."""
        with read_unit(self._ports) as uow:
            deliveries, end = self._plan(uow)
        for number, delivery in enumerate(deliveries, start=1):
            self._deliver(delivery)
            if number < len(deliveries) and self._ports.clock.now() - uow.now > _SECONDS_PER_BATCH:
                break
        else:
            self._cursor = end
        run_in_unit_of_work(self._ports, self._store_progress)

    def _plan(self, uow: UnitOfWork) -> tuple[list[_Delivery], int]:
        """Return the batch's deliveries, and the cursor that follows the last of them."""
        name, handlers, feed = self._handler, uow.tx.handlers, uow.tx.outcome_feed
        self._cursor = handlers.progress(name).cursor
        retries = handlers.due(name, uow.now, MAX_OUTCOMES_PER_BATCH)
        new = feed.settlements(self._cursor, MAX_OUTCOMES_PER_BATCH)
        pending = handlers.pending_for({each.record for each in new})
        self._held_records = {each.record for each in pending if each.handler == name}

        def call(settlement: Settlement) -> Callable[[], object]:
            return self._ports.handlers[name](uow, settlement)

        deliveries = [
            _Delivery(each, False, call(feed.settlements(each.cursor - 1, 1)[0]))
            for each in retries
        ]
        deliveries += [
            _Delivery(PendingOutcome(name, each.cursor, each.record), True, call(each))
            for each in new
        ]
        # The feed skips erased records, so its end may lie past the last entry.
        is_all = len(new) < MAX_OUTCOMES_PER_BATCH
        return deliveries, feed.last_cursor() if is_all else new[-1].cursor

    def _deliver(self, delivery: _Delivery) -> None:
        pending = delivery.pending
        if delivery.is_new:
            self._cursor = pending.cursor
            if pending.record in self._held_records:
                self._skipped.append(pending)
                return
        try:
            delivery.call()
        except BaseException as error:  # noqa: BLE001 - the host's code, which may even exit
            self._held_records.add(pending.record)
            self._failed.append((pending, error))
        else:
            self._retried += [] if delivery.is_new else [pending]

    def _store_progress(self, uow: UnitOfWork) -> None:
        handlers = uow.tx.handlers
        if handlers.progress(self._handler).worker != self._worker:  # another has taken over
            return
        handlers.put(Progress(self._handler, self._cursor))
        for pending in self._retried:
            handlers.clear(pending)
        for pending in self._skipped:
            if not uow.record(pending.record).erased:
                handlers.put_pending(pending)
        for pending, error in self._failed:
            if not uow.record(pending.record).erased:
                ParkableOutcome(pending).fail(uow, error)
        # A retry that succeeded lets its record's next outcome fall due.
        behind = handlers.pending_for({each.record for each in self._retried})
        firsts = {each.record: each for each in reversed(behind) if each.handler == self._handler}
        for pending in firsts.values():
            handlers.put_pending(pending._replace(due_at=uow.now))
