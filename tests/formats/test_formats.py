"""What users have stored must open, whole, in every later version."""

import json
import shutil
from pathlib import Path

import pytest

import gisrelay
from gisrelay.adapters.store.schema import FORMAT
from gisrelay.simulations.fake_gis.faults import IMPORT
from tests.support import DAY, numbers_held, sql, statuses

FORMATS = [Path(__file__).parent / str(number) for number in range(1, FORMAT + 1)]


def facts_of(folder):
    return json.loads((folder / "facts.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)
def test_a_stored_database_opens_and_its_open_messages_finish(folder, make_box, tmp_path):
    facts = facts_of(folder)
    box = make_box(seed=1, database=Path(shutil.copy(folder / "relay.db", tmp_path)))
    box.advance(facts["now"] - box.now)
    # A GIS that has taken the same imports, under the same GUIDs, and has since finished them.
    box.fault("reject-item", account="2")
    for gis_guid, request in facts["imports"].items():
        call = box.relay.ports.codec.send(IMPORT, request.encode())
        box.gis.handle("POST", call.path, {"soapaction": call.action}, call.body)
        _, job = box.gis.jobs.popitem()
        job.gis_guid, box.gis.jobs[gis_guid] = gis_guid, job
    assert statuses(box.relay) == {"accepted": 1, "rejected": 1, "unknown": 2, "pending": 3}
    assert sql(box.relay, "SELECT count(*) FROM work WHERE needs IS NULL") == [(3,)]

    box.relay.operator("anna").resume()
    box.run_for(2 * DAY)

    assert statuses(box.relay) == {"accepted": 6, "rejected": 1}
    assert numbers_held(box.gis) == [1, 3, 4, 5, 6, 7, 8]
    assert box.relay.audit.verify(facts["anchor"]).ok


@pytest.mark.parametrize(
    "bundle",
    [path for folder in FORMATS for path in sorted(folder.glob("bundle-*.html"))],
    ids=lambda path: f"{path.parent.name}-{path.stem}",
)
def test_a_stored_bundle_verifies(bundle):
    found = gisrelay.verify_bundle(bundle, facts_of(bundle.parent)["anchor"])

    assert found.flaws == []
