"""Records as the lines of a list: key, status, and what holds each one up."""

from collections.abc import Iterable
from dataclasses import dataclass

from gisrelay.application.ports.read_models import RecordRow
from gisrelay.application.queries.reasons import Reasons
from gisrelay.application.queries.reports import outcome
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.catalogue import Text
from gisrelay.domain.record.events import Finding, Status
from gisrelay.domain.values import GisError, Instant


@dataclass(frozen=True, slots=True)
class RecordBrief:
    """The few facts that identify a record in a list. `id` is the record's stream."""

    id: str
    org: str
    operation: str
    key: str
    status: Status
    since: Instant
    cause: str | None
    finding: Finding | None


@dataclass(frozen=True, slots=True)
class RecordLine:
    """One line of a list. `record` is None for an erased record, or a job that is no record."""

    subject: str
    record: RecordBrief | None = None
    reasons: tuple[Text, ...] = ()
    errors: tuple[GisError, ...] = ()


def record_lines(uow: UnitOfWork, subjects: Iterable[str]) -> list[RecordLine]:
    """Return a line for each record or job, in the same order."""
    reasons, lines = Reasons(uow), []
    for subject in subjects:
        if (row := uow.tx.records.get(subject)) is None:
            lines.append(RecordLine(subject))
            continue
        # A rejection of our own has no stored error, and its cause says it in any language.
        errors = outcome(uow, reasons, row).errors if row.errors else ()
        lines.append(RecordLine(subject, brief(row), tuple(reasons.behind(row)), errors))
    return lines


def brief(row: RecordRow) -> RecordBrief:
    """Return the part of a record's row that a list shows."""
    return RecordBrief(
        row.record, row.org, row.operation, row.key, row.status, row.since, row.cause, row.finding
    )
