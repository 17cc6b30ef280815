"""A path that cannot be read raises an error of the relay's own."""

import pytest

import gisrelay
from gisrelay.simulations.fake_gis import FakeGis
from tests.sheets.support import submit

PATHS = ["missing.csv", "folder.csv", "file/in.csv", "loop.csv", "nul\0.csv", "long" * 99 + ".csv"]


@pytest.fixture(params=PATHS, ids=lambda name: name[:4])
def path(request, tmp_path):
    (tmp_path / "folder.csv").mkdir()
    (tmp_path / "file").touch()
    (tmp_path / "loop.csv").symlink_to("loop.csv")
    return tmp_path / request.param


def test_a_spreadsheet_is_named_with_the_cause(box, path):
    with pytest.raises(gisrelay.SheetError, match=r"\.csv(: \w+|' is not a possible name)"):
        submit(box, path)


def test_so_are_the_settings(path):
    with pytest.raises(gisrelay.SettingsError, match=r"\.csv: \w+"):
        gisrelay.connect(path)


def test_so_are_the_schemas(path):
    with pytest.raises(gisrelay.SchemaError, match=r"\.csv"):
        FakeGis(path)
