"""The manual's examples, run as they are written."""

import re
import shlex
import shutil
import textwrap

import pytest
from click.testing import CliRunner

from gisrelay.cli import main
from gisrelay.simulations.sandbox import Sandbox
from tests.formats.support import ask
from tests.support import HOUSE, ORG, ROOT, account, blocks, deliver


def typed(block):
    """Run a block's commands in this process, and return what they print."""
    results = [CliRunner().invoke(main, shlex.split(line)[1:]) for line in block.splitlines()]
    printed = "".join(result.output for result in results)
    assert {result.exit_code for result in results} == {0}, printed
    return printed


def test_the_tutorial(office):
    page = "docs/tutorial.md"
    serve, console = (shlex.split(line)[2:] for line in blocks(page, "console"))
    server = office.start(*serve, "--port", 0)
    printed = [server.stdout.readline() for _ in range(5)]
    (office.folder / "gisrelay.toml").write_text("".join(printed[2:] + blocks(page, "toml")))
    office.write(blocks(page, "json")[0].splitlines())
    office.write(blocks(page, "csv")[0].splitlines(), "accounts.csv")
    submitting, delivering, sheet, mended = blocks(page, "sh")

    def run(block, code=0):
        lines = block.splitlines()
        return "".join(office.run(*shlex.split(line)[1:], code=code).stdout for line in lines)

    assert re.search(r"4001\s+accepted", run(submitting + delivering))
    assert "1 unchanged" in run(submitting)
    assert "1 new, 0 unchanged, 1 refused" in run(sheet, code=1)
    refused = office.folder / "refused.csv"
    refused.write_bytes(refused.read_bytes().replace("сорок".encode(), b"40", 1))
    assert len(re.findall(r"400[123]\s+accepted", run(mended))) == 3
    assert "The console is open" in office.start(*console, "--port", 0).stderr.readline()


def test_the_examples_of_embedding(office, monkeypatch, capsys):
    gis = office.fake_gis()
    monkeypatch.chdir(office.folder)

    first, submitting, asking, acting, reading, *_ = blocks("docs/embedding.md", "python")

    exec(first + textwrap.indent(submitting + asking + acting + reading, "    "), {})

    gis_id, refusal, *_, total, settled = capsys.readouterr().out.splitlines()
    assert (gis_id, refusal[:2], total) == (gis.accounts()[0].guid, "1 ", "1 accepted")
    assert re.fullmatch(r"\d+ accepted", settled)


def test_the_example_of_incoming_work(capsys):
    with Sandbox(incoming={"debt_requests": [ORG]}) as sandbox:
        request = sandbox.gis.portal.raise_debt_request(ORG, HOUSE)
        sandbox.run_for(600)

        exec(blocks("docs/reference/operations.md", "python")[1], {"relay": sandbox.relay})
        (row,) = sandbox.relay.incoming()

    assert capsys.readouterr().out == f"{row.cursor} debt_requests {request.guid} None\n"


def test_the_example_of_keeping_fields():
    given = {}

    exec(blocks("docs/existing-data.md", "python")[0], given)

    assert given["row"].data["PayerInfo"]["Ind"]["Surname"] == "Образцова"


@pytest.mark.parametrize(
    ("choice", "status"), [(0, "accepted"), (1, "pending"), (2, "rejected")], ids=str
)
def test_the_how_to_for_an_unknown_record(office, monkeypatch, choice, status):
    monkeypatch.chdir(office.folder)
    office.configure("http://127.0.0.1:9")  # no worker runs, so nothing calls it
    with Sandbox(database=office.folder / "gisrelay.db", timing={"give_up_after": 60}) as sandbox:
        sandbox.fault("hang-running")
        deliver(sandbox.relay, account(4001))
    finding_out, looking_again, *decisions = blocks("docs/how-to/a-record-is-unknown.md", "sh")

    shown = " ".join(typed(finding_out).split())
    typed(looking_again + decisions[choice])

    assert "GIS has not finished the message" in shown
    assert [outcome.status for outcome in office.relay().results()] == [status]


def test_the_how_to_for_an_upgrade(office, monkeypatch):
    monkeypatch.chdir(office.folder)
    office.fake_gis()
    (office.folder / "archive").mkdir()
    for name in ("gisrelay.db", "archive/2026.db"):
        shutil.copy(ROOT / "tests/formats/1/relay.db", name)

    typed("".join(blocks("docs/how-to/upgrade.md", "sh")))

    assert ask("gisrelay.db", "SELECT version FROM format") > [(1,)]
    assert ask("archive/2026.db", "SELECT version FROM format") == [(1,)]
