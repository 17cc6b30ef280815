"""Whether a restore truly explains why an item is left to an operator."""

from gisrelay.domain.content import HOUSE
from gisrelay.domain.export.events import Ended, Ordered, Purpose
from gisrelay.domain.record.events import Finding
from gisrelay.domain.record.state import Item, Phase
from gisrelay.domain.upload.events import Abandoned
from gisrelay.simulations.trials.evidence import Evidence
from gisrelay.simulations.trials.ledger import Name

_REFUSED = (Finding.AS_BEFORE, Finding.NOTHING)


def restore_explains(evidence: Evidence, name: Name, item: Item) -> bool:
    """Return whether the item was in a restored backup, and the log cannot tell its fate."""
    if (name, item.number) not in evidence.ledger.restored:
        return False
    lost = evidence.ledger.lost.values()
    has_lost_a_version = any(send.name == name and send.item > item.number for send in lost)
    if item.phase is not Phase.ESCALATED:
        # A later version may have moved the row out of sight, or a lost import may still run.
        return has_lost_a_version or _lost_an_import(evidence, name, item)
    if item.finding is Finding.NOT_COVERED:
        return item.snapshot is None and _has_a_dead_link(evidence, item)
    if item.finding in _REFUSED:  # now, which does not show that a forgotten send was refused too
        return item.may_be_stored
    return item.finding is Finding.LOST_VERSION and has_lost_a_version


def _lost_an_import(evidence: Evidence, name: Name, item: Item) -> bool:
    """Return whether a restore forgot an import of the item's operation, organisation and house."""
    return any(
        (send.name[0], send.submitted.operation) == (name[0], item.submitted.operation)
        and send.submitted.context[HOUSE] == item.house
        for send in evidence.ledger.lost.values()
    )


def _has_a_dead_link(evidence: Evidence, item: Item) -> bool:
    """Return whether its references were never followed, and GIS refused a book or its file."""
    orders, ends = evidence.events(Ordered), evidence.events(Ended)
    books = {each.originator_id for each, event in orders if event.purpose is Purpose.BOOK}
    lacks_a_book = any(each.originator_id in books and event.errors for each, event in ends)
    abandoned = {each.originator_id for each, _ in evidence.events(Abandoned)}
    lacks_a_file = not abandoned.isdisjoint(item.submitted.files)
    return (lacks_a_book or lacks_a_file) and item.content == item.submitted.content
