"""Namespaces, and the one way that XML from a peer is parsed."""

from typing import TypeAlias

from lxml import etree

from gisrelay.domain.values import Data

SOAP = "http://schemas.xmlsoap.org/soap/envelope/"
XSD = "http://www.w3.org/2001/XMLSchema"
BASE = "http://dom.gosuslugi.ru/schema/integration/base/"
VERSION = f"{{{BASE}}}version"

MAX_DEPTH = 64

Element: TypeAlias = etree._Element  # noqa: SLF001 - lxml's public type, despite its name


class UnreadableError(ValueError):
    """Not XML that GIS would send."""


def parse(raw: bytes) -> Element:
    """Parse with entities and the network off. SOAP forbids a DTD, so one is refused."""
    parser = etree.XMLParser(
        resolve_entities=False,
        no_network=True,
        load_dtd=False,
        remove_comments=True,
        remove_pis=True,
        huge_tree=True,  # the transport bounds the size
    )
    try:
        root = etree.fromstring(raw, parser)
    except etree.XMLSyntaxError as error:
        raise UnreadableError("not well-formed XML") from error
    if root.getroottree().docinfo.doctype:
        raise UnreadableError("it has a DTD")
    return root


def name(element: Element) -> str:
    """The element's name without its namespace."""
    return str(element.tag).rpartition("}")[2]


def content(element: Element, depth: int = 0) -> Data:
    """An element's children by name: text, nested content, or a list where a name repeats."""
    if depth > MAX_DEPTH:
        raise UnreadableError(f"nested more than {MAX_DEPTH} deep")
    found: dict[str, list[object]] = {}
    for child in element:
        value = content(child, depth + 1) if len(child) else child.text or ""
        found.setdefault(name(child), []).append(value)
    return {field: values if len(values) > 1 else values[0] for field, values in found.items()}
