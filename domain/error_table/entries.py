"""The shape of an entry in the error table."""

from enum import StrEnum
from typing import NamedTuple


class Meaning(StrEnum):
    """The classes of error that delivery treats differently."""

    EMPTY = "empty"  # an export matched nothing, which is a success
    FORGOTTEN = "forgotten"  # GIS does not know the GUID, or has lost the result
    TRANSIENT = "transient"  # GIS broke down, perhaps halfway
    MALFORMED = "malformed"  # refused before processing; one item may be the cause
    BAD_REFERENCE = "bad reference"  # one item may be the cause; others may have been stored
    BAD_ITEM = "bad item"  # the same, for a fault in the item's own data
    EXISTS = "exists"  # a success, if what exists is our content
    ENDED = "ended"  # a success, if the item was to end it
    BAD_HOUSE = "bad house"
    NEEDS_PAGING = "needs paging"
    HOUSE_DENIED = "house denied"
    ORG_DENIED = "organisation denied"
    ALL_DENIED = "all denied"  # our certificate or signature
    MAINTENANCE = "maintenance"  # GIS is closed, and may have closed halfway
    OTHER = "other"


class KnownCode(NamedTuple):
    """An error code's class, with a hint in English and Russian on what to do about it."""

    meaning: Meaning
    en: str
    ru: str
