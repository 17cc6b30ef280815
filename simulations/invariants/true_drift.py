"""Checks that only another writer's change ever shows as drift, or fails a control check."""

from collections.abc import Iterator, Mapping, Sequence

from gisrelay.application.unit_of_work import read_unit
from gisrelay.domain.matching.differences import Difference
from gisrelay.domain.organisation import Cause, Paused
from gisrelay.domain.record.events import Basis, Drifted, Reconciled, Settled, Status
from gisrelay.simulations.invariants.invariant import Invariant
from gisrelay.simulations.trials.changes import CLOSED, Change, RowStory, field_name
from gisrelay.simulations.trials.content import normalised
from gisrelay.simulations.trials.evidence import Evidence
from gisrelay.simulations.trials.ledger import Name
from gisrelay.simulations.trials.milestones import Excuse, Milestone

_IDENTIFYING = ("Surname", "FirstName", "FIASHouseGuid", "PremisesGUID")


class TrueDrift(Invariant):
    """Looks, for each field of each `Drifted` event, for the write that put that value in GIS.

    The export must have been able to show that write, and the accepted item must not have come
    after it. A write of ours counts only if a restore lost it, or an operator overruled the relay.
    """

    name = "true-drift"

    def at_end(self, evidence: Evidence) -> None:
        accepted: dict[str, int] = {}
        for recorded in evidence.log:
            stream, event = recorded.originator_id, recorded.event
            if isinstance(event, Settled) and event.status is Status.ACCEPTED:
                accepted[stream] = event.item
            elif isinstance(event, Drifted) and stream not in evidence.ledger.erased:
                if evidence.names[stream][1].startswith("match"):  # `match-drift` judges it
                    continue
                with read_unit(self.box.relay.ports) as uow:
                    found = uow.vault.drift(event.drift)
                self._check_drift(evidence, evidence.names[stream], event, found)
            elif isinstance(event, Reconciled):
                evidence.ledger.reached.add(Milestone.RECONCILED)
            elif isinstance(event, Paused) and event.cause is Cause.CONTROL_CHECK:
                name = evidence.names[str(event.record)]
                self._check_pause(evidence, name, accepted[str(event.record)], str(event.message))

    def _check_drift(
        self, evidence: Evidence, name: Name, event: Drifted, found: Sequence[Difference]
    ) -> None:
        if found and all(_is_a_forgotten_bill_id(evidence, name, event.item, d) for d in found):
            evidence.ledger.reached.add(Excuse.LOST_DRIFT)
            return
        for changed in _others_changes(evidence, name, event.item, event.message):
            if all(_explains(changed, each) for each in found):
                for each in found:
                    _note_excuse(evidence, changed.get(field_name(each.field)))
                return
        if _rests_on_a_false_word(evidence, name, event.item, event.message):
            evidence.ledger.reached.add(Excuse.OVERRULED_DRIFT)
            return
        told = ", ".join(f"{each.field} {each.gis}" for each in found)
        self.violated(f"item {event.item} drifted to {told}, which nobody else wrote", name)

    def _check_pause(self, evidence: Evidence, name: Name, item: int, export: str) -> None:
        states = _others_changes(evidence, name, item, export)
        if any(each.is_compared for changed in states for each in changed.values()):
            evidence.ledger.reached.add(Milestone.CONTROL_CHECK_FAILED)
        elif _rests_on_a_false_word(evidence, name, item, export):
            evidence.ledger.reached.add(Excuse.OVERRULED_DRIFT)
        else:
            self.violated(f"item {item} failed the control check, though nobody changed it", name)


def _others_changes(
    evidence: Evidence, name: Name, item: int, export: str
) -> Iterator[dict[str, Change]]:
    """Yield the changes that others had made, in each state of the row that the export may show."""
    asked_at, answered_at = evidence.spans[export]
    start = asked_at - evidence.gis.assumptions.export_lag_seconds
    for changed in RowStory(evidence, name, item).changes_between(start, answered_at):
        yield {at: each for at, each in changed.items() if _is_anothers(evidence, item, each)}


def _is_anothers(evidence: Evidence, item: int, change: Change) -> bool:
    """Return whether someone else made a change, or we did by a lost or overruled send."""
    send = evidence.send_of(change.author)
    if send is None or send.loss:
        return True
    return send.item != item and (send.name, send.item) in evidence.ledger.overruled


def _explains(changed: Mapping[str, Change], difference: Difference) -> bool:
    """Return whether others' changes bear out one field of a drift, with its value."""
    if CLOSED in changed and difference.field != CLOSED:
        return True  # the row that took the ended one's place is being compared
    change = changed.get(field_name(difference.field))
    if change is None or change.values != {normalised(each) for each in [difference.gis] if each}:
        return False
    # Another payer or place is replaced whole, so its other fields differ too.
    return change.is_compared or any(
        changed[at].is_compared for at in _IDENTIFYING if at in changed
    )


def _is_a_forgotten_bill_id(
    evidence: Evidence, name: Name, item: int, difference: Difference
) -> bool:
    """Return whether a lost send made the payment under another id of the bill that it names.

    After a restore the reference is followed anew, and a correction may have renewed the bill's id.
    `RowStory` does not see this, since it compares no ids of parents.
    """
    if difference.field != "bill":
        return False
    if difference.gis not in {each.guid for each in evidence.history_of(str(difference.ours))}:
        return False
    row = evidence.ledger.heard[name, item].gis_id
    return any(
        send.loss and write.guid == row and write.data.get("PaymentDocumentID") == difference.gis
        for send, write in evidence.writes[name]
    )


def _note_excuse(evidence: Evidence, change: Change | None) -> None:
    if change and (send := evidence.send_of(change.author)):
        evidence.ledger.reached.add(Excuse.LOST_DRIFT if send.loss else Excuse.OVERRULED_DRIFT)


def _rests_on_a_false_word(evidence: Evidence, name: Name, item: int, export: str) -> bool:
    """Return whether an operator declared the item accepted, and the export could not show it."""
    if evidence.ledger.heard[name, item].basis is not Basis.OPERATOR:
        return False
    applied = (write.at for send, write in evidence.writes[name] if send.item == item)
    shown_to = evidence.spans[export][0] - evidence.gis.assumptions.export_lag_seconds
    return all(at > max(shown_to, evidence.ledger.resolved_at[name, item]) for at in applied)
