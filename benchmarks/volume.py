"""The scenario of a large host: its memory, how its cost grows, and submitting it all again."""

from collections.abc import Iterator
from typing import NamedTuple

from benchmarks.arena import OURS, Options, Run, arena
from benchmarks.figures import Figure
from benchmarks.job import Job


class _Runs(NamedTuple):
    submit: Run
    whole: Run
    again: Run


def volume(options: Options) -> Iterator[Run | Figure]:
    """Deliver 100,000 accounts of 40 organisations, and compare with a tenth as many."""
    houses = options.scaled(100)
    for database in options.databases:
        yield from (small := _deliver_twice(options, database, Job(houses, 100)))
        yield from (large := _deliver_twice(options, database, Job(10 * houses, 100)))
        on, whole = f"on {database}", large.whole
        cpu, wall = whole.cpu_each / small.whole.cpu_each, small.whole.rate / whole.rate
        yield Figure(f"peak MB, {on}", whole.peak_mb, "under", 300)
        yield Figure(f"CPU per record over that of a tenth, {on}", cpu, "at most", 1.2)
        yield Figure(f"time per record over that of a tenth, {on}", wall, "at most", 1.2)
        again = large.again.cpu_each / large.submit.cpu_each
        yield Figure(f"CPU to submit again, over the first submit, {on}", again, "at most", 0.25)


def _deliver_twice(options: Options, database: str, job: Job) -> _Runs:
    name = f"{OURS} on {database}"
    with arena(options, database) as here, here.warmed_up(OURS) as ours:
        before = ours.call("accepted")
        submit = here.measure(f"{name}: submit", job.accounts, ours, "submit", job)
        settle = here.measure(f"{name}: submit to settled", job.accounts, ours, "settle")
        here.check(name, job, ours.call("accepted") - before)

        again = here.measure(f"{name}: submit again", job.accounts, ours, "submit_unchanged", job)
        ours.call("settle")
        here.check(f"{name}, submitted again", job, ours.call("accepted") - before)
    return _Runs(submit, submit + settle, again)
