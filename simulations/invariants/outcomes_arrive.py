"""Every outcome reaches the host at least once, or is visibly parked."""

from gisrelay.domain.record.events import Settled
from gisrelay.simulations.invariants.invariant import Invariant
from gisrelay.simulations.trials.evidence import Evidence


class OutcomesArrive(Invariant):
    """The trial's host follows the feed of outcomes by its cursor."""

    name = "outcomes-arrive"

    def at_rest(self, evidence: Evidence) -> None:
        for recorded, settled in evidence.events(Settled):
            name = evidence.names[recorded.originator_id]
            heard = evidence.ledger.heard.get((name, settled.item))
            if heard is None or (heard.status, heard.gis_id) != (settled.status, settled.gis_id):
                self.violated(
                    f"the host never heard that item {settled.item} is {settled.status}", name
                )
