"""All that a host needs to write a recipe of its own. docs/reference/recipes.md shows how."""

from gisrelay.domain.content import Content
from gisrelay.domain.errors import Problem
from gisrelay.domain.recipes.default_recipe import Part
from gisrelay.domain.recipes.recipe import Asked, Recipe
from gisrelay.domain.recipes.rows import Row
from gisrelay.domain.recipes.spellings import CODED, caseless, day, flag, number, reduced, text
from gisrelay.domain.replies import Line
from gisrelay.domain.values import repeated

__all__ = [
    "CODED",
    "Asked",
    "Content",
    "Line",
    "Part",
    "Problem",
    "Recipe",
    "Row",
    "caseless",
    "day",
    "flag",
    "number",
    "reduced",
    "repeated",
    "text",
]
