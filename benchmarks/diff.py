"""The calls and memory of `gisrelay diff` on a large company: python -m benchmarks.diff [HOUSES]

The fake holds 100 accounts a house, of which every hundredth differs from the file. The command
compares the file with a new database, and then the submitted records after they are accepted.
"""

import json
import os
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.job import EXPORT, IMPORT, BenchmarkError, Job
from benchmarks.processes import Remote, spawn

ACCOUNTS_EACH = 100

_SETTINGS = """
[gis]
url = "{url}"
schemas = "{schemas}"
requests_per_minute = 1e9

[timing]
poll = [0.05]
grace = 0
"""


class FilledGis:
    """Serves a fake GIS that staff have filled with a job's accounts."""

    def __init__(self, job: Job) -> None:
        from gisrelay.simulations.fake_gis import DEMO_SCHEMAS
        from gisrelay.simulations.fake_gis.server import serve
        from gisrelay.simulations.sandbox import Sandbox

        self._stack = ExitStack()
        box = self._stack.enter_context(Sandbox())
        for record in job.records():
            box.type_in(record)
        self._gis = box.gis
        self._settings = _SETTINGS.format(
            url=self._stack.enter_context(serve(box.gis)), schemas=DEMO_SCHEMAS
        )

    def settings(self) -> str:
        return self._settings

    def take_calls(self) -> Counter[str]:
        """Count the requests of each operation since the last call."""
        calls = Counter(request.operation for request in self._gis.requests)
        self._gis.requests.clear()
        return calls

    def close(self) -> None:
        self._stack.close()


def _ours(job: Job) -> Iterator[dict[str, Any]]:
    for number, record in enumerate(job.records()):
        if number % ACCOUNTS_EACH == 0:
            record["data"]["TotalSquare"] = "1"
        yield record


def _run(folder: Path, *arguments: str) -> tuple[Counter[str], float, float]:
    """Run the command, and return the states that it printed, its seconds and its peak MB."""
    began, command = time.perf_counter(), [sys.executable, "-m", "gisrelay", *arguments, "--json"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as process:
        states = Counter(json.loads(line).get("state") for line in process.stdout or ())
        _, _, usage = os.wait4(process.pid, 0)
    return states, time.perf_counter() - began, usage.ru_maxrss / 1024


def _measure(gis: Remote, folder: Path, name: str, expected: Counter[str], *given: str) -> None:
    gis.call("take_calls")
    states, seconds, peak_mb = _run(folder, "diff", IMPORT, *given)
    calls = gis.call("take_calls")
    if states != expected or calls[IMPORT]:
        raise BenchmarkError(f"{name}: the lines were {states}, and the calls {calls}")
    each = calls[EXPORT] * ACCOUNTS_EACH / expected.total()
    sys.stdout.write(
        f"{name}: {expected.total()} accounts, {each:g} exports a house, {seconds:.0f} s, "
        f"{peak_mb:.0f} MB\n"
    )


def main(houses: int) -> None:
    """Print the cost of comparing a file, and of comparing the submitted records."""
    job = Job(houses, ACCOUNTS_EACH, orgs=1)
    org = next(job.records())["org"]
    with TemporaryDirectory() as name, spawn("benchmarks.diff:FilledGis", job) as gis:
        folder = Path(name)
        (folder / "gisrelay.toml").write_text(gis.call("settings"))
        with (folder / "accounts.jsonl").open("w") as file:
            file.writelines(json.dumps(record) + "\n" for record in _ours(job))

        planted = Counter({"same": job.accounts - houses, "differs": houses})
        _measure(gis, folder, "a file", planted, "accounts.jsonl", "--org", org)
        _run(folder, "submit", IMPORT, "accounts.jsonl")
        _run(folder, "run", "--until-idle")
        _measure(gis, folder, "submitted", Counter({"same": job.accounts}), "--org", org)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
