"""Heartbeats, by which any process can tell whether a worker is alive."""

from gisrelay.application.ports.worker_tables import Heartbeat
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.timing import DAY_SECONDS
from gisrelay.domain.values import Instant

BEAT_EVERY_SECONDS = 20.0

_MISSED_BEATS = 3


def note(
    uow: UnitOfWork, worker: str, place: str, *, running: bool, trouble: str | None = None
) -> None:
    """Write a heartbeat, and forget the workers that have stopped or are long gone."""
    for other in uow.tx.workers.all():
        if not other.running or abs(uow.now - other.seen_at) > DAY_SECONDS:
            uow.tx.workers.remove(other.worker)
    uow.tx.workers.put(Heartbeat(worker, place, uow.now, running, trouble))


def is_alive_elsewhere(uow: UnitOfWork) -> bool:
    """Whether a worker is alive on another machine."""
    return any(
        is_alive(each, uow.now) and each.place.rpartition(":")[0] != uow.ports.host.name
        for each in uow.tx.workers.all()
    )


def is_alive(heartbeat: Heartbeat, now: Instant) -> bool:
    """A worker that was killed counts as alive until it has missed a few beats."""
    return heartbeat.running and abs(now - heartbeat.seen_at) <= _MISSED_BEATS * BEAT_EVERY_SECONDS
