"""The due-time table."""

from collections.abc import Collection, Sequence
from dataclasses import asdict
from typing import Any

import msgspec

from gisrelay.actors.ports.store import Arrival, Awaited, Job, Parked, Urgency
from gisrelay.adapters.store.sql import Sql, scalar
from gisrelay.domain.organisation import Scope
from gisrelay.domain.values import Instant, Ref, Stage

_AWAKE = "traceback IS NULL AND awaited IS NULL"

_PAUSES_OVER_IT = """
    SELECT 1 FROM pauses
    WHERE pauses.org IN ('', work.org)
      AND pauses.house IN ('', work.house)
      AND pauses.operation IN ('', work.operation)
"""

_DUE = f"""
    SELECT subject, house, operation, due_at, urgency, needs, batch_limit, batch, deadline
    FROM work
    WHERE org = :org AND {_AWAKE} AND due_at <= :now
      AND (leased_until IS NULL OR leased_until <= :now)
      AND (urgency < {Urgency.ROUTINE} OR due_at <= :horizon)
      AND NOT EXISTS ({_PAUSES_OVER_IT}
          AND (probe_at IS NULL OR probe_at > :horizon)
          AND (probe IS NULL OR probe <> work.subject))
"""

_URGENT_FIRST = (
    "AND deadline IS NOT NULL ORDER BY deadline, due_at, position LIMIT :limit",
    "ORDER BY due_at, position LIMIT :limit",
)

# Hops through the index from one organisation to the next, however many jobs each has.
_ORGS = f"""
    WITH RECURSIVE orgs (org) AS (
        SELECT min(org) FROM work WHERE {_AWAKE}
        UNION ALL
        SELECT (SELECT min(org) FROM work WHERE {_AWAKE} AND org > orgs.org)
        FROM orgs WHERE org IS NOT NULL
    )
"""


