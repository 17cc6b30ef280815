"""Small values that every aggregate shares."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NewType, TypeAlias, TypeVar

from gisrelay.domain.errors import IllegalTransitionError, InvalidRecordError, Problem

Instant: TypeAlias = float
"""Seconds since the Unix epoch."""

Data: TypeAlias = dict[str, Any]
"""An element's content under GIS's own names: text, nested content, or lists of those."""

Ref = NewType("Ref", str)
"""Names a piece of vault content, and says nothing about it once that is erased."""

GUID = re.compile(r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")


class Stage(StrEnum):
    """The three stages of delivery. Every message serves one."""

    READ = "read"
    SEND = "send"
    CHECK = "check"


@dataclass(frozen=True, slots=True)
class Content:
    """One version of a record. Values have one spelling each, so `==` compares by value."""

    data: Data
    context: Data


@dataclass(frozen=True, slots=True)
class GisError:
    """An error as GIS worded it. The text may name a person, so it belongs in the vault."""

    code: str
    text: str


def guid(value: object, field: str) -> str:
    """A GUID in lower case, so that two spellings never name two things."""
    if value is None:
        raise InvalidRecordError(Problem(field, "is required"))
    text = str(value).strip()
    if not GUID.fullmatch(text):
        cause = f"{text[:60]!r} is not a GUID (hexadecimal digits, grouped 8-4-4-4-12)"
        raise InvalidRecordError(Problem(field, cause))
    return text.lower()


_State = TypeVar("_State")


def follow(table: Mapping[tuple[_State, type], _State], state: _State, event: object) -> _State:
    """The state that a transition table gives after `event`."""
    try:
        return table[state, type(event)]
    except KeyError:
        raise IllegalTransitionError(f"{type(event).__name__} in state {state}") from None
