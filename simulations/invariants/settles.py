"""Checks that once faults stop, every item settles or shows a true reason why it has not."""

from gisrelay.application.queries.reports import Outcome
from gisrelay.application.unit_of_work import read_unit
from gisrelay.simulations.invariants.invariant import Invariant
from gisrelay.simulations.invariants.unsettled_reasons import (
    awaited_by,
    explains_doubt,
    explains_wait,
)
from gisrelay.simulations.trials.evidence import Evidence


class Settles(Invariant):
    """Checks the reason of each unsettled record against the ledger and the fake GIS.

    An item that waits behind an unsettled item has that item's reason. Records that wait for one
    another in a circle have none, although each reason is true.
    """

    name = "settles"

    def at_rest(self, evidence: Evidence) -> None:
        unsettled = [each for each in self.box.relay.results() if each.basis is None]
        self._check_for_circles(unsettled)
        with read_unit(self.box.relay.ports) as uow:
            for outcome in unsettled:
                name = (outcome.org, outcome.key)
                stream = uow.tx.records.find(outcome.org, outcome.operation, outcome.key)
                item = uow.record(str(stream)).shown
                if outcome.reason and explains_wait(evidence, name, item.number, outcome.reason):
                    continue
                if outcome.status != "unknown" or not outcome.reason:
                    self.violated(f"it is still {outcome.status} ({outcome.reason})", name)
                elif not (evidence.is_forced(name) or explains_doubt(evidence, name, item)):
                    self.violated(f"the truth does not bear out: {outcome.reason}", name)

    def _check_for_circles(self, unsettled: list[Outcome]) -> None:
        waits = {(each.org, each.key): awaited_by(each.reason or "") for each in unsettled}
        for org, key in waits:
            awaited: str | None = key
            for _ in waits:
                if (awaited := waits.get((org, str(awaited)))) == key:
                    self.violated("it waits for a record that waits for it", (org, key))
                    break
