"""Decides which records are cheaper to read by date than one by one, and which days to ask for.

GIS may filter by a row's own day or by the day when it was placed, in any of Russia's time zones.
A row may be placed any time after its day. So a reading runs from the day before the earliest
record's to the day after today. Costs are counted in empty exports.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from gisrelay.domain.days import ONE_DAY, Day

MARGIN = ONE_DAY

ROWS_PER_EXPORT = 30
"""So many rows are taken to cost as much as one more export."""

_GIVE_UP_AT = 2  # times the cost of reading one by one


class Span(NamedTuple):
    """Some days in a row, both ends included."""

    first: Day
    last: Day


class Candidate(NamedTuple):
    """A record that can be read by date, with the cost of each query that it needs otherwise."""

    record: str
    version: int
    first_day: Day
    prices: Mapping[str, int]


class Choice(NamedTuple):
    """The records to read by date from the day `first`, and their cost if read one by one."""

    members: Sequence[Candidate]
    first: Day
    price: int


def first_day(own_day: Day | None, submitted_on: Day, today: Day) -> Day | None:
    """Return the day to read a record from, or None if no day is early enough.

    A record that is dated in the future may have been placed, and forgotten, on any day before.
    """
    if own_day is None or own_day > today + MARGIN or own_day.year < 2000:
        return None
    return min(own_day, submitted_on) - MARGIN


def cost(queries: int, rows_per_query: float) -> int:
    """Return the expected cost of a reading by date."""
    return queries + int(queries * rows_per_query) // ROWS_PER_EXPORT


def most_rows(price: int) -> int:
    """Return after how many rows to give up a reading that stands in for exports of that cost."""
    return _GIVE_UP_AT * price * ROWS_PER_EXPORT


def choose(candidates: Iterable[Candidate], cost_from: Callable[[Day], int]) -> Choice | None:
    """Return the choice that saves the most, or None if reading by date costs more.

    A few old records are thus read one by one, and do not stretch the reading of all the others.
    """
    newest_first = sorted(candidates, key=lambda each: each.first_day, reverse=True)
    prices: dict[str, int] = {}
    best, most_saved, count = None, 0, 0
    for first, same_day in groupby(newest_first, key=lambda each: each.first_day):
        for each in same_day:
            prices |= each.prices
            count += 1
        price = sum(prices.values())
        if (saved := price - cost_from(first)) >= most_saved:
            best, most_saved = Choice(newest_first[:count], first, price), saved
    return best


def merged(spans: Iterable[Span]) -> list[Span]:
    """Return the same days with none twice, earliest first."""
    found: list[Span] = []
    for span in sorted(spans):
        if found and span.first <= found[-1].last + MARGIN:
            found[-1] = Span(found[-1].first, max(found[-1].last, span.last))
        else:
            found.append(span)
    return found
