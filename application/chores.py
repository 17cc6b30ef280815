"""The chores that a worker does between calls, and when each is due.

A worker watches the clock, checks for a restore, ends pauses that hold nothing back, pauses for an
outage, orders the rounds of feeds and comparisons, carries ordered comparisons on, takes in the
outbox and keeps house. The supervisor only asks whether any chore is due, and lends its unit of
work.
"""

import logging
from collections.abc import Callable

from gisrelay.application.comparing.comparison_steps import ComparisonSteps
from gisrelay.application.comparing.schedule import Rounds
from gisrelay.application.delivery import incoming_feeds, pausing
from gisrelay.application.delivery.message_calls import CallResult
from gisrelay.application.intake import outbox_consumer
from gisrelay.application.operator import stands
from gisrelay.application.ports import Ports, Subscription
from gisrelay.application.recovery import due_times, restoring
from gisrelay.application.recovery.clock_steps import ClockWatch
from gisrelay.application.recovery.housekeeping import Housekeeper
from gisrelay.application.unit_of_work import UnitOfWork, write_unit
from gisrelay.domain import outage
from gisrelay.domain.organisation import Paused
from gisrelay.domain.values import Instant

logger = logging.getLogger("gisrelay")

_LONG_AGO = float("-inf")


class Chores:
    """The chores of one worker. A worker that runs a single export (`is_focused`) skips most."""

    def __init__(
        self,
        ports: Ports,
        *,
        until_idle: bool,
        is_focused: bool,
        on_clock_step: Callable[[Instant], None],
    ) -> None:
        self._ports = ports
        self._until_idle = until_idle
        self._is_focused = is_focused
        self._on_clock_step = on_clock_step
        self._reads_outbox = ports.store.has_outbox and not is_focused
        self._rounds_at = {} if is_focused else dict.fromkeys(ports.subscriptions, _LONG_AGO)
        self._comparisons = Rounds(() if is_focused else ports.compared)
        self._compare_at: Instant | None = None
        self._ordered = None if is_focused else ComparisonSteps()
        self._housekeeper = Housekeeper(ports)
        self._clock_watch = ClockWatch()
        self._began_at = ports.clock.now()
        self._must_pull_in = False
        self._checked_connection: object = None  # the one whose log was compared with the marks
        self._failed_calls: outage.Streak | None = None
        self._outage: Paused | None = None

    @property
    def wake_times(self) -> list[Instant]:
        """The times at which a chore will fall due by itself."""
        times = [*self._rounds_at.values(), self._compare_at]
        return [] if self._until_idle else [at for at in times if at is not None]

    def check_on_start(self) -> None:
        """Look for a step of the clock and for a restore, once, before the worker's first call."""
        if self._checked_connection is None:
            with write_unit(self._ports) as uow:
                self._watch_clock(uow)
                restoring.detect_restore(uow, may_deliver=not self._is_focused)
            self._checked_connection = uow.tx.connection_key

    def check_before_heartbeat(self, uow: UnitOfWork, *, can_write: bool) -> None:
        """Watch the clock, and check the marks if that has not been done yet."""
        self._watch_clock(uow)
        # Or two new machines could each take the other's heartbeat to vouch for the marks.
        if self._checked_connection is None and can_write:
            restoring.detect_restore(uow)

    def check_before_work(self, uow: UnitOfWork, *, renews_leases: bool) -> None:
        """Make sure that the stand, the clock, the log and the due times can still be trusted."""
        stands.refuse_if_rebound(uow)
        self._watch_clock(uow)
        if uow.tx.connection_key is not self._checked_connection:  # say, after a failover
            restoring.detect_restore(uow, may_deliver=not self._is_focused)
        if not self._is_focused and (self._must_pull_in or renews_leases):
            due_times.pull_in(uow)
            self._must_pull_in = False

    def are_due(self, uow: UnitOfWork, *, is_busy: bool) -> bool:
        """Return whether `check_before_work` or `run` has anything to write. This only reads."""
        self._compare_at = self._comparisons.next_at(uow)
        must_compare = self._compare_at is not None and self._compare_at <= self._due_by(uow)
        is_due = self._outage or self._due_rounds(uow) or must_compare
        is_due = is_due or (self._ordered is not None and self._ordered.is_due(uow))
        has_outbox_rows = self._reads_outbox and uow.tx.outbox.waiting_orgs()
        # A busy worker pulls due times in as it renews its leases.
        self._must_pull_in = not (is_busy or self._is_focused) and due_times.are_too_far_off(uow)
        is_untimely = self._must_pull_in or self._clock_watch.has_stepped(uow)
        return bool(is_due or has_outbox_rows or is_untimely or pausing.pointless(uow))

    def run(self, uow: UnitOfWork) -> bool:
        """Do the chores that are due, and return whether they have made work or may have more."""
        for resumed in pausing.pointless(uow):
            pausing.apply_event(uow, resumed)
        for subscription in self._due_rounds(uow):
            incoming_feeds.order_round(uow, subscription)
        if self._outage:
            pausing.apply_event(uow, self._outage)
        is_comparing = self._comparisons.take_step(uow, self._due_by(uow))
        is_comparing |= self._ordered is not None and self._ordered.take(uow)
        return (self._reads_outbox and outbox_consumer.take_in(uow)) or is_comparing

    def note_commit(self, uow: UnitOfWork) -> None:
        """Note that the unit of work of `check_before_work` and `run` has been committed."""
        self._checked_connection = uow.tx.connection_key
        self._outage = None
        self._comparisons.note_commit()

    def note_call(self, result: CallResult, now: Instant) -> None:
        """Count a call's result. Enough failures in a row make the next `run` pause all work."""
        if result.miss:
            if self._failed_calls is None:
                logger.info("a call failed, and will be tried again: %s", result.miss.detail)
            self._failed_calls = outage.extend(self._failed_calls, result.miss, now)
            self._outage = outage.diagnose(self._failed_calls, now, self._ports.timing)
        elif result.answered:
            self._failed_calls = self._outage = None

    def keep_house(self, *, finishing: bool) -> bool:
        """Do one piece of housekeeping if it is due, and return whether there may be more."""
        return not self._is_focused and self._housekeeper.work(finishing=finishing)

    def close(self) -> None:
        """Seal as much of the log as a quick stop allows."""
        self._housekeeper.close()

    def _watch_clock(self, uow: UnitOfWork) -> None:
        if self._clock_watch.has_stepped(uow):
            self._began_at = uow.now
            self._rounds_at = dict.fromkeys(self._rounds_at, _LONG_AGO)
            self._failed_calls = None
            self._on_clock_step(uow.now)
        # A worker that runs a single export may be on any machine, and reads for no record.
        if not self._is_focused:
            self._clock_watch.note(uow)

    def _due_by(self, uow: UnitOfWork) -> Instant:
        """Return the time up to which rounds count as due: for a run until idle, when it began."""
        return self._began_at if self._until_idle else uow.now

    def _due_rounds(self, uow: UnitOfWork) -> list[Subscription]:
        """Return the feeds to fetch."""
        moment = self._due_by(uow)
        for subscription, at in self._rounds_at.items():
            if at <= moment:  # another worker may have ordered the round already
                self._rounds_at[subscription] = incoming_feeds.next_round_at(uow, subscription)
        return [subscription for subscription, at in self._rounds_at.items() if at <= moment]
