"""Makes XAdES-BES signatures in the one form that GIS uses, and verifies them from raw bytes."""

import base64
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from datetime import datetime
from typing import NamedTuple

from lxml import etree
from lxml.builder import ElementMaker

from gisrelay.adapters.gost import certificates, gcrypt
from gisrelay.adapters.gost.certificates import Certificate
from gisrelay.adapters.soap import xml
from gisrelay.adapters.soap.xml import SOAP, Element

DS = "http://www.w3.org/2000/09/xmldsig#"
SIGNATURE = f"{{{DS}}}Signature"
CONTAINER_ID = "signed-data-container"

_XADES = "http://uri.etsi.org/01903/v1.3.2#"
_PREFIXES = {"ds": DS, "xades": _XADES}

_EXCLUSIVE = "http://www.w3.org/2001/10/xml-exc-c14n#"
_ENVELOPED = f"{DS}enveloped-signature"
_SIGNING = "urn:ietf:params:xml:ns:cpxmlsec:algorithms:gostr34102012-gostr34112012-256"
_HASHING = "urn:ietf:params:xml:ns:cpxmlsec:algorithms:gostr34112012-256"
_OF_PROPERTIES = "http://uri.etsi.org/01903#SignedProperties"

_ds = ElementMaker(namespace=DS, nsmap={"ds": DS})
_xades = ElementMaker(namespace=_XADES, nsmap={"xades": _XADES})


class Checked(NamedTuple):
    """The result of verifying a signature.

    The signature is valid if there is no `flaw`. Only then can `certificate` be believed.
    """

    flaw: str | None
    certificate: Certificate | None
    signed_at: str


class _FlawError(Exception):
    """Says why a signature is not valid."""


def add_signature(
    payload: Element,
    certificate: Certificate,
    sign: Callable[[bytes], bytes],
    at: datetime,
    name: str,
) -> None:
    """Sign the Body's child in place of any earlier signature. `name` makes its Ids unique."""
    etree.strip_elements(payload, SIGNATURE, with_tail=False)
    payload.set("Id", CONTAINER_ID)
    own_id, body_digest = f"xmldsig-{name}", _digest(_canonical(payload))
    properties = _properties(certificate, at, f"{own_id}-signedprops")
    info, value = _ds.SignedInfo(), _ds.SignatureValue()
    signature = _ds.Signature(
        info,
        value,
        _ds.KeyInfo(_ds.X509Data(_ds.X509Certificate(encoded(certificate.der)))),
        _ds.Object(_xades.QualifyingProperties(properties, Target=f"#{own_id}")),
        Id=own_id,
    )
    # Inserted before the digests are taken, since inserting may change the prefixes they cover.
    payload.insert(0, signature)
    info.extend(
        [
            _ds.CanonicalizationMethod(Algorithm=_EXCLUSIVE),
            _ds.SignatureMethod(Algorithm=_SIGNING),
            _reference(payload, body_digest, _ENVELOPED, _EXCLUSIVE),
            _reference(
                properties, _digest(_canonical(properties)), _EXCLUSIVE, Type=_OF_PROPERTIES
            ),
        ]
    )
    value.text = encoded(sign(_canonical(info)))


def check(raw: bytes) -> Checked | None:
    """Verify a message's signature, or return None if it has none. Raises `xml.UnreadableError`."""
    envelope = xml.parse(raw, keep_instructions=True)
    if (signature := next(envelope.iter(SIGNATURE), None)) is None:
        return None
    certificate = None
    signed_at = (signature.findtext(".//xades:SigningTime", "", _PREFIXES) or "").strip()[:40]
    try:
        with suppress(ValueError):
            found = _one(signature, "ds:KeyInfo/ds:X509Data/ds:X509Certificate[1]")
            certificate = certificates.parse(_decoded(found))
        _verify(envelope, signature, certificate)
    except _FlawError as flaw:
        return Checked(str(flaw), certificate, signed_at)
    return Checked(None, certificate, signed_at)


def encoded(content: bytes) -> str:
    """Return the content in Base64, on one line."""
    return base64.b64encode(content).decode()


def _properties(certificate: Certificate, at: datetime, own_id: str) -> Element:
    issuer = (_ds.X509IssuerName(certificate.issuer), _ds.X509SerialNumber(str(certificate.serial)))
    described = _xades.Cert(
        _xades.CertDigest(*_digest_elements(_digest(certificate.der))), _xades.IssuerSerial(*issuer)
    )
    signed = _xades.SignedSignatureProperties(
        _xades.SigningTime(at.isoformat(timespec="milliseconds")),
        _xades.SigningCertificate(described),
    )
    return _xades.SignedProperties(signed, Id=own_id)


