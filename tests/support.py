"""Records to submit, and short ways to ask what became of them."""

import re
import time
from collections import Counter
from pathlib import Path

from gisrelay.application.recovery import worker_heartbeat
from gisrelay.application.unit_of_work import write_unit
from gisrelay.simulations import samples
from gisrelay.simulations.fake_gis.faults import EXPORT, IMPORT
from tests.packed import unpacked

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared" / "gis"

MINUTE, HOUR, DAY = 60, 3600, 86_400


def made_up(number):
    return f"{number:08x}-aaaa-4bbb-8ccc-dddddddddddd"


ORG, OTHER_ORG, HOUSE, OTHER_HOUSE, PREMISES = map(made_up, range(0xA1, 0xA6))
CLOSED = {"CloseReason": {"Code": "1", "GUID": made_up(22)}, "CloseDate": "2026-12-31"}
FAST = {"poll": [0.02], "retry": [0.02, 0.1], "grace": 0.05, "recheck": [0.5], "lease": 1}


def account(number, org=ORG, house=HOUSE, key=None, **fields):
    record = samples.account(org, house, str(number), **fields)
    return record if key is None else {**record, "key": key}


def accounts(count, first=1, **common):
    return [account(number, **common) for number in range(first, first + count)]


def submit(relay, *records):
    done = relay.submit_many(IMPORT, records)
    assert not done.refused, done.refused
    return done.items


def deliver(relay, *records):
    items = submit(relay, *records)
    relay.run_until_idle()
    return items


def beat(box, error=None):
    """Stores the heartbeat that a worker on virtual time leaves out."""
    with write_unit(box.relay.ports) as uow:
        worker_heartbeat.store(uow, "worker", "here:1", running=True, error=error)


def statuses(relay):
    return Counter(outcome.status.value for outcome in relay.results())


def standing(item):
    outcome = item.outcome()
    return outcome.status.value, outcome.basis and outcome.basis.value


def names(history):
    return [event.name for event in history]


def numbers_held(gis):
    return sorted(int(each.number) for each in gis.accounts())


def areas_held(gis):
    return [each.data.get("TotalSquare") for each in gis.accounts()]


def guids_sent(gis, operation=IMPORT):
    return [request.message_guid for request in gis.sends(operation)]


def exports(gis):
    return gis.sends(EXPORT)


def sql(relay, statement, **parameters):
    with relay.ports.store.write() as tx:
        return unpacked(tx.sql.execute(statement, parameters))


def count_events(relay):
    return sql(relay, "SELECT count(*) FROM stored_events")[0][0]


def wait_for(condition):
    """Wait in real time. The limit only ends a test that has failed."""
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)


def blocks(page, language):
    """A docs page's code blocks in that language."""
    return re.findall(rf"(?s)```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"))
