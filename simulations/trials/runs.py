"""Runs one trial from a seed or from a list of steps, and returns its result."""

import time
import traceback
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from gisrelay.domain.timing import DAY_SECONDS
from gisrelay.simulations.invariants.invariant import Violation
from gisrelay.simulations.invariants.repeatable import Repeatable
from gisrelay.simulations.trials import coverage, plain_loop, scoring
from gisrelay.simulations.trials.conditions import Conditions
from gisrelay.simulations.trials.coverage import Cell
from gisrelay.simulations.trials.drift_workload import with_a_schedule, with_drift
from gisrelay.simulations.trials.evidence import Evidence
from gisrelay.simulations.trials.month_workload import draw_month, month_conditions
from gisrelay.simulations.trials.profiles import PROFILES, draw_conditions
from gisrelay.simulations.trials.scoring import Fate
from gisrelay.simulations.trials.steps import Restore, Step
from gisrelay.simulations.trials.timeline import timeline
from gisrelay.simulations.trials.trial import Trial
from gisrelay.simulations.trials.workload import draw_steps
from gisrelay.simulations.virtual.scheduler import EPOCH

REPEAT_EVERY = 100
"""In each block of this many seeds, the first and the last run twice, to compare their logs."""

MONTH_EVERY = 4
"""One seed in this many runs the `month` workload."""

RUNS_TO_THE_END = "runs-to-the-end"
"""The name under which an exception in the host's call, or in the trial itself, is reported."""


class Workload(StrEnum):
    """The kind of records that the host submits: accounts alone, or a whole billing month."""

    ACCOUNTS = "accounts"
    MONTH = "month"


@dataclass(slots=True)
class Run:
    """The result of one trial. `seconds` is the processor time that it took, checks included."""

    seed: int
    digest: str
    violations: list[Violation]
    timeline: list[str]
    records: int
    calls: int
    days: float
    seconds: float
    reached: Counter[Cell] = field(default_factory=Counter)
    fates: dict[str, Counter[Fate]] = field(default_factory=dict)


def workload_of(seed: int) -> Workload:
    """Return the workload that a seed runs by default."""
    return Workload.MONTH if seed % MONTH_EVERY == MONTH_EVERY - 1 else Workload.ACCOUNTS


def run_seed(
    seed: int,
    profile: str = "hostile",
    without: str | None = None,
    *,
    workload: str | None = None,
    compare: bool = False,
) -> Run:
    """Run a seed under a profile. With `compare`, a plain loop delivers the accounts too."""
    conditions = with_a_schedule(draw_conditions(seed, PROFILES[profile], without))
    repeat = seed % REPEAT_EVERY in (0, REPEAT_EVERY - 1)
    if Workload(workload or workload_of(seed)) is Workload.MONTH:
        steps = with_drift(seed, draw_month(seed, PROFILES[profile]))
        return run_steps(steps, month_conditions(conditions), repeat=repeat)
    steps = with_drift(seed, draw_steps(seed, PROFILES[profile]))
    compare = compare and not any(isinstance(step, Restore) for step in steps)  # it has no backup
    return run_steps(steps, conditions, compare=compare, repeat=repeat)


def run_steps(
    steps: Sequence[Step],
    conditions: Conditions | None = None,
    *,
    compare: bool = False,
    repeat: bool = False,
) -> Run:
    """Play the steps in a new trial, and check the invariants.

    With `compare`, the plain loop plays the steps too, and both clients are scored. With `repeat`,
    the trial runs twice, and must give the same log.
    """
    began = time.process_time()
    with Trial(conditions) as trial:
        violations, evidence = _play(trial, steps)
        run = Run(
            trial.conditions.seed,
            trial.digest(),
            violations,
            timeline(trial, violations[0]) if violations else [],
            records=len({name for name, _ in trial.ledger.items}),
            calls=trial.box.gis.calls,
            days=(trial.ledger.healed_at - EPOCH) / DAY_SECONDS,
            seconds=time.process_time() - began,
        )
        if evidence:
            run.reached = coverage.reached(evidence, steps)
            run.fates = _fates(evidence, trial.conditions, steps) if compare else {}
        if repeat:
            repeatable = Repeatable(trial.box)
            repeatable.compare(run.digest, run_steps(steps, conditions).digest)
            run.violations += repeatable.violations
    return run


def _play(trial: Trial, steps: Sequence[Step]) -> tuple[list[Violation], Evidence | None]:
    try:
        trial.play(*steps)
        return trial.finish(), trial.evidence
    except Exception as error:  # noqa: BLE001 - the seed that caused it must be reported
        place = traceback.extract_tb(error.__traceback__)[-1]
        text = f"{error!r} in {place.name}, {Path(place.filename).name} line {place.lineno}"
        return [*trial.violations, Violation(RUNS_TO_THE_END, text)], None


def _fates(
    evidence: Evidence, conditions: Conditions, steps: Sequence[Step]
) -> dict[str, Counter[Fate]]:
    """Score gisrelay and the plain loop on the same steps."""
    ours = scoring.relay_reports(evidence)
    theirs, their_gis = plain_loop.play(conditions, steps)
    # Both clients are scored on the same records, leaving out those that an operator forced.
    shared = [name for name in ours if name in theirs and not evidence.is_forced(name)]
    return {
        "gisrelay": scoring.score({name: ours[name] for name in shared}, evidence.gis),
        "plain loop": scoring.score({name: theirs[name] for name in shared}, their_gis),
    }
