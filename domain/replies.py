"""The replies that a call to GIS or its file store can bring, as plain values."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TypeAlias

from gisrelay.domain.signature import Signature
from gisrelay.domain.values import Data, GisError


class Failure(StrEnum):
    """Why a call brought no reply. Only the first two prove that nothing was sent."""

    UNREACHABLE = "unreachable"
    TLS = "TLS failure"
    TIMEOUT = "timeout"
    BROKEN = "broken connection"
    TOO_LARGE = "reply too large"


@dataclass(frozen=True, slots=True)
class Silence:
    """The call brought no reply at all."""

    failure: Failure
    reason: str = ""


@dataclass(frozen=True, slots=True)
class Page:
    """An HTTP reply that is no message of GIS's, such as a gateway's HTML."""

    status: int


@dataclass(frozen=True, slots=True)
class Fault:
    """GIS answered with a SOAP fault."""

    errors: tuple[GisError, ...]


@dataclass(frozen=True, slots=True)
class Ack:
    """GIS took the request `message_guid`, and calls it `gis_guid`."""

    gis_guid: str
    message_guid: str


@dataclass(frozen=True, slots=True)
class Progress:
    """GIS has no result yet: it has received the request (1), or is processing it (2)."""

    gis_guid: str | None
    state: int


@dataclass(frozen=True, slots=True)
class Line:
    """What an import's result says of one TransportGUID. `ids` are the row's other ids, by name."""

    transport_guid: str
    gis_id: str | None
    errors: tuple[GisError, ...] = ()
    ids: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Result:
    """GIS has finished the request.

    `errors` are those that name no item. An import has `lines`, and an export has `rows`.
    """

    gis_guid: str | None
    errors: tuple[GisError, ...] = ()
    lines: tuple[Line, ...] = ()
    rows: tuple[tuple[str, Data], ...] = ()
    fields: Mapping[str, str] = field(default_factory=dict)  # plain values beside the rows


@dataclass(frozen=True, slots=True)
class Untrusted:
    """A reply whose signature is wrong or missing, so that nothing it says is believed."""

    signature: Signature


@dataclass(frozen=True, slots=True)
class Receipt:
    """The file store did as it was asked. Which fields are set depends on the call."""

    upload_id: str | None = None
    parts: frozenset[int] = frozenset()
    is_complete: bool = False
    size_bytes: int | None = None
    name: str = ""


FileReply: TypeAlias = Silence | Page | Fault | Receipt
Reply: TypeAlias = Silence | Page | Untrusted | Fault | Ack | Progress | Result
