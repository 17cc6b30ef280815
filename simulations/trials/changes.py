"""Works out from the fake's writes where a row differs from an accepted item, and who caused that.

It shares no code with the product's comparing, so that it cannot repeat its mistakes. A field goes
by its own name without its path, which is unique enough in a trial's records.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from gisrelay.domain.record.events import Overtaken, Settled, Status
from gisrelay.domain.values import Data
from gisrelay.simulations.fake_gis.kinds.supply_contracts import TERMS
from gisrelay.simulations.fake_gis.register import Kind, Thing, Write
from gisrelay.simulations.month import READINGS
from gisrelay.simulations.trials import content, fields
from gisrelay.simulations.trials.evidence import Evidence
from gisrelay.simulations.trials.fields import Fields
from gisrelay.simulations.trials.ledger import Ledger, Name

CLOSED, DRAFT, ID = "closed", "draft", "id"
"""The fields that are about a row as a whole."""

_ENDED_WITH = {Kind.SUPPLY_ADDRESS: "DeleteObject", Kind.ACKNOWLEDGMENT: "Cancelled"}


class Change(NamedTuple):
    """What a row holds in a field in place of the item's value, and the write that put it there."""

    values: set[object]
    author: Write
    is_compared: bool  # whether the item gives or clears the field


def accepted_items(ledger: Ledger) -> dict[Name, int]:
    """Return the number of the last accepted item of each record that has not been erased."""
    heard = sorted(at for at, each in ledger.heard.items() if each.status is Status.ACCEPTED)
    return {name: item for name, item in heard if name not in ledger.erased_at}


def is_settled(ledger: Ledger, name: Name) -> bool:
    """Return whether the host has heard the outcome of every item of the record."""
    return all(ledger.status(name, item) for item in ledger.versions(name))


def overtaken(evidence: Evidence) -> set[Name]:
    """Return the records that lost a version in a restore, and have had none accepted since."""
    found = set()
    for recorded in evidence.log:
        event, name = recorded.event, evidence.names.get(recorded.originator_id)
        if name and isinstance(event, Overtaken):
            found.add(name)
        elif name and isinstance(event, Settled) and event.status is Status.ACCEPTED:
            found.discard(name)
    return found


def lacks_a_parent(ledger: Ledger, name: Name) -> bool:
    """Return whether an accepted record refers to a parent that `diff` cannot follow.

    That parent has been erased, or was never accepted although an operator accepted the record.
    """
    accepted = accepted_items(ledger)
    submitted = ledger.items[name, accepted[name]]
    named = content.references([submitted.data, submitted.context], "ref")
    lacked = {(name[0], each["ref"]) for _, each in named} - accepted.keys() - ledger.foreign.keys()
    is_resolved = (name, accepted[name]) in ledger.resolved_at
    return any(is_resolved or each in ledger.erased_at for each in lacked)


def field_name(path: str) -> str:
    """Return the name of the field that a path ends in."""
    return path.rpartition(".")[2]


def by_name(data: Data) -> Fields:
    """Return the values of each field of a version, or of what GIS holds."""
    found: Fields = defaultdict(set)
    for name, value in content.facts(data):
        found[name].add(value)
    return dict(found)


class RowStory:
    """All the writes to the row of one accepted item. There are none if GIS has no such row."""

    def __init__(self, evidence: Evidence, name: Name, item: int) -> None:
        self._evidence = evidence
        submitted, gis_id = (
            evidence.ledger.items[name, item],
            evidence.ledger.heard[name, item].gis_id,
        )
        ours = [write for send, write in evidence.writes[name] if send.item <= item]
        if submitted.operation == READINGS:  # GIS gives a reading no id
            ours = ours or [write for _, write in evidence.writes[name]]
            row = ours[-1].guid if ours else None
        else:
            row = gis_id
        self.writes = evidence.history_of(row) if row else []
        self.writes = until_annulled(evidence, self.writes)
        own = [
            write for send, write in evidence.writes[name] if send.item == item and not send.loss
        ]
        self._first = next((n for n, write in enumerate(self.writes) if write in own), 0)

        data = content.meant(submitted.data)
        if terms := data.get(TERMS):  # a contract's addresses are rows of their own
            data = {TERMS: {name: each for name, each in terms.items() if name != "ObjectAddress"}}
        if self.writes and self.thing.kind is Kind.SERVICE:  # its row is the same in every version
            gis_id = self.thing.guid
        self._given: Fields = by_name(data) | {CLOSED: {str(content.is_ended(data)).lower()}}
        self._given |= {ID: {gis_id or row}, DRAFT: {"false"}}
        self._cleared = set(map(field_name, fields.cleared(data)))
        self._linked = {field for field, each in content.leaves(data) if content.is_link(each)}

    @property
    def thing(self) -> Thing:
        """The row, under the id that it has now."""
        return self._evidence.gis.register.named[self.writes[-1].guid]

    def changes_now(self) -> dict[str, Change]:
        """Return the fields in which the row now differs from the item."""
        return self._changes_at(len(self.writes) - 1) if self.writes else {}

    def changes_between(self, start: float, end: float) -> Iterator[dict[str, Change]]:
        """Yield the changes in each state that the row had in that time, since the item's write."""
        places = [n for n, write in enumerate(self.writes) if write.at <= end]
        earlier = [n for n in places if self.writes[n].at < start]
        first = max([self._first, *earlier])
        return map(self._changes_at, (n for n in places if n >= first))

    def _changes_at(self, place: int) -> dict[str, Change]:
        states = list(map(_held, self.writes[: place + 1]))
        held, found = states[-1], {}
        for field in sorted(held.keys() | self._given.keys()):
            # The host names a parent by its key, so only a reference that is gone is a change.
            if held.get(field) == self._given.get(field) or field in self._linked & held.keys():
                continue
            since = place
            while since and states[since - 1].get(field) == held.get(field):
                since -= 1
            # A bill has several lines with one field, of which some may be unchanged.
            values = held.get(field, set()) - self._given.get(field, set())
            is_compared = field in self._given or field in self._cleared
            found[field] = Change(values, self.writes[since], is_compared)
        return found


def until_annulled(evidence: Evidence, writes: list[Write]) -> list[Write]:
    """Return a row's writes. An address ends with its contract, and a match with its payment."""
    if not writes or writes[-1].kind not in _ENDED_WITH or content.is_ended(writes[-1].data):
        return writes
    things, last = evidence.gis.register.named, writes[-1]
    whole = last.data.get("NotificationsOfOrderExecutionGUID") or things[last.guid].parent
    ending = things[str(whole)].writes[-1]
    if not content.is_ended(ending.data):
        return writes
    data = last.data | {_ENDED_WITH[last.kind]: "true"}
    return [*writes, replace(last, at=ending.at, message_guid=None, transport_guid=None, data=data)]


def _held(write: Write) -> Fields:
    # GIS keeps a reading's meter beside the reading, and nobody can change it.
    whole: Fields = {CLOSED: {str(content.is_ended(write.data)).lower()}, ID: {write.guid}}
    whole[DRAFT] = {str(content.is_draft(write.data)).lower()}
    meter: Fields = {"MeteringDeviceRootGUID": {""}} if write.kind is Kind.READING else {}
    return by_name(content.held_after(write)) | whole | meter
