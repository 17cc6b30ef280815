"""The results of verifying the log or an evidence bundle."""

from dataclasses import dataclass, field

MAX_FLAWS = 20


@dataclass(frozen=True, slots=True)
class Flaw:
    """Something that verifying found wrong: its `cause`, and where it is.

    The place is a `position` in the log, an event (`stream` and `version`), or both.
    """

    cause: str
    position: int | None = None
    stream: str | None = None
    version: int | None = None
    in_vault: bool = False

    def __str__(self) -> str:
        parts = {"position": self.position, "stream": self.stream, "event": self.version}
        place = ", ".join(f"{name} {value}" for name, value in parts.items() if value is not None)
        return f"{place}: {self.cause}" if place else self.cause


@dataclass(slots=True)
class Verification:
    """The result of verifying a database or an evidence bundle. See `ok` first.

    `flaws` has the earliest first. Of the `events` checked, `sealed` are covered by a seal, and
    `anchored` are fixed by `anchor`. For a bundle, `backdated` counts the events that came after
    the anchor but are dated more than a day before it.
    """

    events: int = 0
    sealed: int = 0
    anchored: int = 0
    anchor: str | None = None
    backdated: int = 0
    first_backdated: Flaw | None = None
    flaws: list[Flaw] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        """Whether no flaw was found."""
        return not self.flaws

    def add(self, flaw: Flaw) -> None:
        """Note a flaw. Only the earliest are kept, since one fault can cause thousands."""
        self.flaws.append(flaw)
        # The log comes first: losing the event of an erasure makes older content seem missing.
        self.flaws.sort(key=lambda each: (each.position is None, each.in_vault, each.position or 0))
        del self.flaws[MAX_FLAWS:]
