"""A list of a house's things, which is cached and looked up like a reference book."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import ClassVar, NamedTuple

from gisrelay.domain.catalogue import Text
from gisrelay.domain.content import Content
from gisrelay.domain.links import GisNumber, Premises, Way
from gisrelay.domain.recipes.lookup import IdLookup
from gisrelay.domain.recipes.rows import Row
from gisrelay.domain.values import Data


class Designation(NamedTuple):
    """The number that people know a row by, and the kind of row within which it is unique."""

    number: str
    kind: str = ""


class CachedList(ABC):
    """How to fetch and read the list of what a house, or some other whole, has in it."""

    export: ClassVar[str]

    @abstractmethod
    def name(self, house: str) -> str:
        """Return the name that the cached list is stored under."""

    @abstractmethod
    def query(self, house: str) -> Data:
        """Return the export's request for the whole list."""

    @abstractmethod
    def elements(self, rows: Iterable[Data]) -> Iterator[Data]:
        """Yield what is to be cached of each thing in the export's rows."""

    @abstractmethod
    def not_given(self, house: str) -> Text:
        """Return what to tell the host when GIS refuses the export."""


class HouseList(CachedList, ABC):
    """A list in which references are looked up. A recipe offers it as its `house_list`.

    Each element has a `Code` and a `GUID`. One that references can name also has the fields of
    `numbered.as_element`.
    """

    operation: ClassVar[str]
    """The import whose records are rows of the list."""

    way: ClassVar[Way]
    """The word with which a reference names a row by its `Designation`."""

    fields: ClassVar[Mapping[str, str | None]]
    """The fields that take such a reference, each with an id's name, or None for the main id."""

    room_fields: ClassVar[Sequence[str]] = ()
    """The fields in which such a reference names a room too."""

    unique_fields: ClassVar[Mapping[str, str | None]] = {}
    """The fields that take `{"number": ...}`, GIS's own number for a row, with ids as above."""

    unique_id: ClassVar[str] = ""
    """The name of that number among a row's ids."""

    lookups: ClassVar[Sequence[IdLookup]] = ()
    """The exports that find a row by such a number, if that needs no house."""

    takes_any_kind: ClassVar[str | None] = None
    """The element in which such a number moves to the field for its kind of row."""

    changing_id: ClassVar[str | None] = None
    """The id that every update of a row renews, so that an old copy of the list cannot give it."""

    takes_closed: ClassVar[bool] = True
    """Whether a number means a closed row, if no other row has it."""

    is_personal: ClassVar[bool] = False
    """Whether the numbers identify people, so that a copy is deleted as soon as it is stale."""

    @abstractmethod
    def designation(self, content: Content) -> Designation | None:
        """Return the number that one of our records gives its row, if it gives any."""

    def numbers_of(self, row: Row) -> tuple[str, str]:
        """Return the `number` and the `room` of a `Numbered` that means a row of a snapshot."""
        return row.label, ""

    def lookup_for(self, number: str) -> IdLookup | None:
        """Return the one of the `lookups` that takes a number like that."""
        return next((each for each in self.lookups if each.length == len(number)), None)

    def field_for(self, kind: str, field: str) -> str:  # noqa: ARG002
        """Return the field for the id of a row of that kind: `field` itself, if that will do."""
        return field

    def in_offices(self, content: Content, offices: Collection[str]) -> Content:  # noqa: ARG002
        """Return a record as it must be, given that those stand-ins are non-residential premises.

        A record that is no row of this list stays as it is.
        """
        return content

    def natural_keys(self, number: str) -> Sequence[str]:  # noqa: ARG002
        """Return the natural keys that a row with the number may have. Each ends with the number.

        There are none if a number means nothing without a house.
        """
        return ()


class CodedList(HouseList, ABC):
    """A list whose elements are also found by their `Code`, which GIS gave and never changes."""

    finds: ClassVar[type[GisNumber] | type[Premises]]
    """The kind of thing that is looked up by its code."""

    number_field: ClassVar[str | None] = None
    """The field in which a host may write `{"number": ...}` in place of GIS's id."""

    @abstractmethod
    def not_found(self, house: str, code: str, matches: int) -> Text:
        """Return what to tell the host when no element has the code, or several do."""
