"""Adds staff's alterations, diffs, repairs and forced submits to the steps of any workload."""

from collections.abc import Iterator
from dataclasses import replace
from random import Random

from gisrelay.domain.timing import DAY_SECONDS
from gisrelay.simulations.trials.conditions import Conditions
from gisrelay.simulations.trials.steps import (
    Alter,
    Alteration,
    Await,
    Force,
    Hand,
    Repair,
    Repeat,
    RunDiff,
    Step,
    Submit,
    Wait,
    org_guid,
)
from gisrelay.simulations.trials.workload import duration

_SCHEDULED_SHARE = 0.25
_EARLY_SHARE = 0.15
_EPISODES = 2
_ALTERATIONS = (*Alteration, *[Alteration.RETYPE] * 4)


def with_a_schedule(conditions: Conditions) -> Conditions:
    """Return the conditions, for some seeds with the first organisation compared on a schedule."""
    random = Random(f"schedule {conditions.seed}")
    if random.random() >= _SCHEDULED_SHARE:
        return conditions
    every = random.choice([6, 15]) * DAY_SECONDS
    return replace(conditions, compare={"organisations": [org_guid(0)], "every": every})


def with_drift(seed: int, steps: list[Step]) -> list[Step]:
    """Return the steps with an episode of drift after some waits, and some repeats forced."""
    random = Random(f"drift {seed}")
    waits = [place for place, step in enumerate(steps) if isinstance(step, Wait)]
    chosen = random.sample(waits, min(len(waits), _EPISODES))
    first = next((n for n, step in enumerate(steps) if isinstance(step, Submit | Hand)), None)
    is_early = Random(f"early edit {seed}").random() < _EARLY_SHARE
    mixed: list[Step] = []
    for place, step in enumerate(steps):
        mixed.append(Repeat(force=random.random() < 0.4) if isinstance(step, Repeat) else step)
        if is_early and place == first:  # in time for the control check to see it
            mixed += [Await("Settled"), Alter(pick=seed)]
        mixed += _episode(random) if place in chosen else ()
    return mixed


def _episode(random: Random) -> Iterator[Step]:
    """Draw an alteration, and perhaps a diff that notices it and something that mends it."""
    pick = random.randrange(1000)
    yield Alter(random.choice(_ALTERATIONS), pick)
    if random.random() < 0.7:
        yield Wait(duration(random, DAY_SECONDS))
    if random.random() < 0.5:
        yield RunDiff(pick)
    mending: list[Step] = [
        Repair(pick),
        Repair(pick),
        Force(pick),
        Alter(Alteration.PUT_BACK, pick),
    ]
    if random.random() < 0.6:
        yield random.choice(mending)
