"""For each cause: where it is listed, the one action that fits, and the others that are allowed."""

from typing import NamedTuple

from gisrelay.application.attention import Trouble
from gisrelay.application.ports.work import Holdup
from gisrelay.domain.record.events import Finding

SECTIONS = ("question", "unknown", "rejected", "parked", "waiting")


class Advice(NamedTuple):
    """Actions go by their names in `acting.ACTIONS`, but for `download`."""

    section: str
    action: str | None
    others: tuple[str, ...] = ()

    @property
    def actions(self) -> tuple[str, ...]:
        """All of them, the fittest first."""
        return (self.action, *self.others) if self.action else self.others


_UNKNOWN = Advice("unknown", "check", ("resend",))
_REJECTED = Advice("rejected", "download", ("again", "dismiss"))
_WAITING = Advice("waiting", "wake")

ADVICE: dict[str, Advice] = {
    f"{Trouble.QUESTION}:{Finding.LOOKALIKE}": Advice("question", "same", ("new", "reread")),
    f"{Trouble.QUESTION}:{Finding.WITHHELD}": Advice("question", "reread", ("overwrite",)),
    f"{Trouble.QUESTION}:{Finding.INCOMPLETE}": Advice("question", "reread", ("new",)),
    Trouble.HUNG: _UNKNOWN,
    Trouble.UNCHECKED: _UNKNOWN,
    Trouble.ESCALATED: _UNKNOWN,
    Trouble.OVERTAKEN: Advice("unknown", None),
    Trouble.REJECTED: _REJECTED,
    Trouble.REFUSED: _REJECTED,
    Trouble.UNLINKED: _REJECTED,
    Trouble.CONFLICT: _REJECTED,
    # Its rows have nothing to mend, and an unchanged row is not sent again.
    Trouble.DECLARED: Advice("rejected", "again", ("dismiss",)),
    Trouble.BLOCKED: Advice("waiting", "again"),
    Trouble.REPEATED: Advice("waiting", "cancel", ("again",)),
    Trouble.WATCHING: _WAITING,
    Holdup.RECORD: _WAITING,
    Holdup.PLACE: _WAITING,
    Holdup.BOOK: _WAITING,
    Holdup.UPLOAD: _WAITING,
    Holdup.PARKED: Advice("parked", "unpark"),
}


def advice(cause: str) -> Advice | None:
    """None for what is no cause."""
    return ADVICE.get(cause) or ADVICE.get(cause.partition(":")[0])
