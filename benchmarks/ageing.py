"""The scenario of a company that bills month after month: whether its costs grow with age.

Years must pass, so it runs in the Sandbox with default settings, on a real database. There are no
threads and no HTTP, and the marks are in memory. The CPU of the fake GIS is taken off.
"""

import gc
import time
from collections.abc import Callable, Iterator, Mapping
from datetime import date
from statistics import median
from typing import NamedTuple

from benchmarks.arena import Options, arena, used_bytes
from benchmarks.company import MONTHLY_KINDS, Company
from benchmarks.figures import Figure
from benchmarks.job import BenchmarkError
from benchmarks.payments import deliver, go_to, submit_and_run
from benchmarks.processes import family_cpu_seconds
from gisrelay.simulations.fake_gis.wire import Response
from gisrelay.simulations.sandbox import Sandbox

_STARTS = 9
_NAMES = (
    "calls a record",
    "CPU ms a record",
    "bytes a record",
    "CPU ms of a worker's start and stop",
    "CPU ms of one erase",
)


class Cost(NamedTuple):
    """What one month cost, and what a start and an erasure cost after it."""

    calls_each: float
    cpu_ms_each: float
    bytes_each: float
    start_cpu_ms: float
    erase_cpu_ms: float


class _Office:
    """A company in a sandbox, which counts the calls and the CPU that is not the fake's."""

    def __init__(self, box: Sandbox, company: Company, database_pid: int | None) -> None:
        self._box, self._company, self._database_pid = box, company, database_pid
        self._calls, self._fake_cpu = 0, 0.0
        self._handle, box.gis.handle = box.gis.handle, self._counted  # type: ignore[method-assign]
        deliver(box, company.housing())
        box.run_for(3600)  # the control checks of the housing are not the first month's cost

    def bill(self, number: int) -> tuple[float, str]:
        """Deliver the month with that number. Return the CPU ms, and the key of a payment."""
        year, month = 2026 + (number - 1) // 12, (number - 1) % 12 + 1
        go_to(self._box, date(year, month, 26))
        entries = list(self._company.month(year, month))
        before = self._box.relay.summary()["accepted"]
        cpu_ms = self._cpu_ms(lambda: submit_and_run(self._box, entries))
        accepted = self._box.relay.summary()["accepted"] - before
        held = {kind: len(self._box.gis.held(kind)) for kind in MONTHLY_KINDS}
        if accepted != len(entries) or set(held.values()) != {number * self._company.accounts}:
            raise BenchmarkError(f"month {number}: {accepted} are accepted, and GIS holds {held}")
        return cpu_ms, entries[-1].record["key"]

    def measure(self, number: int) -> Cost:
        """Deliver that month, then start workers, then erase one of its payments."""
        relay, records = self._box.relay, self._company.records_a_month
        calls, size = self._calls, used_bytes(relay)
        cpu_ms, payment = self.bill(number)
        calls, size = self._calls - calls, used_bytes(relay) - size
        start = median(self._cpu_ms(lambda: self._box.run_for(0.1)) for _ in range(_STARTS))
        erase = self._cpu_ms(lambda: self._erase(payment))
        return Cost(calls / records, cpu_ms / records, round(size / records), start, erase)

    def _erase(self, key: str) -> None:
        if len(self._box.relay.operator("benchmark").erase(key).done) != 1:
            raise BenchmarkError(f"{key} was not erased")

    def _cpu_ms(self, work: Callable[[], object]) -> float:
        server = family_cpu_seconds(self._database_pid)
        gc.freeze()  # or collecting would walk all that the fake has kept, at our cost
        began = time.process_time() - self._fake_cpu
        work()
        own = time.process_time() - self._fake_cpu - began
        gc.unfreeze()
        return 1000 * (own + family_cpu_seconds(self._database_pid) - server)

    def _counted(self, method: str, path: str, headers: Mapping[str, str], body: bytes) -> Response:
        began = time.process_time()
        response = self._handle(method, path, headers, body)
        self._calls += 1
        self._fake_cpu += time.process_time() - began
        return response


def months(company: Company, options: Options, last: int = 36) -> Iterator[Figure]:
    """Bill month after month on virtual time, and compare the last month with the first."""
    with Sandbox(schemas=options.schemas) as box:  # or month 1 would pay for loading the schemas
        _Office(box, Company(2), None).measure(1)
    for database in options.databases:
        with (
            arena(options, database) as here,
            Sandbox(schemas=options.schemas, database=here.place.database) as box,
        ):
            office = _Office(box, company, here.database_pid)
            first = office.measure(1)
            for number in range(2, last):
                office.bill(number)
            latest = office.measure(last)
        yield Figure(f"accounts that were run, on {database}", company.accounts)
        for name, then, now in zip(_NAMES, first, latest, strict=True):
            yield Figure(f"{name}, month 1", then)
            yield Figure(f"{name}, month {last}", now)
            yield Figure(f"{name}, month {last} over month 1", now / then)
