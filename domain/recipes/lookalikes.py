"""Spells natural keys so that those which people would take for one are equal."""

import re

# Cyrillic letters as the Latin ones that they look like, and the letter O as a zero.
_SAME_SHAPE = str.maketrans("авеёкмнорстухo", "abeekmh0pctyx0")
_AS_CYRILLIC = str.maketrans("ABEKMHOPCTYX", "АВЕКМНОРСТУХ")
_LEADING_ZEROS = re.compile(r"(?<![0-9])0+(?=[0-9])")


def folded(text: str) -> str:
    """Return the text without its case, spaces, leading zeros and lookalike letters."""
    return _unpadded(text.casefold().translate(_SAME_SHAPE))


def in_cyrillic(text: str) -> str:
    """Return the text as GIS spells its own numbers: in capitals, and with no Latin twins."""
    return text.upper().translate(_AS_CYRILLIC)


def differ_in_letters(one: str, other: str) -> bool:
    """Return whether two texts differ in more than case, spaces and leading zeros."""
    return _unpadded(one.casefold()) != _unpadded(other.casefold())


def _unpadded(text: str) -> str:
    return _LEADING_ZEROS.sub("", "".join(text.split()))
