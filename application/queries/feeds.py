"""Reads the feeds of outcomes and of incoming work by their cursors.

Entries get their positions under the writers' lock, so a page that is read from one view of the
database has no gap that a later commit could fill.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

from gisrelay.application.ports import Ports
from gisrelay.application.ports.read_models import IncomingRow, Positions, Settlement
from gisrelay.application.queries.incoming import Incoming, as_incoming
from gisrelay.application.queries.reports import Outcome, final_outcome
from gisrelay.application.unit_of_work import UnitOfWork, read_unit
from gisrelay.domain import cursors
from gisrelay.domain.catalogue import ApiPhrase
from gisrelay.domain.errors import DamagedStreamError, StaleCursorError
from gisrelay.domain.record.events import Settled

PAGE_SIZE = 500

_Item_co = TypeVar("_Item_co", covariant=True)


@dataclass(frozen=True, slots=True)
class FeedPage(Generic[_Item_co]):
    """A part of a feed. Pass `next` as `after` to go on: now if it `has_more`, or else later.

    `next` is past the `items`, and past any entries after them that were left out.
    """

    items: Sequence[_Item_co]
    next: int
    has_more: bool


class FeedReader(ABC, Generic[_Item_co]):
    """Reads one of the feeds within a unit of work."""

    def __init__(self, uow: UnitOfWork) -> None:
        self._uow = uow

    def page(self, after: int, limit: int, orgs: Collection[str] | None) -> FeedPage[_Item_co]:
        """Return the items past a cursor. Raises `StaleCursorError`."""
        position, end = cursors.position_of(after), self._positions.last_cursor()
        # Any bare position serves, since a reader of format 1 may outlive the upgrade.
        if position > end or (cursors.has_check(after) and self._cursor_at(position) != after):
            raise StaleCursorError(ApiPhrase.STALE_CURSOR(cursor=after))
        found = self._read(position, limit + 1, orgs)
        has_more = len(found) > limit
        last = found[limit - 1][0] if has_more else self._cursor_at(end)
        return FeedPage([item for _, item in found[:limit]], last or 0, has_more)

    def _cursor(self, position: int, identity: str) -> int:
        return position if position <= self._last_bare else cursors.with_check(position, identity)

    @cached_property
    def _last_bare(self) -> int:
        """The last position whose cursor has no check, since format 1 gave it out."""
        is_upgraded, positions = self._uow.tx.is_upgraded, self._positions
        return positions.last_of_format_1() if is_upgraded else positions.last_cursor()

    @property
    @abstractmethod
    def _positions(self) -> Positions: ...

    @abstractmethod
    def _cursor_at(self, position: int) -> int | None:
        """Return the cursor of the entry at a position, even of an erased one."""

    @abstractmethod
    def _read(
        self, position: int, limit: int, orgs: Collection[str] | None
    ) -> Sequence[tuple[int, _Item_co]]:
        """Return the items past a position, each with its cursor."""


class OutcomeReader(FeedReader[Outcome]):
    """Reads the feed of outcomes."""

    def outcome(self, entry: Settlement) -> Outcome:
        """Return the outcome that an entry stands for, with its cursor."""
        cursor = self._cursor_of(entry.cursor, entry.record, entry.settled)
        return final_outcome(self._uow, entry, cursor)

    @property
    def _positions(self) -> Positions:
        return self._uow.tx.outcome_feed

    def _cursor_at(self, position: int) -> int | None:
        entry = self._uow.tx.outcome_feed.settlement_at(position)
        return entry and self._cursor_of(position, *entry)

    def _read(
        self, position: int, limit: int, orgs: Collection[str] | None
    ) -> Sequence[tuple[int, Outcome]]:
        entries = self._uow.tx.outcome_feed.settlements(position, limit, orgs)
        self._uow.tx.prefetch({each.record for each in entries}, but_known=())
        return [(each.cursor or 0, each) for each in map(self.outcome, entries)]

    def _cursor_of(self, position: int, record: str, settled: Settled) -> int:
        """Return a cursor that depends on the event's hash, and so on its time.

        After a restore, the same item may well be settled again at the same position.
        """
        with suppress(DamagedStreamError):  # one damaged record must not stop the feed
            for recorded in self._uow.tx.log.read(record):
                if recorded.event == settled:
                    return self._cursor(position, recorded.digest)
        return self._cursor(position, record)


class IncomingReader(FeedReader[Incoming]):
    """Reads the feed of incoming work."""

    @property
    def _positions(self) -> Positions:
        return self._uow.tx.incoming

    def _cursor_at(self, position: int) -> int | None:
        row = self._uow.tx.incoming.at(position)
        return row and self._cursor_of(position, row)

    def _read(
        self, position: int, limit: int, orgs: Collection[str] | None
    ) -> Sequence[tuple[int, Incoming]]:
        rows = self._uow.tx.incoming.after(position, limit, orgs)
        found = ((self._cursor_of(at, row), row) for at, row in rows)
        return [(cursor, as_incoming(self._uow, cursor, row)) for cursor, row in found]

    def _cursor_of(self, position: int, row: IncomingRow) -> int:
        return self._cursor(position, f"{row.stream} {row.received_at:.3f}")


def page(
    ports: Ports, reader: type[FeedReader[_Item_co]], after: int, limit: int, org: str | None
) -> FeedPage[_Item_co]:
    """Return the items past a cursor, of one organisation or of all that the caller may see.

    Raises `StaleCursorError`.
    """
    orgs = ports.limit.orgs if org is None else [ports.limit.checked(org, "org")]
    with read_unit(ports) as uow:
        return reader(uow).page(after, limit, orgs)


def follow(ports: Ports, reader: type[FeedReader[_Item_co]], after: int) -> Iterator[_Item_co]:
    """Yield the items of one page after another. No transaction stays open in between."""
    while (found := page(ports, reader, after, PAGE_SIZE, None)).items:
        yield from found.items
        after = found.next
