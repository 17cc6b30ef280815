"""Describes an operation's fields from the schemas, as they appear in a record or a query."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from gisrelay.adapters.soap import examples
from gisrelay.adapters.soap.model import UNBOUNDED, Field, Group
from gisrelay.adapters.soap.operation import Operation
from gisrelay.application.intake.validation import ELEMENT
from gisrelay.domain.content import HOUSE
from gisrelay.domain.errors import NotFoundError, suggest
from gisrelay.domain.operations import POINTERS, TRANSPORT_GUIDS, Turning, paging
from gisrelay.domain.recipes.default_recipe import DefaultRecipe
from gisrelay.domain.recipes.registry import Registry
from gisrelay.domain.values import Data

BOOK_ELEMENT = "book element"

_PAGING_FIELDS = ("Page", "Offset", "Limit")
_LIMITS = ("length", "minLength", "maxLength", "totalDigits", "fractionDigits")
_BOUNDS = ("minInclusive", "minExclusive", "maxInclusive", "maxExclusive")


@dataclass(frozen=True, slots=True)
class FieldDescription:
    """One field of a record or a query. `most` is None if it may repeat without limit.

    `choice` names the alternatives that the field is among, by their first fields.
    """

    path: str
    type: str
    required: bool
    most: int | None
    choice: str | None
    limits: Mapping[str, Any]
    description: str


class Description:
    """The fields of an export's query, or of one kind of item of an import."""

    def __init__(self, operation: Operation, recipes: Registry, element: str | None) -> None:
        self.operation = operation
        self.recipe = recipes.get(operation.name)
        shape = self.recipe or DefaultRecipe()
        self.elements = list(shape.elements(operation.layout))
        if element is not None and not operation.is_import:
            raise NotFoundError(f"{operation.name} is an export; only an import has elements")
        if element is not None and element not in self.elements:
            raise NotFoundError(
                f"{operation.name} has no {element!r}; {suggest(element, self.elements)}"
            )
        self.element = element or next(iter(self.elements), "")
        self._path = shape.path(self.element, ())

    def fields(self) -> Iterator[FieldDescription]:
        """Yield every field that a record or a query may have, depth first."""
        request = self.operation.request
        if not self.operation.is_import:
            yield from _fields_inside(request, "query", ())
            return
        shared = self.operation.layout.shared
        if self.recipe and self.recipe.reads_by_house and HOUSE not in shared:
            about = "The house that the record is read back by, unless its data names it"
            yield FieldDescription(f"context.{HOUSE}", "GUID", True, 1, None, {}, about)
        yield from (
            each
            for each in _fields_inside(request, "context", ())
            if each.path.split(".")[1] in shared
        )
        yield from _fields_inside(request.at(self._path), "data", ())

    def example(self) -> Data:
        """Return the smallest valid record, or query."""
        request, wanted = self.operation.request, self.recipe.in_example if self.recipe else ()
        whole = examples.example(request, {*self._path, *wanted})
        if not self.operation.is_import:
            is_paged = paging(self.operation.name).turning is not Turning.NEVER
            return {k: v for k, v in whole.items() if not (is_paged and k in _PAGING_FIELDS)}

        context = {name: whole[name] for name in whole if name in self.operation.layout.shared}
        if self.recipe and self.recipe.reads_by_house:
            context[HOUSE] = examples.HOUSE_GUID
        if self.element != self.elements[0]:
            context[ELEMENT] = self.element
        data = examples.example(request.at(self._path), wanted)
        return {"key": "1", "context": _as_submitted(context), "data": _as_submitted(data)}


def _as_submitted(value: Any) -> Any:  # noqa: ANN401
    """Return an example as a host writes it: no TransportGUIDs, and numbers for pointers."""
    if isinstance(value, list):
        return list(map(_as_submitted, value))
    if not isinstance(value, dict):
        return value
    kept = {name: inner for name, inner in value.items() if name not in TRANSPORT_GUIDS}
    return {name: 1 if name in POINTERS else _as_submitted(inner) for name, inner in kept.items()}


def _fields_inside(parent: Field, path: str, within: tuple[int, ...]) -> Iterator[FieldDescription]:
    """Yield the fields inside an element. `within` holds the types that are being walked."""
    if parent.is_plain:
        return
    leaves = {
        field.name: (is_mandatory, choice)
        for field, is_mandatory, choice in _leaves(parent.body.group)
    }
    for name, field in parent.fields.items():
        if name not in TRANSPORT_GUIDS:
            is_mandatory, choice = leaves.get(name, (True, None))
            yield _describe(field, f"{path}.{name}", is_mandatory=is_mandatory, choice=choice)
            if id(field.body) not in within:  # a type may hold itself
                yield from _fields_inside(field, f"{path}.{name}", (*within, id(field.body)))


def _leaves(
    group: Group, choice: str | None = None, *, is_mandatory: bool = True
) -> Iterator[tuple[Field, bool, str | None]]:
    """Yield each element of a group, with whether its groups are mandatory, and its choice."""
    is_mandatory = is_mandatory and bool(group.least)
    if group.is_choice and len(group.parts) > 1:
        options = (Group(parts=(part,)).leaves() for part in group.parts)
        choice = " | ".join(next(iter(leaves)).name for leaves in map(list, options) if leaves)
        is_mandatory = False
    for part in group.parts:
        if isinstance(part, Field):
            yield part, is_mandatory, choice
        else:
            yield from _leaves(part, choice, is_mandatory=is_mandatory)


def _describe(
    field: Field, path: str, *, is_mandatory: bool, choice: str | None
) -> FieldDescription:
    limits: dict[str, Any] = {"fixed": field.fixed} if field.fixed else {}
    if field.name in POINTERS:
        kind = f"number of the {POINTERS[field.name][0]}, from 1"
    elif not (simple := field.body.simple) or not field.is_plain:
        kind = BOOK_ELEMENT if field.body.type_name == "nsiRef" else "object"
    elif simple.is_guid:
        kind = "GUID"
    else:
        kind = "text" if simple.base in ("string", "token") else simple.base
        limits |= {
            name: simple.facets[name] for name in (*_LIMITS, *_BOUNDS) if name in simple.facets
        }
        limits |= {"pattern": simple.patterns[-1]} if simple.patterns else {}
        limits |= {"values": list(simple.choices)} if simple.choices else {}
    most = None if field.most == UNBOUNDED else field.most
    return FieldDescription(
        path, kind, is_mandatory and bool(field.least), most, choice, limits, field.description
    )
