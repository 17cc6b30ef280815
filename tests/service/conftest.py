from contextlib import ExitStack

import pytest

from gisrelay.http_api import Token, create_app
from tests import forked
from tests.cli.conftest import office  # noqa: F401
from tests.service.support import CONSOLE, LIMITED, READER, TOKEN, Served, bearing
from tests.support import ORG


@pytest.fixture
def make_app():
    tokens = [Token(TOKEN), Token(READER, read_only=True), Token(LIMITED, orgs=[ORG])]
    return lambda relay: create_app(relay, tokens=tokens)


@pytest.fixture
def app(box, make_app):
    return make_app(box.relay)


@pytest.fixture
def api(app):
    """A test client that has the full token, unless a request gives another."""
    client = app.test_client()
    client.environ_base["HTTP_AUTHORIZATION"] = bearing()["Authorization"]
    return client


@pytest.fixture
def serve(office, monkeypatch):  # noqa: F811
    """Starts the real command in the office."""
    monkeypatch.setenv("GISRELAY_API_TOKEN", TOKEN)
    monkeypatch.setenv("GISRELAY_CONSOLE_TOKEN", CONSOLE)
    with ExitStack() as stack:

        def start(port=0, *options):
            arguments = ["serve", "--json", "--port", str(port), *options]
            command = forked.started(arguments, office.folder)
            return Served(*stack.enter_context(command))

        yield start
