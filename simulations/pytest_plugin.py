"""The `gisrelay_sandbox` fixture. pytest loads this for every run, so it imports nothing else."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from gisrelay.simulations.sandbox import Sandbox


def pytest_configure(config: pytest.Config) -> None:
    """Declare the marker."""
    config.addinivalue_line(
        "markers", "gisrelay(seed, schemas, **settings): arguments for gisrelay_sandbox"
    )


@pytest.fixture
def gisrelay_sandbox(request: pytest.FixtureRequest) -> Iterator["Sandbox"]:
    """A real relay on a fake GIS and virtual time. The `gisrelay` marker configures it."""
    from gisrelay.simulations.sandbox import Sandbox

    marker = request.node.get_closest_marker("gisrelay")
    with Sandbox(*marker.args, **marker.kwargs) if marker else Sandbox() as sandbox:
        yield sandbox
    if sandbox.unplayed:
        names = ", ".join(sandbox.unplayed)
        request.node.warn(pytest.PytestWarning(f"{names} was scripted, but never struck"))
