"""The small types and checks that the whole domain shares."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from hashlib import sha256
from itertools import pairwise
from typing import Any, NewType, TypeAlias, TypeVar, cast

from gisrelay.domain.catalogue import CommonPhrase, Language, Text
from gisrelay.domain.errors import IllegalTransitionError, InvalidRecordError, Problem

Instant: TypeAlias = float
"""Seconds since the Unix epoch."""

Data: TypeAlias = dict[str, Any]
"""An element's content under GIS's own names: text, nested content, or lists of those."""

# For `isinstance` on what a host gives. `dict` comes first, since asking `Mapping` is slow.
OBJECTS = (dict, Mapping)
LISTS = (list, tuple)
SCALARS = (str, int, float)

Ref = NewType("Ref", str)
"""The id of a piece of content in the vault. It reveals nothing once the content is erased."""

GUID = re.compile(r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")


NUMBER_SIGN = "№"

MAX_KEY_LENGTH = 200

_CONTROL_OR_SURROGATE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")

FILE_STORE = "fileStore"
"""The name that an upload has in place of an operation's."""

OUR_CODE = "gisrelay"
"""The code of an error that is ours and not GIS's."""


class Stage(StrEnum):
    """A stage of a record's delivery, or a kind of work that is about no record."""

    LINK = "link"  # following references, which needs no message
    READ = "read"
    SEND = "send"
    CHECK = "check"
    EXPORT = "export"
    COMPARE = "compare"  # an export that nobody waits for
    UPLOAD = "upload"


@dataclass(frozen=True)
class GisError:
    """An error that GIS reported, with GIS's `code` and `text`. It is a value, never raised.

    When gisrelay itself rejects a record, the code is `gisrelay`. The text may name a person, so it
    is stored in the vault.
    """

    code: str
    text: str

    # Not a field, so that an error is compared and printed as JSON by its code and text alone.
    own_text = cast("Text | None", None)

    def render(self, language: Language) -> str:
        """Return the text, in that language if the error is gisrelay's own. GIS's is in Russian."""
        if self.own_text and language != "en":
            with suppress(KeyError):  # stored with a phrase that the catalogue no longer has
                return self.own_text.render(language)
        return self.text

    def __str__(self) -> str:
        return f"{self.code} {self.text}"


def own_error(text: Text, english: str = "") -> GisError:
    """Return an error that gisrelay itself reports. A stored one keeps the `english` it had."""
    error = GisError(OUR_CODE, english or str(text))
    object.__setattr__(error, "own_text", text)
    return error


def derived_guid(*parts: str) -> str:
    """Return a GUID that is the same whenever its parts are."""
    digits = sha256("\n".join(parts).encode(errors="replace")).hexdigest()
    return "-".join(digits[start:end] for start, end in pairwise((0, 8, 12, 16, 20, 32)))


def guid(value: object, field: str) -> str:
    """Return a GUID in lower case, or raise `InvalidRecordError` about `field`.

    One spelling keeps the same GUID from naming two things.
    """
    if value is None:
        raise InvalidRecordError(Problem(field, CommonPhrase.REQUIRED()))
    text = str(value).strip()
    if not GUID.fullmatch(text):
        cause = CommonPhrase.MALFORMED_GUID(value=text[:60])
        raise InvalidRecordError(Problem(field, cause))
    return text.lower()


def checked_key(key: object, field: str = "key") -> str:
    """Return a record's key as it is stored, or raise `InvalidRecordError` about `field`."""
    if isinstance(key, int) and not isinstance(key, bool):
        key = str(key)
    if not (key is None or isinstance(key, str)):
        cause = CommonPhrase.KEY_TYPE(value=str(key)[:40])
    elif key is None or not key.strip():
        cause = CommonPhrase.REQUIRED()
    elif len(key) > MAX_KEY_LENGTH:
        cause = CommonPhrase.TOO_LONG(most=MAX_KEY_LENGTH)
    elif _CONTROL_OR_SURROGATE.search(key):
        cause = CommonPhrase.CONTROL_CHARACTER()
    else:
        return key
    raise InvalidRecordError(Problem(field, cause))


def repeated(value: object) -> list[Any]:
    """Return a field's values as a list, since XML does not show that a lone element may repeat."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


_Value = TypeVar("_Value")
_State = TypeVar("_State")


def batched(values: Sequence[_Value], size: int) -> list[list[_Value]]:
    """Split the values into lists of at most that size."""
    return [list(values[start : start + size]) for start in range(0, len(values), size)]


def follow(table: Mapping[tuple[_State, type], _State], state: _State, event: object) -> _State:
    """Return the state that a transition table gives after `event`."""
    try:
        return table[state, type(event)]
    except KeyError:
        raise IllegalTransitionError(f"{type(event).__name__} in state {state}") from None
