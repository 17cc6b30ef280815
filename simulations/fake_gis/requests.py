"""Takes a request apart, and checks it against the schema package as GIS would."""

import re
from copy import deepcopy
from dataclasses import dataclass

from lxml import etree

from gisrelay.adapters.gost.xades import SIGNATURE
from gisrelay.adapters.soap import xml
from gisrelay.adapters.soap.catalog import Catalog
from gisrelay.adapters.soap.operation import Operation
from gisrelay.adapters.soap.xml import SOAP, VERSION, Element
from gisrelay.simulations.fake_gis import wire
from gisrelay.simulations.fake_gis.elements import guid, holder
from gisrelay.simulations.fake_gis.wire import Response

POLL = "getState"

_ANY_VERSION = re.compile(r"\d+(?:\.\d+){3}")


@dataclass(frozen=True, slots=True)
class Request:
    """A valid request, as it reached the fake. `org` is empty under an ISRequestHeader.

    `items` are the elements of an import that each get a line in its result.
    """

    operation: str
    org: str
    message_guid: str
    body: Element
    at: float
    raw: bytes
    items: list[Element]
    schema: Operation

    def field(self, name: str) -> str:
        """Return the GUID that a field of the body holds."""
        return guid(self.body, name)


class Reception:
    """Validates raw requests against a schema package."""

    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog

    def admit(self, path: str, action: str, raw: bytes, now: float) -> Request | Response:
        """Return the parsed request, or the reply that turns an invalid one away."""
        operation = self.catalog.at(path, action)
        # Of the operations that answer at once, only the poll is served.
        if operation is None or (operation.name.startswith("get") and operation.name != POLL):
            return wire.NOT_FOUND
        try:
            envelope = xml.parse(raw)
        except xml.UnreadableError:
            return wire.BARE_400
        header = envelope.find(f"{{{SOAP}}}Header/{operation.header.qname}")
        body = envelope.find(f"{{{SOAP}}}Body/{operation.request.tag}")
        if header is None or body is None or not _serves(operation, body.get(VERSION)):
            return wire.BARE_400

        etree.strip_elements(body, SIGNATURE, with_tail=False)
        body.attrib.pop("Id", None)
        for part in (header, body):
            if violations := operation.violations(deepcopy(part)):
                return wire.fault("FMT001300", violations[0].message)
        org, message_guid = guid(header, "orgPPAGUID"), guid(header, "MessageGUID")
        items = _items(body) if operation.is_import else []
        return Request(operation.name, org, message_guid, body, now, raw, items, operation)


def _serves(operation: Operation, version: str | None) -> bool:
    """Return whether GIS takes that version: the fixed one, else a listed one, else any."""
    if (fixed := operation.request.body.version) != "":
        return version == fixed
    listed = _ANY_VERSION.findall(operation.request.description)
    return version in listed if listed else version is not None


def _items(body: Element) -> list[Element]:
    holders = map(holder, body.iter("{*}TransportGUID", "{*}TransportGuid"))
    items = {each for each in holders if xml.name(each) != "PaymentInformation"}
    # The subjects, addresses and pairs of a supply contract have GUIDs only to be pointed at.
    items -= {n for each in body.iter("{*}SupplyResourceContract", "{*}LoadObject") for n in each}
    # An item comes before those inside it, wherever its own TransportGUID stands.
    return [each for each in body.iter() if each in items] or [body]
