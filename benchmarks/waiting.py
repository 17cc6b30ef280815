"""The scenario of a fresh worker that finds many acknowledged messages, and one that is due."""

import shutil
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path

from benchmarks.arena import SQLITE, Arena, Options, arena
from benchmarks.figures import Figure
from benchmarks.job import CONNECTIONS, BenchmarkError
from benchmarks.processes import Remote, family_cpu_seconds, spawn

IDLE_SECONDS = 10

# What "bounded" and "about no CPU" are taken to mean.
_MOST_THREADS = 2 * CONNECTIONS
_MOST_IDLE_PERCENT = 1

_PATIENCE_SECONDS = 120
_SETTLING_SECONDS = 2


def waiting(options: Options) -> Iterator[Figure]:
    """Measure a worker that starts with 100,000 messages waiting."""
    count = options.scaled(100_000)
    for database in options.databases:
        with arena(options, database) as here:
            if options.keep and database == SQLITE:
                _build_or_reuse(here, count, options.keep / f"waiting-{count}")
            else:
                _build(here, count)
            yield Figure(f"messages waiting, on {database}", count)
            yield from _restart(here, count, f"on {database}")


def _waiter(here: Arena) -> AbstractContextManager[Remote]:
    here.fake.call("go_lean")
    return spawn("benchmarks.contenders.waiter:Waiter", here.place)


def _build(here: Arena, count: int) -> None:
    """Fill a database with waiting messages, by the real worker over real HTTP.

    The real worker shares commits, which the Sandbox does not.
    """
    with _waiter(here) as builder:
        builder.call("add", range(count))
        builder.call("start")
        _await_calls(here, builder, count)
    if here.calls() != count:
        raise BenchmarkError(f"{count} messages took {here.calls()} calls")


def _build_or_reuse(here: Arena, count: int, kept: Path) -> None:
    """Build the database, or copy a kept one so that the kept one stays as it was built."""
    if kept.exists():
        shutil.copytree(kept, here.place.folder, dirs_exist_ok=True)
        return
    _build(here, count)
    unfinished = kept.with_suffix(".part")
    shutil.rmtree(unfinished, ignore_errors=True)
    shutil.copytree(here.place.folder, unfinished)
    unfinished.rename(kept)


def _restart(here: Arena, count: int, on: str) -> Iterator[Figure]:
    with _waiter(here) as host:
        host.call("add", range(count, count + 1))
        if (pending := host.call("pending")) != count + 1:
            raise BenchmarkError(f"{pending - 1} records are waiting, not {count}")

    launched_at = time.time()
    with _waiter(here) as worker:
        started_at = worker.call("start")
        _await_calls(here, worker, 1)
        called_at = here.fake.call("first_call_at")
        server = family_cpu_seconds(here.database_pid)
        worker.call("rest", IDLE_SECONDS)
        server = family_cpu_seconds(here.database_pid) - server
        idle = worker.usage
    # A message whose Ack was not stored would have been sent again.
    if here.calls() != 1:
        raise BenchmarkError(f"one message was due, but the calls were {here.fake.call('calls')}")

    percent = 100 * (idle.cpu_seconds + server) / idle.seconds
    yield Figure(f"peak MB, {on}", idle.peak_mb, "under", 150)
    yield Figure(f"threads, {on}", idle.threads, "at most", _MOST_THREADS)
    yield Figure(f"% of a core while idle, {on}", percent, "under", _MOST_IDLE_PERCENT)
    yield Figure(f"seconds from start() to a call, {on}", called_at - started_at, "under", 1)
    yield Figure(f"seconds from process start to a call, {on}", called_at - launched_at, "under", 1)


def _await_calls(here: Arena, worker: Remote, count: int) -> None:
    """Wait until the fake has had the calls, and a little longer for the last Acks to be stored."""
    seen, seen_at = 0, time.monotonic()
    while (calls := here.calls()) < count:
        if calls > seen:
            seen, seen_at = calls, time.monotonic()
        elif time.monotonic() - seen_at > _PATIENCE_SECONDS:
            raise BenchmarkError(f"the worker stalled after {calls} of {count} calls")
        worker.call("rest", 0.25)
    worker.call("rest", _SETTLING_SECONDS)
