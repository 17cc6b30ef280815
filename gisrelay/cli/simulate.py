"""`gisrelay simulate`: runs seeded trials against the fake GIS."""

import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, dataclass, field
from functools import partial
from itertools import groupby
from multiprocessing import get_context

import click

from gisrelay.cli import output
from gisrelay.cli.options import json_option
from gisrelay.simulations.trials.coverage import Cell, all_cells
from gisrelay.simulations.trials.profiles import BROKEN_ASSUMPTIONS, PROFILES
from gisrelay.simulations.trials.runs import MONTH_EVERY, Run, Workload, run_seed
from gisrelay.simulations.trials.scoring import Fate

_FAILURES_SHOWN_IN_FULL = 3
_SEEDS_PER_JOB = 100

_TITLES = {
    "fault": "fault",
    "message": "message in state: event",
    "record": "item in phase: event",
    "export": "export in state: event",
    "upload": "upload in state: event",
    "organisation": "organisation in state: event",
    "read-back": "read-back of a doubt: what it found",
    "variant": "runs in which GIS played the variant",
    "milestone": "runs in which",
    "excuse": "runs with harm that was excused, because",
}


@dataclass(slots=True)
class _Totals:
    runs: int = 0
    failed: int = 0
    sums: Counter[str] = field(default_factory=Counter)
    broken: Counter[str] = field(default_factory=Counter)
    reached: Counter[Cell] = field(default_factory=Counter)
    fates: dict[str, Counter[Fate]] = field(default_factory=lambda: defaultdict(Counter))

    def add(self, run: Run) -> None:
        self.runs += 1
        self.failed += bool(run.violations)
        milliseconds = round(run.seconds * 1000)
        self.sums.update(
            records=run.records, calls=run.calls, days=round(run.days), ms=milliseconds
        )
        self.broken.update({violation.invariant for violation in run.violations})
        self.reached.update(run.reached)
        for client, fates in run.fates.items():
            self.fates[client].update(fates)


@click.command(
    epilog="\b\nProfiles:\n"
    + "\n".join(f"  {name:<8} {profile.summary}" for name, profile in PROFILES.items())
)
@click.option(
    "--seed", type=click.IntRange(0), default=0, show_default=True, help="The first seed."
)
@click.option(
    "--runs", type=click.IntRange(1), default=1, show_default=True, help="How many seeds."
)
@click.option(
    "--profile",
    type=click.Choice(list(PROFILES)),
    default="hostile",
    show_default=True,
    metavar="NAME",
    help="Which faults may strike.",
)
@click.option(
    "--without",
    type=click.Choice(list(BROKEN_ASSUMPTIONS)),
    help="Let GIS break one of the assumptions that safety rests on.",
)
@click.option(
    "--workload",
    type=click.Choice([each.value for each in Workload]),
    help=f"Run this one alone. Otherwise one seed in {MONTH_EVERY} is a billing month.",
)
@click.option("--jobs", type=click.IntRange(1, 256), default=1, help="Processes to run seeds in.")
@json_option
def simulate(
    seed: int,
    runs: int,
    profile: str,
    without: str | None,
    workload: str | None,
    jobs: int,
    as_json: bool,
) -> None:
    """Run the relay against a flaky GIS on virtual time, and check every invariant.

    A seed always gives the same run. A failure prints its seed, the invariant and a timeline,
    and the exit code is 1. Several runs end with what they reached, and with how a plain
    send-and-poll loop fared with the accounts on the same faults.
    """
    options = {"profile": profile, "without": without, "workload": workload}
    again = "gisrelay simulate" + "".join(f" --{k} {v}" for k, v in options.items() if v)
    compare = runs > 1 and not as_json
    run_one = partial(
        run_seed, profile=profile, without=without, workload=workload, compare=compare
    )
    totals = _Totals()
    with output.progress() as bar:
        for run in bar.track(
            _run(run_one, range(seed, seed + runs), jobs), runs, description="Seeds"
        ):
            totals.add(run)
            if as_json:
                output.json_line(_line(run))
            elif run.violations:
                _show_failure(run, again, in_full=totals.failed <= _FAILURES_SHOWN_IN_FULL)

    if not as_json:
        _show_totals(totals, seed, run)
    if totals.failed:
        sys.exit(1)


def _run(run_one: Callable[[int], Run], seeds: range, jobs: int) -> Iterator[Run]:
    """Yield the run of each seed in order, from `jobs` processes."""
    if jobs == 1:
        yield from map(run_one, seeds)
        return
    pool = ProcessPoolExecutor(jobs, mp_context=get_context("spawn"))
    try:
        for start in range(0, len(seeds), _SEEDS_PER_JOB * jobs):
            yield from pool.map(run_one, seeds[start : start + _SEEDS_PER_JOB * jobs])
    finally:
        pool.shutdown(cancel_futures=True)


def _line(run: Run) -> dict[str, object]:
    violations = [asdict(violation) for violation in run.violations]
    counts = {"records": run.records, "calls": run.calls, "timeline": run.timeline}
    return {"seed": run.seed, "digest": run.digest, "violations": violations, **counts}


def _show_failure(run: Run, command: str, *, in_full: bool) -> None:
    for violation in run.violations if in_full else run.violations[:1]:
        about = f"record {violation.record[1]}: " if violation.record else ""
        output.say(f"Seed {run.seed} breaks {violation.invariant}: {about}{violation.text}")
    if in_full:
        output.say("\n".join(["", *run.timeline, "", f"Again: {command} --seed {run.seed}", ""]))


def _show_totals(totals: _Totals, first_seed: int, last: Run) -> None:
    sums = totals.sums
    if totals.runs > 1:
        for table, cells in groupby(all_cells(), key=lambda cell: cell[0]):
            output.table([_TITLES[table], "times"], ([c[1], totals.reached[c]] for c in cells))
            output.say()
    if totals.runs > 1 and totals.fates:
        rows = ([client, *(fates[fate] for fate in Fate)] for client, fates in totals.fates.items())
        output.table(["records", *Fate], rows)
        output.say()
    for invariant, runs in totals.broken.most_common():
        output.say(f"Runs that break {invariant}: {runs}")

    seeds = f"Seeds {first_seed} to {last.seed}" if totals.runs > 1 else f"Seed {last.seed}"
    output.say(
        f"{seeds}: {totals.runs - totals.failed} passed, {totals.failed} failed; "
        f"{sums['records']} records, {sums['calls']} calls, {sums['days']} days of faults; "
        f"{1000 * totals.runs / max(sums['ms'], 1):.1f} runs a second on one core."
    )
