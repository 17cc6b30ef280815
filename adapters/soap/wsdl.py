"""One service of the schema package: zeep's model of its WSDL, and a validator for its XSD."""

import threading
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import zeep
from lxml import etree

from gisrelay.adapters.soap.package import SchemaPackage
from gisrelay.adapters.soap.xml import XSD, Element
from gisrelay.adapters.soap.xsd import Declarations
from gisrelay.domain.errors import SchemaError

_COMPILE_TRIES = 5


@dataclass(frozen=True, slots=True)
class Binding:
    """How an operation is called. `header` is zeep's element; the bodies are named by tag."""

    path: str
    action: str
    header: Any
    request: str
    reply: str


@dataclass(frozen=True, slots=True)
class Violation:
    """An element that breaks the schema, with libxml2's message and the name of its error type."""

    element: Element
    message: str
    error_type: str = ""


class _Offline(zeep.Transport):
    """Gives zeep the files of the schema package, and never the network."""

    def __init__(self, package: SchemaPackage) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._package = package

    def load(self, url: str) -> bytes:
        content = self._package.load(url)
        if b":list" not in content:
            return content
        # zeep crashes on a list inside a restriction. The validator still sees the real type.
        schema = etree.fromstring(content, etree.XMLParser(resolve_entities=False))
        for restriction in schema.xpath(
            "//xs:restriction[xs:simpleType/xs:list]", namespaces={"xs": XSD}
        ):
            restriction.clear()
            restriction.set("base", f"{restriction.prefix}:string")
        return etree.tostring(schema)


class PackageResolver(etree.Resolver):
    """Gives lxml the files of the schema package."""

    def __init__(self, package: SchemaPackage) -> None:
        self._package = package

    def resolve(self, url: str | None, _: str | None, context: Any, /) -> Any:  # noqa: ANN401
        """Return the file at that URL."""
        return self.resolve_string(self._package.load(url or ""), context, base_url=url)


def _compile(types: Element) -> etree.XMLSchema:
    """Compile a schema with all its imports, each of which is known to be in the package.

    lxml has one loader for the process, and a parse that ends in another thread can take it away.
    libxml2 then fails, or skips the import with a mere warning and refuses every valid request.
    """
    for _ in range(_COMPILE_TRIES - 1):
        with suppress(etree.XMLSchemaParseError, ValueError):
            return _compile_once(types)
    return _compile_once(types)


def _compile_once(types: Element) -> etree.XMLSchema:
    schema = etree.XMLSchema(types)
    if skipped := schema.error_log.filter_types(etree.ErrorTypes.SCHEMAP_WARN_UNLOCATED_SCHEMA):
        raise ValueError(skipped[0].message)
    return schema


def _bindings(port: Any) -> dict[str, Binding]:  # noqa: ANN401 - zeep has no types
    # The WSDL names the production host. Only the user's settings may do that.
    path, found = urlsplit(port.binding_options["address"]).path, {}
    for name, bound in port.binding.all().items():
        ((_, header),) = bound.input.header.type.elements
        bodies = (bound.input.body.qname.text, bound.output.body.qname.text)
        found[name] = Binding(path, bound.soapaction, header, *bodies)
    return found


class Service:
    """The service of one WSDL file. It is safe to share between threads."""

    def __init__(self, package: SchemaPackage, url: str) -> None:
        self._package = package
        self._parser = etree.XMLParser(resolve_entities=False, no_network=True)
        self._parser.resolvers.add(PackageResolver(package))
        # lxml keeps one error log for each schema, whichever thread is validating.
        self._validating = threading.Lock()
        try:
            wsdl = zeep.wsdl.Document(url, _Offline(package))  # type: ignore[arg-type]
            (service,) = wsdl.services.values()
            # Only this much of zeep's model is kept, since the whole has thousands of classes.
            self._bindings = _bindings(next(iter(service.ports.values())))
            self._document = self._parse(url)
            (types,) = self._document.iter(f"{{{XSD}}}schema")
            self.declarations = Declarations(types, url, self._parse)
            self._schema = _compile(types)
        except (etree.LxmlError, zeep.exceptions.Error, ValueError) as error:
            name = url.rpartition("/")[2]
            raise SchemaError(f"{name} at {package.path} cannot be loaded: {error}") from error

    def binding(self, operation: str) -> Binding:
        """Return how one of the service's operations is called."""
        return self._bindings[operation]

    def description(self, operation: str) -> str:
        """Return the WSDL's documentation of an operation."""
        path = f"{{*}}portType/{{*}}operation[@name='{operation}']/{{*}}documentation"
        return " ".join((self._document.findtext(path) or "").split())

    def violations(self, element: Element) -> list[Violation]:
        """Return the ways in which a header or a body breaks the schema, if any."""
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
            Violation(
                (tree.xpath(e.path, namespaces=prefixes) or [element])[0], e.message, e.type_name
            )
            for e in errors
            if e.path
        ] or [Violation(element, "does not match the schema")]

    def _parse(self, url: str) -> Element:
        return etree.fromstring(self._package.load(url), self._parser, base_url=url)
