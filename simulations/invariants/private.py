"""Checks that the log verifies, and that personal data is in no event, log line or erased row."""

import hashlib
import json
import re

from gisrelay.simulations.invariants.invariant import Invariant
from gisrelay.simulations.month import ACCOUNTS
from gisrelay.simulations.trials.evidence import Evidence
from gisrelay.simulations.trials.ledger import Name
from gisrelay.simulations.trials.steps import CANARY
from gisrelay.simulations.virtual.chance import Mishap


class ChainedAndPrivate(Invariant):
    """Verifies the hash chain, and searches the log, log lines and vault for personal data.

    It follows the chain by the documented format, with none of the store's code.
    """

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

        for flaw in self.box.relay.audit.verify().flaws:
            self.violated(f"the log does not verify: {flaw}")
        for stream, name in evidence.ledger.erased.items():
            if evidence.ledger.items[name, 1].operation == ACCOUNTS:
                self._check_erased_account(evidence, stream, name)
            else:
                self._check_erased_child(evidence, name)
        for line in evidence.ledger.log_lines:
            if CANARY in line.upper():
                self.violated(f"a log line holds personal data: {line}")

    def _check_erased_account(self, evidence: Evidence, erased: str, name: Name) -> None:
        """Search the vault for the number and the GIS id of an erased account."""
        org, number = name[0], name[1].removesuffix("-next")
        # A predecessor or a successor rightly keeps the same number in the vault.
        namesakes = ((org, number), (org, f"{number}-next"))
        if sum(each in namesakes for each in evidence.names.values()) > 1:
            return
        own = _streams_of(evidence, org)
        # Staff may have typed in a second account with that number, which is not ours to erase.
        # And a repeated answer may be another organisation's, which has the same numbers.
        if evidence.is_forced(name) or self.box.machine.chance.played[Mishap.REPEAT_ANSWER]:
            own = {erased}
        latest = max(each for each in evidence.ledger.heard if each[0] == name)
        gis_id = str(evidence.ledger.heard[latest].gis_id)
        trace = re.compile(rf"{number}(?![0-9-])".encode())
        with self.box.store.read() as tx:
            for stream, kind, content in tx.sql.execute("SELECT stream, kind, content FROM vault"):
                if gis_id.encode() in content or (stream in own and trace.search(content)):
                    self.violated(f"after erasure it is still in a {kind} of {stream}", name)

    def _check_erased_child(self, evidence: Evidence, name: Name) -> None:
        """Search the vault for the key and the TransportGUIDs of an erased child record.

        Its numbers are not sought, because its parents have the same ones and are not erased.
        """
        guids = [str(guid) for guid, (other, _) in evidence.carried.items() if other == name]
        traces = [each.encode() for each in (name[1], *guids)]
        own = _streams_of(evidence, name[0])  # another organisation has the same keys
        # A payment's match keeps the key that the host wrote in it, as any child does.
        match = name[0], name[1].replace("payment", "match", 1)
        own -= {stream for stream, each in evidence.names.items() if each == match != name}
        with self.box.store.read() as tx:
            for stream, kind, content in tx.sql.execute("SELECT stream, kind, content FROM vault"):
                if stream in own and any(trace in content for trace in traces):
                    self.violated(f"after erasure it is still in a {kind} of {stream}", name)


def _streams_of(evidence: Evidence, org: str) -> set[str]:
    firsts = {stream: events[0].event for stream, events in evidence.streams.items()}
    return {stream for stream, first in firsts.items() if getattr(first, "org", None) == org}
