"""Checks that the relay's code never raises, whatever GIS, the network or the database does."""

import re

from gisrelay.actors.actor_messages import Failed
from gisrelay.domain.errors import StorageError
from gisrelay.simulations.invariants.invariant import Invariant
from gisrelay.simulations.trials.evidence import Evidence
from gisrelay.simulations.virtual.worker import VirtualWorker

_SET_BACK = re.compile(r"(\S+) failed with (\w+), and")


class NoCrashes(Invariant):
    """Finds bugs that the relay survives by trying the job again, or by parking it."""

    name = "no-crashes"

    def failed(self, _: VirtualWorker, failed: Failed) -> None:
        if not isinstance(failed.error, StorageError):
            self.violated(f"a unit of work raised {failed.error!r}", message=failed.subject)

    def at_end(self, evidence: Evidence) -> None:
        # An exception in the supervisor reaches no watcher, and shows only in a log line.
        for found in filter(None, map(_SET_BACK.match, evidence.ledger.log_lines)):
            subject, error = found.groups()
            if error != StorageError.__name__:
                self.violated(f"a job was set back for {error}", evidence.names.get(subject))
