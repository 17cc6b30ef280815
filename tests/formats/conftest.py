import pytest

from tests.cli.conftest import office  # noqa: F401
from tests.formats.month import StoredMonth


@pytest.fixture
def month(database, tmp_path):
    return StoredMonth(database, tmp_path)
