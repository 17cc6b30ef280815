from dataclasses import replace

from click.testing import CliRunner

from gisrelay.cli import main
from gisrelay.domain.recipes.metering.meters import Meters
from gisrelay.recipes import Registration
from gisrelay.sheets.kinds.accounts import ACCOUNTS

HOSTS_OWN = Registration(Meters(), table=replace(ACCOUNTS, name="gauges"))


def test_a_table_that_the_settings_register_has_a_template(office, monkeypatch):
    monkeypatch.chdir(office.folder)
    command = ["template", "gauges", "meters.csv"]
    assert "'gauges' is not one of" in CliRunner().invoke(main, command).output

    (office.folder / "gisrelay.toml").write_text(f'recipes = ["{__name__}:HOSTS_OWN"]')

    assert "submit gauges meters.csv" in CliRunner().invoke(main, command).output
    assert (office.folder / "meters.csv").stat().st_size
