"""The feed of incoming work."""

from collections.abc import Collection, Sequence

from gisrelay.adapters.store.session import Session, Table
from gisrelay.adapters.store.sql import scalar
from gisrelay.application.ports.read_models import IncomingRow
from gisrelay.domain.incoming import Feed
from gisrelay.domain.values import Instant

_COLUMNS = ", ".join(IncomingRow._fields)
_TABLE = Table("incoming", [*IncomingRow._fields, "position"], fixed=7)


class SqlIncoming:
    """The `IncomingWork` port on one connection."""

    def __init__(self, sql: Session) -> None:
        self._sql = sql

    def put(self, row: IncomingRow) -> None:
        position = self._sql.execute("SELECT position FROM incoming WHERE stream = ?", [row.stream])
        # Counted here, and not by the database, so that a rebuild gives the same cursors.
        following = "SELECT position + 1 FROM incoming ORDER BY position DESC LIMIT 1"
        self._sql.put(_TABLE, (*row, scalar(position or self._sql.execute(following)) or 1))

    def has(self, org: str, feed: Feed, fingerprint: str) -> bool:
        statement = "SELECT 1 FROM incoming WHERE fingerprint = ? AND org = ? AND feed = ?"
        return bool(self._sql.execute(statement, [fingerprint, org, feed]))

    def has_erased(self, org: str, feed: Feed, fingerprints: Collection[str]) -> bool:
        statement = """SELECT 1 FROM incoming
                       WHERE org = ? AND feed = ? AND page IS NULL AND fingerprint IN ({})"""
        self._sql.flush_table(_TABLE)
        return bool(self._sql.execute_for_keys(statement, list(fingerprints), org, feed))

    def after(self, cursor: int, limit: int) -> Sequence[tuple[int, IncomingRow]]:
        rows = self._sql.execute(
            f"""SELECT position, {_COLUMNS} FROM incoming
                WHERE position > :cursor AND page IS NOT NULL ORDER BY position LIMIT :limit""",
            {"cursor": cursor, "limit": limit},
        )
        return [(position, IncomingRow(*row)) for position, *row in rows]

    def due_of(self, org: str, gis_id: str | None) -> Instant | None:
        if gis_id is None:
            return None
        rows = self._sql.execute(
            "SELECT due FROM incoming WHERE gis_id = :gis_id AND org = :org AND due IS NOT NULL",
            {"org": org, "gis_id": gis_id},
        )
        due: Instant | None = scalar(rows)
        return due

    def due_between(self, start: Instant, end: Instant) -> Sequence[tuple[int, IncomingRow]]:
        rows = self._sql.execute(
            f"""SELECT position, {_COLUMNS} FROM incoming
                WHERE due >= :start AND due <= :end ORDER BY due, position""",
            {"start": start, "end": end},
        )
        return [(position, IncomingRow(*row)) for position, *row in rows]
