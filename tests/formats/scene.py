"""Makes the committed files of the current format: `python -m tests.formats.scene`.

Those of a released format are never made again. They are what users have on their disks.
"""

import json
from pathlib import Path

from gisrelay.adapters.store.schema import FORMAT
from gisrelay.simulations.fake_gis.faults import IMPORT
from gisrelay.simulations.sandbox import Sandbox
from tests.formats.stored_names import stored_names
from tests.support import HOUR, MINUTE, ORG, OTHER_ORG, account, deliver, made_up, submit

HERE = Path(__file__).parent


def in_own_house(number, **fields):
    return account(number, house=made_up(number), **fields)


def play(box):
    """Leaves a message in each open state, beside records that are settled, erased and paused."""
    box.fault("reject-item", account="2")
    deliver(box.relay, in_own_house(1) | {"due": "2025-12-31"}, *map(in_own_house, (2, 3)))
    box.relay.operator("anna", "asked by the resident").erase("3")
    box.fault("hang-running", account="4")
    deliver(box.relay, in_own_house(4))

    box.fault("hang-stored", account="5")
    box.fault("lost-ack", account="6", times=None)
    box.fault("crash", account="7", stored=1)
    box.relay.operator("anna").pause(org=OTHER_ORG)
    submit(box.relay, *map(in_own_house, (5, 6, 7)), in_own_house(8, org=OTHER_ORG))
    box.run_for(MINUTE)


def main():
    folder = HERE / str(FORMAT)
    folder.mkdir(exist_ok=True)
    names = "".join(f"{line}\n" for line in sorted(stored_names()))
    (folder / "names.txt").write_text(names, encoding="utf-8")
    with Sandbox(timing={"give_up_after": HOUR}) as box:
        play(box)
        for language in ("ru", "en"):
            bundle = box.relay.audit.export(org=account(1)["org"], language=language)
            (folder / f"bundle-{language}.html").write_text(bundle, encoding="utf-8")
        month = {"org": ORG, "house": made_up(1), "period": "2025-12"}
        (folder / "bundle-house.html").write_text(box.relay.audit.export(**month), encoding="utf-8")
        jobs = [job for job in box.gis.jobs.values() if job.request.operation == IMPORT]
        facts = {
            "anchor": box.relay.audit.seal(),
            "now": box.now,
            "imports": {job.gis_guid: job.request.raw.decode() for job in jobs},
        }
        (folder / "facts.json").write_text(json.dumps(facts, indent=1), encoding="utf-8")
        (folder / "relay.db").unlink(missing_ok=True)
        with box.store.read() as tx:
            tx.sql.execute("VACUUM INTO :file", {"file": str(folder / "relay.db")})


if __name__ == "__main__":
    main()
