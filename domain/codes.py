"""What GIS's error codes mean for delivery. A code that is not here takes the safe path."""

import re
from collections.abc import Iterable
from enum import Enum, auto

from gisrelay.domain.values import GisError


class Meaning(Enum):
    """The classes of error that delivery treats differently."""

    EMPTY = auto()  # an export matched nothing, which is a success
    FORGOTTEN = auto()  # GIS does not know the GUID, or has lost the result
    TRANSIENT = auto()  # GIS broke down, perhaps halfway
    MALFORMED = auto()  # refused before processing; one item may be the cause
    BAD_REFERENCE = auto()  # one item may be the cause; others may have been stored
    BAD_HOUSE = auto()  # the house's GUID cannot be used
    HOUSE_DENIED = auto()
    ORG_DENIED = auto()
    ALL_DENIED = auto()  # our certificate or signature
    MAINTENANCE = auto()  # GIS is closed, and may have closed halfway
    OTHER = auto()


MEANINGS = {
    "INT002012": Meaning.EMPTY,
    "INT002013": Meaning.FORGOTTEN,
    "INT002018": Meaning.TRANSIENT,
    "FMT001300": Meaning.MALFORMED,
    "FMT001301": Meaning.MALFORMED,
    "FMT001307": Meaning.MALFORMED,
    "FMT001310": Meaning.MALFORMED,
    "INT002000": Meaning.BAD_REFERENCE,
    "SRV007079": Meaning.BAD_REFERENCE,
    "FIL001001": Meaning.BAD_REFERENCE,
    "INT002031": Meaning.BAD_HOUSE,
    "INT002036": Meaning.BAD_HOUSE,
    "AUT011003": Meaning.HOUSE_DENIED,
    "AUT011002": Meaning.ORG_DENIED,
    "AUT011004": Meaning.ORG_DENIED,
    "AUT011009": Meaning.ORG_DENIED,
    "AUT011000": Meaning.ALL_DENIED,
    "AUT011005": Meaning.ALL_DENIED,
    "INT002029": Meaning.MAINTENANCE,
}

DENIALS = frozenset({Meaning.HOUSE_DENIED, Meaning.ORG_DENIED, Meaning.ALL_DENIED})
PAUSING = DENIALS | {Meaning.MAINTENANCE}
INTERRUPTIONS = frozenset({Meaning.TRANSIENT, Meaning.MAINTENANCE})
BEFORE_PROCESSING = DENIALS | {Meaning.MALFORMED}

CODE = re.compile(r"[A-Z]{3}[0-9]{6}")


def meaning(error: GisError) -> Meaning:
    """The class of one error."""
    if "Content not found for guid" in error.text:  # this one has no code of its own
        return Meaning.FORGOTTEN
    if error.code.startswith("EXP"):
        return Meaning.TRANSIENT
    return MEANINGS.get(error.code, Meaning.OTHER)


def meanings(errors: Iterable[GisError]) -> frozenset[Meaning]:
    """The classes of several errors."""
    return frozenset(map(meaning, errors))


def codes(errors: Iterable[GisError]) -> tuple[str, ...]:
    """The codes alone, fit for an event: free text in a code's place stays in the vault."""
    return tuple(error.code for error in errors if CODE.fullmatch(error.code))
