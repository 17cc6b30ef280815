"""What workers share: their heartbeats, their waits, and their last reading of the clock."""

from collections.abc import Sequence
from itertools import starmap

from gisrelay.adapters.store.counters import Counters
from gisrelay.adapters.store.session import Session, Table
from gisrelay.application.ports.worker_tables import ClockReading, Heartbeat, Wait
from gisrelay.domain.values import Instant

_WORKERS = Table("workers", Heartbeat._fields, fixed=2)
_PACE = Table("pace", ("name", "booked_until"), fixed=1)
_CLOCK = Table("clock", ("name", *ClockReading._fields), fixed=1)
_SET_BACK = "clock set back"


class SqlWorkers:
    """The `Workers` port on one connection."""

    def __init__(self, sql: Session) -> None:
        self._sql = sql
        self._pace: dict[str, Instant] = sql.cache()
        self._serials = Counters(sql, "serials", "name", "number")

    def put(self, heartbeat: Heartbeat) -> None:
        self._sql.put(_WORKERS, heartbeat)

    def remove(self, worker: str) -> None:
        self._sql.delete(_WORKERS, worker)

    def all(self) -> Sequence[Heartbeat]:
        # The columns are not named, since a database of format 1 lacks the last.
        rows = self._sql.execute("SELECT * FROM workers ORDER BY seen_at DESC")
        return [each._replace(running=bool(each.running)) for each in starmap(Heartbeat, rows)]

    def booked_until(self, wait: str = Wait.RATE_LIMIT) -> Instant:
        if wait not in self._pace:
            rows = self._sql.execute_unflushed("SELECT name, booked_until FROM pace")
            stored = {row[0]: row[1] for row in rows}
            for each in (*Wait, wait):
                self._pace.setdefault(each, stored.get(each, 0.0))
        return self._pace[wait]

    def book(self, until: Instant, wait: str = Wait.RATE_LIMIT) -> None:
        self._pace[wait] = until
        self._sql.put(_PACE, (str(wait), until))

    def clock_reading(self) -> ClockReading | None:
        rows = self._sql.execute(f"SELECT {', '.join(ClockReading._fields)} FROM clock")
        return next(starmap(ClockReading, rows), None)

    def put_clock_reading(self, reading: ClockReading) -> None:
        self._sql.put(_CLOCK, ("latest", *reading))

    def set_back_position(self) -> int:
        return self._serials.get(_SET_BACK)

    def put_set_back_position(self, position: int) -> None:
        self._serials.add(position - self.set_back_position(), _SET_BACK)
