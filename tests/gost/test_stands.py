"""A test stand's login, the secrets that go with it, and a database's own stand."""

import base64
import re

import pytest

import gisrelay
from gisrelay.application.operator import stands
from gisrelay.simulations.fake_gis import FakeGis, serve
from tests.gost.support import PASSWORD, alerts, configure
from tests.packed import legible
from tests.support import account, deliver, numbers_held, statuses, submit

BASIC = base64.b64encode(f"sit:{PASSWORD}".encode()).decode()
LOGIN = {"login": "sit", "password": {"env": "GIS_PASSWORD"}}


@pytest.fixture
def guarded(keys, stack, monkeypatch):
    """The URL of a stand that wants a login and a fingerprint."""
    monkeypatch.setenv("GIS_PASSWORD", PASSWORD)
    shown = keys.openssl("x509", "-in", keys.pem("ours"), "-noout", "-fingerprint", "-sha1")
    fingerprint = shown.decode().strip().partition("=")[2].replace(":", "")
    wanted = {"Authorization": f"Basic {BASIC}", "X-Client-Cert-Fingerprint": fingerprint}
    return stack.enter_context(serve(FakeGis(), wanted_headers=wanted))


@pytest.mark.parametrize("left_out", ["login", "fingerprint"])
def test_a_stand_that_misses_a_header_pauses_work(guarded, keys, tmp_path, caplog, left_out):
    gis = LOGIN if left_out == "fingerprint" else {"fingerprint_of": keys.pem("ours")}

    with gisrelay.connect(configure(tmp_path, guarded, gis)) as relay:
        deliver(relay, account(1))
        assert statuses(relay) == {"pending": 1}

    assert alerts(caplog) == ["paused all work: login refused (HTTP 401)"]


def test_a_secret_reaches_no_output_and_no_file(office, guarded, keys):
    gis = LOGIN | {"fingerprint_of": keys.pem("ours")}
    locked = {"key": keys.key("locked"), "password": LOGIN["password"]}
    loud = {"command": ["sh", "-c", 'echo "$0"; echo "$0" >&2; exit 1', PASSWORD]}
    said = []
    for number, (signer, code) in enumerate([(locked, 0), (loud, 1)]):
        configure(office.folder, guarded, gis, signing={"certificate": keys.pem("ours")} | signer)
        submit(relay := office.relay(), account(number))
        said += [office.run("run", "--until-idle"), office.run("doctor", code=code)]
    (office.folder / "gisrelay.toml").unlink()

    assert statuses(relay) == {"accepted": 1, "pending": 1}
    assert "cannot sign" in said[2].stderr
    texts = [repr(said), repr(relay.history("0", raw=True)), repr(relay.pause_history())]
    files = [legible(each).decode(errors="ignore") for each in office.folder.iterdir()]
    assert not [each for each in texts + files if "canary" in each or BASIC in each]


@pytest.mark.parametrize(
    ("password", "cause"),
    [
        (PASSWORD, "must say where it is"),
        ({"value": PASSWORD}, "must say where it is"),
        ({"env": PASSWORD}, "variable is unset"),
        ({"file": PASSWORD}, "file cannot be read"),
        ({"env": "WRONG"}, "cannot be opened with signing.password"),
    ],
)
def test_a_misplaced_or_wrong_password_is_not_repeated(
    keys, stand, tmp_path, monkeypatch, password, cause
):
    monkeypatch.setenv("WRONG", "canary")
    signing = {"certificate": keys.pem("ours"), "key": keys.key("locked"), "password": password}
    file = configure(tmp_path, stand.url, signing=signing)

    with pytest.raises(gisrelay.SettingsError, match=cause) as raised, gisrelay.connect(file) as it:
        it.run_until_idle()

    assert "canary" not in str(raised.value)


def test_a_database_refuses_another_stand_until_it_is_rebound(office, stand, stack):
    configure(office.folder, stand.url)
    deliver(office.relay(), account(1))
    configure(office.folder, moved := stack.enter_context(serve(stand)))
    submit(relay := office.relay(), account(2))

    old, new = (re.escape(url.removeprefix("http://")) for url in (stand.url, moved))
    with pytest.raises(gisrelay.SettingsError, match=f"{old}, but .* {new}.*gisrelay rebind"):
        relay.run_until_idle()
    assert numbers_held(stand) == [1]

    assert office.json("rebind", "--by", "anna") == [{"rebound": True}]
    relay.run_until_idle()
    assert numbers_held(stand) == [1, 2]
    assert relay.pause_history()[-1].details["by"] == "anna"
    assert not relay.operator("anna").rebind()


def test_a_named_stand_may_move_but_not_change_its_name(stand, stack, tmp_path):
    for number, url in enumerate([stand.url, stack.enter_context(serve(stand))]):
        with gisrelay.connect(configure(tmp_path, url, {"stand": "test"})) as relay:
            deliver(relay, account(number))

    with gisrelay.connect(configure(tmp_path, url, {"stand": "production"})) as relay:
        with pytest.raises(gisrelay.SettingsError, match="belongs to the stand test"):
            relay.start()
        assert statuses(relay) == {"accepted": 2}


def test_a_mistyped_address_that_took_nothing_can_simply_be_mended(stand, stack, tmp_path):
    refusing = stack.enter_context(serve(FakeGis(), wanted_headers={"Authorization": "x"}))
    with gisrelay.connect(configure(tmp_path, refusing)) as relay:
        deliver(relay, account(1))

    with gisrelay.connect(configure(tmp_path, stand.url)) as relay:
        relay.operator("anna").resume()
        relay.run_until_idle()
        assert statuses(relay) == {"accepted": 1}


def test_a_worker_ends_once_its_database_has_taken_another_stand(stand, stack, tmp_path):
    rehearsal = FakeGis()
    old = gisrelay.connect(configure(tmp_path, stack.enter_context(serve(rehearsal))))
    stack.enter_context(old).start()
    new = stack.enter_context(gisrelay.connect(configure(tmp_path, stand.url)))
    new.run_until_idle()

    with pytest.raises(gisrelay.SettingsError, match="since this worker started"):
        old.wait(60)
    with pytest.raises(gisrelay.SettingsError, match="belongs to the stand"):
        deliver(old, account(1))
    new.run_until_idle()

    assert (rehearsal.requests, numbers_held(stand)) == ([], [1])


def test_nor_does_it_send_what_it_was_signing_then(keys, stand, stack, tmp_path):
    rehearsal, key = FakeGis(), keys.signatory("ours")
    new = stack.enter_context(gisrelay.connect(configure(tmp_path, stand.url, {"stand": "new"})))

    class Slow:
        def sign(self, data):
            stands.bind(new.ports)
            return key.checked_signature(data)

    file = configure(tmp_path, stack.enter_context(serve(rehearsal)))
    signing = {"certificate": keys.pem("ours"), "signer": Slow()}
    old = stack.enter_context(gisrelay.connect(file, signing=signing))

    with pytest.raises(gisrelay.SettingsError, match="since this worker started"):
        deliver(old, account(1))
    assert rehearsal.requests == []
