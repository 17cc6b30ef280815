"""The systemd unit, as far as it can be checked without running systemd."""

import sys
import tomllib
from pathlib import Path

import pytest

from gisrelay import settings
from gisrelay.actors import pykka_runtime
from gisrelay.web import server
from tests.production.support import UNIT, directive, program, run
from tests.support import blocks


@pytest.fixture
def analyze(tmp_path):
    """Runs systemd-analyze on the unit, with the command that is installed here."""

    def analyze(*arguments, extra=""):
        text = UNIT.read_text("utf-8").replace(
            "/opt/gisrelay/bin", str(Path(sys.executable).parent)
        )
        (tmp_path / UNIT.name).write_text(text + extra, "utf-8")
        return run(program("systemd-analyze", "systemd"), *arguments, tmp_path / UNIT.name)

    return analyze


def test_systemd_has_not_a_word_against_it_or_the_manual_s_addition(analyze):
    (addition,) = blocks("docs/production.md", "ini")

    assert analyze("verify", extra=addition) == (0, "")
    # A mistake is only a warning, with an exit code of 0.
    assert "ProtectHom" in analyze("verify", extra="[Service]\nProtectHom=yes\n")[1]


def test_systemd_rates_its_exposure_at_2_of_10_or_less(analyze):
    code, said = analyze("security", "--offline=true", "--threshold=20")

    assert code == 0, said


def test_it_waits_longer_than_serve_can_take_to_stop():
    longest = server.STOP_SECONDS + pykka_runtime.STOP_SECONDS

    assert int(directive("TimeoutStopSec")) >= longest + 10


def test_it_may_write_where_the_manual_s_settings_do():
    (block,) = blocks("docs/production.md", "toml")
    loaded = settings.load(None, tomllib.loads(block))

    written = {Path(loaded.database).parent, Path(loaded.audit.folder)}

    assert written == {Path("/var/lib", each) for each in directive("StateDirectory").split()}
