"""Replaces the names and addresses in what a host submits with the GUIDs that they stand for."""

from functools import cached_property
from typing import Any

from gisrelay.application.ports import Ports
from gisrelay.application.queries.directory import read_directory
from gisrelay.application.references.extraction import MAX_DEPTH
from gisrelay.domain.content import HOUSE
from gisrelay.domain.directory.directory import Directory
from gisrelay.domain.directory.names import Named, is_name
from gisrelay.domain.values import LISTS, OBJECTS, SCALARS, Data

_HOUSE_FIELDS = frozenset({HOUSE, "FIASHouseGUID"})


class NameResolver:
    """Resolves names for one input. It reads the directory once, and only if it meets a name.

    Its methods raise `InvalidRecordError` for a name that is unknown or ambiguous.
    """

    def __init__(self, ports: Ports) -> None:
        self._ports = ports

    @cached_property
    def directory(self) -> Directory:
        """The directory, which is read once for the whole input."""
        return read_directory(self._ports)

    def record(self, record: Data) -> Data:
        """Return a record with GUIDs for its organisation and its houses."""
        org = record.get("org")
        return {
            **record,
            "org": self.directory.orgs.resolve(org, "org") if is_name(org) else org,
            "context": self.houses_in(record.get("context"), "context"),
            "data": self.houses_in(record.get("data"), "data"),
        }

    def meet(self, house: str, address: str) -> None:
        """Let the rest of the input name a house by the address that its record has just given."""
        self.directory.houses.meet(Named(address, house))

    def houses_in(
        self, given: object, place: str, depth: int = 0, *, is_house: bool = False
    ) -> Any:  # noqa: ANN401
        """Return data with a GUID in place of each address that stands in a house's field."""
        if is_house and is_name(given):
            return self.directory.houses.resolve(given, place)
        if depth > MAX_DEPTH:  # validation refuses it
            return given
        if isinstance(given, LISTS):
            return [
                self.houses_in(each, f"{place}[{n}]", depth + 1, is_house=is_house)
                for n, each in enumerate(given)
            ]
        if not isinstance(given, OBJECTS):
            return given
        data = dict(given)
        for name, each in given.items():
            if (is_house := name in _HOUSE_FIELDS) or not isinstance(each, SCALARS):
                data[name] = self.houses_in(each, f"{place}.{name}", depth + 1, is_house=is_house)
        return data
