"""Opens the month that format 1 stored, and gives it a GIS that holds what it held then."""

import json
import shutil
from collections import deque
from pathlib import Path

import pytest

from gisrelay import settings, side_files, wiring
from gisrelay.simulations.fake_gis import DEMO_SCHEMAS, FakeGis
from gisrelay.simulations.fake_gis.variants import Variant

FOLDER = Path(__file__).parent / "1" / "month"


class StoredMonth:
    """A copy of it in `database`, with its marks, anchors and attached files in `folder`."""

    def __init__(self, database, folder):
        self.database, self.folder = database, folder
        self.is_on_postgres = database.startswith("postgresql://")
        self._source = FOLDER / ("postgresql" if self.is_on_postgres else "sqlite")
        self.facts = json.loads((self._source / "facts.json").read_text(encoding="utf-8"))
        self.settings = {
            "database": database,
            "audit": {"folder": str(folder)},
            "gis": {"schemas": str(DEMO_SCHEMAS)},
        }
        if self.is_on_postgres:
            with pytest.importorskip("psycopg").connect(database) as connection:
                connection.execute((self._source / "relay.sql").read_bytes())
        else:
            shutil.copy(self._source / "relay.db", database)
        loaded = settings.load(None, self.settings)
        name = wiring.database(loaded, read_only=True).name
        for kind in side_files.KINDS:
            shutil.copy(self._source / f"{kind}.txt", side_files.path_of(loaded, name, kind))

    def in_sandbox(self, make_box, monkeypatch):
        """Return a sandbox at the moment when the month was stored. It has written nothing."""
        guids, new_guid = deque(), FakeGis._new_guid  # noqa: SLF001 - it has no setting for them
        monkeypatch.setattr(
            FakeGis, "_new_guid", lambda gis: guids.popleft() if guids else new_guid(gis)
        )
        box = make_box(database=self.database, **self.facts["settings"])
        box.gis.variants.add(Variant.TAKES_UNDATED_METERS)  # as the fake of that release did
        for kind in side_files.KINDS:
            for line in (self._source / f"{kind}.txt").read_text(encoding="utf-8").splitlines():
                getattr(box.relay.ports, kind).append(line)
        for step in self.facts["tape"]:
            box.advance(step["at"] - box.now)
            guids.extend(step["guids"])
            _replay(box, step)
            assert not guids, f"the fake GIS no longer does the same with {step}"
        box.advance(self.facts["now"] - box.now)
        return box

    def resubmit(self, relay):
        """Submit the latest version of every record again, and return the results by key."""
        for name, size in self.facts["files"].items():
            (self.folder / name).write_bytes(b"x" * size)
        return {
            record["key"]: relay.submit_many(operation, [record], files=self.folder)
            for operation, record in self.facts["records"]
        }


def _replay(box, step):
    for fault in step["faults"]:
        box.gis.script(**fault)
    if action := step.get("portal"):
        getattr(box if action == "type_in" else box.gis.portal, action)(*step["arguments"])
    else:
        headers = {"soapaction": step["action"]}
        box.gis.handle("POST", step["path"], headers, step["body"].encode())