def _reference(target: Element, digest: str, *transforms: str, **attributes: str) -> Element:
    steps = _ds.Transforms(*(_ds.Transform(Algorithm=each) for each in transforms))
    return _ds.Reference(steps, *_digest_elements(digest), URI=f"#{target.get('Id')}", **attributes)


def _digest_elements(digest: str) -> tuple[Element, Element]:
    return _ds.DigestMethod(Algorithm=_HASHING), _ds.DigestValue(digest)


def _verify(envelope: Element, signature: Element, certificate: Certificate | None) -> None:
    payload, info = _signed_payload(envelope, signature), _one(signature, "ds:SignedInfo")
    properties = _one(signature, "ds:Object/xades:QualifyingProperties/xades:SignedProperties")
    methods = [each.get("Algorithm") for each in info[:2] if not len(each)]
    if methods != [_EXCLUSIVE, _SIGNING]:
        raise _FlawError("it uses another algorithm than GOST R 34.10-2012 with exclusive c14n")
    if certificate is None or certificate.key is None:
        raise _FlawError("it has no certificate of GOST R 34.10-2012")
    if not gcrypt.verify(
        certificate.key, _canonical(info), _decoded(_one(signature, "ds:SignatureValue"))
    ):
        raise _FlawError("its value does not match its certificate")

    references = {each.get("URI"): each for each in info.iterfind("ds:Reference", _PREFIXES)}
    wanted = [f"#{each.get('Id')}" for each in (payload, properties)]
    if len(info) != len(methods) + len(wanted) or references.keys() != set(wanted):
        raise _FlawError("it does not cover just the body and its own properties")
    _match(references[wanted[1]], _canonical(properties), "its properties were", _EXCLUSIVE)
    _match(
        _one(properties, ".//xades:Cert[1]/xades:CertDigest"),
        certificate.der,
        "its certificate was",
    )
    etree.strip_elements(payload, SIGNATURE, with_tail=False)
    _match(references[wanted[0]], _canonical(payload), "the body was", _ENVELOPED, _EXCLUSIVE)


def _signed_payload(envelope: Element, signature: Element) -> Element:
    """Return the Body's one child, from which replies are read. It must hold the signature."""
    bodies = list(envelope.iter(f"{{{SOAP}}}Body"))
    payload = signature.getparent()
    if len(bodies) != 1 or bodies[0].getparent() is not envelope or list(bodies[0]) != [payload]:
        raise _FlawError("it is not on the Body's one child")
    if sum(1 for _ in envelope.iter(SIGNATURE)) > 1:
        raise _FlawError("there is more than one")
    ids: Counter[str] = Counter(envelope.xpath("//@Id | //@ID | //@id"))
    if payload is None or not payload.get("Id") or max(ids.values()) > 1:
        raise _FlawError("an Id is missing, or is repeated")
    return payload


def _match(holder: Element, content: bytes, what: str, *transforms: str) -> None:
    """Check that a reference uses GIS's algorithms, and that its digest is that of the content."""
    used = [
        each.get("Algorithm") for each in holder.iter() if each.get("Algorithm") and not len(each)
    ]
    if used != [*transforms, _HASHING]:
        raise _FlawError("it uses another digest or transform than GIS's")
    if _decoded(_one(holder, "ds:DigestValue")) != gcrypt.digest(content):
        raise _FlawError(f"{what} changed after signing")


def _one(parent: Element, path: str) -> Element:
    found = parent.findall(path, _PREFIXES)
    if len(found) != 1:
        raise _FlawError(f"it does not have one {path.rpartition(':')[2].removesuffix('[1]')}")
    return found[0]


def _decoded(element: Element) -> bytes:
    try:
        return base64.b64decode("".join((element.text or "").split()), validate=True)
    except ValueError:
        raise _FlawError(f"its {xml.name(element)} is not Base64") from None


def _digest(content: bytes) -> str:
    return encoded(gcrypt.digest(content))


def _canonical(element: Element) -> bytes:
    # A copy is a document of its own. In place, lxml mishandles an inherited default namespace.
    alone = deepcopy(element) if None in element.nsmap else element
    try:
        return etree.tostring(alone, method="c14n", exclusive=True, with_comments=False)
    except etree.C14NError:
        raise _FlawError("it covers XML that has no canonical form") from None
