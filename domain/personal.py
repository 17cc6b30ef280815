"""Keeps one resident's details out of the error texts that are stored with another's record."""

import re
from collections.abc import Iterable, Sequence, Set

from gisrelay.domain.values import GisError

_SHORTEST = 3
"""Anything shorter, such as account number 1, is as likely to be part of GIS's own words."""


def masked(errors: Iterable[GisError], others: Set[str] | None) -> Sequence[GisError]:
    """Return the errors with each of `others` blanked out wherever it is a word, in any case.

    `others` is None if another record of the batch has been erased. Nothing then tells what to
    blank, so the whole text goes.
    """
    if others is None:
        return [GisError(error.code, "…") for error in errors]
    errors = list(errors)
    said = " ".join(error.text for error in errors).casefold()
    quoted = [value for value in others if len(value) >= _SHORTEST and value.casefold() in said]
    if not quoted:
        return errors
    words = "|".join(map(re.escape, sorted(quoted, key=lambda value: (-len(value), value))))
    pattern = re.compile(rf"(?<!\w)(?:{words})(?!\w)", re.IGNORECASE)
    return [GisError(error.code, pattern.sub("…", error.text)) for error in errors]
