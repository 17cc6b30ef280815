"""Signs our requests, and verifies GIS's signature on replies."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from lxml import etree

from gisrelay.adapters.gost import certificates, gcrypt, xades
from gisrelay.adapters.gost.certificates import Certificate
from gisrelay.adapters.gost.signers import Signer
from gisrelay.adapters.soap import xml
from gisrelay.adapters.soap.xml import BASE, SOAP
from gisrelay.domain.days import MOSCOW
from gisrelay.domain.errors import MissingComponentError, SettingsError, SigningError
from gisrelay.domain.signature import Signature, Signed
from gisrelay.domain.values import Instant

_LONGEST_NAME = 120


class Signatory:
    """Our certificate, with the signer that holds its key.

    An `operator` signs on behalf of every organisation.
    """

    def __init__(self, certificate: Certificate, signer: Signer, *, operator: bool = True) -> None:
        self.certificate = certificate
        self._signer = signer
        self._operator = operator
        self._certificate_text = f">{xades.encoded(certificate.der)}<".encode()

    def has_signed(self, message: bytes) -> bool:
        """Return whether the message carries this certificate."""
        return self._certificate_text in message

    def sign(self, message: bytes, at: Instant) -> bytes:
        """Return the SOAP message with its body signed. Raises `SigningError`."""
        envelope = xml.parse(message)
        header = envelope.find(f"{{{SOAP}}}Header/{{{BASE}}}RequestHeader")
        if header is not None:
            etree.strip_elements(header, f"{{{BASE}}}IsOperatorSignature")
            if self._operator:
                etree.SubElement(header, f"{{{BASE}}}IsOperatorSignature").text = "true"
        name = envelope.findtext(f"{{{SOAP}}}Header/*/{{{BASE}}}MessageGUID") or "1"
        (payload,) = envelope.iterfind(f"{{{SOAP}}}Body/*")
        moment = datetime.fromtimestamp(at, MOSCOW)
        xades.add_signature(payload, self.certificate, self.checked_signature, moment, name)
        return etree.tostring(envelope, encoding="UTF-8", xml_declaration=True)

    def checked_signature(self, data: bytes) -> bytes:
        """Sign the data and verify the result, since GIS would only call a bad one malformed."""
        try:
            signature = bytes(self._signer.sign(data))
        except SigningError:
            raise
        except Exception as error:  # noqa: BLE001 - a host's signer, whose text may hold a secret
            raise SigningError(f"the signer raised {type(error).__name__}") from None
        key = self.certificate.key
        assert key, "`credentials.signatory` refuses a certificate without one"
        if gcrypt.verify(key, data, signature):
            return signature
        if gcrypt.verify(key, data, signature[::-1]):
            raise SigningError("the signature's bytes are reversed: change signing.byte_order")
        raise SigningError("the signature does not fit signing.certificate: is it that one's key?")


class GostSignatures:
    """The `Signatures` port.

    Without a signatory, requests go unsigned. Without `pins`, any valid signature on a reply will
    do.
    """

    def __init__(self, signatory: Signatory | None = None, pins: Sequence[Path] = ()) -> None:
        self.signatory = signatory
        self._pins = pins
        self._pinned = self._read_pins()

    def lacks_ours(self, request: bytes) -> bool:
        return self.signatory is not None and not self.signatory.has_signed(request)

    def sign(self, request: bytes, at: Instant) -> bytes:
        return self.signatory.sign(request, at) if self.signatory else request

    def check(self, reply: bytes) -> Signature:
        unsigned = Signature(Signed.MISSING if self._pins else Signed.NONE)
        if not self._pins and b"xmldsig" not in reply:  # spares a second parse
            return unsigned
        try:
            checked = xades.check(reply)
        except xml.UnreadableError:
            return unsigned
        except MissingComponentError:
            if self._pins:
                raise
            return Signature(Signed.UNCHECKED)
        if checked is None:
            return unsigned
        if checked.flaw or checked.certificate is None:
            return Signature(Signed.INVALID, flaw=checked.flaw or "")
        certificate = checked.certificate
        signer = f"{certificate.name[:_LONGEST_NAME]} ({certificate.thumbprint})"
        return Signature(self._verdict(certificate), signer)

    def _verdict(self, certificate: Certificate) -> Signed:
        if not self._pins:
            return Signed.VALID
        if certificate.der not in self._pinned:
            # The user may have added it since, and need not restart for that.
            with suppress(SettingsError):
                self._pinned = self._read_pins()
        return Signed.PINNED if certificate.der in self._pinned else Signed.UNPINNED

    def _read_pins(self) -> frozenset[bytes]:
        return frozenset(
            each.der for path in self._pins for each in certificates.load(path, "gis.pins")
        )
