import os
import shutil
import subprocess

import pytest

from tests.cli.conftest import office  # noqa: F401
from tests.formats.month import StoredMonth
from tests.support import ROOT


@pytest.fixture
def month(database, tmp_path):
    return StoredMonth(database, tmp_path)


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    """The environment in which Python imports the release that has format 1."""
    folder = tmp_path_factory.mktemp("released")
    archive = ["git", "archive", "--output", folder / "released.tar", "81ba153"]
    if not shutil.which("git") or subprocess.call(archive, cwd=ROOT, stderr=subprocess.DEVNULL):
        pytest.skip("needs the commit 81ba153 in git's history")
    subprocess.run(["tar", "-xf", "released.tar"], cwd=folder, check=True)
    return os.environ | {"PYTHONPATH": str(folder)}
