"""The outbox as a worker reads it. A row that its host has not committed is not visible."""

from collections.abc import Collection, Sequence

from gisrelay.adapters.store.session import Session, Table
from gisrelay.adapters.store.sql import each_org, scalar
from gisrelay.application.ports.host_tables import OutboxRow

_TABLE = Table("outbox", OutboxRow._fields, fixed=5)
_ROWS = f"SELECT {', '.join(OutboxRow._fields)} FROM outbox"


class SqlOutbox:
    """The `Outbox` port on one connection."""

    def __init__(self, sql: Session) -> None:
        self._sql = sql

    def identity(self) -> str:
        return str(scalar(self._sql.execute("SELECT identity FROM format")))

    def waiting_orgs(self) -> Sequence[str]:
        statement = f"{each_org('outbox', 'refusal IS NULL')} SELECT org FROM orgs"
        return [org for (org,) in self._sql.execute(statement) if org]

    def count_waiting(self, org: str | None) -> int:
        statement = "SELECT count(*) FROM outbox WHERE refusal IS NULL AND org = coalesce(?, org)"
        return int(scalar(self._sql.execute(statement, [org])))

    def waiting(self, orgs: Collection[str], limit: int, limit_bytes: int) -> Sequence[OutboxRow]:
        statement = """SELECT length(submission), position FROM outbox
                       WHERE org = ? AND refusal IS NULL ORDER BY position LIMIT ?"""
        share = max(limit // len(orgs), 1)
        queues = (self._sql.execute(statement, [org, share]) for org in orgs)
        # Among rows of equal rank the small go first. Otherwise one organisation's attachments
        # would fill every batch.
        ranked = sorted((rank, *row) for queue in queues for rank, row in enumerate(queue))
        positions = []
        for _, size_bytes, position in ranked:
            positions.append(position)
            if (limit_bytes := limit_bytes - size_bytes) < 0:
                break
        return sorted(
            map(
                OutboxRow._make,
                self._sql.execute_for_keys(f"{_ROWS} WHERE position IN ({{}})", positions),
            )
        )

    def refused(self) -> Sequence[OutboxRow]:
        statement = (
            "SELECT position, org, operation, key, refusal FROM outbox WHERE refusal IS NOT NULL"
        )
        rows = sorted(self._sql.execute(statement))
        return [
            OutboxRow(n, org, operation, key, b"", cause) for n, org, operation, key, cause in rows
        ]

    def count_refused(self) -> int:
        statement = "SELECT count(*) FROM outbox WHERE refusal IS NOT NULL"
        return int(scalar(self._sql.execute(statement)))

    def set_refusal(self, position: int, refusal: str | None) -> None:
        self._sql.execute("UPDATE outbox SET refusal = ? WHERE position = ?", [refusal, position])

    def remove(self, position: int) -> None:
        self._sql.delete(_TABLE, position)
