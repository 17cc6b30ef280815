"""Recipes for a row that holds other rows, as a supply contract holds its addresses.

The *whole* and its *parts* have an import each, and either gives the whole a new version. The
whole's own export lacks its parts, and yet its import may replace them all.
`application/delivery/whole_and_parts.py` reads the parts for an update, and lets the imports take
turns.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from typing import ClassVar

from gisrelay.domain.content import Content
from gisrelay.domain.recipes.house_list import CachedList
from gisrelay.domain.recipes.recipe import Recipe
from gisrelay.domain.recipes.rows import ExportIndex, Row
from gisrelay.domain.values import Data


def parts_prefix(whole: str) -> str:
    """Return what the natural key of each part begins with. A deletion has it as its likeness."""
    return f"in {whole} "


class Versioned(Recipe, ABC):
    """What the recipes of a whole and of its parts have in common."""

    can_clear = True

    @abstractmethod
    def holds_all(self, content: Content, theirs: Row) -> bool:
        """Return whether GIS's row is seen to hold everything that the content gives."""

    def relocated(self, gis_id: str, named: Row, rows: ExportIndex) -> str | None:
        """Go by the natural key: GIS may renew a part's id, and a result's GUID may be any id."""
        same = rows.matching(named, None)
        return same[0].gis_id if len(same) == 1 else gis_id


class PartOfWhole(Versioned, ABC):
    """The recipe of a part."""

    @abstractmethod
    def whole_of(self, content: Content) -> str:
        """Return GIS's id for the whole that the content is a part of."""


class Whole(Versioned, ABC):
    """The recipe of a whole."""

    parts_list: ClassVar[CachedList]
    """The export of a whole's parts. It is given the whole's id in place of a house."""

    parts_field: ClassVar[str]
    """The path of the field in which the whole's import carries its parts."""

    @abstractmethod
    def repeats_parts(self, content: Content) -> bool:
        """Return whether this update must carry every part that GIS is to keep."""

    @abstractmethod
    def are_all_parts(
        self, theirs: Row, pages: Sequence[Sequence[Data]], known: Collection[str]
    ) -> bool:
        """Return whether the pages list all of the row's version, with the known natural keys."""

    @abstractmethod
    def with_parts(self, theirs: Row, parts: Sequence[Data], sent: Sequence[Content]) -> Row:
        """Return GIS's row with its exported parts. `sent` is what our records of parts gave."""
