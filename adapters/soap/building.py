"""Writes data as XML by the model, and turns exported content into the model's shapes.

XML is written as text, which costs a fraction of building a tree. Names come only from the schema,
and every value passes through `escaped`.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from lxml import etree

from gisrelay.adapters.soap.model import Field
from gisrelay.adapters.soap.values import NOT_IN_XML
from gisrelay.adapters.soap.xml import BASE, TEXT, Element
from gisrelay.domain.operations import ITEM, POINTERS, TRANSPORT_GUIDS

_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"} | {
    space: f"&#{ord(space)};"
    for space in "\t\n\r"  # a parser would change them
}
_ESCAPING = str.maketrans(_ESCAPES)
_SPECIAL = re.compile(f"[{''.join(_ESCAPES)}{NOT_IN_XML.pattern[1:]}")
_STAMPED = TRANSPORT_GUIDS | POINTERS.keys()


class Slot(NamedTuple):
    """The text of a TransportGUID or of a pointer to one, by its place in `Draft.pieces`."""

    place: int
    name: str
    holder: str  # the name of the element that it stands in
    depth: int  # of that element


class MarkedItem(NamedTuple):
    """An item of a request: the first of its TransportGUIDs, its depth, and the slots within it."""

    first_guid: str
    depth: int
    slots: list[Slot]


class Draft:
    """The XML for validated data, as pieces of text. A TransportGUID that it lacks is left empty.

    `version` takes the place of the one that the schema fixes for the outermost element.
    """

    def __init__(self, field: Field, data: Any, version: str | None = None) -> None:  # noqa: ANN401
        self.pieces: list[str] = []
        self.slots: list[Slot] = []
        self.items: list[MarkedItem] = []
        self._prefixed: dict[str, Field] = {}
        if field.is_plain:
            self._prefixed[field.prefix] = field
            self.pieces += f"<{field.written}", f">{escaped(data)}</{field.written}>"
        else:
            self._write(field, data, 0, version or field.body.version)
        # Each namespace is declared once, on the outermost element.
        namespaces = {"base": BASE} | {
            prefix: escaped(each.tag[1:].rpartition("}")[0])
            for prefix, each in self._prefixed.items()
            if prefix
        }
        for prefix, namespace in namespaces.items():
            self.pieces[0] += f' xmlns:{prefix}="{namespace}"'

    def __bytes__(self) -> bytes:
        return "".join(self.pieces).encode()

    def _write(self, field: Field, data: Any, depth: int, version: str | None) -> None:  # noqa: ANN401
        pieces, start, slots_before = self.pieces, len(self.pieces), len(self.slots)
        self._prefixed[field.prefix] = field
        pieces += f"<{field.written}", ">"
        if version:
            pieces[start] += f' base:version="{escaped(version)}"'
        if ITEM in data:
            self.items.append(item := MarkedItem(data[ITEM], depth, []))
        for inner in field.chosen(data):
            if (value := data.get(inner.name)) is None:
                if inner.name in TRANSPORT_GUIDS:
                    self._write_plain(inner, "", field, depth)
            elif inner.is_attribute:
                self._prefixed[inner.prefix] = inner
                pieces[start] += f' {inner.written}="{escaped(value)}"'
            elif not inner.tag:
                pieces.append(escaped(value))
            else:
                for each in value if isinstance(value, list) else (value,):
                    if inner.is_plain:
                        self._write_plain(inner, each, field, depth)
                    else:
                        self._write(inner, each, depth + 1, inner.body.version)
        pieces.append(f"</{field.written}>")
        if ITEM in data:
            item.slots.extend(self.slots[slots_before:])

    def _write_plain(self, field: Field, text: str, holder: Field, depth: int) -> None:
        self._prefixed[field.prefix] = field
        if field.name in _STAMPED:
            self.slots.append(Slot(len(self.pieces) + 1, field.name, holder.name, depth))
        self.pieces += f"<{field.written}>", escaped(text), f"</{field.written}>"


def escaped(text: str) -> str:
    """Return text as it stands in an element or an attribute. Raises `ValueError` if it cannot."""
    if not _SPECIAL.search(text):
        return text
    if found := NOT_IN_XML.search(text):
        raise ValueError(f"XML cannot hold the character U+{ord(found[0]):04X}")
    return text.translate(_ESCAPING)


def build(field: Field, data: Any) -> Element:  # noqa: ANN401
    """Return the XML element for validated data. A TransportGUID that it lacks is left empty."""
    return etree.fromstring(bytes(Draft(field, data)))


def unknown_names(field: Field, data: Any) -> Iterator[str]:  # noqa: ANN401
    """Yield the path of each value that a `Draft` would leave out, since the schema lacks it."""
    for name, value in data.items():
        if (inner := field.fields.get(name)) is None:
            if value is not None and name != ITEM:
                yield name
        elif not inner.is_plain and isinstance(value, (dict, list)):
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
