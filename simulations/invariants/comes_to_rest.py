"""Checks that organisations are served fairly, that pauses end, and that an idle relay is quiet."""

from collections import Counter

from gisrelay.actors.supervisor import Supervisor
from gisrelay.application.ports.work import Rank, Search
from gisrelay.application.ports.worker_tables import Wait
from gisrelay.domain.timing import WATCH_SECONDS
from gisrelay.simulations.invariants.invariant import Invariant
from gisrelay.simulations.invariants.work_table import lease_of, scope_of
from gisrelay.simulations.sandbox import Sandbox
from gisrelay.simulations.trials.evidence import Evidence
from gisrelay.simulations.virtual.worker import VirtualWorker

_WITHOUT_READING = (Rank.CALL, Rank.NEXT_STEP, Rank.RECHECK)


class ComesToRest(Invariant):
    """Watches the order in which jobs start, and then the relay's calls and writes at rest.

    It is unfair to serve one organisation twice while the same due job of another still waits.
    """

    name = "fair-and-comes-to-rest"

    def __init__(self, box: Sandbox) -> None:
        super().__init__(box)
        self._waiting: dict[tuple[Supervisor, str], tuple[object, Counter[str]]] = {}

    def started(self, worker: VirtualWorker, messages: list[str]) -> None:
        if worker.focus:  # it serves one diff, and leaves all other work alone
            return
        supervisor, now = worker.supervisor, self.box.machine.scheduler.now()
        with self.box.store.read() as tx:
            org_of = {message: scope_of(tx, message).org for message in supervisor.live}
            # Nothing may be read for a grace period after a restore, or a step of the clock.
            may_read = tx.workers.booked_until(Wait.GRACE) <= now
            search = Search() if may_read else Search(_WITHOUT_READING, may_read=False)
            for org in tx.due_jobs.orgs(float("inf")):
                before = self._waiting.pop((supervisor, org), None)
                # An actor whose message is over still counts for an organisation, now unknown.
                if {org, ""} & set(org_of.values()):
                    continue
                if job := next(iter(tx.due_jobs.due(org, now, now, limit=1, search=search)), None):
                    wait = (job, lease_of(tx, job.subject))
                    served = before[1] if before and before[0] == wait else Counter()
                    served.update(org_of[message] for message in messages)
                    self._waiting[supervisor, org] = (wait, served)
                    if max(served.values()) > 1:
                        self.violated(f"{org} had due work for a whole round, and no turn")

    def at_rest(self, _: Evidence) -> None:
        box = self.box
        for paused in box.relay.summary().paused:
            self.violated(f"this pause never ended: {paused}", message=paused.message)
        if self.violations:
            return
        box.advance(2 * WATCH_SECONDS)  # hung messages are watched for a while yet
        box.advance(1)  # lets the last of those events be sealed
        before = self._activity()
        box.advance(WATCH_SECONDS)
        if self._activity() != before:
            self.violated("the relay keeps calling or writing with nothing to do")

    def _activity(self) -> tuple[int, int]:
        """Return the number of calls to GIS, and of changed database rows, so far."""
        with self.box.store.read() as tx:
            changes = tx.sql.execute("SELECT total_changes()")[0][0]
        return self.box.gis.calls, changes
