"""Builds a sandbox under a trial's conditions, and plays the steps that affect any client alike."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from http import HTTPStatus
from typing import Any, assert_never

from gisrelay.application.ports.gateway import Answer
from gisrelay.domain.replies import Failure
from gisrelay.simulations.fake_gis import Assumptions, Fault
from gisrelay.simulations.fake_gis.variants import Variant
from gisrelay.simulations.sandbox import Sandbox
from gisrelay.simulations.trials.steps import (
    Blackout,
    Deny,
    JumpClock,
    Outage,
    Script,
    StepClock,
    Wait,
    WorldStep,
    house_guid,
    org_guid,
    premises_guid,
)
from gisrelay.simulations.virtual.chance import Mishap

HOUSES = 3

_DEAD_ENDS = (Variant.SECOND_ADDRESS_PAGE_FAILS, Variant.REFUSES_BRIEF_HOUSE_TO_SUPPLIER)
_BLACKOUTS = {
    Blackout.UNREACHABLE: Answer(failure=Failure.UNREACHABLE),
    Blackout.GATEWAY: Answer(HTTPStatus.SERVICE_UNAVAILABLE.value, b"<html>Unavailable</html>"),
    Blackout.TLS: Answer(failure=Failure.TLS),
    Blackout.LOGIN: Answer(HTTPStatus.UNAUTHORIZED.value),
}


@dataclass(frozen=True, slots=True)
class Conditions:
    """Everything that defines a trial except its steps.

    `gis`, `timing`, `audit`, `incoming` and `compare` are sections of the relay's settings.
    `faults` and `mishaps` give the rate at which each strikes.
    """

    seed: int = 0
    workers: int = 1
    gis: Mapping[str, Any] = field(default_factory=dict)
    timing: Mapping[str, Any] = field(default_factory=dict)
    audit: Mapping[str, Any] = field(default_factory=dict)
    incoming: Mapping[str, Any] = field(default_factory=dict)
    compare: Mapping[str, Any] = field(default_factory=dict)
    faults: Mapping[Fault, float] = field(default_factory=dict)
    mishaps: Mapping[Mishap, float] = field(default_factory=dict)
    assumptions: Assumptions = field(default_factory=Assumptions)
    variants: tuple[Variant, ...] = ()
    processing_seconds: float = 0
    longest_hang_seconds: float = 0
    endless_hangs: float = 0
    page_size: int = 100
    suppliers_mended_after: float | None = None  # seconds until the `_DEAD_ENDS` are over
    handler_failures: float | None = None  # how often the host's handler raises, if it has one


def build_sandbox(conditions: Conditions) -> Sandbox:
    """Return a sandbox under the conditions, with no worker started yet."""
    box = Sandbox(
        conditions.seed,
        gis=conditions.gis,
        timing=conditions.timing,
        audit=conditions.audit,
        incoming=conditions.incoming,
        compare=conditions.compare,
    )
    box.machine.chance.rates = dict(conditions.mishaps)
    gis = box.gis
    gis.assumptions = replace(conditions.assumptions)
    gis.variants.update(conditions.variants)
    if (seconds := conditions.suppliers_mended_after) is not None:
        box.machine.scheduler.after(seconds, partial(gis.variants.difference_update, _DEAD_ENDS))
    gis.processing_seconds = conditions.processing_seconds
    gis.page_size = conditions.page_size
    gis.director.rates = dict(conditions.faults)
    gis.director.longest_hang_seconds = conditions.longest_hang_seconds
    gis.director.endless_hangs = conditions.endless_hangs
    gis.register.house_of = {premises_guid(house): house_guid(house) for house in range(HOUSES)}
    return box


def play_world_step(box: Sandbox, step: WorldStep) -> None:
    """Play a step that changes time, the network or GIS, whichever client is running."""
    scheduler = box.machine.scheduler
    match step:
        case Wait():
            box.advance(step.seconds)
        case Script(fault=Mishap()):
            box.fault(step.fault, times=step.times, skip=step.skip)
        case Script():
            how = {"stored": step.stored, "seconds": step.seconds, "skip": step.skip}
            box.fault(step.fault, on=step.on, times=step.times, **how)
        case Deny():
            house = None if step.house is None else house_guid(step.house)
            box.gis.deny(org_guid(step.org), house, in_result=step.in_result)
            scheduler.after(step.seconds, partial(box.gis.allow, org_guid(step.org), house))
        case Outage():
            box.outage(_BLACKOUTS[step.kind])
            scheduler.after(step.seconds, partial(box.outage, None))
        case JumpClock():
            box.jump_clock(step.seconds)
        case StepClock():
            box.step_clock(step.seconds)
            if step.put_right_after_seconds is not None:
                scheduler.after(step.put_right_after_seconds, partial(_put_right, box, step))
        case _:
            assert_never(step)


def _put_right(box: Sandbox, step: StepClock) -> None:
    box.step_clock(-step.seconds)
    box.machine.wake_all()
