"""The supervisor's behaviour: start actors for due work, keep their leases, and retry failures."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from http import HTTPStatus
from typing import NamedTuple

from gisrelay.actors import small_answers
from gisrelay.actors.actor_messages import Answered, Behaviour, Failed, Finished, HungUp, LastMail
from gisrelay.actors.connections import MAX_WAIT_SECONDS
from gisrelay.actors.dispatch import Dispatch
from gisrelay.actors.fair_queue import FairQueue
from gisrelay.actors.handler_actor import HandlerScheduler
from gisrelay.actors.rate_limit import RateLimit
from gisrelay.application.chores import Chores
from gisrelay.application.delivery import export_pages
from gisrelay.application.delivery.progress_log import ProgressLog
from gisrelay.application.operator import stands
from gisrelay.application.parking import ParkableJob
from gisrelay.application.ports import Ports
from gisrelay.application.ports.store import NewerFormatError
from gisrelay.application.ports.work import Urgency
from gisrelay.application.recovery import worker_heartbeat
from gisrelay.application.recovery.worker_heartbeat import StorageErrors
from gisrelay.application.unit_of_work import UnitOfWork, read_unit, run_in_unit_of_work, write_unit
from gisrelay.domain.errors import StorageError
from gisrelay.domain.values import Instant

logger = logging.getLogger("gisrelay")

QUICK_CALL_SECONDS = 0.25
"""After a call that took no longer, more calls may be started ahead for as long again."""

_FEWEST_TO_SHARE = 4

SHORT_REST_SECONDS = 0.02
STORAGE_REST_SECONDS = 1.0
STORAGE_PATIENCE_SECONDS = 15.0
"""A run until idle ends with the database's error after this long. Other workers keep trying."""


@dataclass(frozen=True, slots=True)
class Limits:
    """How hard a worker may press GIS. `connections` also bounds the live actors."""

    connections: int = 16
    requests_per_minute: float = 600

    @property
    def ahead(self) -> int:
        """How many calls may wait for a connection: none, unless quick calls could fill them."""
        can_fill = self.requests_per_minute / 60 * QUICK_CALL_SECONDS >= self.connections
        # With few connections, one slow call would be enough to make a waiting one fail.
        return self.connections if can_fill and self.connections >= _FEWEST_TO_SHARE else 0

    @property
    def starts_per_minute(self) -> float:
        """The rate at which calls may start, given that some may leave a moment later."""
        return self.requests_per_minute / (1 + MAX_WAIT_SECONDS / 60 if self.ahead else 1)


@dataclass(frozen=True, slots=True)
class Plan:
    """What a tick asks of the runtime: actors to start, and when to tick again at the latest.

    `handlers` are the actors that run the host's code. `idle` ends a run until idle.
    """

    actors: tuple[Behaviour, ...] = ()
    wake_at: Instant | None = None
    idle: bool = False
    handlers: tuple[Behaviour, ...] = ()


class _Round(NamedTuple):
    """What one transaction of the supervisor's has done. `has_more` if its chores are not over."""

    finished: Sequence[Finished]
    dispatch: Dispatch
    handlers: Sequence[Behaviour]
    has_more: bool


