import subprocess
from contextlib import ExitStack

import pytest

from gisrelay.simulations.fake_gis import FakeGis, serve
from tests.cli.conftest import office  # noqa: F401 - a fixture
from tests.gost.support import PASSWORD, Keys, require
from tests.proxy import proxy  # noqa: F401 - a fixture


@pytest.fixture(scope="session")
def keys(tmp_path_factory):
    require("openssl", "openssl")
    keys = Keys(tmp_path_factory.mktemp("keys"))
    try:
        keys.openssl("engine", "gost")
    except subprocess.CalledProcessError:
        pytest.skip("needs the package libengine-gost-openssl")

    keys.make("ca", '/INN=001234567890/C=RU/street=ул. Мира, 1/O=ООО "Ключ & <Замок>"/CN=УЦ')
    keys.make("ours", "/CN=УК Ромашка", issuer="ca")
    keys.make("gis", issuer="ca")
    keys.make("stranger")
    keys.make("plain", kind="EC")
    locked = ["-aes256", "-passout", f"pass:{PASSWORD}", "-out", keys.key("locked")]
    keys.openssl("pkey", "-engine", "gost", "-in", keys.key("ours"), *locked)
    (keys.folder / "password.txt").write_text(f"{PASSWORD}\n", encoding="utf-8")
    return keys


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def stand(stack):
    """A fake GIS on loopback, with its `url`."""
    gis = FakeGis()
    gis.url = stack.enter_context(serve(gis))
    return gis
