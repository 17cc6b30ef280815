"""The tables of the host's handlers: how far each has come, and its pending outcomes."""

from collections.abc import Collection, Sequence

from gisrelay.adapters.store.session import Session, Table
from gisrelay.adapters.store.sql import scalar
from gisrelay.application.ports.host_tables import PendingOutcome, Progress
from gisrelay.domain.values import Instant

_HANDLERS = Table("handlers", Progress._fields, fixed=1)
_BACKLOG = Table("backlog", (*PendingOutcome._fields, "org"), key_size=2, fixed=3)
_PROGRESS = f"SELECT {', '.join(Progress._fields)} FROM handlers"
_PENDING = f"SELECT {', '.join(PendingOutcome._fields)} FROM backlog"
_ORG_OF_RECORD = "SELECT meaning FROM records JOIN labels ON label = org WHERE record = ?"


class SqlHandlers:
    """The `Handlers` port on one connection."""

    def __init__(self, sql: Session) -> None:
        self._sql = sql

    def all(self) -> Sequence[Progress]:
        return list(map(Progress._make, self._sql.execute(f"{_PROGRESS} ORDER BY name")))

    def progress(self, name: str) -> Progress:
        rows = self._sql.execute(f"{_PROGRESS} WHERE name = ?", [name])
        return next(map(Progress._make, rows), Progress(name))

    def put(self, progress: Progress) -> None:
        self._sql.put(_HANDLERS, progress)

    def put_pending(self, pending: PendingOutcome) -> None:
        # A record has an outcome only once it is committed, so nothing needs flushing.
        owner = self._sql.execute_unflushed(_ORG_OF_RECORD, [pending.record])
        self._sql.put(_BACKLOG, (*pending, scalar(owner)))

    def clear(self, pending: PendingOutcome) -> None:
        self._sql.delete(_BACKLOG, pending.handler, pending.cursor)

    def pending_for(self, records: Collection[str]) -> Sequence[PendingOutcome]:
        self._sql.flush_table(_BACKLOG)
        return sorted(
            map(
                PendingOutcome._make,
                self._sql.execute_for_keys(f"{_PENDING} WHERE record IN ({{}})", records),
            )
        )

    def due(self, name: str, now: Instant, limit: int) -> Sequence[PendingOutcome]:
        statement = f"{_PENDING} WHERE handler = ? AND due_at <= ? ORDER BY due_at, cursor LIMIT ?"
        return list(map(PendingOutcome._make, self._sql.execute(statement, [name, now, limit])))

    def next_due_at(self, name: str) -> Instant | None:
        statement = "SELECT min(due_at) FROM backlog WHERE handler = ? AND due_at IS NOT NULL"
        due_at: Instant | None = scalar(self._sql.execute(statement, [name]))
        return due_at

    def count_parked(self) -> int:
        statement = "SELECT count(*) FROM backlog WHERE traceback IS NOT NULL"
        return int(scalar(self._sql.execute(statement)))

    def parked(self) -> Sequence[PendingOutcome]:
        statement = f"{_PENDING} WHERE traceback IS NOT NULL ORDER BY handler, cursor"
        return list(map(PendingOutcome._make, self._sql.execute(statement)))
