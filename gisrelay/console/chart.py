"""Lays out the chart of outcomes over time, as stacked bars."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

from gisrelay.domain.record.events import Status
from gisrelay.domain.timing import DAY_SECONDS, HOUR_SECONDS

_MOSCOW_SECONDS = 3 * HOUR_SECONDS
_MOST_HOURS = 48
_FEWEST_BARS = 12


@dataclass(frozen=True, slots=True)
class Bar:
    """The records that got their status in one hour or one day, between two Unix times."""

    began: int
    ended: int
    accepted: int
    rejected: int


@dataclass(frozen=True, slots=True)
class Chart:
    """The bars to draw. `top` is a round number that no bar exceeds."""

    unit: str
    bars: Sequence[Bar]
    top: int


def chart(hours: Sequence[tuple[int, str, int]]) -> Chart | None:
    """Lay out hourly counts: a bar an hour while that fits, and otherwise a bar a Moscow day."""
    shown = [each for each in hours if each[1] in (Status.ACCEPTED, Status.REJECTED)]
    if not shown:
        return None
    is_short = shown[-1][0] - shown[0][0] < _MOST_HOURS * HOUR_SECONDS
    step = HOUR_SECONDS if is_short else int(DAY_SECONDS)
    counted: dict[int, Counter[str]] = defaultdict(Counter)
    for began, status, records in shown:
        counted[began - (began + _MOSCOW_SECONDS) % step][status] += records

    last = max(counted)
    first = min(*counted, last - (_FEWEST_BARS - 1) * step)
    bars = [
        Bar(began, began + step, counted[began][Status.ACCEPTED], counted[began][Status.REJECTED])
        for began in range(first, last + 1, step)
    ]
    highest = max(bar.accepted + bar.rejected for bar in bars)
    round_numbers = (digit * 10**power for power in count() for digit in (2, 4, 6, 8, 10))
    return Chart(
        "hour" if is_short else "day", bars, next(n for n in round_numbers if n >= highest)
    )
