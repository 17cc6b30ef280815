from contextlib import ExitStack

import pytest

from tests.scaling.support import Site


@pytest.fixture
def make_site(tmp_path, monkeypatch):
    monkeypatch.delenv("GISRELAY_CONFIG", raising=False)
    with ExitStack() as stack:
        yield lambda url, **timing: Site(tmp_path, stack, url, **timing)


@pytest.fixture
def site(postgres_url, make_site):
    return make_site(postgres_url)
