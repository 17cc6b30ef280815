"""Records as the lines of a list: key, status, and what holds each one up."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

from gisrelay.application.ports.read_models import RecordRow
from gisrelay.application.queries.reasons import Reasons
from gisrelay.application.queries.reports import outcome
from gisrelay.application.record_terms import number_of
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.catalogue import Text
from gisrelay.domain.errors import DamagedStreamError
from gisrelay.domain.record.events import Finding, Status
from gisrelay.domain.record.state import Record
from gisrelay.domain.search_terms import Term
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
    due: Instant | None
    house: str


@dataclass(frozen=True, slots=True)
class RequestBrief:
    """An incoming request that has no answer yet, and so no record."""

    org: str
    operation: str  # its feed
    since: Instant
    due: Instant


@dataclass(frozen=True, slots=True)
class RecordLine:
    """One line of a list. `record` is None for an erased record, or a job that is no record.

    The line of an incoming `request` has GIS's id for its `subject`. `held_item` is the version
    that GIS still holds of a record whose latest was cancelled. `number` is the one that people
    know the record by, unless its key is the same.
    """

    subject: str
    record: RecordBrief | None = None
    reasons: tuple[Text, ...] = ()
    errors: tuple[GisError, ...] = ()
    held_item: int | None = None
    request: RequestBrief | None = None
    number: Term | None = None


def record_lines(uow: UnitOfWork, subjects: Iterable[str]) -> list[RecordLine]:
    """Return a line for each record or job, in the same order."""
    reasons, lines = Reasons(uow), []
    for subject in subjects:
        if (row := uow.tx.records.get(subject)) is None or not uow.ports.limit.allows(row.org):
            lines.append(RecordLine(subject))
            continue
        # A rejection of our own has no stored error, and its cause says it in any language.
        errors = outcome(uow, reasons, row).errors if row.errors else ()
        line = RecordLine(subject, brief(row), tuple(reasons.behind(row)), errors)
        with suppress(DamagedStreamError):  # one damaged record must not hide the others
            record = uow.record(subject)
            number = number_of(record, uow.vault)
            is_news = number and number.text != row.key
            line = replace(line, held_item=held_item(record), number=number if is_news else None)
        lines.append(line)
    return lines


def held_item(record: Record) -> int | None:
    """Return the version that GIS still holds, if the record's latest one was cancelled."""
    stands = record.shown.status is Status.CANCELLED and not record.overtaken
    return record.accepted.number if stands and record.accepted else None


def brief(row: RecordRow) -> RecordBrief:
    """Return the part of a record's row that a list shows."""
    return RecordBrief(
        row.record,
        row.org,
        row.operation,
        row.key,
        row.status,
        row.since,
        row.cause,
        row.finding,
        row.due,
        row.house,
    )
