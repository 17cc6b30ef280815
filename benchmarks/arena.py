"""Gives a contender a fresh fake and a fresh database, measures it, and checks what it did."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.job import CONNECTIONS, BenchmarkError, Job, Place
from benchmarks.processes import Remote, family_cpu_seconds, spawn
from gisrelay import Relay, settings, wiring
from tests import postgres

SQLITE, POSTGRESQL = "sqlite", "postgresql"
OURS, DBOS, LOOP, FLOOR = "gisrelay", "DBOS", "loop", "floor"

_CLASSES = {
    OURS: "ours:Ours",
    DBOS: "on_dbos:OnDbos",
    LOOP: "loop:Loop",
    FLOOR: "floor:Floor",
}


@dataclass(frozen=True, slots=True)
class Options:
    """The command-line options that apply to every scenario."""

    schemas: Path
    scale: float = 1
    databases: tuple[str, ...] = (SQLITE,)
    keep: Path | None = None

    def scaled(self, size: int) -> int:
        return max(1, round(size * self.scale))


@dataclass(frozen=True, slots=True)
class Run:
    """One measured stretch of work. Times are in seconds."""

    name: str
    accounts: int
    seconds: float
    cpu: float
    database_cpu: float
    fake_cpu: float
    peak_mb: float
    calls: int

    @property
    def rate(self) -> float:
        return self.accounts / self.seconds

    @property
    def cpu_each(self) -> float:
        """CPU seconds an account.

        The server's count too, since SQLite's are the contender's own.
        """
        return (self.cpu + self.database_cpu) / self.accounts

    def __add__(self, later: "Run") -> "Run":
        """Join two stretches of work on the same accounts, under the later one's name."""
        summed = ("seconds", "cpu", "database_cpu", "fake_cpu", "calls")
        return replace(later, **{n: getattr(self, n) + getattr(later, n) for n in summed})


@dataclass(frozen=True, slots=True)
class Arena:
    """A fake GIS and a database, for one contender."""

    place: Place
    fake: Remote
    database_pid: int | None

    @contextmanager
    def warmed_up(self, name: str, latency_seconds: float = 0) -> Iterator[Remote]:
        """Start a contender, and give it a small job in which the fake validates every request."""
        job = Job(CONNECTIONS, accounts_each=2, seed=0)
        with spawn(f"benchmarks.contenders.{_CLASSES[name]}", self.place) as contender:
            contender.call("prepare", job)
            contender.call("deliver", job)
            self.check(f"{name}'s warm-up", job, contender.call("accepted"))
            self.fake.call("go_lean", latency_seconds)
            yield contender

    def measure(self, name: str, accounts: int, who: Remote, method: str, *args: object) -> Run:
        """Time one call to a contender."""
        before = self._others()
        who.call(method, *args)
        database, fake, calls = (b - a for a, b in zip(before, self._others(), strict=True))
        used = who.usage
        return Run(
            name, accounts, used.seconds, used.cpu_seconds, database, fake, used.peak_mb, calls
        )

    def check(self, name: str, job: Job, accepted: int) -> None:
        """Check that the job's calls alone left each account in GIS once, known as accepted."""
        flaws = self.fake.call("flaws", job)
        if accepted != job.accounts:
            flaws.append(f"it counts {accepted} accounts as accepted, not {job.accounts}")
        if flaws:
            raise BenchmarkError(f"{name}: {'; '.join(flaws)}")

    def used_bytes(self) -> int:
        """Return the size of gisrelay's database, without its free pages."""
        loaded = settings.load(None, {"database": self.place.database})
        with wiring.assemble(loaded, read_only=True) as relay:
            return used_bytes(relay)

    def calls(self) -> int:
        return sum(self.fake.call("calls").values())

    def _others(self) -> tuple[float, float, int]:
        cpu = family_cpu_seconds
        return cpu(self.database_pid), cpu(self.fake.pid), self.calls()


def used_bytes(relay: Relay) -> int:
    """Return the size of a relay's database, without its free pages."""
    space = relay.space()
    return space.total_bytes - space.parts.get("free", 0)


@contextmanager
def arena(options: Options, database: str | None) -> Iterator[Arena]:
    """Start a fake GIS and a database for one contender.

    PostgreSQL gets a new cluster each time, so that nobody pays for vacuuming another's tables.
    """
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="gisrelay-bench-")))
        address, pid = str(folder / "bench.db"), None
        if database == POSTGRESQL:
            try:
                cluster = stack.enter_context(postgres.cluster())
            except LookupError as error:
                raise BenchmarkError(f"{error}; or pass --database {SQLITE}") from None
            address, pid = cluster.new_database(), cluster.pid
        fake = stack.enter_context(spawn("benchmarks.fake:Stand", options.schemas))
        yield Arena(Place(fake.call("url"), options.schemas, folder, address), fake, pid)


def race(
    options: Options, name: str, database: str | None, job: Job, latency_seconds: float = 0
) -> Run:
    """Run a job with one contender, check the result, and return the measurements."""
    label = f"{name} on {database}" if database else name
    with arena(options, database) as here, here.warmed_up(name, latency_seconds) as contender:
        before = contender.call("accepted")
        contender.call("prepare", job)
        run = here.measure(label, job.accounts, contender, "deliver", job)
        here.check(label, job, contender.call("accepted") - before)
    return run
