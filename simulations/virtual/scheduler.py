"""The `Clock`, `Host` and `Ids` ports of a simulation: virtual time, and seeded ids."""

import heapq
from collections.abc import Callable
from itertools import count
from random import Random

from gisrelay.application.ports import SECRET_BYTES
from gisrelay.domain.record.ids import RECORD_ID_BITS, spelled_id
from gisrelay.domain.values import Instant
from gisrelay.simulations.samples import random_guid

EPOCH = 1_767_225_600.0  # 2026-01-01T00:00:00Z

MAX_STEPS = 2_000_000


class RunawayError(AssertionError):
    """Raised when a simulation takes so many steps that it will never come to rest."""


class Scheduler:
    """Runs steps in the order of their time. Time passes only between steps."""

    def __init__(self) -> None:
        self.time = EPOCH
        self.skew_seconds = 0.0
        self.was_set_back = False
        self.steps_left = MAX_STEPS
        self._queue: list[tuple[float, int, Callable[[], None]]] = []
        self._serials = count()

    def now(self) -> Instant:
        """Return what the relay's clock shows, which can be skewed. GIS goes by `time`."""
        return self.time + self.skew_seconds

    def step_clock(self, seconds: float) -> None:
        """Set the relay's clock forward or back."""
        self.skew_seconds += seconds
        self.was_set_back |= seconds < 0

    def after(self, seconds: float, step: Callable[[], None]) -> None:
        """Queue a step to run that many seconds from now."""
        heapq.heappush(self._queue, (self.time + max(seconds, 0), next(self._serials), step))

    def run(self, seconds: float | None, until: Callable[[], object] = lambda: False) -> bool:
        """Run steps for that long, or while any is queued if `seconds` is None.

        Return whether `until` ended the run early.
        """
        end = float("inf") if seconds is None else self.time + seconds
        while not until():
            if not self._queue or self._queue[0][0] > end:
                self.time = self.time if seconds is None else max(self.time, end)
                return False
            self.steps_left -= 1
            if self.steps_left < 0:
                raise RunawayError("the simulation does not come to rest")
            at, _, step = heapq.heappop(self._queue)
            self.time = max(self.time, at)
            step()
        return True


class VirtualHost:
    """The `Host` port on virtual time. Its disks never fill."""

    def __init__(self, scheduler: Scheduler) -> None:
        self.name = "sandbox"
        self.booted_at = EPOCH
        self._scheduler = scheduler

    def monotonic(self) -> float:
        return self._scheduler.time - self.booted_at

    def full_disks(self) -> list[str]:
        return []


class SeededIds:
    """The `Ids` port, with ids and secrets that a seed repeats. Never use it for real data."""

    def __init__(self, random: Random) -> None:
        self._random = random

    def guid(self) -> str:
        return random_guid(self._random)

    def record_id(self) -> str:
        return spelled_id(self._random.getrandbits(RECORD_ID_BITS))

    def secret(self) -> bytes:
        return self._random.randbytes(SECRET_BYTES)
