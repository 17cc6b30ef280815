"""Draws the steps of the `accounts` workload, and the upheavals and restores of any workload."""

from collections.abc import Iterator
from dataclasses import replace
from random import Random

from gisrelay.domain.timing import DAY_SECONDS
from gisrelay.simulations.month import Entry
from gisrelay.simulations.trials.conditions import HOUSES
from gisrelay.simulations.trials.profiles import Profile
from gisrelay.simulations.trials.steps import (
    Action,
    BackUp,
    Blackout,
    Deny,
    Edit,
    Existing,
    JumpClock,
    OldRow,
    Operate,
    Outage,
    Repeat,
    Restore,
    Spelling,
    Step,
    StepClock,
    Submit,
    Version,
    Wait,
)

ACTIONS = (*Action, Action.RETRY, Action.RETRY, Action.RESUME, Action.ANSWER)

_RESTORE_SHARE = 0.25


def draw_steps(seed: int, profile: Profile) -> list[Step]:
    """Draw the steps of one seed's `accounts` workload."""
    steps = list(_Workload(Random(f"workload {seed}"), profile).steps())
    return with_a_restore(seed, profile, steps)


def with_a_restore(seed: int, profile: Profile, steps: list[Step]) -> list[Step]:
    """Return the steps, with a backup and a later restore added for some seeds."""
    random = Random(f"restore {seed}")
    if not profile.upheavals or random.random() >= _RESTORE_SHARE:
        return steps
    waits = [place for place, step in enumerate(steps) if isinstance(step, Wait)]
    first = int(len(waits) * random.random() ** 2)  # most work is done early
    last = min(first + random.randrange(4), len(waits) - 1)
    # A backup from before a job lacks its records, and one from just after has them unsent.
    start, end = max(waits[first] - random.randrange(2), 0), waits[last] + 1
    restore = Restore(random.random() < 0.5, 60 + duration(random, 2 * DAY_SECONDS))
    settling = Wait(duration(random, 2 * DAY_SECONDS))
    return [*steps[:start], BackUp(), *steps[start:end], restore, settling, *steps[end:]]


def old_row(random: Random, entry: Entry) -> OldRow:
    """Return an earlier program's row for the record: under its own number, or a lookalike."""
    if random.random() < 0.6:
        return OldRow(entry)
    return OldRow(entry, random.choice(list(Spelling)), is_another_thing=random.random() < 0.4)


class _Workload:
    """Draws several organisations' accounts, and then changes to them among other steps."""

    def __init__(self, random: Random, profile: Profile) -> None:
        self._random = random
        self._profile = profile
        self._orgs = random.randint(2, 3)
        each = random.randint(18, 24) // self._orgs
        self._latest = [self._first(org, n) for org in range(self._orgs) for n in range(each)]
        self._existing = random.sample(self._latest, random.randint(0, 6))

    def steps(self) -> Iterator[Step]:
        random = self._random
        older = [
            replace(each, area=random.randint(1, 2), payer=1, clears=False)
            for each in self._existing
        ]
        yield Existing(tuple(old_row(random, each.entry()) for each in older))
        yield Submit(tuple(self._latest))
        for _ in range(random.randint(3, 8)):
            yield Wait(duration(random, 20 * DAY_SECONDS))
            if random.random() < 0.3:
                yield Edit(random.randrange(1000))
                yield Wait(duration(random, DAY_SECONDS))
            yield self._step()
        yield Wait(duration(random, 60 * DAY_SECONDS))

    def _first(self, org: int, number: int) -> Version:
        chance = self._random.random
        return Version(
            number,
            org=org,
            house=int(chance() < 0.2) if org == 0 else 0,
            in_premises=chance() < 0.1,
            contract=int(chance() < 0.15),
            payer=self._random.choice([0, 1, 1, 2]),
            living_area=int(chance() < 0.3),
            clears=chance() < 0.15,
        )

    def _step(self) -> Step:
        random = self._random
        kind = random.random()
        if kind < 0.2 and self._profile.upheavals:
            return upheaval(random, self._orgs)
        if kind < 0.55:
            return Operate(random.choice(ACTIONS), random.randrange(1000))
        if kind < 0.6:
            return Submit(tuple(self._latest))
        if kind < 0.65:
            return Repeat()
        # A few accounts change again and again, so that their versions overtake one another.
        org = random.randrange(self._orgs)
        busy = [n for n, each in enumerate(self._latest) if each.org == org and each.number < 5]
        chosen = random.sample(busy, random.randint(1, 4))
        return Submit(tuple(map(self._change, chosen)))

    def _change(self, index: int) -> Version:
        random, old = self._random, self._latest[index]
        kind = random.random()
        # An old account never moves: no export of the new house shows it, so it would be doubled.
        anchored = any((each.org, each.number) == (old.org, old.number) for each in self._existing)
        if kind < 0.1:
            new = replace(old, closed=not old.closed)
        elif kind < 0.2 or (old.closed and kind < 0.6):
            new = replace(old, successor=not old.successor, closed=False)
        elif kind < 0.25 and not anchored:
            new = replace(old, house=random.randrange(HOUSES))
        elif kind < 0.4:
            new = replace(old, contract=random.randrange(3))
        elif kind < 0.5:
            new = replace(old, payer=random.randrange(3))
        elif kind < 0.6:
            new = replace(old, living_area=int(not old.living_area))
        elif kind < 0.7:
            new = replace(old, clears=not old.clears)
        else:
            new = replace(old, area=random.randint(1, 3))
        self._latest[index] = new
        return new


def upheaval(random: Random, orgs: int) -> Step:
    """Draw an outage, a withdrawal of rights, a sleep of the machine, or a step of its clock."""
    house, in_result = random.choice([None, 0]), random.random() < 0.5
    put_right_after = random.choice([None, duration(random, DAY_SECONDS)])
    upheavals: list[Step] = [
        Outage(random.choice(list(Blackout)), duration(random, DAY_SECONDS / 4)),
        Deny(random.randrange(orgs), house, in_result, duration(random, 5 * DAY_SECONDS)),
        JumpClock(random.choice([duration(random, 40 * DAY_SECONDS), -duration(random, 3600)])),
        StepClock(60 + duration(random, 2 * DAY_SECONDS), put_right_after),
    ]
    return random.choice(upheavals)


def duration(random: Random, longest_seconds: float) -> float:
    """Draw a duration on a logarithmic scale, so that seconds are about as likely as days."""
    return round(float(longest_seconds ** random.random()), 1)
