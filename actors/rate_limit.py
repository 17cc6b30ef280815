"""Keeps the calls of all workers together under `gis.requests_per_minute`."""

import math

from gisrelay.application.ports.worker_tables import Wait
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.values import Instant


class RateLimit:
    """Spreads all workers' calls evenly, so that no minute holds more than `per_minute` of them.

    The workers share one stored time, which each call moves on by one gap.
    """

    def __init__(self, per_minute: float) -> None:
        # A tenth of a second's worth may go at once: timers are not precise enough for less.
        self.burst = burst = max(1, int(per_minute / 600))
        self._gap_seconds = 60 / (per_minute - burst + 1)
        self._slack_seconds = (burst - 1) * self._gap_seconds
        self._stored = self._booked_until = 0.0

    def next_call_at(self, uow: UnitOfWork) -> Instant:
        """Return when both the rate limit and GIS's `Retry-After` allow the next call."""
        return max(self.free_at(uow), uow.tx.workers.booked_until(Wait.RETRY_AFTER))

    def free_at(self, uow: UnitOfWork) -> Instant:
        """Return when the rate limit alone allows the next call."""
        if (stored := uow.tx.workers.booked_until()) != self._stored:
            self._stored = self._booked_until = stored
        # Never further off than one gap, even if the clock was set back.
        latest = uow.now + self._slack_seconds + self._gap_seconds
        self._booked_until = min(self._booked_until, latest)
        return max(uow.now, self._booked_until - self._slack_seconds)

    def spend(self, uow: UnitOfWork) -> None:
        """Count a call that `free_at` has allowed."""
        until = max(self._booked_until, uow.now) + self._gap_seconds
        # A clock that was set back can bring the same time again, which nobody would see as new.
        uow.tx.workers.book(math.nextafter(until, math.inf) if until == self._stored else until)
