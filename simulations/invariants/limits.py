"""Batch, rate and actor limits hold, and a pause stops all but probes."""

from collections import defaultdict, deque

from gisrelay.actors.ports.store import Pause
from gisrelay.actors.supervisor import Supervisor
from gisrelay.adapters.store.tables import Tables
from gisrelay.domain.message.events import SendFailed, Sent
from gisrelay.domain.organisation import Cause, Paused, Proof
from gisrelay.simulations.invariants.invariant import Invariant
from gisrelay.simulations.invariants.looking import scope_of
from gisrelay.simulations.sandbox import Sandbox
from gisrelay.simulations.trials.evidence import Evidence
from gisrelay.simulations.virtual.worker import VirtualWorker

_MINUTE_SECONDS = 60 - 1e-3  # less the rounding of times


class WithinLimits(Invariant):
    """The limits are each worker's own, for as long as its process lives."""

    name = "within-limits"

    def __init__(self, box: Sandbox) -> None:
        super().__init__(box)
        self._starts: dict[Supervisor, deque[float]] = defaultdict(deque)
        self._probes: dict[tuple[Paused, float], tuple[str | None, float]] = {}

    def started(self, worker: VirtualWorker, messages: list[str]) -> None:
        limits, now = self.box.machine.limits, self.box.now
        if len(worker.supervisor.live) > limits.connections:
            self.violated(f"a worker has {len(worker.supervisor.live)} live actors")

        starts = self._starts[worker.supervisor]
        starts.extend([now] * len(messages))
        while now - starts[0] >= _MINUTE_SECONDS:
            starts.popleft()
        if len(starts) > limits.requests_per_minute:
            self.violated(f"a worker began {len(starts)} calls within a minute")

        with self.box.store.read() as tx:
            for pause in tx.pauses.all():
                for message in messages:
                    covered = pause.paused.scope.covers(scope_of(tx, message))
                    if covered and not self._is_a_probe(tx, pause, message):
                        self.violated(f"it ran while {pause.paused.scope} is paused", None, message)

    def _is_a_probe(self, tx: Tables, pause: Pause, message: str) -> bool:
        """One message at a time, and after a failure only once the shortest wait has passed."""
        paused, now = pause.paused, self.box.machine.scheduler.now()
        last, last_at = self._probes.get((paused, pause.since), (None, pause.since))
        if paused.cause is Cause.OPERATOR:
            return False
        if message == last and paused.until is not Proof.ANSWER:
            return True
        self._probes[paused, pause.since] = (message, now)
        if now - last_at >= min(paused.probe_ladder(self.box.relay.ports.timing)) - 1e-3:
            return True
        return last is not None and not isinstance(tx.log.read(last)[-1].event, Sent | SendFailed)

    def at_end(self, evidence: Evidence) -> None:
        # The schema bounds a batch, so the fake turns away one that is too large.
        if evidence.gis.turned_away:
            self.violated(f"GIS found a request invalid: {evidence.gis.turned_away[0].body!r}")
