"""Signatures on replies, from GIS's own bytes and from changed copies of them."""

import base64
from copy import deepcopy

import pytest
from asn1crypto import core, parser
from lxml import etree

from gisrelay.adapters.gost import gcrypt, xades
from gisrelay.adapters.gost.signatures import GostSignatures
from gisrelay.adapters.soap.xml import SOAP
from gisrelay.simulations.fake_gis import wire
from tests.support import made_up

VALID = ["error_INT002012", "nsi_item", "nsi_list"]
ACK = wire.ack(made_up(1), made_up(2), 0).body


@pytest.fixture
def real(shared):
    return (shared / "signed" / "gis2012_reply_error_INT002012.xml").read_bytes()


def changed(raw, change):
    envelope = etree.fromstring(raw)
    change(envelope, envelope.find("{*}Body/*"))
    return etree.tostring(envelope)


@pytest.mark.parametrize("name", VALID)
def test_a_real_reply_verifies_and_we_spell_its_issuer_as_gis_does(shared, name):
    raw = (shared / "signed" / f"gis2012_reply_{name}.xml").read_bytes()

    checked, tree = xades.check(raw), etree.fromstring(raw)

    assert checked.flaw is None
    assert checked.certificate.issuer == tree.findtext(".//{*}X509IssuerName")
    assert str(checked.certificate.serial) == tree.findtext(".//{*}X509SerialNumber")


def test_a_reply_that_was_indented_anew_does_not_verify(shared):
    raw = (shared / "signed" / "NEGATIVE_gis2012_reply_reformatted.xml").read_bytes()

    assert GostSignatures().check(raw).verdict == "invalid"


@pytest.mark.parametrize(
    ("old", "new", "flaw"),
    [
        (b"INT002012", b"INT002013", "the body was changed"),
        (b"INT002012", b"INT002<?cut?>012", "the body was changed"),
        (b"SigningTime>2021", b"SigningTime>2022", "its properties were changed"),
        (b"DigestValue>", b"DigestValue >", None),
        (b"gostr34102012-gostr34112012-256", b"gostr34102012-gostr34112012-512", "algorithm"),
        (b"2001/10/xml-exc-c14n#", b"TR/2001/REC-xml-c14n-20010315", "algorithm"),
        (b"algorithms:gostr34112012-256", b"algorithms:gostr3411", "does not match"),
        (b"X509Certificate>", b"X509SKI>", "does not have one X509Certificate"),
    ],
)
def test_only_a_change_that_xml_ignores_leaves_a_reply_valid(real, old, new, flaw):
    assert old in real

    found = xades.check(real.replace(old, new)).flaw

    assert flaw in found if flaw else found is None


def move_to_the_header(envelope, payload):
    forged = deepcopy(payload)
    etree.strip_elements(forged, xades.SIGNATURE)
    del forged.attrib["Id"]
    payload.addnext(forged)
    envelope.find("{*}Header").append(payload)


def wrap(envelope, payload):
    wrapper = etree.SubElement(payload.getparent(), payload.tag)
    wrapper.append(payload)


def add_a_body(envelope, payload):
    envelope.insert(0, etree.Element(f"{{{SOAP}}}Body"))


def add_a_sibling(envelope, payload):
    payload.addprevious(etree.Element(payload.tag))


def repeat_the_id(envelope, payload):
    envelope.find("{*}Header").set("Id", payload.get("Id"))


def repeat_the_signature(envelope, payload):
    payload.append(deepcopy(payload.find(xades.SIGNATURE)))


def garble_the_value(envelope, payload):
    payload.find(".//{*}SignatureValue").text = "не Base64"


def zero_the_value(envelope, payload):
    payload.find(".//{*}SignatureValue").text = xades.encoded(bytes(64))


@pytest.mark.parametrize(
    ("change", "flaw"),
    [
        (move_to_the_header, "not on the Body's one child"),
        (wrap, "not on the Body's one child"),
        (add_a_body, "not on the Body's one child"),
        (add_a_sibling, "not on the Body's one child"),
        (repeat_the_id, "repeated"),
        (repeat_the_signature, "more than one"),
        (garble_the_value, "not Base64"),
        (zero_the_value, "does not match"),
    ],
)
def test_a_signature_counts_only_on_the_very_element_that_is_read(real, change, flaw):
    assert xades.check(changed(real, lambda *_: None)).flaw is None
    assert flaw in xades.check(changed(real, change)).flaw


def test_another_digest_is_refused_even_when_it_is_truly_signed(keys):
    signatory = keys.signatory("gis")

    def sign_anew(envelope, payload):
        info = payload.find(".//{*}SignedInfo")
        info.find(".//{*}DigestMethod").set("Algorithm", f"{xades.DS}sha1")
        value = signatory.checked_signature(etree.tostring(info, method="c14n", exclusive=True))
        payload.find(".//{*}SignatureValue").text = xades.encoded(value)

    assert "another digest" in xades.check(changed(signatory.sign(ACK, 0), sign_anew)).flaw


def replaced(der, path, new):
    """A DER sequence with another value at that path of indexes."""
    if not path:
        return new
    rest, parts = parser.parse(der)[4], []
    while rest:
        parts.append(rest[: parser.peek(rest)])
        rest = rest[len(parts[-1]) :]
    parts[path[0]] = replaced(parts[path[0]], path[1:], new)
    return parser.emit(0, 1, 16, b"".join(parts))


@pytest.mark.parametrize(
    "curve", ["1.3.6.1.4.1.11591.15.1", "1.3.101.110", "1.2.3", "1.3.132.0.10"]
)
def test_a_key_on_a_curve_that_is_not_gosts_is_refused(keys, curve):
    own = keys.certificate("gis").der
    odd = replaced(own, [0, 6, 0, 1, 0], core.ObjectIdentifier(curve).dump())
    raw = keys.signatory("gis").sign(ACK, 0).replace(base64.b64encode(own), base64.b64encode(odd))

    assert xades.check(raw).flaw == "it has no certificate of GOST R 34.10-2012"


@pytest.mark.parametrize("curve", ["A", "B", "C", "XA", "XB", "TCA", "TCB", "TCC", "TCD"])
def test_openssl_and_we_accept_each_others_signatures_on_every_curve(keys, tmp_path, curve):
    keys.make(name := f"curve-{curve}", curve=curve)
    (tmp_path / "data").write_bytes(b"data")
    (tmp_path / "ours").write_bytes(keys.signatory(name).checked_signature(b"data"))
    digest = ["dgst", "-engine", "gost", "-md_gost12_256"]

    theirs = keys.openssl(*digest, "-sign", keys.key(name), tmp_path / "data")
    said = keys.openssl(
        *digest, "-prverify", keys.key(name), "-signature", tmp_path / "ours", tmp_path / "data"
    )

    assert gcrypt.verify(keys.certificate(name).key, b"data", theirs)
    assert b"Verified OK" in said


def test_a_pin_is_the_certificate_itself_and_not_its_authority(keys):
    raw = keys.signatory("gis").sign(ACK, 0)

    verdicts = [
        GostSignatures(pins=[keys.folder / f"{name}.pem" for name in pins]).check(raw).verdict
        for pins in ([], ["stranger", "gis"], ["ca"])
    ]

    assert verdicts == ["valid", "valid and pinned", "valid, but not pinned"]
