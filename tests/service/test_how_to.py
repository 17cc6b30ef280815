"""The how-to for a program in any language, run with curl as it is written."""

import os
import re
import shlex
import shutil
import subprocess

import pytest

from tests import forked
from tests.support import blocks, wait_for

PAGE = "docs/how-to/integrate-over-http.md"


@pytest.mark.skipif(not (shutil.which("curl") and shutil.which("jq")), reason="needs curl and jq")
def test_the_how_to_for_curl(office, serve):
    faking, serving = (shlex.split(each.splitlines()[-1])[2:] for each in blocks(PAGE, "console"))
    assert serving == ["serve"]
    naming, *steps = blocks(PAGE, "sh")
    (records,), (sheet,) = blocks(PAGE, "json"), blocks(PAGE, "csv")
    office.write([records], "accounts.json")
    office.write([sheet], "accounts.csv")

    with forked.started([*faking, "--port", "0"], office.folder) as (_, (printed, _)):
        wait_for(lambda: "schemas" in printed.read_text())
        (office.folder / "gisrelay.toml").write_text(printed.read_text() + blocks(PAGE, "toml")[0])
        address = serve().url.rstrip("/")
        names = re.sub("TOKEN=.*", "TOKEN=$GISRELAY_API_TOKEN", naming)
        script = "".join([names.replace("http://127.0.0.1:8765", address), *steps])
        done = subprocess.run(
            ["bash", "-euo", "pipefail", "-c", script],
            cwd=office.folder,
            env=os.environ | {"no_proxy": "*"},
            capture_output=True,
            encoding="utf-8",
            timeout=60,
            check=False,
        )

    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout == "".join(blocks(PAGE, "text"))
