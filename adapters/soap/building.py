"""Turns data into an element by the model, and exported content into the model's shapes."""

from collections.abc import Iterator
from typing import Any

from lxml import etree

from gisrelay.adapters.soap.model import Field
from gisrelay.adapters.soap.xml import TEXT, VERSION, Element
from gisrelay.domain.operations import ITEM, TRANSPORT_GUIDS


def build(field: Field, data: Any, parent: Element | None = None) -> Element:  # noqa: ANN401
    """Return the XML element for validated data. A TransportGUID that it lacks is left empty."""
    element = etree.Element(field.tag) if parent is None else etree.SubElement(parent, field.tag)
    if field.is_plain:
        element.text = data
        return element
    if field.body.version:
        element.set(VERSION, field.body.version)
    if ITEM in data:
        element.set(ITEM, data[ITEM])
    for inner in field.chosen(data):
        if (value := data.get(inner.name)) is None:
            if inner.name in TRANSPORT_GUIDS:
                etree.SubElement(element, inner.tag)
        elif inner.is_attribute:
            element.set(inner.tag, value)
        elif not inner.tag:
            element.text = value
        else:
            for each in value if isinstance(value, list) else [value]:
                build(inner, each, element)
    return element


def unknown_names(field: Field, data: Any) -> Iterator[str]:  # noqa: ANN401
    """Yield the path of each value that `build` would leave out, since the schema lacks it."""
    for name, value in data.items():
        if (inner := field.fields.get(name)) is None:
            if value is not None and name != ITEM:
                yield name
        elif isinstance(value, dict | list) and not inner.is_plain:
            for each in value if isinstance(value, list) else [value]:
                yield from (f"{name}.{path}" for path in unknown_names(inner, each))


def shaped(field: Field | None, content: Any) -> Any:  # noqa: ANN401
    """Return content that was read without a schema, with a list wherever a field may repeat."""
    if field is None or field.is_plain:
        return content
    if isinstance(content, str):
        return {TEXT: content} if field.body.simple else (content.strip() or {})
    found = {}
    for name, value in content.items():
        inner = field.fields.get(name)
        values = [shaped(inner, each) for each in (value if isinstance(value, list) else [value])]
        found[name] = values if len(values) > 1 or (inner and inner.most > 1) else values[0]
    return found
