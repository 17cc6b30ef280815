"""The actor that calls one of the host's outcome handlers, and the scheduling of such actors."""

import logging
from collections.abc import Iterator

from gisrelay.actors.actor_messages import Failed, Finished, Mail
from gisrelay.application.delivery.outcome_batches import OutcomeBatch
from gisrelay.application.ports import Ports
from gisrelay.application.ports.host_tables import Progress
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.values import Instant

logger = logging.getLogger("gisrelay")


class HandlerActor:
    """Hands one batch of outcomes to one handler."""

    def __init__(self, ports: Ports, worker: str, handler: str) -> None:
        self.subject = handler
        self._batch = OutcomeBatch(ports, worker, handler)

    def receive(self, _: Mail) -> Finished:
        self._batch.run()
        return Finished(self.subject)


class HandlerScheduler:
    """Leases handlers for the supervisor, so that each has one actor at most among all workers."""

    def __init__(self, ports: Ports, worker: str, *, enabled: bool) -> None:
        self.live: set[str] = set()
        self._ports = ports
        self._worker = worker
        self._enabled = enabled
        self._resting_until: dict[str, Instant] = {}

    def due_times(self, uow: UnitOfWork) -> Iterator[tuple[Progress, Instant]]:
        """Yield each handler that has work and no actor here, with the time when it may start."""
        for name in sorted(self._ports.handlers.keys() - self.live) if self._enabled else ():
            progress = uow.tx.handlers.progress(name)
            has_new = progress.cursor < uow.tx.outcome_feed.last_cursor()
            due_at = uow.now if has_new else uow.tx.handlers.next_due_at(name)
            if due_at is not None:
                taken_until = progress.leased_until if progress.worker != self._worker else None
                rest = self._resting_until.get(name, 0)
                clock_was_set_back = rest > uow.now + self._ports.timing.retry[0]
                yield progress, max(due_at, taken_until or 0, 0 if clock_was_set_back else rest)

    def start(self, uow: UnitOfWork) -> list[HandlerActor]:
        """Lease the handlers that are due, and return an actor for each."""
        due = [progress for progress, at in self.due_times(uow) if at <= uow.now]
        until = uow.now + self._ports.timing.lease
        for progress in due:
            uow.tx.handlers.put(progress._replace(worker=self._worker, leased_until=until))
        return [HandlerActor(self._ports, self._worker, progress.name) for progress in due]

    def renew(self, uow: UnitOfWork, until: Instant) -> None:
        """Move the end of the leases that this worker still holds."""
        for progress in map(uow.tx.handlers.progress, sorted(self.live)):
            if progress.worker == self._worker:
                uow.tx.handlers.put(progress._replace(leased_until=until))

    def receive(self, mail: Finished | Failed) -> None:
        """Note that an actor has ended. `Failed` is our error or the database's, not the host's."""
        name = mail.subject
        self.live.remove(name)
        if isinstance(mail, Failed):
            logger.warning("the handler %s is held up by %s", name, type(mail.error).__name__)
            self._resting_until[name] = self._ports.clock.now() + self._ports.timing.retry[0]
