"""The waits and time limits that decisions depend on: both the settings and the fixed bounds."""

from dataclasses import dataclass
from typing import TypeAlias

from gisrelay.domain.values import Instant

Ladder: TypeAlias = tuple[float, ...]
"""Waits in seconds, one for each try. The last step repeats."""

HOUR_SECONDS = 3600
DAY_SECONDS = 86_400.0

WATCH_SECONDS = 30 * DAY_SECONDS
"""How long a record in doubt is rechecked without an operator asking for it."""

MAX_RETRY_AFTER_SECONDS = 3600.0
"""The longest that a `Retry-After` header can hold calls back."""

_MARGIN_SECONDS = 0.001  # or rounding could make the write seem too new after all


@dataclass(frozen=True, slots=True)
class Timing:
    """The settings that are times, all in seconds. docs/reference/settings.md explains each."""

    poll: Ladder = (10, 60, 300, 900, 1800)
    retry: Ladder = (5, 30, 120, 600)
    give_up_after: float = 3 * DAY_SECONDS
    grace: float = 300
    recheck: Ladder = (900, 3600, 21_600, 86_400)
    lease: float = 120
    request_timeout: float = 60
    seal_every: float = 3600
    keep_imports: float | None = None
    keep_exports: float | None = None
    incoming_every: float = 3600
    compare_every: float = 7 * DAY_SECONDS

    @property
    def longest_pressing_wait(self) -> float:
        """The longest wait that any job but a routine recheck can have."""
        return max(*self.poll, *self.retry, self.grace)

    @property
    def longest_wait(self) -> float:
        """The longest wait that any job can have."""
        return max(self.longest_pressing_wait, *self.recheck)

    def is_stale(self, read_at: Instant, now: Instant) -> bool:
        """Return whether a snapshot is too old to send by, since staff may use the portal."""
        return abs(now - read_at) > max(DAY_SECONDS, 2 * max(self.poll))

    def shown_by(self, written_at: Instant) -> Instant:
        """Return a time from which every export must show a write."""
        return written_at + self.grace + _MARGIN_SECONDS

    def export_patience(self, earlier_tries: int) -> float:
        """Return how long an export may take. It doubles each try, in case GIS is only slow."""
        first = max(sum(self.poll), self.request_timeout)
        return min(self.give_up_after, first * 2.0 ** min(earlier_tries, 32))


def step(ladder: Ladder, earlier_tries: int) -> float:
    """Return the ladder's wait after that many earlier tries."""
    return ladder[min(earlier_tries, len(ladder) - 1)]
