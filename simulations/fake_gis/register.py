"""The fake's database: everything that it holds, with every write that it ever applied."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TypeAlias

from gisrelay.adapters.soap.xml import Element
from gisrelay.domain.values import Data
from gisrelay.simulations.fake_gis.elements import text
from gisrelay.simulations.fake_gis.organisations import Organisations
from gisrelay.simulations.fake_gis.variants import Variant


class Kind(StrEnum):
    """A kind of thing in GIS. OTHER comes from a taught import, or one that is not modelled."""

    ACCOUNT = "account"
    HOUSE = "house"
    ENTRANCE = "entrance"
    LIFT = "lift"
    PREMISES = "premises"
    BLOCK = "block"
    ROOM = "room"
    METER = "meter"
    READING = "reading"
    SERVICE = "service"
    BILL = "bill"
    PAYMENT = "payment"
    ACKNOWLEDGMENT = "acknowledgment"
    DEBT_REQUEST = "debt-request"
    SUPPLY_CONTRACT = "supply-contract"
    SUPPLY_ADDRESS = "supply-address"
    OTHER = "other"


NUMBER_FIELDS = {
    Kind.ACCOUNT: "AccountNumber",
    Kind.ENTRANCE: "EntranceNum",
    Kind.LIFT: "FactoryNum",
    Kind.PREMISES: "PremisesNum",
    Kind.BLOCK: "BlockNum",
    Kind.ROOM: "RoomNumber",
    Kind.METER: "BasicChatacteristicts/MeteringDeviceNumber",
    Kind.SERVICE: "Name",
    Kind.BILL: "PaymentDocumentNumber",
    Kind.SUPPLY_CONTRACT: ".//ContractNumber",
    Kind.SUPPLY_ADDRESS: "ApartmentNumber",
    Kind.DEBT_REQUEST: "requestInfo/requestNumber",
}


@dataclass(frozen=True, slots=True)
class Write:
    """One item applied to one thing. A write through the portal has no GUIDs.

    `element` and `data` are what the thing held afterwards; `sent` is the item as it came.
    """

    guid: str
    kind: Kind
    at: float
    message_guid: str | None
    transport_guid: str | None
    element: Element
    houses: frozenset[str]
    data: Data
    sent: Element


@dataclass(slots=True)
class Thing:
    """One object that GIS holds, with its history. `guid` is its id, and `parent` its parent's."""

    guid: str
    org: str
    kind: Kind
    serial: int
    parent: str | None = None
    writes: list[Write] = field(default_factory=list)
    gis_number: str = ""  # a meter's number or an account's ServiceID; by default from its serial

    @property
    def element(self) -> Element:
        """The XML that the thing holds now."""
        return self.writes[-1].element

    @property
    def data(self) -> Data:
        """The fields that the thing holds now, by name."""
        return self.writes[-1].data

    @property
    def houses(self) -> frozenset[str]:
        """The houses that the thing lies in."""
        return self.writes[-1].houses

    @property
    def number(self) -> str | None:
        """The organisation's own number for the thing, if its kind has one."""
        path = NUMBER_FIELDS.get(self.kind)
        return (path and text(self.element, path)) or None

    def as_of(self, moment: float) -> Write | None:
        """Return the latest write at that moment, or None if the thing did not exist yet."""
        return next((each for each in reversed(self.writes) if each.at <= moment), None)


Account: TypeAlias = Thing


class Register:
    """Holds every thing. Like GIS, it does not notice when two things have one number."""

    def __init__(self) -> None:
        self.things: dict[Kind, dict[str, Thing]] = {kind: {} for kind in Kind}
        self.accounts = self.things[Kind.ACCOUNT]
        self.writes: list[Write] = []
        self.organisations = Organisations()
        self.variants: set[Variant] = set()
        self.house_of: dict[str, str] = {}  # by the id of premises or a room
        self.reserved: set[tuple[str, str]] = set()  # see `reserve`
        self.matched: set[str] = set()  # the bills matched to a payment that no export shows
        self.matches_of: dict[str, list[Thing]] = defaultdict(list)  # the lines, by payment
        self.unexportable: set[str] = set()  # the accounts whose bills are exported as an error
        self.refuses_unknown_accounts = False  # one unknown id then fails a whole export
        self.max_bill_export_bytes = 10_000_000
        self.named: dict[str, Thing] = {}  # by id, a meter's version, or an account's ServiceID
        self.made_from: dict[Element, Thing] = {}  # by the item that was sent
        self._children: dict[tuple[Kind, str | None], list[Thing]] = defaultdict(list)
        self._ever_in: dict[tuple[Kind, str], dict[str, Thing]] = defaultdict(dict)

    def reserve(self, org: str, guid: str) -> None:
        """Let the first item that names this id create the account, as if it had been there."""
        self.reserved.add((org, guid))

    def add(self, kind: Kind, org: str, guid: str, parent: str | None) -> Thing:
        """Add a new thing. It holds nothing until its first write is recorded."""
        thing = Thing(guid, org, kind, len(self.things[kind]) + 1, parent)
        self.things[kind][guid] = self.named[guid] = thing
        self._children[kind, parent].append(thing)
        return thing

    def record(self, thing: Thing, write: Write) -> None:
        """Apply a write."""
        thing.writes.append(write)
        self.writes.append(write)
        self.made_from[write.sent] = thing
        for house in write.houses:
            self._ever_in[thing.kind, house][thing.guid] = thing

    def get(self, kind: Kind, org: str, name: str) -> Thing | None:
        """Return the organisation's thing of that kind, by any of GIS's ids for it."""
        thing = self.things[kind].get(name) or self.named.get(name)
        return thing if thing and (thing.kind, thing.org) == (kind, org) else None

    def under(self, kind: Kind, parent: str) -> list[Thing]:
        """Return a thing's children of one kind, oldest first."""
        return self._children[kind, parent]

    def ever_in(self, kind: Kind, house: str) -> Iterable[Thing]:
        """Return the things of one kind that lie in a house, or once did."""
        return self._ever_in[kind, house].values()

    def houses_named(self, element: Element) -> set[str]:
        """Return the houses that an element names, directly or by the id of a thing in them."""
        houses = {(each.text or "").lower() for each in element.iter("{*}FIASHouseGuid")}
        for value in (each.text for each in element.iter() if each.text):
            if thing := self.named.get(value) or self.named.get(value.lower()):
                houses |= thing.houses
            elif value.lower() in self.house_of:
                houses.add(self.house_of[value.lower()])
        return houses
