"""One operation, with all that its schema says: version, header, items, limits and result."""

import re
from collections.abc import Mapping
from functools import cached_property

from lxml import etree

from gisrelay.adapters.soap.model import Field
from gisrelay.adapters.soap.wsdl import Service, Violation
from gisrelay.adapters.soap.xml import BASE, SOAP, Element
from gisrelay.domain.errors import SchemaError
from gisrelay.domain.operations import (
    TRANSPORT_GUIDS,
    UNANSWERED,
    VERSIONS,
    WHOLE_REQUEST,
    Layout,
    paging,
)

POLL = "getState"

MAX_ITEMS = 1_000
"""The most items in a batch, whatever the schema allows. This keeps applying a result short."""

_VERSION = re.compile(r"(?<![\d.])\d+(?:\.\d+){3}")


class Operation:
    """An operation of a service. Its `name` includes the service if several have that name."""

    def __init__(self, name: str, service_name: str, service: Service) -> None:
        self.name = name
        self.service_name = service_name
        self._service = service
        self._bare_name = name.rpartition(".")[2]
        binding = service.binding(self._bare_name)
        self.path, self.action, self.header = binding.path, binding.action, binding.header
        self.request = service.declarations.element(binding.request)
        self.is_import = not self._bare_name.startswith(("export", "get"))

    @property
    def description(self) -> str:
        """GIS's own description of the operation, in Russian."""
        return self.request.description or self._service.description(self._bare_name)

    @cached_property
    def poll(self) -> "Operation":
        """The `getState` operation of the same service."""
        return Operation(POLL, self.service_name, self._service)

    @cached_property
    def result(self) -> Field:
        """The element that a poll returns, which all operations of the service share."""
        return self._service.declarations.element(self._service.binding(POLL).reply)

    @cached_property
    def result_names(self) -> tuple[str, ...]:
        """The elements of `result` that may be this operation's, an export's likeliest first."""
        fields = [each for each in self.result.fields.values() if not each.is_plain]
        lines = [each.name for each in fields if is_import_result(each.name)]
        if self.is_import:
            return tuple(lines)
        wanted = set(_words(self._bare_name))
        rows, cursor = paging(self.name).rows, paging(self.name).cursor
        own = {rows, *cursor.values()} if rows else set()

        def distance(name: str) -> tuple[bool, int, int]:
            words, inner = set(_words(name)), self.result.fields[name].fields
            return own.isdisjoint(inner), -len(wanted & words), len(words - wanted)

        names = (each.name for each in fields if each.name not in (*lines, "ErrorMessage"))
        return tuple(sorted(names, key=distance))

    @cached_property
    def version(self) -> str | None:
        """The schema's fixed version, else the newest that it lists, else what clients send."""
        if (fixed := self.request.body.version) != "":
            return fixed
        if listed := _VERSION.findall(self.request.description):
            return str(max(listed, key=lambda each: [int(part) for part in each.split(".")]))
        if self._bare_name not in VERSIONS:
            raise SchemaError(f"the schema of {self.name} names no version: set gis.versions")
        return VERSIONS[self._bare_name]

    @cached_property
    def layout(self) -> Layout:
        """What delivery needs to know of the operation's requests."""
        items = self._items() if self.is_import else {}
        shared = () if WHOLE_REQUEST in items else self.request.fields.keys() - items.keys()
        needs_org = "orgPPAGUID" in dict(self.header.type.elements)
        return Layout(
            self.name, self.service_name, self.is_import, needs_org, items, frozenset(shared)
        )

    @cached_property
    def guid_fields(self) -> frozenset[str]:
        """The names of the fields that take a GUID wherever they occur in the request."""
        guids, others, seen, pending = set[str](), set[str](), set[int](), [self.request]
        while pending:
            body = (field := pending.pop()).body
            is_guid = field.is_plain and body.simple and body.simple.is_guid
            (guids if is_guid else others).add(field.name)
            if id(body) not in seen:  # types may recur
                seen.add(id(body))
                pending += [*body.group.leaves(), *body.attributes]
        return frozenset(guids - others)

    @cached_property
    def head(self) -> str:
        """A request's text up to its body, with the gaps `{date}`, `{guid}` and perhaps `{org}`."""
        envelope = etree.Element(f"{{{SOAP}}}Envelope", nsmap={"soap": SOAP, "base": BASE})
        gaps = {"Date": "{date}", "MessageGUID": "{guid}"}
        gaps |= {"orgPPAGUID": "{org}"} if self.layout.needs_org else {}
        self.header.render(etree.SubElement(envelope, f"{{{SOAP}}}Header"), gaps)
        whole = etree.tostring(envelope, encoding="UTF-8", xml_declaration=True)
        return whole.decode().removesuffix("</soap:Envelope>")

    def violations(self, element: Element) -> list[Violation]:
        """Return the ways in which a header or a body breaks the schema, if any."""
        return self._service.violations(element)

    def _items(self) -> Mapping[str, int]:
        fields = self.request.fields
        items = {
            name: min(field.most, MAX_ITEMS)
            for name, field in fields.items()
            if name not in UNANSWERED and field.has_transport_guid()
        }
        return items if items and TRANSPORT_GUIDS.isdisjoint(fields) else {WHOLE_REQUEST: 1}


def is_import_result(name: str) -> bool:
    """Return whether a result's element holds an import's lines. Services name it differently."""
    return name.lower() in ("importresult", "commonresult", "importdocumentresult")


def _words(name: str) -> list[str]:
    words = (
        word.lower().removesuffix("s") for word in re.findall("[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)
    )
    return [word for word in words if word not in ("export", "result", "data")]
