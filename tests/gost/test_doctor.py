import shlex
import socket
import tomllib

import pytest

import gisrelay
from gisrelay import doctor
from gisrelay.simulations.fake_gis import FakeGis, serve
from tests.gost.support import Keys, configure
from tests.support import account, blocks, deliver


@pytest.fixture
def examine(keys, stand, tmp_path):
    """What is not well with a sound set-up after these changes."""
    stand.demands_signatures, stand.sign_result = True, keys.signatory("gis").sign

    def examine(url=stand.url, gis=None, offline=False, **tables):
        given = {"signing": keys.pair("ours")} | tables
        pins = {"pins": [keys.pem("gis")]}
        file = configure(tmp_path, url, pins | (gis or {}), **{n: t for n, t in given.items() if t})
        checks = [each for each in doctor.examine(file, offline=offline) if each.verdict != "ok"]
        assert all(each.advice for each in checks)
        return [f"{each.verdict} {each.name}: {each.detail} | {each.advice}" for each in checks]

    return examine


def contents(folder):
    return {each.name: each.read_bytes() for each in folder.iterdir()}


def test_a_sound_set_up_passes_and_nothing_is_made_or_changed(examine, stand, tmp_path):
    assert examine() == []
    assert list(contents(tmp_path)) == ["gisrelay.toml"]
    assert [each.operation for each in stand.requests] == ["exportNsiItem", "getState"]

    with gisrelay.connect(tmp_path / "gisrelay.toml") as relay:
        deliver(relay, account(1))
    before = contents(tmp_path)

    assert (examine(), contents(tmp_path)) == ([], before)


def test_its_request_fits_the_official_schemas(examine, stack, keys, official):
    gis = FakeGis(official)
    gis.sign_result = keys.signatory("gis").sign

    assert examine(stack.enter_context(serve(gis)), {"schemas": str(official)}) == []


@pytest.mark.parametrize(
    ("changes", "start", "advice"),
    [
        ({"gis": {"ulr": ""}}, "failed settings", "Mend the file"),
        ({"gis": {"schemas": "none"}}, "failed schemas", "Set gis.schemas"),
        ({"audit": {"folder": "none"}}, "failed database", "who may write"),
        ({"signing": None}, "warning signer", "add the table [signing]"),
        ({"gis": {"pins": ["none.pem"]}}, "failed certificates", "PEM or DER"),
    ],
)
def test_a_faulty_setting_has_its_advice(examine, stand, changes, start, advice):
    (found,) = examine(offline=True, **changes)

    assert (found.partition(":")[0], advice in found, stand.requests) == (start, True, [])


def test_a_key_of_another_certificate_fails(examine, keys):
    (found,) = examine(offline=True, signing=keys.pair("ours") | {"key": keys.key("gis")})

    assert found.startswith("failed signer: the signature does not fit")


@pytest.mark.parametrize(("days", "verdict"), [(10, "warning"), (-1, "failed")])
def test_a_certificate_near_or_past_its_end_is_to_be_renewed(
    examine, keys, tmp_path, days, verdict
):
    dated = str(tmp_path / "dated.pem")
    anew = ["-in", keys.pem("ours"), "-signkey", keys.key("ours"), "-days", days, "-out", dated]
    keys.openssl("x509", "-engine", "gost", *anew)

    (found,) = examine(signing=keys.pair("ours") | {"certificate": dated})

    assert found.startswith(f"{verdict} signing.certificate")
    assert "Get a new one" in found


def test_a_database_of_another_stand_or_no_database_at_all_fails(examine, tmp_path):
    examine(offline=True)
    with gisrelay.connect(tmp_path / "gisrelay.toml") as relay:
        deliver(relay, account(1))

    (other,) = examine(offline=True, gis={"stand": "production"})
    (tmp_path / "gisrelay.db").write_bytes(b"junk" * 100)
    (junk,) = examine(offline=True)

    assert "gisrelay rebind" in other
    assert junk.startswith("failed database")


