"""Outcomes and summaries: what became of records, as the host and the operator are told."""

from collections import Counter
from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from gisrelay.application import projections
from gisrelay.application.attention import AttentionCause
from gisrelay.application.ports import Ports
from gisrelay.application.ports.read_models import RecordRow, Selection, Settlement
from gisrelay.application.ports.work import Pause
from gisrelay.application.queries import alerts
from gisrelay.application.queries.deadlines import Deadline, deadlines
from gisrelay.application.queries.filters import known_status
from gisrelay.application.queries.orphans import Orphan, orphans
from gisrelay.application.queries.reasons import Reasons
from gisrelay.application.queries.visible_pauses import visible_pauses
from gisrelay.application.unit_of_work import UnitOfWork, read_unit
from gisrelay.domain.catalogue import CommonPhrase, DeliveryPhrase, Language, render_reason
from gisrelay.domain.codes import hints
from gisrelay.domain.errors import DamagedStreamError, NotFoundError
from gisrelay.domain.matching.differences import Difference
from gisrelay.domain.organisation import ANY, Cause, Scope
from gisrelay.domain.record.events import Basis, Finding, Status
from gisrelay.domain.record.state import Item
from gisrelay.domain.values import GisError, Instant, Ref, derived_guid, own_error

RECORD_STATUSES = tuple(status for status in Status if status is not Status.SUPERSEDED)

# The error to show for a rejection of our own, which has a finding but no stored error.
_REJECTIONS = {
    Finding.SEVERAL: DeliveryPhrase.SEVERAL_ROWS,
    Finding.TAKEN: DeliveryPhrase.NATURAL_KEY_TAKEN,
    Finding.NO_ROW: DeliveryPhrase.NO_ROW,
    Finding.DAMAGED: DeliveryPhrase.DAMAGED_CONTENT,
    Finding.NOTHING: DeliveryPhrase.NOT_STORED,
    Finding.AS_BEFORE: DeliveryPhrase.NOT_STORED,
}


@dataclass(frozen=True, slots=True)
class Outcome:
    """What has become of one version of a record. A rejection is a value, not an exception.

    `item` is the version's number. `basis` says what a final status rests on, and `reason` what
    holds up one that is not final. `ids` are GIS's other ids for the row, such as an account's
    ServiceID. `cursor` is set in the feed of outcomes. `id` names the item for good, so a repeat of
    its final outcome has the same. `drift` has the fields in which GIS has since been seen to
    differ from an accepted record; `reason` then says so too.

    `due` is the version's deadline, which stays once it is settled. `accepted_at` is when gisrelay
    learnt that GIS held this version.
    """

    org: str
    operation: str
    key: str
    item: int
    status: Status
    gis_id: str | None = None
    errors: tuple[GisError, ...] = ()
    basis: Basis | None = None
    reason: str | None = None
    cursor: int | None = None
    ids: Mapping[str, str] = field(default_factory=dict, hash=False)
    due: datetime | None = None
    id: str = ""
    drift: tuple[Difference, ...] = ()
    accepted_at: datetime | None = None

    def hints(self, language: str = "en") -> tuple[str, ...]:
        """Return advice on those of the errors that gisrelay knows, in `en` or `ru`."""
        return hints(self.errors, language)


@dataclass(frozen=True, slots=True)
class Count:
    """How many records of one organisation and operation have each status.

    `waiting` counts those that wait for a parent or a reference book, and `drifted` those that
    GIS now shows otherwise than it accepted them.
    """

    org: str
    operation: str
    statuses: Mapping[Status, int]
    waiting: int = 0
    drifted: int = 0


@dataclass(frozen=True, slots=True)
class PausedWork:
    """A pause that is in force, and the work that it holds back.

    `org`, `house` or `operation` is None where the pause covers all of them. `message` is the
    MessageGUID of the call that met the trouble.
    """

    org: str | None
    house: str | None
    operation: str | None
    cause: str
    detail: str
    message: str | None
    since: datetime
    next_probe: datetime | None

    @property
    def id(self) -> str:
        """A GUID that tells this pause from any other, even a later one of the same work."""
        return derived_guid(
            *map(str, (self.org, self.house, self.operation, self.cause, self.since))
        )

    @property
    def follows_a_restore(self) -> bool:
        """Whether ending it too early could make duplicates, so that only `resume` may."""
        return self.cause in (Cause.RESTORED, Cause.LOST_IMPORT)

    def __str__(self) -> str:
        scope = Scope(self.org or ANY, self.house or ANY, self.operation or ANY)
        return f"{scope}: {self.cause}" + (f" ({self.detail})" if self.detail else "")


