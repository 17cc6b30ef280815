"""Checks that the batch, rate and actor limits hold, and that a pause stops all but probes."""

from collections import deque
from typing import NamedTuple

from gisrelay.actors.fair_queue import ACTORS_PER_CONNECTION
from gisrelay.adapters.store.transaction import SqlTransaction
from gisrelay.application.ports.gateway import Call
from gisrelay.application.ports.work import Pause
from gisrelay.application.recovery.clock_steps import TOLERANCE_SECONDS
from gisrelay.domain.message.events import SendFailed, Sent
from gisrelay.domain.organisation import Paused, Proof
from gisrelay.domain.timing import step
from gisrelay.domain.upload.events import Stumbled
from gisrelay.simulations.invariants.invariant import Invariant
from gisrelay.simulations.invariants.work_table import scope_of
from gisrelay.simulations.sandbox import Sandbox
from gisrelay.simulations.trials.evidence import Evidence
from gisrelay.simulations.virtual.worker import VirtualWorker

_MINUTE_SECONDS = 60 - 1e-3  # less the rounding of times


class _Probe(NamedTuple):
    """The latest probe of a pause, and how much of the pause's ladder had been spent by then."""

    message: str | None = None
    answers: int = 0
    paid: int = 0  # the waits of the ladder
    waived_seconds: float = 0  # of those waits, when the clock was set back
    at: float = 0
    skew_seconds: float = float("-inf")


class WithinLimits(Invariant):
    """Checks each start of a job against the limits and the pauses.

    The caps on actors and on calls apply to each worker. The rate limit is shared by all workers,
    and holds across their restarts.
    """

    name = "within-limits"

    def __init__(self, box: Sandbox) -> None:
        super().__init__(box)
        self._starts: deque[float] = deque()
        self._furthest_ahead_seconds = 0.0
        self._probes: dict[tuple[Paused, float], _Probe] = {}

    def started(self, worker: VirtualWorker, messages: list[str]) -> None:
        limits, now = self.box.machine.limits, self.box.now
        if len(worker.supervisor.live) > ACTORS_PER_CONNECTION * limits.connections:
            self.violated(f"a worker has {len(worker.supervisor.live)} live actors")

        skew_seconds = self.box.machine.scheduler.skew_seconds
        self._furthest_ahead_seconds = max(self._furthest_ahead_seconds, skew_seconds)
        starts = self._starts
        starts.extend([now] * len(messages))
        while now - starts[0] >= _MINUTE_SECONDS:
            starts.popleft()
        if len(starts) > limits.requests_per_minute:
            self.violated(f"the workers began {len(starts)} calls within a minute")

        with self.box.store.read() as tx:
            for pause in tx.pauses.all():
                for message in messages:
                    covered = pause.paused.scope.covers(scope_of(tx, message))
                    if covered and not self._is_a_probe(tx, pause, message):
                        self.violated(f"it ran while {pause.paused.scope} is paused", None, message)

    def called(self, worker: VirtualWorker, message: str, _: Call) -> None:
        if len(worker.calling) > self.box.machine.limits.connections:
            self.violated(f"a worker has {len(worker.calling)} calls at once", None, message)

    def restored(self) -> None:
        self._probes.clear()

    def _is_a_probe(self, tx: SqlTransaction, pause: Pause, message: str) -> bool:
        """Return whether a message may run as a probe of a pause, and note it as the latest probe.

        Probes go one at a time. After a failed probe, the next must wait as the pause's ladder
        says.
        """
        # Setting the relay's clock back does not undo a wait, but setting it forward ends one.
        paused, now = pause.paused, self.box.now + self._furthest_ahead_seconds
        before = self._probes.get((paused, pause.since), _Probe())
        last, had, paid, waived = before[:4]
        answers = sum(not isinstance(each.event, Sent) for each in tx.log.read(message))
        if paused.until is Proof.OPERATOR:
            return False
        # A probe goes on until it has the kind of answer that the pause waits for.
        if message == last and (paused.until is not Proof.ANSWER or answers == had):
            return True
        must_wait = last is None or _is_failing(tx, last)
        ladder = paused.probe_ladder(self.box.relay.ports.timing)
        waits = sum(step(ladder, n) for n in range(paid + 1))
        owed = waits - waived - (now - pause.since) if must_wait else 0
        # A probe that setting the clock back leaves too far off comes after the first wait.
        skew_seconds = self.box.machine.scheduler.skew_seconds
        is_set_back = skew_seconds < before.skew_seconds - TOLERANCE_SECONDS
        if is_set_back and self.box.now - before.at >= step(ladder, 0):
            waived, owed = waived + max(owed, 0), 0
        self._probes[paused, pause.since] = _Probe(
            message, answers, paid + must_wait, waived, self.box.now, skew_seconds
        )
        return owed <= 1e-3

    def at_end(self, evidence: Evidence) -> None:
        # The schema bounds a batch, so the fake turns away one that is too large.
        if evidence.gis.turned_away:
            self.violated(f"GIS found a request invalid: {evidence.gis.turned_away[0].body!r}")


def _is_failing(tx: SqlTransaction, message: str) -> bool:
    """Return whether a message's or an upload's last call failed, or has no answer yet."""
    last = tx.log.read(message)[-1].event
    if isinstance(last, Stumbled):  # a refused file is an answer, so the file store works
        return not last.refused
    return isinstance(last, Sent | SendFailed)
