"""The scenarios in which gisrelay and its rivals do the same job."""

from collections.abc import Iterator

from benchmarks.arena import DBOS, FLOOR, LOOP, OURS, POSTGRESQL, SQLITE, Options, Run, race
from benchmarks.figures import Figure
from benchmarks.job import Job

LATENCY_SECONDS = 0.1

_TIMES_DBOS = {SQLITE: 3.5, POSTGRESQL: 2.5}


def one_item(options: Options) -> Iterator[Run | Figure]:
    """Race with one-item messages and no latency."""
    job = Job(options.scaled(1000), accounts_each=1)
    yield race(options, FLOOR, None, job)
    yield race(options, LOOP, SQLITE, job)
    for database in options.databases:
        yield (theirs := race(options, DBOS, database, job))
        yield (ours := race(options, OURS, database, job))
        name = f"rate over DBOS's, on {database}"
        yield Figure(name, ours.rate / theirs.rate, "at least", _TIMES_DBOS[database])


def hundred_items(options: Options) -> Iterator[Run | Figure]:
    """Race with 100-item messages and no latency."""
    job = Job(options.scaled(128), accounts_each=100)
    yield race(options, FLOOR, None, job)
    yield race(options, LOOP, SQLITE, job)
    for database in options.databases:
        yield (theirs := race(options, DBOS, database, job))
        yield (ours := race(options, OURS, database, job))
        name = f"CPU per record over DBOS's, any server's included, on {database}"
        yield Figure(name, ours.cpu_each / theirs.cpu_each, "under", 1)


def latency(options: Options) -> Iterator[Run | Figure]:
    """Race with one-item messages and 100 ms a call."""
    job = Job(options.scaled(960), accounts_each=1)
    few = Job(options.scaled(20), accounts_each=1)
    yield (floor := race(options, FLOOR, None, job, LATENCY_SECONDS))
    yield (loop := race(options, LOOP, SQLITE, few, LATENCY_SECONDS))
    for database in options.databases:
        yield race(options, DBOS, database, job, LATENCY_SECONDS)
        yield (ours := race(options, OURS, database, job, LATENCY_SECONDS))
        yield Figure(
            f"rate over the floor's, on {database}", ours.rate / floor.rate, "at least", 0.9
        )
        yield Figure(f"rate over the loop's, on {database}", ours.rate / loop.rate, "at least", 25)
