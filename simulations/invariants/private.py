"""The chain verifies, and personal data is in no event or log line."""

import hashlib
import json

from gisrelay.simulations.invariants.invariant import Invariant
from gisrelay.simulations.trials.evidence import Evidence
from gisrelay.simulations.trials.steps import CANARY


class ChainedAndPrivate(Invariant):
    """Follows the chain by the documented format, with none of the store's code."""

    name = "chained-and-private"

    def at_end(self, evidence: Evidence) -> None:
        heads: dict[str, str] = {}
        with self.box.store.read() as tx:
            rows = tx.sql.execute("SELECT * FROM stored_events ORDER BY rowid")
            for stream, version, topic, state in rows:
                name = evidence.names.get(stream)
                if json.loads(state)["previous"] != heads.get(stream, ""):
                    self.violated(f"the chain of {stream} breaks before event {version}", name)
                if CANARY.encode() in state.upper():
                    self.violated(f"{topic} holds personal data", name)
                place = f"{stream}\n{version}\n{topic}\n".encode()
                heads[stream] = hashlib.sha256(place + state).hexdigest()

        for line in evidence.ledger.log_lines:
            if CANARY in line.upper():
                self.violated(f"a log line holds personal data: {line}")
