"""Loads the keys, certificates and passwords that the settings name. No secret is ever shown."""

import base64
import os
import ssl
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gisrelay.adapters.gost import certificates, gcrypt, tls
from gisrelay.adapters.gost.certificates import Certificate
from gisrelay.adapters.gost.signatures import GostSignatures, Signatory
from gisrelay.adapters.gost.signers import CommandSigner, KeyFileSigner, Signer
from gisrelay.domain.errors import RelayError, SettingsError, SigningError
from gisrelay.domain.signature import Signature
from gisrelay.domain.values import Instant
from gisrelay.settings import Secret, Settings, SigningSettings


class LazySignatures:
    """The `Signatures` port, loaded when first used: submitting and reading need no key."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._loaded: GostSignatures | None = None

    def load(self) -> GostSignatures:
        """Read the key and the pins anew. Raises `SettingsError` or `MissingComponentError`."""
        signing, pins = self._settings.signing, [Path(each) for each in self._settings.gis.pins]
        if signing or pins:
            gcrypt.library()
        self._loaded = GostSignatures(signatory(signing) if signing else None, pins)
        return self._loaded

    def lacks_ours(self, request: bytes) -> bool:
        return (self._loaded or self.load()).lacks_ours(request)

    def sign(self, request: bytes, at: Instant) -> bytes:
        try:
            return (self._loaded or self.load()).sign(request, at)
        except SigningError:
            # For the next probe, so that a key or a certificate that was mended needs no restart.
            with suppress(RelayError):
                self.load()
            raise

    def check(self, reply: bytes) -> Signature:
        return (self._loaded or self.load()).check(reply)


class CertificateFile(NamedTuple):
    """A file of certificates that a setting names: our own if it `is_ours`, and otherwise GIS's."""

    setting: str
    path: str
    is_ours: bool

    def read(self) -> Certificate:
        """Return the certificate whose end matters. Raises `SettingsError`."""
        found = certificates.load(Path(self.path), self.setting)
        # Ours comes before its chain. Of GIS's, the old ones may stay beside the new.
        return found[0] if self.is_ours else max(found, key=lambda each: each.valid_until)


def certificate_files(settings: Settings) -> list[CertificateFile]:
    """Return every file of certificates that the settings name."""
    named = [
        ("signing.certificate", settings.signing.certificate if settings.signing else None, True),
        ("tls.certificate", settings.tls.certificate, True),
        ("gis.fingerprint_of", settings.gis.fingerprint_of, True),
        ("tls.ca", settings.tls.ca, False),
        *(("gis.pins", path, False) for path in settings.gis.pins),
    ]
    return [CertificateFile(setting, path, is_ours) for setting, path, is_ours in named if path]


def signatory(signing: SigningSettings) -> Signatory:
    """Return our certificate together with the signer that the settings describe."""
    certificate, *_ = certificates.load(Path(signing.certificate), "signing.certificate")
    if certificate.key is None:
        cause = "is not of GOST R 34.10-2012 with 256 bits, the only kind that gisrelay signs with"
        raise SettingsError(f"signing.certificate: {signing.certificate} {cause}")
    signer: Signer
    if signing.key:
        password = secret(signing.password, "signing.password")
        signer = KeyFileSigner(Path(signing.key), certificate.key, password)
    elif signing.command:
        reverse = signing.byte_order == "little"
        signer = CommandSigner(
            signing.command, Path(signing.folder), signing.timeout, reverse=reverse
        )
    elif isinstance(signing.signer, Signer):
        signer = signing.signer
    else:
        raise SettingsError("signing.signer: must be an object with a method `sign`")
    return Signatory(certificate, signer, operator=signing.operator)


def tls_context(settings: Settings) -> Callable[[], ssl.SSLContext]:
    """Return a maker of TLS contexts. It reads the files anew, so a mended one needs no restart."""
    given = settings.tls
    if given.load_engine:
        tls.load_engine()
    files = [Path(each) if each else None for each in (given.ca, given.certificate, given.key)]
    return lambda: tls.client_context(
        files[0], files[1], files[2], secret(given.password, "tls.password")
    )


def headers(settings: Settings) -> dict[str, str]:
    """Return the HTTP headers that a test stand wants with every call."""
    gis, found = settings.gis, {}
    if gis.login:
        pair = f"{gis.login}:{secret(gis.password, 'gis.password') or ''}"
        found["Authorization"] = f"Basic {base64.b64encode(pair.encode()).decode()}"
    if gis.fingerprint_of:
        certificate, *_ = certificates.load(Path(gis.fingerprint_of), "gis.fingerprint_of")
        found["X-Client-Cert-Fingerprint"] = certificate.thumbprint.upper()
    return found


def secret(source: Secret | None, setting: str) -> str | None:
    """Return a password from its environment variable, or from the first line of its file."""
    if source is None:
        return None
    if source.env:
        found = os.environ.get(source.env, "")
        place = "its environment variable"  # not named: it may be a password in the wrong place
    else:
        try:
            found = Path(str(source.file)).read_text(encoding="utf-8-sig").partition("\n")[0]
        except OSError as error:
            raise SettingsError(f"{setting}: its file cannot be read: {error.strerror}") from None
        except UnicodeDecodeError:
            raise SettingsError(f"{setting}: its file is not UTF-8; save it as UTF-8") from None
        if found != found.strip():  # more likely an editor's space than part of the password
            cause = "begins or ends with a space; remove it, or give such a password by `env`"
            raise SettingsError(f"{setting}: the line in its file {cause}")
        place = "its file"
    if not found or not found.isprintable():
        raise SettingsError(f"{setting}: {place} is unset or empty, or has a control character")
    return found
