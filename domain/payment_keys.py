"""Reads the keys that are made for payments with no number of their own."""

import re

from gisrelay.domain.days import day_of
from gisrelay.domain.values import Instant

MADE_KEY = re.compile(r".+/([0-9]{4}-[0-9]{2}-[0-9]{2})/([0-9]+(?:\.[0-9]+)?)(/\w+)?")
"""The key of a payment with no number, which has its day and sum. `pull` makes such keys too."""

POSTDATED_SECONDS = 60 * 24 * 3600
"""A payment that is submitted longer than this before its day is postdated."""


def postdated_to(key: str, submitted_at: Instant) -> str | None:
    """Return the day in a payment's key, if the key is a made one and the payment is postdated."""
    made = MADE_KEY.fullmatch(key)
    return made[1] if made and made[1] > day_of(submitted_at + POSTDATED_SECONDS) else None
