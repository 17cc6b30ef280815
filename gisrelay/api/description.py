"""Describes an operation's fields from the schemas, as they appear in a record or a query."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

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

_MOST_NAMED = 8
_LIST_INDEX = re.compile(r"\[[0-9]+\]")  # so that a path can be pasted from an error
_PAGING_FIELDS = ("Page", "Offset", "Limit")
_LIMITS = ("length", "minLength", "maxLength", "totalDigits", "fractionDigits")
_BOUNDS = ("minInclusive", "minExclusive", "maxInclusive", "maxExclusive")


@dataclass(frozen=True, slots=True)
class FieldDescription:
    """One field of a record or a query. `most` is None if it may repeat without limit.

    `choice` names the alternatives that the field is among, by their first fields.
    `alternatives` spells them out: `A + [B]` is A with an optional B, and `(C | D)` either one.
    """

    path: str
    type: str
    required: bool
    most: int | None
    choice: str | None
    limits: Mapping[str, Any]
    description: str
    alternatives: tuple[str, ...] = ()
    is_choice_required: bool = False


class _Choice(NamedTuple):
    """The choice that a field is in, for the fields of `FieldDescription` that tell of it."""

    first_fields: str | None = None
    alternatives: tuple[str, ...] = ()
    is_required: bool = False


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
        self.own_fields = shape.own_fields if [self.element] == self.elements[:1] else ()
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
            for each in _fields_inside(request, "context", (), request.fields.keys() - shared)
            if each.path.split(".")[1] in shared
        )
        for own in self.own_fields:
            most, path = None if own.is_list else 1, f"data.{own.path}"
            yield FieldDescription(path, own.type, own.is_required, most, None, {}, own.about)
        yield from _fields_inside(request.at(self._path), "data", ())

    def branch(self, name: str | None, depth: int | None) -> list[FieldDescription]:
        """Return a field with those inside it, or else every field, down to `depth` levels.

        `name` is a path, or as much of its end as names one field. Raises `NotFoundError`.
        """
        fields = list(self.fields())
        top = _path_named(name, [each.path for each in fields]) if name is not None else ""
        inside = (each for each in fields if not top or f"{each.path}.".startswith(f"{top}."))
        return [n for n in inside if not depth or n.path.count(".") <= top.count(".") + depth]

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
        if self.recipe and self.recipe.own_example and self.element == self.elements[0]:
            data = self.recipe.own_example
        return {"key": "1", "context": _as_submitted(context), "data": _as_submitted(data)}


def _as_submitted(value: Any) -> Any:  # noqa: ANN401
    """Return an example as a host writes it: no TransportGUIDs, and numbers for pointers."""
    if isinstance(value, list):
        return list(map(_as_submitted, value))
    if not isinstance(value, dict):
        return value
    kept = {name: inner for name, inner in value.items() if name not in TRANSPORT_GUIDS}
    return {name: 1 if name in POINTERS else _as_submitted(inner) for name, inner in kept.items()}


def _path_named(name: str, paths: list[str]) -> str:
    """Return the path that ends in `name`. Of several, one right below the root wins."""
    wanted = "." + _LIST_INDEX.sub("", name).strip().lower()
    found = [path for path in paths if f".{path}".lower().endswith(wanted)]
    whole = [path for path in found if path.count(".") <= wanted.count(".")]
    if len(found := whole or found) == 1:
        return found[0]
    if found:
        more = ", …" if found[_MOST_NAMED:] else ""
        raise NotFoundError(
            f"{name!r} names several fields: {', '.join(found[:_MOST_NAMED])}{more}"
        )
    steps = min(wanted.count("."), max((path.count(".") for path in paths), default=1))
    endings = dict.fromkeys(".".join(path.split(".")[-steps:]) for path in paths)
    raise NotFoundError(f"there is no field {name!r}; {suggest(name, list(endings))}")


def _fields_inside(
    parent: Field, path: str, within: tuple[int, ...], unshown: Collection[str] = TRANSPORT_GUIDS
) -> Iterator[FieldDescription]:
    """Yield the fields inside an element. `within` holds the types that are being walked."""
    if parent.is_plain:
        return
    leaves = {
        field.name: (is_mandatory, choice)
        for field, is_mandatory, choice in _leaves(parent.body.group, _Choice(), unshown)
    }
    for name, field in parent.fields.items():
        if name not in TRANSPORT_GUIDS:
            is_mandatory, choice = leaves.get(name, (True, _Choice()))
            yield _describe(field, f"{path}.{name}", is_mandatory=is_mandatory, choice=choice)
            if id(field.body) not in within:  # a type may hold itself
                yield from _fields_inside(field, f"{path}.{name}", (*within, id(field.body)))


def _leaves(
    group: Group, choice: _Choice, unshown: Collection[str], *, is_mandatory: bool = True
) -> Iterator[tuple[Field, bool, _Choice]]:
    """Yield each element of a group, with whether its groups are mandatory, and its choice."""
    is_mandatory = is_mandatory and bool(group.least)
    if group.is_choice and len(group.parts) > 1:
        options = (Group(parts=(part,)).leaves() for part in group.parts)
        first = " | ".join(next(iter(leaves)).name for leaves in map(list, options) if leaves)
        choice = choice._replace(first_fields=first)
        spelled = tuple(filter(None, (_spelled(part, unshown) for part in group.parts)))
        if spelled[1:] and not choice.alternatives:  # an outer choice spells the inner ones too
            choice = _Choice(first, spelled, is_mandatory and not _may_be_empty(group))
        is_mandatory = False
    for part in group.parts:
        if isinstance(part, Field):
            yield part, is_mandatory, choice
        else:
            yield from _leaves(part, choice, unshown, is_mandatory=is_mandatory)


def _spelled(part: Field | Group, unshown: Collection[str]) -> str:
    """Return the fields of one alternative, as `FieldDescription.alternatives` has them."""
    if isinstance(part, Field):
        said = "" if part.name in unshown else part.name
    else:
        inner = [each for each in (_spelled(n, unshown) for n in part.parts) if each]
        said = (" | " if part.is_choice else " + ").join(inner)
        said = f"({said})" if part.is_choice and inner[1:] and part.least else said
    return f"[{said}]" if said and not part.least else said


def _may_be_empty(part: Field | Group) -> bool:
    if isinstance(part, Field) or not part.least:
        return not part.least
    return (any if part.is_choice else all)(map(_may_be_empty, part.parts))


def _describe(field: Field, path: str, *, is_mandatory: bool, choice: _Choice) -> FieldDescription:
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
        path,
        kind,
        is_mandatory and bool(field.least),
        most,
        choice.first_fields,
        limits,
        field.description,
        choice.alternatives,
        choice.is_required,
    )
