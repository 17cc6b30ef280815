"""What the invariants are checked against: the host's own notes, the log, and GIS's truth."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import product
from typing import TypeVar

from gisrelay.actors.ports.store import Recorded
from gisrelay.actors.turn import reading
from gisrelay.adapters.soap.xml import Element
from gisrelay.domain.record.events import Batched, Submitted
from gisrelay.domain.transport import family
from gisrelay.domain.values import Data
from gisrelay.simulations.fake_gis.desk import transport_guid
from gisrelay.simulations.fake_gis.kinds.accounts import service_id
from gisrelay.simulations.fake_gis.register import Kind, Thing, Write
from gisrelay.simulations.fake_gis.requests import Request
from gisrelay.simulations.sandbox import Sandbox
from gisrelay.simulations.trials import truth
from gisrelay.simulations.trials.ledger import Ledger, Name, kin

_Event = TypeVar("_Event")


class Evidence:
    """A finished trial, indexed."""

    def __init__(self, box: Sandbox, ledger: Ledger) -> None:
        self.box = box
        self.gis = box.gis
        self.ledger = ledger
        self.streams: dict[str, list[Recorded]] = defaultdict(list)
        self.names: dict[str, Name] = {}
        with reading(box.relay.ports) as turn:
            self.log = [recorded for _, recorded in turn.tx.log.scan()]
            for recorded in self.log:
                self.streams[recorded.originator_id].append(recorded)
            for recorded, event in self.events(Submitted):
                stream = recorded.originator_id
                self.names[stream] = ledger.erased.get(stream) or (
                    event.org,
                    turn.vaulted.text(event.key),
                )

    def events(self, kind: type[_Event]) -> Iterator[tuple[Recorded, _Event]]:
        """The log's events of one kind, in order."""
        return ((each, each.event) for each in self.log if isinstance(each.event, kind))

    @cached_property
    def carried(self) -> dict[str | None, tuple[Name, int]]:
        """The item that each TransportGUID stands for."""
        return {
            event.transport_guid: (self.names[recorded.originator_id], event.item)
            for recorded, event in self.events(Batched)
        }

    @cached_property
    def sent(self) -> list[tuple[Request, Element, tuple[Name, int]]]:
        """Every element of an import that reached GIS, with the item that it is of."""
        return [
            (request, element, item)
            for request in self.gis.requests
            for element in request.items
            if (item := self._item_of(transport_guid(element)))
        ]

    @cached_property
    def writes(self) -> dict[Name, list[tuple[int, Write]]]:
        """Each record's items as GIS applied them, in order."""
        found = defaultdict(list)
        for write in self.gis.register.writes:
            if carried := self._item_of(write.transport_guid):
                name, item = carried
                found[name].append((item, write))
        return found

    def writers(self, thing: Thing) -> set[Name]:
        """The records whose items were applied to a thing."""
        items = (self._item_of(write.transport_guid) for write in thing.writes)
        return {item[0] for item in items if item}

    def was_applied(self, name: Name, item: int) -> bool:
        """Whether GIS applied an item, or any part of it."""
        return any(each == item for each, _ in self.writes[name])

    def shows(self, writes: Sequence[Write], name: Name, item: int) -> bool:
        """Whether any of these writes left GIS holding an item's content."""
        submitted, things = self.ledger.items[name, item], self.gis.register.named
        for data in self._spellings(name[0], submitted.data):
            held: dict[object, set[truth.Fact]] = defaultdict(set)
            for place, write in enumerate(writes):
                # GIS keeps just what an account says, but adds to all else.
                if write.kind is Kind.ACCOUNT and not submitted.adopt:
                    if truth.same(write.data, data):
                        return True
                elif truth.is_ended(write.data) == truth.is_ended(data):
                    # The values of one item are a reading each.
                    whole = write.message_guid if write.kind is Kind.READING else place
                    held[whole] |= truth.facts_of(things[write.guid], write)
            if any(truth.facts(data) <= each for each in held.values()):
                return True
        return False

    def is_forced(self, name: Name) -> bool:
        """Whether an operator overruled the relay for this record, or for one that looks alike."""
        return kin(name) in self.ledger.forced

    @cached_property
    def _families(self) -> dict[str, tuple[Name, int]]:
        return {family(str(guid)): item for guid, item in self.carried.items()}

    def _item_of(self, guid: str | None) -> tuple[Name, int] | None:
        return self._families.get(family(guid)) if guid else None

    def _spellings(self, org: str, data: Data) -> Iterator[Data]:
        """The data with each choice among the ids that its parents have had."""
        refs = {each["ref"]: field for field, each in truth.pointers(data, "ref")}
        choices = [self._ids((org, key), field) for key, field in refs.items()]
        for ids in product(*choices):
            yield truth.resolved(data, dict(zip(refs, ids, strict=True)).get)

    def _ids(self, parent: Name, field: str) -> set[str]:
        heard = self.ledger.heard.items()
        ids = {each.gis_id for (name, _), each in heard if name == parent and each.gis_id}
        if field == "ServiceID":
            return {service_id(self.gis.register.accounts[each]) for each in ids}
        return ids
