"""The manual's examples, run as they are written."""

import re
import shlex

import pytest

from tests.support import HOUSE, ORG, account, blocks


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


@pytest.mark.parametrize("page", ["README.md", "docs/embedding.md"])
def test_the_python_example(office, monkeypatch, capsys, page):
    gis = office.fake_gis()
    monkeypatch.chdir(office.folder)
    given = {"ORG_PPA_GUID": ORG, "house": {"FIASHouseGuid": HOUSE}, "account": account(1)["data"]}

    exec(blocks(page, "python")[0], given)

    assert gis.accounts()[0].guid in capsys.readouterr().out


def test_the_example_of_keeping_fields():
    given = {}

    exec(blocks("docs/existing-data.md", "python")[0], given)

    assert given["row"].data["PayerInfo"]["Ind"]["Surname"] == "Образцова"
