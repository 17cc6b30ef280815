"""Follows a reference by key to the id of one of our own records."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property

from gisrelay.application.ports.work import Awaited
from gisrelay.application.references import parent_version
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain import links
from gisrelay.domain.catalogue import CommonPhrase, LinkPhrase
from gisrelay.domain.errors import DamagedStreamError
from gisrelay.domain.links import DeadEnd, Link, Parent, dead_end
from gisrelay.domain.recipes.recipe import Child
from gisrelay.domain.record.state import Record


class ParentFinder:
    """Finds parents for one organisation, in one unit of work.

    The parents of all the `children` are read together, when the first of them is needed.
    """

    def __init__(self, uow: UnitOfWork, org: str, children: Sequence[str]) -> None:
        self._uow = uow
        self._org = org
        self._children = children
        self._is_prefetched = False

    def are_submitted(self, wanted: Iterable[Parent]) -> bool:
        """Return whether each of those parents of the `children` has a record. None is loaded."""
        streams, find = self._streams, self._uow.tx.records.find
        return all(find(self._org, each.operation, each.key) in streams for each in wanted)

    def find(
        self, link: Link, wanted: Parent, own: Record | None, houses: set[str]
    ) -> str | Awaited | DeadEnd:
        """Return the parent's id, and add to `houses` the house that it ties its child to."""
        uow = self._uow
        if not self._is_prefetched:
            uow.prefetch(self._streams, to_change=False)
            self._is_prefetched = True
        stream = uow.tx.records.find(self._org, wanted.operation, wanted.key)
        parent = uow.record(stream) if stream else None
        is_own = own is not None and stream == own.id
        if parent and parent.accepted and not is_own:
            parent = parent_version.as_meant(uow, parent, own)
        if parent is None or parent.accepted is None:
            if is_own:
                return dead_end(LinkPhrase.OWN_ROW_MISSING(place=link.place))
            return Awaited(wanted.operation, wanted.key)

        field, held = links.field_of(link.place), uow.vault.content(parent.accepted.content)
        recipe = uow.ports.recipes.get(parent.operation)
        if recipe and not recipe.can_stand_in(field, held):
            cause = LinkPhrase.WRONG_KIND(key=wanted.key, element=held.element, field=field)
            return dead_end(CommonPhrase.AT_FIELD(field=link.place, cause=cause))
        child = Child(own.operation, own.shown.house) if own else None
        if (house := uow.ports.recipes.house_for_child(parent.operation, held, child)) is not None:
            houses.add(house)
        ids = uow.vault.ids(parent.ids)
        if found := ids.get(wanted.id) if wanted.id else ids.get(field, parent.gis_id):
            return found
        cause = LinkPhrase.NO_SUCH_ID(key=wanted.key, id=wanted.id or "id")
        return dead_end(CommonPhrase.AT_FIELD(field=link.place, cause=cause))

    @cached_property
    def _streams(self) -> dict[str, None]:
        """The records that the `children` refer to by key."""
        uow, keys = self._uow, list[tuple[str, str, str]]()
        for stream in self._children:
            with suppress(DamagedStreamError):  # its own job will be parked
                for link in uow.vault.content(uow.record(stream).shown.content).links:
                    if parent := link.parent:
                        keys.append((self._org, parent.operation, parent.key))
        return dict.fromkeys(uow.tx.records.find_all(dict.fromkeys(keys)))
