from functools import partial

import pytest

from gisrelay.simulations.sandbox import Sandbox
from tests.timeliness.support import NAMES, RULES, eventful_month

SETTINGS = {"deadlines": RULES, "names": NAMES, "timing": {"give_up_after": 60}}


@pytest.fixture
def make_box(make_box):
    return partial(make_box, **SETTINGS)


@pytest.fixture(scope="package")
def eventful(tmp_path_factory):
    """Shared, so tests only read it and seal it."""
    with Sandbox(database=tmp_path_factory.mktemp("month") / "relay.db", **SETTINGS) as box:
        eventful_month(box)
        yield box
