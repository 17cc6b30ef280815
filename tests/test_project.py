import ast
import sys
import tomllib
from importlib import import_module

import gisrelay
from tests.support import ROOT, account, deliver


def test_every_sub_package_is_listed_for_the_wheel():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]

    found = {
        ".".join(("gisrelay", *file.parent.relative_to(ROOT).parts)).replace(
            "gisrelay.gisrelay", "gisrelay"
        )
        for folder in ("actors", "adapters", "application", "domain", "gisrelay", "simulations")
        for file in (ROOT / folder).rglob("__init__.py")
    }

    assert set(listed) == found


def test_each_public_name_is_the_object_that_type_checkers_see_whoever_else_has_the_name(
    monkeypatch,
):
    source = ast.parse((ROOT / "gisrelay" / "__init__.py").read_text())
    (typed,) = (
        node
        for node in source.body
        if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"
    )
    meant = {
        alias.name: getattr(import_module(line.module), alias.name)
        for line in typed.body
        for alias in line.names
    }
    for module in [each for name, each in sys.modules.items() if name.startswith("gisrelay.")]:
        for name in meant.keys() - vars(module).keys():
            monkeypatch.setattr(module, name, type(name, (), {}), raising=False)

    assert {name: getattr(gisrelay, name) for name in gisrelay.__all__} == meant
    assert not hasattr(gisrelay, "Nothing")


def test_the_api_returns_the_public_types(box):
    (item,) = deliver(box.relay, account(1))

    assert type(item) is gisrelay.Item
    assert type(item.outcome()) is gisrelay.Outcome
    assert type(box.relay.org(item.org)) is gisrelay.Organisation
