"""What the fake hands to the code that stores an item, or answers an export."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias, TypeVar

from gisrelay.adapters.soap import xml
from gisrelay.adapters.soap.xml import Element
from gisrelay.domain.values import Data
from gisrelay.simulations.fake_gis import codes
from gisrelay.simulations.fake_gis.books import Books
from gisrelay.simulations.fake_gis.codes import RefusedError
from gisrelay.simulations.fake_gis.elements import namespace, text
from gisrelay.simulations.fake_gis.register import Kind, Register, Thing, Write

Row = TypeVar("Row")
Held: TypeAlias = tuple[Thing, Write]


def transport_guid(item: Element) -> str:
    """Return an item's TransportGUID, whichever way the schema spells that name."""
    return text(item, "TransportGUID") or text(item, "TransportGuid")


@dataclass(frozen=True, slots=True)
class Stored:
    """The ids and details that the result line of a stored item reports."""

    guid: str | None = None
    unique_number: str | None = None
    details: Sequence[Element] = ()


@dataclass(frozen=True, slots=True)
class ImportContext:
    """One item to store, with access to the register. One from the portal has no MessageGUID."""

    register: Register
    books: Books
    new_guid: Callable[[], str]
    org: str
    item: Element
    at: float
    message_guid: str | None
    interrupted: bool = False  # the import breaks down as it stores this item

    def known(self, kind: Kind, name: str) -> Thing:
        """Return the organisation's thing with that id, or raise `RefusedError`."""
        thing = self.register.get(kind, self.org, name)
        if thing is None:
            raise RefusedError(codes.UNKNOWN_OBJECT)
        return thing

    def check_references(self) -> None:
        """Refuse an item that names an element which this fake's books do not have."""
        for reference in self.item.iter(f"{{{namespace('nsi-base')}}}GUID"):
            if not self.books.knows((reference.text or "").lower(), self.org):
                raise RefusedError(codes.FOREIGN_BOOK_ELEMENT)

    def add(self, kind: Kind, guid: str | None = None, *, parent: Thing | None = None) -> Thing:
        """Add a thing for the organisation. Do not refuse the item before its first `write`."""
        return self.register.add(
            kind, self.org, guid or self.new_guid(), parent.guid if parent else None
        )

    def write(
        self,
        thing: Thing,
        element: Element,
        houses: Iterable[str] | None = None,
        data: Data | None = None,
    ) -> None:
        """Make the thing hold `element`, and `data` if that is not just the element's content.

        The thing stays in its houses unless others are given.
        """
        write = Write(
            guid=thing.guid,
            kind=thing.kind,
            at=self.at,
            message_guid=self.message_guid,
            transport_guid=(self.message_guid and transport_guid(self.item)) or None,
            element=element,
            houses=thing.houses if houses is None else frozenset(houses),
            data=xml.content(element) if data is None else data,
            sent=self.item,
        )
        self.register.record(thing, write)


@dataclass(frozen=True, slots=True)
class ExportView:
    """One export's query, with the organisation's things as they stood at `moment`."""

    register: Register
    books: Books
    org: str
    query: Element
    now: float
    moment: float
    page_size: int
    honours_exclusions: bool

    def seen(self, things: Iterable[Thing | None]) -> Iterator[Held]:
        """Yield the things that the export can see, each with the write that it sees."""
        for thing in things:
            if thing and thing.org == self.org and (write := thing.as_of(self.moment)):
                yield thing, write

    def by_id(self, kind: Kind, names: Iterable[str]) -> list[Held]:
        """Return the things with those ids, each once."""
        things = (self.register.get(kind, self.org, name) for name in dict.fromkeys(names))
        return list(self.seen(things))

    def of_kind(self, kind: Kind) -> list[Held]:
        """Return all the things of one kind, oldest first."""
        return list(self.seen(self.register.things[kind].values()))

    def under(self, kind: Kind, parent: Thing) -> list[Held]:
        """Return a thing's children of one kind."""
        return list(self.seen(self.register.under(kind, parent.guid)))

    def in_house(self, kind: Kind, house: str) -> list[Held]:
        """Return a house's things of one kind."""
        found = self.seen(self.register.ever_in(kind, house))
        return [(thing, write) for thing, write in found if house in write.houses]

    def page(self, rows: Sequence[tuple[Thing, Row]], cursor: str) -> tuple[list[Row], str | None]:
        """Return the page that starts at the cursor, and the next page's cursor if there is one."""
        first = self.register.named.get(cursor)
        if cursor and first is None:
            raise RefusedError(codes.UNKNOWN_OBJECT)
        # By age, not by place, so that a row which has left the selection still serves as a cursor.
        left = [row for row in rows if first is None or row[0].serial >= first.serial]
        left.sort(key=lambda row: row[0].serial)
        following = left[self.page_size][0].guid if len(left) > self.page_size else None
        return [row for _, row in left[: self.page_size]], following
