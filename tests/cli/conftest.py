import json
import subprocess
import sys
from contextlib import ExitStack

import pytest

import gisrelay
from gisrelay.simulations.fake_gis import DEMO_SCHEMAS, FakeGis, serve
from gisrelay.simulations.fake_gis.faults import IMPORT
from tests import forked
from tests.support import FAST


class Office:
    """A folder in which the real command runs, in processes of its own."""

    def __init__(self, folder, stack):
        self.folder = folder
        self._stack = stack

    def configure(self, url, schemas=DEMO_SCHEMAS, **timing):
        gis = {"url": url, "schemas": str(schemas), "requests_per_minute": 60_000}
        lines = []
        for name, table in (("gis", gis), ("timing", FAST | timing)):
            lines += [f"[{name}]", *(f"{key} = {json.dumps(each)}" for key, each in table.items())]
        (self.folder / "gisrelay.toml").write_text("\n".join(lines))

    def fake_gis(self, schemas=DEMO_SCHEMAS, **timing):
        gis = FakeGis(schemas)
        self.configure(self._stack.enter_context(serve(gis)), schemas, **timing)
        return gis

    def relay(self):
        return self._stack.enter_context(gisrelay.connect(self.folder / "gisrelay.toml"))

    def start(self, *arguments, **options):
        """Start the command in a new interpreter, and leave it running."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        command = [sys.executable, "-m", "gisrelay", *map(str, arguments)]
        process = subprocess.Popen(command, cwd=self.folder, encoding="utf-8", **pipes | options)
        self._stack.enter_context(process)
        self._stack.callback(process.kill)
        return process

    def run(self, *arguments, code=0, stdin=""):
        """Run the command to its end, and check its exit code."""
        if stdin:  # multiprocessing takes a forked process's standard input away
            process = self.start(*arguments)
            printed = process.communicate(stdin)
            done = subprocess.CompletedProcess(arguments, process.returncode, *printed)
        else:
            done = forked.run([*map(str, arguments)], self.folder)
        assert (done.returncode, "Traceback" in done.stderr) == (code, False), done.stderr
        return done

    def json(self, *arguments, code=0):
        lines = self.run(*arguments, "--json", code=code).stdout.splitlines()
        return [json.loads(line) for line in lines]

    def write(self, records, name="accounts.jsonl"):
        lines = (each if isinstance(each, str) else json.dumps(each) for each in records)
        (self.folder / name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        return name

    def submit(self, records):
        return self.run("submit", IMPORT, self.write(records))


@pytest.fixture
def office(tmp_path, monkeypatch):
    monkeypatch.delenv("GISRELAY_CONFIG", raising=False)
    with ExitStack() as stack:
        yield Office(tmp_path, stack)
