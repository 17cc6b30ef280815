"""The plugin as a host meets it: in a pytest run of its own, outside this checkout."""

import subprocess
import sys

import pytest

from gisrelay import NotFoundError
from tests.support import blocks


def run_pytest(folder, source):
    (folder / "test_host.py").write_text(source, encoding="utf-8")
    command = [sys.executable, "-m", "pytest", "-q", "--strict-markers"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False).stdout


def test_the_manual_s_examples_pass(tmp_path):
    examples = blocks("docs/simulating.md", "python")

    shown = run_pytest(tmp_path, "\n\n".join(examples))

    assert f"{''.join(examples).count('def test_')} passed" in shown, shown
    assert "failed" not in shown


def test_a_run_that_does_not_use_the_fixture_loads_nothing_of_ours(tmp_path):
    source = """
import sys

def test_modules():
    ours = {name for name in sys.modules if name.startswith(("gisrelay", "zeep", "lxml", "pykka"))}
    assert ours == {"gisrelay", "gisrelay.simulations", "gisrelay.simulations.pytest_plugin"}
"""

    assert "1 passed" in run_pytest(tmp_path, source)


def test_a_mistyped_fault_gets_a_suggestion(gisrelay_sandbox):
    with pytest.raises(NotFoundError, match="did you mean lost-ack"):
        gisrelay_sandbox.fault("lost_ack")
