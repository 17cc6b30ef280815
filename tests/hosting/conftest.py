from contextlib import ExitStack

import pytest

import gisrelay
from gisrelay.simulations.fake_gis import DEMO_SCHEMAS, FakeGis, serve
from tests.cli.conftest import office
from tests.support import FAST

__all__ = ["office"]


@pytest.fixture
def gis():
    return FakeGis()


@pytest.fixture
def settings(gis, tmp_path):
    """All but the database, for a real worker and the fake GIS on loopback."""
    with serve(gis) as url:
        yield {
            "gis": {"url": url, "schemas": str(DEMO_SCHEMAS), "requests_per_minute": 60_000},
            "timing": {**FAST, "lease": 3600},
            "audit": {"folder": str(tmp_path)},
        }


@pytest.fixture
def connect(settings, tmp_path):
    with ExitStack() as stack:
        yield lambda database=tmp_path / "relay.db": stack.enter_context(
            gisrelay.connect(database=database, **settings)
        )


@pytest.fixture
def relay(connect):
    return connect()
