"""GIS as the actors see it: a codec that makes and reads bytes, and a transport for them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from gisrelay.domain.recipes.recipe import Recipe
from gisrelay.domain.replies import Failure, Reply
from gisrelay.domain.values import Data, Instant


@dataclass(frozen=True, slots=True)
class Header:
    """Who is asking, when, and under which MessageGUID."""

    org: str
    message_guid: str
    at: Instant


@dataclass(frozen=True, slots=True)
class Call:
    """One HTTP request."""

    path: str
    action: str
    body: bytes


@dataclass(frozen=True, slots=True)
class Answer:
    """What a call brought: an HTTP reply, or the reason there was none."""

    status: int = 0
    body: bytes = b""
    failure: Failure | None = None
    reason: str = field(default="", compare=False)  # the system's own words for the failure


class Codec(Protocol):
    """Knows the schemas. Makes no calls."""

    def checked_item(self, recipe: Recipe, data: Mapping[str, object]) -> Data:
        """An item's data with each value in its one spelling. Raises `InvalidRecordError`."""

    def batch_limit(self, recipe: Recipe) -> int:
        """How many items one request may carry."""

    def import_request(
        self, recipe: Recipe, header: Header, items: Sequence[tuple[str, Data]]
    ) -> bytes:
        """The request for items, each given with its TransportGUID."""

    def export_request(self, operation: str, header: Header, query: Data) -> bytes: ...

    def send(self, operation: str, request: bytes) -> Call: ...

    def poll(self, operation: str, header: Header, gis_guid: str) -> Call: ...

    def read(self, answer: Answer) -> Reply: ...


class Transport(Protocol):
    """Makes each call exactly once: no retries and no redirects."""

    def call(self, call: Call) -> Answer:
        """Returns within the request timeout, whatever the peer does."""

    def close(self) -> None:
        """Breaks off the calls in progress."""
