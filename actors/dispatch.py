"""Picks the jobs that run next, fairly and within the limits, and leases their messages.

Organisations take turns. Within one, the earliest deadline goes first, and then begun work goes
before new reading, so that snapshots are used while they are fresh. Messages that hang would then
take every call, so calls that only repeat earlier ones give way to other work now and then.
"""

from collections import deque
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, islice

from gisrelay.actors.actor_messages import Behaviour
from gisrelay.actors.fair_queue import FairQueue
from gisrelay.actors.message_actor import MessageActor
from gisrelay.actors.rate_limit import RateLimit
from gisrelay.actors.upload_actor import UploadActor
from gisrelay.application.delivery import export_pages, job_preparation, pausing
from gisrelay.application.parking import ParkableJob
from gisrelay.application.ports.work import EVERY_EXPORT, Job, Pause, Rank, Search, Urgency
from gisrelay.application.ports.worker_tables import Wait
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.message.events import Created
from gisrelay.domain.organisation import Scope
from gisrelay.domain.values import Instant, Stage

MAX_JOBS_PER_COMMIT = 64
MAX_LINKS_PER_COMMIT = 500

MAX_REPEATS = 8
"""After this many repeated calls, an organisation's next call is for other work."""

_USUAL_CALLS = 3  # a send and two polls. Any more for one message are repeats
_NEW_WORK = (Rank.NEXT_STEP, Rank.NEW_READING)


