"""The job table, `work`: what is to be done next for each stream, and when."""

from collections.abc import Collection, Sequence
from dataclasses import asdict
from operator import attrgetter
from typing import Any, NamedTuple

import msgspec

from gisrelay.adapters.store.counters import Counters
from gisrelay.adapters.store.session import ENTRY_BYTES, Session, Table
from gisrelay.adapters.store.sql import Row, each_org, scalar
from gisrelay.application.ports.work import (
    EVERY_EXPORT,
    Arrival,
    Awaited,
    Job,
    JobSuspension,
    Parked,
    Rank,
    Search,
    Urgency,
)
from gisrelay.domain.organisation import Scope
from gisrelay.domain.values import Instant, Ref, Stage

_AWAKE = "traceback IS NULL AND awaited IS NULL"
_PAUSES_OVER_IT = """
    SELECT 1 FROM pauses
    WHERE pauses.org IN ('', work.org)
      AND pauses.house IN ('', work.house)
      AND pauses.operation IN ('', work.operation)
"""
_ORGS = each_org("work", _AWAKE)


class _Row(NamedTuple):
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


_HANDLING = slice(_Row._fields.index("worker"), None)
_UNTOUCHED: Row = tuple(map(_Row._field_defaults.get, _Row._fields))
_TABLE = Table("work", _Row._fields, fixed=2)
_ROWS = f"SELECT {', '.join(_Row._fields)} FROM work"
_DUE = f"""
    {_ROWS}
    WHERE org = :org AND {_AWAKE}
      AND (leased_until IS NULL OR leased_until <= :now)
      AND (urgency < {Urgency.ROUTINE} OR due_at <= :horizon)
      AND NOT EXISTS ({_PAUSES_OVER_IT}
          AND (probe_at IS NULL OR probe_at > :horizon)
          AND (probe IS NULL OR probe <> work.subject))
"""
_NO_READING = f"AND coalesce(needs, '') NOT IN ('{Stage.READ}', '{Stage.CHECK}', '{Stage.COMPARE}')"
# `Job.rank`, spelled exactly as in the indexes, or they would not be used.
_RANK = """(CASE WHEN urgency = 2 THEN 2 WHEN needs IS NULL THEN 0
                WHEN needs IN ('read', 'export') THEN 3 WHEN needs = 'compare' THEN 4 ELSE 1 END)"""
_BY_AGE = "AND due_at <= :now ORDER BY due_at, position LIMIT :limit"
# The unary plus keeps SQLite from reading every due job through the other index and sorting them.
_BY_DEADLINE = """AND +due_at <= :now AND deadline IS NOT NULL
                  ORDER BY deadline, due_at, position LIMIT :limit"""
_DUE_RANKS = " UNION ALL ".join(
    f"""SELECT {rank:d} WHERE (
            SELECT due_at FROM work WHERE org = :org AND {_AWAKE} AND {_RANK} = {rank:d}
            ORDER BY due_at LIMIT 1
        ) <= :now"""
    for rank in Rank
)
_RANKS_DUE_AFTER = _ORGS + " UNION ALL ".join(
    f"""SELECT org, {rank:d} FROM orgs WHERE (
            SELECT due_at FROM work WHERE org = orgs.org AND {_AWAKE} AND {_RANK} = {rank:d}
            ORDER BY due_at DESC LIMIT 1
        ) > {":routine" if rank is Rank.RECHECK else ":pressing"}"""
    for rank in Rank
)
_EVERY_JOB = Search()


