"""An export that finds things by their numbers, many to a query. Its answers are cached."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence

from gisrelay.domain.values import Data


class Lookup(ABC):
    """How to ask GIS about numbers that need no house, and what to keep of its answer."""

    title: str
    """What the exports are stored under, and what a waiting record's reason calls them."""

    export: str

    most: int
    """How many numbers one query takes."""

    @abstractmethod
    def query(self, numbers: Sequence[str]) -> Data:
        """Return the export's request for those numbers."""

    @abstractmethod
    def elements(self, rows: Iterable[Data]) -> Iterator[Data]:
        """Yield what is to be cached of each row. Its `Code` is the number that it answers."""


class IdLookup(Lookup, ABC):
    """A lookup of a `HouseList`'s rows by one of their ids. Elements are as in that list."""

    id: str

    length: int
    """How many characters such an id has."""

    is_shared: bool
    """Whether several rows may have one such id."""
