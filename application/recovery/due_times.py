"""Pulls in due times, leases and probes that lie further ahead than any wait could put them.

Only a clock that ran ahead and was put right leaves such times, or a wait that has been shortened
in the settings. They come back whenever a job is derived from an event of that period.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from gisrelay.application.ports.worker_tables import Wait
from gisrelay.application.recovery.clock_steps import TOLERANCE_SECONDS
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.timing import MAX_RETRY_AFTER_SECONDS, step

_ROWS_PER_COMMIT = 1_000

_Repairs = Iterator[Callable[[], None]]


def are_too_far_off(uow: UnitOfWork) -> bool:
    """Return whether `pull_in` has anything to do."""
    return any(_repairs(uow, limit=1))


def pull_in(uow: UnitOfWork) -> None:
    """Restart from now each wait that ends too far ahead. Reaching all may take several calls."""
    for repair in _repairs(uow, _ROWS_PER_COMMIT):
        repair()


def _repairs(uow: UnitOfWork, limit: int) -> _Repairs:
    yield from _jobs(uow, limit)
    yield from _waits(uow)
    yield from _pauses(uow)
    yield from _handlers(uow, limit)


def _jobs(uow: UnitOfWork, limit: int) -> _Repairs:
    work, timing, latest = uow.tx.work, uow.ports.timing, uow.now + TOLERANCE_SECONDS
    # Not at once: the job may be waiting out a grace period, or backing off.
    due_at = uow.now + max(timing.grace, step(timing.retry, 0))
    pressing, routine = latest + timing.longest_pressing_wait, latest + timing.longest_wait
    for job in uow.tx.due_jobs.due_after(pressing, routine, limit):
        yield partial(work.put, job._replace(due_at=due_at))
    for subject, worker in uow.tx.leases.leased_after(latest + timing.lease):
        yield partial(uow.tx.leases.lease, subject, worker, uow.now + timing.lease)


def _waits(uow: UnitOfWork) -> _Repairs:
    longest = {Wait.GRACE: uow.ports.timing.grace, Wait.RETRY_AFTER: MAX_RETRY_AFTER_SECONDS}
    for wait, seconds in longest.items():
        if uow.tx.workers.booked_until(wait) > uow.now + TOLERANCE_SECONDS + seconds:
            yield partial(uow.tx.workers.book, uow.now + seconds, wait)


def _pauses(uow: UnitOfWork) -> _Repairs:
    timing, latest = uow.ports.timing, uow.now + TOLERANCE_SECONDS
    for pause in uow.tx.pauses.all():
        if pause.probe_at is None:
            continue
        ladder = pause.paused.probe_ladder(timing)
        # A probe that GIS is working on puts the next one off until after its own poll.
        longest = timing.longest_pressing_wait + max(ladder)
        # Nothing that GIS answers before `since` can end the pause.
        if pause.since > latest or pause.probe_at > latest + longest:
            since, probe_at = min(pause.since, uow.now), uow.now + step(ladder, 0)
            yield partial(uow.tx.pauses.put, replace(pause, since=since, probe_at=probe_at))


def _handlers(uow: UnitOfWork, limit: int) -> _Repairs:
    handlers, timing, latest = uow.tx.handlers, uow.ports.timing, uow.now + TOLERANCE_SECONDS
    for name in sorted(uow.ports.handlers):
        progress = handlers.progress(name)
        if (progress.leased_until or 0) > latest + timing.lease:
            yield partial(handlers.put, progress._replace(leased_until=uow.now + timing.lease))
        if (handlers.next_due_at(name) or 0) > latest + max(timing.retry):
            for owed in handlers.due(name, float("inf"), limit):
                yield partial(handlers.put_pending, owed._replace(due_at=uow.now))
