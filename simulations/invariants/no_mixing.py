"""Nothing mixes organisations, and a GIS row belongs to one record."""

from gisrelay.domain.record.events import Basis, Status
from gisrelay.simulations.invariants.invariant import Invariant
from gisrelay.simulations.trials.evidence import Evidence, Name


class NoMixing(Invariant):
    """Accounts have no parents in gisrelay, so no order between records is checked."""

    name = "no-mixing"

    def at_end(self, evidence: Evidence) -> None:
        for request in evidence.gis.sends():
            for item in request.items:
                name, _ = evidence.carried[item.findtext("{*}TransportGUID")]
                if name[0] != request.org:
                    self.violated(f"it was sent in the name of {request.org}", name)

        owners: dict[str | None, Name] = {}
        for (name, _), outcome in evidence.ledger.heard.items():
            if outcome.status is not Status.ACCEPTED or outcome.basis is Basis.OPERATOR:
                continue
            account = evidence.gis.register.accounts.get(outcome.gis_id or "")
            if account and account.org != name[0]:
                self.violated(f"it has the id of an account of {account.org}", name)
            if owners.setdefault(outcome.gis_id, name) != name and not evidence.is_forced(name):
                self.violated(f"it shares its account with {owners[outcome.gis_id][1]}", name)
