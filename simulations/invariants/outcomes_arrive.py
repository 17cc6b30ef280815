"""Every outcome reaches the host at least once and in its record's order, or is parked."""

from gisrelay.application.queries.reports import Outcome
from gisrelay.domain.record.events import Settled
from gisrelay.simulations.invariants.invariant import Invariant
from gisrelay.simulations.trials.evidence import Evidence
from gisrelay.simulations.trials.ledger import Name


class OutcomesArrive(Invariant):
    """The trial's host follows the feed of outcomes by its cursor, and may have a handler too."""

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
        firsts = list(dict.fromkeys(handled))  # so a repeat that differs counts as one too many
        parked = {each.subject.rpartition(":")[2] for each in self.box.relay.summary().parked}
        for name, outcomes in due.items():
            got = [each for each in firsts if (each.org, each.key) == name]
            rest = outcomes[len(got) :]
            # One that it took just before a crash is offered again, and may be parked then.
            holding = {str(each.cursor) for each in outcomes[: len(got) + 1]}
            if got != outcomes[: len(got)]:
                order = [each.item for each in got]
                self.violated(f"the handler got the items {order}, unlike the feed", name)
            elif (
                rest and parked.isdisjoint(holding) and name not in evidence.ledger.erased.values()
            ):
                self.violated(f"the handler never got item {rest[0].item}, nor is it parked", name)
