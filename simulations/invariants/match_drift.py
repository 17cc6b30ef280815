"""Does for matches what `true-drift` and `drift-shows` do for records with a single row."""

from collections.abc import Iterable, Sequence
from decimal import Decimal

from gisrelay.application.comparing.diff import DiffState
from gisrelay.application.unit_of_work import read_unit
from gisrelay.domain.matching.differences import Difference
from gisrelay.domain.record.events import Drifted
from gisrelay.simulations.invariants.invariant import Invariant
from gisrelay.simulations.matches import MATCHES
from gisrelay.simulations.trials import changes, matched
from gisrelay.simulations.trials.evidence import Evidence
from gisrelay.simulations.trials.ledger import Name
from gisrelay.simulations.trials.matched import Matched, pair_of
from gisrelay.simulations.trials.milestones import Milestone


class MatchDrift(Invariant):
    """Compares the sum that GIS has matched of each pair with the final `diff`, and with drift.

    A match that gives no sum differs only if it is gone.
    """

    name = "match-drift"

    def at_rest(self, evidence: Evidence) -> None:
        ledger, states = evidence.ledger, list(matched.states(evidence.gis.register))
        for name, item in changes.accepted_items(ledger).items():
            outcome = ledger.heard[name, item]
            is_current = item == max(ledger.versions(name)) and changes.is_settled(ledger, name)
            if outcome.operation == MATCHES and is_current and states:
                self._check_diff(evidence, name, item, states[-1].total(*pair_of(outcome)))

    def at_end(self, evidence: Evidence) -> None:
        states = list(matched.states(evidence.gis.register))
        for recorded, event in evidence.events(Drifted):
            name = evidence.names[recorded.originator_id]
            outcome = evidence.ledger.heard[name, event.item]
            if outcome.operation != MATCHES or name in evidence.ledger.erased_at:
                continue
            with read_unit(self.box.relay.ports) as uow:
                told = _sums(uow.vault.drift(event.drift))
            shown = _shown_by(evidence, states, event.message)
            if told.isdisjoint(each.total(*pair_of(outcome)) for each in shown):
                self.violated(f"item {event.item} drifted to a sum that GIS did not have", name)

    def _check_diff(self, evidence: Evidence, name: Name, item: int, held: Decimal) -> None:
        data = evidence.ledger.items[name, item].data
        runs = [n.found for n in evidence.ledger.diffs if n.is_final and n.org == name[0]]
        line = next((n for run in runs for n in run.lines if n.key == name[1]), None)
        if "Cancel" in data:
            is_changed = bool(held)
        else:
            is_changed = held != 100 * Decimal(data["amount"]) if "amount" in data else not held
        if line is None:
            is_named = any(gap.key == name[1] for run in runs for gap in run.gaps)
            if not (is_named and changes.lacks_a_parent(evidence.ledger, name)):
                self.violated("the final diff has no line for it", name)
        elif is_changed and line.state is DiffState.SAME:
            self.violated(f"GIS has matched {held} kopecks, but diff says same", name)
        elif not is_changed and line.state is not DiffState.SAME:
            self.violated(f"GIS holds it as accepted, but diff says {line.state}", name)
        elif is_changed and held and "amount" in data:
            (outcome,) = self.box.relay.results(name[1], org=name[0])
            evidence.ledger.reached.add(Milestone.DRIFT_OF_A_MATCH)
            if not _sums(line.fields) == _sums(outcome.drift) == {held}:
                self.violated(f"GIS has matched {held} kopecks, which does not show", name)


def _sums(found: Iterable[Difference]) -> set[Decimal]:
    """Return the kopecks that GIS is said to have matched."""
    return {100 * Decimal(each.gis or 0) for each in found if each.field == "amount"}


def _shown_by(evidence: Evidence, states: Sequence[Matched], export: str) -> Sequence[Matched]:
    """Return the states that an export could show."""
    asked_at, answered_at = evidence.spans[export]
    start = asked_at - evidence.gis.assumptions.export_lag_seconds
    first = max(sum(each.last.at < start for each in states) - 1, 0)
    return [each for each in states[first:] if each.last.at <= answered_at]
