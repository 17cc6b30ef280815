"""Mishaps on our side of GIS: in the network, the database and the process."""

from collections import Counter
from enum import StrEnum
from random import Random


class Mishap(StrEnum):
    """docs/simulating.md describes each."""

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
        self._scripted: dict[Mishap, list[bool]] = {}

    def script(self, mishap: Mishap | str, *, times: int = 1, skip: int = 0) -> None:
        """Let `skip` opportunities pass, then strike at the next `times`."""
        self._scripted.setdefault(Mishap(mishap), []).extend([False] * skip + [True] * times)

    def heal(self) -> None:
        """Strike no more."""
        self.rates.clear()
        self._scripted.clear()

    def strikes(self, mishap: Mishap) -> bool:
        """Whether it strikes at this opportunity."""
        if scripted := self._scripted.get(mishap):
            struck = scripted.pop(0)
        else:
            struck = mishap in self.rates and self.random.random() < self.rates[mishap]
        if struck:
            self.played[mishap] += 1
        return struck
