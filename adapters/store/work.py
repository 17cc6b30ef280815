"""The job table, `work`: what is to be done next for each stream, and when."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

import msgspec

from gisrelay.adapters.store.counters import Counters
from gisrelay.adapters.store.session import ENTRY_BYTES, Session, Table
from gisrelay.adapters.store.sql import Row, prefix_span
from gisrelay.application.ports.work import (
    Arrival,
    Awaited,
    Job,
    JobSuspension,
    Parked,
    Urgency,
)
from gisrelay.domain.organisation import Scope
from gisrelay.domain.values import Instant, Ref, Stage

AWAKE = "traceback IS NULL AND awaited IS NULL"
# `Job.rank`, spelled exactly as in the indexes, or they would not be used.
RANK = """(CASE WHEN urgency = 2 THEN 2 WHEN needs IS NULL THEN 0
               WHEN needs IN ('link', 'read', 'export') THEN 3
               WHEN needs = 'compare' THEN 4 ELSE 1 END)"""


class JobRow(NamedTuple):
    """A row of the job table: a job, and how its handling stands."""

    subject: str
    org: str
    house: str
    operation: str
    due_at: Instant
    urgency: int
    needs: str | None
    batch_limit: int | None
    batch: str
    deadline: Instant | None
    awaited: str | None = None
    worker: str | None = None
    leased_until: Instant | None = None
    arrival: bytes | None = None
    failures: int = 0
    traceback: str | None = None
    holdup: str | None = None
    held_operation: str | None = None
    hold: int | None = None

    @property
    def job(self) -> Job:
        scope, needs = Scope(*self[1:4]), Stage(self.needs) if self.needs else None
        return Job(self.subject, scope, self.due_at, Urgency(self.urgency), needs, *self[7:10])


_HANDLING = slice(JobRow._fields.index("worker"), None)
_UNTOUCHED: Row = tuple(map(JobRow._field_defaults.get, JobRow._fields))
_TABLE = Table("work", JobRow._fields, fixed=2, stands_alone=True)
ROWS = f"SELECT {', '.join(JobRow._fields)} FROM work"


class SqlWork:
    """The ports `Work`, `Leases` and `Parking` on one connection."""

    def __init__(self, sql: Session) -> None:
        self._sql = sql
        self._rows: dict[str, JobRow | None] = sql.cache()
        self._with_deadlines: dict[str, bool] = sql.cache()
        self._has_sleepers: dict[tuple[str, str], bool] = sql.cache()
        self._sleepers: dict[tuple[str, str], list[str]] = sql.cache()  # these may be buffered
        self._alone: dict[tuple[str, str], JobRow] = sql.cache()  # by organisation and house
        self._holdups = Counters(sql, "holdups", "org", "operation", "holdup", "jobs")
        self._serials = Counters(sql, "serials", "name", "number")

    def put(self, job: Job) -> None:
        scope, earlier = job.scope, self.row(job.subject)
        handling = tuple(earlier or _UNTOUCHED)[_HANDLING]
        place = (job.subject, scope.org, scope.house, scope.operation)
        self._put(JobRow._make((*place, *job[2:], None, *handling)))

    def sleep(self, subject: str, awaited: Awaited) -> None:
        if row := self.row(subject):
            text = _text(awaited)
            self._has_sleepers[row.org, _kind(text)] = True
            self._sleepers.setdefault((row.org, text), []).append(subject)
            self._sql.count_cached(ENTRY_BYTES)
            self._put(row._replace(awaited=text, failures=0))

    def wake(self, org: str, awaited: Awaited) -> None:
        text = _text(awaited)
        if not self._may_await(org, _kind(text)):
            return
        # Each record that settles asks, so a flush here would undo the writing in bulk.
        rows = self._sql.execute_unflushed(f"{ROWS} WHERE org = ? AND awaited = ?", [org, text])
        self.cache_rows([row for row in rows if row[0] not in self._rows])
        for subject in [*(row[0] for row in rows), *self._sleepers.pop((org, text), ())]:
            if (row := self.row(subject)) and row.awaited == text:
                self._put(row._replace(awaited=None))

    def awaited(self, subject: str) -> Awaited | None:
        row = self.row(subject)
        return msgspec.json.decode(row.awaited, type=Awaited) if row and row.awaited else None

    def sleepers(self, org: str | None) -> Sequence[tuple[str, str, int]]:
        rows = self._sql.execute(
            """SELECT org, operation, sum(jobs) FROM holdups
               WHERE holdup <> :parked AND org = coalesce(:org, org)
               GROUP BY org, operation ORDER BY org, operation""",
            {"org": org, "parked": JobSuspension.PARKED},
        )
        return [(each, operation, int(jobs)) for each, operation, jobs in rows]

    def operations(self) -> Sequence[str]:
        return [name for (name,) in self._sql.execute("SELECT DISTINCT operation FROM work")]

    def remove(self, subject: str) -> None:
        if row := self.row(subject):
            self._count(row, -1)
            self._rows[subject] = None
            self._alone.pop((row.org, row.house), None)
            self._sql.delete(_TABLE, subject, part=row.org)

    def exists(self, subject: str) -> bool:
        return self.row(subject) is not None

    def messages(self, org: str, operation: str) -> Sequence[str]:
        rows = self._sql.execute(
            f"""SELECT subject FROM work
                WHERE org = :org AND operation = :operation AND needs IS NULL AND {AWAKE}""",
            {"org": org, "operation": operation},
            org,
        )
        return sorted(subject for (subject,) in rows)

    def leased_after(self, moment: Instant) -> Sequence[tuple[str, str]]:
        statement = "SELECT subject, worker FROM work WHERE leased_until > ?"
        return [(subject, worker) for subject, worker in self._sql.execute(statement, [moment])]

    def lease(self, subject: str, worker: str, until: Instant) -> None:
        self._update(subject, worker=worker, leased_until=until)

    def renew(self, subjects: Collection[str], worker: str, until: Instant) -> None:
        self.prefetch(subjects)
        for subject in subjects:
            if self.holder(subject) == worker:
                self._update(subject, leased_until=until)

    def holder(self, subject: str) -> str | None:
        row = self.row(subject)
        return row.worker if row else None

    def arrival(self, subject: str) -> Arrival | None:
        row = self.row(subject)
        return msgspec.json.decode(row.arrival, type=Arrival) if row and row.arrival else None

    def put_arrival(self, subject: str, arrival: Arrival) -> None:
        self._update(subject, arrival=msgspec.json.encode(arrival))

    def release(self, subject: str) -> None:
        if row := self.row(subject):
            self._put(JobRow._make((*row[: _HANDLING.start], *_UNTOUCHED[_HANDLING])))

    def failures(self, subject: str) -> int:
        row = self.row(subject)
        return row.failures if row else 0

    def set_back(self, subject: str, due_at: Instant, traceback: Ref | None) -> None:
        failed = {"failures": self.failures(subject) + 1, "traceback": traceback}
        self._update(subject, worker=None, leased_until=None, due_at=due_at, **failed)

    def unpark(self, subject: str) -> None:
        self._update(subject, failures=0, traceback=None)

    def is_parked(self, subject: str) -> bool:
        row = self.row(subject)
        return bool(row and row.traceback)

    def parked(self) -> Sequence[Parked]:
        rows = self._sql.execute(
            """SELECT subject, org, house, operation, failures, traceback FROM work
               WHERE traceback IS NOT NULL ORDER BY position"""
        )
        return [Parked(row[0], Scope(*row[1:4]), row[4], row[5]) for row in rows]

    def prefetch(self, subjects: Collection[str]) -> None:
        if wanted := [each for each in subjects if each not in self._rows]:
            rows = self._sql.execute_for_keys(f"{ROWS} WHERE subject IN ({{}})", wanted)
            self._rows.update(dict.fromkeys(wanted) | {row[0]: JobRow(*row) for row in rows})
            self._sql.count_cached(len(wanted) * ENTRY_BYTES)

    def note_new_stream(self, stream: str) -> None:
        """Note that a new stream has no job, which saves a query."""
        self._rows[stream] = None

    def has_deadlines(self, org: str) -> bool:
        """Return whether any of the organisation's jobs that are awake may have a deadline."""
        if org not in self._with_deadlines:
            # The order makes SQLite take the index that has only such jobs.
            statement = f"""SELECT 1 FROM work WHERE org = ? AND deadline IS NOT NULL AND {AWAKE}
                            ORDER BY {RANK}, deadline LIMIT 1"""
            self._with_deadlines[org] = bool(self._sql.execute(statement, [org], org))
        return self._with_deadlines[org]

    def note_alone(self, rows: Iterable[JobRow]) -> None:
        """Note that no other job could share a message with any of these, as in a private house."""
        self._alone.update(((row.org, row.house), row) for row in rows if row.needs)

    def is_alone(self, job: Job) -> bool:
        """Return whether the job was noted as alone, and no job of its house has changed since."""
        row = self._alone.get((job.scope.org, job.scope.house))
        return row is not None and row is self._rows.get(job.subject)

    def has_changed(self, row: Row) -> bool:
        """Return whether a row that a query has found has a buffered change."""
        return self._rows.get(row[0], row) != row

    def row(self, subject: str) -> JobRow | None:
        """Return a subject's row as it is now, with any buffered change."""
        if subject not in self._rows:
            self.prefetch([subject])
        return self._rows[subject]

    def cache_rows(self, rows: Sequence[Row]) -> list[JobRow]:
        """Cache whole rows that a query has found. None of them may have a buffered change."""
        known, found = len(self._rows), list(map(JobRow._make, rows))
        self._rows.update((row.subject, row) for row in found)
        self._sql.count_cached((len(self._rows) - known) * ENTRY_BYTES)
        return found

    def _may_await(self, org: str, kind: str) -> bool:
        if (org, kind) not in self._has_sleepers:
            statement = "SELECT 1 FROM work WHERE org = ? AND awaited >= ? AND awaited < ? LIMIT 1"
            found = self._sql.execute_unflushed(statement, [org, *prefix_span(kind)])
            self._has_sleepers[org, kind] = bool(found)
        return self._has_sleepers[org, kind]

    def _put(self, row: JobRow) -> None:
        earlier = self.row(row.subject)
        if row.awaited or row.traceback or (earlier and earlier.holdup):
            row = self._with_suspension(row, earlier)
        self._rows[row.subject] = row
        self._alone.pop((row.org, row.house), None)
        if row.deadline is not None:
            self._with_deadlines[row.org] = True
        self._sql.put(_TABLE, row, row.org)

    def _with_suspension(self, row: JobRow, earlier: JobRow | None) -> JobRow:
        """Return the row with its suspension filled in, and move it between the counters."""
        holdup, hold = _suspension(row), None
        if holdup:
            kept = earlier.hold if earlier and earlier.holdup == holdup else None
            hold = kept or self._serials.add(1, "holds")
        operation = row.job.own_operation if holdup else None
        row = row._replace(holdup=holdup, held_operation=operation, hold=hold)
        self._count(earlier, -1)
        self._count(row, 1)
        return row

    def _count(self, row: JobRow | None, change: int) -> None:
        if row and row.holdup:
            self._holdups.add(change, row.org, row.held_operation, row.holdup)

    def _update(self, subject: str, **changes: Any) -> None:  # noqa: ANN401
        if row := self.row(subject):
            self._put(row._replace(**changes))


def _suspension(row: JobRow) -> JobSuspension | None:
    if row.traceback:
        return JobSuspension.PARKED
    if row.awaited and row.needs != Stage.EXPORT:
        return msgspec.json.decode(row.awaited, type=Awaited).suspension
    return None


def _kind(text: str) -> str:
    """Return the beginning of an `Awaited`'s text: its operation, and whether it has a key."""
    before, field, after = text.partition('"key":')
    return before + field + after[0]


def _text(awaited: Awaited) -> str:
    # Jobs are woken by this text, so that of an earlier release's sleepers must stay the same.
    return msgspec.json.encode(awaited).decode().replace(',"reading":null}', "}")
