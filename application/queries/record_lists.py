"""The list behind each of the console's counts, a page at a time.

A list goes by organisation, then by operation, then by date. The counters say which organisations
and operations it has, and an index gives the rows of each, so a page never passes over other rows.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import inf
from typing import NamedTuple

from gisrelay.application.ports.console_queries import Dated, Group, Member, Stretch
from gisrelay.application.queries import attention_groups, deadlines
from gisrelay.application.queries.deadlines import Lateness
from gisrelay.application.queries.record_lines import RecordLine, RequestBrief, record_lines
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.incoming import Feed
from gisrelay.domain.record.events import Status
from gisrelay.domain.values import Instant


class Filter(NamedTuple):
    """The records that have a status, or are late or due soon. None matches anything.

    `start` and `end` bound the time at which a record got its `Status`.
    """

    status: Status | Lateness
    org: str | None = None
    operation: str | None = None
    start: Instant | None = None
    end: Instant | None = None


class Place(NamedTuple):
    """Where a line stands in its list. The next page is asked for by the last line's place."""

    org: str
    operation: str
    at: Instant
    position: int


@dataclass(frozen=True, slots=True)
class ListPage:
    """A page of a list. `last` is set if another follows. No counter has a period's `size`."""

    size: int | None
    lines: Sequence[RecordLine]
    last: Place | None


def list_page(uow: UnitOfWork, wanted: Filter | Group, after: Place | None, limit: int) -> ListPage:
    """Return the page of a list that follows `after`."""
    if isinstance(wanted, Group):
        return _group_page(uow, wanted, after, limit)
    sizes = _sizes(uow, wanted)
    found: list[tuple[Place, RecordLine]] = []
    for org, operation in sorted(sizes):
        if len(found) <= limit and (after is None or (org, operation) >= after[:2]):
            stretch = _stretch(uow, wanted, org, operation, after)
            found += _read(uow, wanted.status, stretch, limit + 1 - len(found))
    return ListPage(
        sum(sizes.values()) if wanted.start is None and wanted.end is None else None,
        [line for _, line in found[:limit]],
        found[limit - 1][0] if len(found) > limit else None,
    )


def _group_page(uow: UnitOfWork, group: Group, after: Place | None, limit: int) -> ListPage:
    member = Member(after.org, after.position, "") if after else None
    found = attention_groups.members(uow, group, member, limit + 1)
    last = found[limit - 1] if len(found) > limit else None
    return ListPage(
        attention_groups.size_of(uow, group),
        record_lines(uow, (each.subject for each in found[:limit])),
        Place(last.org, group.operation, 0, last.position) if last else None,
    )


def _sizes(uow: UnitOfWork, wanted: Filter) -> dict[tuple[str, str], int]:
    """Count the list's lines by organisation and operation, from the overview's own counters."""
    if isinstance(wanted.status, Lateness):
        counted = [
            (each.org, each.work, each.late if wanted.status is Lateness.LATE else each.soon)
            for each in deadlines.deadlines(uow, wanted.org)
        ]
    else:
        tallies = uow.tx.records.count(wanted.org)
        counted = [(org, work, size) for org, work, has, size in tallies if has is wanted.status]
    return {
        (org, work): size
        for org, work, size in counted
        if size and wanted.operation in (None, work)
    }


def _stretch(
    uow: UnitOfWork, wanted: Filter, org: str, operation: str, after: Place | None
) -> Stretch:
    """Return what is left of one organisation's and operation's part of the list."""
    if isinstance(wanted.status, Lateness):
        start, end = wanted.status.period(uow.now)
    else:
        start = -inf if wanted.start is None else wanted.start
        end = inf if wanted.end is None else wanted.end
    passed = after[2:] if after and after[:2] == (org, operation) else (start, 0)
    return Stretch(org, operation, max(passed, (start, 0)), end)


def _read(
    uow: UnitOfWork, status: Status | Lateness, stretch: Stretch, limit: int
) -> list[tuple[Place, RecordLine]]:
    found: Sequence[Dated]
    if isinstance(status, Status):
        found = uow.tx.console_queries.with_status(status, stretch, limit)
    elif stretch.operation in list(Feed):
        return list(_requests(uow, stretch))[:limit]
    else:
        found = uow.tx.console_queries.with_deadline(stretch, limit)
    places = (Place(stretch.org, stretch.operation, each.at, each.position) for each in found)
    return list(zip(places, record_lines(uow, (each.record for each in found)), strict=True))


def _requests(uow: UnitOfWork, stretch: Stretch) -> Iterator[tuple[Place, RecordLine]]:
    """Yield the incoming requests of a stretch that have no answer yet."""
    for position, row in deadlines.unanswered(uow, stretch.org):
        place = Place(row.org, row.feed, row.due or 0, position)
        if row.feed == stretch.operation and place[2:] > stretch.after and place.at < stretch.end:
            request = RequestBrief(row.org, row.feed, row.received_at, place.at)
            yield place, RecordLine(row.gis_id, request=request)
