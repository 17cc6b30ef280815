"""What every checker has in common."""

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
    """Watches a trial, and looks at the evidence at whichever moments it needs."""

    name: str

    def __init__(self, box: Sandbox) -> None:
        self.box = box
        self.violations: list[Violation] = []

    def restored(self) -> None:
        """The database has gone back to a backup. `at_end` was called just before that."""

    def before_healing(self) -> None:
        """The faulty phase is over, with much still in progress."""

    def at_rest(self, evidence: Evidence) -> None:
        """The relay has had all the time it needs on a healed GIS."""

    def at_end(self, evidence: Evidence) -> None:
        """The workers have stopped, and even the endless hangs have landed."""

    def violated(self, text: str, record: Name | None = None, message: str | None = None) -> None:
        """Note a violation."""
        if len(self.violations) < _MAX_VIOLATIONS:
            self.violations.append(Violation(self.name, text, record, message))
