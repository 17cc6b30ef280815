"""What became of records, as the host and the operator are told."""

from collections import Counter
from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from gisrelay.actors import projections
from gisrelay.actors.ports import Ports
from gisrelay.actors.ports.store import Pause, Selection, Settlement, Standing
from gisrelay.actors.turn import Turn, reading
from gisrelay.domain.errors import NotFoundError
from gisrelay.domain.organisation import ANY, Scope
from gisrelay.domain.recipes import recipe_for
from gisrelay.domain.record.events import Basis, Finding, Status
from gisrelay.domain.record.state import Phase
from gisrelay.domain.values import GisError, Instant, Ref
from gisrelay.selecting import known_status

RECORD_STATUSES = tuple(status for status in Status if status is not Status.SUPERSEDED)

OUR_CODE = "gisrelay"
"""The code of an error that is ours and not GIS's."""

_OUTCOMES_PER_READ = 500

_OVERTAKEN = "a later version was sent, which the log has lost; submit the record again"
_NOT_STORED = "GIS kept finishing the message without storing this record"
_REJECTIONS = {
    Finding.SEVERAL: "it is not clear which row in GIS is this one; put its id in the data",
    Finding.TAKEN: "another row in GIS has this natural key, and is not this record's",
    Finding.NOTHING: _NOT_STORED,
    Finding.AS_BEFORE: _NOT_STORED,
}


@dataclass(frozen=True, slots=True)
class Outcome:
    """How an item stands. A rejection is a value like any other.

    `basis` says what a final status rests on, and `reason` what holds up one that is not final.
    `cursor` is set in the feed of outcomes.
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


@dataclass(frozen=True, slots=True)
class Count:
    """How many records of one organisation and operation have each status."""

    org: str
    operation: str
    statuses: Mapping[Status, int]


@dataclass(frozen=True, slots=True)
class PausedWork:
    """A pause in force. None means any. `message` is the one that met the trouble."""

    org: str | None
    house: str | None
    operation: str | None
    cause: str
    detail: str
    message: str | None
    since: datetime
    next_probe: datetime | None

    def __str__(self) -> str:
        scope = Scope(self.org or ANY, self.house or ANY, self.operation or ANY)
        return f"{scope}: {self.cause}" + (f" ({self.detail})" if self.detail else "")


@dataclass(frozen=True, slots=True)
class ParkedWork:
    """A message, or a record, that our own code kept failing on."""

    org: str
    subject: str
    failures: int
    traceback: str


@dataclass(frozen=True, slots=True)
class Summary:
    """Counts of records, and whatever holds work back."""

    counts: Sequence[Count]
    paused: Sequence[PausedWork]
    parked: Sequence[ParkedWork]

    def __getitem__(self, status: Status | str) -> int:
        """How many records have that status."""
        wanted = known_status(status)
        return sum(count.statuses.get(wanted, 0) for count in self.counts)


def moment(at: Instant) -> datetime:
    """An instant as the API shows it."""
    return datetime.fromtimestamp(at, UTC)


def summary(ports: Ports, org: str | None) -> Summary:
    """The summary of one organisation, or of all."""
    with reading(ports) as turn:
        counted: dict[tuple[str, str], Counter[Status]] = {}
        for each, operation, status, number in turn.tx.records.count(org):
            counted.setdefault((each, operation), Counter())[status] = number
        return Summary(
            [
                Count(*place, {status: numbers[status] for status in RECORD_STATUSES})
                for place, numbers in counted.items()
            ],
            [
                _paused_work(turn, pause)
                for pause in turn.tx.pauses.all()
                if org is None or pause.paused.scope.org in (ANY, org)
            ],
            [
                ParkedWork(
                    job.scope.org, job.subject, job.failures, turn.vaulted.text(job.traceback)
                )
                for job in turn.tx.work.parked()
                if org in (None, job.scope.org)
            ],
        )


def results(ports: Ports, selection: Selection) -> Generator[Outcome, None, None]:
    """One outcome for each selected record, from one consistent view."""
    with reading(ports) as turn:
        describer = _Describer(turn)
        yield from map(describer.outcome, turn.tx.records.select(selection))


def item_outcome(ports: Ports, stream: str, number: int) -> Outcome:
    """The outcome of one item of a record."""
    with reading(ports) as turn:
        record = turn.record(stream)
        if record.erased:
            raise NotFoundError("this record has been erased")
        key = turn.vaulted.text(record.key)
        return _Describer(turn).outcome(projections.standing(record, key, record.item(number)))


def outcomes(ports: Ports, after: int) -> Iterator[Outcome]:
    """Final outcomes in the order they were reached. No transaction stays open in between."""
    while True:
        with reading(ports) as turn:
            settlements = turn.tx.records.settlements(after, _OUTCOMES_PER_READ)
            page = [_final_outcome(turn, each) for each in settlements]
        if not page:
            return
        yield from page
        after = settlements[-1].cursor


def _final_outcome(turn: Turn, entry: Settlement) -> Outcome:
    settled = entry.settled
    return Outcome(
        entry.org,
        entry.operation,
        entry.key,
        settled.item,
        settled.status,
        settled.gis_id,
        _errors(turn, settled.status, settled.errors, settled.finding),
        settled.basis,
        cursor=entry.cursor,
    )


class _Describer:
    def __init__(self, turn: Turn) -> None:
        self._turn = turn
        self._pauses = [pause.paused for pause in turn.tx.pauses.all()]
        self._parked = {job.subject for job in turn.tx.work.parked()}

    def outcome(self, standing: Standing) -> Outcome:
        waiting = f"item {standing.waiting} waits behind it" if standing.waiting else None
        return Outcome(
            standing.org,
            standing.operation,
            standing.key,
            standing.item,
            standing.status,
            standing.gis_id,
            _errors(self._turn, standing.status, standing.errors, standing.finding),
            standing.basis,
            "; ".join(filter(None, [self._reason(standing), waiting])) or None,
        )

    def _reason(self, standing: Standing) -> str | None:
        if standing.phase is Phase.SETTLED:
            return _OVERTAKEN if standing.overtaken else None
        if self._parked & {standing.record, standing.message}:
            return "parked"
        if standing.phase is Phase.ESCALATED:
            return f"needs an operator: GIS holds {standing.finding}"

        sending = standing.phase in (Phase.READY, Phase.IN_FLIGHT)
        operation = standing.operation if sending else recipe_for(standing.operation).export
        for pause in self._pauses:
            if pause.scope.covers(Scope(standing.org, standing.house, operation)):
                return f"paused: {pause.why}"
        if standing.status is not Status.UNKNOWN:
            return None
        if standing.finding:
            return f"GIS has not finished the message, and holds {standing.finding}"
        return "awaits a read-back"


def _errors(
    turn: Turn, status: Status, errors: Ref | None, finding: Finding | None
) -> tuple[GisError, ...]:
    if status is Status.REJECTED and finding and not errors:
        return (GisError(OUR_CODE, _REJECTIONS[finding]),)
    return () if status is Status.PENDING else turn.vaulted.errors(errors)


def _paused_work(turn: Turn, pause: Pause) -> PausedWork:
    paused, scope = pause.paused, pause.paused.scope
    return PausedWork(
        scope.org or None,
        scope.house or None,
        scope.operation or None,
        paused.cause.value,
        str(turn.vaulted.note(paused.note)) if paused.note else paused.detail,
        paused.message,
        moment(pause.since),
        None if pause.probe_at is None else moment(pause.probe_at),
    )
