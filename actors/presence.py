"""Heartbeats, by which any process can tell whether a worker is alive."""

from gisrelay.actors.ports.workers import Heartbeat
from gisrelay.actors.turn import Turn
from gisrelay.domain.timing import DAY_SECONDS
from gisrelay.domain.values import Instant

BEAT_EVERY_SECONDS = 20.0

_MISSED_BEATS = 3


def note(turn: Turn, worker: str, place: str, *, running: bool, trouble: str | None = None) -> None:
    """Write a heartbeat, and forget the workers that have stopped or are long gone."""
    for other in turn.tx.workers.all():
        if not other.running or abs(turn.now - other.seen_at) > DAY_SECONDS:
            turn.tx.workers.remove(other.worker)
    turn.tx.workers.put(Heartbeat(worker, place, turn.now, running, trouble))


def is_alive_elsewhere(turn: Turn) -> bool:
    """Whether a worker is alive on another machine."""
    return any(
        is_alive(each, turn.now) and each.place.rpartition(":")[0] != turn.ports.host.name
        for each in turn.tx.workers.all()
    )


def is_alive(heartbeat: Heartbeat, now: Instant) -> bool:
    """A worker that was killed counts as alive until it has missed a few beats."""
    return heartbeat.running and abs(now - heartbeat.seen_at) <= _MISSED_BEATS * BEAT_EVERY_SECONDS
