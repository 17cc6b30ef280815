"""Pulls in due times, leases and probes that lie further ahead than any wait could put them.

Only a clock that ran ahead and was put right leaves such times, or a wait that has been shortened
in the settings. They come back whenever a job is derived from an event of that period.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from gisrelay.actors.clock import TOLERANCE_SECONDS
from gisrelay.actors.ports.workers import Wait
from gisrelay.actors.turn import Turn
from gisrelay.domain.timing import MAX_RETRY_AFTER_SECONDS, step

_ROWS_PER_TURN = 1_000

_Repairs = Iterator[Callable[[], None]]


def are_too_far_off(turn: Turn) -> bool:
    """Whether `pull_in` has anything to do."""
    return any(_repairs(turn, limit=1))


def pull_in(turn: Turn) -> None:
    """Start each such wait again from now. It may take several turns to reach them all."""
    for repair in _repairs(turn, _ROWS_PER_TURN):
        repair()


def _repairs(turn: Turn, limit: int) -> _Repairs:
    yield from _jobs(turn, limit)
    yield from _waits(turn)
    yield from _pauses(turn)
    yield from _handlers(turn, limit)


def _jobs(turn: Turn, limit: int) -> _Repairs:
    work, timing, latest = turn.tx.work, turn.ports.timing, turn.now + TOLERANCE_SECONDS
    # Not at once: the job may be waiting out a grace period, or backing off.
    due_at = turn.now + max(timing.grace, step(timing.retry, 0))
    pressing, routine = latest + timing.longest_pressing_wait, latest + timing.longest_wait
    for job in work.due_after(pressing, routine, limit):
        yield partial(work.put, job._replace(due_at=due_at))
    for subject, worker in work.leased_after(latest + timing.lease):
        yield partial(work.lease, subject, worker, turn.now + timing.lease)


def _waits(turn: Turn) -> _Repairs:
    longest = {Wait.GRACE: turn.ports.timing.grace, Wait.RETRY_AFTER: MAX_RETRY_AFTER_SECONDS}
    for wait, seconds in longest.items():
        if turn.tx.workers.booked_until(wait) > turn.now + TOLERANCE_SECONDS + seconds:
            yield partial(turn.tx.workers.book, turn.now + seconds, wait)


def _pauses(turn: Turn) -> _Repairs:
    timing, latest = turn.ports.timing, turn.now + TOLERANCE_SECONDS
    for pause in turn.tx.pauses.all():
        if pause.probe_at is None:
            continue
        ladder = pause.paused.probe_ladder(timing)
        # A probe that GIS is working on puts the next one off until after its own poll.
        longest = timing.longest_pressing_wait + max(ladder)
        # Nothing that GIS answers before `since` can end the pause.
        if pause.since > latest or pause.probe_at > latest + longest:
            since, probe_at = min(pause.since, turn.now), turn.now + step(ladder, 0)
            yield partial(turn.tx.pauses.put, replace(pause, since=since, probe_at=probe_at))


def _handlers(turn: Turn, limit: int) -> _Repairs:
    handlers, timing, latest = turn.tx.handlers, turn.ports.timing, turn.now + TOLERANCE_SECONDS
    for name in sorted(turn.ports.handlers):
        progress = handlers.progress(name)
        if (progress.leased_until or 0) > latest + timing.lease:
            yield partial(handlers.put, progress._replace(leased_until=turn.now + timing.lease))
        if (handlers.next_due_at(name) or 0) > latest + max(timing.retry):
            for owed in handlers.due(name, float("inf"), limit):
                yield partial(handlers.owe, owed._replace(due_at=turn.now))
