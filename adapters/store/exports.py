"""The table that finds exports: by what they are for, and by when they ended."""

from collections.abc import Sequence

from gisrelay.adapters.store.session import ENTRY_BYTES, Session, Table
from gisrelay.adapters.store.sql import scalar
from gisrelay.application.ports.read_models import ExportRow
from gisrelay.domain.export.events import Purpose
from gisrelay.domain.incoming import Feed
from gisrelay.domain.values import Instant

_TABLE = Table("exports", ExportRow._fields, fixed=5)


class SqlExports:
    """The `Exports` port on one connection."""

    def __init__(self, sql: Session) -> None:
        self._sql = sql
        self._latest: dict[tuple[object, ...], str | None] = sql.cache()

    def put(self, row: ExportRow) -> None:
        self._sql.put(_TABLE, row)
        self._latest.clear()

    def latest(self, purpose: Purpose, name: str, org: str | None, *, complete: bool) -> str | None:
        if (asked := (purpose, name, org, complete)) not in self._latest:
            rows = self._sql.execute(
                """SELECT stream FROM exports
                   WHERE purpose = :purpose AND name = :name AND org = coalesce(:org, org)
                     AND complete >= :complete
                   ORDER BY position DESC LIMIT 1""",
                {"purpose": purpose, "name": name, "org": org, "complete": int(complete)},
            )
            self._latest[asked] = scalar(rows)
            self._sql.count_cached(ENTRY_BYTES)
        return self._latest[asked]

    def last_round(self, feed: Feed, org: str, *, complete: bool) -> str | None:
        rows = self._sql.execute(
            f"""SELECT stream FROM exports
                WHERE purpose = '{Purpose.INCOMING}' AND name = ? AND org = ?
                  AND complete >= ? AND complete <= ?
                ORDER BY complete DESC, position DESC LIMIT 1""",
            [feed, org, int(complete), int(complete)],
        )
        stream: str | None = scalar(rows)
        return stream

    def under_way(self, org: str, operation: str) -> Sequence[str]:
        rows = self._sql.execute(
            """SELECT stream FROM exports
               WHERE kept = 1 AND purpose = :host AND ended_at IS NULL
                 AND org = :org AND operation = :operation
               ORDER BY position DESC""",
            {"host": Purpose.HOST, "org": org, "operation": operation},
        )
        return [stream for (stream,) in rows]

    def unended(self, purpose: Purpose, org: str | None = None) -> Sequence[str]:
        rows = self._sql.execute(
            """SELECT stream FROM exports
               WHERE kept = 1 AND purpose = :purpose AND ended_at IS NULL
                 AND org = coalesce(:org, org)
               ORDER BY position""",
            {"purpose": purpose, "org": org},
        )
        return [stream for (stream,) in rows]

    def named(self, purpose: Purpose, prefix: str, org: str) -> Sequence[str]:
        rows = self._sql.execute(
            f"""SELECT stream FROM exports
                WHERE kept = 1 AND purpose = :purpose AND org = :org
                  AND substr(name, 1, {len(prefix):d}) = :prefix
                ORDER BY position""",
            {"purpose": purpose, "org": org, "prefix": prefix},
        )
        return [stream for (stream,) in rows]

    def kept(
        self, purpose: Purpose, ended_before: Instant, limit: int, operation: str | None = None
    ) -> Sequence[str]:
        rows = self._sql.execute(
            """SELECT stream FROM exports
               WHERE kept = 1 AND purpose = :purpose AND ended_at < :moment
                 AND operation = coalesce(:operation, operation)
               ORDER BY ended_at, position LIMIT :limit""",
            {"purpose": purpose, "moment": ended_before, "limit": limit, "operation": operation},
        )
        return [stream for (stream,) in rows]
