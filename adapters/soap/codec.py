"""The `Codec` port: records and queries into requests, by the schema package."""

import threading
from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

from lxml import etree

from gisrelay.adapters import filestore
from gisrelay.adapters.soap import building, excerpts, replies, stamping
from gisrelay.adapters.soap.catalog import Catalog
from gisrelay.adapters.soap.normalising import Normaliser, is_blank
from gisrelay.adapters.soap.operation import Operation
from gisrelay.adapters.soap.violations import as_problem, missing_fields
from gisrelay.application.ports.gateway import (
    Answer,
    Call,
    Excerpt,
    ExportMarks,
    Header,
    ImportMarks,
    Measure,
)
from gisrelay.domain.catalogue import (
    SchemaPhrase,
)
from gisrelay.domain.days import MOSCOW
from gisrelay.domain.errors import InvalidRecordError, Problem, SchemaError
from gisrelay.domain.links import is_stand_in
from gisrelay.domain.operations import VERSIONED_FIELDS, Layout
from gisrelay.domain.replies import FileReply, Reply, Result
from gisrelay.domain.upload.decisions import Step
from gisrelay.domain.upload.state import Upload
from gisrelay.domain.values import Data

MAX_PROBLEMS = 10

_ANY_GUID = "00000000-0000-0000-0000-000000000000"


class SoapCodec:
    """Validates records and queries, builds their requests, and reads the replies.

    The schema package is loaded when first needed, so reading a database takes no schemas.
    `versions` overrule the versions that the schemas give.
    """

    def __init__(self, schemas: Path, versions: Mapping[str, str] | None = None) -> None:
        self._schemas = schemas
        self._versions = versions or {}
        self._catalog: Catalog | None = None
        self._loading = threading.Lock()

    @property
    def catalog(self) -> Catalog:
        """The package's operations. Raises `SchemaError`."""
        if self._catalog is None:
            with self._loading:
                self._catalog = self._catalog or Catalog(self._schemas)
        return self._catalog

    def version(self, operation: Operation) -> str | None:
        """Return the `base:version` that the operation's requests carry."""
        return self._versions.get(operation.name) or operation.version

    def fingerprint(self) -> str:
        return f"{self.catalog.fingerprint} {sorted(self._versions.items())}"

    def layout(self, operation: str) -> Layout:
        found = self.catalog.operation(operation)
        tied = VERSIONED_FIELDS.get(found.name, {})
        outdated = frozenset(name for name in tied if tied[name] != self.version(found))
        return replace(found.layout, outdated=outdated) if outdated else found.layout

    def normalised(self, operation: str, path: Collection[str], given: object, place: str) -> Any:  # noqa: ANN401
        found = self.catalog.operation(operation)
        try:
            field = found.request.at(path)
        except KeyError as error:
            cause = SchemaPhrase.NOT_IN_SCHEMAS(element=error.args[0], operation=found.name)
            raise InvalidRecordError(Problem(place, cause)) from None
        normaliser = Normaliser(is_query=not found.is_import)
        is_list = place.startswith("context")
        if is_list and is_blank(field, given):
            return None
        data = (normaliser.values if is_list else normaliser.value)(field, given, place)
        if normaliser.problems:
            raise InvalidRecordError(*sorted(normaliser.problems, key=str)[:MAX_PROBLEMS])
        return data

    def measure(self, operation: str, content: Data) -> Measure:
        found = self.catalog.operation(operation)
        root = "context" if found.is_import else "query"
        body, lines = self._body(found, content, _ANY_GUID)
        violations = found.violations(etree.fromstring(body))
        if violations := [each for each in violations if not is_stand_in(each.element.text)]:
            problems = list(missing_fields(found.request, content, root)) or [
                as_problem(each, found.request, content, root) for each in violations
            ]
            raise InvalidRecordError(*problems[:MAX_PROBLEMS])
        return Measure(len(body), sum(lines))

    def guid_fields(self, operation: str) -> frozenset[str]:
        return self.catalog.operation(operation).guid_fields

    def request(self, operation: str, header: Header, content: Data) -> bytes:
        found = self.catalog.operation(operation)
        # The content was validated when it was submitted, perhaps under another package.
        if unknown := next(building.unknown_names(found.request, content), None):
            raise SchemaError(SchemaPhrase.PACKAGE_CHANGED(element=unknown, operation=found.name))
        return self._envelope(found, header, content)

    def send(self, operation: str, request: bytes) -> Call:
        found = self.catalog.operation(operation)
        return Call(found.path, found.action, request)

    def poll(self, operation: str, header: Header, gis_guid: str) -> Call:
        poll = self.catalog.operation(operation).poll
        return Call(poll.path, poll.action, self._envelope(poll, header, {"MessageGUID": gis_guid}))

    def read(self, answer: Answer) -> Reply:
        return replies.read(answer)

    def shaped(self, operation: str, result: Result) -> Result:
        fields = self.catalog.operation(operation).result.fields
        rows = ((name, building.shaped(fields.get(name), data)) for name, data in result.rows)
        return replace(result, rows=tuple(rows))

    def excerpt(self, raw: bytes, marks: ImportMarks | ExportMarks) -> Excerpt:
        return excerpts.excerpt(raw, marks)

    def upload(self, of: Upload, step: Step, name: str, content: bytes) -> Call:
        return filestore.upload(of, step, name, content)

    def read_receipt(self, answer: Answer) -> FileReply:
        return filestore.read(answer)

    def _body(
        self, operation: Operation, content: Data, message_guid: str
    ) -> tuple[bytes, list[int]]:
        body = building.Draft(operation.request, content, self.version(operation))
        lines = stamping.stamp(body, message_guid)
        return bytes(body), lines

    def _envelope(self, operation: Operation, header: Header, content: Data) -> bytes:
        date = datetime.fromtimestamp(header.at, MOSCOW).isoformat(timespec="milliseconds")
        head = operation.head.format(date=date, guid=header.message_guid, org=escape(header.org))
        body, _ = self._body(operation, content, header.message_guid)
        return b"%b<soap:Body>%b</soap:Body></soap:Envelope>" % (head.encode(), body)
