"""The supervisor's behaviour: start actors for due work, and see to those that fail."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

from gisrelay.actors.actor_messages import Behaviour, Failed, Finished, HungUp
from gisrelay.actors.dispatch import Dispatch
from gisrelay.actors.handler_actor import HandlerScheduler
from gisrelay.actors.progress_log import ProgressLog
from gisrelay.actors.rate_limit import FairQueue, RateLimit
from gisrelay.actors.storage_trouble import StorageTrouble
from gisrelay.application import parking
from gisrelay.application.delivery import export_pages, incoming_feeds, pausing
from gisrelay.application.intake import outbox_consumer
from gisrelay.application.operator import stands
from gisrelay.application.ports import Ports, Subscription
from gisrelay.application.ports.store import NewerFormatError
from gisrelay.application.ports.work import Urgency
from gisrelay.application.recovery import due_times, restoring, worker_heartbeat
from gisrelay.application.recovery.clock_steps import ClockWatch
from gisrelay.application.recovery.housekeeping import Housekeeper
from gisrelay.application.unit_of_work import UnitOfWork, read_unit, run_in_unit_of_work, write_unit
from gisrelay.domain import outage
from gisrelay.domain.errors import StorageError
from gisrelay.domain.organisation import Paused
from gisrelay.domain.values import Instant

logger = logging.getLogger("gisrelay")

LOG_EVERY_SECONDS = 10.0
SHORT_REST_SECONDS = 0.02
STORAGE_REST_SECONDS = 1.0
STORAGE_PATIENCE_SECONDS = 15.0
"""A run until idle ends with the database's error after this long. Any other keeps trying."""


@dataclass(frozen=True, slots=True)
class Limits:
    """How hard a worker may press GIS. `connections` also bounds the live actors."""

    connections: int = 16
    requests_per_minute: float = 600


@dataclass(frozen=True, slots=True)
class Plan:
    """The actors to start, and when time alone will bring more work."""

    actors: tuple[Behaviour, ...] = ()
    wake_at: Instant | None = None
    idle: bool = False
    handlers: tuple[Behaviour, ...] = ()


