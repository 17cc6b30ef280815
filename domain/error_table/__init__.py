"""The error codes that are known, each with its class and a hint.

GIS publishes no such list. The classes are model-labelled, from real replies and from what
other clients do. Where only a code was seen, and never its text, the hint says "probably".
"""

from gisrelay.domain.catalogue import PhraseTable
from gisrelay.domain.error_table import general, houses
from gisrelay.domain.error_table.entries import KnownCode, Meaning

__all__ = ["ERRORS", "HINTS", "KnownCode", "Meaning"]

ERRORS = dict(sorted((general.ERRORS | houses.ERRORS).items()))

HINTS = PhraseTable("hint", {code: (entry.en, entry.ru) for code, entry in ERRORS.items()})
"""The hints as entries of the message catalogue."""
