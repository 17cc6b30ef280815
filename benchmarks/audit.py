"""How verifying and `history` scale with the log: `python -m benchmarks.audit [EVENTS]`.

Both logs are made by the real relay, delivering houses of 100 accounts to the fake GIS on
virtual time. Verifying runs as the real command, in a process of its own.
"""

import itertools
import json
import os
import statistics
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import click

import gisrelay
from benchmarks.ageing import SandboxOnDisk
from gisrelay.domain.timing import DAY_SECONDS
from gisrelay.simulations import samples
from gisrelay.simulations.fake_gis.faults import IMPORT

_ACCOUNTS_PER_ROUND = 2_000
_HISTORIES = 500


def grow(database: Path, events: int) -> None:
    """Deliver accounts until the log has that many events."""
    for day in itertools.count():
        # Each round gets a new fake GIS, since one would hold every request in memory.
        seed = database.stat().st_size if database.exists() else 0
        with SandboxOnDisk(seed, database=database, audit={"folder": str(database.parent)}) as box:
            with box.store.read() as tx:
                if tx.raw_rows.events(events - 1, 1):
                    return
            box.advance(day * DAY_SECONDS)
            records = samples.town(seed, 2, _ACCOUNTS_PER_ROUND // 200, accounts_each=100)
            box.relay.submit_many(IMPORT, records)
            box.relay.run_until_idle()
            box.run_for(3600)  # or the control check would meet the next round's empty GIS
            if pending := box.relay.summary()["pending"]:
                raise click.ClickException(f"{pending} accounts were not delivered")


def verify(database: Path) -> tuple[int, float, float]:
    """Run `audit verify`, and return its count of events, its seconds and its peak memory in MB."""
    command = [
        sys.executable,
        "-m",
        "gisrelay",
        "audit",
        "verify",
        "--json",
        "--database",
        str(database),
    ]
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        _, _, usage = os.wait4(process.pid, 0)
        found = json.loads(process.communicate()[0])
    if not found["ok"]:
        raise click.ClickException(f"the log does not verify: {found['flaws']}")
    return found["events"], time.perf_counter() - began, usage.ru_maxrss / 1024


def history_milliseconds(databases: list[Path]) -> list[float]:
    """Return the median time of a random record's history in each log, measured alternately."""
    random = Random(0)
    with ExitStack() as stack:
        relays = [stack.enter_context(gisrelay.connect(database=each)) for each in databases]
        names = [[(each.org, each.key) for each in relay.results()] for relay in relays]
        times: list[list[float]] = [[] for _ in relays]
        for _ in range(_HISTORIES):
            for relay, known, taken in zip(relays, names, times, strict=True):
                org, key = random.choice(known)
                began = time.perf_counter()
                relay.history(key, org=org)
                taken.append(time.perf_counter() - began)
    return [1000 * statistics.median(each) for each in times]


@click.command()
@click.argument("events", type=click.IntRange(10), default=1_000_000)
@click.option(
    "--keep", type=click.Path(exists=True, file_okay=False), help="Reuse logs in this folder."
)
def main(events: int, keep: str | None) -> None:
    """Compare a log of EVENTS with one a tenth as long. Making a million takes ten minutes."""
    with TemporaryDirectory() as scratch:
        sizes = {Path(keep or scratch, f"{size}.db"): size for size in (events // 10, events)}
        # The logs are grown in other processes and verified first, since a child's peak memory
        # starts from its parent's.
        with ProcessPoolExecutor(1) as pool:
            list(pool.map(grow, sizes, sizes.values()))
        for database in sizes:
            count, seconds, megabytes = verify(database)
            click.echo(
                f"{count} events, {database.stat().st_size / 1e6:.0f} MB on disk: "
                f"verified in {seconds:.1f} s and {megabytes:.0f} MB"
            )
        small, large = history_milliseconds(list(sizes))
        click.echo(f"a history: {small:.2f} ms and {large:.2f} ms, a ratio of {large / small:.2f}")


if __name__ == "__main__":
    main()
