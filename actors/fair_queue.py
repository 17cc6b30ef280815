"""Shares a worker's connections fairly among organisations."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from copy import copy
from itertools import groupby
from typing import NamedTuple

from gisrelay.actors.connections import has_one_for

ACTORS_PER_CONNECTION = 2
"""An actor gives its connection back as its call ends, and is live until its answer is stored."""


class _Place(NamedTuple):
    """An organisation's place in the queue. The least goes first."""

    connections_held: int = 0
    last_start: int = 0


class FairQueue:
    """Hands out connections: the organisation that holds fewest and waited longest is next."""

    def __init__(self, connections: int) -> None:
        self._connections = connections
        self._live: dict[str, str] = {}  # each subject's organisation
        self._org_of: dict[str, str] = {}  # only of the subjects that hold a connection
        self._places: dict[str, _Place] = defaultdict(_Place)
        self._starts = 0
        self.ahead = 0  # the calls that may start although they must wait for a connection
        # For each organisation, the calls that `Dispatch` has spent on slow messages since it
        # last began new work.
        self.repeats: Counter[str] = Counter()

    def copy(self) -> "FairQueue":
        """Return an equal queue that can change without changing this one."""
        twin = FairQueue(self._connections)
        vars(twin).update({name: copy(value) for name, value in vars(self).items()})
        return twin

    @property
    def live(self) -> list[str]:
        """The messages and uploads that have an actor."""
        return list(self._live)

    @property
    def free(self) -> int:
        """The number of further actors that may start."""
        most_live = ACTORS_PER_CONNECTION * self._connections
        most_calls = self._connections + self.ahead
        return max(min(most_calls - len(self._org_of), most_live - len(self._live)), 0)

    def org_of(self, subject: str) -> str:
        """Return the organisation of a live actor."""
        return self._live[subject]

    def count_ending(self, org: str) -> int:
        """Return how many of the organisation's actors have hung up, and are still live."""
        return [*self._live.values()].count(org) - self._places[org].connections_held

    def queue(self, orgs: Iterable[str]) -> Iterator[list[str]]:
        """Yield the organisations that may start a call now: best first, and equals together."""
        free, place_of = self.free, self._places.__getitem__
        for place, equals in groupby(sorted(orgs, key=place_of), place_of):
            if not has_one_for(free, holds_any=place.connections_held > 0):
                return
            yield list(equals)

    def enter(self, subject: str, org: str) -> None:
        """Give a connection to a new actor."""
        self._starts += 1
        self._places[org] = _Place(self._places[org].connections_held + 1, self._starts)
        self._org_of[subject] = self._live[subject] = org

    def hang_up(self, subject: str) -> None:
        """Take back the connection of an actor whose call has ended."""
        if (org := self._org_of.pop(subject, None)) is not None:
            held, last_start = self._places[org]
            self._places[org] = _Place(held - 1, last_start)

    def leave(self, subject: str) -> None:
        """Forget an actor that has ended."""
        self.hang_up(subject)
        del self._live[subject]
