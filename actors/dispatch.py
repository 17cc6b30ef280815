"""Picks the jobs that run next, fairly and within the limits, and leases their messages."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from gisrelay.actors import parking, pausing
from gisrelay.actors.delivery import batching, exporting
from gisrelay.actors.mail import Behaviour
from gisrelay.actors.message_actor import MessageActor
from gisrelay.actors.pacing import RateLimit, Rota
from gisrelay.actors.ports.work import Job, Pause
from gisrelay.actors.taking.linking import Linker
from gisrelay.actors.turn import Turn
from gisrelay.actors.upload_actor import UploadActor
from gisrelay.domain.errors import DamagedStreamError, StorageError
from gisrelay.domain.message.events import Created
from gisrelay.domain.message.state import Message
from gisrelay.domain.organisation import Scope
from gisrelay.domain.values import Instant, Stage

MAX_JOBS_PER_TURN = 64
MAX_LINKS_PER_TURN = 500


_Result = TypeVar("_Result")


@dataclass(slots=True)
class Dispatch:
    """One turn's worth of choosing. With a `focus`, only that export and what it waits for run."""

    turn: Turn
    rota: Rota
    horizon: Instant
    focus: str | None = None
    links: int = 0
    has_worked: bool = False
    started: list[Behaviour] = field(default_factory=list)
    created: list[Created] = field(default_factory=list)
    _queues: dict[str, deque[Job]] = field(default_factory=dict)

    def fill(self, worker: str, rate: RateLimit) -> None:
        """Start due jobs while there are places and calls to spare."""
        turn = self.turn
        orgs = list(turn.tx.work.orgs(turn.now)) if self.rota.free else []
        for _ in range(MAX_JOBS_PER_TURN):
            if self.links >= MAX_LINKS_PER_TURN:
                return
            if rate.free_at(turn) > turn.now or (job := self.next_job(orgs)) is None:
                return
            self._queues[job.scope.org].popleft()
            self.has_worked = True
            if (message := self._message_for(job)) is None:
                continue
            if actor := self._guarded(message, partial(self._start, job, message, worker)):
                rate.spend(turn)
                self.rota.enter(message, job.scope.org)
                self.started.append(actor)

    def next_job(self, orgs: list[str]) -> Job | None:
        """The job whose turn it is. Organisations found to have none are dropped from `orgs`."""
        pauses = self.turn.tx.pauses.all()
        if pauses:  # a probe that was spent a moment ago changes what may run
            self._queues.clear()
        closed = [each for each in pauses if each.probe_at is None or each.probe_at > self.horizon]
        share = 1 + self.rota.free // max(len(orgs), 1)
        for equals in self.rota.queue(orgs):
            jobs = {org: self._job_of(org, closed, share) for org in equals}
            orgs[:] = [org for org in orgs if jobs.get(org, True)]
            # To a new worker all are equal. Going by age keeps probes rotating across restarts.
            if due := list(filter(None, jobs.values())):
                return min(due, key=lambda job: job.due_at)
        return None

    def _start(self, job: Job, message: str, worker: str) -> Behaviour:
        turn = self.turn
        turn.tx.work.lease(message, worker, turn.now + turn.ports.timing.lease)
        pausing.start_probe(turn, message, job.scope)
        if job.needs is Stage.UPLOAD:
            return UploadActor(turn.ports, worker, message)
        actor = MessageActor(turn.ports, worker, message)
        actor.wake_within(turn.tx)
        return actor

    def _job_of(self, org: str, closed: list[Pause], share: int) -> Job | None:
        queue = self._queues.setdefault(org, deque())
        while queue and not self.turn.tx.work.is_unchanged(queue[0]):
            queue.popleft()
        if not queue:
            queue.extend(self._due(org, closed, share))
        return queue[0] if queue else None

    def _due(self, org: str, closed: list[Pause], share: int) -> list[Job]:
        # Spares the search through all the jobs of an organisation that is paused whole.
        whole = next((each for each in closed if each.paused.scope.covers(Scope(org))), None)
        only = None if whole is None else whole.probe or ""
        if self.focus:
            subject = exporting.next_subject(self.turn, self.focus)
            only = subject if only in (None, subject) else ""
        # An actor gives up its lease a moment before its place, so the lease alone won't do.
        live = set(self.rota.live)
        for limit in (share, share + len(live)):
            jobs = self.turn.tx.work.due(org, self.turn.now, self.horizon, limit=limit, only=only)
            free = [job for job in jobs if job.subject not in live]
            if free or len(jobs) < limit:
                break
        return free

    def _message_for(self, job: Job) -> str | None:
        if job.needs in (None, Stage.UPLOAD):
            return job.subject
        if job.needs is Stage.LINK:
            self._link(job)
            return None
        create = (
            self._page if job.needs is Stage.EXPORT else partial(batching.create_message, self.turn)
        )
        if (message := self._guarded(job.subject, partial(create, job))) is None:
            return None
        self.created.append(message.created)
        return message.id

    def _link(self, job: Job) -> None:
        turn, linker = self.turn, Linker(self.turn, job.scope.org)

        def link(stream: str) -> None:
            linker.link_record(turn.record(stream))

        streams = turn.tx.work.alike(job, turn.now, MAX_LINKS_PER_TURN)
        turn.prefetch(streams)
        for stream in streams:
            self._guarded(stream, partial(link, stream))
            self.links += 1

    def _page(self, job: Job) -> Message | None:
        export = self.turn.export(job.subject)
        if not export.is_unlinked:
            return exporting.create_message(self.turn, export)
        Linker(self.turn, job.scope.org).link_export(export)
        return None

    def _guarded(self, subject: str, step: Callable[[], _Result]) -> _Result | None:
        try:
            with self.turn.tx.savepoint():
                return step()
        except StorageError:
            raise
        except Exception as error:  # noqa: BLE001 - one bad record must not stop the others
            damaged = error.stream if isinstance(error, DamagedStreamError) else None
            # A damaged parent has no job of its own to set back.
            culprit = damaged if damaged and self.turn.tx.work.exists(damaged) else subject
            parking.set_back(self.turn, culprit, error)
            return None
