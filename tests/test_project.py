import tomllib

import gisrelay
from tests.support import ROOT


def test_every_sub_package_is_listed_for_the_wheel():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]

    found = {
        ".".join(("gisrelay", *file.parent.relative_to(ROOT).parts)).replace(
            "gisrelay.gisrelay", "gisrelay"
        )
        for folder in ("actors", "adapters", "domain", "gisrelay", "simulations")
        for file in (ROOT / folder).rglob("__init__.py")
    }

    assert set(listed) == found


def test_every_public_name_loads():
    assert all(getattr(gisrelay, name).__name__ == name for name in gisrelay.__all__)
    assert not hasattr(gisrelay, "Nothing")
