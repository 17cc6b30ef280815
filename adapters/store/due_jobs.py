"""Searches the job table, `work`, for the jobs that may run."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import cache
from itertools import zip_longest
from operator import attrgetter

from gisrelay.adapters.store.session import Session
from gisrelay.adapters.store.sql import each_org, scalar
from gisrelay.adapters.store.work import AWAKE, RANK, ROWS, JobRow, SqlWork
from gisrelay.application.ports.work import EVERY_EXPORT, Job, Rank, Search, Urgency
from gisrelay.domain.organisation import Scope
from gisrelay.domain.values import Instant, Stage

_FREE = f"{AWAKE} AND (leased_until IS NULL OR leased_until <= :now)"
_PAUSES_OVER_IT = """
    SELECT 1 FROM pauses
    WHERE pauses.org IN ('', work.org)
      AND pauses.house IN ('', work.house)
      AND pauses.operation IN ('', work.operation)
"""
_ORGS = each_org("work", AWAKE)
_DUE = f"""
    WHERE org = :org AND {_FREE}
      AND (urgency < {Urgency.ROUTINE} OR due_at <= :horizon)
      AND NOT EXISTS ({_PAUSES_OVER_IT}
          AND (probe_at IS NULL OR probe_at > :horizon)
          AND (probe IS NULL OR probe <> work.subject))
"""
_NO_READING = f"AND coalesce(needs, '') NOT IN ('{Stage.READ}', '{Stage.CHECK}', '{Stage.COMPARE}')"
# Of one age, 'link' goes before 'read': payments that came together are then read together.
_BY_AGE = "AND due_at <= :now ORDER BY due_at, needs, position LIMIT :limit"
# A unary plus keeps SQLite from reading every due job through another index and sorting them.
_BY_DEADLINE = """AND +due_at <= :now AND deadline IS NOT NULL
                  ORDER BY deadline, due_at, needs, position LIMIT :limit"""
_OLDEST_IN = """AND :house IN ('', house) AND :operation IN ('', operation)
                AND due_at <= :now ORDER BY due_at, position LIMIT :limit"""
_DUE_RANKS = " UNION ALL ".join(
    f"""SELECT {rank:d} WHERE (
            SELECT due_at FROM work WHERE org = :org AND {AWAKE} AND {RANK} = {rank:d}
            ORDER BY due_at LIMIT 1
        ) <= :now"""
    for rank in Rank
)
_RANKS_DUE_AFTER = _ORGS + " UNION ALL ".join(
    f"""SELECT org, {rank:d} FROM orgs WHERE (
            SELECT due_at FROM work WHERE org = orgs.org AND {AWAKE} AND {RANK} = {rank:d}
            ORDER BY due_at DESC LIMIT 1
        ) > {":routine" if rank is Rank.RECHECK else ":pressing"}"""
    for rank in Rank
)
_ORGS_PER_QUERY = 16
_ASKED = [f"org{number}" for number in range(_ORGS_PER_QUERY)]
_FIRST_BY_RANK = ", ".join(
    f"(SELECT subject FROM work {_DUE} AND {RANK} = {rank:d} {_BY_AGE})" for rank in Rank
)
_FIRST_OF_EACH = f"""
    WITH asked (name) AS (VALUES {", ".join(f"(:{each})" for each in _ASKED)})
    SELECT coalesce({_FIRST_BY_RANK.replace(":org", "asked.name").replace(":limit", "1")})
    FROM asked WHERE name IS NOT NULL
"""
_WITH_NEIGHBOURS = f"""
    SELECT {", ".join(JobRow._fields)}, (
        SELECT 1 FROM work AS other
        WHERE other.org = work.org AND other.house = work.house AND other.needs = work.needs
          AND other.batch = work.batch AND other.awaited IS NULL AND other.position <> work.position
        LIMIT 1
    ) FROM work WHERE subject IN ({{}})
