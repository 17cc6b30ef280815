"""Calls that are started ahead, and wait for a connection."""

from gisrelay.actors import connections
from gisrelay.actors.connections import Connections
from gisrelay.actors.supervisor import Limits
from gisrelay.simulations.virtual.worker import Watcher
from tests.scaling.support import houses
from tests.support import HOUR, deliver, statuses, submit

FAST = {"connections": 4, "requests_per_minute": 60_000}


class Calls(Watcher):
    """Notes how many calls were under way at most, and how long each waited to leave."""

    def __init__(self, box):
        self.box, self.started_at, self.waits, self.most = box, {}, [], 0

    def started(self, _, messages):
        self.started_at |= dict.fromkeys(messages, self.box.now)

    def called(self, worker, message, _):
        self.waits.append(self.box.now - self.started_at[message])
        self.most = max(self.most, len(worker.calling))


def test_waiting_calls_go_in_order_but_the_last_connection_is_a_newcomer_s():
    shared = Connections(3)
    for subject in ("a1", "a2", "a3", "a4", "b1", "c1"):
        shared.ask(subject, org=subject[0])

    assert list(filter(shared.holds, ("a1", "a2", "a3", "b1", "c1"))) == [
        "a1",
        "a2",
        "b1",
    ]
    assert [shared.give_back(each) for each in ("a1", "b1", "c1")] == [["c1"], [], ["a3"]]


def test_no_call_is_started_ahead_at_the_default_rate():
    assert (Limits().ahead, Limits().starts_per_minute) == (0, 600)


def test_quick_calls_are_started_ahead_and_keep_to_the_connections(make_box):
    box = make_box(gis=FAST)
    box.machine.watcher = calls = Calls(box)

    deliver(box.relay, *houses(12))

    assert calls.most == 3
    assert sum(wait > 0.01 for wait in calls.waits) > 10


def test_a_call_that_gets_no_connection_in_time_never_leaves_and_is_tried_again(make_box):
    box = make_box(gis=FAST)
    box.machine.watcher = calls = Calls(box)
    box.fault("drop-request", skip=6, times=3)
    items = submit(box.relay, *houses(12))

    box.run_for(HOUR)

    told = [str(line) for item in items for line in item.history()]
    assert any(connections.NONE_CAME_FREE.reason in line for line in told)
    assert max(calls.waits) < connections.MAX_WAIT_SECONDS + 0.01
    assert statuses(box.relay) == {"accepted": len(items)}
    assert len(box.gis.accounts()) == len(items)
