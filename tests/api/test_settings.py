import re
from pathlib import Path

import pytest

from gisrelay import SettingsError, settings
from tests.support import ROOT


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv(settings.VARIABLE, raising=False)
    (tmp_path / "etc").mkdir()
    return tmp_path / "etc" / "gisrelay.toml"


def test_the_template_shows_the_real_defaults(file):
    template = (ROOT / "gisrelay" / "template.toml").read_text()
    defaults = r"(?m)^# (?!keep_)(\w+ = (\d|\[\d|\[]|{}))"
    file.write_text(re.sub(defaults, r"\1", template))
    shown = settings.load(file, {})

    file.write_text("")
    assert shown == settings.load(file, {})
    assert shown.gis.url is None


def test_paths_start_at_the_file_and_arguments_at_the_current_folder(file):
    file.write_text('database = "a.db"\n[gis]\nschemas = "xsd"\nconnections = 3')

    loaded = settings.load(file, {"gis": {"schemas": Path("mine")}})

    assert Path(loaded.database) == file.parent / "a.db"
    assert (Path(loaded.gis.schemas), loaded.gis.connections) == (Path.cwd() / "mine", 3)


def test_the_environment_names_the_file(file, monkeypatch):
    file.write_bytes("[timing]\r\ngrace = 0.5 # полсекунды\r\n".encode("utf-8-sig"))
    monkeypatch.setenv(settings.VARIABLE, str(file))

    assert settings.load(None, {}).timing.grace == 0.5


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("databse = 'a'", "databse: unknown setting; did you mean database?"),
        ("[gis]\nconections = 1", "gis.conections: unknown setting; did you mean connections?"),
        ("[gis]\nconnections = 0", "gis.connections: Expected `int` >= 1"),
        ("[gis]\nurl = '127.0.0.1:80'", "gis.url: must be like"),
        ("[gis]\nurl = 'http://me:secret@127.0.0.1'", "gis.url: must be like"),
        ("[timing]\npoll = []", "timing.poll: Expected `array` of length >= 1"),
        ("[timing]\nretry = [5, -1]", "timing.retry[1]: "),
        ("[timing]\ngrace = '5'", "timing.grace: Expected `float`, got `str`"),
        ("[timing]\nlease = nan", "timing.lease: "),
        ("gis = 1", "gis: must be a table"),
        ("database = 'mysql://me:secret@db/gis'", "database: must be an SQLite file"),
        ("database = ", "not valid TOML"),
    ],
)
def test_a_bad_setting_is_named_and_no_secret_is_shown(file, text, cause):
    file.write_text(text)

    with pytest.raises(SettingsError) as caught:
        settings.load(file, {})

    assert str(caught.value).startswith(f"{file}: ")
    assert cause in str(caught.value)
    assert "secret" not in str(caught.value).removeprefix(str(file))


def test_a_missing_file_says_how_to_get_one(file):
    with pytest.raises(SettingsError, match=r"gisrelay\.toml.*gisrelay init"):
        settings.load(None, {})
