"""Checks that every send has a committed `Sent`, and that every stream follows its transitions."""

from collections import Counter

from gisrelay.adapters.store.transaction import SqlTransaction
from gisrelay.application.ports.gateway import Call
from gisrelay.audit.flaws import Flaw
from gisrelay.audit.streams import replay
from gisrelay.domain.message.events import Completed, Sent, StateChecked
from gisrelay.simulations.fake_gis import files
from gisrelay.simulations.fake_gis.requests import POLL
from gisrelay.simulations.invariants.invariant import Invariant
from gisrelay.simulations.sandbox import Sandbox
from gisrelay.simulations.trials.evidence import Evidence
from gisrelay.simulations.virtual.worker import VirtualWorker


class LegalHistory(Invariant):
    """Compares the calls that workers really made with what the log says of them."""

    name = "legal-history"

    def __init__(self, box: Sandbox) -> None:
        super().__init__(box)
        self._sends: Counter[str] = Counter()
        self._polls: Counter[str] = Counter()

    def called(self, _: VirtualWorker, message: str, call: Call) -> None:
        self._polls[message] += call.action.endswith(POLL)
        # Like a poll, an upload may be repeated freely.
        if call.action.endswith(POLL) or call.path.startswith(files.BASE_PATH):
            return
        self._sends[message] += 1
        with self.box.store.read() as tx:
            committed = _committed(tx, message)
        if self._sends[message] > committed or message.encode() not in call.body:
            self.violated("a request left without a committed Sent of its own", message=message)

    def restored(self) -> None:
        with self.box.store.read() as tx:
            self._sends &= Counter({each: _committed(tx, each) for each in self._sends})

    def at_end(self, evidence: Evidence) -> None:
        answered = Counter(
            each.originator_id
            for each in evidence.log
            if isinstance(each.event, StateChecked)
            or (isinstance(each.event, Completed) and each.event.poll)
        )
        for message in answered - self._polls:
            self.violated("the log has the answer to a poll that was never made", message=message)

        with self.box.store.read() as tx:
            for stream in evidence.streams:
                if isinstance(flaw := replay(stream, tx.raw_rows.stream(stream)), Flaw):
                    self.violated(str(flaw), evidence.names.get(stream))


def _committed(tx: SqlTransaction, message: str) -> int:
    """Count a message's committed `Sent` events."""
    return sum(isinstance(each.event, Sent) for each in tx.log.read(message))
