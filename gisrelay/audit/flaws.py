"""What a check of the log, or of an evidence bundle, comes to."""

from dataclasses import dataclass, field

MAX_FLAWS = 20


@dataclass(frozen=True, slots=True)
class Flaw:
    """Something wrong, and where: a position in the log, an event of a stream, or both."""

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
    """`flaws` has the earliest first. `anchored` of the `events` are fixed by `anchor`.

    Of a bundle's other events, so many are `backdated` to more than a day before that anchor.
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
        """Whether nothing is wrong."""
        return not self.flaws

    def add(self, flaw: Flaw) -> None:
        """Note a flaw. Only the earliest are kept, since one fault can cause thousands."""
        self.flaws.append(flaw)
        # The log comes first: losing the event of an erasure makes older content seem missing.
        self.flaws.sort(key=lambda each: (each.position is None, each.in_vault, each.position or 0))
        del self.flaws[MAX_FLAWS:]
