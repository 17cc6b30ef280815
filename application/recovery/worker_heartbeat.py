"""Heartbeats, by which any process can tell whether a worker is alive and able to write."""

from collections.abc import Callable

from gisrelay.application.ports.worker_tables import Heartbeat
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.errors import StorageError
from gisrelay.domain.timing import DAY_SECONDS
from gisrelay.domain.values import Instant

BEAT_EVERY_SECONDS = 20.0

_MISSED_BEATS = 3
_SUPERVISOR = ""  # stands for the supervisor's own writes, which have no subject


class StorageErrors:
    """Remembers why a worker cannot write to the database or the marks, for its heartbeat.

    An error stands until the very work that met it succeeds. With a full disk, other work may go
    well: exports need no marks, and small writes may fit.
    """

    def __init__(self) -> None:
        self._errors: dict[str, str] = {}

    @property
    def oldest(self) -> str | None:
        """The text of the oldest error that still stands."""
        return next(iter(self._errors.values()), None)

    def add(self, error: StorageError, subject: str = _SUPERVISOR) -> None:
        """Note an error of the subject's actor, or of the supervisor."""
        self._errors[subject] = str(error)

    def clear(self, subject: str = _SUPERVISOR) -> None:
        """Note that the subject's actor, or the supervisor, has succeeded."""
        self._errors.pop(subject, None)

    def keep_only(self, is_failing: Callable[[str], object]) -> None:
        """Forget the errors of the subjects that another worker has since carried on with."""
        self._errors = {
            subject: error
            for subject, error in self._errors.items()
            if subject == _SUPERVISOR or is_failing(subject)
        }


def store(
    uow: UnitOfWork, worker: str, process: str, *, running: bool, error: str | None = None
) -> None:
    """Store a heartbeat, and forget the workers that have stopped or are long gone."""
    for other in uow.tx.workers.all():
        if not other.running or abs(uow.now - other.seen_at) > DAY_SECONDS:
            uow.tx.workers.remove(other.worker)
    uow.tx.workers.put(Heartbeat(worker, process, uow.now, running, error))


def is_alive_elsewhere(uow: UnitOfWork) -> bool:
    """Return whether a worker is alive on another machine."""
    return any(
        is_alive(each, uow.now) and each.place.rpartition(":")[0] != uow.ports.host.name
        for each in uow.tx.workers.all()
    )


def is_alive(heartbeat: Heartbeat, now: Instant) -> bool:
    """Return whether a worker is alive. A killed one counts until it has missed a few beats."""
    return heartbeat.running and abs(now - heartbeat.seen_at) <= _MISSED_BEATS * BEAT_EVERY_SECONDS
