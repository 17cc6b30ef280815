"""Decides when mishaps strike on our side of GIS: in the network, the database or the process."""

from collections import Counter
from collections.abc import Iterator
from enum import StrEnum
from itertools import chain, repeat
from random import Random


class Mishap(StrEnum):
    """A kind of failure on our side of GIS. docs/simulating.md describes each."""

    DROP_REQUEST = "drop-request"
    DELAY_REQUEST = "delay-request"
    REPEAT_REQUEST = "repeat-request"
    DROP_ANSWER = "drop-answer"
    DELAY_ANSWER = "delay-answer"
    REPEAT_ANSWER = "repeat-answer"
    FAIL_COMMIT = "fail-commit"
    FAIL_AFTER_COMMIT = "fail-after-commit"
    KILL_WORKER = "kill-worker"
    STALL_WORKER = "stall-worker"


class Chance:
    """Decides whether a mishap strikes: by script first, then by its rate."""

    def __init__(self, random: Random) -> None:
        self.random = random
        self.rates: dict[Mishap, float] = {}
        self.played: Counter[Mishap] = Counter()
        self._scripted: dict[Mishap, Iterator[bool]] = {}

    def script(self, mishap: Mishap | str, *, times: int | None = 1, skip: int = 0) -> None:
        """Let `skip` opportunities pass, then strike at the next `times`. None is for ever."""
        strikes = repeat(True) if times is None else repeat(True, times)
        earlier = self._scripted.get(Mishap(mishap), ())
        self._scripted[Mishap(mishap)] = chain(earlier, repeat(False, skip), strikes)

    def heal(self) -> None:
        """Forget all rates and scripts, so that no mishap strikes again."""
        self.rates.clear()
        self._scripted.clear()

    def strikes(self, mishap: Mishap) -> bool:
        """Return whether the mishap strikes at this opportunity."""
        struck = next(self._scripted[mishap], None) if mishap in self._scripted else None
        if struck is None:
            struck = mishap in self.rates and self.random.random() < self.rates[mishap]
        if struck:
            self.played[mishap] += 1
        return struck
