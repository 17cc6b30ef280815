"""Declares the parameters of an address, and reads their values from a query string."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from http import HTTPStatus
from typing import Any
from urllib.parse import parse_qs

from gisrelay.domain.catalogue import (
    CommandPhrase,
    CommonPhrase,
    HttpPhrase,
    JsonPhrase,
    SchemaPhrase,
)
from gisrelay.domain.errors import BadValueError, Problem, suggest
from gisrelay.http_api.answers import RequestError

_FLAGS = {"true": True, "1": True, "false": False, "0": False}


@dataclass(frozen=True, slots=True)
class Kind:
    """A kind of value: its JSON schema, and a function that reads it or raises `BadValueError`."""

    schema: Mapping[str, object]
    read: Callable[[str], object]


@dataclass(frozen=True, slots=True)
class Parameter:
    """A parameter of an address. An empty value is no value. One that `repeats` gives a list."""

    name: str
    kind: Kind
    description: str
    _: KW_ONLY
    default: object = None
    required: bool = False
    repeats: bool = False
    example: object = None

    def described(self, description: str) -> "Parameter":
        """Return the parameter with another description."""
        return replace(self, description=description)


def _text(given: str) -> str:
    if "\x00" in given:
        raise BadValueError(CommonPhrase.CONTROL_CHARACTER())
    return given


def _flag(given: str) -> bool:
    if given.lower() not in _FLAGS:
        raise BadValueError(SchemaPhrase.NOT_A_BOOLEAN(value=repr(given[:40])))
    return _FLAGS[given.lower()]


def _pair(given: str) -> tuple[str, str]:
    name, equals, value = _text(given).partition("=")
    if not equals:
        raise BadValueError(CommandPhrase.NEEDS_EQUALS(text=given[:60]))
    return name.strip(), value.strip()


TEXT = Kind({"type": "string"}, _text)
FLAG = Kind({"type": "boolean"}, _flag)
PAIR = Kind({"type": "string", "pattern": "="}, _pair)


OPERATION = Parameter(
    "operation",
    TEXT,
    "GIS's name for the import, or a template's name such as `bills`.",
    required=True,
    example="importAccountData",
)
ORG = Parameter("org", TEXT, "Only this organisation, by its orgPPAGUID or its name.")


def whole_number(least: int, most: int) -> Kind:
    """Return the kind of whole numbers within those bounds."""

    def read(given: str) -> int:
        digits = given.replace("\N{NO-BREAK SPACE}", "")  # 1C groups the digits of any number
        if not (re.fullmatch("[0-9]{1,20}", digits) and least <= int(digits) <= most):
            raise BadValueError(CommonPhrase.NOT_IN_RANGE(least=least, most=most))
        return int(digits)

    return Kind({"type": "integer", "format": "int64", "minimum": least, "maximum": most}, read)


def read_arguments(
    parameters: Sequence[Parameter], query: bytes, in_path: Mapping[str, str]
) -> dict[str, Any]:
    """Return each parameter's value by its name. Raises `RequestError`.

    An unknown name is refused, since a misspelt `after` would begin a feed again.
    """
    try:
        given = parse_qs(query.decode(), errors="strict")
    except UnicodeError:
        raise RequestError(HTTPStatus.BAD_REQUEST, HttpPhrase.QUERY_NOT_UTF_8()) from None
    names = [each.name for each in parameters if each.name not in in_path]
    problems = [
        Problem(name[:60], HttpPhrase.UNKNOWN_PARAMETER(hint=suggest(name, names)))
        for name in [each for each in given if each not in names][:10]
    ]
    given |= {name: [value] for name, value in in_path.items()}
    values = {}
    for each in parameters:
        try:
            values[each.name] = _value(each, given.get(each.name, []))
        except BadValueError as error:
            problems.append(Problem(each.name, error.text))
    if problems:
        raise RequestError(HTTPStatus.BAD_REQUEST, *problems)
    return values


def _value(parameter: Parameter, given: list[str]) -> object:
    if parameter.repeats:
        return [parameter.kind.read(each) for each in given]
    if given[1:]:
        raise BadValueError(JsonPhrase.GIVEN_TWICE())
    if parameter.required and not given:
        raise BadValueError(CommonPhrase.REQUIRED())
    return parameter.kind.read(given[0]) if given else parameter.default
