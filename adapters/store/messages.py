"""The tables that find messages: by their other GUIDs, and by when they ended."""

from collections.abc import Collection, Sequence

from gisrelay.actors.ports.store import Ending
from gisrelay.adapters.store.sql import Sql, scalar
from gisrelay.domain.values import Instant


class SqlMessages:
    """Those tables within one transaction."""

    def __init__(self, sql: Sql) -> None:
        self._sql = sql

    def put_aliases(self, message: str, guids: Collection[str]) -> None:
        self._sql.executemany(
            "INSERT INTO aliases VALUES (:message, :guid) ON CONFLICT DO NOTHING",
            [{"message": message, "guid": guid} for guid in sorted(guids)],
        )

    def known_as(self, guid: str) -> str | None:
        rows = self._sql.execute("SELECT message FROM aliases WHERE guid = :guid", {"guid": guid})
        message: str | None = scalar(rows)
        return message

    def put_ending(self, message: str, ending: Ending | None) -> None:
        self._sql.execute("DELETE FROM endings WHERE message = :message", {"message": message})
        if ending:
            self._sql.execute(
                "INSERT INTO endings VALUES (:message, :is_import, :at)",
                {"message": message, "is_import": int(ending.is_import), "at": ending.at},
            )

    def ended_before(self, moment: Instant, *, imports: bool, limit: int) -> Sequence[str]:
        rows = self._sql.execute(
            """SELECT message FROM endings WHERE is_import = :imports AND ended_at < :moment
               ORDER BY ended_at, message LIMIT :limit""",
            {"imports": int(imports), "moment": moment, "limit": limit},
        )
        return [message for (message,) in rows]
