"""`diff` as a real process."""

import signal

import pytest

from gisrelay.simulations.fake_gis.faults import EXPORT, IMPORT
from tests.support import HOUSE, ORG, account, made_up, wait_for


def test_json_lines_have_the_state_and_the_fields_and_a_file_is_never_replaced(office, monkeypatch):
    office.fake_gis()
    office.submit([account(1), account(2)])
    office.run("run", "--until-idle")
    changed = office.write([account(1, TotalSquare="50"), account(2)], "changed.jsonl")
    command = ["diff", IMPORT, changed, "--org", ORG, "--house", HOUSE, "-o", "check.xlsx"]

    first, second = office.json(*command, code=1)

    assert (first["state"], first["key"], second["state"]) == ("differs", "1", "same")
    assert first["fields"] == [{"field": "TotalSquare", "ours": "50", "gis": "45.5"}]
    assert "check.xlsx: the file exists" in office.run(*command, code=1).stderr
    monkeypatch.setenv("GISRELAY_LANGUAGE", "ru")
    assert "Общая площадь" in office.run(*command[:-2], code=1).stdout


@pytest.fixture
def heeded_ctrl_c():
    """A suite that runs as a background job ignores SIGINT, and its children would inherit that."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("heeded_ctrl_c")
def test_after_ctrl_c_the_same_command_reads_only_what_is_left(office):
    gis = office.fake_gis()
    gis.script("hang-running", on=EXPORT, skip=2)
    file = office.write(account(n, house=made_up(n)) for n in (1, 2, 3))
    command = ["diff", IMPORT, file, "--org", ORG]
    process = office.start(*command)
    wait_for(lambda: len(gis.sends(EXPORT)) == 3)
    process.send_signal(signal.SIGINT)
    assert "The same command carries on" in process.communicate()[1]
    gis.release()

    done = office.run(*command, code=1)

    assert "3 only-ours" in done.stdout
    assert "Taking up what was read" in done.stderr
    assert len({each.message_guid for each in gis.sends(EXPORT)}) == 3
