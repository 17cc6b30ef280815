"""The operations of a schema package, by name. A service is loaded when first needed."""

import threading
from collections import defaultdict
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from gisrelay.adapters.soap import xml
from gisrelay.adapters.soap.operation import POLL, Operation
from gisrelay.adapters.soap.package import HINT, SchemaPackage
from gisrelay.adapters.soap.wsdl import Service
from gisrelay.domain.errors import NotFoundError, SchemaError, suggest


class _Entry(NamedTuple):
    url: str
    path: str
    operations: tuple[str, ...]


class Catalog:
    """Finds the operations of a schema package. It is safe to share between threads."""

    def __init__(self, schemas: Path) -> None:
        self._package = SchemaPackage(schemas)
        self._entries = _entries(self._package)
        self._offered: dict[str, list[str]] = defaultdict(list)
        for service, entry in self._entries.items():
            for name in entry.operations:
                self._offered[name].append(service)
        self._services: dict[str, Service] = {}
        self._operations: dict[tuple[str, str], Operation] = {}
        self._named: dict[str, Operation] = {}
        self._loading = threading.Lock()

    @property
    def fingerprint(self) -> str:
        """A hash of the schema package."""
        return self._package.fingerprint

    def names(self) -> list[str]:
        """Return the name of every import and export, service by service."""
        return [
            self._name(service, name)
            for service, entry in self._entries.items()
            for name in entry.operations
            if not name.startswith("get")
        ]

    def operation(self, name: str) -> Operation:
        """Return the import or export named `operation` or `service.operation`."""
        if known := self._named.get(str(name)):
            return known
        named, _, bare = str(name).rpartition(".")
        services = [each for each in self._offered.get(bare, ()) if named in ("", each)]
        if not services or bare.startswith("get"):
            cause = suggest(bare if named else str(name), self.names(), at_most=12)
            raise NotFoundError(
                f"the schemas at {self._package.path} have no operation {name!r:.80}; {cause}"
            )
        if len(services) > 1:
            options = " or ".join(f"{service}.{bare}" for service in services)
            raise NotFoundError(f"several services have {bare}; write {options}")
        return self._named.setdefault(str(name), self._load(services[0], bare))

    def at(self, path: str, action: str) -> Operation | None:
        """Return the operation that an HTTP request asks for, which may be a poll."""
        bare = action.strip('"').removeprefix("urn:")
        services = (
            each for each in self._offered.get(bare, ()) if self._entries[each].path == path
        )
        return next((self._load(service, bare) for service in services), None)

    def _name(self, service: str, bare: str) -> str:
        return f"{service}.{bare}" if len(self._offered[bare]) > 1 and bare != POLL else bare

    def _load(self, service: str, bare: str) -> Operation:
        with self._loading:
            if service not in self._services:
                self._services[service] = Service(self._package, self._entries[service].url)
            if (service, bare) not in self._operations:
                name = self._name(service, bare)
                self._operations[service, bare] = Operation(name, service, self._services[service])
            return self._operations[service, bare]


def _entries(package: SchemaPackage) -> dict[str, _Entry]:
    """Return the package's asynchronous services, each under the name of its folder."""
    found: dict[str, _Entry] = {}
    for url in package.wsdls():
        entry, file = _glance(package, url), PurePosixPath(unquote(url))
        if POLL not in entry.operations:
            continue
        if twin := next((each for each in found.values() if each.path == entry.path), None):
            first, second = (package.name_of(each.url) for each in (twin, entry))
            raise SchemaError(
                f"{package.path} has one service in both {first} and {second}: "
                "set gis.schemas to one package"
            )
        found[file.stem if file.parent.name in found else file.parent.name] = entry
    if not found:
        raise SchemaError(f"no WSDL at {package.path} has an asynchronous service: {HINT}")
    return found


def _glance(package: SchemaPackage, url: str) -> _Entry:
    """Read a WSDL's path and operations without zeep, which takes seconds for 25 services."""
    try:
        wsdl = xml.parse(package.load(url))
    except xml.UnreadableError as error:
        name = package.name_of(url)
        raise SchemaError(f"{name} at {package.path} cannot be loaded: {error}") from error
    address = next((each.get("location", "") for each in wsdl.iter("{*}address")), "")
    names = (each.get("name", "") for each in wsdl.iterfind("{*}binding/{*}operation"))
    return _Entry(url, urlsplit(address).path, tuple(dict.fromkeys(names)))
