"""Tests the pytest plugin as a host uses it, including pytest runs outside this checkout."""

import asyncio
import subprocess
import sys
from datetime import timedelta

import pytest

from gisrelay import NotFoundError
from tests.support import ORG, OTHER_ORG, account, blocks, deliver, submit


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


def test_so_does_a_mistyped_operation(gisrelay_sandbox):
    with pytest.raises(NotFoundError, match="did you mean importAccountData"):
        gisrelay_sandbox.fault("lost-ack", on="importAcountData")


@pytest.mark.parametrize(
    ("fault", "how"),
    [
        ("blank-export", {}),
        ("reject-item", {"account": 1, "org": ORG.upper()}),
        ("hang-running", {"seconds": timedelta(hours=1)}),
        ("drop-request", {"times": None}),
    ],
)
def test_a_fault_strikes_however_it_is_spelt(box, fault, how):
    box.fault(fault, **how)
    assert box.unplayed == [fault]
    submit(box.relay, account(1))

    box.run_for(timedelta(hours=2))

    assert box.unplayed == []


def test_one_code_needs_no_list_and_a_guid_no_lower_case(box):
    box.fault("reject-item", codes="INT002000")
    box.gis.deny(OTHER_ORG.upper())

    rejected, denied = deliver(box.relay, account(1), account(2, org=OTHER_ORG))

    assert [each.code for each in rejected.outcome().errors] == ["INT002000"]
    assert denied.outcome().status == "pending"


def test_a_fault_that_never_struck_is_a_warning(tmp_path):
    source = "def test_nothing(gisrelay_sandbox):\n    gisrelay_sandbox.fault('crash')"

    assert "crash was scripted, but never struck" in run_pytest(tmp_path, source)


def test_an_asyncio_host_awaits_an_outcome_and_hears_of_it(box):
    box.fault("hang-running", seconds=timedelta(days=1))
    heard = []

    @box.relay.on_outcome("hear")
    async def hear(outcome):
        heard.append(outcome.key)

    async def host():
        async with box.relay.running():
            (item,) = submit(box.relay, account(1))
            return await asyncio.wait_for(item.settled(), 60)

    assert (asyncio.run(host()).status, heard) == ("accepted", ["1"])


def test_tasks_may_submit_from_threads_while_others_wait(gisrelay_sandbox):
    async def publish(number):
        await asyncio.sleep(number / 1000)
        (item,) = await asyncio.to_thread(submit, gisrelay_sandbox.relay, account(number))
        return (await item.settled()).status

    async def host():
        async with gisrelay_sandbox.relay.running():
            return await asyncio.gather(*map(publish, range(40)))

    assert set(asyncio.run(host())) == {"accepted"}