class SqlWork:
    """The due-time table within one transaction."""

    def __init__(self, sql: Sql) -> None:
        self._sql = sql

    def put(self, job: Job) -> None:
        self._sql.execute(
            """INSERT INTO work
                   (subject, org, house, operation, due_at, urgency, needs, batch_limit, batch,
                    deadline)
               VALUES (:subject, :org, :house, :operation, :due_at, :urgency, :needs, :batch_limit,
                       :batch, :deadline)
               ON CONFLICT (subject) DO UPDATE SET
                   house = :house, operation = :operation, due_at = :due_at,
                   urgency = :urgency, needs = :needs, batch_limit = :batch_limit,
                   batch = :batch, deadline = :deadline, awaited = NULL""",
            _columns(job),
        )

    def sleep(self, subject: str, awaited: Awaited) -> None:
        self._update(subject, "awaited = :awaited, failures = 0", awaited=_text(awaited))

    def wake(self, org: str, awaited: Awaited) -> None:
        self._sql.execute(
            "UPDATE work SET awaited = NULL WHERE org = :org AND awaited = :awaited",
            {"org": org, "awaited": _text(awaited)},
        )

    def awaited(self, subject: str) -> Awaited | None:
        stored = self._column(subject, "awaited")
        return msgspec.json.decode(stored, type=Awaited) if stored else None

    def sleepers(self, org: str | None) -> Sequence[tuple[str, str, int]]:
        rows = self._sql.execute(
            """SELECT work.org, records.operation, count(*)
               FROM work JOIN records ON record = subject
               WHERE awaited IS NOT NULL AND work.org = coalesce(:org, work.org)
               GROUP BY work.org, records.operation""",
            {"org": org},
        )
        return list(rows)

    def operations(self) -> Sequence[str]:
        return [name for (name,) in self._sql.execute("SELECT DISTINCT operation FROM work")]

    def remove(self, subject: str) -> None:
        self._sql.execute("DELETE FROM work WHERE subject = :subject", {"subject": subject})

    def exists(self, subject: str) -> bool:
        return self._column(subject, "org") is not None

    def orgs(self) -> Sequence[str]:
        rows = self._sql.execute(f"{_ORGS} SELECT org FROM orgs WHERE org IS NOT NULL")
        return [org for (org,) in rows]

    def next_due(
        self, org: str, now: Instant, horizon: Instant, *, but: Collection[str], only: str | None
    ) -> Job | None:
        values = {"org": org, "now": now, "horizon": horizon, "only": only, "limit": len(but) + 1}
        for ending in _URGENT_FIRST if only is None else ["AND subject = :only"]:
            rows = self._sql.execute(f"{_DUE} {ending}", values)
            for subject, house, operation, due_at, urgency, needs, *rest in rows:
                if subject not in but:
                    scope = Scope(org, house, operation)
                    return Job(
                        subject, scope, due_at, Urgency(urgency), needs and Stage(needs), *rest
                    )
        return None

    def alike(self, job: Job, now: Instant, limit: int) -> Sequence[str]:
        rows = self._sql.execute(
            f"""SELECT subject FROM work
               WHERE org = :org AND house = :house AND needs = :needs AND batch = :batch
                 AND due_at <= :now AND operation = :operation AND {_AWAKE}
                 AND coalesce(batch_limit, 0) = coalesce(:batch_limit, 0)
               ORDER BY deadline IS NULL, deadline, due_at, position LIMIT :limit""",
            {**_columns(job), "now": now, "limit": limit},
        )
        return [subject for (subject,) in rows]

    def next_change(self, now: Instant) -> Instant | None:
        rows = self._sql.execute(
            f"""{_ORGS} SELECT min(moment) FROM (
                    SELECT (SELECT min(due_at) FROM work
                            WHERE org = orgs.org AND {_AWAKE} AND due_at > :now) AS moment
                    FROM orgs
                    UNION ALL SELECT min(leased_until) FROM work WHERE leased_until > :now
                    UNION ALL SELECT min(probe_at) FROM pauses WHERE probe_at > :now
                ) AS moments""",
            {"now": now},
        )
        moment: Instant | None = scalar(rows)
        return moment

    def has_unpaused(self, urgency: Urgency, only: str | None = None) -> bool:
        rows = self._sql.execute(
            f"""SELECT 1 FROM work
                WHERE {_AWAKE} AND urgency <= :urgency {"AND subject = :only" if only else ""}
                  AND NOT EXISTS ({_PAUSES_OVER_IT}
                      AND (probe IS NULL OR probe <> work.subject OR :urgency < :probing))
                LIMIT 1""",
            {"urgency": urgency, "probing": Urgency.FOLLOW_UP, "only": only},
        )
        return rows.fetchone() is not None

    def has_any(self, scope: Scope, urgency: Urgency) -> bool:
        rows = self._sql.execute(
            f"""SELECT 1 FROM work
               WHERE {_AWAKE} AND urgency <= :urgency AND :org IN ('', org)
                 AND :house IN ('', house) AND :operation IN ('', operation)
               LIMIT 1""",
            {**asdict(scope), "urgency": urgency},
        )
        return rows.fetchone() is not None

    def lease(self, subject: str, worker: str, until: Instant) -> None:
        self._update(subject, "worker = :worker, leased_until = :until", worker=worker, until=until)

    def renew(self, subjects: Collection[str], worker: str, until: Instant) -> None:
        self._sql.executemany(
            "UPDATE work SET leased_until = :until WHERE subject = :subject AND worker = :worker",
            [{"subject": subject, "worker": worker, "until": until} for subject in subjects],
        )

    def holder(self, subject: str) -> str | None:
        worker: str | None = self._column(subject, "worker")
        return worker

    def arrival(self, subject: str) -> Arrival | None:
        stored = self._column(subject, "arrival")
        return msgspec.json.decode(stored, type=Arrival) if stored else None

    def put_arrival(self, subject: str, arrival: Arrival) -> None:
        self._update(subject, "arrival = :arrival", arrival=msgspec.json.encode(arrival))

    def release(self, subject: str) -> None:
        self._update(
            subject,
            "worker = NULL, leased_until = NULL, arrival = NULL, failures = 0, traceback = NULL",
        )

    def failures(self, subject: str) -> int:
        return int(self._column(subject, "failures") or 0)

    def set_back(self, subject: str, due_at: Instant, traceback: Ref | None) -> None:
        self._update(
            subject,
            """worker = NULL, leased_until = NULL, failures = failures + 1,
               due_at = :due_at, traceback = :traceback""",
            due_at=due_at,
            traceback=traceback,
        )

    def unpark(self, subject: str) -> None:
        self._update(subject, "failures = 0, traceback = NULL")

    def parked(self) -> Sequence[Parked]:
        rows = self._sql.execute(
            """SELECT subject, org, house, operation, failures, traceback FROM work
               WHERE traceback IS NOT NULL ORDER BY position"""
        )
        return [Parked(row[0], Scope(*row[1:4]), row[4], row[5]) for row in rows]

    def _column(self, subject: str, name: str) -> Any:  # noqa: ANN401 - whatever it holds
        statement = f"SELECT {name} FROM work WHERE subject = :subject"
        return scalar(self._sql.execute(statement, {"subject": subject}))

    def _update(self, subject: str, assignments: str, **values: object) -> None:
        statement = f"UPDATE work SET {assignments} WHERE subject = :subject"
        self._sql.execute(statement, {"subject": subject, **values})


def _columns(job: Job) -> dict[str, object]:
    return {
        "subject": job.subject,
        "org": job.scope.org,
        "house": job.scope.house,
        "operation": job.scope.operation,
        "due_at": job.due_at,
        "urgency": job.urgency,
        "needs": job.needs,
        "batch_limit": job.batch_limit,
        "batch": job.batch,
        "deadline": job.deadline,
    }


def _text(awaited: Awaited) -> str:
    return msgspec.json.encode(awaited).decode()
