"""What a recipe is given, and gives back, when `pull` turns one of GIS's rows into a record."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

from gisrelay.domain.book_names import BookNames
from gisrelay.domain.content import Content
from gisrelay.domain.links import Way
from gisrelay.domain.numbered import KINDS
from gisrelay.domain.recipes.house_list import Designation, HouseList
from gisrelay.domain.recipes.rows import ExportIndex, Row
from gisrelay.domain.recipes.spellings import caseless, day, text
from gisrelay.domain.values import Data

METERED_RESOURCES = frozenset("123458")
"""The codes, in book 2, of what a meter can measure. They stay in force."""

_LASTING: dict[str, tuple[int, Iterable[object]]] = {
    "MunicipalResource": (2, METERED_RESOURCES),
    "VerificationInterval": (16, range(1, 21)),
    "State": (24, range(1, 4)),
    "PremisesCharacteristic": (30, range(1, 4)),
    "OlsonTZ": (32, range(1, 22)),
}
"""The book of each field whose codes the portal's own workbooks list, and those codes."""


class PulledRecord(NamedTuple):
    """One of GIS's rows as a host would write it. It gets the first of the `keys` that is free.

    `pull` adds the house to the `context`, and takes out the fields that the import lacks.
    """

    keys: Sequence[str]
    data: Data
    context: Data | None = None


class Surroundings:
    """The house and month that are being pulled, with the house's flats, accounts and meters.

    `read` returns one of those lists with its rows, and `read_book` a book's names if GIS gives
    them. Each is called only if a record needs it.
    """

    def __init__(
        self,
        house: str,
        period: str,
        read: Callable[[Way], tuple[HouseList, ExportIndex]],
        read_book: Callable[[int], BookNames | None],
    ) -> None:
        self.house = house
        self.period = period
        self._read = cache(read)
        self._read_book = cache(read_book)
        self._lists: dict[Way, tuple[ExportIndex, dict[str | None, str]]] = {}

    def in_house(self, name: str) -> str:
        """Return a key for a thing whose name other houses have too, such as `flat 1`."""
        return key_in_house(name, self.house)

    def row(self, way: Way, gis_id: str) -> Row | None:
        """Return the house's flat, account or meter with that id, if GIS shows it."""
        return self._list(way)[0].by_id(caseless(gis_id))

    def id_with(self, way: Way, other_id: str) -> str:
        """Return the main id of the row that has that among its `ids`, or else the same id."""
        found = (row.gis_id for row in self._list(way)[0] if other_id in row.ids.values())
        return next(found, None) or other_id

    def label(self, way: Way, gis_id: str) -> str:
        """Return the number of that flat, account or meter, or else its id."""
        row = self.row(way, gis_id)
        return (row and row.label) or caseless(gis_id)

    def reference(self, way: Way, gis_id: str) -> Data | str:
        """Return a reference such as `{"flat": "12"}` if it names only that row, or else the id."""
        number = self._list(way)[1].get(caseless(gis_id))
        return {way.value: number} if number else caseless(gis_id)

    def premises(self, gis_id: str) -> Data | str:
        """Return a reference to premises as `reference` does, with their kind."""
        named, row = self.reference(Way.FLAT, gis_id), self.row(Way.FLAT, gis_id)
        if not (row and isinstance(named, dict)):
            return named
        found = _designation(self._read(Way.FLAT)[0], row)
        words = {kind: word for word, kind in KINDS.items()}
        return named | {"kind": words[found.kind]} if found and found.kind in words else named

    def element(self, book: int, coded: Data) -> Data:
        """Return a book's element by its name if that means no other, or else as it was given."""
        names = self._read_book(book)
        name = names.unique_name(text(coded["Code"])) if names else None
        return {"book": book, "name": name} if name else coded

    def _list(self, way: Way) -> tuple[ExportIndex, dict[str | None, str]]:
        if way not in self._lists:
            listed, rows = self._read(way)
            live = ((n.gis_id, _designation(listed, n)) for n in rows if not n.closed)
            numbers = {gis_id: named.number for gis_id, named in live if named}
            counts = Counter(numbers.values())
            sure = {k: n for k, n in numbers.items() if counts[n] == 1 and n.isprintable()}
            self._lists[way] = rows, sure
        return self._lists[way]


def key_in_house(name: str, house: str) -> str:
    """Return a key that tells a thing from its namesakes in other houses."""
    return f"{name} of {house[:8]}"


def _designation(listed: HouseList, row: Row) -> Designation | None:
    return listed.designation(Content(row.data, {}, row.exported.get("kind", "")))


def as_written(value: Any, name: str = "") -> Any:  # noqa: ANN401
    """Return exported data with plain dates, lasting elements by code, and no labels of others.

    Other books' elements keep their GUIDs, since a code finds only an element that is in force.
    """
    if isinstance(value, list):
        return [as_written(each, name) for each in value]
    if not isinstance(value, dict):
        return (
            day(value) if isinstance(value, str) and name.endswith(("Date", "DateValue")) else value
        )
    if value.keys() - {"Name"} != {"Code", "GUID"}:
        return {field: as_written(inner, field) for field, inner in value.items()}
    book, codes = _LASTING.get(name, (0, ()))
    if text(value["Code"]) in map(str, codes):
        return {"book": book, "code": text(value["Code"])}
    return {"Code": value["Code"], "GUID": value["GUID"]}
