"""What a worker does when it cannot sign, or cannot believe a reply."""

import os
import re
import shutil
from pathlib import Path

import pytest

import gisrelay
from gisrelay.adapters.gost import xades
from gisrelay.application.ports.gateway import Answer
from gisrelay.domain.replies import Failure
from tests.gost.support import PASSWORD, SIGN, alerts, batches, configure
from tests.support import (
    HOUR,
    account,
    deliver,
    guids_sent,
    numbers_held,
    statuses,
    submit,
    wait_for,
)


@pytest.fixture
def pins(keys, tmp_path):
    return Path(shutil.copy(keys.pem("gis"), tmp_path))


@pytest.fixture
def pinned(make_box, keys, pins):
    box = make_box(gis={"pins": [pins]}, signing=keys.pair("ours"))
    box.gis.demands_signatures, box.gis.sign_result = True, keys.signatory("gis").sign
    return box


def test_a_new_signing_certificate_is_one_alert_and_all_finish_once_it_is_pinned(
    pinned, keys, pins, caplog
):
    deliver(pinned.relay, account(100))
    pinned.gis.sign_result = keys.signatory("stranger").sign
    submit(pinned.relay, *batches(10))
    pinned.relay.start()
    pinned.advance(6 * HOUR)
    assert statuses(pinned.relay) == {"accepted": 1, "pending": 10}

    pins.write_text(pins.read_text() + Path(keys.pem("stranger")).read_text())
    pinned.advance(2 * HOUR)

    (alert,) = alerts(caplog)
    assert f"not signed by a pinned certificate ({keys.signer('stranger')})" in alert
    assert numbers_held(pinned.gis) == [*range(1, 11), 100]
    assert (statuses(pinned.relay), pinned.relay.summary().paused) == ({"accepted": 11}, [])


@pytest.mark.parametrize("verdict", ["invalid", "missing", "valid, but not pinned"])
def test_an_imports_result_that_cannot_be_believed_settles_nothing(pinned, keys, verdict):
    true = pinned.gis.sign_result
    false = {
        "invalid": lambda raw, at: true(raw, at).replace(b"UpdateDate>2", b"UpdateDate>1"),
        "missing": lambda raw, at: raw,
        "valid, but not pinned": keys.signatory("stranger").sign,
    }[verdict]
    pinned.gis.sign_result = lambda *reply: false(*reply) if pinned.gis.sends() else true(*reply)
    (item,) = submit(pinned.relay, account(1))

    pinned.run_for(2 * HOUR)

    assert (item.outcome().status, numbers_held(pinned.gis)) == ("pending", [1])
    last = item.history()[-1]
    assert (last.name, last.details["signature"]) == ("StateChecked", verdict)
    assert re.search("so (it|the reply) was ignored", pinned.relay.audit.export("1", language="en"))

    pinned.gis.sign_result = true
    pinned.run_for(2 * HOUR)
    assert (item.outcome().status, len(pinned.gis.sends())) == ("accepted", 1)


def test_a_bad_signature_settles_nothing_even_where_nothing_is_pinned(box, keys):
    sign = keys.signatory("gis").sign
    box.gis.sign_result = lambda raw, at: sign(raw, at).replace(b"Time>2", b"Time>1")
    submit(box.relay, account(1))

    box.run_for(2 * HOUR)

    assert (statuses(box.relay), box.gis.sends()) == ({"pending": 1}, [])


@pytest.mark.parametrize(("language", "words"), [("en", "the pinned"), ("ru", "закреплённого")])
def test_the_signer_and_the_verdict_reach_history_and_evidence(
    pinned, keys, tmp_path, language, words
):
    (item,) = deliver(pinned.relay, account(1))
    bundle = tmp_path / "bundle.html"

    bundle.write_text(pinned.relay.audit.export("1", language=language), encoding="utf-8")

    ends = [each.details for each in item.history() if each.name == "Completed"]
    assert [(each["signature"], each["signer"]) for each in ends] == 2 * [
        ("valid and pinned", keys.signer("gis"))
    ]
    lines = bundle.read_text(encoding="utf-8").splitlines()
    assert any(words in line and keys.signer("gis") in line for line in lines)
    assert gisrelay.verify_bundle(bundle).ok


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("exit 3", "signing.command exited with 3"),
        ("sleep 600", "signing.command took over 1 s"),
        ("echo Enter your PIN", "gave 15 bytes"),
        ("head -c 64 /dev/zero", "does not fit signing.certificate"),
        ("{sign} stranger.key", "does not fit signing.certificate"),
        ("{sign} ours.key | perl -0777 -pe '$_ = reverse'", "change signing.byte_order"),
    ],
)
def test_a_broken_command_pauses_work_until_it_is_mended(
    make_box, keys, tmp_path, caplog, script, cause
):
    program = tmp_path / "sign.sh"
    program.write_text(script.format(sign=" ".join(SIGN)))
    signing = {"certificate": keys.pem("ours"), "command": ["sh", str(program)]}
    timeout = 1 if "sleep" in script else 60
    box = make_box(signing=signing | {"folder": keys.folder, "timeout": timeout})
    submit(box.relay, *batches(1 if "sleep" in script else 3))
    box.relay.start()

    box.advance(1 if "sleep" in script else HOUR)
    assert (set(statuses(box.relay)), box.gis.requests) == ({"pending"}, [])
    program.write_text(" ".join([*SIGN, "ours.key"]))
    box.advance(HOUR)

    (alert,) = alerts(caplog)
    assert alert.startswith("paused all work: cannot sign")
    assert cause in alert
    assert (set(statuses(box.relay)), box.relay.summary().paused) == ({"accepted"}, [])


