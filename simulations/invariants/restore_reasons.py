"""Judges whether a restore really explains why an item's status is unknown."""

from gisrelay.domain.content import HOUSE
from gisrelay.domain.export.events import Ended, Ordered, Purpose
from gisrelay.domain.record.events import Doubt, Doubted, Finding
from gisrelay.domain.record.state import Item, Phase
from gisrelay.domain.upload.events import Abandoned
from gisrelay.simulations.fake_gis.register import Kind, Thing
from gisrelay.simulations.invariants.parents_first import was_held_twice, was_taken_away
from gisrelay.simulations.month import PAYMENTS
from gisrelay.simulations.trials.content import is_ended, references
from gisrelay.simulations.trials.evidence import Evidence
from gisrelay.simulations.trials.ledger import Name
from gisrelay.simulations.trials.milestones import Excuse

_REFUSED = (Finding.AS_BEFORE, Finding.NOTHING, Finding.NO_ROW)


def restore_explains(evidence: Evidence, name: Name, item: Item) -> bool:
    """Return whether a restore put the item in doubt, and the log cannot tell its fate."""
    is_restored = (name, item.number) in evidence.ledger.restored
    if not (is_restored or (item.phase is Phase.ESCALATED and _was_released(evidence, name, item))):
        return False
    rows = (evidence.gis.register.named[write.guid] for _, write in evidence.writes[name])
    if any(is_hidden_by_staff(evidence, row, evidence.box.now) for row in rows):
        return True
    lost = evidence.ledger.lost.values()
    has_lost_a_version = any(send.name == name and send.item > item.number for send in lost)
    if item.phase is not Phase.ESCALATED:
        # A later version may have moved the row out of sight, or a lost import may still run.
        return has_lost_a_version or _lost_an_import(evidence, name, item)
    if item.finding is Finding.NOT_COVERED:
        later = (n for send, n in evidence.writes[name] if send.loss and send.item > item.number)
        was_deleted = any(write.kind is Kind.SUPPLY_ADDRESS and not write.data for write in later)
        return was_deleted or (item.snapshot is None and _has_a_dead_link(evidence, name, item))
    if item.finding is Finding.SEVERAL and item.submitted.operation == PAYMENTS:
        # With no snapshot, the row that a forgotten send made may have been there all along.
        is_open = item.doubted is not None and item.doubted.doubt is Doubt.OPEN
        was_stored = any(send.loss for send, _ in evidence.writes[name])
        return is_open and was_stored and item.snapshot is None
    if item.finding in _REFUSED:  # a refusal now does not show that a forgotten send was refused
        return item.may_be_stored
    # Without marks, nothing shows that no later version undid what the item's import stored.
    is_untold = evidence.ledger.lost_the_marks and item.message is not None
    return item.finding is Finding.LOST_VERSION and (
        has_lost_a_version or is_untold or _may_have_been_ended(evidence, name, item)
    )


def is_hidden_by_staff(evidence: Evidence, row: Thing, moment: float) -> bool:
    """Return whether a restore forgot an account's id, and staff had closed or moved it by then.

    Nothing then ties the account to its record, which knows only its number and its house.
    """
    if row.kind is not Kind.ACCOUNT or row.guid not in evidence.ledger.forgotten_ids:
        return False
    places = [(is_ended(write.data), write.houses) for write in row.writes if write.at <= moment]
    ours = max((n for n in range(len(places)) if row.writes[n].message_guid), default=0)
    if not places or places[-1] == places[ours]:
        return False
    evidence.ledger.reached.add(Excuse.STAFF_HID_IT)
    return True


def _lost_an_import(evidence: Evidence, name: Name, item: Item) -> bool:
    """Return whether a restore forgot an import of the item's operation, organisation and house."""
    return any(
        (send.name[0], send.submitted.operation) == (name[0], item.submitted.operation)
        and send.submitted.context.get(HOUSE, "") == item.house
        for send in evidence.ledger.lost.values()
    )


def _was_released(evidence: Evidence, name: Name, item: Item) -> bool:
    """Return whether an unsent item was put in doubt when the pause for a lost import ended."""
    return _lost_an_import(evidence, name, item) and any(
        (evidence.names[each.originator_id], event.item, event.message) == (name, item.number, None)
        for each, event in evidence.events(Doubted)
    )


def _may_have_been_ended(evidence: Evidence, name: Name, item: Item) -> bool:
    """Return whether an ending waits behind the item, and a write not in the log ended its row.

    An export does not say who ended a row, so staff's ending looks like a forgotten one of ours.
    """
    ledger, until = evidence.ledger, item.changed_at
    later = (each for n, each in ledger.versions(name).items() if n > item.number)
    writes = (write for row in ledger.rows_like(evidence.gis, name) for write in row.writes)
    endings = (
        evidence.send_of(each) for each in writes if each.at <= until and is_ended(each.data)
    )
    is_awaited = any(is_ended(each.data) and each.at <= until for each in later)
    return is_awaited and any(send is None or send.loss for send in endings)


def _has_a_dead_link(evidence: Evidence, name: Name, item: Item) -> bool:
    """Return whether an item's references are unresolved, and a book, file or parent is lacking."""
    orders, ends = evidence.events(Ordered), evidence.events(Ended)
    books = {each.originator_id for each, event in orders if event.purpose is Purpose.BOOK}
    lacks_a_book = any(each.originator_id in books and event.errors for each, event in ends)
    abandoned = {each.originator_id for each, _ in evidence.events(Abandoned)}
    lacks_a_file = not abandoned.isdisjoint(item.submitted.files)
    is_dead = lacks_a_book or lacks_a_file or _lacks_a_parent(evidence, name, item)
    return is_dead and item.content == item.submitted.content


def _lacks_a_parent(evidence: Evidence, name: Name, item: Item) -> bool:
    """Return whether an item names a deleted service, or a number that no row or two rows had."""
    ledger, submitted = evidence.ledger, evidence.ledger.items[name, item.number]
    for field, wanted in references([submitted.data, submitted.context], "ref"):
        parent = name[0], wanted["ref"]
        if field == "ServiceType":
            rows = ledger.rows_like(evidence.gis, parent)
            if any(_was_ended_between(row, submitted.at, item.changed_at) for row in rows):
                return True
        elif name in ledger.by_number and (
            was_taken_away(evidence, parent, submitted.at)
            or was_held_twice(evidence, parent, until=item.changed_at)
        ):
            return True
    return False


def _was_ended_between(row: Thing, start: float, end: float) -> bool:
    states = (row.as_of(start), *(each for each in row.writes if start < each.at <= end))
    return any(each is not None and is_ended(each.data) for each in states)
