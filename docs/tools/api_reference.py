"""Writes docs/reference/api.md from the docstrings of what `gisrelay` exports.

python -m docs.tools.api_reference
"""

import ast
import inspect
import re
from collections.abc import Callable, Iterator
from enum import Enum
from functools import cache
from pathlib import Path
from typing import Any

import gisrelay

PAGE = Path(__file__).parents[1] / "reference" / "api.md"

PRELUDE = """\
import json
from pathlib import Path

import gisrelay

ORG = "0a000000-0000-4000-8000-000000000001"
HOUSE = "0b000000-0000-4000-8000-000000000001"
account = {
    "key": "1001",
    "context": {"FIASHouseGuid": HOUSE},
    "data": {
        "AccountNumber": "1001",
        "isUOAccount": True,
        "TotalSquare": "45.5",
        "Accommodation": [{"FIASHouseGuid": HOUSE}],
        "PayerInfo": {},
    },
}
"""

_INTRODUCTION = f"""\
# Python API

<!-- Generated from the docstrings by `python -m docs.tools.api_reference`. Do not edit. -->

Every name here is imported from `gisrelay`. Start with [`connect`](#connect), which returns a
[`Relay`](#relay). [Embedding](../embedding.md) is the guide, and [Recipes](recipes.md) covers
`gisrelay.recipes`.

In signatures, `Data` is a dictionary with GIS's own field names, `Language` is `"en"` or `"ru"`,
and `Kind` is `"xlsx"` or `"csv"`. A `HostConnection` is a connection of psycopg's or Django's, or
SQLAlchemy's `Session` or `Connection`.
Each example starts from a new `relay`, such as a [sandbox](../simulating.md)'s, and these names:

```python
{PRELUDE}```
"""
_ENTRY_POINTS = ("connect", "Relay", "Organisation", "Operator", "Auditor", "verify_bundle")
_WIDTH = 100


def public_members(thing: object) -> dict[str, Callable[..., Any]]:
    """Return the public methods and property getters that a class defines, by name."""
    members = vars(thing).items() if inspect.isclass(thing) else {}.items()
    found = {name: getattr(each, "fget", getattr(each, "__func__", each)) for name, each in members}
    return {
        name: inspect.unwrap(each)
        for name, each in found.items()
        if inspect.isfunction(each) and not name.startswith("_")
    }


def render() -> str:
    """Return the page as Markdown."""
    others = [name for name in gisrelay.__all__ if name not in _ENTRY_POINTS]
    errors = [name for name in others if _is_an_error(getattr(gisrelay, name))]
    sections = {
        "Entry points": _ENTRY_POINTS,
        "Types": [name for name in others if name not in errors],
        "Errors": errors,
    }
    blocks = [_INTRODUCTION.rstrip()]
    for title, names in sections.items():
        blocks += [f"## {title}", " · ".join(f"[{name}](#{name.lower()})" for name in names)]
        blocks += [block for name in names for block in _entry(name, getattr(gisrelay, name))]
    return "\n\n".join(blocks) + "\n"


def _is_an_error(thing: object) -> bool:
    return inspect.isclass(thing) and issubclass(thing, Exception)


def _entry(name: str, thing: Any) -> Iterator[str]:  # noqa: ANN401
    """Yield the blocks of one exported function or class, and of that class's methods."""
    yield f"### {name}"
    node = _definition(thing)
    if not isinstance(node, ast.ClassDef):
        yield from (_code(_signature(node)), *_prose(thing))
        return
    if len(outline := _outline(thing, node)) > 1 or node.bases:
        yield _code("\n".join(outline))
    yield from _prose(thing)
    for method in node.body:
        if isinstance(method, ast.FunctionDef | ast.AsyncFunctionDef) and (
            function := public_members(thing).get(method.name)
        ):
            yield from (f"#### {name}.{method.name}", _code(_signature(method)), *_prose(function))


def _definition(thing: Any) -> Any:  # noqa: ANN401
    """Return a definition's syntax tree, in which types are spelt as the source spells them."""
    module = _parsed(inspect.getfile(thing))
    return next(each for each in module.body if getattr(each, "name", None) == thing.__name__)


@cache
def _parsed(path: str) -> ast.Module:
    return ast.parse(Path(path).read_text(encoding="utf-8"))


def _outline(kind: type, node: ast.ClassDef) -> list[str]:
    """Return a class's heading, and a line for each public field or member of an enum."""
    bases = f"({', '.join(map(ast.unparse, node.bases))})" if node.bases else ""
    fields = [
        f"{ast.unparse(each.target)}: {ast.unparse(each.annotation)}"
        for each in node.body
        if isinstance(each, ast.AnnAssign)
    ]
    if issubclass(kind, Enum):
        fields = [f"{each.name} = {each.value!r}" for each in kind]
    lines = [f"    {each}" for each in fields if not each.startswith("_")]
    return [f"class {node.name}{bases}:" + ("" if lines else " ..."), *lines]


def _signature(node: ast.FunctionDef | ast.AsyncFunctionDef) -> str:
    """Return a function's signature less `self`, with a line for each parameter if it is long."""
    returns = ast.unparse(node.returns) if node.returns else "None"
    if "property" in map(ast.unparse, node.decorator_list):
        return f"{node.name}: {returns}"
    # Commas within brackets belong to an annotation.
    listed = re.findall(r"(?:[^,\[]|\[(?:[^\[\]]|\[[^\[\]]*\])*\])+", ast.unparse(node.args))
    parameters = [each.strip().replace("=", " = ", 1) for each in listed if each != "self"]
    head = f"{'async ' * isinstance(node, ast.AsyncFunctionDef)}def {node.name}"
    line = f"{head}({', '.join(parameters)}) -> {returns}"
    if len(line) <= _WIDTH:
        return line
    return f"{head}(\n" + "".join(f"    {each},\n" for each in parameters) + f") -> {returns}"


def _prose(thing: object) -> Iterator[str]:
    """Yield a docstring's paragraphs, with each example as a block of code."""
    for paragraph in inspect.cleandoc(thing.__doc__ or "").split("\n\n"):
        yield _code(paragraph, "pycon") if paragraph.startswith(">>>") else paragraph


def _code(text: str, language: str = "python") -> str:
    return f"```{language}\n{text}\n```"


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
