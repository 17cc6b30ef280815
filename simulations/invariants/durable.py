"""Checks that every submit that returned survives any crash, and that no item settles twice."""

from collections import Counter

from gisrelay.application.unit_of_work import read_unit
from gisrelay.domain.content import Content
from gisrelay.domain.links import shown
from gisrelay.domain.record.events import Settled, Submitted
from gisrelay.domain.values import Data
from gisrelay.simulations.invariants.invariant import Invariant
from gisrelay.simulations.month import by_number
from gisrelay.simulations.trials.content import facts, in_full, without_files
from gisrelay.simulations.trials.evidence import Evidence
from gisrelay.simulations.trials.fields import cleared


class Durable(Invariant):
    """Compares the items in the log with those that the host noted in the ledger."""

    name = "durable"

    def at_end(self, evidence: Evidence) -> None:
        with read_unit(self.box.relay.ports) as uow:
            stored = {
                (evidence.names[recorded.originator_id], event.item): uow.vault.content(
                    event.content
                )
                for recorded, event in evidence.events(Submitted)
                if recorded.originator_id not in evidence.ledger.erased
            }
        for (name, item), submitted in evidence.ledger.items.items():
            content = stored.get((name, item))
            if name in evidence.ledger.erased.values():
                continue
            is_by_number = name in evidence.ledger.by_number
            written = by_number(submitted.data) if is_by_number else submitted.data
            if content is None or not _is_kept(content, written):
                self.violated(f"item {item} is not stored as it was submitted", name)

        settled = Counter(
            (each.originator_id, event.item) for each, event in evidence.events(Settled)
        )
        for (stream, item), times in settled.items():
            if times > 1:
                self.violated(f"item {item} settled {times} times", evidence.names[stream])


def _is_kept(content: Content, written: Data) -> bool:
    """Return whether the stored content is what the host submitted."""
    stored = without_files(shown(content.data, content.links))
    stored = in_full({"context": {"element": content.element}, "data": stored})
    # The relay adds the key of a bill's only payment details, which the host did not give.
    is_equal = facts(stored | {"PaymentInformationKey": None}) == facts(written)
    return is_equal and {n.removeprefix("LoadObject.") for n in content.cleared} == cleared(written)