class SqlWork:
    """The ports `Work`, `DueJobs`, `Leases` and `Parking` on one connection."""

    def __init__(self, sql: Session) -> None:
        self._sql = sql
        self._rows: dict[str, _Row | None] = sql.cache()
        self._with_deadlines: dict[str, bool] = sql.cache()
        self._has_sleepers: dict[str, bool] = sql.cache()
        self._holdups = Counters(sql, "holdups", "org", "operation", "holdup", "jobs")
        self._serials = Counters(sql, "serials", "name", "number")

    def put(self, job: Job) -> None:
        scope, earlier = job.scope, self._row(job.subject)
        handling = tuple(earlier or _UNTOUCHED)[_HANDLING]
        place = (job.subject, scope.org, scope.house, scope.operation)
        self._put(_Row._make((*place, *job[2:], None, *handling)))

    def sleep(self, subject: str, awaited: Awaited) -> None:
        if row := self._row(subject):
            self._has_sleepers[row.org] = True
            self._put(row._replace(awaited=_text(awaited), failures=0))

    def wake(self, org: str, awaited: Awaited) -> None:
        if org not in self._has_sleepers:
            statement = "SELECT 1 FROM work WHERE org = ? AND awaited IS NOT NULL LIMIT 1"
            self._has_sleepers[org] = bool(self._sql.execute_unflushed(statement, [org]))
        if self._has_sleepers[org]:
            statement = f"{_ROWS} WHERE org = ? AND awaited = ?"
            for row in self._cache_rows(self._sql.execute(statement, [org, _text(awaited)])):
                self._put(row._replace(awaited=None))

    def awaited(self, subject: str) -> Awaited | None:
        row = self._row(subject)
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
        if row := self._row(subject):
            self._count(row, -1)
            self._rows[subject] = None
            self._sql.delete(_TABLE, subject)

    def exists(self, subject: str) -> bool:
        return self._row(subject) is not None

    def messages(self, org: str, operation: str) -> Sequence[str]:
        rows = self._sql.execute(
            f"""SELECT subject FROM work
                WHERE org = :org AND operation = :operation AND needs IS NULL AND {_AWAKE}""",
            {"org": org, "operation": operation},
        )
        return sorted(subject for (subject,) in rows)

    def orgs(self, due_by: Instant) -> Sequence[str]:
        rows = self._sql.execute(
            f"""{_ORGS} SELECT org FROM orgs
                WHERE (SELECT due_at FROM work WHERE org = orgs.org AND {_AWAKE}
                       ORDER BY due_at LIMIT 1) <= :by""",
            {"by": due_by},
        )
        return [org for (org,) in rows]

    def due(
        self, org: str, now: Instant, horizon: Instant, *, limit: int, search: Search = _EVERY_JOB
    ) -> Sequence[Job]:
        values = {"org": org, "now": now, "horizon": horizon, "only": search.only, "limit": limit}

        def jobs(ending: str) -> list[Job]:
            narrowed = f"{'' if search.may_read else _NO_READING} {_only(search.only)}"
            statement = f"{_DUE} {narrowed} {ending} {self._skip_locked}"
            return [row.job for row in self._cache_rows(self._sql.execute(statement, values))]

        if search.only not in (None, EVERY_EXPORT):
            return jobs("AND due_at <= :now")
        if scope := search.oldest_in:
            values |= {"house": scope.house, "operation": scope.operation}
            return jobs(f"AND :house IN ('', house) AND :operation IN ('', operation) {_BY_AGE}")
        # One query a rank, so that none passes over the jobs of another that are not yet due.
        # Most ranks have nothing due, and one query rules all those out.
        due_ranks = {rank for (rank,) in self._sql.execute(_DUE_RANKS, values)}
        ranks = [f"AND {_RANK} = {rank:d}" for rank in search.ranks if rank in due_ranks]
        found: list[Job] = []
        if search.by_deadline and self._has_deadlines(org):
            urgent = (job for rank in ranks for job in jobs(f"{rank} {_BY_DEADLINE}"))
            found = sorted(urgent, key=attrgetter("deadline"))
        for rank in ranks:
            if len(found) < limit:
                found += [job for job in jobs(f"{rank} {_BY_AGE}") if job not in found]
        return found[:limit]

    def due_after(self, pressing: Instant, routine: Instant, limit: int) -> Sequence[Job]:
        bounds = {"pressing": pressing, "routine": routine}
        found: list[Job] = []
        for org, rank in self._sql.execute(_RANKS_DUE_AFTER, bounds):
            rows = self._sql.execute(
                f"""{_ROWS} WHERE org = :org AND {_AWAKE} AND {_RANK} = {rank:d}
                    AND due_at > :after ORDER BY due_at LIMIT :limit""",
                {
                    "org": org,
                    "after": routine if rank == Rank.RECHECK else pressing,
                    "limit": limit,
                },
            )
            found += [row.job for row in self._cache_rows(rows)]
            if len(found) >= limit:
                break
        return found

    def leased_after(self, moment: Instant) -> Sequence[tuple[str, str]]:
        statement = "SELECT subject, worker FROM work WHERE leased_until > ?"
        return [(subject, worker) for subject, worker in self._sql.execute(statement, [moment])]

    def is_unchanged(self, job: Job) -> bool:
        row = self._row(job.subject)
        return row is not None and not (row.awaited or row.traceback) and row.job == job

    def alike(self, job: Job, now: Instant, limit: int) -> Sequence[str]:
        statement = f"""{_ROWS}
            WHERE org = ? AND house = ? AND operation = ? AND needs = ? AND batch = ?
              AND coalesce(batch_limit, 0) = ? AND due_at <= ? AND {_AWAKE}
              AND coalesce(leased_until, 0) <= ?
            ORDER BY deadline IS NULL, deadline, due_at, position LIMIT ? {self._skip_locked}"""
        scope = job.scope
        alike = (
            scope.org,
            scope.house,
            scope.operation,
            job.needs,
            job.batch,
            job.batch_limit or 0,
        )
        # A flush is needed only if a row that was found has a buffered change. Making one message
        # after another changes only rows that are no longer wanted.
        rows = self._sql.execute_unflushed(statement, [*alike, now, now, limit])
        if not rows or any(self._rows.get(row[0], row) != row for row in rows):
            rows = self._sql.execute(statement, [*alike, now, now, limit])
        return [row.subject for row in self._cache_rows(rows)]

    def in_any_house(self, job: Job, batch: str, now: Instant, limit: int) -> Sequence[str]:
        rows = self._sql.execute(
            f"""SELECT subject FROM work
                WHERE org = :org AND {_AWAKE} AND {_RANK} = {job.rank:d} AND due_at <= :now
                  AND operation = :operation AND needs = :needs
                  AND substr(batch, 1, {len(batch):d}) = :batch
                  AND coalesce(batch_limit, 0) = :most AND NOT EXISTS ({_PAUSES_OVER_IT})
                ORDER BY deadline IS NULL, deadline, due_at, position LIMIT :limit
                {self._skip_locked}""",
            {"org": job.scope.org, "operation": job.scope.operation, "needs": job.needs}
            | {"batch": batch, "most": job.batch_limit or 0, "now": now, "limit": limit},
        )
        return [subject for (subject,) in rows]

    def next_change(self, now: Instant) -> Instant | None:
        rows = self._sql.execute(
            f"""{_ORGS} SELECT min(moment) FROM (
                    SELECT (SELECT due_at FROM work WHERE org = orgs.org AND {_AWAKE}
                            AND due_at > :now ORDER BY due_at LIMIT 1) AS moment
                    FROM orgs
                    UNION ALL SELECT min(leased_until) FROM work WHERE leased_until > :now
                    UNION ALL SELECT min(probe_at) FROM pauses WHERE probe_at > :now
                ) AS moments""",
            {"now": now},
        )
        moment: Instant | None = scalar(rows)
        return moment

    def has_unpaused(self, urgency: Urgency, only: str | None = None) -> bool:
        probe = "probe IS NULL OR probe <> work.subject" if urgency >= Urgency.FOLLOW_UP else "TRUE"
        rows = self._sql.execute(
            f"""SELECT 1 FROM work
                WHERE {_AWAKE} AND urgency <= :urgency {_only(only)}
                  AND NOT EXISTS ({_PAUSES_OVER_IT} AND ({probe}))
                LIMIT 1""",
            {"urgency": urgency, "only": only},
        )
        return bool(rows)

    def has_any(self, scope: Scope, urgency: Urgency) -> bool:
        rows = self._sql.execute(
            f"""SELECT 1 FROM work
               WHERE {_AWAKE} AND urgency <= :urgency AND :org IN ('', org)
                 AND :house IN ('', house) AND :operation IN ('', operation)
               LIMIT 1""",
            {**asdict(scope), "urgency": urgency},
        )
        return bool(rows)

    def lease(self, subject: str, worker: str, until: Instant) -> None:
        self._update(subject, worker=worker, leased_until=until)

    def renew(self, subjects: Collection[str], worker: str, until: Instant) -> None:
        self.prefetch(subjects)
        for subject in subjects:
            if self.holder(subject) == worker:
                self._update(subject, leased_until=until)

    def holder(self, subject: str) -> str | None:
        row = self._row(subject)
        return row.worker if row else None

    def arrival(self, subject: str) -> Arrival | None:
        row = self._row(subject)
        return msgspec.json.decode(row.arrival, type=Arrival) if row and row.arrival else None

    def put_arrival(self, subject: str, arrival: Arrival) -> None:
        self._update(subject, arrival=msgspec.json.encode(arrival))

    def release(self, subject: str) -> None:
        if row := self._row(subject):
            self._put(_Row._make((*row[: _HANDLING.start], *_UNTOUCHED[_HANDLING])))

    def failures(self, subject: str) -> int:
        row = self._row(subject)
        return row.failures if row else 0

    def set_back(self, subject: str, due_at: Instant, traceback: Ref | None) -> None:
        failed = {"failures": self.failures(subject) + 1, "traceback": traceback}
        self._update(subject, worker=None, leased_until=None, due_at=due_at, **failed)

    def unpark(self, subject: str) -> None:
        self._update(subject, failures=0, traceback=None)

    def is_parked(self, subject: str) -> bool:
        row = self._row(subject)
        return bool(row and row.traceback)

    def parked(self) -> Sequence[Parked]:
        rows = self._sql.execute(
            """SELECT subject, org, house, operation, failures, traceback FROM work
               WHERE traceback IS NOT NULL ORDER BY position"""
        )
        return [Parked(row[0], Scope(*row[1:4]), row[4], row[5]) for row in rows]

    def prefetch(self, subjects: Collection[str]) -> None:
        """Read those subjects' rows at once."""
        if wanted := [each for each in subjects if each not in self._rows]:
            rows = self._sql.execute_for_keys(f"{_ROWS} WHERE subject IN ({{}})", wanted)
            self._rows.update(dict.fromkeys(wanted) | {row[0]: _Row(*row) for row in rows})
            self._sql.count_cached(len(wanted) * ENTRY_BYTES)

    def note_new_stream(self, stream: str) -> None:
        """Note that a new stream has no job, which saves a query."""
        self._rows[stream] = None

    @property
    def _skip_locked(self) -> str:
        """The clause that skips locked rows.

        Waiting for an outsider's lock would stop all writers.
        """
        return self._sql.connection.dialect.skip_locked if self._sql.is_writing else ""

    def _has_deadlines(self, org: str) -> bool:
        if org not in self._with_deadlines:
            statement = (
                f"SELECT 1 FROM work WHERE org = ? AND deadline IS NOT NULL AND {_AWAKE} LIMIT 1"
            )
            self._with_deadlines[org] = bool(self._sql.execute(statement, [org]))
        return self._with_deadlines[org]

    def _row(self, subject: str) -> _Row | None:
        if subject not in self._rows:
            self.prefetch([subject])
        return self._rows[subject]

    def _cache_rows(self, rows: Sequence[Row]) -> list[_Row]:
        known, found = len(self._rows), list(map(_Row._make, rows))
        self._rows.update((row.subject, row) for row in found)
        self._sql.count_cached((len(self._rows) - known) * ENTRY_BYTES)
        return found

    def _put(self, row: _Row) -> None:
        earlier = self._row(row.subject)
        if row.awaited or row.traceback or (earlier and earlier.holdup):
            row = self._with_suspension(row, earlier)
        self._rows[row.subject] = row
        if row.deadline is not None:
            self._with_deadlines[row.org] = True
        self._sql.put(_TABLE, row)

    def _with_suspension(self, row: _Row, earlier: _Row | None) -> _Row:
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

    def _count(self, row: _Row | None, change: int) -> None:
        if row and row.holdup:
            self._holdups.add(change, row.org, row.held_operation, row.holdup)

    def _update(self, subject: str, **changes: Any) -> None:  # noqa: ANN401
        if row := self._row(subject):
            self._put(row._replace(**changes))


def _suspension(row: _Row) -> JobSuspension | None:
    if row.traceback:
        return JobSuspension.PARKED
    if row.awaited and row.needs != Stage.EXPORT:
        return msgspec.json.decode(row.awaited, type=Awaited).suspension
    return None


def _text(awaited: Awaited) -> str:
    # Jobs are woken by this text, so that of an earlier release's sleepers must stay the same.
    return msgspec.json.encode(awaited).decode().replace(',"reading":null}', "}")


def _only(only: str | None) -> str:
    """Return the condition that narrows jobs to one subject, or to those of exports."""
    return "" if only is None else f"AND {'batch' if only == EVERY_EXPORT else 'subject'} = :only"
