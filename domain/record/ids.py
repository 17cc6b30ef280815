"""Spells the ids of records' streams. They are short, since a record's rows repeat one 30 times."""

import re
from base64 import b32hexencode

RECORD_ID_BITS = 60

RECORD_ID = re.compile("[0-9a-v]{12}")
"""Format 1 gave each record a GUID instead."""


def spelled_id(number: int) -> str:
    """Return the id with that number. Ids sort as their numbers do."""
    padded = number % 2**RECORD_ID_BITS << 4
    return b32hexencode(padded.to_bytes(8))[:12].decode().lower()
