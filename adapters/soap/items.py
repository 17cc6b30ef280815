"""Checks submitted data against the schema, and names each problem by its field."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from gisrelay.adapters.soap import xml
from gisrelay.adapters.soap.model import Field, Simple
from gisrelay.adapters.soap.values import admits_blank, is_blank, snils, speller
from gisrelay.adapters.soap.wsdl import Violation
from gisrelay.adapters.soap.xml import TEXT
from gisrelay.domain.errors import Problem, suggest
from gisrelay.domain.operations import ITEM, POINTERS, TRANSPORT_GUIDS
from gisrelay.domain.values import Data, repeated

MAX_REPEATS = 20_000

_NOISE = re.compile(r"^Element '[^']*'[:,] (\[facet '\w+'\] )?|\{[^}]*://[^}]*\}")
_SIGNATURE = re.compile(r"(?<=\( )Signature, ")  # it may stand there, but is not the user's to give


class Normaliser:
    """Keeps known fields alone, gives each value its one spelling, and collects the `problems`.

    In a query, TransportGUIDs are the user's to give.
    """

    def __init__(self, *, is_query: bool) -> None:
        self.problems: list[Problem] = []
        self._ours = frozenset() if is_query else TRANSPORT_GUIDS

    def value(self, field: Field, given: object, path: str) -> Any:  # noqa: ANN401
        """One occurrence of a field."""
        simple = field.body.simple
        if simple and field.is_plain:
            try:
                return _speller_of(field.name, simple)(given)
            except ValueError as error:
                self.problems.append(Problem(path, str(error)))
                return None
        if simple and not isinstance(given, Mapping):
            given = {TEXT: given}
        if not isinstance(given, Mapping):
            self.problems.append(Problem(path, "must be an object"))
            return None

        if field.body.type_name == "nsiRef" and "code" in given:
            cause = 'is required beside `code`, as in {"book": 2, "code": "1"}'
            self.problems.append(Problem(f"{path}.book", cause))
            return None

        stated = {name: each for name, each in given.items() if each is not None and each != []}
        known = field.fields
        present = {n for n, each in stated.items() if not (n in known and is_blank(known[n], each))}
        chosen = field.chosen(present)
        self.problems.extend(self._misnamed(field, given, present, chosen, path))
        # A required element cannot be left out, so it goes blank where the schema allows that.
        return {
            inner.name: self.values(inner, stated[inner.name], f"{path}.{inner.name}")
            for inner in chosen
            if inner.name in stated and inner.name not in self._ours
            if inner.name in present or (inner.least and admits_blank(inner, stated[inner.name]))
        }

    def values(self, field: Field, given: object, path: str) -> Any:  # noqa: ANN401
        """All occurrences of a field: a list if it may repeat."""
        if field.most == 1:
            return self.value(field, given, path)
        values = given if isinstance(given, list | tuple) else [given]
        if len(values) > (most := min(field.most, MAX_REPEATS)):
            self.problems.append(Problem(path, f"has more than {most} entries"))
            return None
        # A blank object keeps its place, since other entries may point to one by its number.
        return [
            self.value(field, each, f"{path}[{n}]")
            for n, each in enumerate(values)
            if not (field.is_plain and len(values) > 1 and is_blank(field, each))
        ]

    def _misnamed(
        self,
        field: Field,
        given: Mapping[Any, Any],
        present: set[Any],
        chosen: tuple[Field, ...],
        path: str,
    ) -> Iterator[Problem]:
        for name in given.keys() - {each.name for each in chosen} | given.keys() & self._ours:
            if name in self._ours:
                yield Problem(f"{path}.{name}", "is set by gisrelay; leave it out")
            elif name not in field.fields:
                hint = suggest(str(name), (n for n in field.fields if n not in self._ours))
                yield Problem(f"{path}.{name!s:.60}", f"unknown field; {hint}")
            elif name in present:
                cause = "is one of several alternatives; leave out all but one of them"
                yield Problem(f"{path}.{name}", cause)


def lacking(field: Field, data: Any, path: str) -> Iterator[Problem]:  # noqa: ANN401
    """The required fields that a request's content does not have."""
    if field.is_plain:
        return
    path = "data" if ITEM in data else path
    for inner in field.chosen(data):
        place = f"{path}.{inner.name}"
        if inner.name not in data and inner.least and inner.name not in TRANSPORT_GUIDS:
            yield Problem(place, "is required")
        for index, each in enumerate(repeated(data.get(inner.name))):
            yield from lacking(inner, each, f"{place}[{index}]" if inner.most > 1 else place)


def explain(violation: Violation, request: Field, content: Data, root: str) -> Problem:
    """A violation within a request, in the names of what was submitted."""
    *steps, _ = [violation.element, *violation.element.iterancestors()]
    value: Any = content
    field, path = request, "data" if ITEM in content else root
    for element in reversed(steps):
        name = xml.name(element)
        field, value, path = field.fields[name], value.get(name), f"{path}.{name}"
        if isinstance(value, list):
            index = len(list(element.itersiblings(str(element.tag), preceding=True)))
            path, value = f"{path}[{index}]", value[index]
        parent = path.rpartition(".")[0]
        path = "data" if isinstance(value, dict) and ITEM in value else path

    cause = _SIGNATURE.sub("", _NOISE.sub("", violation.message)).rstrip(".")[:400]
    # The validator blames the element that stands where a required one should.
    if expected := re.fullmatch(r"This element is not expected\. Expected is (.*)", cause):
        return Problem(parent if steps else path, f"lacks a field: expected {expected[1]}")
    if fixed := re.search("fixed value constraint '(true|false)'$", cause):
        return Problem(path, f"can only be {fixed[1]}; leave it out instead")
    return Problem(path, cause)


def _speller_of(name: str, simple: Simple) -> Callable[[object], str]:
    if name in POINTERS:
        return _pointer
    return snils if name == "SNILS" else speller(simple)


def _pointer(given: object) -> str:
    spelled = str(given).strip() if isinstance(given, int | str) else ""
    if not re.fullmatch("[1-9][0-9]{0,5}", spelled):
        raise ValueError("must be the number, from 1, of the entry that it points to")
    return spelled
