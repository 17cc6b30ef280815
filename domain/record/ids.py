"""Spells the ids of records' streams. They are short, since a record's rows repeat one 30 times."""

import re

RECORD_ID_BITS = 60
_LETTERS = "0123456789abcdefghijklmnopqrstuv"

RECORD_ID = re.compile("[0-9a-v]{12}")
"""Format 1 gave each record a GUID instead."""


def spelled_id(number: int) -> str:
    """Return the id with that number. Ids sort as their numbers do."""
    return "".join([_LETTERS[number >> shift & 31] for shift in range(RECORD_ID_BITS - 5, -1, -5)])
