"""Counts what a house has placed in a month, and what it lacks. It reads the index alone.

The board and the report both count here, so that they cannot disagree.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from gisrelay.application.house_index import LASTING, SINCE_EVER, place_of
from gisrelay.application.ports.house_index import HouseEntry
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.catalogue import DeadlinePhrase
from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.domain.timeliness.contents import RecordKind
from gisrelay.domain.timeliness.placing import is_missed

MONTHLY = (RecordKind.READINGS, RecordKind.BILLS, RecordKind.PAYMENTS)
COUNTED = (RecordKind.ACCOUNTS, *MONTHLY)
MOST_HOUSELESS = 100

_NEEDED_BY = {RecordKind.READINGS: RecordKind.METERS, RecordKind.BILLS: RecordKind.ACCOUNTS}


class Coverage(NamedTuple):
    """How many records of one kind a house has `placed` in a month, and how many are `missing`.

    `late` counts the records that missed their deadline, whether or not they are placed by now.
    """

    placed: int
    missing: int
    late: int

    @property
    def expected(self) -> int:
        """How many there should be."""
        return self.placed + self.missing


class Tally(NamedTuple):
    """The entries behind a `Coverage`.

    `lacking` has each account with no bill in GIS, or meter with no reading, and beside it the
    record that was submitted for it, if any. `unplaced` has the other records that GIS lacks.
    """

    placed: Sequence[HouseEntry]
    unplaced: Sequence[HouseEntry]
    lacking: Sequence[tuple[HouseEntry, HouseEntry | None]]
    late: Sequence[HouseEntry]

    @property
    def coverage(self) -> Coverage:
        """The numbers of those entries."""
        return Coverage(len(self.placed), len(self.unplaced) + len(self.lacking), len(self.late))


class HouseMonth:
    """One organisation's records in one house and month."""

    def __init__(self, uow: UnitOfWork, org: str, house: str, period: str) -> None:
        self._index, self._now = uow.tx.house_index, uow.now
        self._place, self._period = place_of(org, house), period
        self._of_kind, self._in_force = cache(self._read), cache(self._read_in_force)

    def entries(self) -> list[HouseEntry]:
        """Return the records that are for the month, or else due in it."""
        return [n for kind in RecordKind for n in self._of_kind(kind) if n.period == self._period]

    def tally(self, kind: RecordKind) -> Tally:
        """Sort the month's records of one kind, and find the accounts or meters that lack one."""
        standing = self._in_force(kind) if kind in LASTING else self._of_kind(kind)
        standing = [each for each in standing if not each.is_void]
        placed = [each for each in standing if each.is_placed]
        lacking = self._without(kind, placed) if kind in _NEEDED_BY else []
        told = _by_name(parent for parent, _ in lacking)
        return Tally(
            placed,
            [each for each in standing if not each.is_placed and each.parent_name not in told],
            lacking,
            [
                each
                for each in standing
                if each.period == self._period and is_missed(each.due, each.accepted_at, self._now)
            ],
        )

    def _read(self, kind: RecordKind) -> Sequence[HouseEntry]:
        return self._index.in_place(self._place, kind, None if kind in LASTING else self._period)

    def _read_in_force(self, kind: RecordKind) -> list[HouseEntry]:
        """Return the accounts that were open in the month, or the meters that were live.

        One with no date counts from when it was submitted. The house's first ones were surely
        there before gisrelay was, so they count in earlier months too. So does any that has a
        bill or a reading of this month, or of an earlier one.
        """
        entries, month = [each for each in self._of_kind(kind) if not each.is_void], self._period
        first_load = min((each.added_in or "" for each in entries), default="")

        def first_month(entry: HouseEntry) -> str:
            return entry.first_month or (entry.added_in != first_load and entry.added_in) or ""

        unended = [each for each in entries if month <= (each.last_month or month)]
        later = _by_name(each for each in unended if first_month(each) > month)
        children = self._index.children(later, SINCE_EVER, month)
        in_use = {later[each.parent_name or 0] for each in children if not each.is_void}
        return [each for each in unended if first_month(each) <= month or each.record in in_use]

    def _without(
        self, kind: RecordKind, placed: Sequence[HouseEntry]
    ) -> list[tuple[HouseEntry, HouseEntry | None]]:
        """Return each account or meter with no placed record, and any that was submitted for it."""
        covered = {each.parent_name for each in placed}
        parents = [n for n in self._in_force(_NEEDED_BY[kind]) if covered.isdisjoint(n.names)]
        # By name, since the bill of an account that has moved may lie in another house.
        named = _by_name(parents)
        children = self._index.children(named, self._period, self._period)
        ranked = sorted(children, key=lambda n: (n.is_placed, not n.is_void, n.record))
        best = {named[each.parent_name or 0]: each for each in ranked if each.kind is kind}
        pairs = ((each, best.get(each.record)) for each in parents)
        return [(parent, child) for parent, child in pairs if not (child and child.is_placed)]


def houseless(uow: UnitOfWork, org: str, period: str) -> list[str]:
    """Return the first of a month's records that are in no known house, and so in no report."""
    place, index = place_of(org, ""), uow.tx.house_index
    found = (n for kind in MONTHLY for n in index.in_place(place, kind, period, MOST_HOUSELESS))
    return [each.record for each in found][:MOST_HOUSELESS]


def require_index(uow: UnitOfWork) -> None:
    """Raise `InvalidRecordError` for a database of an older format, which has no index."""
    if not uow.tx.is_upgraded:
        raise InvalidRecordError(Problem("", DeadlinePhrase.NO_INDEX()))


def _by_name(parents: Iterable[HouseEntry]) -> dict[int, str]:
    """Return the parents' ids by the names that their children know them by."""
    return {name: each.record for each in parents for name in each.names if name >= 0}
