"""The outcomes that a host's handlers have kept failing on, with their errors."""

from collections.abc import Sequence
from dataclasses import dataclass

from gisrelay.application.ports.host_tables import PendingOutcome
from gisrelay.application.queries.record_lines import RecordLine, record_lines
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.errors import RelayError, StorageError


@dataclass(frozen=True, slots=True)
class FailedOutcome:
    """A parked outcome: which `handler` failed on it, and its record.

    `cursor` is its position in the feed, by which `retry` names it.
    """

    handler: str
    cursor: int
    line: RecordLine
    traceback: str

    @property
    def error(self) -> str:
        """The traceback's end, which has the exception and its text."""
        lines = self.traceback.strip().splitlines()
        frames = [n for n, line in enumerate(lines) if line.startswith("  ")]
        return "\n".join(lines[frames[-1] + 1 :] if frames else lines) or self.traceback


def failed_outcomes(
    uow: UnitOfWork, org: str | None, after: tuple[str, int], limit: int
) -> Sequence[FailedOutcome]:
    """Return the parked outcomes that follow a handler's name and a cursor."""
    parked = uow.tx.console_queries.failed_outcomes(limit, org, after)
    lines = record_lines(uow, (each.record for each in parked))
    return [
        FailedOutcome(each.handler, each.cursor, line, _traceback(uow, each))
        for each, line in zip(parked, lines, strict=True)
    ]


def _traceback(uow: UnitOfWork, parked: PendingOutcome) -> str:
    try:
        return uow.vault.text(parked.traceback) if parked.traceback else ""
    except StorageError:
        raise
    except RelayError as error:  # one damaged entry must not hide the others
        return str(error)
