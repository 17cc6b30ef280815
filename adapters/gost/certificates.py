"""Reads from an X.509 certificate what signing and verifying need."""

import hashlib
import re
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

from asn1crypto import core, pem, x509

from gisrelay.adapters.gost.gcrypt import CURVES, NUMBER_BYTES, PublicKey
from gisrelay.domain.errors import SettingsError

GOST_2012_256 = "1.2.643.7.1.1.1.1"

MAX_FILE_BYTES = 2**20

_SHORT_NAMES = {
    "2.5.4.3": "cn",
    "2.5.4.6": "c",
    "2.5.4.7": "l",
    "2.5.4.8": "st",
    "2.5.4.9": "street",
    "2.5.4.10": "o",
    "2.5.4.11": "ou",
}


@dataclass(frozen=True, slots=True)
class Certificate:
    """A parsed certificate, with its subject and issuer spelt as GIS spells them.

    `key` is None unless it is a GOST R 34.10-2012 key of 256 bits.
    """

    der: bytes
    subject: str
    issuer: str
    name: str
    serial: int
    valid_from: datetime
    valid_until: datetime
    key: PublicKey | None
    is_gost: bool

    @property
    def thumbprint(self) -> str:
        """The SHA-1 in hex, by which CryptoPro and GIS's portal show a certificate."""
        return hashlib.sha1(self.der, usedforsecurity=False).hexdigest()


@lru_cache(maxsize=16)
def parse(der: bytes) -> Certificate:
    """Parse a certificate in DER. Raises `ValueError`."""
    try:
        body = x509.Certificate.load(der, strict=True)["tbs_certificate"]
        algorithm, point = _parts(body["subject_public_key_info"].dump())
        subject, kind = _attributes(body["subject"]), algorithm[0].dotted
        return Certificate(
            der,
            _spelt(subject),
            _spelt(_attributes(body["issuer"])),
            next((value for name, value in subject if name == "cn"), _spelt(subject)),
            body["serial_number"].native,
            body["validity"]["not_before"].native,
            body["validity"]["not_after"].native,
            _key(algorithm[1][0].dotted, point.contents[1:]) if kind == GOST_2012_256 else None,
            is_gost=kind.startswith("1.2.643."),
        )
    except (TypeError, LookupError, AttributeError, OverflowError) as error:
        raise ValueError("it is no certificate") from error


def load(path: Path, setting: str) -> list[Certificate]:
    """Return the certificates in a PEM or DER file. Raises `SettingsError` if it has none."""
    try:
        content = read(path, setting)
        if found := [parse(der) for kind, der in blocks(content) if kind in ("", "CERTIFICATE")]:
            return found
    except ValueError:
        pass
    raise SettingsError(f"{setting}: {path} holds no certificate in PEM or DER")


def read(path: Path, setting: str) -> bytes:
    """Return the content of a small file that a setting names."""
    try:
        with path.open("rb") as file:
            return file.read(MAX_FILE_BYTES)
    except OSError as error:
        raise SettingsError(f"{setting}: {path}: {error.strerror}") from None


def blocks(content: bytes) -> list[tuple[str, bytes]]:
    """Return each PEM block's label and bytes, or DER whole with no label. Raises `ValueError`."""
    if not pem.detect(content):
        return [("", content)]
    armoured = content[content.index(b"-----BEGIN") :]
    return [(kind, der) for kind, _, der in pem.unarmor(armoured, multiple=True)]


def _parts(der: bytes) -> list[Any]:
    """Return the members of a DER sequence. asn1crypto's own model refuses unknown algorithms."""
    sequence = core.Sequence.load(der)
    return [sequence[index] for index in range(len(sequence))]


def _key(curve: str, wrapped: bytes) -> PublicKey | None:
    if curve not in CURVES:
        return None
    point = core.OctetString.load(wrapped).native
    if len(point) != 2 * NUMBER_BYTES:
        raise ValueError("its key has the wrong length")
    x, y = (int.from_bytes(half, "little") for half in (point[:NUMBER_BYTES], point[NUMBER_BYTES:]))
    return PublicKey(curve, x, y)


def _attributes(name: x509.Name) -> list[tuple[str, str]]:
    pairs = (_parts(each.dump()) for part in reversed(list(name.chosen)) for each in part)
    return [(_SHORT_NAMES.get(oid.dotted, oid.dotted), str(value.native)) for oid, value in pairs]


def _spelt(attributes: list[tuple[str, str]]) -> str:
    escaped = ((name, re.sub(r'([",\\])', r"\\\1", value)) for name, value in attributes)
    return ",".join(f"{name}={value}" for name, value in escaped)
