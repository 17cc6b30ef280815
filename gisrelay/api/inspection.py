"""Reads a raw GIS message and checks its signature, with no database and no schemas."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from http import HTTPStatus
from pathlib import Path
from typing import Literal

from gisrelay.adapters.gost import certificates, xades
from gisrelay.adapters.gost.certificates import Certificate
from gisrelay.adapters.soap import replies, xml
from gisrelay.adapters.soap.xml import SOAP
from gisrelay.application.ports.gateway import Answer
from gisrelay.domain.errors import RelayError
from gisrelay.domain.replies import Ack, Fault, Line, Progress, Result
from gisrelay.domain.values import GisError

_READY = 3


@dataclass(frozen=True, slots=True)
class SignedBy:
    """The certificate in a signature. It proves nothing unless the signature is valid."""

    name: str
    subject: str
    issuer: str
    serial: str
    thumbprint: str
    valid_from: datetime
    valid_until: datetime


@dataclass(slots=True)
class Inspection:
    """What a message holds, and whether its signature is valid.

    `pinned` is None unless pins were given. `rows` counts an export's rows by name.
    """

    element: str
    kind: Literal["request", "ack", "state", "result", "fault", "other"]
    message_guid: str | None
    org: str | None
    gis_guid: str | None = None
    state: int | None = None
    errors: Sequence[GisError] = ()
    items: Sequence[Line] = ()
    rows: Mapping[str, int] = field(default_factory=dict)
    signature: Literal["valid", "invalid", "none"] = "none"
    flaw: str | None = None
    signer: SignedBy | None = None
    signed_at: str | None = None
    pinned: bool | None = None


def inspect(raw: bytes, pins: Sequence[Path] = ()) -> Inspection:
    """Inspect a message, with the same code that a worker reads it with."""
    try:
        envelope = xml.parse(raw)
    except xml.UnreadableError as error:
        raise RelayError(f"this is no message of GIS's: {error}") from None
    if (payload := envelope.find(f"{{{SOAP}}}Body/*")) is None:
        raise RelayError("this is no message of GIS's: it is XML, but has no SOAP Body")

    header = f"{{{SOAP}}}Header/*/{{*}}"
    is_request = any(xml.name(each).endswith("RequestHeader") for each in envelope.iterfind("*/*"))
    found = Inspection(
        xml.name(payload),
        "request" if is_request else "other",
        envelope.findtext(f"{header}MessageGUID"),
        envelope.findtext(f"{header}orgPPAGUID"),
    )
    _add_content(found, raw)
    checked = xades.check(raw)
    if checked:
        found.signature, found.flaw = "invalid" if checked.flaw else "valid", checked.flaw
        found.signer = _signed_by(checked.certificate) if checked.certificate else None
        found.signed_at = checked.signed_at or None
    if pins:
        pinned = [each for path in pins for each in certificates.load(path, "--pin")]
        found.pinned = bool(checked and not checked.flaw and checked.certificate in pinned)
    return found


def _add_content(found: Inspection, raw: bytes) -> None:
    """Fill in what a reply says: its kind, state, errors, items and rows."""
    match reply := replies.read(Answer(HTTPStatus.OK, raw)):
        case Ack():
            found.kind, found.gis_guid = "ack", reply.gis_guid
        case Progress():
            found.kind, found.gis_guid, found.state = "state", reply.gis_guid, reply.state
        case Fault():
            found.kind, found.errors = "fault", reply.errors
        case Result():
            found.kind, found.gis_guid, found.state = "result", reply.gis_guid, _READY
            found.errors, found.items = reply.errors, reply.lines
            found.rows = dict(Counter(name for name, _ in reply.rows))


def _signed_by(certificate: Certificate) -> SignedBy:
    return SignedBy(
        certificate.name,
        certificate.subject,
        certificate.issuer,
        str(certificate.serial),
        certificate.thumbprint,
        certificate.valid_from,
        certificate.valid_until,
    )
