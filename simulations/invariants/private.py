"""Checks that the log verifies, and that personal data is in no event, log line or erased row."""

import hashlib
import json
import re
from typing import TypeAlias

from gisrelay.application.ports.store import Kind
from gisrelay.simulations.invariants.invariant import Invariant
from gisrelay.simulations.month import ACCOUNTS
from gisrelay.simulations.trials.content import references
from gisrelay.simulations.trials.evidence import Evidence
from gisrelay.simulations.trials.ledger import Name
from gisrelay.simulations.trials.steps import CANARY
from gisrelay.simulations.virtual.chance import Mishap

_EXPORTED = (Kind.REPLY, Kind.PAGE, Kind.HELD)

_Vault: TypeAlias = list[tuple[str, str, bytes]]


class ChainedAndPrivate(Invariant):
    """Verifies the hash chain, and searches the log, log lines and vault for personal data.

    It follows the chain by the documented format, with none of the log's code.
    """

    name = "chained-and-private"

    def at_end(self, evidence: Evidence) -> None:
        heads: dict[str, str] = {}
        with self.box.store.read() as tx:
            for _, stream, version, topic, state in tx.raw_rows.events(0, 2**62):
                name = evidence.names.get(stream)
                if json.loads(state)["previous"] != heads.get(stream, ""):
                    self.violated(f"the chain of {stream} breaks before event {version}", name)
                if CANARY.encode() in state.upper():
                    self.violated(f"{topic} holds personal data", name)
                place = f"{stream}\n{version}\n{topic}\n".encode()
                heads[stream] = hashlib.sha256(place + state).hexdigest()

        for flaw in self.box.relay.audit.verify().flaws:
            self.violated(f"the log does not verify: {flaw}")
        vault = self._read_vault() if evidence.ledger.erased else []
        for stream, name in evidence.ledger.erased.items():
            if evidence.ledger.items[name, 1].operation == ACCOUNTS:
                self._check_erased_account(evidence, vault, stream, name)
            else:
                self._check_erased_of_a_month(evidence, vault, name)
        for line in evidence.ledger.log_lines:
            if CANARY in line.upper():
                self.violated(f"a log line holds personal data: {line}")

    def _check_erased_account(
        self, evidence: Evidence, vault: _Vault, erased: str, name: Name
    ) -> None:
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
        for stream, kind, content in vault:
            if gis_id.encode() in content or (stream in own and trace.search(content)):
                self.violated(f"after erasure it is still in a {kind} of {stream}", name)

    def _check_erased_of_a_month(self, evidence: Evidence, vault: _Vault, name: Name) -> None:
        """Search the vault for an erased record's key, its TransportGUIDs and its exported row.

        Only a contract's number is sought, since other records share theirs.
        """
        ledger, (org, key) = evidence.ledger, name
        guids = [str(guid) for guid, (other, _) in evidence.carried.items() if other == name]
        numbers = key.split()[1:] if key.startswith("contract") else []
        anywhere = [*guids, *(f">{n}<" for n in numbers), *(f'"{n}"' for n in numbers)]
        ids = {each.gis_id for at, each in ledger.heard.items() if at[0] == name and each.gis_id}
        # A child keeps the key that the host wrote in it, and another organisation has equal keys.
        children = {
            child
            for (child, _), each in ledger.items.items()
            if any(n["ref"] == key for _, n in references([each.data, each.context], "ref"))
        }
        # The rows of an export that the host orders afterwards are the host's, for a day.
        later = {at for at, n in ledger.exports.items() if n.ordered_at >= ledger.erased_at[name]}
        own = _streams_of(evidence, org) - later
        for stream, kind, content in vault:
            traces = [*anywhere, *([] if evidence.names.get(stream) in children else [key])]
            is_exported = stream not in evidence.names and kind in _EXPORTED
            traces += ids if is_exported else ()
            if stream in own and any(each.encode() in content for each in traces):
                self.violated(f"after erasure it is still in a {kind} of {stream}", name)

    def _read_vault(self) -> _Vault:
        """Return each row's stream, kind and unpacked content."""
        with self.box.store.read() as tx:
            rows = tx.sql.execute("SELECT stream, kind, content FROM vault")
            return [(stream, kind, tx.packer.unpack(content)) for stream, kind, content in rows]


def _streams_of(evidence: Evidence, org: str) -> set[str]:
    firsts = {stream: events[0].event for stream, events in evidence.streams.items()}
    return {stream for stream, first in firsts.items() if getattr(first, "org", None) == org}