@dataclass(frozen=True, slots=True)
class ParkedWork:
    """Work that was set aside for an operator, because it kept failing.

    It is a job of gisrelay's, an outcome that a host's `handler` failed on, or a refused row of the
    outbox. For the last two, `key` is the record's. `Operator.retry` takes the `subject`.
    """

    org: str
    subject: str
    failures: int
    traceback: str
    key: str | None = None
    handler: str | None = None


@dataclass(frozen=True, slots=True)
class Summary:
    """Counts of records, and whatever holds work back. `summary["pending"]` totals a status.

    `outbox` is how many records a host has committed that no worker has taken in; no count has them
    yet. `warnings` are about all work: a full disk, missing marks, a wait that GIS has asked for.
    `orphans` have waited a day or more for a parent that nobody has submitted. `questions` is how
    many of the pending records wait for an operator's answer.
    """

    counts: Sequence[Count]
    paused: Sequence[PausedWork]
    parked: Sequence[ParkedWork]
    deadlines: Sequence[Deadline]
    outbox: int = 0
    warnings: Sequence[str] = ()
    orphans: Sequence[Orphan] = ()
    questions: int = 0

    def __getitem__(self, status: Status | str) -> int:
        """Return how many records have that status."""
        wanted = known_status(status)
        return sum(count.statuses.get(wanted, 0) for count in self.counts)


def moment(at: Instant) -> datetime:
    """Convert an instant to the UTC `datetime` that the API shows."""
    return datetime.fromtimestamp(at, UTC)


def moment_if_any(at: Instant | None) -> datetime | None:
    """Return an instant as a datetime, or None for None."""
    return None if at is None else moment(at)


def summary(ports: Ports, org: str | None, language: Language) -> Summary:
    """Return the summary of one organisation, or of all."""
    org = ports.limit.one(org)
    with read_unit(ports) as uow:
        counted: dict[tuple[str, str], Counter[Status]] = {}
        for each, operation, status, number in uow.tx.records.count(org):
            counted.setdefault((each, operation), Counter())[status] = number
        asleep = {(each, operation): n for each, operation, n in uow.tx.work.sleepers(org)}
        drifted = alerts.drifted(uow)
        return Summary(
            [
                Count(
                    *org_and_operation,
                    {status: numbers[status] for status in RECORD_STATUSES},
                    asleep.get(org_and_operation, 0),
                    drifted[org_and_operation],
                )
                for org_and_operation, numbers in counted.items()
            ],
            [paused_work(uow, pause, language) for pause in pauses_of(uow, org)],
            [each for each in _parked(uow) if org in (None, each.org)],
            deadlines(uow, org),
            uow.tx.outbox.count_waiting(org),
            [each.render(language) for each in alerts.warnings(uow)],
            orphans(uow, org),
            alerts.questions(uow, org),
        )


def _parked(uow: UnitOfWork) -> Iterator[ParkedWork]:
    """Yield the parked jobs, the parked outcomes, and the refused rows of the outbox."""
    text = uow.vault.text
    for job in uow.tx.parking.parked():
        yield ParkedWork(job.scope.org, job.subject, job.failures, text(job.traceback))
    for pending in uow.tx.handlers.parked():
        record, traceback = (
            uow.record(pending.record),
            text(pending.traceback) if pending.traceback else "",
        )
        yield ParkedWork(
            record.org,
            pending.subject,
            pending.failures,
            traceback,
            text(record.key),
            pending.handler,
        )
    for row in uow.tx.outbox.refused():
        yield ParkedWork(row.org, row.subject, 1, row.refusal or "", row.key)


def results(
    ports: Ports, wanted: Sequence[Selection], language: Language
) -> Generator[Outcome, None, None]:
    """Yield the present outcome of each selected record, from one consistent view."""
    with read_unit(ports) as uow:
        reasons = Reasons(uow)
        for selection in wanted:
            for row in uow.tx.records.select(selection):
                yield outcome(uow, reasons, row, language=language)


