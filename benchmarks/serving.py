"""Times submitting to `gisrelay serve` over HTTP, against `submit_many` in the host's process."""

import argparse
import json
import os
import secrets
import statistics
import subprocess
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from http.client import HTTPConnection
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import gisrelay
from benchmarks.arena import POSTGRESQL, SQLITE, Options, arena
from benchmarks.figures import Figure, line
from benchmarks.job import IMPORT, BenchmarkError, Job, Place, chunks
from benchmarks.processes import ROOT, family_cpu_seconds, spawn

BATCH = 500
TARGET = 0.8


class Speed(NamedTuple):
    """Records a second, and the CPU time of one, in the client and the service together."""

    rate: float
    cpu_ms: float

    def __str__(self) -> str:
        return f"{self.rate:.0f} a second, {self.cpu_ms:.3f} ms of CPU each"


class _Submitter:
    """Submits to a relay that has the default settings. Only `submit` is timed."""

    def __init__(self, place: Place, is_delivering: bool) -> None:
        self.settings = place.folder / "gisrelay.toml"
        self.settings.write_text(
            f"database = {json.dumps(place.database)}\n"
            f"gis = {{ url = {json.dumps(place.url)}, schemas = {json.dumps(str(place.schemas))} }}"
        )
        self.relay = gisrelay.connect(self.settings)
        if not is_delivering:
            self.relay.operator("benchmark").pause()

    def stored(self) -> int:
        return sum(sum(each.statuses.values()) for each in self.relay.summary().counts)

    def close(self) -> None:
        self.relay.close()


class InProcess(_Submitter):
    """Calls `submit_many`. A worker runs beside it only to deliver."""

    def __init__(self, place: Place, is_delivering: bool) -> None:
        super().__init__(place, is_delivering)
        if is_delivering:
            self.relay.start()

    def submit(self, batch: list[object]) -> int:
        return sum(each.new for each in self.relay.submit_many(IMPORT, batch).items)


class OverHttp(_Submitter):
    """Posts to the real command. Writing and reading JSON is timed too."""

    def __init__(self, place: Place, is_delivering: bool) -> None:
        super().__init__(place, is_delivering)
        self._token = secrets.token_hex()
        command = ["-m", "gisrelay", "serve", "--port", "0", "--json", "--config", self.settings]
        self._service = subprocess.Popen(
            [sys.executable, *command],
            env=os.environ | {"GISRELAY_API_TOKEN": self._token},
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._http = HTTPConnection(
            urlsplit(json.loads(self._service.stdout.readline())["url"]).netloc
        )

    def submit(self, batch: list[object]) -> int:
        headers = {"Authorization": f"Bearer {self._token}"}
        self._http.request("POST", f"/api/v1/records/{IMPORT}", json.dumps(batch), headers)
        return sum(each["new"] for each in json.load(self._http.getresponse())["items"])

    def close(self) -> None:
        self._http.close()
        self._service.terminate()
        self._service.communicate()
        super().close()


def measure(
    options: Options, database: str, kinds: Sequence[type], job: Job, *, is_delivering: bool
) -> list[Speed]:
    """Time the submitters, each on a new database and after a warm-up.

    They take turns batch by batch, so that whatever else the machine does slows them alike.
    """
    warm_up = list(Job(houses=1, accounts_each=10, seed=0).records())
    with ExitStack() as stack:
        submitters = []
        for kind in kinds:
            here = stack.enter_context(arena(options, database))
            here.fake.call("go_lean", 0)
            name = f"benchmarks.serving:{kind.__name__}"
            submitters.append(stack.enter_context(spawn(name, here.place, is_delivering)))
            submitters[-1].call("submit", warm_up)

        cpu_before = {each: family_cpu_seconds(each.pid) for each in submitters}
        seconds = dict.fromkeys(submitters, 0.0)
        for batch in chunks(job.records(), BATCH):
            for each in submitters:
                if each.call("submit", batch) != len(batch):
                    raise BenchmarkError("a record was refused, or taken for a repeat")
                seconds[each] += each.usage.seconds
        cpu = {each: family_cpu_seconds(each.pid) - cpu_before[each] for each in submitters}
        if any(each.call("stored") != job.accounts + len(warm_up) for each in submitters):
            raise BenchmarkError("the database does not hold every record once")
    return [Speed(job.accounts / seconds[n], 1000 * cpu[n] / job.accounts) for n in submitters]


def main() -> None:
    """Print each run's rates, and the median ratio beside its target."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--schemas", type=Path, default=ROOT.parent / "shared/gis/schemas/16.3.0.0")
    parser.add_argument("--database", choices=(SQLITE, POSTGRESQL), default=SQLITE)
    parser.add_argument("--houses", type=int, default=50, help="each has 100 accounts")
    parser.add_argument("--runs", type=int, default=3)
    given = parser.parse_args()
    options, job = Options(given.schemas), Job(given.houses, accounts_each=100)

    for name, is_delivering in (("delivery paused", False), ("while delivering", True)):
        ratios = []
        for _ in range(given.runs):
            direct, over_http = measure(
                options, given.database, (InProcess, OverHttp), job, is_delivering=is_delivering
            )
            ratios.append(over_http.rate / direct.rate)
            rates = f"submit_many {direct}; HTTP {over_http}"
            sys.stdout.write(f"{name}: {rates}: {ratios[-1]:.2f}\n")
        figure = Figure(
            f"HTTP over submit_many, {name}", statistics.median(ratios), "at least", TARGET
        )
        sys.stdout.write(f"{line(figure)}\n")

    # With no turns, since a worker would deliver during the other side's, and so seem to cost less.
    for _ in range(given.runs):
        (direct,) = measure(options, given.database, [InProcess], job, is_delivering=False)
        (over_http,) = measure(options, given.database, [OverHttp], job, is_delivering=True)
        rates = f"submit_many with no worker {direct}; HTTP while delivering {over_http}"
        sys.stdout.write(f"{rates}: {over_http.rate / direct.rate:.2f}\n")


if __name__ == "__main__":
    main()