class Supervisor:
    """Holds nothing that matters: after a crash, a new one carries on from the due-time table.

    With a `focus` it runs that export alone, so that asking GIS a question sends it nothing.
    """

    def __init__(
        self, ports: Ports, limits: Limits, *, until_idle: bool = False, focus: str | None = None
    ) -> None:
        self._ports = ports
        self._focus = focus
        self._takes_post = ports.store.has_outbox and not focus
        self._rounds_at = {} if focus else dict.fromkeys(ports.subscriptions, float("-inf"))
        self._until_idle = until_idle
        self._worker = ports.ids.guid()
        self._fair_queue = FairQueue(limits.connections)
        self._rate = RateLimit(limits.requests_per_minute)
        self._handler_scheduler = HandlerScheduler(ports, self._worker, enabled=not focus)
        self._expects_work = False
        self._progress_log = ProgressLog()
        self._housekeeper = Housekeeper(ports)
        self._clock_watch = ClockWatch()
        self._must_pull_in = False
        self._checked_connection: object = None
        self._failed: list[Failed] = []
        self._streak: outage.Streak | None = None
        self._outage: Paused | None = None
        self._began_at = ports.clock.now()
        self._horizon = self._renewed_at = self._logged_at = self._began_at
        self._storage_failing_since: Instant | None = None
        self._storage_error: StorageError | None = None
        self._trouble = StorageTrouble()

    @property
    def live(self) -> list[str]:
        """The messages that have an actor."""
        return self._fair_queue.live

    @property
    def has_room(self) -> bool:
        """Whether a connection is free for any organisation, and so no work waits for one."""
        return self._fair_queue.free > 1

    @property
    def is_busy(self) -> bool:
        """Whether any actor is live, a handler's too."""
        return bool(self._fair_queue.live or self._handler_scheduler.live)

    @property
    def trouble(self) -> str | None:
        """Why it cannot write to the database or the marks, if it cannot."""
        return self._trouble.reason

    def receive(self, mail: HungUp | Finished | Failed) -> None:
        """Take an actor's word. What it calls for is written by the next `tick`."""
        if isinstance(mail, HungUp):
            self._fair_queue.hang_up(mail.message)
            return
        now = self._ports.clock.now()
        if mail.message in self._handler_scheduler.live:
            self._handler_scheduler.receive(mail)
            return
        self._fair_queue.leave(mail.message)
        if isinstance(mail, Failed):
            self._failed.append(mail)
            if isinstance(mail.error, StorageError):
                self._storage_error = mail.error
                self._trouble.add(mail.error, mail.message)
            return

        self._trouble.clear(mail.message)
        self._storage_failing_since = None
        self._progress_log.finished(mail, now)
        if mail.miss:
            if self._streak is None:
                logger.info("a call failed, and will be tried again: %s", mail.miss.detail)
            self._streak = outage.extend(self._streak, mail.miss, now)
            self._outage = outage.diagnose(self._streak, now, self._ports.timing)
        elif mail.answered:
            self._streak = self._outage = None

    def tick(self) -> Plan:
        """Do what is due. Writes nothing if nothing is."""
        now = self._ports.clock.now()
        if abs(now - self._logged_at) >= LOG_EVERY_SECONDS:
            self._progress_log.log()
            self._logged_at = now
        if error := self._storage_error:
            self._storage_error = None
            return self._rest(error, now)
        try:
            plan = self._step(now)
        except StorageError as error:
            self._trouble.add(error)
            return self._rest(error, now)
        self._trouble.clear()
        return plan

    def beat(self, place: str, *, running: bool = True) -> None:
        """Say that this worker is alive, or has stopped. One that runs a single export is none."""

        def note(uow: UnitOfWork) -> None:
            self._watch_clock(uow)
            # Or two new machines could each take the other's heartbeat to vouch for the marks.
            if self._checked_connection is None and not self.trouble:
                restoring.check_marks(uow)
            ours = {*self.live, *(failed.message for failed in self._failed)}
            self._trouble.keep_only(lambda each: each in ours or uow.tx.work.failures(each))
            worker_heartbeat.note(uow, self._worker, place, running=running, trouble=self.trouble)

        if not self._focus:
            run_in_unit_of_work(self._ports, note)

    def close(self) -> None:
        """Log the last counts, seal, and leave no lease for the next worker to wait out."""
        self._progress_log.log()
        abandoned = [*self.live, *(failed.message for failed in self._failed)]
        if abandoned or self._handler_scheduler.live:
            with write_unit(self._ports) as uow:
                uow.tx.work.renew(abandoned, self._worker, uow.now)
                self._handler_scheduler.renew(uow, uow.now)
        self._housekeeper.close()

    def _step(self, now: Instant) -> Plan:
        if self._checked_connection is None:
            with write_unit(self._ports) as uow:
                self._watch_clock(uow)
                restoring.check_marks(uow, may_deliver=not self._focus)
            self._checked_connection = uow.tx.connection_key
        plan = self._plan()
        # Not beside new actors: should it fail, their plan would be lost with it.
        may_keep_house = not (plan.actors or plan.handlers or self._focus)
        if may_keep_house and self._housekeeper.work(finishing=plan.idle):
            return replace(plan, wake_at=now, idle=False)
        return plan

    def _plan(self) -> Plan:
        # Looking first keeps an idle worker out of the writers' way. A busy one need not.
        if self._expects_work and self._fair_queue.free:
            return self._act(has_looked=False)
        with read_unit(self._ports) as uow:
            stands.refuse_if_rebound(uow)
            self._advance_horizon(uow)
            call_at = Dispatch(uow, self._fair_queue, self._horizon, self._focus).call_at(
                self._rate
            )
            if (call_at is None or call_at > uow.now) and not self._has_chores(uow):
                return self._wait(uow, call_at)
        return self._act(has_looked=True)

    def _advance_horizon(self, uow: UnitOfWork) -> None:
        # With nothing pressing left, rechecks that keep falling due must not hold the run open.
        if not self._until_idle or self._has_unpaused(uow, Urgency.PRESSING):
            self._horizon = uow.now

    def _has_chores(self, uow: UnitOfWork) -> bool:
        renewal_due = self.is_busy and self._is_renewal_due(uow.now)
        is_due = self._failed or self._outage or renewal_due or self._due_rounds(uow)
        has_outcomes = any(at <= uow.now for _, at in self._handler_scheduler.due_times(uow))
        has_post = self._takes_post and uow.tx.outbox.waiting_orgs()
        # A busy worker sees to that as it renews its leases.
        self._must_pull_in = not (self.is_busy or self._focus) and due_times.are_too_far_off(uow)
        is_untimely = self._must_pull_in or self._clock_watch.has_stepped(uow)
        return bool(is_due or has_outcomes or has_post or is_untimely or pausing.pointless(uow))

    def _watch_clock(self, uow: UnitOfWork) -> None:
        if self._clock_watch.has_stepped(uow):
            self._began_at = self._horizon = uow.now
            self._rounds_at = dict.fromkeys(self._rounds_at, float("-inf"))
            self._streak = None
        # One that runs a single export may be on any machine, and reads for no record.
        if not self._focus:
            self._clock_watch.note(uow)

    def _has_unpaused(self, uow: UnitOfWork, urgency: Urgency) -> bool:
        only = export_pages.next_subject(uow, self._focus) if self._focus else None
        return uow.tx.work.has_unpaused(urgency, only)

    def _due_rounds(self, uow: UnitOfWork) -> list[Subscription]:
        """A run until idle asks each feed only if that was due as it began."""
        moment = self._began_at if self._until_idle else uow.now
        for wanted, at in self._rounds_at.items():
            if at <= moment:  # another worker may have seen to it
                self._rounds_at[wanted] = incoming_feeds.next_round_at(uow, wanted)
        return [wanted for wanted, at in self._rounds_at.items() if at <= moment]

    def _renewal_at(self) -> Instant:
        return self._renewed_at + self._ports.timing.lease / 3

    def _wait(self, uow: UnitOfWork, call_at: Instant | None) -> Plan:
        owed = [at for _, at in self._handler_scheduler.due_times(uow)]
        times = [call_at, *owed, self._renewal_at() if self.is_busy else None]
        times += [uow.tx.work.next_change(uow.now)] if self._fair_queue.free else []
        times += [] if self._until_idle else self._rounds_at.values()
        busy = self.is_busy or owed or call_at is not None
        idle = self._until_idle and not busy and not self._has_unpaused(uow, Urgency.FOLLOW_UP)
        return Plan(wake_at=min((at for at in times if at is not None), default=None), idle=idle)

    def _act(self, *, has_looked: bool) -> Plan:
        self._expects_work = False
        dispatch, handlers, has_posted = run_in_unit_of_work(self._ports, self._start_work)
        now = dispatch.uow.now
        # Only now, so that a failed commit takes neither a place nor anyone's turn.
        self._checked_connection = dispatch.uow.tx.connection_key
        self._fair_queue, self._expects_work = dispatch.fair_queue, bool(dispatch.started)
        self._handler_scheduler.live.update(actor.message for actor in handlers)
        self._failed, self._outage = [], None
        self._renewed_at = now if self._is_renewal_due(now) else self._renewed_at
        for created in dispatch.created:
            self._progress_log.created(created, now)
        # With every place taken, the next news is an actor's. A job that we saw and could not
        # take is another worker's by now, or someone has locked its row.
        is_in_vain = has_looked and not (dispatch.has_worked or handlers)
        may_rest = not has_posted and (is_in_vain or not self._fair_queue.free)
        wake_at = now + (SHORT_REST_SECONDS if may_rest else 0)
        return Plan(tuple(dispatch.started), wake_at, handlers=tuple(handlers))

    def _start_work(self, uow: UnitOfWork) -> tuple[Dispatch, Sequence[Behaviour], bool]:
        stands.refuse_if_rebound(uow)
        self._watch_clock(uow)
        if uow.tx.connection_key is not self._checked_connection:  # say, after a failover
            restoring.check_marks(uow, may_deliver=not self._focus)
        has_posted = self._do_chores(uow)
        self._advance_horizon(uow)
        dispatch = Dispatch(uow, self._fair_queue.copy(), self._horizon, self._focus)
        dispatch.fill(self._worker, self._rate)
        return dispatch, self._handler_scheduler.start(uow), has_posted

    def _do_chores(self, uow: UnitOfWork) -> bool:
        work, lease = uow.tx.work, self._ports.timing.lease
        if not self._focus and (self._must_pull_in or self._is_renewal_due(uow.now)):
            due_times.pull_in(uow)
            self._must_pull_in = False
        if self._is_renewal_due(uow.now):
            work.renew(self.live, self._worker, uow.now + lease)
            self._handler_scheduler.renew(uow, uow.now + lease)
        for failed in self._failed:
            if work.holder(failed.message) == self._worker:
                parking.set_back(uow, failed.message, failed.error)
        for resumed in pausing.pointless(uow):
            pausing.announce(uow, resumed)
        for wanted in self._due_rounds(uow):
            incoming_feeds.order_round(uow, wanted)
        if self._outage:
            pausing.announce(uow, self._outage)
        return self._takes_post and outbox_consumer.take_in(uow)

    def _is_renewal_due(self, now: Instant) -> bool:
        return not self._renewed_at <= now < self._renewal_at()  # the clock may be set back

    def _rest(self, error: StorageError, now: Instant) -> Plan:
        if isinstance(error, NewerFormatError):
            raise error
        if self._storage_failing_since is None:
            self._storage_failing_since = now
            logger.error("%s; trying again", error)
        elif self._until_idle and now - self._storage_failing_since >= STORAGE_PATIENCE_SECONDS:
            raise error
        return Plan(wake_at=now + STORAGE_REST_SECONDS)
