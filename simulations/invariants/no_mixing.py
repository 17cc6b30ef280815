"""Checks that nothing mixes organisations, and that a GIS row belongs to one record."""

from math import inf

from gisrelay.domain.record.events import Basis, Status
from gisrelay.simulations.invariants.invariant import Invariant
from gisrelay.simulations.trials.evidence import Evidence
from gisrelay.simulations.trials.ledger import Name


class NoMixing(Invariant):
    """Checks the organisation of each request, and the owner of each accepted row.

    A reading has no GIS id, and so no row to share. An erased record gives its row up.
    """

    name = "no-mixing"

    def at_end(self, evidence: Evidence) -> None:
        for request, _, (name, _) in evidence.sent:
            if name[0] != request.org:
                self.violated(f"it was sent in the name of {request.org}", name)

        for stranger in map(evidence.gis.register.named.__getitem__, evidence.ledger.strangers):
            for name in sorted(evidence.writers(stranger)):
                self.violated(f"it overwrote another {stranger.kind} that only looks like it", name)

        owners: dict[str | None, Name] = {}
        for (name, item), outcome in evidence.ledger.heard.items():
            if outcome.status is not Status.ACCEPTED or outcome.basis is Basis.OPERATOR:
                continue
            if outcome.gis_id is None:
                continue
            thing = evidence.gis.register.named.get(outcome.gis_id)
            if thing and thing.org != name[0]:
                self.violated(f"it has the id of a row of {thing.org}", name)
            owner = owners.setdefault(outcome.gis_id, name)
            if evidence.ledger.erased_at.get(owner, inf) <= evidence.ledger.items[name, item].at:
                owners[outcome.gis_id] = name
            elif owner != name and not evidence.is_forced(name):
                self.violated(f"it shares its row with {owner[1]}", name)
