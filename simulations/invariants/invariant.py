"""Defines the base class of the invariants' checkers, and the violations that they report."""

from dataclasses import dataclass

from gisrelay.simulations.sandbox import Sandbox
from gisrelay.simulations.trials.evidence import Evidence
from gisrelay.simulations.trials.ledger import Name
from gisrelay.simulations.virtual.worker import Watcher

_MAX_VIOLATIONS = 5


@dataclass(frozen=True, slots=True)
class Violation:
    """A broken invariant, with the record or message that shows it."""

    invariant: str
    text: str
    record: Name | None = None
    message: str | None = None


class Invariant(Watcher):
    """The base class of a checker. A trial calls every hook, and a checker overrides some."""

    name: str

    def __init__(self, box: Sandbox) -> None:
        self.box = box
        self.violations: list[Violation] = []

    def restored(self) -> None:
        """Adjust to a restore of the database. `at_end` was called just before the restore."""

    def before_healing(self) -> None:
        """Check the relay as the faulty phase ends, while much work is still in progress."""

    def at_rest(self, evidence: Evidence) -> None:
        """Check the relay once it has had all the time that it needs on a healed GIS."""

    def at_end(self, evidence: Evidence) -> None:
        """Check the evidence once the workers have stopped and GIS has ended every hang.

        This is also called before a restore, which discards part of the log.
        """

    def violated(self, text: str, record: Name | None = None, message: str | None = None) -> None:
        """Report a violation. Only the first few are kept."""
        if len(self.violations) < _MAX_VIOLATIONS:
            self.violations.append(Violation(self.name, text, record, message))
