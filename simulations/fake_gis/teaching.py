"""Lets a host teach the fake an operation, so that its recipe's read-back can be tested."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from copy import deepcopy
from typing import ClassVar

from gisrelay.adapters.soap import building, xml
from gisrelay.adapters.soap.model import Field
from gisrelay.adapters.soap.operation import Operation
from gisrelay.adapters.soap.xml import Element
from gisrelay.domain.values import Data, repeated
from gisrelay.simulations.fake_gis import codes
from gisrelay.simulations.fake_gis.codes import RefusedError
from gisrelay.simulations.fake_gis.context import ExportView, ImportContext, Stored
from gisrelay.simulations.fake_gis.elements import guid, holder, without
from gisrelay.simulations.fake_gis.kinds import others
from gisrelay.simulations.fake_gis.register import Kind, Register, Thing


class FakeOperation(ABC):
    """How GIS stores the items of one import, and exports them. Pass one to `FakeGis.teach`.

    Every value is text, and a field that may repeat is a list only if it does.

        class ParkingInGis(FakeOperation):
            operation, export = "importParkingSpaces", "exportParkingSpaces"
            row_element, id_field = "ParkingSpace", "SpaceGUID"

            def rows(self, query, held):
                return [{"SpaceGUID": guid, **space} for guid, space in held.items()]
    """

    operation: ClassVar[str]
    export: ClassVar[str]

    row_element: ClassVar[str]
    """The element of the export's result that each of `rows` is the content of."""

    id_field: ClassVar[str | None] = None
    """The field in which an item names the thing that it updates. Other items create one."""

    def store(self, item: Data, context: Data, earlier: Data | None) -> Data:  # noqa: ARG002
        """Return what GIS holds once it has applied the item, or raise `RefusedError(code)`.

        `context` has the request's fields beside its items, and `earlier` is what an update
        replaces. By default GIS holds the item as it came.
        """
        return item

    @abstractmethod
    def rows(self, query: Data, held: Mapping[str, Data]) -> Iterable[Data]:
        """Return the export's rows. `held` has the organisation's things, by their GUIDs."""


class TaughtHandler:
    """Answers an import and its export as a host's `FakeOperation` says."""

    def __init__(self, taught: FakeOperation, export: Operation) -> None:
        if (row := export.result.fields.get(taught.row_element)) is None:
            known = ", ".join(export.result_names) or "none"
            raise ValueError(f"{export.name} has no row {taught.row_element}; it has: {known}")
        self._taught = taught
        self._row = row
        self._things: dict[str, Thing] = {}

    def number(self, register: Register, item: Element) -> str:
        """Return the item's own number, by which a fault can be aimed at it."""
        return others.number(register, item)

    def store(self, context: ImportContext) -> Stored:
        """Create a thing, or update the one that the item names."""
        item, id_field = context.item, self._taught.id_field
        named = guid(item, id_field) if id_field else ""
        thing = context.known(Kind.OTHER, named) if named else None
        if thing and thing.guid not in self._things:
            raise RefusedError(codes.UNKNOWN_OBJECT)

        sent = without(item, ["TransportGUID", "TransportGuid", id_field or ""])
        earlier = deepcopy(thing.data) if thing else None
        data = self._taught.store(xml.content(sent), _fields_beside(item), earlier)
        thing = thing or context.add(Kind.OTHER)
        self._things[thing.guid] = thing
        context.write(thing, sent, context.register.houses_named(item), data)
        return Stored(thing.guid)

    def export(self, view: ExportView) -> list[Element]:
        """Return the rows for what this export can see."""
        held = {thing.guid: deepcopy(w.data) for thing, w in view.seen(self._things.values())}
        rows = list(self._taught.rows(xml.content(view.query), held))
        for row in rows:
            _check(self._row, row)
        return [building.build(self._row, row) for row in rows]


def _fields_beside(item: Element) -> Data:
    """Return the fields that stand beside the item, other than the items themselves."""
    if xml.name(parent := holder(item)) == "Body":  # the request is its own one item
        return {}
    return {name: each for name, each in xml.content(parent).items() if name != xml.name(item)}


def _check(field: Field, data: object) -> None:
    """Raise `ValueError` for a field that the schema lacks, which would silently be left out."""
    if field.is_plain != isinstance(data, str):
        raise ValueError(f"{field.name} must be {'text' if field.is_plain else 'a dict'}")
    for name, value in data.items() if isinstance(data, dict) else ():
        if name not in field.fields:
            raise ValueError(f"{field.name} has no field {name}; it has: {', '.join(field.fields)}")
        for each in repeated(value):
            _check(field.fields[name], each)
