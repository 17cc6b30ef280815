"""For each cause: where it is listed, the one action that fits, and any other that is allowed."""

from typing import NamedTuple

from gisrelay.actors.causes import Trouble
from gisrelay.actors.ports.work import Holdup

SECTIONS = ("unknown", "rejected", "parked", "waiting")


class Advice(NamedTuple):
    """Actions go by their names in `acting.ACTIONS`, but for `download`."""

    section: str
    action: str | None
    other: str | None = None


_UNKNOWN = Advice("unknown", "check", "resend")
_REJECTED = Advice("rejected", "download", "again")
_WAITING = Advice("waiting", "wake")

ADVICE: dict[str, Advice] = {
    Trouble.HUNG: _UNKNOWN,
    Trouble.UNCHECKED: _UNKNOWN,
    Trouble.ESCALATED: _UNKNOWN,
    Trouble.OVERTAKEN: Advice("unknown", None),
    Trouble.REJECTED: _REJECTED,
    Trouble.REFUSED: _REJECTED,
    Trouble.UNLINKED: _REJECTED,
    Trouble.CONFLICT: _REJECTED,
    # Its rows have nothing to mend, and an unchanged row is not sent again.
    Trouble.DECLARED: Advice("rejected", "again"),
    Trouble.BLOCKED: Advice("waiting", "again"),
    Trouble.REPEATED: Advice("waiting", "cancel", "again"),
    Trouble.WATCHING: _WAITING,
    Holdup.RECORD: _WAITING,
    Holdup.PLACE: _WAITING,
    Holdup.BOOK: _WAITING,
    Holdup.UPLOAD: _WAITING,
    Holdup.PARKED: Advice("parked", "unpark"),
}


def advice(cause: str) -> Advice | None:
    """None for what is no cause."""
    return ADVICE.get(cause.partition(":")[0])
