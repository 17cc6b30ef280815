"""Says when a record was due, when GIS first accepted it, and whether that was on time.

A bundle of evidence works out the same from the stored events, in `audit/formats/v2_house.py`.
"""

from collections.abc import Sequence
from enum import StrEnum
from math import floor
from typing import NamedTuple

from gisrelay.domain.record.events import Basis, Status
from gisrelay.domain.record.state import Item, Record
from gisrelay.domain.values import Instant

_DROPPED = (Status.CANCELLED, Status.SUPERSEDED)


class Timeliness(StrEnum):
    """How a record stands against its deadline.

    `LATE` rests on GIS's result for our import. `CONFIRMED_LATE` rests on an export or an operator
    after the deadline, so GIS may have had the record sooner. `OVERDUE` and `NOT_YET_DUE` are not
    accepted. `WITHDRAWN` also means annulled or archived.
    """

    ON_TIME = "on-time"
    LATE = "late"
    CONFIRMED_LATE = "confirmed-late"
    OVERDUE = "overdue"
    NOT_YET_DUE = "not-yet-due"
    NO_DEADLINE = "no-deadline"
    WITHDRAWN = "withdrawn"
    CANCELLED = "cancelled"

    @property
    def on_time(self) -> bool | None:
        """True if on time, False if the deadline was missed, and otherwise None."""
        if self in (Timeliness.LATE, Timeliness.CONFIRMED_LATE, Timeliness.OVERDUE):
            return False
        return True if self is Timeliness.ON_TIME else None


class Placing(NamedTuple):
    """The placing of a record: its versions up to the first that GIS accepted.

    Later versions are corrections, which move neither `due` nor `accepted_at`. A new placing
    begins after a withdrawal, and with a reading that GIS accepted for another meter. `item` is the
    accepted version, or else the latest.
    """

    item: Item
    due: Instant | None
    earliest_due: Instant | None  # of all the deadlines that it has had
    is_by_rule: bool
    placed_before_at: Instant | None  # for the same month, by an earlier placing
    corrected_at: Instant | None
    withdrawn_at: Instant | None
    is_cancelled: bool

    @property
    def accepted_at(self) -> Instant | None:
        """When the record was first known to be in GIS."""
        return None if self.item.submitted.ends else self.item.accepted_at

    @property
    def basis(self) -> Basis | None:
        """The evidence that `accepted_at` rests on."""
        settled = self.item.settled
        return settled.basis if settled and self.accepted_at is not None else None

    def timeliness(self, now: Instant) -> Timeliness:
        """Return how the record stands at that moment."""
        if self.withdrawn_at is not None:
            return Timeliness.WITHDRAWN
        if self.is_cancelled:
            return Timeliness.CANCELLED
        if self.due is None:
            return Timeliness.NO_DEADLINE
        if not is_missed(self.due, self.accepted_at, now):
            return Timeliness.NOT_YET_DUE if self.accepted_at is None else Timeliness.ON_TIME
        if self.accepted_at is None:
            return Timeliness.OVERDUE
        return Timeliness.LATE if self.basis is Basis.RESULT else Timeliness.CONFIRMED_LATE


def is_missed(due: Instant | None, accepted_at: Instant | None, now: Instant) -> bool:
    """Return whether a deadline passed before the acceptance. Its own second is still in time."""
    return due is not None and floor(now if accepted_at is None else accepted_at) > due


def placing_of(record: Record) -> Placing:
    """Return the record's latest placing."""
    items = _since_last_placed_anew(record.items)
    versions = [each for each in items if not each.submitted.ends] or items
    accepted = [each for each in versions if each.accepted_at is not None]
    meant = [each for each in versions if not each.submitted.refused] or versions
    item = accepted[0] if accepted else meant[-1]

    # A month's deadline outlasts a withdrawal, but not a change of month.
    period = item.submitted.period
    dated = [
        each
        for each in record.items[: item.number]
        if each.dues and not each.submitted.ends
        if (each.submitted.period == period != "")
        or (each.number >= items[0].number and not each.submitted.period)
    ]
    earlier = (
        each.accepted_at
        for each in record.items[: items[0].number - 1]
        if each.submitted.period == period and not each.submitted.ends
    )
    endings = (each.accepted_at for each in items if each.submitted.ends)
    return Placing(
        item,
        dated[-1].due if dated else None,
        min((due for each in dated for due in each.dues), default=None),
        bool(dated) and dated[-1].due == dated[-1].rule_due,
        next(filter(None, earlier), None),
        accepted[-1].accepted_at if accepted[1:] else None,
        next(filter(None, endings), None),
        not accepted and record.shown.status is Status.CANCELLED,
    )


def _since_last_placed_anew(items: Sequence[Item]) -> Sequence[Item]:
    """Return the items of the latest placing. An ending counts once a real version follows it."""
    is_followed = False
    for item in reversed(items):
        if item.status is Status.ACCEPTED and item.snapshot and item.snapshot.moved:
            return items[item.number - 1 :]
        if not item.submitted.ends:
            is_followed = is_followed or not (item.status in _DROPPED or item.submitted.refused)
        elif is_followed and item.status is Status.ACCEPTED:
            return items[item.number :]
    return items