@dataclass(slots=True)
class Dispatch:
    """Chooses jobs within one unit of work.

    With a `focus`, only that export and what it waits for may run, or else `EVERY_EXPORT`.
    """

    uow: UnitOfWork
    fair_queue: FairQueue
    horizon: Instant
    focus: str | None = None
    ignores_grace: bool = False
    has_worked: bool = False
    waits_for_a_check: bool = False  # the next call is a control check's, after a grace period
    started: list[Behaviour] = field(default_factory=list)
    created: list[Created] = field(default_factory=list)
    _links: int = field(default=0, init=False)
    _queues: dict[str, deque[Job]] = field(default_factory=dict, init=False)

    def start_due_jobs(self, worker: str, rate: RateLimit) -> None:
        """Start due jobs for as long as the connections and the rate limit allow."""
        uow = self.uow
        orgs = list(uow.tx.due_jobs.orgs(uow.now)) if self.fair_queue.free else []
        self._fetch_first_jobs(orgs, rate.burst)
        for _ in range(MAX_JOBS_PER_COMMIT):
            if self._links >= MAX_LINKS_PER_COMMIT:
                return
            if rate.next_call_at(uow) > uow.now or (job := self.next_job(orgs)) is None:
                return
            self._queues[job.scope.org].popleft()
            self.has_worked = True
            job = self._link(job) if job.needs is Stage.LINK else job
            if job is None or (subject := self._prepare(job)) is None:
                continue
            if actor := ParkableJob(subject).attempt(
                uow, partial(self._start, job, subject, worker)
            ):
                rate.spend(uow)
                self.fair_queue.enter(subject, job.scope.org)
                self._count_repeat(job)
                self.started.append(actor)

    def next_call_at(self, rate: RateLimit) -> Instant | None:
        """Return when the first of the jobs that are due can start, if any is due."""
        uow = self.uow
        orgs = uow.tx.due_jobs.orgs(uow.now) if self.fair_queue.free else []
        if self.next_job(list(orgs)):
            return rate.next_call_at(uow)
        job = None if self._may_read() else replace(self, ignores_grace=True).next_job(list(orgs))
        if job is None:
            return None
        self.waits_for_a_check = job.needs is Stage.COMPARE and job.urgency is Urgency.ROUTINE
        return uow.tx.workers.booked_until(Wait.GRACE)

    def next_job(self, orgs: list[str]) -> Job | None:
        """Return the job that is to run next, and drop organisations with none from `orgs`."""
        pauses = self.uow.tx.pauses.all()
        if pauses:  # a probe that was spent a moment ago changes what may run
            self._queues.clear()
        closed = [each for each in pauses if each.probe_at is None or each.probe_at > self.horizon]
        share = 1 + self.fair_queue.free // max(len(orgs), 1)
        for equals in self.fair_queue.queue(orgs):
            jobs = {org: self._job_of(org, closed, share) for org in equals}
            if not all(jobs.values()):
                orgs[:] = [org for org in orgs if jobs.get(org, True)]
            # To a new worker all are equal. Going by age keeps probes rotating across restarts.
            if due := list(filter(None, jobs.values())):
                return min(due, key=lambda job: job.due_at)
        return None

    def _start(self, job: Job, subject: str, worker: str) -> Behaviour:
        uow = self.uow
        uow.tx.leases.lease(subject, worker, uow.now + uow.ports.timing.lease)
        pausing.start_probe(uow, subject, job.scope)
        if job.needs is Stage.UPLOAD:
            return UploadActor(uow.ports, worker, subject)
        actor = MessageActor(uow.ports, worker, subject)
        actor.wake_within(uow)
        return actor

    def _fetch_first_jobs(self, orgs: list[str], most: int) -> None:
        """Fetch together the next job of each organisation whose turn is near.

        That spares a search for each. Where anything may upset the usual order, `_due` must search.
        """
        uow, queue = self.uow, self.fair_queue
        near = islice(chain.from_iterable(queue.queue(orgs)), min(queue.free, most))
        usual = [org for org in near if not queue.repeats[org]]
        if len(usual) > 1 and not (self.focus or uow.tx.pauses.all()) and self._may_read():
            live = set(queue.live)
            jobs = uow.tx.due_jobs.first_of_each(usual, uow.now, self.horizon)
            self._queues |= {job.scope.org: deque([job]) for job in jobs if job.subject not in live}

    def _job_of(self, org: str, closed: list[Pause], share: int) -> Job | None:
        queue = self._queues.setdefault(org, deque())
        while queue and not self.uow.tx.due_jobs.is_unchanged(queue[0]):
            queue.popleft()
        if not queue:
            queue.extend(self._due(org, closed, share))
        return queue[0] if queue else None

    def _due(self, org: str, closed: list[Pause], share: int) -> list[Job]:
        """Return about `share` of the organisation's due jobs, in the order in which they run."""
        # Spares the search through all the jobs of an organisation that is paused whole.
        whole = next((each for each in closed if each.paused.scope.covers(Scope(org))), None)
        only = None if whole is None else whole.probe or ""
        if self.focus:
            only = self._in_focus(self.focus, only)
        usual = Search(may_read=self._may_read(), only=only)
        if not usual.may_read:  # spares the search through every record that waits for a snapshot
            usual = usual._replace(ranks=(Rank.CALL, Rank.NEXT_STEP, Rank.RECHECK))
        jobs = list(
            dict.fromkeys([*self._overtaking(org, usual), *self._search(org, usual, share)])
        )
        if jobs and (scope := self._failed_probe_scope(jobs[0])):
            # Or the message that keeps failing would be every probe, though others might pass.
            return self._search(org, usual._replace(oldest_in=scope), 1) or jobs
        return jobs

    def _in_focus(self, focus: str, probe: str | None) -> str:
        """Return what may run for the focus, when a pause may let only its `probe` through."""
        subject = export_pages.next_subject(self.uow, focus)
        # The search for every export passes over the paused jobs by itself.
        return subject if probe in (None, subject) or subject == EVERY_EXPORT else ""

    def _failed_probe_scope(self, job: Job) -> Scope | None:
        """Return the scope of a pause that the job would probe after a failure."""
        for pause in self.uow.tx.pauses.all():
            is_new_probe = pause.probe != job.subject and pause.probe_at != pause.since
            if is_new_probe and pause.paused.scope.covers(job.scope):
                return pause.paused.scope
        return None

    def _overtaking(self, org: str, usual: Search) -> list[Job]:
        """Return a job that goes ahead of the usual order, so that slow ones cannot starve it."""
        repeats = self.fair_queue.repeats[org]
        if repeats >= MAX_REPEATS:
            others = [rank for rank in (*_NEW_WORK, Rank.RECHECK) if rank in usual.ranks]
            if jobs := self._search(org, usual._replace(ranks=others), 1):
                return jobs[:1]
        if repeats % 2:  # or slow messages with a deadline would shut out those without
            return self._search(org, usual._replace(ranks=[Rank.CALL], by_deadline=False), 1)[:1]
        return []

    def _search(self, org: str, search: Search, share: int) -> list[Job]:
        # An actor gives up its lease a moment before it ends, so the lease alone won't do.
        uow, live = self.uow, set(self.fair_queue.live)
        for limit in (share + self.fair_queue.count_ending(org), share + len(live)):
            jobs = uow.tx.due_jobs.due(org, uow.now, self.horizon, limit=limit, search=search)
            free = [job for job in jobs if job.subject not in live]
            if free or len(jobs) < limit:
                break
        return free[:share]

    def _may_read(self) -> bool:
        return self.ignores_grace or self.uow.tx.workers.booked_until(Wait.GRACE) <= self.uow.now

    def _count_repeat(self, job: Job) -> None:
        """Count a call towards `MAX_REPEATS`, or start again if the call is for other work."""
        org, repeats = job.scope.org, self.fair_queue.repeats
        is_new = job.rank in (*_NEW_WORK, Rank.BACKGROUND)
        if is_new or (job.rank is Rank.RECHECK and repeats[org] >= MAX_REPEATS):
            repeats[org] = 0
        elif job.urgency is not Urgency.PRESSING or self._calls(job.subject) >= _USUAL_CALLS:
            repeats[org] += 1

    def _calls(self, stream: str) -> int:
        message = self.uow.message(stream)
        return message.sends + message.polls + message.failed_polls

    def _link(self, job: Job) -> Job | None:
        """Link a house's records, and return their next job, to be done while they are in memory.

        It must wait its turn if more records may yet join its message.
        """
        linked = job_preparation.link_records(self.uow, job, MAX_LINKS_PER_COMMIT)
        self._links += linked
        if linked == MAX_LINKS_PER_COMMIT or job_preparation.gathers_houses(self.uow, job):
            return None
        search = Search(may_read=self._may_read(), only=job.subject)
        following = self._search(job.scope.org, search, 1)
        return next((each for each in following if each.needs is not Stage.LINK), None)

    def _prepare(self, job: Job) -> str | None:
        """Return the message or upload to call for, or None if the job needed no call."""
        if job.needs in (None, Stage.UPLOAD):
            return job.subject
        if (message := job_preparation.create_message(self.uow, job)) is None:
            return None
        self.created.append(message.created)
        return message.id
