"""The table of pauses in force."""

from collections.abc import Sequence
from dataclasses import asdict

import msgspec

from gisrelay.actors.ports.store import Pause
from gisrelay.adapters.store.sql import Sql, scalar
from gisrelay.domain.organisation import Cause, Paused, Scope


class SqlPauses:
    """The pauses within one transaction."""

    def __init__(self, sql: Sql) -> None:
        self._sql = sql

    def all(self) -> Sequence[Pause]:
        rows = self._sql.execute(
            """SELECT paused, since, probe_at, probes, probe FROM pauses
               ORDER BY org, house, operation, cause"""
        )
        return [Pause(msgspec.json.decode(paused, type=Paused), *rest) for paused, *rest in rows]

    def put(self, pause: Pause) -> None:
        self._sql.execute(
            """INSERT INTO pauses VALUES
                   (:org, :house, :operation, :cause, :paused, :since, :probe_at, :probes, :probe)
               ON CONFLICT (org, house, operation, cause) DO UPDATE SET
                   probe_at = :probe_at, probes = :probes, probe = :probe""",
            {
                **asdict(pause),
                **asdict(pause.paused.scope),
                "cause": pause.paused.cause,
                "paused": msgspec.json.encode(pause.paused),
            },
        )

    def remove(self, scope: Scope, cause: Cause) -> None:
        self._sql.execute(
            """DELETE FROM pauses
               WHERE org = :org AND house = :house AND operation = :operation AND cause = :cause""",
            {**asdict(scope), "cause": cause},
        )

    def stream(self, org: str) -> str | None:
        rows = self._sql.execute("SELECT stream FROM organisations WHERE org = :org", {"org": org})
        stream: str | None = scalar(rows)
        return stream

    def put_stream(self, org: str, stream: str) -> None:
        self._sql.execute(
            "INSERT INTO organisations VALUES (:org, :stream)", {"org": org, "stream": stream}
        )
