"""Runs seeds."""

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
from gisrelay.simulations.trials.coverage import Cell
from gisrelay.simulations.trials.evidence import Evidence
from gisrelay.simulations.trials.month_workload import draw_month, month_conditions
from gisrelay.simulations.trials.profiles import PROFILES, draw_conditions
from gisrelay.simulations.trials.scoring import Fate
from gisrelay.simulations.trials.setting import Conditions
from gisrelay.simulations.trials.steps import Restore, Step
from gisrelay.simulations.trials.timeline import timeline
from gisrelay.simulations.trials.trial import Trial
from gisrelay.simulations.trials.workload import draw_steps
from gisrelay.simulations.virtual.scheduler import EPOCH

REPEAT_EVERY = 100
"""The first and the last of so many seeds run twice, to see that they repeat."""

MONTH_EVERY = 4

RUNS_TO_THE_END = "runs-to-the-end"
"""The name under which an exception in the host's call, or in the trial itself, is reported."""


class Workload(StrEnum):
    """What the host submits."""

    ACCOUNTS = "accounts"
    MONTH = "month"


@dataclass(slots=True)
class Run:
    """What one trial came to. `seconds` is its own processor time, checks included."""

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
    """What a seed runs unless it is told."""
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
    conditions = draw_conditions(seed, PROFILES[profile], without)
    repeat = seed % REPEAT_EVERY in (0, REPEAT_EVERY - 1)
    if Workload(workload or workload_of(seed)) is Workload.MONTH:
        steps = draw_month(seed, PROFILES[profile])
        return run_steps(steps, month_conditions(conditions), repeat=repeat)
    steps = draw_steps(seed, PROFILES[profile])
    compare = compare and not any(isinstance(step, Restore) for step in steps)  # the loop has none
    return run_steps(steps, conditions, compare=compare, repeat=repeat)


def run_steps(
    steps: Sequence[Step],
    conditions: Conditions | None = None,
    *,
    compare: bool = False,
    repeat: bool = False,
) -> Run:
    """Run a list of steps, as a seed or a scenario gives them."""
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
    ours = scoring.relay_reports(evidence)
    theirs, their_gis = plain_loop.play(conditions, steps)
    # The same records on both sides, less those whose fate an operator took in hand.
    shared = [name for name in ours if name in theirs and not evidence.is_forced(name)]
    return {
        "gisrelay": scoring.score({name: ours[name] for name in shared}, evidence.gis),
        "plain loop": scoring.score({name: theirs[name] for name in shared}, their_gis),
    }
