"""Lists a feed's rows a page at a time, newest first, and tells when each feed was last read."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from heapq import merge
from itertools import islice
from math import inf
from typing import NamedTuple

from gisrelay.application.ports.read_models import IncomingRow
from gisrelay.application.queries.deadlines import unanswered
from gisrelay.application.queries.directory import known_orgs, subscribed_orgs
from gisrelay.application.queries.incoming_lines import IncomingLine, incoming_lines
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.errors import DamagedStreamError
from gisrelay.domain.export.state import Export
from gisrelay.domain.incoming import Feed as Feed
from gisrelay.domain.values import GisError, Instant

_ROWS_PER_READ = 500
_LAST_POSITION = 2**62


class IncomingFilter(NamedTuple):
    """Picks a feed's rows from `start` to before `end`, by their own day or `by_arrival`."""

    feed: Feed
    org: str | None = None
    start: Instant = -inf
    end: Instant = inf
    by_arrival: bool = False


class IncomingPlace(NamedTuple):
    """Where a line stands in its list. A request that `is_open` goes first, by deadline."""

    at: Instant
    position: int
    is_open: bool = False


@dataclass(frozen=True, slots=True)
class FeedState:
    """How one organisation's feed stands. `errors` are those of its last round."""

    org: str
    is_on: bool
    read_at: Instant | None
    errors: Sequence[GisError] = ()


@dataclass(frozen=True, slots=True)
class IncomingPage:
    """A page of a feed. Its first `open_requests` lines await an answer.

    `last` is the place of its last line if another page follows, and otherwise None.
    """

    lines: Sequence[IncomingLine]
    open_requests: int
    last: IncomingPlace | None
    feeds: Sequence[FeedState]


def incoming_page(
    uow: UnitOfWork, wanted: IncomingFilter, after: IncomingPlace | None, limit: int
) -> IncomingPage:
    """Return the page that follows `after`."""
    found = list(islice(_placed(uow, wanted, after, limit + 1), limit + 1))
    orgs = [wanted.org] if wanted.org else known_orgs(uow)
    return IncomingPage(
        incoming_lines(uow, [row for _, row in found[:limit]]),
        sum(place.is_open for place, _ in found[:limit]),
        found[limit - 1][0] if len(found) > limit else None,
        list(_feed_states(uow, wanted.feed, orgs)),
    )


def all_incoming(uow: UnitOfWork, wanted: IncomingFilter, most: int) -> list[IncomingLine] | None:
    """Return every line of the list, or None, quickly, if there are more than `most`."""
    rows = [row for _, row in islice(_placed(uow, wanted, None, _ROWS_PER_READ), most + 1)]
    return incoming_lines(uow, rows) if len(rows) <= most else None


def _placed(
    uow: UnitOfWork, wanted: IncomingFilter, after: IncomingPlace | None, rows_at_once: int
) -> Iterator[tuple[IncomingPlace, IncomingRow]]:
    """Yield the open requests by deadline, and then all other rows, newest first."""
    opened = list(_open_requests(uow, wanted)) if wanted.feed is Feed.DEBT_REQUESTS else []
    if after is None or after.is_open:
        yield from (each for each in opened if after is None or each[0] > after)
        after = None
    listed = {row.stream for _, row in opened}
    orgs = [wanted.org] if wanted.org else uow.tx.incoming.orgs(wanted.feed)
    each_org = (_newest_first(uow, wanted, org, after, rows_at_once) for org in orgs)
    yield from (each for each in merge(*each_org, reverse=True) if each[1].stream not in listed)


def _open_requests(
    uow: UnitOfWork, wanted: IncomingFilter
) -> Iterator[tuple[IncomingPlace, IncomingRow]]:
    """Yield the requests that have no answer, as long as the overview counts them as late."""
    for position, row in unanswered(uow, wanted.org, inf):
        if wanted.start <= _time_of(row, wanted) < wanted.end:
            yield IncomingPlace(row.due or 0, position, is_open=True), row


def _newest_first(
    uow: UnitOfWork, wanted: IncomingFilter, org: str, after: IncomingPlace | None, limit: int
) -> Iterator[tuple[IncomingPlace, IncomingRow]]:
    before = min(after[:2] if after else (inf, _LAST_POSITION), (wanted.end, 0))
    while True:
        rows = uow.tx.incoming.before(
            wanted.feed, org, before, wanted.start, limit, by_arrival=wanted.by_arrival
        )
        for position, row in rows:
            before = (_time_of(row, wanted), position)
            yield IncomingPlace(*before), row
        if len(rows) < limit:
            return


def _time_of(row: IncomingRow, wanted: IncomingFilter) -> Instant:
    return row.received_at if wanted.by_arrival else row.dated


def _feed_states(uow: UnitOfWork, feed: Feed, orgs: Sequence[str]) -> Iterator[FeedState]:
    subscribed = subscribed_orgs(uow, feed)
    for org in orgs:
        whole, other = (_last_round(uow, feed, org, complete=each) for each in (True, False))
        last = max(filter(None, [whole, other]), key=lambda each: each.ordered_at, default=None)
        # A worker's settings may have the feed although those of this process lack it.
        is_fetched = last and uow.now - last.changed_at < 2 * uow.ports.timing.incoming_every
        errors = uow.vault.errors(last.ended.errors) if last and last.ended else ()
        read_at = whole.changed_at if whole else None
        yield FeedState(org, org in subscribed or bool(is_fetched), read_at, errors)


def _last_round(uow: UnitOfWork, feed: Feed, org: str, *, complete: bool) -> Export | None:
    with suppress(DamagedStreamError):  # `audit verify` reports it
        stream = uow.tx.exports.last_round(feed, org, complete=complete)
        return uow.export(stream) if stream else None
    return None