def test_a_command_that_hangs_does_not_outlive_a_stopped_worker(office, keys, stand):
    command = ["sh", "-c", "echo $$ > new; mv new pid; exec sleep 60"]
    signing = {"certificate": keys.pem("ours"), "command": command}
    configure(office.folder, stand.url, signing=signing)
    submit(office.relay(), account(1))
    worker, pid = office.start("run"), office.folder / "pid"
    wait_for(pid.exists)

    worker.terminate()

    assert worker.wait() == 0
    with pytest.raises(ProcessLookupError):
        os.kill(int(pid.read_text()), 0)


def test_a_wrong_key_file_pauses_work_until_it_is_replaced(make_box, keys, tmp_path, caplog):
    key = shutil.copy(keys.key("stranger"), tmp_path)
    box = make_box(signing={"certificate": keys.pem("ours"), "key": key})
    submit(box.relay, *batches(3))
    box.relay.start()
    box.advance(HOUR)
    assert statuses(box.relay) == {"pending": 3}

    shutil.copy(keys.key("ours"), key)
    box.advance(2 * HOUR)

    assert (statuses(box.relay), len(alerts(caplog))) == ({"accepted": 3}, 1)


class Token:
    """A host's own signer, which can be unplugged."""

    def __init__(self, keys):
        self.plugged = True
        self._signatory = keys.signatory("ours")

    def sign(self, data):
        if not self.plugged:
            raise OSError(f"the PIN {PASSWORD} was refused")
        return self._signatory.checked_signature(data)


def test_a_signer_that_breaks_midway_holds_up_nothing_for_good(make_box, keys, caplog):
    token = Token(keys)
    box = make_box(signing={"certificate": keys.pem("ours"), "signer": token})
    submit(box.relay, *batches(5))
    box.relay.start()
    box.advance(HOUR, until=box.gis.sends)

    token.plugged = False
    submit(box.relay, *batches(5, first=6))
    box.advance(6 * HOUR)
    token.plugged = True
    box.advance(2 * HOUR)

    assert alerts(caplog) == ["paused all work: cannot sign (the signer raised OSError)"]
    assert (statuses(box.relay), numbers_held(box.gis)) == ({"accepted": 10}, [*range(1, 11)])


def test_a_resend_has_the_same_bytes_and_history_keeps_them(pinned):
    pinned.fault("lost-ack", times=2)

    deliver(pinned.relay, account(1))

    (raw,) = {each.raw for each in pinned.gis.sends()}
    assert (len(pinned.gis.sends()), xades.check(raw).flaw) == (3, None)
    assert raw in [each.sent for each in pinned.relay.history("1", raw=True)]


def test_unsigned_requests_that_gis_refuses_pause_work_and_reject_nothing(box, caplog):
    box.gis.demands_signatures = True
    submit(box.relay, *batches(3))

    box.run_for(HOUR)

    assert alerts(caplog) == ["paused all work: access denied (AUT011005)"]
    assert statuses(box.relay) == {"pending": 3}


def test_after_a_renewal_a_resend_keeps_its_guid_and_bears_the_new_certificate(
    make_box, keys, tmp_path
):
    own = {name: shutil.copy(path, tmp_path) for name, path in keys.pair("ours").items()}
    box = make_box(signing=own)
    box.fault("lost-ack")
    submit(box.relay, account(1))
    box.run_for(HOUR, until=box.gis.sends)

    for name, path in keys.pair("stranger").items():
        shutil.copy(path, own[name])
    box.relay.ports.signatures.load()  # as a real worker does when it starts
    box.run_for(HOUR)

    signers = [xades.check(each.raw)[:2] for each in box.gis.sends()]
    assert signers == [(None, keys.certificate(name)) for name in ("ours", "stranger")]
    assert (len(set(guids_sent(box.gis))), statuses(box.relay)) == (1, {"accepted": 1})
    assert box.relay.audit.verify().ok


def test_a_tunnel_whose_handshakes_fail_is_one_alert_and_all_finish_afterwards(pinned, caplog):
    pinned.outage(Answer(failure=Failure.BROKEN))
    submit(pinned.relay, *batches(10))
    pinned.relay.start()
    pinned.advance(HOUR)

    pinned.heal()
    pinned.advance(HOUR)

    (alert,) = alerts(caplog)
    assert "outage" in alert
    assert statuses(pinned.relay) == {"accepted": 10}
