import gc
import os
from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, settings

from gisrelay.adapters.store.packing import Packer
from gisrelay.simulations.sandbox import Sandbox
from tests import postgres
from tests.ports import reserved_port
from tests.support import SHARED

settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")

# Messages about files follow the system's language, and the tests expect English.
os.environ.pop("GISRELAY_LANGUAGE", None)
os.environ["LC_ALL"] = "C.UTF-8"

# A full collection walks every test and loaded schema, for about a second, so make those rare.
gc.set_threshold(700, 10, 200)

SLOW_FOLDERS = ("simulation", "cli")


def pytest_collection_modifyitems(items):
    """Run the long tests first, or one core would stand idle while the other finished them."""
    items.sort(key=lambda item: item.path.parent.name not in SLOW_FOLDERS)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"a skip is a failure in CI: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs GIS's own schemas and messages in ../shared/gis")
    return SHARED


@pytest.fixture(scope="session", params=["16.3.0.0", "13.2.7.1"])
def official(request, shared):
    return shared / "schemas" / request.param


@pytest.fixture(scope="session")
def newest(shared):
    return shared / "schemas" / "16.3.0.0"


@pytest.fixture(scope="session")
def cluster():
    pytest.importorskip("psycopg", reason="needs the extra `postgres`")
    try:
        postgres.programs()
    except LookupError as error:
        pytest.skip(str(error))
    # A test that crashes a server has one of its own.
    with postgres.cluster({"fsync": "off"}) as running:
        yield running


@pytest.fixture
def postgres_url(cluster):
    return cluster.new_database()


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, tmp_path):
    """The setting of that name, for an empty database of each kind."""
    is_sqlite = request.param == "sqlite"
    return str(tmp_path / "relay.db") if is_sqlite else request.getfixturevalue("postgres_url")


@pytest.fixture
def reserve_port():
    with ExitStack() as stack:
        yield lambda: stack.enter_context(reserved_port())


@pytest.fixture
def make_box():
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(Sandbox(**options))


@pytest.fixture
def box(make_box):
    """A relay with default settings and a fake GIS, on virtual time."""
    return make_box()


@pytest.fixture
def plain_rows(monkeypatch):
    """Packs nothing, so that a search of the files finds even a row that spans several pages."""
    monkeypatch.setattr(Packer, "pack", lambda _, plain: plain)
