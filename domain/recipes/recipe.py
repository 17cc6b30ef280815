"""The interface of a recipe, and the shapes in which it presents content for comparing."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from gisrelay.domain.values import Content, Data


@dataclass(frozen=True, slots=True)
class Identity:
    """What tells one thing in GIS from another."""

    gis_id: str | None
    natural_key: str | None
    closed: bool


@dataclass(frozen=True, slots=True)
class Row(Identity):
    """A row of GIS's, or our own content, as far as the recipe can compare the two."""

    view: str  # equal for equal content
    compared_in_full: bool  # False if it has fields that the view leaves out
    places: frozenset[str] = frozenset()  # the houses, premises and rooms that it lies in


class Holdings:
    """What a whole export showed GIS to hold."""

    def __init__(self, rows: Iterable[Row]) -> None:
        self._by_id = {row.gis_id: row for row in rows}
        self._by_key: dict[str | None, list[Row]] = defaultdict(list)
        for row in self._by_id.values():
            self._by_key[row.natural_key].append(row)
        # A row in several places may have only one of them in this house.
        self._places = {
            place for row in self._by_id.values() if len(row.places) == 1 for place in row.places
        }

    def must_show(self, ours: Row, house: str) -> bool:
        """Whether this export of the house would have our row, had GIS stored it."""
        return house in ours.places or not self._places.isdisjoint(ours.places)

    def matching(self, ours: Row, gis_id: str | None) -> Sequence[Row]:
        """The rows that could be our record: by GIS's id if known, else by natural key."""
        if gis_id is not None:
            return [self._by_id[gis_id]] if gis_id in self._by_id else []
        if ours.natural_key is None:
            return []
        # A closed row has given up its key, but a closing item may be about either kind.
        return [row for row in self._by_key[ours.natural_key] if ours.closed or not row.closed]


class Recipe(ABC):
    """Describes one import, and the export that reads it back."""

    operation: str
    export: str
    item_element: str
    row_element: str
    id_field: str
    natural_key_field: str

    @abstractmethod
    def context(self, data: Data, given: Data) -> Data:
        """The checked context of a record. Raises `InvalidRecordError`."""

    @abstractmethod
    def house(self, content: Content) -> str:
        """The house whose export should show the record."""

    @abstractmethod
    def query(self, house: str) -> Data:
        """The export's request for one house."""

    @abstractmethod
    def identity(self, data: Data) -> Identity:
        """Which thing an item's data, or an exported row, is about."""

    @abstractmethod
    def personal(self, data: Data) -> set[str]:
        """The values in an item's data that may point to a person."""

    @abstractmethod
    def row(self, data: Data) -> Row:
        """An item's data, or an exported row, in comparable form."""

    def holdings(self, exported: Sequence[tuple[str, Data]]) -> Holdings | None:
        """An export's rows. None if any is unreadable, since that one might be ours."""
        rows = [self.row(data) for name, data in exported if name == self.row_element]
        readable = len(rows) == len(exported) and all(row.gis_id for row in rows)
        return Holdings(rows) if readable else None
