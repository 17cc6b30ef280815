"""Obstacles that no pause records. Those that one does are in `test_browser_counts.py`."""

import pytest

from gisrelay.application.recovery.clock_steps import await_grace
from gisrelay.application.unit_of_work import write_unit
from tests.console.support import client_of, text
from tests.support import HOUR, beat

RUNNING, ALL_CLEAR = "Delivery is running", "Nothing needs your attention"


def begin_a_grace_period(box, _):
    with write_unit(box.relay.ports) as uow:
        await_grace(uow)


def fill_the_disk(box, patch):
    patch.setattr(box.host, "full_disks", lambda: ["the disk of relay.db is full"])


def fail_to_write(box, _):
    beat(box, "attempt to write a readonly database")


@pytest.mark.parametrize(
    ("trouble", "verdict", "notice"),
    [
        (begin_a_grace_period, "Delivery is partly paused", "new work waits until"),
        (fill_the_disk, "Delivery has stopped", "the disk of relay.db is full"),
        (fail_to_write, "Delivery has stopped", "Nothing can be saved"),
    ],
)
def test_there_is_no_all_clear_until_it_has_passed(box, trouble, verdict, notice):
    client = client_of(box.relay)
    beat(box)
    with pytest.MonkeyPatch.context() as patch:
        trouble(box, patch)
        overview, attention = text(client.get("/")), text(client.get("/attention"))

    assert (verdict in overview, RUNNING in overview) == (True, False)
    assert (notice in attention, ALL_CLEAR in attention) == (True, False)

    box.advance(HOUR)
    beat(box)
    assert RUNNING in text(client.get("/"))
    assert ALL_CLEAR in text(client.get("/attention"))
