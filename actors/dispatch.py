"""Picks the jobs that run next, fairly and within the limits, and leases their messages.

Organisations take turns. Within one, the earliest deadline goes first, and then begun work goes
before new reading, so that snapshots are used while they are fresh. Messages that hang would then
take every call, so calls that only repeat earlier ones give way to other work now and then.
"""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

from gisrelay.actors import rate_limit
from gisrelay.actors.actor_messages import Behaviour
from gisrelay.actors.message_actor import MessageActor
from gisrelay.actors.rate_limit import FairQueue, RateLimit
from gisrelay.actors.upload_actor import UploadActor
from gisrelay.application import parking
from gisrelay.application.delivery import batching, export_pages, pausing
from gisrelay.application.ports.work import Job, Pause, Rank, Search, Urgency
from gisrelay.application.ports.worker_tables import Wait
from gisrelay.application.references.linking import Linker
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.errors import DamagedStreamError, StorageError
from gisrelay.domain.message.events import Created
from gisrelay.domain.message.state import Message
from gisrelay.domain.organisation import Scope
from gisrelay.domain.values import Instant, Stage

MAX_JOBS_PER_TURN = 64
MAX_LINKS_PER_TURN = 500

MAX_REPEATS = 8
"""After this many repeated calls, an organisation's next call is for other work."""

_USUAL_CALLS = 3  # a send and two polls. Any more for one message are repeats
_NEW_WORK = (Rank.NEXT_STEP, Rank.NEW_READING)

_Result = TypeVar("_Result")


