from functools import partial

import pytest

from tests.console.support import client_of, troubled_day


@pytest.fixture
def make_box(make_box):
    """A message hangs for minutes and not for days, which spares hundreds of polls."""
    return partial(make_box, timing={"give_up_after": 60})


@pytest.fixture
def day(make_box, tmp_path):
    box = make_box(database=tmp_path / "relay.db")
    troubled_day(box)
    return box


@pytest.fixture
def client(day):
    return client_of(day.relay)
