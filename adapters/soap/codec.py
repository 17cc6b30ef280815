"""The `Codec` port: records into requests, by the schema package."""

import threading
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta, timezone
from functools import cached_property
from pathlib import Path
from typing import Any

from lxml import etree
from zeep.exceptions import ValidationError

from gisrelay.actors.ports.gateway import Answer, Call, Header
from gisrelay.adapters.soap import items, replies
from gisrelay.adapters.soap.items import TRANSPORT_GUID
from gisrelay.adapters.soap.package import SchemaPackage
from gisrelay.adapters.soap.service import Operation, Service
from gisrelay.adapters.soap.xml import BASE, SOAP, Element
from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.domain.recipes.recipe import Recipe
from gisrelay.domain.replies import Reply
from gisrelay.domain.values import Data

MOSCOW = timezone(timedelta(hours=3))
MAX_PROBLEMS = 10

_ANY_GUID = "00000000-0000-0000-0000-000000000000"


class SoapCodec:
    """Loads the package when first needed, so that reading a database takes no schemas."""

    def __init__(self, schemas: Path) -> None:
        self._schemas = schemas
        self._services: dict[str, Service] = {}
        self._loading = threading.Lock()

    def service(self, operation: str) -> Service:
        """The service that has the operation. Raises `SchemaError`."""
        with self._loading:
            if operation not in self._services:
                url = self._package.wsdl_of(operation)
                self._services[url] = self._services.get(url) or Service(self._package, operation)
                self._services[operation] = self._services[url]
            return self._services[operation]

    def checked_item(self, recipe: Recipe, data: Mapping[str, object]) -> Data:
        service = self.service(recipe.operation)
        problems: list[Problem] = []
        checked: Data = items.normalise(self._item(recipe).type, data, "data", problems)
        problems = problems or _schema_problems(service, recipe, checked)
        if problems:
            raise InvalidRecordError(*problems[:MAX_PROBLEMS])
        return checked

    def batch_limit(self, recipe: Recipe) -> int:
        return int(self._item(recipe).max_occurs)

    def import_request(
        self, recipe: Recipe, header: Header, items: Sequence[tuple[str, Data]]
    ) -> bytes:
        return _envelope(self._operation(recipe.operation), header, _batch(recipe, items))

    def export_request(self, operation: str, header: Header, query: Data) -> bytes:
        return _envelope(self._operation(operation), header, query)

    def send(self, operation: str, request: bytes) -> Call:
        found = self._operation(operation)
        return Call(found.path, found.action, request)

    def poll(self, operation: str, header: Header, gis_guid: str) -> Call:
        poll = self.service(operation).operation("getState")
        return Call(poll.path, poll.action, _envelope(poll, header, {"MessageGUID": gis_guid}))

    def read(self, answer: Answer) -> Reply:
        return replies.read(answer)

    @cached_property
    def _package(self) -> SchemaPackage:
        return SchemaPackage(self._schemas)

    def _operation(self, name: str) -> Operation:
        return self.service(name).operation(name)

    def _item(self, recipe: Recipe) -> Any:  # noqa: ANN401 - zeep's element
        return dict(self._operation(recipe.operation).body.type.elements)[recipe.item_element]


def _schema_problems(service: Service, recipe: Recipe, data: Data) -> list[Problem]:
    try:
        holder = etree.Element("holder")
        body = _body(
            service.operation(recipe.operation), _batch(recipe, [(_ANY_GUID, data)]), holder
        )
    except ValidationError as error:
        # zeep's path starts with the request and the item.
        return [Problem(".".join(["data", *error.path[2:]]), str(error.message))]
    holder.remove(body)
    (item,) = body
    return list(items.dropped(data, item, "data")) or [
        items.explain(violation, item, data) for violation in service.violations(body)
    ]


def _batch(recipe: Recipe, batch: Sequence[tuple[str, Data]]) -> Data:
    return {recipe.item_element: [{**data, TRANSPORT_GUID: guid} for guid, data in batch]}


def _body(operation: Operation, content: Data, parent: Element) -> Element:
    version = {"version": operation.version} if operation.version else {}
    operation.body.render(parent, content | version)
    return parent[-1]


def _envelope(operation: Operation, header: Header, content: Data) -> bytes:
    prefixes = {"soap": SOAP, "base": BASE}
    envelope = etree.Element(f"{{{SOAP}}}Envelope", nsmap=prefixes)
    fields = {
        "Date": datetime.fromtimestamp(header.at, MOSCOW).isoformat(timespec="milliseconds"),
        "MessageGUID": header.message_guid,
        "orgPPAGUID": header.org,
    }
    operation.header.render(etree.SubElement(envelope, f"{{{SOAP}}}Header"), fields)
    _body(operation, content, etree.SubElement(envelope, f"{{{SOAP}}}Body"))
    return etree.tostring(envelope, encoding="UTF-8", xml_declaration=True)
