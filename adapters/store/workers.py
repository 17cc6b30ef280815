"""What workers share: their heartbeats, and one rate limit."""

from collections.abc import Sequence

from gisrelay.actors.ports.hosting import Heartbeat
from gisrelay.adapters.store.session import Session, Table
from gisrelay.adapters.store.sql import scalar
from gisrelay.domain.values import Instant

_WORKERS = Table("workers", Heartbeat._fields, fixed=2)
_PACE = Table("pace", ("name", "booked_until"), fixed=1)
_CALLS = "calls"


class SqlWorkers:
    """Those tables within one transaction."""

    def __init__(self, sql: Session) -> None:
        self._sql = sql
        self._pace: dict[str, Instant] = sql.cache()

    def put(self, heartbeat: Heartbeat) -> None:
        self._sql.put(_WORKERS, heartbeat)

    def remove(self, worker: str) -> None:
        self._sql.delete(_WORKERS, worker)

    def all(self) -> Sequence[Heartbeat]:
        rows = self._sql.execute(
            "SELECT worker, place, seen_at, running FROM workers ORDER BY seen_at DESC"
        )
        return [Heartbeat(worker, place, at, bool(running)) for worker, place, at, running in rows]

    def booked_until(self) -> Instant:
        if _CALLS not in self._pace:
            self._pace[_CALLS] = scalar(self._sql.peek("SELECT booked_until FROM pace")) or 0.0
        return self._pace[_CALLS]

    def book(self, until: Instant) -> None:
        self._pace[_CALLS] = until
        self._sql.put(_PACE, (_CALLS, until))
