"""Compares whole organisations with GIS now and then, as the `[compare]` settings ask.

A *round* orders the exports that cover an organisation's accepted records. They run behind all
other work, and `pages` notes the drift in each.
"""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from gisrelay.application.comparing import orders
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.content import HOUSE
from gisrelay.domain.errors import DamagedStreamError
from gisrelay.domain.export.events import Purpose
from gisrelay.domain.export.state import Export
from gisrelay.domain.matching.trust import lists_a_whole_house
from gisrelay.domain.organisation import Scope
from gisrelay.domain.recipes.default_recipe import Part
from gisrelay.domain.recipes.recipe import Recipe
from gisrelay.domain.recipes.rows import ExportIndex
from gisrelay.domain.timing import DAY_SECONDS
from gisrelay.domain.values import Data, Instant, batched

RECENT_SECONDS = 62 * DAY_SECONDS
"""How long a month's records, such as bills, stay in the rounds. Or those would grow for ever."""

_RECORDS_PER_COMMIT = 1_500
_SAMPLES_OF_A_HOUSE = 5  # one would give the query, were it never damaged


class _Step(NamedTuple):
    """The records of one house and recipe that one commit orders the exports for."""

    recipe: Recipe
    house: str
    records: Sequence[str]


class Rounds:
    """One worker's rounds. A round is booked as done only once all of it has been ordered."""

    def __init__(self, orgs: Iterable[str]) -> None:
        self._orgs = list(orgs)
        self._steps: dict[str, deque[_Step]] = {}
        self._bookings: dict[str, Instant] = {}  # the booking that each round's steps were made for
        self._has_stepped: str | None = None

    def next_at(self, uow: UnitOfWork) -> Instant | None:
        """Return when the next round is due, if any organisation is compared."""
        return min((_due_at(uow, org) for org in self._orgs), default=None)

    def take_step(self, uow: UnitOfWork, due_by: Instant) -> bool:
        """Order the next part of a round that is due by then, and return whether there was one."""
        self._has_stepped = org = next((n for n in self._orgs if _due_at(uow, n) <= due_by), None)
        if org is None:
            return False
        # Another worker may have finished the round that we began, so its rest is not the next one.
        booked = uow.tx.workers.booked_until(_booking(org))
        if org not in self._steps or self._bookings[org] != booked:
            self._steps[org], self._bookings[org] = deque(_steps(uow, org)), booked
        if self._steps[org]:
            recipe, house, records = self._steps[org][0]
            queries = orders.queries_for(recipe, _parts(uow, records))
            _order_unless_recent(uow, recipe, Scope(org, house, recipe.export), queries)
        else:
            uow.tx.workers.book(uow.now + uow.ports.timing.compare_every, _booking(org))
        return True

    def note_commit(self) -> None:
        """Note that the step just taken has been committed, so that the next one follows."""
        org, self._has_stepped = self._has_stepped, None
        if org and self._steps[org]:
            self._steps[org].popleft()
        elif org:
            del self._steps[org]


def look_for_moved(uow: UnitOfWork, export: Export, recipe: Recipe, rows: ExportIndex) -> None:
    """Ask by id for the rows that a house's export lacks, since staff may have moved them."""
    scope = export.scope
    if lists_a_whole_house(recipe) and HOUSE in uow.vault.query(export.query).data:
        known = uow.tx.records.ids_in_house(scope.org, recipe.operation, scope.house)
        absent = _parts(uow, [record for record, gis_id in known if not rows.shows(gis_id)])
        _order_unless_recent(uow, recipe, scope, orders.queries_for(recipe, absent, wide=True))


def _booking(org: str) -> str:
    return f"compare {org}"


def _due_at(uow: UnitOfWork, org: str) -> Instant:
    """Return when the round is due: at once if the clock was set back, or the setting lowered."""
    booked = uow.tx.workers.booked_until(_booking(org))
    return booked if booked <= uow.now + uow.ports.timing.compare_every else 0


def _steps(uow: UnitOfWork, org: str) -> Iterator[_Step]:
    for recipe in uow.ports.recipes:
        if not recipe.is_editable:
            continue
        since = uow.now - RECENT_SECONDS if recipe.by_month else 0
        houses: dict[str, list[str]] = defaultdict(list)
        for house, record in uow.tx.records.accepted_since(org, recipe.operation, since):
            houses[house].append(record)
        for house, records in houses.items():
            needed = records[:_SAMPLES_OF_A_HOUSE] if lists_a_whole_house(recipe) else records
            yield from (_Step(recipe, house, some) for some in batched(needed, _RECORDS_PER_COMMIT))


def _parts(uow: UnitOfWork, streams: Sequence[str]) -> Iterator[Part]:
    """Yield the accepted item of each record that can be read back."""
    uow.prefetch(streams, to_change=False)
    for stream in streams:
        with suppress(DamagedStreamError):
            record = uow.record(stream)
            item = None if record.erased else record.accepted
            if item and item.submitted.export and not uow.vault.is_damaged(item):
                yield Part(uow.vault.content(item.content), record.gis_id)


def _order_unless_recent(
    uow: UnitOfWork, recipe: Recipe, scope: Scope, queries: Iterable[Data]
) -> None:
    """Order each query, unless it is under way or another worker has ordered it for this round."""
    for query in queries:
        name = orders.name_of(uow, recipe, query)
        last = orders.latest(uow, Purpose.SCHEDULED, name, scope.org)
        is_recent = last and 0 <= uow.now - last.ordered_at < uow.ports.timing.compare_every / 2
        if last is None or (last.ended and not is_recent):
            orders.order(uow, Purpose.SCHEDULED, name, scope, query)
