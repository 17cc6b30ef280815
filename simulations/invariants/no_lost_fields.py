"""Checks that GIS loses no field that gisrelay never sent and was not told to clear."""

from gisrelay.simulations.fake_gis.kinds.supply_contracts import TERMS
from gisrelay.simulations.fake_gis.register import Kind, Write
from gisrelay.simulations.invariants.invariant import Invariant
from gisrelay.simulations.supply import CONTRACTS
from gisrelay.simulations.trials import fields
from gisrelay.simulations.trials.content import held_after
from gisrelay.simulations.trials.evidence import Evidence
from gisrelay.simulations.trials.fields import Fields
from gisrelay.simulations.trials.ledger import Send
from gisrelay.simulations.trials.milestones import Excuse, Milestone

_UPDATED = (
    Kind.HOUSE,
    Kind.PREMISES,
    Kind.ACCOUNT,
    Kind.METER,
    Kind.BILL,
    Kind.SERVICE,
    Kind.SUPPLY_CONTRACT,
    Kind.SUPPLY_ADDRESS,
)
_NEVER_GIVEN = {"Pair.EndSupplyDate"}
# GIS sets these itself, from the request around the item.
_GIS_OWN = (
    "MeteringDeviceVersionGUID",
    "ContractGUID",
    "VersionNumber",
    "VersionStatus",
    "Deleted",
    "Pair.TransportGUID",
    f"{TERMS}.ContractSubject.TransportGUID",
    "Year",
    "Month",
    "PaymentInformation",
    "PaymentInformationGuid",
)


class NoLostFields(Invariant):
    """Compares each row before and after each of our writes, for the values that others put there.

    GIS has no compare-and-set, so a value typed after all that the snapshot could show is excused.
    """

    name = "no-lost-fields"

    def at_end(self, evidence: Evidence) -> None:
        for history in (each for kind in _UPDATED for each in evidence.row_histories(kind)):
            if len(history) > 1:
                self._follow(evidence, history)

    def _follow(self, evidence: Evidence, history: list[Write]) -> None:
        """Go through one row's writes, tracking others' values, and judge each write of ours."""
        before: Fields = {}
        typed: dict[str, Write] = {}  # the write that set each field which others typed
        for write in history:
            after, send = fields.values(held_after(write)), evidence.send_of(write)
            if send and write.kind is Kind.SUPPLY_ADDRESS and send.submitted.operation == CONTRACTS:
                self._judge_carrying(evidence, send, history[: history.index(write) + 1])
            elif send and "DeleteObject" not in send.submitted.data:
                self._judge(evidence, send, before, after, typed)
            elif not send:
                new = (path for path in after if after[path] != before.get(path))
                typed |= {path: write for path in new if not fields.lies_in(path, _GIS_OWN)}
            typed = {
                path: origin
                for path, origin in typed.items()
                if path in after and (origin is write or after[path] == before[path])
            }
            before = after

    def _judge_carrying(self, evidence: Evidence, send: Send, history: list[Write]) -> None:
        """Check that a contract's import left as it was an address that it does not name.

        Nothing is excused, since GIS refuses an update that names an old version of the contract.
        """
        *earlier, write = history
        if not earlier:
            return
        before, after = (fields.values(each.data) for each in (earlier[-1], write))
        named = fields.values(send.submitted.data)[f"{TERMS}.ObjectAddress.ApartmentNumber"]
        if before["ApartmentNumber"] <= named:
            before = {path: before[path] for path in before.keys() & _NEVER_GIVEN}
        else:
            evidence.ledger.reached.add(Milestone.ADDRESS_CARRIED)
        lost = [path for path in before if before[path] != after.get(path) and path not in _GIS_OWN]
        if lost and send.name not in evidence.ledger.overwritten:
            self.violated(f"item {send.item} lost {min(lost)} of an address", send.name)

    def _judge(
        self, evidence: Evidence, send: Send, before: Fields, after: Fields, typed: dict[str, Write]
    ) -> None:
        """Check what one send did to the values that others had `typed` into the row."""
        given, reached = fields.values(send.submitted.data).keys(), evidence.ledger.reached
        dropped = _sent_before(evidence, send) - given
        swapped = fields.things_named_by(p for p in given if before.get(p) != after.get(p))
        if dropped & (before.keys() - after.keys()):
            reached.add(Milestone.DROPPED)
        for path in sorted(typed.keys() - given - dropped):
            if before[path] == after.get(path):
                reached.add(Milestone.KEPT)
                if fields.lies_in(path, swapped):
                    self.violated(f"item {send.item} kept {path}, which was another's", send.name)
            elif fields.lies_in(path, fields.cleared(send.submitted.data)):
                reached.add(Milestone.CLEARED)
            elif fields.lies_in(path, swapped | fields.things_named_by(dropped - after.keys())):
                reached.add(Milestone.REPLACED)
            elif typed[path].at > send.seen_at:
                reached.add(Excuse.LATE_EDIT)
            elif send.name not in evidence.ledger.overwritten:
                self.violated(f"item {send.item} lost {path}, which others had typed", send.name)


def _sent_before(evidence: Evidence, send: Send) -> set[str]:
    """Return the fields that GIS took from the record's earlier items."""
    earlier = (each for each, _ in evidence.writes[send.name] if each.item < send.item)
    return {path for each in earlier for path in fields.values(each.submitted.data)}