class Supervisor:
    """Decides which actors start. The runtime calls `tick`, and passes it the actors' mail.

    It holds nothing that must last: after a crash, a new one carries on from the due-time table.
    With a `focus` it runs that export alone, or `EVERY_EXPORT`, so that asking GIS a question
    sends it nothing.
    """

    def __init__(
        self, ports: Ports, limits: Limits, *, until_idle: bool = False, focus: str | None = None
    ) -> None:
        now = ports.clock.now()
        self.limits = limits
        self._ports = ports
        self._focus = focus
        self._until_idle = until_idle
        self._worker = ports.ids.guid()
        self._fair_queue = FairQueue(limits.connections)
        self._rate_limit = RateLimit(limits.starts_per_minute)
        self._handler_scheduler = HandlerScheduler(ports, self._worker, enabled=not focus)
        self._chores = Chores(
            ports, until_idle=until_idle, is_focused=bool(focus), on_clock_step=self._set_horizon
        )
        self._progress_log = ProgressLog(now)
        self._expects_work = False
        self._answers: list[Answered] = []
        self._failed: list[Failed] = []
        self._horizon = now  # routine jobs and probes count as due only up to this time
        self._renewed_at = now
        self._quick_call_at = -math.inf
        self._storage_failing_since: Instant | None = None
        self._actor_storage_error: StorageError | None = None
        self._storage_errors = StorageErrors()

    @property
    def live(self) -> list[str]:
        """The messages and uploads that have an actor."""
        return self._fair_queue.live

    @property
    def is_busy(self) -> bool:
        """Whether any actor has yet to send its last mail, counting those of handlers."""
        return len(self.live) > len(self._answers) or bool(self._handler_scheduler.live)

    @property
    def has_answers(self) -> bool:
        """Whether any actor's answer waits to be committed."""
        return bool(self._answers)

    @property
    def storage_error(self) -> str | None:
        """Why this worker cannot write to the database or the marks, if it cannot."""
        return self._storage_errors.oldest

    def org_of(self, subject: str) -> str:
        """Return the organisation of a message or an upload that has an actor."""
        return self._fair_queue.org_of(subject)

    def receive(self, mail: HungUp | LastMail) -> bool:
        """Take an actor's mail, and return whether it calls for a tick. This writes nothing."""
        if isinstance(mail, Answered):
            self._answers.append(mail)
            return True
        was_free = self._fair_queue.free
        if isinstance(mail, HungUp):
            self._on_hung_up(mail)
        elif mail.subject in self._handler_scheduler.live:
            self._handler_scheduler.receive(mail)
        elif isinstance(mail, Failed):
            self._on_failed(mail)
        else:
            self._fair_queue.leave(mail.subject)
            self._note_call(mail)
            self._count_call(mail)
        free, enough = self._fair_queue.free, self._fair_queue.ahead // 2
        if free < enough:
            return False  # many calls are waiting, so let one tick start several
        # One more free connection is no news if there were enough before.
        return not isinstance(mail, HungUp) or was_free < max(enough, 2)

    def tick(self) -> Plan:
        """Do what is due, and return the actors to start. An idle tick writes nothing."""
        now = self._ports.clock.now()
        self._progress_log.log_if_due(now)
        if error := self._actor_storage_error:
            self._actor_storage_error = None
            return self._rest_after(error, now)
        try:
            plan = self._step(now)
        except StorageError as error:
            self._storage_errors.add(error)
            return self._rest_after(error, now)
        self._storage_errors.clear()
        return plan

    def beat(self, process: str, *, running: bool = True) -> None:
        """Store the heartbeat of this worker, which runs in `process`, and scrub the database.

        With a `focus`, do neither.
        """

        def store(uow: UnitOfWork) -> None:
            self._chores.check_before_heartbeat(uow, can_write=not self.storage_error)
            ours = self._leased()
            self._storage_errors.keep_only(
                lambda each: each in ours or uow.tx.parking.failures(each)
            )
            error = self.storage_error
            worker_heartbeat.store(uow, self._worker, process, running=running, error=error)

        if not self._focus:
            run_in_unit_of_work(self._ports, store)
            # A reader or a crash may have stopped the scrub after a purge, in any process.
            self._ports.store.scrub(thoroughly=False)

    def close(self) -> None:
        """Commit the last answers, end the leases so that others can go on at once, and seal."""
        try:
            if (abandoned := self._leased()) or self._handler_scheduler.live:
                with write_unit(self._ports) as uow:
                    finished = self._apply_answers(uow)
                    uow.tx.leases.renew(abandoned, self._worker, uow.now)
                    self._handler_scheduler.renew(uow, uow.now)
                for mail in finished:
                    self._count_call(mail)
        finally:
            self._progress_log.log()
        self._chores.close()

    def _on_hung_up(self, mail: HungUp) -> None:
        self._fair_queue.hang_up(mail.subject)
        is_quick = mail.status == HTTPStatus.OK and mail.seconds <= QUICK_CALL_SECONDS
        self._quick_call_at = self._ports.clock.now() if is_quick else -math.inf

    def _on_failed(self, mail: Failed) -> None:
        self._fair_queue.leave(mail.subject)
        self._failed.append(mail)
        if isinstance(mail.error, StorageError):
            self._actor_storage_error = mail.error
            self._storage_errors.add(mail.error, mail.subject)

    def _note_call(self, mail: Finished) -> None:
        """Note how GIS took a call, which is so whether or not its answer gets committed."""
        if mail.result:
            self._chores.note_call(mail.result, self._ports.clock.now())

    def _count_call(self, mail: Finished) -> None:
        """Count a call whose answer has been committed."""
        self._storage_errors.clear(mail.subject)
        self._storage_failing_since = None
        if mail.result:
            self._progress_log.count_result(mail.result, self._ports.clock.now())

    def _step(self, now: Instant) -> Plan:
        self._chores.check_on_start()
        is_quick = abs(now - self._quick_call_at) <= QUICK_CALL_SECONDS
        self._fair_queue.ahead = self.limits.ahead if is_quick else 0
        plan = self._plan()
        # Never beside new actors: if housekeeping failed, their plan would be lost with it.
        if not (plan.actors or plan.handlers) and self._chores.keep_house(finishing=plan.idle):
            return replace(plan, wake_at=now, idle=False)
        return plan

    def _plan(self) -> Plan:
        # Reading first keeps an idle worker out of the writers' way. A busy one need not.
        if self._answers or (self._expects_work and self._fair_queue.free):
            return self._start_work(has_looked=False)
        with read_unit(self._ports) as uow:
            stands.refuse_if_rebound(uow)
            self._advance_horizon(uow)
            dispatch = Dispatch(uow, self._fair_queue, self._horizon, self._focus)
            call_at = dispatch.next_call_at(self._rate_limit)
            if (call_at is None or call_at > uow.now) and not self._has_other_work(uow):
                return self._wait(uow, call_at, holds_the_run=not dispatch.waits_for_a_check)
        return self._start_work(has_looked=True)

    def _has_other_work(self, uow: UnitOfWork) -> bool:
        """Return whether anything but a call needs a write now."""
        has_chores = self._chores.are_due(uow, is_busy=self.is_busy)
        has_outcomes = any(at <= uow.now for _, at in self._handler_scheduler.due_times(uow))
        must_renew = self.is_busy and self._is_renewal_due(uow.now)
        return has_chores or has_outcomes or must_renew or bool(self._failed)

    def _wait(self, uow: UnitOfWork, call_at: Instant | None, *, holds_the_run: bool) -> Plan:
        """Return a plan that starts nothing, and wakes when the next thing falls due."""
        outcomes_at = [at for _, at in self._handler_scheduler.due_times(uow)]
        times = [call_at, *outcomes_at, *self._chores.wake_times]
        times += [self._renewal_at()] if self.is_busy else []
        times += [uow.tx.due_jobs.next_change(uow.now)] if self._fair_queue.free else []
        busy = self.is_busy or outcomes_at or (holds_the_run and call_at is not None)
        idle = self._until_idle and not busy and not self._has_unpaused(uow, Urgency.FOLLOW_UP)
        return Plan(wake_at=min((at for at in times if at is not None), default=None), idle=idle)

    def _start_work(self, *, has_looked: bool) -> Plan:
        self._expects_work = False
        finished, dispatch, handlers, has_more = self._commit_round()
        now = dispatch.uow.now
        # Only after the commit, so that a failed one costs nobody a connection or a turn.
        self._chores.note_commit(dispatch.uow)
        self._fair_queue, self._expects_work = dispatch.fair_queue, bool(dispatch.started)
        self._handler_scheduler.live.update(actor.subject for actor in handlers)
        self._answers, self._failed = [], []
        self._renewed_at = now if self._is_renewal_due(now) else self._renewed_at
        for mail in finished:
            self._count_call(mail)
        for created in dispatch.created:
            self._progress_log.count_message(created, now)
        # With every connection taken, an actor's mail is the next news. A job that we saw and
        # could not take is another worker's by now, or someone has locked its row.
        is_in_vain = has_looked and not (dispatch.has_worked or handlers)
        may_rest = not has_more and (is_in_vain or not self._fair_queue.free)
        wake_at = now + (SHORT_REST_SECONDS if may_rest else 0)
        return Plan(tuple(dispatch.started), wake_at, handlers=tuple(handlers))

    def _commit_round(self) -> _Round:
        try:
            with write_unit(self._ports) as uow:
                return self._round(uow)
        except StorageError as error:
            # The answers are given up: if one were the cause, it would fail every later round.
            while self._answers:
                self._on_failed(Failed(self._answers.pop(0).subject, error))
            raise

    def _round(self, uow: UnitOfWork) -> _Round:
        """Renew leases, put off failed jobs, apply answers, do chores, and lease the due work."""
        renews_leases, until = self._is_renewal_due(uow.now), uow.now + self._ports.timing.lease
        self._chores.check_before_work(uow, renews_leases=renews_leases)
        if renews_leases:
            uow.tx.leases.renew(self.live, self._worker, until)
            self._handler_scheduler.renew(uow, until)
        for failed in self._failed:
            self._put_off(uow, failed)
        finished, fair_queue = self._apply_answers(uow), self._fair_queue.copy()
        for answered in self._answers:
            fair_queue.leave(answered.subject)
        has_more = self._chores.run(uow)
        self._advance_horizon(uow)
        dispatch = Dispatch(uow, fair_queue, self._horizon, self._focus)
        dispatch.start_due_jobs(self._worker, self._rate_limit)
        return _Round(finished, dispatch, self._handler_scheduler.start(uow), has_more)

    def _apply_answers(self, uow: UnitOfWork) -> list[Finished]:
        """Apply the answers that have come, and put off the job of any that raises."""
        finished = []
        for mail in small_answers.apply_all(uow, self._answers):
            if isinstance(mail, Failed):
                self._put_off(uow, mail)
            else:
                self._note_call(mail)
                finished.append(mail)
        return finished

    def _put_off(self, uow: UnitOfWork, failed: Failed) -> None:
        if uow.tx.leases.holder(failed.subject) == self._worker:
            ParkableJob(failed.subject).fail(uow, failed.error)

    def _advance_horizon(self, uow: UnitOfWork) -> None:
        # With nothing pressing left, rechecks that keep falling due must not hold the run open.
        if not self._until_idle or self._has_unpaused(uow, Urgency.PRESSING):
            self._set_horizon(uow.now)

    def _set_horizon(self, now: Instant) -> None:
        self._horizon = now

    def _has_unpaused(self, uow: UnitOfWork, urgency: Urgency) -> bool:
        only = export_pages.next_subject(uow, self._focus) if self._focus else None
        return uow.tx.due_jobs.has_unpaused(urgency, only)

    def _leased(self) -> list[str]:
        return [*self.live, *(failed.subject for failed in self._failed)]

    def _renewal_at(self) -> Instant:
        return self._renewed_at + self._ports.timing.lease / 3

    def _is_renewal_due(self, now: Instant) -> bool:
        return not self._renewed_at <= now < self._renewal_at()  # the clock may be set back

    def _rest_after(self, error: StorageError, now: Instant) -> Plan:
        """Return a plan that tries the database again soon, or raise if waiting is of no use."""
        if isinstance(error, NewerFormatError):
            raise error
        if self._storage_failing_since is None:
            self._storage_failing_since = now
            logger.error("%s; trying again", error)
        elif self._until_idle and now - self._storage_failing_since >= STORAGE_PATIENCE_SECONDS:
            raise error
        return Plan(wake_at=now + STORAGE_REST_SECONDS)
