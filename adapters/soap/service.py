"""One service of the schema package: zeep's model of its WSDL, and a validator for its XSD."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import urljoin, urlsplit

import zeep
from lxml import etree

from gisrelay.adapters.soap.package import SchemaPackage
from gisrelay.adapters.soap.xml import BASE, XSD, Element
from gisrelay.domain.errors import SchemaError

VERSION = f"{{{BASE}}}version"


@dataclass(frozen=True, slots=True)
class Operation:
    """`header` and `body` are zeep's elements."""

    name: str
    path: str
    action: str
    header: Any
    body: Any
    version: str | None


@dataclass(frozen=True, slots=True)
class Violation:
    """An element that breaks the schema, and the validator's words for how."""

    element: Element
    message: str


class _Offline(zeep.Transport):
    def __init__(self, package: SchemaPackage) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._package = package

    def load(self, url: str) -> bytes:
        return self._package.load(url)


class _Resolver(etree.Resolver):
    def __init__(self, package: SchemaPackage) -> None:
        self._package = package

    def resolve(self, url: str | None, _: str | None, context: Any, /) -> Any:  # noqa: ANN401
        return self.resolve_string(self._package.load(url or ""), context, base_url=url)


class Service:
    """The service that has a given operation. Safe to share between threads."""

    def __init__(self, package: SchemaPackage, operation: str) -> None:
        self._package = package
        self._parser = etree.XMLParser(resolve_entities=False, no_network=True)
        self._parser.resolvers.add(_Resolver(package))
        # lxml keeps one error log for each schema, whichever thread is validating.
        self._validating = threading.Lock()
        self._operations: dict[str, Operation] = {}
        url = package.wsdl_of(operation)
        try:
            wsdl = zeep.wsdl.Document(url, _Offline(package))  # type: ignore[arg-type]
            (service,) = wsdl.services.values()
            self._port = next(iter(service.ports.values()))
            (types,) = self._parse(url).iter(f"{{{XSD}}}schema")
            self._schema = etree.XMLSchema(types)
            self._versions = dict(self._fixed_versions(url, types))
        except (etree.LxmlError, zeep.exceptions.Error, ValueError) as error:
            name = url.rpartition("/")[2]
            raise SchemaError(f"{name} at {package.path} cannot be loaded: {error}") from error

    def operation(self, name: str) -> Operation:
        """How to ask for an operation of this service."""
        if name not in self._operations:
            bound = self._port.binding.get(name)
            ((_, header),) = bound.input.header.type.elements
            body = bound.input.body
            # The WSDL names the production host. Only the user's settings may do that.
            path = urlsplit(self._port.binding_options["address"]).path
            version = self._versions.get(body.qname.text)
            self._operations[name] = Operation(name, path, bound.soapaction, header, body, version)
        return self._operations[name]

    def violations(self, element: Element) -> list[Violation]:
        """How a header or a body breaks the schema. Empty if it is valid."""
        tree = etree.ElementTree(element)
        with self._validating:
            try:
                if self._schema.validate(tree):
                    return []
            except etree.XMLSchemaValidateError:
                return [Violation(element, "has a value that is too complex to check")]
            errors = list(self._schema.error_log)
        prefixes = {name: uri for each in tree.iter() for name, uri in each.nsmap.items() if name}
        return [
            Violation((tree.xpath(e.path, namespaces=prefixes) or [element])[0], e.message)
            for e in errors
            if e.path
        ] or [Violation(element, "does not match the schema")]

    def _parse(self, url: str) -> Element:
        return etree.fromstring(self._package.load(url), self._parser, base_url=url)

    def _fixed_versions(self, url: str, types: Element) -> Iterator[tuple[str, str]]:
        """zeep drops a value that is fixed on a reference, and lxml does not check it."""
        for imported in types.iterfind(f"{{{XSD}}}import[@schemaLocation]"):
            schema = self._parse(urljoin(url, imported.attrib["schemaLocation"]))
            for declared in schema.iterfind(f"{{{XSD}}}element"):
                versions = declared.xpath(
                    "(xs:complexType | xs:complexType/xs:complexContent/*)"
                    "/xs:attribute[substring-after(@ref, ':') = 'version']/@fixed",
                    namespaces={"xs": XSD},
                )
                for version in versions:
                    yield f"{{{schema.get('targetNamespace')}}}{declared.get('name')}", str(version)
