"""Namespaces, and the one way that XML from a peer is parsed."""

import threading
from collections.abc import Iterator
from typing import TypeAlias

from lxml import etree

from gisrelay.domain.values import Data

SOAP = "http://schemas.xmlsoap.org/soap/envelope/"
XSD = "http://www.w3.org/2001/XMLSchema"
BASE = "http://dom.gosuslugi.ru/schema/integration/base/"
_TYPE = "{http://www.w3.org/2001/XMLSchema-instance}type"
VERSION = f"{{{BASE}}}version"

MAX_DEPTH = 64

MAX_NODES = 1_000_000
"""GIS spends 70 bytes or more on a node, so its replies reach the limit on bytes first."""

TOO_MANY_NODES = f"it has more than {MAX_NODES:,} XML elements and attributes"

TEXT = "value"
"""The field name for the text of an element that also has attributes."""

Element: TypeAlias = etree._Element  # noqa: SLF001 - lxml's public type, despite its name


class UnreadableError(ValueError):
    """The bytes are not XML of a kind that GIS would send."""


class TooLargeError(UnreadableError):
    """The XML's tree would take too much memory."""


def _parser(*, keep_instructions: bool) -> etree.XMLParser:
    return etree.XMLParser(
        resolve_entities=False,
        no_network=True,
        load_dtd=False,
        remove_comments=True,
        remove_pis=not keep_instructions,
        huge_tree=True,  # the transport bounds the size
    )


class _Parsers(threading.local):
    """Each thread's parsers. Making one costs as much as parsing an Ack."""

    def __init__(self) -> None:
        self.plain = _parser(keep_instructions=False)
        self.with_instructions = _parser(keep_instructions=True)


_PARSERS = _Parsers()


def count_nodes(raw: bytes | bytearray) -> int:
    """Count elements, attributes and references without parsing. The count may be high."""
    return raw.count(b"<") - raw.count(b"</") + raw.count(b"=") + raw.count(b"&")


def parse(raw: bytes, *, keep_instructions: bool = False) -> Element:
    """Parse with entities and the network off. SOAP forbids a DTD, so one is refused."""
    if len(raw) > MAX_NODES and count_nodes(raw) > MAX_NODES:
        raise TooLargeError(TOO_MANY_NODES)
    parser = _PARSERS.with_instructions if keep_instructions else _PARSERS.plain
    try:
        root = etree.fromstring(raw, parser)
    except etree.XMLSyntaxError as error:
        raise UnreadableError("not well-formed XML") from error
    if root.getroottree().docinfo.doctype:
        raise UnreadableError("it has a DTD")
    return root


def name(element: Element) -> str:
    """Return the element's name without its namespace."""
    return str(element.tag).rpartition("}")[2]


def content(element: Element, depth: int = 0) -> Data:
    """Return an element's attributes and children by name, with a list where a name repeats."""
    if depth > MAX_DEPTH:
        raise UnreadableError(f"nested more than {MAX_DEPTH} deep")
    found: Data = dict(_attributes(element)) if element.keys() else {}
    if found and not len(element):
        found[TEXT] = element.text or ""
    for child in element:
        is_text = not len(child) and not (child.keys() and any(_attributes(child)))
        value = child.text or "" if is_text else content(child, depth + 1)
        if (field := name(child)) not in found:
            found[field] = value
        elif isinstance(found[field], list):
            found[field].append(value)
        else:
            found[field] = [found[field], value]
    return found


def _attributes(element: Element) -> Iterator[tuple[str, str]]:
    """Yield the attributes that are content, with an `xsi:type` that tells elements apart."""
    for key, value in element.items():
        if not key.startswith("{") and key != "Id":
            yield key, value
        elif key == _TYPE and len(element):
            yield "type", value.rpartition(":")[2]
