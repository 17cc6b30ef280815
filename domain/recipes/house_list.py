"""A list of a house's things, which is cached and looked up like a reference book."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import ClassVar

from gisrelay.domain.catalogue import Text
from gisrelay.domain.links import GisNumber, Premises
from gisrelay.domain.values import Data


class HouseList(ABC):
    """How to fetch and read one such list. A recipe offers it as its `house_list`."""

    finds: ClassVar[type[GisNumber] | type[Premises]]
    """The kind of thing that is looked up in the list."""

    export: ClassVar[str]

    number_field: ClassVar[str | None] = None
    """The field in which a host may write `{"number": ...}` in place of GIS's id."""

    @abstractmethod
    def name(self, house: str) -> str:
        """Return the name that the cached list is stored under."""

    @abstractmethod
    def query(self, house: str) -> Data:
        """Return the export's request for the whole list."""

    @abstractmethod
    def elements(self, rows: Iterable[Data]) -> Iterator[Data]:
        """Yield the `Code` and `GUID` of each thing in the export's rows."""

    @abstractmethod
    def not_given(self, house: str) -> Text:
        """Return what to tell the host when GIS refuses the export."""

    @abstractmethod
    def not_found(self, house: str, code: str, matches: int) -> Text:
        """Return what to tell the host when no element has the code, or several do."""
