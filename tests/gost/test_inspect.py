import json

import pytest
from click.testing import CliRunner

from gisrelay.cli import main
from tests.support import account, deliver

KINDS = {"reply": "result", "request": "request", "fault": "fault", "ack": "ack"}


def inspect(*arguments, code=0, stdin=None):
    done = CliRunner().invoke(
        main, ["inspect", *map(str, arguments)], stdin, catch_exceptions=False
    )
    assert done.exit_code == code, done.output
    return done.output


def facts(*arguments, **options):
    return json.loads(inspect(*arguments, "--json", **options))


def test_every_captured_message_is_told_by_its_kind_and_its_error(shared):
    files = sorted((shared / "captures").glob("*.xml"))
    assert len(files) >= 20

    for file in files:
        found, shown = facts(file), inspect(file)
        codes = [part for part in file.stem.split("_") if part[:3].isupper() and part[3:].isdigit()]
        assert found["kind"] == KINDS[file.stem.partition("_")[0]], file
        assert [each["code"] for each in found["errors"]] == codes, file
        assert all(each in shown for each in [found["element"], found["signature"], *codes]), file


def test_each_real_signature_gets_the_verdict_of_its_index(shared):
    rows = [line.split("\t") for line in (shared / "signed/index.tsv").read_text().splitlines()[1:]]

    found = [facts(shared / "signed" / name) for name, *_ in rows]

    assert {each["signature"] for each in found} == {"valid", "invalid"}
    assert [(each["signature"], each["signed_at"]) for each in found] == [
        (verdict.partition(":")[0], at) for _, verdict, _, at, _ in rows
    ]


def test_a_result_shows_its_items_its_signer_and_whether_that_is_pinned(box, keys):
    deliver(box.relay, account(1))
    *_, raw = filter(None, (each.received for each in box.relay.history("1", raw=True)))
    signed, pin = keys.signatory("gis").sign(raw, 0), ("--pin", keys.pem("gis"))

    found = [
        facts("-", *pin, stdin=each)
        for each in (
            signed,
            signed.replace(b"Time>1", b"Time>2"),
            keys.signatory("ours").sign(raw, 0),
            raw,
        )
    ]

    assert [(each["signature"], each["pinned"]) for each in found] == [
        ("valid", True),
        ("invalid", False),
        ("valid", False),
        ("none", False),
    ]
    shown = inspect("-", stdin=signed)
    assert box.gis.accounts()[0].guid in shown
    assert keys.signer("gis") in shown


@pytest.mark.parametrize(
    ("junk", "cause"),
    [
        (b"", "not well-formed"),
        (bytes(range(256)), "not well-formed"),
        (b'<?xml version="1.0" encoding="nonsense"?><a/>', "not well-formed"),
        (b"<html><body>502</body></html>", "no SOAP Body"),
        (b'<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', "DTD"),
    ],
)
def test_junk_is_an_error_that_names_the_file(tmp_path, junk, cause):
    (tmp_path / "junk.xml").write_bytes(junk)

    said = inspect(tmp_path / "junk.xml", code=1)

    assert "junk.xml: this is no message of GIS's" in said
    assert cause in said