def test_each_way_that_a_call_fails_has_its_advice(examine, stand, stack):
    closed = stack.enter_context(socket.socket())
    closed.bind(("127.0.0.1", 0))
    guarded = stack.enter_context(serve(stand, wanted_headers={"Authorization": "x"}))

    assert "the tunnel is running" in examine(f"http://127.0.0.1:{closed.getsockname()[1]}")[0]
    assert "Check gis.login" in examine(guarded)[0]
    assert "must end before /ext-bus-" in examine(f"{stand.url}/ext-bus-nsi")[0]
    assert "AUT011005" in examine(signing=None)[1]
    stand.script("poll-fault", on="exportNsiItem", times=None)
    assert examine()[0].startswith("failed connection: EXP001000")


def test_each_doubt_about_gis_signature_has_its_advice(examine, stand, keys):
    assert "Put GIS's certificate in gis.pins" in examine(gis={"pins": []})[0]
    assert f"not pinned {keys.signer('gis')}" in examine(gis={"pins": [keys.pem("ca")]})[0]
    sign = stand.sign_result
    stand.sign_result = lambda raw, at: sign(raw, at).replace(b"Time>2", b"Time>1")
    assert "alters GIS's replies" in examine()[0]
    stand.sign_result = None
    assert examine()[0].startswith("failed replies: signature: missing")


def test_the_manuals_rehearsal(office, keys):
    (script,) = blocks("docs/going-live.md", "console")
    *making, serving = (shlex.split(line)[2:] for line in script.splitlines())
    for arguments in making:
        Keys(office.folder).openssl(*arguments)
    server = office.start(*serving, "--port", 0)
    printed = "".join(server.stdout.readline() for _ in range(6))
    settings = office.folder / "gisrelay.toml"
    settings.write_text(f"{printed}[timing]\npoll = [0.02]\n")
    assert "AUT011005" in office.run("doctor", code=1).stdout

    settings.write_text(settings.read_text() + blocks("docs/going-live.md", "toml")[1])
    office.write([account(1)], "one-account.jsonl")
    (commands,) = blocks("docs/going-live.md", "sh")
    shown = [office.run(*shlex.split(line)[1:]).stdout for line in commands.splitlines()]

    assert "valid and pinned Fake" in shown[0]
    assert "accepted" in shown[-1]
    server.terminate()
    assert list(tomllib.loads(printed + server.stdout.read())) == ["gis"]


def test_the_fake_refuses_to_start_with_a_key_of_another_certificate(office, keys):
    pair = keys.pem("gis"), keys.key("ours")

    assert (
        "is not the key of"
        in office.run("fake-gis", "--port", 0, "--sign-with", *pair, code=2).stderr
    )


def test_offline_it_still_reads_the_passwords(examine):
    (found,) = examine(offline=True, gis={"login": "sit", "password": {"env": "NO_SUCH_VARIABLE"}})

    assert found.startswith("failed connection: gis.password")


def test_a_new_database_in_the_place_of_one_that_has_sent_is_foreseen(examine, tmp_path):
    examine(offline=True)
    with gisrelay.connect(tmp_path / "gisrelay.toml") as relay:
        deliver(relay, account(1))
    for each in tmp_path.glob("gisrelay.db*"):
        each.unlink()

    (found,) = examine(offline=True)

    assert "all work will pause" in found


@pytest.mark.parametrize(
    ("signing", "cause"),
    [
        ({"command": ["/opt/csptest -password canary"]}, "as an item of its own"),
        ({"command": ["true"], "folder": "none"}, "signing.folder"),
    ],
)
def test_a_command_that_cannot_be_run_is_not_shown(examine, keys, signing, cause):
    (found,) = examine(offline=True, signing={"certificate": keys.pem("ours")} | signing)

    assert (cause in found, "canary" in found) == (True, False)
