"""What workers share: their heartbeats, their waits, and their last reading of the clock."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple, Protocol

from gisrelay.domain.values import Instant


class Heartbeat(NamedTuple):
    """When a worker was last seen. `place` is its machine and process.

    `trouble` says why the worker cannot write to the database or the send journal, if it cannot.
    """

    worker: str
    place: str
    seen_at: Instant
    running: bool
    trouble: str | None = None


class Wait(StrEnum):
    """A wait that all workers keep to. The values are stored."""

    RATE_LIMIT = "calls"  # until the calls already begun fit the rate limit
    RETRY_AFTER = "retry-after"  # the wait that GIS asked for
    GRACE = "grace"  # before any snapshot or read-back, while stored times cannot be trusted


class ClockReading(NamedTuple):
    """What the clock showed when the monotonic clock of the machine `host` showed `monotonic`."""

    host: str
    shown: Instant
    monotonic: float


class Workers(Protocol):
    """The tables that workers share. They are not derived from the log."""

    def put(self, heartbeat: Heartbeat) -> None: ...

    def remove(self, worker: str) -> None: ...

    def all(self) -> Sequence[Heartbeat]:
        """Return the heartbeats, the latest first."""

    def booked_until(self, wait: str = Wait.RATE_LIMIT) -> Instant:
        """Return when a `Wait`, or the wait for a scheduled round, ends. 0 if there was none."""

    def book(self, until: Instant, wait: str = Wait.RATE_LIMIT) -> None:
        """Set the time at which the wait ends."""

    def clock_reading(self) -> ClockReading | None:
        """Return the latest reading that any worker stored, by which a step of the clock shows."""

    def put_clock_reading(self, reading: ClockReading) -> None: ...

    def set_back_position(self) -> int:
        """Return where the log ended when the clock was last seen to be set back, or 0."""

    def put_set_back_position(self, position: int) -> None: ...
