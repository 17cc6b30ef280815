"""Defines the fault profiles, and draws a seed's own conditions from one, so that runs differ."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from random import Random
from typing import TypeVar

from gisrelay.domain.timing import DAY_SECONDS, Timing
from gisrelay.simulations.fake_gis import Assumptions, Fault
from gisrelay.simulations.fake_gis.faults import ON_EXPORT, ON_ITEM, ON_POLL, ON_SEND
from gisrelay.simulations.fake_gis.variants import Variant
from gisrelay.simulations.trials.conditions import Conditions
from gisrelay.simulations.virtual.chance import Mishap

_Kind = TypeVar("_Kind", Fault, Mishap)

_IN_NETWORK = tuple(each for each in Mishap if each.endswith(("request", "answer")))
_IN_PROCESS = tuple(each for each in Mishap if each not in _IN_NETWORK)
_HANGS = (Fault.HANG_QUEUED, Fault.HANG_RUNNING, Fault.HANG_STORED, Fault.FORGET, Fault.CURSED_GUID)

# These have many chances to strike one message, so they get a lower rate.
_FREQUENT = frozenset({*ON_ITEM, *_IN_PROCESS})

_HANDLER_SHARE = 0.2
_VARIANT_SHARE = 0.35

_SPARSE_LADDERS = {"retry": (5, 30, 300, 3600), "recheck": (900, DAY_SECONDS / 4, 5 * DAY_SECONDS)}


@dataclass(frozen=True, slots=True)
class Profile:
    """The faults and mishaps that may strike in a run.

    With `upheavals`, a run also has outages, withdrawn rights, clock steps and restores.
    """

    summary: str
    faults: tuple[Fault, ...] = ()
    mishaps: tuple[Mishap, ...] = ()
    highest_rate: float = 0.25
    upheavals: bool = False


PROFILES = {
    "hostile": Profile("everything", tuple(Fault), tuple(Mishap), upheavals=True),
    "flaky": Profile("all that GIS does wrong, now and then", tuple(Fault), highest_rate=0.05),
    "network": Profile("lost, late and repeated calls", (*ON_SEND, *ON_POLL), _IN_NETWORK),
    "results": Profile("crashed, partial and garbled results", (*ON_EXPORT, *ON_ITEM)),
    "hangs": Profile("messages that hang, or land days later", _HANGS),
    "crashes": Profile("killed and stalled workers, failed commits", mishaps=_IN_PROCESS),
    "outages": Profile("outages, withdrawn rights, clock steps, restores", upheavals=True),
    "calm": Profile("nothing goes wrong"),
}

BROKEN_ASSUMPTIONS = {
    "runs-a-guid-once": Assumptions(runs_a_guid_once=False),
    "finished-is-final": Assumptions(finished_is_final=False),
    "exports-within-grace": Assumptions(export_lag_seconds=12 * Timing().grace),
    "nobody-edits": Assumptions(nobody_edits=False),
    "exports-have-every-row": Assumptions(exports_have_every_row=False),
    "exports-have-every-field": Assumptions(exports_have_every_field=False),
}


def draw_conditions(seed: int, profile: Profile, without: str | None = None) -> Conditions:
    """Draw the conditions of one seed. `without` names an assumption for the fake GIS to break."""
    random = Random(f"conditions {seed}")
    # Most runs give up sooner and recheck less often than the default timing does, because that
    # spends a run on hundreds of identical polls.
    give_up_after = random.choices([1800, 7200, Timing().give_up_after], weights=[14, 5, 1])[0]
    ladders = {} if give_up_after == Timing().give_up_after else _SPARSE_LADDERS
    lag = random.choice([0, random.uniform(0, 0.99 * Timing().grace)])
    kept = Assumptions(export_lag_seconds=lag)
    broken = BROKEN_ASSUMPTIONS[without] if without else kept
    workers = random.choice([1, 1, 2])
    connections, rate = random.choice([1, 2, 4, 16]), random.choice([6, 60, 600])
    if seed % 4 == 3:  # so that jobs start together, and calls wait for connections
        connections, rate = 4, 60_000
    return Conditions(
        seed,
        workers=workers,
        gis={"connections": connections, "requests_per_minute": rate},
        timing={"give_up_after": give_up_after, "lease": random.choice([30, 120]), **ladders},
        audit=random.choice([{}, {}, {"keep_exports": 0, "keep_imports": DAY_SECONDS}]),
        faults=_rates(random, profile.faults, profile.highest_rate),
        mishaps=_rates(random, profile.mishaps, profile.highest_rate / 2),
        assumptions=replace(broken, export_lag_seconds=broken.export_lag_seconds or lag),
        processing_seconds=random.choice([0, 0, 5, 40]),
        longest_hang_seconds=random.choice([2 * give_up_after, 5 * DAY_SECONDS]),
        endless_hangs=random.choice([0, 0, 0, 0.2]),
        handler_failures=random.choice([0.3, 0.8]) if random.random() < _HANDLER_SHARE else None,
        variants=tuple(each for each in Variant if _plays(seed, each)),
    )


def _plays(seed: int, variant: Variant) -> bool:
    # Each variant has its own generator, so adding one does not change the draws of the others.
    return Random(f"{variant} {seed}").random() < _VARIANT_SHARE


def _rates(random: Random, kinds: Iterable[_Kind], highest: float) -> dict[_Kind, float]:
    # Leaving most faults out of a run lets the rest go deep, instead of masking each other.
    return {
        kind: highest * random.random() / (2 if kind in _FREQUENT else 1)
        for kind in kinds
        if random.random() < 0.35
    }
