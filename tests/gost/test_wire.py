"""What a real worker sends, as judged by code that shares nothing with ours."""

import subprocess
import sys
from pathlib import Path

import pytest
from lxml import etree

import gisrelay
from gisrelay.adapters.gost import xades
from gisrelay.simulations.fake_gis import FakeGis, serve
from gisrelay.simulations.fake_gis.requests import POLL
from tests.gost.support import SIGN, require
from tests.support import FAST, account, deliver, statuses

AWKWARD = "Ёж & <сын> \"№1\" ]]>\t'а'\r\nб"
REVERSE = "import sys; sys.stdout.buffer.write(sys.stdin.buffer.read()[::-1])"
SIGNERS = ["key", "encrypted key", "DER key", "command", "reversed command", "command on files"]


def signing(keys, signer):
    key = keys.key("ours")
    keys.openssl("pkey", "-engine", "gost", "-in", key, "-outform", "DER", "-out", "ours.der")
    piped = ["sh", "-c", f'{" ".join(SIGN)} "$0" | "$1" -Sc "$2"', key, sys.executable, REVERSE]
    password = {"file": keys.folder / "password.txt"}
    return {"certificate": keys.pem("ours")} | {
        "key": {"key": key},
        "encrypted key": {"key": keys.key("locked"), "password": password},
        "DER key": {"key": keys.folder / "ours.der", "operator": False},
        "command": {"command": [*SIGN, key]},
        "reversed command": {"command": piped, "byte_order": "little"},
        "command on files": {"command": [*SIGN, key, "-out", "{out}", "{in}"]},
    }[signer]


@pytest.fixture(scope="module")
def received(keys, newest, tmp_path_factory):
    """For each signer, the requests that passed the official schemas at the other end."""
    gis, found = FakeGis(newest), {}
    gis.demands_signatures = True
    with serve(gis) as url:
        for number, signer in enumerate(SIGNERS):
            with gisrelay.connect(
                database=tmp_path_factory.mktemp("wire") / "relay.db",
                gis={"url": url, "schemas": newest, "requests_per_minute": 60_000},
                signing=signing(keys, signer),
                timing=FAST,
            ) as relay:
                deliver(
                    relay,
                    account(number, PayerInfo={"Ind": {"Surname": AWKWARD, "FirstName": "Я"}}),
                )
                assert statuses(relay) == {"accepted": 1}
            found[signer], gis.requests = gis.requests, []
    assert not gis.turned_away
    return found


@pytest.fixture(scope="module")
def verdicts(received, shared, tmp_path_factory):
    """Santuario's and BouncyCastle's word on each business request, and on a changed copy."""
    require("javac", "default-jdk-headless")
    for jar, package in (("xmlsec", "libxml-security-java"), ("bcprov", "libbcprov-java")):
        if not Path(f"/usr/share/java/{jar}.jar").exists():
            pytest.skip(f"needs the package {package}")
    folder = tmp_path_factory.mktemp("judged")
    for signer, requests in received.items():
        read, sent = (each.raw for each in requests if each.operation != POLL)
        copies = {"export": read, "import": sent, "changed": sent.replace("Ёж".encode(), b"Yozh")}
        for name, raw in copies.items():
            (folder / f"{signer}: {name}").write_bytes(raw)
    command = [shared.parent / "tools" / "verify-gost", *(each.name for each in folder.iterdir())]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    lines = (line.partition("\t") for line in done.stdout.splitlines())
    return {name: verdict for verdict, _, name in lines}


@pytest.mark.parametrize("signer", SIGNERS)
def test_an_independent_verifier_accepts_what_was_sent_and_no_changed_copy(verdicts, signer):
    found = [verdicts[f"{signer}: {name}"] for name in ("export", "import", "changed")]

    assert found == ["OK", "OK", "FAIL"]


def test_awkward_characters_arrive_as_they_were_submitted(received):
    (sent,) = (each for each in received["key"] if each.operation.startswith("import"))

    assert etree.fromstring(sent.raw).findtext(".//{*}Surname") == AWKWARD


def test_business_requests_are_signed_and_polls_are_not(received):
    signed = {(each.operation == POLL, bool(xades.check(each.raw))) for each in received["key"]}

    assert signed == {(False, True), (True, False)}


def test_the_header_says_whether_the_signature_is_an_operators(received):
    assert b"IsOperatorSignature>true<" in received["key"][0].raw
    assert b"IsOperatorSignature" not in received["DER key"][0].raw


def test_a_signed_request_is_valid_under_each_official_package(make_box, keys, official):
    box = make_box(schemas=official, signing=keys.pair("ours"))
    box.gis.demands_signatures = True

    deliver(box.relay, account(1))

    assert (statuses(box.relay), box.gis.turned_away) == ({"accepted": 1}, [])
