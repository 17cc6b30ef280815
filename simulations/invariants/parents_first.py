"""Checks that no child is sent before its parent has a GIS id, and that it carries that id."""

import re
from collections import defaultdict
from itertools import permutations
from math import inf

from gisrelay.adapters.soap.xml import Element
from gisrelay.domain.record.events import Batched, Settled, Status, Submitted
from gisrelay.simulations.fake_gis.elements import text
from gisrelay.simulations.fake_gis.register import Kind
from gisrelay.simulations.invariants.invariant import Invariant
from gisrelay.simulations.month import READINGS
from gisrelay.simulations.trials.content import is_ended, is_ended_for_good, references
from gisrelay.simulations.trials.evidence import Evidence
from gisrelay.simulations.trials.ledger import Name
from gisrelay.simulations.trials.milestones import Milestone

_OWN_IDS = ("PaymentDocumentID", "DeviceDataToUpdate/MeteringDeviceVersionGUID")
_SERVICE = "ServiceType"
_IN_A_MATCH = {"payment": "NotificationsOfOrderExecutionGUID", "bill": "PaymentDocumentID"}
_NUMBERED = ("flat", "account", "meter")
_REFUSED_NUMBER = re.compile("has no (flat|account|meter)|is ambiguous|(?<!payment )is annulled")


class ParentsFirst(Invariant):
    """Checks the ids of parents and books in the requests that reached GIS.

    "Before" goes by position in the log, not by time.
    """

    name = "parents-first"

    def at_end(self, evidence: Evidence) -> None:
        self._check_numbers(evidence)
        positions = _LogPositions(evidence)
        for _, element, (name, item) in evidence.sent:
            self._check_parents(evidence, positions, element, name, item)
            data = evidence.ledger.items[name, item].data
            self._check_books(evidence, positions, element, name, item)

            named = (evidence.gis.register.named.get(text(element, path)) for path in _OWN_IDS)
            ended = set() if is_ended_for_good(data) else positions.ended(name, item)
            if any(thing and thing.guid in ended for thing in named):
                self.violated(f"item {item} names the row that an earlier item ended", name)

    def _check_books(
        self,
        evidence: Evidence,
        positions: "_LogPositions",
        element: Element,
        name: Name,
        item: int,
    ) -> None:
        """Check that each element of a book in an item is an edition of one that the host named."""
        data, books = evidence.ledger.items[name, item].data, evidence.gis.books
        editions: dict[str, set[str]] = defaultdict(set)
        for field, wanted in references(data, "book"):
            entries = [n for org in (None, name[0]) for n in books.entries(wanted["book"], org)]
            editions[field] |= {each.guid for each in entries if each.code == wanted["code"]}
        named = evidence.gis.register.named
        for field, parent in references(data, "ref"):
            if field == _SERVICE:
                evidence.ledger.reached.add(Milestone.BILLED_BY_KEY)
                ids = positions.accepted_before(name, item, (name[0], parent["ref"]))
                rows = {named[each].guid for each in ids if each}
                editions[field] |= {guid for guid, thing in named.items() if thing.guid in rows}
        for field, allowed in editions.items():
            if any(text(each, "GUID") not in allowed for each in element.iter("{*}" + field)):
                self.violated(f"item {item} has a {field} that is not the one it names", name)

    def _check_numbers(self, evidence: Evidence) -> None:
        """Check that no number was refused, unless an operator had taken its record away."""
        ledger = evidence.ledger
        for (name, item), outcome in ledger.heard.items():
            said = " ".join(error.text for error in outcome.errors)
            if name not in ledger.by_number or not (found := _REFUSED_NUMBER.search(said)):
                continue
            submitted = ledger.items[name, item]
            named = references([submitted.data, submitted.context], "ref")
            keys = (
                each["ref"] for _, each in named if each["ref"].startswith(found[1] or _NUMBERED)
            )
            parents = [(name[0], key) for key in keys]
            if "is ambiguous" in said and any(_was_doubled_blindly(evidence, n) for n in parents):
                continue
            if not any(was_taken_away(evidence, each, submitted.at) for each in parents):
                self.violated(f"item {item} names a submitted record, but {said}", name)

    def _check_parents(
        self,
        evidence: Evidence,
        positions: "_LogPositions",
        element: Element,
        name: Name,
        item: int,
    ) -> None:
        submitted = evidence.ledger.items[name, item]
        for field, parent in references([submitted.data, submitted.context], "ref"):
            if field == _SERVICE:  # `_check_books` judges it
                continue
            record = name[0], parent["ref"]
            rows = positions.rows_for(name, item, record)
            if name in evidence.ledger.by_number and (
                _came_before(evidence, name, item, record)
                or positions.had_only_failed(name, item, record)
            ):
                rows |= evidence.older_rows(record)
            # A meter's update leaves out what cannot change.
            sent = _sent_id(element, _IN_A_MATCH.get(field, field))
            thing = evidence.gis.register.named.get(sent or "")
            if not rows:
                self.violated(f"item {item} left before {parent['ref']} had its id", name)
            elif sent and (thing is None or thing.guid not in rows):
                self.violated(f"item {item} has a {field} that is not its parent's", name)
            elif thing and thing.kind is Kind.SUPPLY_CONTRACT and sent != thing.guid:
                self.violated(f"item {item} has a version of its contract in {field}", name)
            elif record in evidence.ledger.foreign:
                evidence.ledger.reached.add(Milestone.ON_ANOTHERS_FLAT)


