import pytest

from tests.attachments.support import LARGE, SMALL
from tests.cli.conftest import office  # noqa: F401


@pytest.fixture
def small(tmp_path):
    (path := tmp_path / "act.pdf").write_bytes(SMALL)
    return path


@pytest.fixture(scope="session")
def large(tmp_path_factory):
    (path := tmp_path_factory.mktemp("large") / "scan.pdf").write_bytes(LARGE)
    return path
