"""Backs a trial's database up, and restores it the way the manual tells an operator to."""

from dataclasses import replace

from gisrelay.domain.message.events import Sent
from gisrelay.domain.organisation import Cause
from gisrelay.domain.record.events import Status
from gisrelay.simulations.sandbox import Sandbox
from gisrelay.simulations.trials.evidence import Evidence
from gisrelay.simulations.trials.ledger import Ledger, Loss, Send
from gisrelay.simulations.trials.milestones import Milestone
from gisrelay.simulations.trials.steps import CANARY, Restore

_FIRST_LOOK_SECONDS = 60
_MAX_LOST_ITEMS = 1024


class Backup:
    """A copy of the database, together with the ledger as it was at that moment."""

    def __init__(self, box: Sandbox, ledger: Ledger) -> None:
        self._box = box
        self._ledger = ledger
        self._database = box.back_up()
        self._notes = ledger.copy()
        evidence = Evidence(box, ledger)
        self._guids = set(evidence.sends)
        self._is_unused = not any(evidence.events(Sent))

    def restore(self, step: Restore, before: Evidence) -> None:
        """Restore the copy, and note in the ledger which sends of `before` the log has now lost."""
        ledger, loss = self._ledger, Loss(self._box.now, step.marks, self._is_unused)
        self._box.restore(self._database, marks=step.marks)
        cancelled = {at for at, each in ledger.heard.items() if each.status is Status.CANCELLED}
        ledger.cancelled_since_backup = (
            cancelled & self._notes.items.keys() if step.marks else set()
        )
        ledger.forgotten_ids |= _ids(ledger) - _ids(self._notes)
        ledger.go_back_to(self._notes)
        ledger.restored = ledger.items.keys() - ledger.heard.keys()
        ledger.lost_the_marks |= not step.marks
        forgotten = {guid: send for guid, send in before.sends.items() if guid not in self._guids}
        if forgotten:
            ledger.reached.add(Milestone.RESTORED if step.marks else Milestone.RESTORED_BLIND)
        for guid, send in forgotten.items():
            ledger.lost[guid] = replace(send, item=self._rank(send), loss=send.loss or loss)

    def _rank(self, send: Send) -> float:
        """Return a fractional item number that keeps a lost send in order.

        It lies between the backup's last item and the next number, which the relay will reuse.
        """
        kept = max(self._notes.versions(send.name), default=0)
        return min(send.item, kept + (send.item - kept) / _MAX_LOST_ITEMS)


def _ids(ledger: Ledger) -> set[str]:
    return {each.gis_id for each in ledger.heard.values() if each.gis_id}


def resume(box: Sandbox) -> None:
    """Give the workers time to notice a restore, then end the pause that follows, if any."""
    box.advance(_FIRST_LOOK_SECONDS)
    box.relay.operator(CANARY, CANARY).resume()


def release_lost_imports(box: Sandbox) -> None:
    """Let GIS finish the imports that a restore forgot, and end the pauses that wait for them."""
    for paused in box.relay.summary().paused:
        if paused.cause == Cause.LOST_IMPORT:
            box.gis.release(paused.operation)
            where = {"org": paused.org, "house": paused.house, "operation": paused.operation}
            box.relay.operator(CANARY, CANARY).resume(**where)
