"""GIS as the actors see it: a codec that makes and reads bytes, and a transport for them."""

from collections.abc import Collection, Mapping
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
    """Who is asking, when, and under which MessageGUID."""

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
    """What a call brought: an HTTP reply, or the reason there was none."""

    status: int = 0
    body: bytes = b""
    failure: Failure | None = None
    reason: str = field(default="", compare=False)  # the system's own words for the failure
    headers: Mapping[str, str] = field(default_factory=dict, compare=False)  # named in lower case


class Measure(NamedTuple):
    """A request's size, and how many lines of a result must be about its items."""

    size_bytes: int
    lines: int


class Codec(Protocol):
    """Knows the schemas. Makes no calls."""

    def layout(self, operation: str) -> Layout:
        """Raises `NotFoundError` or `SchemaError`."""

    def normalised(self, operation: str, path: Collection[str], given: object, place: str) -> Any:  # noqa: ANN401
        """What was given for the element at `path`, with each value in its one spelling.

        Raises `InvalidRecordError`, whose problems begin with `place`.
        """

    def measure(self, operation: str, content: Data) -> Measure:
        """Validate a request's content, but for its stand-ins. Raises `InvalidRecordError`."""

    def request(self, operation: str, header: Header, content: Data) -> bytes: ...

    def send(self, operation: str, request: bytes) -> Call: ...

    def poll(self, operation: str, header: Header, gis_guid: str) -> Call: ...

    def read(self, answer: Answer) -> Reply: ...

    def shaped(self, operation: str, result: Result) -> Result:
        """An export's result, with a list wherever the schema lets an element repeat."""

    def upload(self, of: Upload, step: Step, name: str, content: bytes) -> Call: ...

    def read_receipt(self, answer: Answer) -> FileReply: ...


class Signatures(Protocol):
    """Ours on requests, and GIS's on replies. Signing may be slow."""

    def lacks_ours(self, request: bytes) -> bool:
        """Whether it is still to be signed, or was signed with a certificate since replaced."""

    def sign(self, request: bytes, at: Instant) -> bytes:
        """Raises `SigningError`."""

    def check(self, reply: bytes) -> Signature: ...


class Transport(Protocol):
    """Makes each call exactly once: no retries and no redirects."""

    def call(self, call: Call) -> Answer:
        """Returns within the request timeout, whatever the peer does."""

    def close(self) -> None:
        """Breaks off the calls in progress."""
