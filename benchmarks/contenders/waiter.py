"""gisrelay with a next poll so far off that every message it sends goes on waiting."""

import time
from random import Random

from benchmarks.contenders.ours import Ours
from benchmarks.job import Place
from gisrelay.simulations.samples import random_guid

# It takes one item a message and reads nothing first, so a message waits after a single call.
# An import, since those leave the marks that a starting worker must check.
OPERATION = "importWorkingList"

_YEAR_SECONDS = 365 * 86_400
_ORGS = 40


class Waiter(Ours):
    """Sends to a fake that is lean, since the full one would keep every request."""

    def __init__(self, place: Place) -> None:
        super().__init__(place, {"poll": [_YEAR_SECONDS], "give_up_after": 2 * _YEAR_SECONDS})

    def add(self, numbers: range) -> None:
        """Submit one record for each number. Each makes a message of its own."""
        random = Random(0)
        orgs = [random_guid(random) for _ in range(_ORGS)]
        records = (
            {
                "org": orgs[number % _ORGS],
                "key": str(number),
                "context": {"element": "CancelWorkingList"},
                "data": {"WorkListGUID": random_guid(Random(number))},
            }
            for number in numbers
        )
        self.submit_records(OPERATION, records)

    def start(self) -> float:
        """Start the worker, and return the time at which `relay.start()` was called."""
        began = time.time()
        self.relay.start()
        return began

    def rest(self, seconds: float) -> None:
        """Leave the worker running for a while. Raises the error that ends it, if one does."""
        self.relay.wait(seconds)

    def pending(self) -> int:
        return self.relay.summary()["pending"]
