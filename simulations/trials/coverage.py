"""Counts the faults, transitions, read-back findings and milestones that a run reached."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from gisrelay.domain import organisation
from gisrelay.domain.export import state as export_state
from gisrelay.domain.export.events import Ended, Ordered, Purpose
from gisrelay.domain.message import state as message_state
from gisrelay.domain.message.events import Created
from gisrelay.domain.organisation import Paused
from gisrelay.domain.record import state as record_state
from gisrelay.domain.record.decisions import READ_BACK
from gisrelay.domain.record.events import (
    Checked,
    Doubt,
    Doubted,
    Drifted,
    Erased,
    Overtaken,
    ReadFailed,
    Reconciled,
    Rescheduled,
    Submitted,
)
from gisrelay.domain.record.state import Phase
from gisrelay.domain.upload import state as upload_state
from gisrelay.domain.upload.events import Attached
from gisrelay.simulations.fake_gis import Fault
from gisrelay.simulations.fake_gis.variants import Variant
from gisrelay.simulations.trials.evidence import Evidence
from gisrelay.simulations.trials.milestones import Excuse, Milestone
from gisrelay.simulations.trials.steps import Deny, JumpClock, Outage, Restore, Step, StepClock
from gisrelay.simulations.virtual.chance import Mishap

Cell = tuple[str, str]
"""One thing that a run can reach: the name of a coverage table, and a row of that table."""

_FAILED_EXPORT = "a failed or partial export"
_UPHEAVALS = {
    Outage: "outage",
    Deny: "withdrawn-rights",
    JumpClock: "clock-jump",
    StepClock: "clock-step",
    Restore: "restore",
}
_TABLES: dict[str, Iterable[tuple[str, type]]] = {
    "message": message_state.TRANSITIONS,
    "record": record_state.TRANSITIONS,
    "export": export_state.TRANSITIONS,
    "upload": upload_state.TRANSITIONS,
    "organisation": organisation.TRANSITIONS,
}


def all_cells() -> Iterator[Cell]:
    """Yield every cell that a run can reach, table by table."""
    for fault in (*Fault, *Mishap, *_UPHEAVALS.values()):
        yield "fault", str(fault)
    for table, transitions in _TABLES.items():
        for state, kind in transitions:
            yield _transition(table, state, kind)
    for finding in (*READ_BACK, _FAILED_EXPORT):
        for doubt in Doubt:
            yield "read-back", f"{doubt}: {finding}"
    yield from map(cell_of, (*Variant, *Milestone, *Excuse))


def cell_of(member: Variant | Milestone | Excuse) -> Cell:
    """Return the cell of a variant, milestone or excuse. Such a cell counts once for each run."""
    return type(member).__name__.lower(), str(member)


def reached(evidence: Evidence, steps: Iterable[Step]) -> Counter[Cell]:
    """Count how often a run reached each cell."""
    played = [
        *evidence.gis.director.played.elements(),
        *evidence.box.machine.chance.played.elements(),
    ]
    upheavals = [_UPHEAVALS[type(step)] for step in steps if type(step) in _UPHEAVALS]
    cells = Counter(("fault", str(fault)) for fault in (*played, *upheavals))
    cells.update(map(cell_of, evidence.gis.variants | evidence.ledger.reached))
    dated = {n.originator_id for n, e in evidence.events(Ordered) if e.purpose is Purpose.BY_DATE}
    if any(n.originator_id in dated and not e.errors for n, e in evidence.events(Ended)):
        cells[cell_of(Milestone.READ_BY_DATE)] = 1
    for stream in evidence.streams.values():
        events = [recorded.event for recorded in stream]
        if isinstance(events[0], Created):
            cells.update(_of_stream("message", message_state.TRANSITIONS, events))
        elif isinstance(events[0], Ordered):
            cells.update(_of_stream("export", export_state.TRANSITIONS, events))
        elif isinstance(events[0], Attached):
            cells.update(_of_stream("upload", upload_state.TRANSITIONS, events))
        elif isinstance(events[0], Submitted):
            cells.update(_of_record(events))
        elif isinstance(events[0], Paused):
            cells.update(_of_organisation(events))
    return cells


def _transition(table: str, state: str, kind: type) -> Cell:
    return table, f"{state}: {kind.__name__}"


def _of_stream(table: str, transitions: Mapping[Any, str], events: Iterable[Any]) -> Iterator[Cell]:
    """Yield the cell of each transition that a stream's events make."""
    state = "new"
    for event in events:
        yield _transition(table, state, type(event))
        state = transitions.get((state, type(event)), state)


def _of_record(events: Iterable[Any]) -> Iterator[Cell]:
    phases: dict[int, Phase] = {}
    doubt = None
    for event in events:
        if isinstance(event, Erased | Overtaken | Rescheduled | Drifted | Reconciled):
            continue
        phase = phases.setdefault(event.item, Phase.QUEUED)
        if isinstance(event, Submitted):
            continue
        yield _transition("record", phase, type(event))
        phases[event.item] = record_state.TRANSITIONS.get((phase, type(event)), phase)
        if isinstance(event, Doubted):
            doubt = event.doubt
        elif phase is Phase.CHECKING and isinstance(event, Checked | ReadFailed):
            finding = event.finding if isinstance(event, Checked) else _FAILED_EXPORT
            yield "read-back", f"{doubt}: {finding}"


def _of_organisation(events: Iterable[Any]) -> Iterator[Cell]:
    for event in events:
        was = organisation.State.RUNNING if isinstance(event, Paused) else organisation.State.PAUSED
        yield _transition("organisation", was, type(event))
