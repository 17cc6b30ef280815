"""The manual's examples, run as they are written."""

import re
import shlex

import pytest

from tests.support import HOUSE, ORG, account, blocks


def test_the_tutorial(office):
    (serve,) = blocks("docs/tutorial.md", "console")
    server = office.start(*shlex.split(serve)[2:], "--port", 0)
    printed = [server.stdout.readline() for _ in range(5)]
    (office.folder / "gisrelay.toml").write_text(
        "".join(printed[2:] + blocks("docs/tutorial.md", "toml"))
    )
    office.write(blocks("docs/tutorial.md", "json")[0].splitlines())

    commands = "".join(blocks("docs/tutorial.md", "sh")).splitlines()
    shown = [office.run(*shlex.split(command)[1:]).stdout for command in [*commands, commands[0]]]

    assert len(re.findall(r"400[12]\s+accepted", shown[2])) == 2
    assert "2 unchanged" in shown[-1]


@pytest.mark.parametrize("page", ["README.md", "docs/embedding.md"])
def test_the_python_example(office, monkeypatch, capsys, page):
    gis = office.fake_gis()
    monkeypatch.chdir(office.folder)
    given = {"ORG_PPA_GUID": ORG, "house": {"FIASHouseGuid": HOUSE}, "account": account(1)["data"]}

    exec(blocks(page, "python")[0], given)

    assert gis.accounts()[0].guid in capsys.readouterr().out
