"""Reads the feeds of outcomes and of incoming work a page at a time, by checked cursors.

Entries get their positions under the writers' lock, so a page that is read from one view of the
database has no gap that a later commit could fill.
"""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Generic, Protocol, TypeVar

from gisrelay.application.ports import Ports
from gisrelay.application.ports.read_models import IncomingRow
from gisrelay.application.queries.incoming import Incoming, as_incoming
from gisrelay.application.queries.reports import Outcome, final_outcome
from gisrelay.application.unit_of_work import UnitOfWork, read_unit
from gisrelay.domain import cursors
from gisrelay.domain.catalogue import ApiPhrase
from gisrelay.domain.errors import DamagedStreamError, StaleCursorError
from gisrelay.domain.record.events import Settled

_Item_co = TypeVar("_Item_co", covariant=True)


@dataclass(frozen=True, slots=True)
class FeedPage(Generic[_Item_co]):
    """A part of a feed. Pass `next` as `after` to go on: now if it `has_more`, or else later.

    `next` is past the `items`, and past any entries after them that were left out.
    """

    items: Sequence[_Item_co]
    next: int
    has_more: bool


class FeedReader(Protocol[_Item_co]):
    """Reads one of the feeds."""

    def end(self, uow: UnitOfWork) -> int:
        """Return the position of the newest entry, or 0."""

    def cursor_at(self, uow: UnitOfWork, position: int) -> int | None:
        """Return the checked cursor of the entry at a position, even of an erased one."""

    def read(
        self, uow: UnitOfWork, after: int, limit: int, orgs: Collection[str] | None
    ) -> Sequence[tuple[int, _Item_co]]:
        """Return the items past a position, each with its checked cursor."""


class OutcomeReader:
    """The `FeedReader` of outcomes."""

    def end(self, uow: UnitOfWork) -> int:
        return uow.tx.outcome_feed.last_cursor()

    def cursor_at(self, uow: UnitOfWork, position: int) -> int | None:
        entry = uow.tx.outcome_feed.settlement_at(position)
        return entry and self._cursor(uow, position, *entry)

    def read(
        self, uow: UnitOfWork, after: int, limit: int, orgs: Collection[str] | None
    ) -> Sequence[tuple[int, Outcome]]:
        entries = uow.tx.outcome_feed.settlements(after, limit, orgs)
        uow.tx.prefetch({each.record for each in entries}, but_known=())
        found = ((self._cursor(uow, n.cursor, n.record, n.settled), n) for n in entries)
        return [(cursor, replace(final_outcome(uow, n), cursor=cursor)) for cursor, n in found]

    def _cursor(self, uow: UnitOfWork, position: int, record: str, settled: Settled) -> int:
        """Return a cursor that depends on the event's hash, and so on its time.

        After a restore, the same item may well be settled again at the same position.
        """
        with suppress(DamagedStreamError):  # one damaged record must not stop the feed
            for recorded in uow.tx.log.read(record):
                if recorded.event == settled:
                    return cursors.checked(position, recorded.digest)
        return cursors.checked(position, record)


class IncomingReader:
    """The `FeedReader` of incoming work."""

    def end(self, uow: UnitOfWork) -> int:
        return uow.tx.incoming.last_cursor()

    def cursor_at(self, uow: UnitOfWork, position: int) -> int | None:
        row = uow.tx.incoming.at(position)
        return row and self._cursor(position, row)

    def read(
        self, uow: UnitOfWork, after: int, limit: int, orgs: Collection[str] | None
    ) -> Sequence[tuple[int, Incoming]]:
        found = ((self._cursor(*n), n[1]) for n in uow.tx.incoming.after(after, limit, orgs))
        return [(cursor, as_incoming(uow, cursor, row)) for cursor, row in found]

    def _cursor(self, position: int, row: IncomingRow) -> int:
        return cursors.checked(position, f"{row.stream} {row.received_at:.3f}")


def page(
    ports: Ports, feed: FeedReader[_Item_co], after: int, limit: int, org: str | None
) -> FeedPage[_Item_co]:
    """Return the items past a cursor, of one organisation or of all that the caller may see.

    Raises `StaleCursorError`.
    """
    orgs = ports.limit.orgs if org is None else [ports.limit.checked(org, "org")]
    with read_unit(ports) as uow:
        found = feed.read(uow, _position(uow, feed, after), limit + 1, orgs)
        has_more = len(found) > limit
        last = found[limit - 1][0] if has_more else feed.cursor_at(uow, feed.end(uow))
    return FeedPage([item for _, item in found[:limit]], last or 0, has_more)


def position(ports: Ports, feed: FeedReader[object], cursor: int | None) -> int:
    """Return a bare position as it is, or that of a checked cursor. Raises `StaleCursorError`."""
    if cursor is None or not cursors.is_checked(cursor):
        return cursor or 0
    with read_unit(ports) as uow:
        return _position(uow, feed, cursor)


def _position(uow: UnitOfWork, feed: FeedReader[object], cursor: int) -> int:
    place = cursors.position_of(cursor)
    if place > feed.end(uow) or (
        cursors.is_checked(cursor) and feed.cursor_at(uow, place) != cursor
    ):
        raise StaleCursorError(ApiPhrase.STALE_CURSOR(cursor=cursor))
    return place
