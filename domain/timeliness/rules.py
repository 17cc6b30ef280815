"""Deadline rules, which give a record its deadline by its operation and its month."""

from collections.abc import Iterable
from typing import NamedTuple

from gisrelay.domain import days
from gisrelay.domain.values import Instant


class DeadlineRule(NamedTuple):
    """Records of an operation are due as a `day` ends, some months after their own month.

    The rule is for the month `since` and later ones. `zone` is a name in the IANA database.
    """

    operation: str
    day: int
    months_after: int
    zone: str
    since: str

    def due(self, period: str) -> Instant:
        """Return the deadline of a month's records. In a short month, its last day serves."""
        last = days.Day.fromisoformat(days.last_of_month(period, self.months_after))
        return days.end_of_day(last.replace(day=min(self.day, last.day)), self.zone)


def due_by_rule(rules: Iterable[DeadlineRule], operation: str, period: str) -> Instant | None:
    """Return the deadline by the operation's latest rule that covers the month, if one does."""
    covering = (each for each in rules if each.operation == operation and each.since <= period)
    rule = max(covering, key=lambda each: each.since, default=None)
    return rule.due(period) if rule and period else None
