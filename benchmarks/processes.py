"""Runs an object in a fresh process, and calls and measures its methods from here. Linux only.

multiprocessing would not do: its processes inherit or import the parent's modules, and so their
memory.
"""

import os
import pkgutil
import subprocess
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from benchmarks.job import BenchmarkError

ROOT = Path(__file__).resolve().parent.parent

_CLOSING_SECONDS = 30


class Usage(NamedTuple):
    """What one call took. The peak is that of the process's whole life."""

    seconds: float
    cpu_seconds: float
    peak_mb: float
    threads: int


class Remote:
    """A handle on an object in another process. `usage` is that of the last call."""

    usage: Usage

    def __init__(self, name: str, line: Connection, pid: int) -> None:
        self._name, self._line, self.pid = name, line, pid

    def call(self, method: str, *arguments: object) -> Any:  # noqa: ANN401
        try:
            self._line.send((method, arguments))
            failure, result, usage = self._line.recv()
        except (EOFError, ConnectionError):
            raise BenchmarkError(f"the process of {self._name} has died") from None
        if failure:
            raise BenchmarkError(f"{self._name} failed:\n{failure}")
        self.usage = Usage(*usage)
        return result


@contextmanager
def spawn(name: str, *arguments: object, code: Path = ROOT) -> Iterator[Remote]:
    """Start a process with an instance of `module:Class`, which is closed when the block ends.

    The process imports gisrelay from the folder `code`.
    """
    ours, theirs = Pipe()
    command = [sys.executable, "-m", "benchmarks.processes", str(theirs.fileno())]
    # DBOS takes Conductor's address, among other things, from its variables.
    env = {key: value for key, value in os.environ.items() if not key.startswith(("DBOS", "PG"))}
    with theirs:
        # Whatever it prints must stay out of --json.
        process = subprocess.Popen(command, cwd=code, env=env, pass_fds=[theirs.fileno()], stdout=2)
    try:
        remote = Remote(name, ours, process.pid)
        remote.call(name, *arguments)
        yield remote
        remote.call("close")
        ours.close()
        with suppress(subprocess.TimeoutExpired):
            process.wait(_CLOSING_SECONDS)
    finally:
        ours.close()
        process.kill()
        process.wait()


@contextmanager
def code_of(commit: str) -> Iterator[Path]:
    """Yield a temporary folder with that commit's gisrelay and the present benchmarks."""
    with TemporaryDirectory(prefix="gisrelay-bench-") as folder:
        command = ["git", "archive", commit, "--", ":!benchmarks"]
        archive = subprocess.run(command, cwd=ROOT, capture_output=True, check=False)
        if archive.returncode:
            raise BenchmarkError(f"git cannot give {commit}: {archive.stderr.decode().strip()}")
        subprocess.run(["tar", "-x"], input=archive.stdout, cwd=folder, check=True)
        Path(folder, "benchmarks").symlink_to(ROOT / "benchmarks")
        yield Path(folder)


def family_cpu_seconds(pid: int | None) -> float:
    """Return the CPU time of a process and its children, living or ended.

    PostgreSQL has a child for each connection.
    """
    ticks = 0
    for stat in Path("/proc").glob("[0-9]*/stat") if pid else ():
        with suppress(OSError):  # it has just ended
            fields = stat.read_text().rpartition(")")[2].split()
            if pid in (int(stat.parent.name), int(fields[1])):
                ticks += sum(map(int, fields[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


def status(field: str, pid: int | str = "self") -> int:
    """Return a number from the kernel's status file of a process."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(f"{field}:"))


def _serve(line: Connection) -> None:
    subject = None
    while True:
        name, arguments = line.recv()
        began, cpu = time.perf_counter(), time.process_time()
        try:
            if subject is None:
                subject, result = pkgutil.resolve_name(name)(*arguments), None
            else:
                result = getattr(subject, name)(*arguments)
        except Exception:  # noqa: BLE001 - the parent raises it
            line.send((traceback.format_exc(), None, None))
            continue
        spent = time.perf_counter() - began, time.process_time() - cpu
        # ru_maxrss would not do, since it starts from the parent's peak.
        line.send((None, result, (*spent, status("VmHWM") / 1024, status("Threads"))))


if __name__ == "__main__":
    with suppress(EOFError, KeyboardInterrupt):
        _serve(Connection(int(sys.argv[1])))
