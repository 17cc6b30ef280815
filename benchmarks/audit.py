"""How verifying and `history` scale with the log: `python benchmarks/audit.py [EVENTS]`.

Both logs are made by the real relay, delivering houses of 100 accounts to the fake GIS on
virtual time. Verifying runs as the real command, in a process of its own.
"""

import json
import os
import statistics
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import click

import gisrelay
from gisrelay.simulations import samples
from gisrelay.simulations.fake_gis.faults import IMPORT
from gisrelay.simulations.sandbox import Sandbox

_ACCOUNTS_PER_ROUND = 2_000
_HISTORIES = 500


def grow(database: Path, events: int) -> list[tuple[str, str]]:
    """Deliver accounts until the log is that long. Returns every tenth one's name."""
    names: list[tuple[str, str]] = []
    while True:
        # A new GIS for each round, which would otherwise hold every request in memory.
        with Sandbox(len(names), database=database) as box:
            with box.store.read() as tx:
                if tx.archive.events(events - 1, 1):
                    return names
            records = samples.town(len(names), 2, _ACCOUNTS_PER_ROUND // 200, accounts_each=100)
            items = box.relay.submit_many(IMPORT, records).items
            names += [(each.org, each.key) for each in items[::10]]
            box.relay.run_until_idle()


def verify(database: Path) -> tuple[int, float, float]:
    """The events verified, the seconds, and the peak memory in MB."""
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


def history_milliseconds(logs: dict[Path, list[tuple[str, str]]]) -> list[float]:
    """The median time of one record's history in each log. The logs take turns."""
    relays = {database: gisrelay.connect(database=database) for database in logs}
    times: dict[Path, list[float]] = {database: [] for database in logs}
    random = Random(0)
    for _ in range(_HISTORIES):
        for database, names in logs.items():
            org, key = random.choice(names)
            began = time.perf_counter()
            relays[database].history(key, org=org)
            times[database].append(time.perf_counter() - began)
    for relay in relays.values():
        relay.close()
    return [1000 * statistics.median(each) for each in times.values()]


@click.command()
@click.argument("events", type=click.IntRange(10), default=1_000_000)
def main(events: int) -> None:
    """Compare a log of EVENTS with one a tenth as long."""
    with TemporaryDirectory() as folder:
        sizes = {Path(folder, "small.db"): events // 10, Path(folder, "large.db"): events}
        # Elsewhere, since a child's peak memory starts from its parent's.
        with ProcessPoolExecutor(1) as pool:
            logs = dict(zip(sizes, pool.map(grow, sizes, sizes.values()), strict=True))
        histories = history_milliseconds(logs)
        for database, milliseconds in zip(logs, histories, strict=True):
            count, seconds, megabytes = verify(database)
            click.echo(
                f"{count} events, {database.stat().st_size / 1e6:.0f} MB on disk: verified in "
                f"{seconds:.1f} s and {megabytes:.0f} MB; a history takes {milliseconds:.2f} ms"
            )
        click.echo(f"history, large over small: {histories[1] / histories[0]:.2f}")


if __name__ == "__main__":
    main()
