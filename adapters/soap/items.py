"""Checks submitted data against the schema, and names each problem by its field."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from zeep.xsd import ComplexType, Element, Sequence

from gisrelay.adapters.soap import xml
from gisrelay.adapters.soap.service import Violation
from gisrelay.adapters.soap.values import speller
from gisrelay.domain.errors import Problem, suggest
from gisrelay.domain.values import Data

TRANSPORT_GUID = "TransportGUID"
MAX_REPEATS = 1_000

_NOISE = re.compile(r"^Element '[^']*': (\[facet '\w+'\] )?|\{[^}]*://[^}]*\}")


def normalise(model: Any, given: object, path: str, problems: list[Problem]) -> Any:  # noqa: ANN401
    """`given` with known fields alone and each value in its one spelling, by zeep's `model`."""
    if not isinstance(model, ComplexType):
        try:
            xsd_type: type = type(model)
            return speller(xsd_type)(given)
        except ValueError as error:
            problems.append(Problem(path, str(error)))
            return None
    if not isinstance(given, Mapping):
        problems.append(Problem(path, "must be an object"))
        return None

    fields = dict(model.elements)
    problems.extend(_misnamed(fields, given, path))
    data: Data = {}
    for name, element in fields.items():
        value, place = given.get(name), f"{path}.{name}"
        if value is None or name == TRANSPORT_GUID:
            continue
        if not element.accepts_multiple:
            data[name] = normalise(element.type, value, place, problems)
            continue
        values = value if isinstance(value, list | tuple) else [value]
        if len(values) > MAX_REPEATS:
            problems.append(Problem(place, f"has more than {MAX_REPEATS} entries"))
        elif values:
            data[name] = [
                normalise(element.type, each, f"{place}[{index}]", problems)
                for index, each in enumerate(values)
            ]
    problems.extend(
        Problem(f"{path}.{name}", "is required")
        for name in _required(model.elements_nested)
        if name not in data and name != TRANSPORT_GUID
    )
    return data


def dropped(data: Data, built: xml.Element, path: str) -> Iterator[Problem]:
    """Fields that zeep left out: of several alternatives it keeps one, and says nothing."""
    children: dict[str, list[xml.Element]] = {}
    for child in built:
        children.setdefault(xml.name(child), []).append(child)
    for name, value in data.items():
        if name not in children:
            yield Problem(
                f"{path}.{name}", "is one of several alternatives; leave out all but one of them"
            )
        elif isinstance(value, dict):
            yield from dropped(value, children[name][0], f"{path}.{name}")
        elif isinstance(value, list):
            for index, (each, child) in enumerate(zip(value, children[name], strict=True)):
                if isinstance(each, dict):
                    yield from dropped(each, child, f"{path}.{name}[{index}]")


def explain(violation: Violation, item: xml.Element, data: Data) -> Problem:
    """A violation within `item`, in the names of the submitted `data`."""
    steps = [violation.element, *violation.element.iterancestors()]
    inside = reversed(steps[: steps.index(item)]) if item in steps else []
    path, value = "data", data
    for element in inside:
        name = xml.name(element)
        path, value = f"{path}.{name}", value.get(name, {})
        if isinstance(value, list):
            index = len(list(element.itersiblings(str(element.tag), preceding=True)))
            path, value = f"{path}[{index}]", value[index]

    cause = _NOISE.sub("", violation.message).rstrip(".")[:400]
    # The validator blames the element that stands where a required one should.
    if expected := re.fullmatch(r"This element is not expected\. Expected is (.*)", cause):
        return Problem(path.rpartition(".")[0], f"lacks a field: expected {expected[1]}")
    if cause.endswith("fixed value constraint 'true'"):
        return Problem(path, "can only be true; leave it out instead")
    return Problem(path, cause)


def _required(parts: Iterable[tuple[str | None, Any]]) -> Iterator[str]:
    """The fields that must be there whatever else is. The validator sees to the rest."""
    for _, part in parts:
        if isinstance(part, Element) and part.min_occurs and not part.nillable:
            yield str(part.name)
        elif isinstance(part, Sequence) and part.min_occurs:
            yield from _required(part.elements_nested)


def _misnamed(fields: Mapping[str, Any], given: Mapping[Any, Any], path: str) -> Iterator[Problem]:
    known = [name for name in fields if name != TRANSPORT_GUID]
    for name in given:
        if name == TRANSPORT_GUID:
            yield Problem(f"{path}.{name}", "is set by gisrelay; leave it out")
        elif name not in fields:
            yield Problem(f"{path}.{name!s:.60}", f"unknown field; {suggest(str(name), known)}")
