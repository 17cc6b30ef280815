"""The records and incoming requests that are late, or soon will be."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from math import inf, nextafter

from gisrelay.application.claims import id_claim
from gisrelay.application.ports.read_models import IncomingRow
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.timing import DAY_SECONDS
from gisrelay.domain.values import Instant

SOON_SECONDS = 3 * DAY_SECONDS

_NAMED = 5
_SHOWN_LATE_SECONDS = 14 * DAY_SECONDS  # GIS has long since answered such a request by itself


class Lateness(StrEnum):
    """The two kinds of work that a `Deadline` counts."""

    LATE = "late"
    SOON = "soon"

    def period(self, now: Instant) -> tuple[Instant, Instant]:
        """Return the first deadline of this kind, and the first one after them all."""
        return (-inf, now) if self is Lateness.LATE else (now, nextafter(now + SOON_SECONDS, inf))


@dataclass(frozen=True, slots=True)
class Deadline:
    """The work of one kind that is `late`, or due `soon`: within three days.

    `work` is an operation whose records are not yet in GIS, or a feed whose requests have no
    answer. `first` holds the keys, or GIS's ids, of the few that are due earliest.
    """

    org: str
    work: str
    late: int
    soon: int
    earliest: datetime
    first: Sequence[str]


def deadlines(uow: UnitOfWork, org: str | None) -> list[Deadline]:
    """Return the deadlines of one organisation, or of all."""
    console_queries, soon = uow.tx.console_queries, uow.now + SOON_SECONDS
    of_records = (
        Deadline(*dues[:4], _moment(dues.earliest), console_queries.first_due(dues, _NAMED))
        for dues in console_queries.dues(uow.now, soon, org)
    )
    found = [*of_records, *_of_requests(uow, org)]
    return sorted(found, key=lambda each: (each.org, each.work))


def unanswered(
    uow: UnitOfWork, org: str | None, within_seconds: float = SOON_SECONDS
) -> list[tuple[int, IncomingRow]]:
    """Return the open requests that are late or due soon, earliest first, with their cursors."""
    period = (uow.now - _SHOWN_LATE_SECONDS, uow.now + within_seconds)
    rows = [
        (cursor, row)
        for cursor, row in uow.tx.incoming.due_between(*period)
        if org in (None, row.org) and row.page and not row.is_answered
    ]
    uow.tx.claims.prefetch_claims([id_claim(row.gis_id) for _, row in rows])
    # An answer that has been submitted carries the date from then on.
    return [each for each in rows if not uow.tx.claims.claimants(id_claim(each[1].gis_id))]


def _of_requests(uow: UnitOfWork, org: str | None) -> Iterator[Deadline]:
    """Yield the deadlines of incoming requests that have no answer yet."""
    by_feed: dict[tuple[str, str], list[tuple[Instant, str]]] = defaultdict(list)
    for _, row in unanswered(uow, org):
        by_feed[row.org, row.feed].append((row.due or 0, row.gis_id))
    for org_and_feed, rows in by_feed.items():
        late = sum(due < uow.now for due, _ in rows)
        first = [gis_id for _, gis_id in rows[:_NAMED]]
        yield Deadline(*org_and_feed, late, len(rows) - late, _moment(rows[0][0]), first)


def _moment(at: Instant) -> datetime:
    return datetime.fromtimestamp(at, UTC)
