"""Checks that `diff` sends no import, and never says that GIS lacks a row which it holds."""

from collections.abc import Iterator

from gisrelay.application.comparing.diff import DiffState
from gisrelay.application.ports.gateway import Call
from gisrelay.domain.content import HOUSE
from gisrelay.domain.record.events import Answer, Answered
from gisrelay.simulations.fake_gis.register import Thing
from gisrelay.simulations.invariants.invariant import Invariant
from gisrelay.simulations.invariants.restore_reasons import is_hidden_by_staff
from gisrelay.simulations.trials.changes import until_annulled
from gisrelay.simulations.trials.content import facts, is_draft, is_ended
from gisrelay.simulations.trials.evidence import Evidence
from gisrelay.simulations.trials.ledger import DiffRun, Name
from gisrelay.simulations.trials.milestones import Milestone
from gisrelay.simulations.virtual.worker import VirtualWorker


class TrueDiffs(Invariant):
    """Watches the calls of a diff's own worker, and looks in GIS for each `only-ours` record."""

    name = "true-diffs"

    def called(self, worker: VirtualWorker, message: str, call: Call) -> None:
        if worker.focus and "import" in call.action:
            self.violated(f"a diff sent {call.action}", message=message)

    def at_end(self, evidence: Evidence) -> None:
        reached = evidence.ledger.reached
        for run in evidence.ledger.diffs:
            reached |= {Milestone.DIFF_WITH_A_GAP} if run.found.gaps else set()
            for line in (each for each in run.found.lines if each.state is DiffState.ONLY_OURS):
                name = (run.org, str(line.key))
                reached.add(Milestone.ONLY_OURS)
                if row := next(
                    (n for n in _rows(evidence, run, name) if _held(evidence, run, n)), None
                ):
                    self.violated(f"diff says only-ours, but GIS holds it as {row.guid}", name)


def _rows(evidence: Evidence, run: DiffRun, name: Name) -> Iterator[Thing]:
    """Yield the rows that stand for the version which the diff compared."""
    ledger, named = evidence.ledger, evidence.gis.register.named
    item = run.versions[name]
    submitted = ledger.items[name, item]
    written = {write.guid for send, write in evidence.writes[name] if send.item == item}
    if is_ended(submitted.data):  # an ending gives no content that a row could look like
        written -= _called_the_same_later(evidence, run, name)
    yield from (named[guid] for guid in sorted(written))
    if name[1].startswith(("reading", "payment", "answer", "match")):
        return  # nothing but our own write ties such a row to a record
    numbers = {value for _, value in facts(submitted.data)}
    known = {each.gis_id for at, each in ledger.heard.items() if at[0] == name and at[1] < item}
    for thing in ledger.rows_like(evidence.gis, name):
        house = submitted.context.get(HOUSE)  # a service lies in none
        is_here = not house or all(house in write.houses for write in thing.writes)
        is_ours = ledger.number_of(thing) in numbers and thing.guid not in ledger.strangers
        if is_ours and (is_here or thing.guid in known):
            yield thing


def _called_the_same_later(evidence: Evidence, run: DiffRun, name: Name) -> set[str | None]:
    """Return the lookalikes that an operator gave to the record only after the diff had begun."""
    return {
        event.gis_id
        for recorded, event in evidence.events(Answered)
        if event.answer is Answer.SAME and evidence.names[recorded.originator_id] == name
        if recorded.at > run.read_from
    }


def _held(evidence: Evidence, run: DiffRun, row: Thing) -> bool:
    """Return whether the row was in force at every time that the diff's exports could show."""
    writes = until_annulled(evidence, row.writes)
    start = run.read_from - evidence.gis.assumptions.export_lag_seconds
    first = next((each for each in reversed(writes) if each.at <= start), None)
    if first is None or is_hidden_by_staff(evidence, row, run.ended_at):
        return False
    states = [first, *(each for each in writes if first.at <= each.at <= run.ended_at)]
    return not any(is_ended(each.data) or is_draft(each.data) for each in states)
