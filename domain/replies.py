"""Everything that a call can bring back."""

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
    """No reply."""

    failure: Failure
    reason: str = ""


@dataclass(frozen=True, slots=True)
class Page:
    """An HTTP reply that is no message of GIS's, such as a gateway's HTML."""

    status: int


@dataclass(frozen=True, slots=True)
class Fault:
    """A SOAP fault."""

    errors: tuple[GisError, ...]


@dataclass(frozen=True, slots=True)
class Ack:
    """GIS took the request `message_guid`, and calls it `gis_guid`."""

    gis_guid: str
    message_guid: str


@dataclass(frozen=True, slots=True)
class Progress:
    """The request is received (1) or being processed (2)."""

    gis_guid: str | None
    state: int


@dataclass(frozen=True, slots=True)
class Line:
    """What a result says of one TransportGUID. `ids` are those beside its GUID, by name."""

    transport_guid: str
    gis_id: str | None
    errors: tuple[GisError, ...] = ()
    ids: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Result:
    """A finished request: errors that name no item, an import's lines, an export's rows."""

    gis_guid: str | None
    errors: tuple[GisError, ...] = ()
    lines: tuple[Line, ...] = ()
    rows: tuple[tuple[str, Data], ...] = ()
    fields: Mapping[str, str] = field(default_factory=dict)  # plain values beside the rows


@dataclass(frozen=True, slots=True)
class Untrusted:
    """A reply that is not to be believed, whatever it says."""

    signature: Signature


@dataclass(frozen=True, slots=True)
class Receipt:
    """The file store did as it was asked. Which of these it tells depends on the call."""

    upload_id: str | None = None
    parts: frozenset[int] = frozenset()
    is_complete: bool = False
    size_bytes: int | None = None
    name: str = ""


FileReply: TypeAlias = Silence | Page | Fault | Receipt
Reply: TypeAlias = Silence | Page | Untrusted | Fault | Ack | Progress | Result
