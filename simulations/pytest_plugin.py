"""The `gisrelay_sandbox` fixture. pytest loads this for every run, so it imports nothing else."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from gisrelay.simulations.sandbox import Sandbox


def pytest_configure(config: pytest.Config) -> None:
    """Declare the `gisrelay` marker."""
    config.addinivalue_line(
        "markers", "gisrelay(seed, schemas, **settings): arguments for gisrelay_sandbox"
    )


@pytest.fixture
def gisrelay_sandbox(
    request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory
) -> Iterator["Sandbox"]:
    """Provide a `Sandbox`: a real relay on a fake GIS. The `gisrelay` marker configures it."""
    from gisrelay.simulations.sandbox import Sandbox

    marker = request.node.get_closest_marker("gisrelay")
    arguments, options = (marker.args, marker.kwargs) if marker else ((), {})
    # A file, since a database in memory serves only one thread, and a host may use several.
    database = tmp_path_factory.mktemp("gisrelay") / "sandbox.db"
    with Sandbox(*arguments, **{"database": database, **options}) as sandbox:
        yield sandbox
    if sandbox.unplayed:
        names = ", ".join(sandbox.unplayed)
        request.node.warn(pytest.PytestWarning(f"{names} was scripted, but never struck"))
