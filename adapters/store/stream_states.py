"""The table that keeps the state of each stream that never ends."""

from collections.abc import Callable

from gisrelay.adapters.store.session import Session, Table
from gisrelay.adapters.store.sql import scalar

_TABLE = Table("stream_states", ("stream", "state"), fixed=1)


class SqlStreamStates:
    """The `StreamStates` port on one connection."""

    def __init__(self, sql: Session, is_upgraded: Callable[[], bool]) -> None:
        self._sql = sql
        self._is_upgraded = is_upgraded

    def put(self, stream: str, state: bytes) -> None:
        self._sql.put(_TABLE, (stream, state))

    def get(self, stream: str) -> bytes | None:
        if not self._is_upgraded():  # format 1 has no such table
            return None
        rows = self._sql.execute("SELECT state FROM stream_states WHERE stream = ?", [stream])
        state: bytes | None = scalar(rows)
        return state
