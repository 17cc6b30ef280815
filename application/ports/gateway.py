"""The ports to GIS: a codec that writes and reads bytes, signatures, and a transport."""

from collections.abc import Collection, Mapping, Set
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from gisrelay.domain.operations import Layout
from gisrelay.domain.replies import Failure, FileReply, Reply, Result
from gisrelay.domain.signature import Signature
from gisrelay.domain.upload.decisions import Step
from gisrelay.domain.upload.state import Upload
from gisrelay.domain.values import Data, Instant


@dataclass(frozen=True, slots=True)
class Header:
    """What a request's SOAP header says: who is asking, when, and under which MessageGUID."""

    org: str
    message_guid: str
    at: Instant


@dataclass(frozen=True, slots=True)
class Call:
    """One HTTP request. A SOAP one has an `action`."""

    path: str
    action: str
    body: bytes
    method: str = "POST"
    headers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Answer:
    """What a call brought back: an HTTP reply, or the reason why there was none."""

    status: int = 0
    body: bytes = b""
    failure: Failure | None = None
    reason: str = field(default="", compare=False)  # the system's own words for the failure
    headers: Mapping[str, str] = field(default_factory=dict, compare=False)  # named in lower case


class Measure(NamedTuple):
    """A request's size, and how many lines of a result must be about its items."""

    size_bytes: int
    lines: int


class ImportMarks(NamedTuple):
    """Tells a record's part of an import: by the TransportGUID families of the `others` in it."""

    others: Set[str]


class ExportMarks(NamedTuple):
    """Tells a record's part of an export. The ids are in lower case.

    `rows` are the names of the export's rows, and `numbers` the record's `spelled` ones by field.
    The ids of its `parents` count only in XML that names the record in no other way.
    """

    rows: Collection[str]
    ids: Set[str]
    numbers: Mapping[str, Set[str]]
    parents: Set[str]


class Excerpt(NamedTuple):
    """Indented XML, less some elements that were `left_out`. Other text may be cut short."""

    text: str
    left_out: int = 0
    is_cut: bool = False


class Codec(Protocol):
    """Builds requests and parses replies by the schemas. It makes no calls."""

    def fingerprint(self) -> str:
        """Return a text that changes whenever the schemas or the versions in use do."""

    def layout(self, operation: str) -> Layout:
        """Describe an operation's request and result. Raises `NotFoundError` or `SchemaError`."""

    def normalised(self, operation: str, path: Collection[str], given: object, place: str) -> Any:  # noqa: ANN401
        """Return what was given for the element at `path`, with each value in its one spelling.

        Raises `InvalidRecordError`, whose problems begin with `place`.
        """

    def measure(self, operation: str, content: Data) -> Measure:
        """Validate a request's content, except for its stand-ins, and measure the request.

        Raises `InvalidRecordError`.
        """

    def guid_fields(self, operation: str) -> Collection[str]:
        """Return the names of the fields in which the operation's requests take any GUID."""

    def request(self, operation: str, header: Header, content: Data) -> bytes:
        """Return the unsigned SOAP envelope for that content.

        Raises `SchemaError` if the schemas lack one of its fields.
        """

    def send(self, operation: str, request: bytes) -> Call:
        """Return the call that sends an envelope."""

    def poll(self, operation: str, header: Header, gis_guid: str) -> Call:
        """Return the `getState` call for a message that GIS has acknowledged."""

    def read(self, answer: Answer) -> Reply:
        """Parse the answer to a send or a poll."""

    def shaped(self, operation: str, result: Result) -> Result:
        """Return an export's result with a list wherever the schema lets an element repeat."""

    def excerpt(self, raw: bytes, marks: ImportMarks | ExportMarks) -> Excerpt:
        """Return one record's part of a request or a reply. It needs no schemas."""

    def upload(self, of: Upload, step: Step, name: str, content: bytes) -> Call:
        """Return the call to GIS's file store for one step of an upload."""

    def read_receipt(self, answer: Answer) -> FileReply:
        """Parse an answer of GIS's file store."""


class Signatures(Protocol):
    """Signs our requests, and checks GIS's signatures on replies. Signing may be slow."""

    def lacks_ours(self, request: bytes) -> bool:
        """Return whether a request is unsigned, or signed with a certificate since replaced."""

    def sign(self, request: bytes, at: Instant) -> bytes:
        """Return the request with our signature. Raises `SigningError`."""

    def check(self, reply: bytes) -> Signature:
        """Return what verifying the signature of a reply comes to."""


class Transport(Protocol):
    """Makes each call exactly once: no retries and no redirects."""

    def call(self, call: Call) -> Answer:
        """Make the call. It returns within the request timeout, whatever the peer does."""

    def close(self) -> None:
        """Break off the calls in progress."""
