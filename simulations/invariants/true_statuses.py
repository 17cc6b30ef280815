"""Accepted means GIS held that content. Any other final status means it was never applied."""

from gisrelay.domain.record.events import Basis, Status
from gisrelay.reports import Outcome
from gisrelay.simulations.invariants.invariant import Invariant
from gisrelay.simulations.trials.evidence import Evidence, Name, same


class TrueStatuses(Invariant):
    """Judges what the host was told. An operator's word is exempt, but not a cancellation."""

    name = "true-statuses"

    def at_end(self, evidence: Evidence) -> None:
        for (name, item), outcome in evidence.ledger.heard.items():
            if outcome.basis is Basis.OPERATOR and outcome.status is not Status.CANCELLED:
                continue
            applied = any(each == item for each, _ in evidence.writes[name])
            if outcome.status is not Status.ACCEPTED and applied:
                self.violated(f"item {item} is {outcome.status}, but GIS applied it", name)
            elif outcome.status is Status.ACCEPTED and not _was_held(evidence, name, outcome):
                self.violated(f"item {item} is accepted, but GIS did not hold it", name)


def _was_held(evidence: Evidence, name: Name, outcome: Outcome) -> bool:
    """Whether the account had that content at any time since the item was submitted."""
    submitted = evidence.ledger.items[name, outcome.item]
    account = evidence.gis.register.accounts.get(outcome.gis_id or "")
    if account is None:
        return False
    # Staff's edits of a forced record may not show in an export yet.
    since = 0 if evidence.is_forced(name) else submitted.at
    earlier = [write for write in account.writes if write.at < since]
    held = account.writes[max(len(earlier) - 1, 0) :]
    # What a newer item of the same record wrote is no proof of this one.
    newer = [write for item, write in evidence.writes[name] if item > outcome.item]
    return any(same(write.data, submitted.data) for write in held if write not in newer)
