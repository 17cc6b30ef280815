"""The supervisor's behaviour: start actors for due work, and see to those that fail."""

import logging
from dataclasses import dataclass, replace

from gisrelay.actors import exporting, parking, pausing, receiving, restoring
from gisrelay.actors.dispatch import Dispatch
from gisrelay.actors.housekeeping import Housekeeper
from gisrelay.actors.mail import Behaviour, Failed, Finished
from gisrelay.actors.pacing import RateLimit, Rota
from gisrelay.actors.ports import Ports, Subscription
from gisrelay.actors.ports.store import Urgency
from gisrelay.actors.tally import Tally
from gisrelay.actors.turn import Turn, reading, writing
from gisrelay.domain import outage
from gisrelay.domain.errors import StorageError
from gisrelay.domain.organisation import Paused
from gisrelay.domain.values import Instant

logger = logging.getLogger("gisrelay")

LOG_EVERY_SECONDS = 10.0
STORAGE_REST_SECONDS = 1.0
STORAGE_PATIENCE_SECONDS = 15.0
"""A run until idle ends with the database's error after this long. Any other keeps trying."""


@dataclass(frozen=True, slots=True)
class Limits:
    """How hard a worker may press GIS. `connections` also caps the live actors."""

    connections: int = 16
    requests_per_minute: float = 600


@dataclass(frozen=True, slots=True)
class Plan:
    """The actors to start, and when time alone will bring more work."""

    actors: tuple[Behaviour, ...] = ()
    wake_at: Instant | None = None
    idle: bool = False


