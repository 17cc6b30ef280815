"""The plain values that the matching rules decide on.

Throughout the package, `ours` is an item's content in the shape of a row, and an export
`lags_to` the instant after which a write need not show in it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from gisrelay.domain.content import Content
from gisrelay.domain.recipes.default_recipe import Part
from gisrelay.domain.recipes.recipe import Recipe
from gisrelay.domain.recipes.rows import ExportIndex, Row
from gisrelay.domain.record.state import Item, Record
from gisrelay.domain.values import Instant


class WholeExport(NamedTuple):
    """An export that came back whole: its message's id, its rows, and how fresh they are."""

    id: str
    rows: ExportIndex
    lags_to: Instant  # a write after this instant need not show in the rows
    read_at: Instant  # the result is no older than this


@dataclass(frozen=True)
class Subject:
    """The current item of one record, with the stored content that matching it needs."""

    record: Record
    recipe: Recipe
    content: Content  # as the host gave it, with its references followed
    own_row: Row  # that content in the shape of a row
    last_written: Row | None = None  # the record's row as our last accepted item left it
    compared: Item | None = None  # the item, if it is only compared and so need not be current

    @cached_property
    def item(self) -> Item:
        """The item that is being delivered or compared."""
        return self.compared or self.record.shown

    @cached_property
    def ours(self) -> Row:
        """The item's content, ready to compare with GIS's rows."""
        return self.comparable(self.own_row.tied_to(self.content.pulled_id))

    @property
    def known_id(self) -> str | None:
        """GIS's id for the item's row, if the host gave one or the log knows one."""
        named = None if self.item.answers.same_as else self.ours.gis_id  # the answer came later
        return self.record.present_id(named) or self.record.row_of(self.item)

    def comparable(self, row: Row) -> Row:
        """Return a version of the item, marked if being equal to GIS's row would prove too little.

        Taking away a field that is not compared is as invisible as adding one.
        """
        earlier = self.last_written
        if self.item.submitted.ends or not earlier:
            return row
        if not earlier.compared_in_full or not (earlier.given or set()) <= (row.given or set()):
            return replace(row, compared_in_full=False)
        return row

    def is_held_by(self, row: Row) -> bool:
        """Return whether GIS's row has everything that the item gives."""
        return self.recipe.resembles(self.content, row)

    def can_widen(self, gis_id: str | None) -> bool:
        """Return whether the recipe has a wider query for the item that has not been tried."""
        if self.item.reads.is_wide:
            return False
        return self.recipe.wider_query([Part(self.content, gis_id)]) is not None


@dataclass(frozen=True, slots=True)
class Claims:
    """What other records have claimed of some exported rows."""

    owners: Mapping[str, str] = field(default_factory=dict)  # the record, by GIS's id of its row
    keys: frozenset[str] = frozenset()  # the natural keys that they have, or are about to get

    def owner_of(self, row: Row) -> str | None:
        """Return the other record that has the row's id."""
        return self.owners.get(row.gis_id) if row.gis_id else None

    def has_key_of(self, row: Row) -> bool:
        """Return whether another record has the row's natural key, or is about to get it."""
        return row.natural_key in self.keys


class Twin(NamedTuple):
    """An item of another record that is like ours, and that GIS may hold under an unknown id."""

    view: str  # the hash of its content
    saw: tuple[str, ...] = ()  # the ids of the similar rows that its snapshot showed
