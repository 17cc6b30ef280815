"""What GIS's error codes mean for delivery. A code that is not known takes the safe path."""

import re
from collections.abc import Iterable

from gisrelay.domain.error_table import ERRORS, HINTS, KnownCode, Meaning
from gisrelay.domain.values import GisError

__all__ = ["Meaning"]


# Groups of meanings that delivery treats alike.
DENIALS = frozenset({Meaning.HOUSE_DENIED, Meaning.ORG_DENIED, Meaning.ALL_DENIED})
PAUSING = DENIALS | {Meaning.MAINTENANCE}
INTERRUPTIONS = frozenset({Meaning.TRANSIENT, Meaning.MAINTENANCE})
BEFORE_PROCESSING = DENIALS | {Meaning.MALFORMED}
ONE_ITEM_S_FAULT = frozenset(
    {Meaning.MALFORMED, Meaning.BAD_REFERENCE, Meaning.BAD_ITEM, Meaning.EXISTS, Meaning.ENDED}
)

CODE = re.compile(r"[A-Z]{3}[0-9]{6}")


def known(code: str) -> KnownCode | None:
    """Return the error table's entry for a code, or None if the code is not known."""
    return ERRORS.get(_listed_as(code))


def _listed_as(code: str) -> str:
    """Return the code to look up. Every EXP code is a breakdown of GIS's own."""
    return "EXP001000" if code.startswith("EXP") and code not in ERRORS else code


def meaning(error: GisError) -> Meaning:
    """Return the class of one error, which decides how delivery treats it."""
    if "Content not found for guid" in error.text:  # GIS gives this error no code of its own
        return Meaning.FORGOTTEN
    entry = known(error.code)
    return entry.meaning if entry else Meaning.OTHER


def meanings(errors: Iterable[GisError]) -> frozenset[Meaning]:
    """Return the classes that occur among the errors."""
    return frozenset(map(meaning, errors))


def codes(errors: Iterable[GisError]) -> tuple[str, ...]:
    """Return the errors' codes for an event. Free text in a code's place stays in the vault."""
    return tuple(error.code for error in errors if CODE.fullmatch(error.code))


def hints(errors: Iterable[GisError], language: str) -> tuple[str, ...]:
    """Return what to do about each of the errors that is known, in `ru` or `en`."""
    listed = (_listed_as(error.code) for error in errors)
    texts = (HINTS.text(code) for code in listed if code in ERRORS)
    return tuple(dict.fromkeys(text.render("ru" if language == "ru" else "en") for text in texts))
