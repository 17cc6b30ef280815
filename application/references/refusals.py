"""Refuses a malformed reference at its place in the record."""

from collections.abc import Mapping, Sequence
from typing import Any

from gisrelay.domain.catalogue import CommonPhrase, Text
from gisrelay.domain.errors import InvalidRecordError, Problem, suggest


def refuse_unknown(given: Mapping[Any, Any], known: Sequence[str], place: str) -> None:
    """Raise `InvalidRecordError` if the reference has a word that its form lacks."""
    for name in given:
        if name not in known:
            cause = CommonPhrase.UNKNOWN_FIELD(hint=suggest(str(name), known))
            raise refusal(f"{place}.{name!s:.60}", cause)


def refusal(place: str, cause: Text) -> InvalidRecordError:
    """Return the error for one problem."""
    return InvalidRecordError(Problem(place, cause))