class _LogPositions:
    """The positions in the log at which each item was submitted, first batched, and accepted."""

    def __init__(self, evidence: Evidence) -> None:
        self._ledger = evidence.ledger
        self._submitted: dict[tuple[Name, int], int] = {}
        self._batched: dict[tuple[Name, int], int] = {}
        self._accepted: dict[Name, list[tuple[int, Settled]]] = defaultdict(list)
        self._first_failed: dict[Name, int] = {}
        for place, recorded in enumerate(evidence.log):
            name, event = evidence.names.get(recorded.originator_id), recorded.event
            if name and isinstance(event, Submitted):
                self._submitted[name, event.item] = place
            elif name and isinstance(event, Batched):
                self._batched.setdefault((name, event.item), place)
            elif name and isinstance(event, Settled) and event.status is Status.ACCEPTED:
                self._accepted[name].append((place, event))
            elif name and isinstance(event, Settled) and event.status is not Status.SUPERSEDED:
                self._first_failed.setdefault(name, place)

    def rows_for(self, child: Name, item: int, parent: Name) -> set[str | None]:
        """Return the parent's GIS ids that a child's item may carry.

        Those are the ids accepted before the item was batched, except any whose row the host had
        replaced before it submitted the item.
        """
        # A retry refers to the row that the host meant when it submitted the original item.
        original = self._ledger.items[child, item].retry_of or item
        again = self._ledger.items[child, item]
        if again.operation == READINGS:  # a forced one stays with the meter it was accepted for
            versions = self._ledger.versions(child)
            earlier = [each.item for _, each in self._accepted[child] if each.item < item]
            while earlier and versions[earlier[-1]].data == again.data:
                accepted = earlier.pop()
                original = versions[accepted].retry_of or accepted
        rows, asked = self.accepted_before(child, item, parent), self._submitted[child, original]
        for number, version in self._ledger.versions(parent).items():
            stands = self._ledger.status(parent, number) is not Status.CANCELLED
            if (
                stands
                and not is_ended_for_good(version.data)
                and self._submitted[parent, number] < asked
            ):
                rows -= self.ended(parent, number)
        return rows

    def accepted_before(self, child: Name, item: int, parent: Name) -> set[str | None]:
        """Return the GIS ids that the parent had been accepted under when the item was batched."""
        left = self._batched[child, item]
        return {event.gis_id for place, event in self._accepted[parent] if place < left}

    def had_only_failed(self, child: Name, item: int, parent: Name) -> bool:
        """Return whether the parent had only been rejected or cancelled when the item left.

        A number then means the live row that GIS held all along.
        """
        has_failed = self._first_failed.get(parent, inf) < self._batched[child, item]
        return has_failed and not self.accepted_before(child, item, parent)

    def ended(self, name: Name, before_item: int) -> set[str | None]:
        """Return the GIS ids of the rows that a record's earlier items ended for good."""
        return {
            event.gis_id
            for _, event in self._accepted[name]
            if event.item < before_item
            and is_ended_for_good(self._ledger.items[name, event.item].data)
        }


def was_taken_away(evidence: Evidence, parent: Name, asked_at: float) -> bool:
    """Return whether an operator cancelled the parent's creation or ending, or overruled us.

    So too if the host had ended a parent that GIS had never held: nothing then had its number. A
    child that came before that ending is not for the successor.
    """
    ledger, versions = evidence.ledger, evidence.ledger.versions(parent)
    is_cancelled = has_row = False
    for number, version in sorted(versions.items()):
        status, ends = ledger.status(parent, number), is_ended_for_good(version.data)
        is_cancelled |= status is Status.CANCELLED and (ends or not has_row)
        has_row = not ends if status is Status.ACCEPTED else has_row
    has_ending = any(is_ended_for_good(each.data) for each in versions.values())
    meant = max((n for n, each in versions.items() if each.at <= asked_at), default=0)
    endings = (n for n, each in versions.items() if n >= meant and is_ended_for_good(each.data))
    ending = min(endings, default=inf)
    until = min((each.at for n, each in versions.items() if n > ending), default=inf)
    late = [write for send, write in evidence.writes[parent] if max(meant, send.item) < ending]
    rows = ledger.rows_like(evidence.gis, parent)
    # A misspelt row has the number only once we have written to it.
    odd = ledger.misspelt.keys() | ledger.strangers.keys()
    named = (n for row in rows for n in row.writes if n.message_guid or row.guid not in odd)
    is_void = has_ending and not any(write.at < until or write in late for write in named)
    return is_void or is_cancelled or evidence.is_forced(parent)


def was_held_twice(evidence: Evidence, name: Name, until: float = inf) -> bool:
    """Return whether GIS got a second row of the record's number while the first was live."""
    rows = (each for each in evidence.ledger.rows_like(evidence.gis, name) if each.number)
    return any(
        (first.number, first.parent) == (second.number, second.parent)
        and second.writes[0].at <= until
        and (then := first.as_of(second.writes[0].at)) is not None
        and not is_ended(then.data)
        for first, second in permutations(rows, 2)
    )


def _was_doubled_blindly(evidence: Evidence, parent: Name) -> bool:
    """Return whether a parent has had two live rows, and a restore without marks forgot a write."""
    losses = (send.loss for send, _ in evidence.writes[parent])
    return any(each and not each.has_marks for each in losses) and was_held_twice(evidence, parent)


def _came_before(evidence: Evidence, child: Name, item: int, parent: Name) -> bool:
    """Return whether a child's item was submitted before any version of its parent."""
    ledger = evidence.ledger
    return all(each.at > ledger.items[child, item].at for each in ledger.versions(parent).values())


def _sent_id(item: Element, field: str) -> str | None:
    """Return the id that a request gives in a field of an item, or at the head of its group.

    A reading's meter and a room's flat are named at the head of the group.
    """
    around = list(item.iterancestors())
    heads = (each[0] for each in around if each[0].tag != item.tag and each[0] not in around)
    return next((found.text for each in (item, *heads) for found in each.iter("{*}" + field)), None)
