"""Checks that every outcome reaches the host at least once and in order, or else is parked."""

from gisrelay.application.queries.reports import Outcome
from gisrelay.domain.cursors import position_of
from gisrelay.domain.record.events import Settled
from gisrelay.simulations.invariants.invariant import Invariant
from gisrelay.simulations.trials.evidence import Evidence
from gisrelay.simulations.trials.ledger import Name


class OutcomesArrive(Invariant):
    """Compares the log's outcomes with those that the host's feed and handler delivered."""

    name = "outcomes-arrive"

    def at_rest(self, evidence: Evidence) -> None:
        for recorded, settled in evidence.events(Settled):
            name = evidence.names[recorded.originator_id]
            heard = evidence.ledger.heard.get((name, settled.item))
            if heard is None or (heard.status, heard.gis_id) != (settled.status, settled.gis_id):
                self.violated(
                    f"the host never heard that item {settled.item} is {settled.status}", name
                )
        if evidence.ledger.handled is not None:
            self._check_handler(evidence, evidence.ledger.handled)

    def _check_handler(self, evidence: Evidence, handled: list[Outcome]) -> None:
        due: dict[Name, list[Outcome]] = {}
        for (name, _), outcome in evidence.ledger.heard.items():
            due.setdefault(name, []).append(outcome)
        firsts = list(dict.fromkeys(handled))  # a repeat that differs stays, and fails the check
        parked = {each.subject.rpartition(":")[2] for each in self.box.relay.summary().parked}
        for name, outcomes in due.items():
            got = [each for each in firsts if (each.org, each.key) == name]
            rest = outcomes[len(got) :]
            # An outcome handled just before a crash is offered again, and may be parked then.
            holding = {str(position_of(each.cursor or 0)) for each in outcomes[: len(got) + 1]}
            if got != outcomes[: len(got)]:
                order = [each.item for each in got]
                self.violated(f"the handler got the items {order}, unlike the feed", name)
            elif (
                rest and parked.isdisjoint(holding) and name not in evidence.ledger.erased.values()
            ):
                self.violated(f"the handler never got item {rest[0].item}, nor is it parked", name)
