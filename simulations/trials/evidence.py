"""Joins what the invariants compare: the trial's ledger, the relay's log, and the fake's writes."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import pairwise, product, takewhile
from math import inf
from typing import NamedTuple, TypeVar

from gisrelay.adapters.soap.xml import Element
from gisrelay.application.ports.store import Recorded
from gisrelay.application.unit_of_work import read_unit
from gisrelay.domain.message.events import Created
from gisrelay.domain.record.events import Batched, Checked, Requeued, RequeueReason, Submitted
from gisrelay.domain.transport_guid import family
from gisrelay.domain.values import Data
from gisrelay.simulations.fake_gis.context import transport_guid
from gisrelay.simulations.fake_gis.kinds.accounts import service_id
from gisrelay.simulations.fake_gis.register import Kind, Thing, Write
from gisrelay.simulations.fake_gis.requests import POLL, Request
from gisrelay.simulations.sandbox import Sandbox
from gisrelay.simulations.supply import ADDRESSES, CONTRACTS
from gisrelay.simulations.trials import content, fields
from gisrelay.simulations.trials.ledger import Ledger, Name, Send, lookalike_group

_Event = TypeVar("_Event")

_RENEWED = (Kind.BILL, Kind.SUPPLY_ADDRESS)


class Applied(NamedTuple):
    """A write that GIS applied for the relay, with the send that caused it."""

    send: Send
    write: Write


class Evidence:
    """The log of a trial, read once and indexed, with queries that match it to GIS's writes.

    `streams` holds the events by stream id, and `names` the record that each stream belongs to.
    """

    def __init__(self, box: Sandbox, ledger: Ledger) -> None:
        self.box = box
        self.gis = box.gis
        self.ledger = ledger
        ledger.follow_renewals(box.gis)
        self.streams: dict[str, list[Recorded]] = defaultdict(list)
        self.names: dict[str, Name] = {}
        with read_unit(box.relay.ports) as uow:
            self.log = [recorded for _, recorded in uow.tx.log.scan()]
            for recorded in self.log:
                self.streams[recorded.originator_id].append(recorded)
            for recorded, event in self.events(Submitted):
                stream = recorded.originator_id
                self.names[stream] = ledger.erased.get(stream) or (
                    event.org,
                    uow.vault.text(event.key),
                )

    def events(self, kind: type[_Event]) -> Iterator[tuple[Recorded, _Event]]:
        """Yield the log's events of one type, in order."""
        return ((each, each.event) for each in self.log if isinstance(each.event, kind))

    @cached_property
    def carried(self) -> dict[str | None, tuple[Name, int]]:
        """The record and item number that each TransportGUID stands for."""
        return {
            event.transport_guid: (self.names[recorded.originator_id], event.item)
            for recorded, event in self.events(Batched)
        }

    @cached_property
    def sends(self) -> dict[str, Send]:
        """Every item that was put in an import, by the family of its TransportGUID.

        This includes the sends that a restore made the log forget.
        """
        found = dict(self.ledger.lost)
        for stream, name in self.names.items():
            seen_at, unproven = inf, set()
            for event in (recorded.event for recorded in self.streams[stream]):
                if isinstance(event, Checked):
                    seen_at = self.seen_at(event.message)
                elif isinstance(event, Requeued) and event.setback is RequeueReason.UNPROVEN:
                    unproven.add(event.item)
                elif isinstance(event, Batched):
                    submitted = self.ledger.items[name, event.item]
                    send = Send(name, event.item, submitted, seen_at, event.item in unproven)
                    found[family(event.transport_guid)] = send
        return found

    @cached_property
    def sent(self) -> list[tuple[Request, Element, tuple[Name, int]]]:
        """Each XML item that reached GIS and is still in the log, with its request and item."""
        return [
            (request, element, (send.name, int(send.item)))
            for request in self.gis.requests
            for element in request.items
            if (send := self._send(transport_guid(element))) and not send.loss
        ]

    @cached_property
    def writes(self) -> dict[Name, list[Applied]]:
        """The writes that GIS applied for each record, in order."""
        found = defaultdict(list)
        for write in filter(self._takes_effect, self.gis.register.writes):
            if (send := self.send_of(write)) and not _is_in_passing(send, write):
                found[send.name].append(Applied(send, write))
        return found

    def send_of(self, write: Write) -> Send | None:
        """Return the send that caused a write, or None if someone else made the write."""
        return self._send(write.transport_guid)

    def applied_to(self, thing: Thing) -> list[Applied]:
        """Return the relay's writes to one thing in GIS, less those made in passing."""
        ours = (Applied(send, write) for write in thing.writes if (send := self.send_of(write)))
        return [each for each in ours if not _is_in_passing(*each)]

    def writers(self, thing: Thing) -> set[Name]:
        """Return the records whose items GIS applied to a thing."""
        return {send.name for send, _ in self.applied_to(thing)}

    def row_of(self, write: Write) -> str:
        """Return the original id of a written row. A bill or an address may get a new id."""
        guid = write.guid
        while guid in self._corrections:
            guid = self._corrections[guid].guid
        return guid

    def row_histories(self, kind: Kind) -> list[list[Write]]:
        """Return one list for each row of a kind, with the writes to that row in order."""
        found = defaultdict(list)
        for write in self.gis.register.writes:
            if write.kind is kind and write not in self._corrections.values():
                found[self.row_of(write)].append(write)
        return list(found.values())

    def history_of(self, guid: str) -> list[Write]:
        """Return the writes to the row that has, or once had, that id."""
        if (thing := self.gis.register.named.get(guid)) is None:
            return []
        if thing.kind not in _RENEWED:
            return list(thing.writes)
        row = self.row_of(thing.writes[0])
        return next(each for each in self.row_histories(thing.kind) if each[0].guid == row)

    @cached_property
    def spans(self) -> dict[str, tuple[float, float]]:
        """When GIS first got each message, and when it was last asked for the result."""
        found: dict[str, tuple[float, float]] = {}
        for request in self.gis.requests:
            job = (
                self.gis.jobs.get(request.field("MessageGUID"))
                if request.operation == POLL
                else None
            )
            message = (job.request if job else request).message_guid
            found[message] = (found.get(message, (request.at,))[0], request.at)
        return found

    def seen_at(self, export: str) -> float:
        """Return the time up to which an export showed all that GIS did, given any of its pages.

        A later page need not show a write to what an earlier page covered.
        """
        began_at = self._first_asked.get(self._readings.get(export, export), inf)
        return began_at - self.gis.assumptions.export_lag_seconds

    def older_rows(self, name: Name) -> set[str]:
        """Return the ids of the rows that an earlier program made under a record's own number."""
        if name in self.ledger.foreign:
            return {self.ledger.foreign[name]}
        rows = self.ledger.rows_like(self.gis, name)
        older = {each.guid for each in rows if not each.writes[0].message_guid}
        return older - set(self.ledger.strangers)

    def was_applied(self, name: Name, item: int) -> bool:
        """Return whether GIS applied an item, or any part of it."""
        return any(send.item == item for send, _ in self.writes[name])

    def shows(self, writes: Sequence[Write], name: Name, item: int, but_for: str = "") -> bool:
        """Return whether any of these writes left GIS holding an item's content, less one field."""
        submitted, things = self.ledger.items[name, item], self.gis.register.named
        for data in self._resolutions(
            name, content.without(content.meant(submitted.data), but_for)
        ):
            held: dict[object, set[content.Fact]] = defaultdict(set)
            for place, write in enumerate(filter(self._takes_effect, writes)):
                if write.kind is Kind.ACCOUNT and not submitted.adopt:
                    kept = self._less_others_closing(things[write.guid], write, data)
                    earlier = content.without(self._last_sent(name, item), but_for)
                    if fields.holds(kept, data, earlier):
                        return True
                elif content.is_ended(write.data) == content.is_ended(data):
                    # GIS stores each value of an item as its own reading, so join them by message.
                    whole = write.message_guid if write.kind is Kind.READING else place
                    held[whole] |= content.facts_of(things[write.guid], write)
                    held[whole] |= self._facts_of_addresses(write)
            if any(content.facts(data) <= each for each in held.values()):
                return True
        return False

    def is_forced(self, name: Name) -> bool:
        """Return whether an operator overruled the relay for this record, or for a similar one."""
        return lookalike_group(name) in self.ledger.forced

    @cached_property
    def _corrections(self) -> dict[str, Write]:
        """The endings that GIS made in order to give a bill or an address a new id, by that id."""
        pairs = pairwise(self.gis.register.writes)
        return {
            new.guid: old
            for old, new in pairs
            if new.kind in _RENEWED and new.kind is old.kind and new.sent is old.sent
            if content.is_ended(old.data) and not content.is_ended(new.data)
        }

    @cached_property
    def _readings(self) -> dict[str, str]:
        """The id that all pages of one export share, by the MessageGUID of each."""
        messages = (event for _, event in self.events(Created))
        return {n.message_guid: n.export or n.follows or n.message_guid for n in messages}

    @cached_property
    def _first_asked(self) -> dict[str, float]:
        """When GIS got the first request of each of the `_readings`."""
        requests = reversed(self.gis.requests)
        return {self._readings.get(n.message_guid, n.message_guid): n.at for n in requests}

    def _facts_of_addresses(self, write: Write) -> set[content.Fact]:
        """Return the facts of the addresses that a contract had after a write."""
        if write.kind is not Kind.SUPPLY_CONTRACT:
            return set()
        addresses = self.gis.register.under(Kind.SUPPLY_ADDRESS, write.guid)
        held = filter(None, (each.as_of(write.at) for each in addresses))
        # The key by which an import's address names its subject is not kept.
        return content.facts({"PairKey": 1}).union(*(content.facts(each.data) for each in held))

    def _less_others_closing(self, account: Thing, write: Write, submitted: Data) -> Data:
        """Return what a write left in an account, less a closing that an item is to keep.

        Like any other field, a closing stays if staff typed it and the item says nothing of it. So
        does one of ours that a restore left no trace of, since it looks the same.
        """
        earlier = reversed(account.writes[: account.writes.index(write) + 1])
        closed = list(takewhile(lambda each: "Closed" in each.data, earlier))
        if "Closed" in submitted or not closed:
            return write.data
        ours = [n for n in map(self.send_of, closed) if n and "Closed" in n.submitted.data]
        if closed[-1].message_guid and not (ours and all(send.is_untraceable for send in ours)):
            return write.data
        return {field: value for field, value in write.data.items() if field != "Closed"}

    def _takes_effect(self, write: Write) -> bool:
        return not content.is_draft(write.data) and write not in self._corrections.values()

    def _send(self, guid: str | None) -> Send | None:
        return self.sends.get(family(guid)) if guid else None

    def _last_sent(self, name: Name, item: int) -> Data | None:
        """Return the data of the last accepted item before this one, if that item was sent."""
        accepted = (n for n in range(item - 1, 0, -1) if self.ledger.status(name, n) == "accepted")
        last = next(accepted, None)
        sends = (send for send, _ in self.writes[name] if send.item == last and not send.loss)
        return next((send.submitted.data for send in sends), None)

    def _resolutions(self, child: Name, data: Data) -> Iterator[Data]:
        """Yield the data with its references resolved, once for each choice of the parents' ids.

        A parent may have had several GIS ids over time.
        """
        refs = {each["ref"]: field for field, each in content.references(data, "ref")}
        choices = [self._ids(child, (child[0], key), field) for key, field in refs.items()]
        for ids in product(*choices):
            yield content.resolved(data, dict(zip(refs, ids, strict=True)).get)

    def _ids(self, child: Name, parent: Name, field: str) -> Collection[object]:
        """Return every id that `field` may hold when it refers to this parent."""
        heard = self.ledger.heard.items()
        ids = {each.gis_id for (name, _), each in heard if name == parent and each.gis_id}
        if not ids and field != "ServiceType" and child in self.ledger.by_number:
            ids = self.older_rows(parent)  # a number needs no accepted record
        if field == "ServiceType":  # a service is compared by its code, whatever the version
            codes = {self.gis.register.named[each].data["Code"] for each in ids}
            return [{"Code": code} for code in sorted(codes)]
        if field == "ServiceID":
            return {service_id(self.gis.register.accounts[each]) for each in ids}
        return ids


def _is_in_passing(send: Send, write: Write) -> bool:
    """Return whether a contract's import wrote to an address, or an address's to its contract."""
    pair = send.submitted.operation, write.kind
    return pair in ((CONTRACTS, Kind.SUPPLY_ADDRESS), (ADDRESSES, Kind.SUPPLY_CONTRACT))