"""
_ALIKE = f"""org = :org AND operation = :operation AND needs = :needs
             AND coalesce(batch_limit, 0) = :most AND {_FREE}"""
_URGENT_FIRST = """AND +due_at <= :now
                   ORDER BY deadline IS NULL, deadline, due_at, position LIMIT :limit"""
_EVERY_JOB = Search()


class SqlDueJobs:
    """The `DueJobs` port on one connection. The rows that it finds go into the cache of `work`."""

    def __init__(self, sql: Session, work: SqlWork) -> None:
        self._sql = sql
        self._work = work

    def orgs(self, due_by: Instant) -> Sequence[str]:
        rows = self._sql.execute(
            f"""{_ORGS} SELECT org FROM orgs
                WHERE (SELECT due_at FROM work WHERE org = orgs.org AND {AWAKE}
                       ORDER BY due_at LIMIT 1) <= :by""",
            {"by": due_by},
        )
        return [org for (org,) in rows]

    def due(
        self, org: str, now: Instant, horizon: Instant, *, limit: int, search: Search = _EVERY_JOB
    ) -> Sequence[Job]:
        values = {"org": org, "now": now, "horizon": horizon, "only": search.only, "limit": limit}
        narrowed = f"{'' if search.may_read else _NO_READING} {_only(search.only)}"

        def jobs(ending: str, ranks: Sequence[Rank] | None = None) -> list[Job]:
            ending = f"{narrowed} {ending} {self._skip_locked}"
            statement = _rank_by_rank(ending, *ranks) if ranks else f"{ROWS} {_DUE} {ending}"
            rows = self._sql.execute(statement, values, org)
            return [row.job for row in self._work.cache_rows(rows)]

        if search.only not in (None, EVERY_EXPORT):
            return jobs("AND due_at <= :now")
        if scope := search.oldest_in:
            values |= {"house": scope.house, "operation": scope.operation}
            return jobs(_OLDEST_IN)
        ranks, found = search.ranks, []
        if search.by_deadline and self._work.has_deadlines(org):
            # By deadline, a rank with nothing due would be read through.
            due_ranks = {rank for (rank,) in self._sql.execute(_DUE_RANKS, values, org)}
            ranks = [rank for rank in ranks if rank in due_ranks]
            urgent = (job for rank in ranks for job in jobs(_BY_DEADLINE, [rank]))
            found = sorted(urgent, key=attrgetter("deadline"))
        if ranks and len(found) < limit:
            found += [job for job in jobs(_BY_AGE, ranks) if job not in found]
        return found[:limit]

    def first_of_each(self, orgs: Sequence[str], now: Instant, horizon: Instant) -> Sequence[Job]:
        by_age = [org for org in orgs if not self._work.has_deadlines(org)]
        subjects: list[str] = []
        for start in range(0, len(by_age), _ORGS_PER_QUERY):
            asked = dict(zip_longest(_ASKED, by_age[start : start + _ORGS_PER_QUERY]))
            firsts = self._sql.execute(_FIRST_OF_EACH, {**asked, "now": now, "horizon": horizon})
            subjects += (subject for (subject,) in firsts if subject)
        found = self._sql.execute_for_keys(f"{_WITH_NEIGHBOURS} {self._skip_locked}", subjects)
        rows = self._work.cache_rows([each[:-1] for each in found])
        self._work.note_alone(row for row, each in zip(rows, found, strict=True) if not each[-1])
        return [row.job for row in rows]

    def due_after(self, pressing: Instant, routine: Instant, limit: int) -> Sequence[Job]:
        bounds = {"pressing": pressing, "routine": routine}
        found: list[Job] = []
        for org, rank in self._sql.execute(_RANKS_DUE_AFTER, bounds):
            rows = self._sql.execute(
                f"""{ROWS} WHERE org = :org AND {AWAKE} AND {RANK} = {rank:d}
                    AND due_at > :after ORDER BY due_at LIMIT :limit""",
                {
                    "org": org,
                    "after": routine if rank == Rank.RECHECK else pressing,
                    "limit": limit,
                },
            )
            found += [row.job for row in self._work.cache_rows(rows)]
            if len(found) >= limit:
                break
        return found

    def is_unchanged(self, job: Job) -> bool:
        row = self._work.row(job.subject)
        return row is not None and not (row.awaited or row.traceback) and row.job == job

    def alike(self, job: Job, now: Instant, limit: int) -> Sequence[str]:
        if self._work.is_alone(job):
            return [job.subject]
        statement = f"""{ROWS} WHERE {_ALIKE} AND house = :house AND batch = :batch
                        {_URGENT_FIRST} {self._skip_locked}"""
        values = _like(job, now, limit) | {"house": job.scope.house, "batch": job.batch}
        # A flush is needed only if a row that was found has a buffered change. Making one message
        # after another changes only rows that are no longer wanted.
        rows = self._sql.execute_unflushed(statement, values)
        if not rows or any(map(self._work.has_changed, rows)):
            rows = self._sql.execute(statement, values, job.scope.org)
        return [row.subject for row in self._work.cache_rows(rows)]

    def in_any_house(self, job: Job, batch: str, now: Instant, limit: int) -> Sequence[str]:
        found: list[str] = []
        # Each of these follows an index, and stops at the limit. One query would sort a backlog.
        for ending in (_BY_DEADLINE, f"AND deadline IS NULL {_BY_AGE}"):
            rows = self._sql.execute(
                f"""SELECT subject FROM work
                    WHERE {_ALIKE} AND {RANK} = {job.rank:d} AND NOT EXISTS ({_PAUSES_OVER_IT})
                      AND substr(batch, 1, {len(batch):d}) = :batch {ending} {self._skip_locked}""",
                _like(job, now, limit - len(found)) | {"batch": batch},
                job.scope.org,
            )
            found += [subject for (subject,) in rows]
            if len(found) == limit:
                break
        return found

    def next_change(self, now: Instant) -> Instant | None:
        rows = self._sql.execute(
            f"""{_ORGS} SELECT min(moment) FROM (
                    SELECT (SELECT due_at FROM work WHERE org = orgs.org AND {AWAKE}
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
                WHERE {AWAKE} AND urgency <= :urgency {_only(only)}
                  AND NOT EXISTS ({_PAUSES_OVER_IT} AND ({probe}))
                LIMIT 1""",
            {"urgency": urgency, "only": only},
        )
        return bool(rows)

    def has_any(self, scope: Scope, urgency: Urgency) -> bool:
        rows = self._sql.execute(
            f"""SELECT 1 FROM work
               WHERE {AWAKE} AND urgency <= :urgency AND :org IN ('', org)
                 AND :house IN ('', house) AND :operation IN ('', operation)
               LIMIT 1""",
            {**asdict(scope), "urgency": urgency},
        )
        return bool(rows)

    @property
    def _skip_locked(self) -> str:
        """The clause that skips locked rows.

        Waiting for an outsider's lock would stop all writers.
        """
        return self._sql.connection.dialect.skip_locked if self._sql.is_writing else ""


@cache
def _rank_by_rank(ending: str, *ranks: Rank) -> str:
    """Return a statement that searches each rank in turn, until it has enough due jobs.

    One search of them all would pass over the jobs of an earlier rank that are not yet due.
    """
    searches = " UNION ALL ".join(
        f"SELECT * FROM (SELECT * FROM work {_DUE} AND {RANK} = {rank:d} {ending}) AS due"
        for rank in ranks
    )
    return f"SELECT {', '.join(JobRow._fields)} FROM ({searches}) AS due LIMIT :limit"


def _like(job: Job, now: Instant, limit: int) -> dict[str, object]:
    """Return the values for `_ALIKE` and `_URGENT_FIRST`."""
    kind = {"operation": job.scope.operation, "needs": job.needs, "most": job.batch_limit or 0}
    return {"org": job.scope.org, **kind, "now": now, "limit": limit}


def _only(only: str | None) -> str:
    """Return the condition that narrows jobs to one subject, or to those of exports."""
    return "" if only is None else f"AND {'batch' if only == EVERY_EXPORT else 'subject'} = :only"