class Supervisor:
    """Holds nothing that matters: after a crash, a new one carries on from the due-time table.

    With a `focus` it runs that export alone, so that asking GIS a question sends it nothing.
    """

    def __init__(
        self, ports: Ports, limits: Limits, *, until_idle: bool = False, focus: str | None = None
    ) -> None:
        self._ports = ports
        self._focus = focus
        self._rounds_at = {} if focus else dict.fromkeys(ports.subscriptions, float("-inf"))
        self._until_idle = until_idle
        self._worker = ports.ids.guid()
        self._rota = Rota(limits.connections)
        self._rate = RateLimit(limits.requests_per_minute)
        self._tally = Tally()
        self._housekeeper = Housekeeper(ports)
        self._checked_for_restore = False
        self._failed: list[Failed] = []
        self._streak: outage.Streak | None = None
        self._outage: Paused | None = None
        self._began_at = ports.clock.now()
        self._horizon = self._renewed_at = self._logged_at = self._began_at
        self._storage_failing_since: Instant | None = None
        self._storage_error: StorageError | None = None

    @property
    def live(self) -> list[str]:
        """The messages that have an actor."""
        return self._rota.live

    def receive(self, mail: Finished | Failed) -> None:
        """Take an actor's last word. What it calls for is written by the next `tick`."""
        now = self._ports.clock.now()
        self._rota.leave(mail.message)
        if isinstance(mail, Failed):
            self._failed.append(mail)
            if isinstance(mail.error, StorageError):
                self._storage_error = mail.error
            return

        self._storage_failing_since = None
        self._tally.finished(mail, now)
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
            self._tally.log()
            self._logged_at = now
        try:
            if error := self._storage_error:
                self._storage_error = None
                raise error
            if not self._checked_for_restore:
                restoring.pause_if_behind(self._ports)
                self._checked_for_restore = True
            plan = self._plan()
            # Not beside new actors: should it fail, their plan would be lost with it.
            if not (plan.actors or self._focus) and self._housekeeper.work(finishing=plan.idle):
                return replace(plan, wake_at=now, idle=False)
            return plan
        except StorageError as error:
            return self._rest(error, now)

    def close(self) -> None:
        """Log the last counts, seal, and leave no lease for the next worker to wait out."""
        self._tally.log()
        if abandoned := [*self.live, *(failed.message for failed in self._failed)]:
            with writing(self._ports) as turn:
                turn.tx.work.renew(abandoned, self._worker, turn.now)
        self._housekeeper.close()

    def _plan(self) -> Plan:
        with reading(self._ports) as turn:
            self._advance_horizon(turn)
            search = Dispatch(turn, self._rota, self._horizon, self._focus)
            has_due = search.next_job(list(turn.tx.work.orgs())) is not None
            call_at = self._rate.free_at(turn.now)
            if not self._has_chores(turn) and not (has_due and call_at <= turn.now):
                return self._wait(turn, call_at if has_due else None)
        return self._act()

    def _advance_horizon(self, turn: Turn) -> None:
        # With nothing pressing left, rechecks that keep falling due must not hold the run open.
        if not self._until_idle or self._has_unpaused(turn, Urgency.PRESSING):
            self._horizon = turn.now

    def _has_chores(self, turn: Turn) -> bool:
        renewal_due = self.live and turn.now >= self._renewal_at()
        is_due = self._failed or self._outage or renewal_due or self._due_rounds(turn)
        return bool(is_due or pausing.pointless(turn))

    def _has_unpaused(self, turn: Turn, urgency: Urgency) -> bool:
        only = exporting.next_subject(turn, self._focus) if self._focus else None
        return turn.tx.work.has_unpaused(urgency, only)

    def _due_rounds(self, turn: Turn) -> list[Subscription]:
        """A run until idle asks each feed only if that was due as it began."""
        moment = self._began_at if self._until_idle else turn.now
        for wanted, at in self._rounds_at.items():
            if at <= moment:  # another worker may have seen to it
                self._rounds_at[wanted] = receiving.next_round_at(turn, wanted)
        return [wanted for wanted, at in self._rounds_at.items() if at <= moment]

    def _renewal_at(self) -> Instant:
        return self._renewed_at + self._ports.timing.lease / 3

    def _wait(self, turn: Turn, call_at: Instant | None) -> Plan:
        work = turn.tx.work
        times = [call_at, work.next_change(turn.now), self._renewal_at() if self.live else None]
        times += [] if self._until_idle else self._rounds_at.values()
        busy = self.live or call_at is not None
        idle = self._until_idle and not busy and not self._has_unpaused(turn, Urgency.FOLLOW_UP)
        return Plan(wake_at=min((at for at in times if at is not None), default=None), idle=idle)

    def _act(self) -> Plan:
        # On a copy, so that a failed commit takes neither a place nor anyone's turn.
        rota = self._rota.copy()
        with writing(self._ports) as turn:
            self._do_chores(turn)
            dispatch = Dispatch(turn, rota, self._horizon, self._focus)
            dispatch.fill(self._worker, self._rate)

        self._rota = rota
        self._failed, self._outage, self._renewed_at = [], None, turn.now
        for created in dispatch.created:
            self._tally.created(created, turn.now)
        return Plan(tuple(dispatch.started), wake_at=turn.now)

    def _do_chores(self, turn: Turn) -> None:
        work = turn.tx.work
        work.renew(self.live, self._worker, turn.now + self._ports.timing.lease)
        for failed in self._failed:
            if work.holder(failed.message) == self._worker:
                parking.set_back(turn, failed.message, failed.error)
        for resumed in pausing.pointless(turn):
            pausing.announce(turn, resumed)
        for wanted in self._due_rounds(turn):
            receiving.order_round(turn, wanted)
        if self._outage:
            pausing.announce(turn, self._outage)

    def _rest(self, error: StorageError, now: Instant) -> Plan:
        if self._storage_failing_since is None:
            self._storage_failing_since = now
            logger.error("%s; trying again", error)
        elif self._until_idle and now - self._storage_failing_since >= STORAGE_PATIENCE_SECONDS:
            raise error
        return Plan(wake_at=now + STORAGE_REST_SECONDS)
