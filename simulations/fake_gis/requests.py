"""Takes a request apart, and checks it against the schema package as GIS would."""

from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path

from gisrelay.adapters.soap import xml
from gisrelay.adapters.soap.package import SchemaPackage
from gisrelay.adapters.soap.service import VERSION, Service
from gisrelay.adapters.soap.xml import SOAP, Element
from gisrelay.simulations.fake_gis import wire
from gisrelay.simulations.fake_gis.faults import EXPORT, IMPORT
from gisrelay.simulations.fake_gis.wire import Response

POLL = "getState"


@dataclass(frozen=True, slots=True)
class Request:
    """A valid request, as it reached the fake."""

    operation: str
    org: str
    message_guid: str
    body: Element
    at: float
    raw: bytes

    @property
    def items(self) -> list[Element]:
        """The accounts of an import."""
        return self.body.findall("{*}Account")

    @property
    def numbers(self) -> list[str]:
        """Their account numbers."""
        return [item.findtext("{*}AccountNumber") or "" for item in self.items]

    def field(self, name: str) -> str:
        """A GUID that the body holds."""
        return (self.body.findtext(f"{{*}}{name}") or "").lower()


class Reception:
    """Lets only valid requests in."""

    def __init__(self, schemas: Path) -> None:
        self._service = Service(SchemaPackage(schemas), IMPORT)

    def admit(self, path: str, action: str, raw: bytes, now: float) -> Request | Response:
        """The request, or the reply that turns it away."""
        name = action.strip('"').removeprefix("urn:")
        if name not in (IMPORT, EXPORT, POLL) or path != self._service.operation(name).path:
            return wire.NOT_FOUND
        operation = self._service.operation(name)
        try:
            envelope = xml.parse(raw)
        except xml.UnreadableError:
            return wire.BARE_400
        header = envelope.find(f"{{{SOAP}}}Header/{operation.header.qname}")
        body = envelope.find(f"{{{SOAP}}}Body/{operation.body.qname}")
        if header is None or body is None or body.get(VERSION) != operation.version:
            return wire.BARE_400

        for part in (header, body):
            if violations := self._service.violations(deepcopy(part)):
                return wire.fault("FMT001300", violations[0].message)
        org, message_guid = (
            (header.findtext(f"{{*}}{field}") or "").lower()
            for field in ("orgPPAGUID", "MessageGUID")
        )
        return Request(name, org, message_guid, body, now, raw)
