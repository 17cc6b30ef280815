"""The scenario of a company that bills month after month: whether its costs grow with age.

Years must pass, so it runs in the Sandbox with default settings, on a real database with real
marks and anchors. There are no threads and no HTTP. The CPU of the fake GIS is taken off.
"""

import gc
import time
from collections.abc import Callable, Iterator, Mapping
from datetime import date
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.arena import Options, arena, used_bytes
from benchmarks.company import MONTHLY_KINDS, Company
from benchmarks.figures import Figure
from benchmarks.job import BenchmarkError
from benchmarks.payments import deliver, go_to, submit_and_run
from benchmarks.processes import family_cpu_seconds
from gisrelay import side_files
from gisrelay.adapters.store.sql import Database
from gisrelay.application.operator import stands
from gisrelay.application.ports import SideFile
from gisrelay.settings import Settings
from gisrelay.simulations.fake_gis.wire import Response
from gisrelay.simulations.sandbox import Sandbox

SEALS_A_MONTH = 60
"""Each follows a pause and its end. A worker that is never idle for an hour makes 720."""

_MOST_GROWTH = 1.2
_STARTS = 15
_ERASURES = 5
_NAMES = (
    "calls a record",
    "CPU ms a record",
    "bytes a record",
    "CPU ms of a worker's start and stop",
    "CPU ms to erase a payment",
    "CPU ms to erase an account",
)


class Cost(NamedTuple):
    """What one month cost, and the medians of what a start and an erasure cost after it."""

    calls_each: float
    cpu_ms_each: float
    bytes_each: float
    start_cpu_ms: float
    erase_payment_cpu_ms: float
    erase_account_cpu_ms: float


class SandboxOnDisk(Sandbox):
    """A sandbox that keeps its marks and anchors in files, where a real relay would."""

    def start_and_stop(self) -> None:
        """Make the checks that come before a real worker, and run a worker for a moment."""
        side_files.refuse_if_renamed(self._settings, self.store.database, self.relay.ports)
        side_files.check_writable(self.relay.ports)
        stands.bind(self.relay.ports)
        self.run_for(0.1)

    def _side_files(self, settings: Settings, db: Database) -> tuple[SideFile, SideFile]:
        marks, anchors = (side_files.open_side_file(settings, db, n) for n in side_files.KINDS)
        return marks, anchors


