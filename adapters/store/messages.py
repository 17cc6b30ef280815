"""The tables that find messages: by their other GUIDs, and by when they ended."""

from collections.abc import Collection, Sequence

from gisrelay.adapters.store.session import Session, Table
from gisrelay.adapters.store.sql import scalar
from gisrelay.application.ports.read_models import MessageEnding
from gisrelay.domain.values import Instant

_ALIASES = Table("aliases", ("message", "guid"), key_size=2, fixed=2)
_ENDINGS = Table("endings", ("message", "is_import", "ended_at"), fixed=1)


class SqlMessages:
    """The `Messages` port on one connection."""

    def __init__(self, sql: Session) -> None:
        self._sql = sql

    def put_aliases(self, message: str, guids: Collection[str]) -> None:
        for guid in sorted(guids):
            self._sql.put(_ALIASES, (message, guid))

    def known_as(self, guid: str) -> str | None:
        rows = self._sql.execute("SELECT message FROM aliases WHERE guid = :guid", {"guid": guid})
        message: str | None = scalar(rows)
        return message

    def put_ending(self, message: str, ending: MessageEnding | None) -> None:
        if ending:
            self._sql.put(_ENDINGS, (message, *ending))
        else:
            self._sql.delete(_ENDINGS, message)

    def ended_before(self, moment: Instant, *, imports: bool, limit: int) -> Sequence[str]:
        rows = self._sql.execute(
            """SELECT message FROM endings WHERE is_import = :imports AND ended_at < :moment
               ORDER BY ended_at, message LIMIT :limit""",
            {"imports": int(imports), "moment": moment, "limit": limit},
        )
        return [message for (message,) in rows]
