"""Keeps calls under the rate limit and GIS's `Retry-After`, and shares them among organisations."""

import logging
import math
from collections import Counter
from collections.abc import Iterable, Mapping
from copy import copy
from email.utils import mktime_tz, parsedate_tz
from http import HTTPStatus

from gisrelay.application.ports.gateway import Answer
from gisrelay.application.ports.worker_tables import Wait
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.timing import MAX_RETRY_AFTER_SECONDS
from gisrelay.domain.values import Instant

logger = logging.getLogger("gisrelay")

ACTORS_PER_CONNECTION = 2

_MAY_ASK_TO_WAIT = (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE)


def next_call_at(uow: UnitOfWork, rate: "RateLimit") -> Instant:
    """Return when the rate limit and GIS's own wish allow the next call."""
    return max(rate.free_at(uow), uow.tx.workers.booked_until(Wait.RETRY_AFTER))


def heed_retry_after(uow: UnitOfWork, answer: Answer) -> None:
    """Hold every worker's calls back for as long as the answer asks, within the limit."""
    if answer.status not in _MAY_ASK_TO_WAIT:
        return
    seconds = min(_seconds_asked(answer.headers, uow.now), MAX_RETRY_AFTER_SECONDS)
    if uow.now + seconds > max(uow.now, uow.tx.workers.booked_until(Wait.RETRY_AFTER)):
        uow.tx.workers.book(uow.now + seconds, Wait.RETRY_AFTER)
        logger.info("GIS asks for no calls in the next %.0f s", seconds)


def _seconds_asked(headers: Mapping[str, str], now: Instant) -> float:
    """A date is measured from the answer's own `Date`, so that our clock need not be right."""
    asked = headers.get("retry-after", "").strip()
    if asked.isascii() and asked.isdigit():
        return float(asked)
    until = _http_date(asked)
    return 0 if until is None else until - (_http_date(headers.get("date", "")) or now)


def _http_date(text: str) -> Instant | None:
    try:
        parts = parsedate_tz(text)
        return mktime_tz(parts) if parts else None
    except (ValueError, OverflowError):
        return None


class RateLimit:
    """Spreads all workers' calls evenly, so that no minute holds more than `per_minute` of them."""

    def __init__(self, per_minute: float) -> None:
        # A tenth of a second's worth may go at once: timers are not precise enough for less.
        burst = max(1, int(per_minute / 600))
        self._gap_seconds = 60 / (per_minute - burst + 1)
        self._slack_seconds = (burst - 1) * self._gap_seconds
        self._stored = self._booked_until = 0.0

    def free_at(self, uow: UnitOfWork) -> Instant:
        """When the next call may begin."""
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


class FairQueue:
    """Hands out the connections. Whoever holds fewest and waited longest is next.

    An actor holds one until its call ends, and lives on while its answer is committed.
    """

    def __init__(self, places: int) -> None:
        self._places = places
        self._live: dict[str, None] = {}
        self._org_of: dict[str, str] = {}  # of those that hold a connection
        self._served: dict[str, int] = {}
        self._turns = 0
        self.repeats: Counter[str] = Counter()  # calls for slow work since new work last began

    def copy(self) -> "FairQueue":
        """An equal rota that can change apart from this one."""
        twin = FairQueue(self._places)
        vars(twin).update({name: copy(value) for name, value in vars(self).items()})
        return twin

    @property
    def live(self) -> list[str]:
        """The messages that have an actor."""
        return list(self._live)

    @property
    def free(self) -> int:
        """How many more actors may start."""
        most_live = ACTORS_PER_CONNECTION * self._places
        return min(self._places - len(self._org_of), most_live - len(self._live))

    def queue(self, orgs: Iterable[str]) -> list[list[str]]:
        """The organisations that may have a place now: best claim first, equal claims together."""
        free, held = self.free, Counter(self._org_of.values())
        by_claim: dict[tuple[int, int], list[str]] = {}
        for org in orgs:
            places = held.get(org, 0)
            # The last place is kept for a newcomer, or one organisation's hung calls delay all.
            if free > (1 if places else 0):
                by_claim.setdefault((places, self._served.get(org, 0)), []).append(org)
        return [by_claim[claim] for claim in sorted(by_claim)]

    def enter(self, message: str, org: str) -> None:
        """Give a place to a message."""
        self._turns += 1
        self._served[org] = self._turns
        self._org_of[message], self._live[message] = org, None

    def hang_up(self, message: str) -> None:
        """Take its connection back."""
        self._org_of.pop(message, None)

    def leave(self, message: str) -> None:
        """Take its place back."""
        self.hang_up(message)
        del self._live[message]
