"""Keeps delivery right when somebody sets the clock.

The log's times come from a clock that can be stepped. A step forward makes a grace period look
over too soon, so after any step no snapshot or read-back is ordered until one has really passed.
A step back leaves due times far ahead, which `due_times` pulls in. It also makes earlier exports
look newer than what follows them, so its place in the log is kept, and they are not relied on.

A step shows as a change in the clock's distance from the machine's monotonic clock. The last
reading of both is stored, so that a worker also sees a step that was made while none was running.
"""

import logging
from functools import partial

from gisrelay.application.ports.worker_tables import ClockReading, Wait
from gisrelay.application.recovery.worker_heartbeat import BEAT_EVERY_SECONDS
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.values import Instant

logger = logging.getLogger("gisrelay")

TOLERANCE_SECONDS = 2.0
"""Clocks drift, and a server's is read over the network. A smaller change is not a step."""

_STORE_EVERY_SECONDS = BEAT_EVERY_SECONDS / 2
_FRESH_SECONDS = 2 * BEAT_EVERY_SECONDS  # a running worker's stored reading is never older


class ClockWatch:
    """Notices steps of the clock for one worker."""

    def __init__(self) -> None:
        self._last: ClockReading | None = None

    def has_stepped(self, uow: UnitOfWork) -> bool:
        """Return whether the clock has been set since this worker last stored its reading."""
        return self._last is not None and _differ(self._last, _read(uow))

    def note(self, uow: UnitOfWork) -> None:
        """Compare the clock with the last reading, and make all workers wait if it has stepped."""
        present, last = _read(uow), self._last or uow.tx.workers.clock_reading()
        if last and _differ(last, present):
            self._after_step(uow, last, present)
        elif self._last and present.monotonic - self._last.monotonic < _STORE_EVERY_SECONDS:
            return
        uow.tx.workers.put_clock_reading(present)
        uow.after_commit.append(partial(setattr, self, "_last", present))

    def _after_step(self, uow: UnitOfWork, last: ClockReading, present: ClockReading) -> None:
        """Begin a grace period, and move the other shared waits along with the clock."""
        workers, wait = uow.tx.workers, uow.ports.timing.grace
        passed = _least_elapsed(last, present) if last.host == present.host else 0
        if present.shown < last.shown + passed - TOLERANCE_SECONDS:
            workers.put_set_back_position(uow.tx.log.recorder().max_notification_id() or 0)
        if self._last:
            step = _offset(present) - _offset(last)
            uow.after_commit.append(partial(logger.warning, "the clock moved by %+.0f s", step))
        elif last.host == present.host:
            wait -= max(passed - _FRESH_SECONDS, 0)
        elif -TOLERANCE_SECONDS <= present.shown - last.shown <= _FRESH_SECONDS:
            return  # another machine was watching the clock until now
        workers.book(present.shown + wait, Wait.GRACE)
        if (stored := workers.clock_reading()) and not _differ(stored, present):
            return  # another worker has carried the shared waits over this step
        for kind in (Wait.RATE_LIMIT, Wait.RETRY_AFTER):
            if (left := workers.booked_until(kind) - last.shown) > 0:
                workers.book(present.shown + left - passed, kind)


def await_grace(uow: UnitOfWork) -> None:
    """Hold back every snapshot and read-back until a grace period has really passed."""
    present = _read(uow)
    uow.tx.workers.book(present.shown + uow.ports.timing.grace, Wait.GRACE)
    uow.tx.workers.put_clock_reading(present)


def predates_set_back(uow: UnitOfWork, stream: str) -> bool:
    """Return whether an export or message was begun before the clock was last set back.

    Its times then do not tell whether it came before or after anything else.
    """
    position = uow.tx.workers.set_back_position()
    return position > 0 and uow.tx.log.first_position(stream) <= position


def is_since(uow: UnitOfWork, export: str, at: Instant, moment: Instant) -> bool:
    """Return whether what the export did `at` that time came no earlier than a past `moment`."""
    # A moment that seems still to come is from before the clock was set back.
    is_later = at >= moment or moment > uow.now + TOLERANCE_SECONDS
    return is_later and not predates_set_back(uow, export)


def unwatched_step(uow: UnitOfWork, export_began_at: Instant) -> float:
    """Return the seconds by which a step that no worker has seen makes an export look too new.

    It is 0 unless the export began within a real grace period of the last worker's stop.
    """
    present, last = _read(uow), uow.tx.workers.clock_reading()
    if last is None or last.host != present.host or not _differ(last, present):
        return 0
    passed = _least_elapsed(last, present)
    if passed - (uow.now - export_began_at) > uow.ports.timing.grace + _FRESH_SECONDS:
        return 0
    return max(present.shown - last.shown - passed, 0)


def _read(uow: UnitOfWork) -> ClockReading:
    host = uow.ports.host
    return ClockReading(host.name, uow.ports.clock.now(), host.monotonic())


def _offset(reading: ClockReading) -> float:
    return reading.shown - reading.monotonic


def _differ(one: ClockReading, other: ClockReading) -> bool:
    """Return whether the clock was stepped between two readings.

    The hosts' names are not compared, since containers on one machine share its clocks.
    """
    return abs(_offset(one) - _offset(other)) > TOLERANCE_SECONDS


def _least_elapsed(last: ClockReading, present: ClockReading) -> float:
    """Return how long has surely passed on one machine, which may have been restarted."""
    has_restarted = present.monotonic < last.monotonic
    return present.monotonic - (0 if has_restarted else last.monotonic)
