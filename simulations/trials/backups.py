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
    """A copy of the database, with the host's notes as they stood at that moment."""

    def __init__(self, box: Sandbox, ledger: Ledger) -> None:
        self._box = box
        self._ledger = ledger
        self._database = box.back_up()
        self._notes = ledger.copy()
        evidence = Evidence(box, ledger)
        self._guids = set(evidence.sends)
        self._is_unused = not any(evidence.events(Sent))

    def restore(self, step: Restore, before: Evidence) -> None:
        """Go back to the copy, and note which sends of `before` the log thereby forgets."""
        ledger, loss = self._ledger, Loss(self._box.now, step.marks, self._is_unused)
        self._box.restore(self._database, marks=step.marks)
        cancelled = {at for at, each in ledger.heard.items() if each.status is Status.CANCELLED}
        ledger.called_off = cancelled & self._notes.items.keys() if step.marks else set()
        ledger.go_back_to(self._notes)
        ledger.restored = ledger.items.keys() - ledger.heard.keys()
        forgotten = {guid: send for guid, send in before.sends.items() if guid not in self._guids}
        if forgotten:
            ledger.reached.add(Milestone.RESTORED if step.marks else Milestone.RESTORED_BLIND)
        for guid, send in forgotten.items():
            ledger.lost[guid] = replace(send, item=self._rank(send), loss=send.loss or loss)

    def _rank(self, send: Send) -> float:
        """Return a number between the backup's last item and the next, which is given out anew."""
        kept = max(self._notes.versions(send.name), default=0)
        return min(send.item, kept + (send.item - kept) / _MAX_LOST_ITEMS)


def resume(box: Sandbox) -> None:
    """Let the workers notice a restore, if they can, and end the pause that follows."""
    box.advance(_FIRST_LOOK_SECONDS)
    box.relay.operator(CANARY, CANARY).resume()


def release_lost_imports(box: Sandbox) -> None:
    """Let every forgotten import finish, then end the pauses that wait for that."""
    for paused in box.relay.summary().paused:
        if paused.cause == Cause.LOST_IMPORT:
            box.gis.release(paused.operation)
            where = {"org": paused.org, "house": paused.house, "operation": paused.operation}
            box.relay.operator(CANARY, CANARY).resume(**where)