def item_outcome(ports: Ports, stream: str, number: int) -> Outcome:
    """Return the present outcome of one item of a record."""
    with read_unit(ports) as uow:
        record = uow.record(stream)
        if record.erased:
            raise NotFoundError("this record has been erased")
        key, item = uow.vault.text(record.key), record.item(number)
        cause = AttentionCause.DRIFT if record.drift and item == record.accepted else None
        row = projections.record_row(record, key, item, cause)
        return outcome(uow, Reasons(uow), row._replace(due=item.due) if item.settled else row, item)


def final_outcome(uow: UnitOfWork, entry: Settlement, cursor: int) -> Outcome:
    """Return the outcome that an entry of the feed stands for."""
    settled = entry.settled
    due, at = _due_and_time(uow, entry.record, settled.item, entry.at)
    return Outcome(
        entry.org,
        entry.operation,
        entry.key,
        settled.item,
        settled.status,
        settled.gis_id,
        _errors(uow, settled.status, settled.errors, settled.finding),
        settled.basis,
        cursor=cursor,
        ids=uow.vault.ids(settled.ids),
        due=moment_if_any(due),
        id=f"{entry.record}:{settled.item}",
        accepted_at=moment_if_any(at) if settled.status is Status.ACCEPTED else None,
    )


def outcome(
    uow: UnitOfWork,
    reasons: Reasons,
    row: RecordRow,
    item: Item | None = None,
    language: Language = "en",
) -> Outcome:
    """Return the outcome that a row stands for: the record's own, or one made for that `item`."""
    due = row.due or (item.due if item else _due_and_time(uow, row.record, row.item, row.since)[0])
    # The errors of an earlier try say nothing of a pending item, but those that block it do.
    shown = row.errors if row.blocked or row.status is not Status.PENDING else None
    return Outcome(
        row.org,
        row.operation,
        row.key,
        row.item,
        row.status,
        row.gis_id,
        _errors(uow, row.status, shown, row.finding),
        row.basis,
        reasons.of_record(row, language),
        ids=uow.vault.ids(row.ids),
        due=moment_if_any(due),
        id=f"{row.record}:{row.item}",
        drift=reasons.drift(row),
        accepted_at=moment(row.since) if row.status is Status.ACCEPTED else None,
    )


def _due_and_time(
    uow: UnitOfWork, stream: str, number: int, shown_since: Instant | None
) -> tuple[Instant | None, Instant | None]:
    """Return an item's deadline, and when it got its status.

    The tables have both for a record's shown item, which spares replaying the record.
    """
    if shown_since is not None and uow.tx.is_upgraded:
        entry = uow.tx.house_index.entries([stream]).get(stream)
        return entry.shown_due if entry else None, shown_since
    try:
        item = uow.record(stream).item(number)
    except DamagedStreamError:  # one damaged record must not hide the others
        return None, shown_since
    return item.due, item.changed_at


def _errors(
    uow: UnitOfWork, status: Status, errors: Ref | None, finding: Finding | None
) -> tuple[GisError, ...]:
    """Return the stored errors, or for a rejection of our own, one that words its finding."""
    if status is Status.REJECTED and finding and not errors:
        return (own_error(_REJECTIONS[finding]()),)
    return uow.vault.errors(errors)


def pauses_of(uow: UnitOfWork, org: str | None) -> list[Pause]:
    """Return the pauses that hold back one organisation's work, or every pause."""
    return [
        pause
        for pause in visible_pauses(uow)
        if org is None or pause.paused.scope.org in (ANY, org)
    ]


def paused_work(uow: UnitOfWork, pause: Pause, language: Language = "en") -> PausedWork:
    """Return a pause as the API shows it."""
    paused, scope = pause.paused, pause.paused.scope
    detail = (
        Reasons(uow).of_control_check(paused.record)
        if paused.record
        else CommonPhrase.DETAIL(detail=paused.detail)
    )
    return PausedWork(
        scope.org or None,
        scope.house or None,
        scope.operation or None,
        paused.cause.value,
        str(uow.vault.note(paused.note)) if paused.note else render_reason(detail, language),
        paused.message,
        moment(pause.since),
        None if pause.probe_at is None else moment(pause.probe_at),
    )
