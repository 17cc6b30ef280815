import pytest
from click.testing import CliRunner

from gisrelay.cli import main
from tests.cli.conftest import Office


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run a command in this process, in a folder with settings, and return what it prints."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("GISRELAY_CONFIG", raising=False)
    Office(tmp_path, None).configure("http://127.0.0.1:1")

    def run(*arguments, code=0, **env):
        words = list(map(str, arguments))
        result = CliRunner().invoke(main, words, env=env, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result.output

    return run
