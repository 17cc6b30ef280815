"""What a host does and sees."""

import json
import subprocess
import sys
import threading

from gisrelay.simulations.fake_gis.faults import IMPORT
from tests.support import ROOT


def post(relay, connection, *records):
    assert relay.submit_many_in(connection, IMPORT, records) == []


def our_threads():
    return [
        each for each in threading.enumerate() if "Shell" in each.name or "gisrelay" in each.name
    ]


def configure(folder, database, settings):
    """Write the settings as a file, and return its path."""
    lines = [f"database = {json.dumps(str(database))}"]
    for name, table in settings.items():
        lines += [f"[{name}]", *(f"{key} = {json.dumps(each)}" for key, each in table.items())]
    (path := folder / "gisrelay.toml").write_text("\n".join(lines))
    return path


def run_python(*arguments, code=0, cwd=ROOT, **options):
    """In a process of its own. Returns what it printed."""
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(
        command, cwd=cwd, capture_output=True, text=True, check=False, timeout=120, **options
    )
    assert done.returncode == code, done.stderr
    return done.stdout