class Office:
    """A company in a sandbox, which counts the calls and the CPU that is not the fake's.

    `open_box` returns a new sandbox on the company's database, given its seed.
    """

    def __init__(
        self,
        open_box: Callable[[int], SandboxOnDisk],
        company: Company,
        database_pid: int | None = None,
    ) -> None:
        self._open_box, self._company, self._database_pid = open_box, company, database_pid
        self._seeds, self._tenants = count(), count(company.accounts + 1)
        self._calls, self._fake_cpu = 0, 0.0
        self.box = box = open_box(next(self._seeds))
        self._operator = box.relay.operator("benchmark")
        self._handle, box.gis.handle = box.gis.handle, self._counted  # type: ignore[method-assign]
        deliver(box, company.housing())
        box.run_for(3600)  # the control checks of the housing are not the first month's cost

    def bill(self, number: int) -> tuple[float, list[str]]:
        """Deliver the month with that number. Return the CPU ms, and the keys of its payments."""
        year, month = 2026 + (number - 1) // 12, (number - 1) % 12 + 1
        go_to(self.box, date(year, month, 26))
        entries = list(self._company.month(year, month))
        before = self.box.relay.summary()["accepted"]
        cpu_ms = self._cpu_ms(lambda: submit_and_run(self.box, entries))
        accepted = self.box.relay.summary()["accepted"] - before
        held = {kind: len(self.box.gis.held(kind)) for kind in MONTHLY_KINDS}
        if accepted != len(entries) or set(held.values()) != {number * self._company.accounts}:
            raise BenchmarkError(f"month {number}: {accepted} are accepted, and GIS holds {held}")
        return cpu_ms, [each.record["key"] for each in entries[-self._company.accounts :]]

    def live_through(self, number: int, seals: int, *, erases: bool = True) -> None:
        """Deliver that month, erase one of its payments, and pause, resume and seal."""
        _, payments = self.bill(number)
        if erases:
            self._erase(payments[0])
        self._seal(seals)

    def measure(self, number: int, seals: int) -> Cost:
        """Deliver that month and seal, then start workers, then erase payments and accounts."""
        relay, records = self.box.relay, self._company.records_a_month
        calls, size = self._calls, used_bytes(relay)
        cpu_ms, payments = self.bill(number)
        calls, size = self._calls - calls, used_bytes(relay) - size
        self.box.run_for(3600)  # or a start would find control checks to make
        self._seal(seals)
        return Cost(
            calls / records,
            cpu_ms / records,
            round(size / records),
            median(self._start_cpu_ms() for _ in range(_STARTS)),
            self._erasure_cpu_ms(payments[:_ERASURES]),
            self._erasure_cpu_ms(self._new_accounts()),
        )

    def new_process(self) -> SandboxOnDisk:
        """Return another relay on the database, with no connection yet and nothing cached."""
        self.box.advance(1)
        other = self._open_box(next(self._seeds))
        other.advance(self.box.now - other.now)
        return other

    def _start_cpu_ms(self) -> float:
        with self.new_process() as other:
            return self._cpu_ms(other.start_and_stop)

    def _seal(self, times: int) -> None:
        for _ in range(times):
            self._operator.pause()
            self._operator.resume()
            self.box.relay.audit.seal()

    def _new_accounts(self) -> list[str]:
        """Deliver accounts that are never billed, and return their keys."""
        tenants = [self._company.tenant(next(self._tenants)) for _ in range(_ERASURES)]
        deliver(self.box, [each for tenant in tenants for each in tenant])
        return [account.record["key"] for _, account in tenants]

    def _erasure_cpu_ms(self, keys: list[str]) -> float:
        return median(self._cpu_ms(partial(self._erase, key)) for key in keys)

    def _erase(self, key: str) -> None:
        if len(self._operator.erase(key).done) != 1:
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


def months(
    company: Company, options: Options, last: int = 36, seals: int = SEALS_A_MONTH
) -> Iterator[Figure]:
    """Bill month after month on virtual time, and compare the last month with the first."""
    with TemporaryDirectory() as folder:  # or month 1 would pay for loading the schemas
        trial = Office(_opener(options, str(Path(folder, "trial.db")), folder), Company(2))
        with trial.box:
            trial.live_through(1, seals=1)
    for database in options.databases:
        with arena(options, database) as here, TemporaryDirectory() as folder:
            open_box = _opener(options, here.place.database, folder)
            office = Office(open_box, company, here.database_pid)
            with office.box:
                first = office.measure(1, seals)
                for number in range(2, last):
                    # An erasure leaves SQLite's pages full, and the next month pays to split them.
                    office.live_through(number, seals, erases=number < last - 1)
                latest = office.measure(last, seals)
            marks_bytes = office.box.relay.ports.marks.end()
        yield Figure(f"accounts that were run, on {database}", company.accounts)
        yield Figure(f"bytes of marks after month {last}", marks_bytes)
        for name, then, now in zip(_NAMES, first, latest, strict=True):
            yield Figure(f"{name}, month 1", then)
            yield Figure(f"{name}, month {last}", now)
            yield Figure(f"{name}, month {last} over month 1", now / then, "at most", _MOST_GROWTH)


def _opener(options: Options, database: str, folder: str) -> Callable[[int], SandboxOnDisk]:
    audit = {"folder": folder}
    return partial(SandboxOnDisk, schemas=options.schemas, database=database, audit=audit)
