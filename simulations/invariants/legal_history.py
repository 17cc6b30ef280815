"""Every request has a committed `Sent`, and every history is a legal path through the tables."""

from collections import Counter

from gisrelay.actors.mail import Failed
from gisrelay.actors.ports.gateway import Call
from gisrelay.audit.flaws import Flaw
from gisrelay.audit.streams import replay
from gisrelay.domain.errors import StorageError
from gisrelay.domain.message.events import Sent
from gisrelay.simulations.fake_gis import files
from gisrelay.simulations.fake_gis.requests import POLL
from gisrelay.simulations.invariants.invariant import Invariant
from gisrelay.simulations.sandbox import Sandbox
from gisrelay.simulations.trials.evidence import Evidence
from gisrelay.simulations.virtual.worker import VirtualWorker


class LegalHistory(Invariant):
    """A turn that raises has tried to leave the tables, or has some other bug."""

    name = "legal-history"

    def __init__(self, box: Sandbox) -> None:
        super().__init__(box)
        self._sends: Counter[str] = Counter()

    def called(self, _: VirtualWorker, message: str, call: Call) -> None:
        # Like a poll, an upload may be repeated freely.
        if call.action.endswith(POLL) or call.path.startswith(files.BASE_PATH):
            return
        self._sends[message] += 1
        with self.box.store.read() as tx:
            committed = sum(isinstance(each.event, Sent) for each in tx.log.read(message))
        if self._sends[message] > committed or message.encode() not in call.body:
            self.violated("a request left without a committed Sent of its own", message=message)

    def failed(self, _: VirtualWorker, failed: Failed) -> None:
        if not isinstance(failed.error, StorageError):
            self.violated(f"a turn raised {failed.error!r}", message=failed.message)

    def at_end(self, evidence: Evidence) -> None:
        with self.box.store.read() as tx:
            for stream in evidence.streams:
                if isinstance(flaw := replay(stream, tx.archive.stream(stream)), Flaw):
                    self.violated(str(flaw), evidence.names.get(stream))
