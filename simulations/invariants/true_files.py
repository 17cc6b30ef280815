"""Checks that an item's attachments in GIS have the bytes that the host submitted."""

from gisrelay.adapters.soap.xml import Element
from gisrelay.domain.record.events import Basis, Status
from gisrelay.simulations.invariants.invariant import Invariant
from gisrelay.simulations.month import DEBT_ANSWERS
from gisrelay.simulations.trials.evidence import Evidence
from gisrelay.simulations.trials.ledger import Name


class TrueFiles(Invariant):
    """Checks the files of debt answers, the only records with any.

    An item that an operator resolved as accepted is exempt.
    """

    name = "true-files"

    def at_end(self, evidence: Evidence) -> None:
        items = evidence.ledger.items
        answers = {at: each for at, each in items.items() if each.operation == DEBT_ANSWERS}
        if not answers:
            return
        for _, element, (name, item) in evidence.sent:
            if (name, item) in answers and self._files(element) not in _right(evidence, name, item):
                self.violated(f"item {item} was sent with other files than its own", name)

        for (name, item), submitted in answers.items():
            outcome = evidence.ledger.heard.get((name, item))
            if not outcome or outcome.status is not Status.ACCEPTED:
                continue
            if outcome.basis is Basis.OPERATOR:
                continue
            writes = evidence.gis.register.named[str(outcome.gis_id)].writes
            earlier = sum(write.at < submitted.at for write in writes)
            since = writes[max(earlier - 1, 0) :]
            if all(
                self._files(write.element) not in _right(evidence, name, item) for write in since
            ):
                self.violated(f"item {item} is accepted, but GIS did not hold its files", name)

    def _files(self, element: Element) -> tuple[bytes | None, ...]:
        """Return the bytes of each file that an element names.

        A GUID that names no complete file, such as a placeholder, gives None.
        """
        named = (each.text or "" for each in element.iter("{*}AttachmentGUID"))
        files = map(self.box.gis.files.held.get, named)
        return tuple(file.content if file and file.is_complete else None for file in files)


def _right(evidence: Evidence, name: Name, item: int) -> list[tuple[bytes, ...]]:
    """Return the files that an item may have.

    One that gives none keeps those of the write before it, if a restore made the log forget that.
    """
    own = evidence.ledger.items[name, item].files
    before = [send for send, _ in evidence.writes[name] if send.item < item][-1:]
    return [own, *(send.submitted.files for send in before if send.loss and not own)]
