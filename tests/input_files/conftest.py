import pytest

from tests.console.support import client_of


@pytest.fixture
def client(box):
    """Anna's console, in Russian."""
    client = client_of(box.relay)
    client.environ_base["HTTP_ACCEPT_LANGUAGE"] = "ru"
    return client
