"""Translates the errors of our own that the vault holds, which have no code yet."""

import re
import tomllib
from functools import cache
from importlib.resources import files

from gisrelay.domain.catalogue import (
    Language,
)

_FIELD = re.compile(r"^(data|context|key)[\w.\[\]]*: ")
_PLACEHOLDER = re.compile(r"\\\{([a-z]+)\\\}")


def worded(cause: str, language: Language) -> str:
    """One that has no translation stays English. A translation drops a record's field."""
    bare = _FIELD.sub("", cause)
    for english, russian in _russian() if language == "ru" else ():
        if found := english.fullmatch(bare):
            return russian.format_map(found.groupdict())
    return cause


@cache
def _russian() -> list[tuple[re.Pattern[str], str]]:
    table = tomllib.loads(files(__package__).joinpath("ru.toml").read_text(encoding="utf-8"))
    return [
        (re.compile(_PLACEHOLDER.sub(r"(?P<\1>.+?)", re.escape(english)), re.DOTALL), russian)
        for english, russian in table.items()
    ]
