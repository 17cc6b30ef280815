"""Keeps calls under the rate limit, and shares them out among organisations."""

import math
from collections import Counter
from collections.abc import Iterable
from copy import copy

from gisrelay.actors.turn import Turn
from gisrelay.domain.values import Instant

ACTORS_PER_CONNECTION = 2


class RateLimit:
    """Spreads all workers' calls evenly, so that no minute holds more than `per_minute` of them."""

    def __init__(self, per_minute: float) -> None:
        # A tenth of a second's worth may go at once: timers are not precise enough for less.
        burst = max(1, int(per_minute / 600))
        self._gap_seconds = 60 / (per_minute - burst + 1)
        self._slack_seconds = (burst - 1) * self._gap_seconds
        self._stored = self._booked_until = 0.0

    def free_at(self, turn: Turn) -> Instant:
        """When the next call may begin."""
        if (stored := turn.tx.workers.booked_until()) != self._stored:
            self._stored = self._booked_until = stored
        # Never further off than one gap, even if the clock was set back.
        latest = turn.now + self._slack_seconds + self._gap_seconds
        self._booked_until = min(self._booked_until, latest)
        return max(turn.now, self._booked_until - self._slack_seconds)

    def spend(self, turn: Turn) -> None:
        """Count a call that `free_at` has allowed."""
        until = max(self._booked_until, turn.now) + self._gap_seconds
        # A clock that was set back can bring the same time again, which nobody would see as new.
        turn.tx.workers.book(math.nextafter(until, math.inf) if until == self._stored else until)


class Rota:
    """Hands out the connections. Whoever holds fewest and waited longest is next.

    An actor holds one until its call ends, and lives on while its answer is committed.
    """

    def __init__(self, places: int) -> None:
        self._places = places
        self._live: dict[str, None] = {}
        self._org_of: dict[str, str] = {}  # of those that hold a connection
        self._served: dict[str, int] = {}
        self._turns = 0

    def copy(self) -> "Rota":
        """An equal rota that can change apart from this one."""
        twin = Rota(self._places)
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