@dataclass(slots=True)
class Dispatch:
    """One turn's worth of choosing. With a `focus`, only that export and what it waits for run."""

    uow: UnitOfWork
    fair_queue: FairQueue
    horizon: Instant
    focus: str | None = None
    ignores_grace: bool = False
    links: int = 0
    has_worked: bool = False
    started: list[Behaviour] = field(default_factory=list)
    created: list[Created] = field(default_factory=list)
    _queues: dict[str, deque[Job]] = field(default_factory=dict, init=False)

    def fill(self, worker: str, rate: RateLimit) -> None:
        """Start due jobs while there are places and calls to spare."""
        uow = self.uow
        orgs = list(uow.tx.work.orgs(uow.now)) if self.fair_queue.free else []
        for _ in range(MAX_JOBS_PER_TURN):
            if self.links >= MAX_LINKS_PER_TURN:
                return
            if rate_limit.next_call_at(uow, rate) > uow.now or (job := self.next_job(orgs)) is None:
                return
            self._queues[job.scope.org].popleft()
            self.has_worked = True
            if (message := self._message_for(job)) is None:
                continue
            if actor := self._guarded(message, partial(self._start, job, message, worker)):
                rate.spend(uow)
                self.fair_queue.enter(message, job.scope.org)
                self._count(job)
                self.started.append(actor)

    def call_at(self, rate: RateLimit) -> Instant | None:
        """Return when the first of the jobs that are due can start, if any is due."""
        uow = self.uow
        orgs = uow.tx.work.orgs(uow.now) if self.fair_queue.free else []
        if self.next_job(list(orgs)):
            return rate_limit.next_call_at(uow, rate)
        if self._may_read() or not replace(self, ignores_grace=True).next_job(list(orgs)):
            return None
        return uow.tx.workers.booked_until(Wait.GRACE)

    def next_job(self, orgs: list[str]) -> Job | None:
        """The job whose turn it is. Organisations found to have none are dropped from `orgs`."""
        pauses = self.uow.tx.pauses.all()
        if pauses:  # a probe that was spent a moment ago changes what may run
            self._queues.clear()
        closed = [each for each in pauses if each.probe_at is None or each.probe_at > self.horizon]
        share = 1 + self.fair_queue.free // max(len(orgs), 1)
        for equals in self.fair_queue.queue(orgs):
            jobs = {org: self._job_of(org, closed, share) for org in equals}
            orgs[:] = [org for org in orgs if jobs.get(org, True)]
            # To a new worker all are equal. Going by age keeps probes rotating across restarts.
            if due := list(filter(None, jobs.values())):
                return min(due, key=lambda job: job.due_at)
        return None

    def _start(self, job: Job, message: str, worker: str) -> Behaviour:
        uow = self.uow
        uow.tx.work.lease(message, worker, uow.now + uow.ports.timing.lease)
        pausing.start_probe(uow, message, job.scope)
        if job.needs is Stage.UPLOAD:
            return UploadActor(uow.ports, worker, message)
        actor = MessageActor(uow.ports, worker, message)
        actor.wake_within(uow.tx)
        return actor

    def _job_of(self, org: str, closed: list[Pause], share: int) -> Job | None:
        queue = self._queues.setdefault(org, deque())
        while queue and not self.uow.tx.work.is_unchanged(queue[0]):
            queue.popleft()
        if not queue:
            queue.extend(self._due(org, closed, share))
        return queue[0] if queue else None

    def _due(self, org: str, closed: list[Pause], share: int) -> list[Job]:
        # Spares the search through all the jobs of an organisation that is paused whole.
        whole = next((each for each in closed if each.paused.scope.covers(Scope(org))), None)
        only = None if whole is None else whole.probe or ""
        if self.focus:
            subject = export_pages.next_subject(self.uow, self.focus)
            only = subject if only in (None, subject) else ""
        usual = Search(may_read=self._may_read(), only=only)
        if not usual.may_read:  # which spares the search through every record that is to be read
            usual = usual._replace(ranks=(Rank.CALL, Rank.NEXT_STEP, Rank.RECHECK))
        jobs = list(
            dict.fromkeys([*self._overtaking(org, usual), *self._search(org, usual, share)])
        )
        if jobs and (scope := self._failed_probe_scope(jobs[0])):
            # Or the message that keeps failing would be every probe, though others might pass.
            return self._search(org, usual._replace(oldest_in=scope), 1) or jobs
        return jobs

    def _failed_probe_scope(self, job: Job) -> Scope | None:
        """Return the scope of a pause that the job would probe after a failure."""
        for pause in self.uow.tx.pauses.all():
            is_anew = pause.probe != job.subject and pause.probe_at != pause.since
            if is_anew and pause.paused.scope.covers(job.scope):
                return pause.paused.scope
        return None

    def _overtaking(self, org: str, usual: Search) -> list[Job]:
        """Return a job that is to go ahead of the usual order, lest slow messages starve it."""
        repeats = self.fair_queue.repeats[org]
        if repeats >= MAX_REPEATS:
            others = [rank for rank in (*_NEW_WORK, Rank.RECHECK) if rank in usual.ranks]
            if jobs := self._search(org, usual._replace(ranks=others), 1):
                return jobs[:1]
        if repeats % 2:  # or slow messages with a deadline would shut out those without
            return self._search(org, usual._replace(ranks=[Rank.CALL], by_deadline=False), 1)[:1]
        return []

    def _search(self, org: str, search: Search, share: int) -> list[Job]:
        # An actor gives up its lease a moment before its place, so the lease alone won't do.
        uow, live = self.uow, set(self.fair_queue.live)
        for limit in (share, share + len(live)):
            jobs = uow.tx.work.due(org, uow.now, self.horizon, limit=limit, search=search)
            free = [job for job in jobs if job.subject not in live]
            if free or len(jobs) < limit:
                break
        return free

    def _may_read(self) -> bool:
        return self.ignores_grace or self.uow.tx.workers.booked_until(Wait.GRACE) <= self.uow.now

    def _count(self, job: Job) -> None:
        """Count a call towards `MAX_REPEATS`, or start again if other work has had its turn."""
        org, repeats = job.scope.org, self.fair_queue.repeats
        if job.rank in _NEW_WORK or (job.rank is Rank.RECHECK and repeats[org] >= MAX_REPEATS):
            repeats[org] = 0
        elif job.urgency is not Urgency.PRESSING or self._calls(job.subject) >= _USUAL_CALLS:
            repeats[org] += 1

    def _calls(self, stream: str) -> int:
        message = self.uow.message(stream)
        return message.sends + message.polls + message.failed_polls

    def _message_for(self, job: Job) -> str | None:
        if job.needs in (None, Stage.UPLOAD):
            return job.subject
        if job.needs is Stage.LINK:
            self._link(job)
            return None
        create = (
            self._page if job.needs is Stage.EXPORT else partial(batching.create_message, self.uow)
        )
        if (message := self._guarded(job.subject, partial(create, job))) is None:
            return None
        self.created.append(message.created)
        return message.id

    def _link(self, job: Job) -> None:
        uow, linker = self.uow, Linker(self.uow, job.scope.org)

        def link(stream: str) -> None:
            linker.link_record(uow.record(stream))

        streams = uow.tx.work.alike(job, uow.now, MAX_LINKS_PER_TURN)
        uow.prefetch(streams)
        for stream in streams:
            self._guarded(stream, partial(link, stream))
            self.links += 1

    def _page(self, job: Job) -> Message | None:
        export = self.uow.export(job.subject)
        if not export.is_unlinked:
            return export_pages.create_message(self.uow, export)
        Linker(self.uow, job.scope.org).link_export(export)
        return None

    def _guarded(self, subject: str, step: Callable[[], _Result]) -> _Result | None:
        try:
            with self.uow.tx.savepoint():
                return step()
        except StorageError:
            raise
        except Exception as error:  # noqa: BLE001 - one bad record must not stop the others
            damaged = error.stream if isinstance(error, DamagedStreamError) else None
            # A damaged parent has no job of its own to set back.
            culprit = damaged if damaged and self.uow.tx.work.exists(damaged) else subject
            parking.set_back(self.uow, culprit, error)
            return None
