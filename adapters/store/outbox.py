"""The outbox, as a worker sees it. A row that its host has not committed is simply not there."""

from collections.abc import Sequence

from gisrelay.actors.ports.hosting import Posted
from gisrelay.adapters.store.session import Session, Table
from gisrelay.adapters.store.sql import scalar

_TABLE = Table("outbox", Posted._fields, fixed=5)
_ROWS = f"SELECT {', '.join(Posted._fields)} FROM outbox"


class SqlOutbox:
    """That table within one transaction."""

    def __init__(self, sql: Session) -> None:
        self._sql = sql

    def identity(self) -> str:
        return str(scalar(self._sql.execute("SELECT identity FROM format")))

    def has_waiting(self) -> bool:
        return bool(self._sql.execute("SELECT 1 FROM outbox WHERE refusal IS NULL LIMIT 1"))

    def count_waiting(self, org: str | None) -> int:
        statement = "SELECT count(*) FROM outbox WHERE refusal IS NULL AND org = coalesce(?, org)"
        return int(scalar(self._sql.execute(statement, [org])))

    def waiting(self, limit: int, limit_bytes: int) -> Sequence[Posted]:
        sizes = self._sql.execute(
            """SELECT position, length(submission) FROM outbox WHERE refusal IS NULL
               ORDER BY position LIMIT ?""",
            [limit],
        )
        positions = []
        for position, size_bytes in sizes:
            positions.append(position)
            if (limit_bytes := limit_bytes - size_bytes) < 0:
                break
        return sorted(
            map(Posted._make, self._sql.peek_at(f"{_ROWS} WHERE position IN ({{}})", positions))
        )

    def refused(self) -> Sequence[Posted]:
        statement = (
            "SELECT position, org, operation, key, refusal FROM outbox WHERE refusal IS NOT NULL"
        )
        rows = sorted(self._sql.execute(statement))
        return [
            Posted(n, org, operation, key, b"", cause) for n, org, operation, key, cause in rows
        ]

    def set_refusal(self, position: int, refusal: str | None) -> None:
        self._sql.execute("UPDATE outbox SET refusal = ? WHERE position = ?", [refusal, position])

    def remove(self, position: int) -> None:
        self._sql.delete(_TABLE, position)
