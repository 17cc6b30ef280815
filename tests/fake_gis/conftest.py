import pytest

from gisrelay.simulations.fake_gis import DEMO_SCHEMAS
from tests.fake_gis.client import Client


@pytest.fixture(params=["own", "16.3.0.0", "13.2.7.1"])
def client(request):
    if request.param == "own":
        return Client(DEMO_SCHEMAS)
    return Client(request.getfixturevalue("shared") / "schemas" / request.param)
