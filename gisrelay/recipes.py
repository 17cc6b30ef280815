"""Everything that a host needs to add an operation: a recipe, its labels and its columns.

docs/how-to/add-an-operation.md walks through one, and docs/reference/recipes.md lists the members.
"""

from gisrelay.domain.content import Content
from gisrelay.domain.errors import Problem
from gisrelay.domain.links import Way
from gisrelay.domain.recipes.default_recipe import Part
from gisrelay.domain.recipes.pulling import PulledRecord, Surroundings
from gisrelay.domain.recipes.recipe import Asked, Child, ChildGuard, Recipe, Subject
from gisrelay.domain.recipes.registry import Label, Registration
from gisrelay.domain.recipes.rows import Row
from gisrelay.domain.recipes.spellings import CODED, caseless, day, flag, number, reduced, text
from gisrelay.domain.replies import Line
from gisrelay.domain.values import repeated
from gisrelay.sheets import cells
from gisrelay.sheets.columns import Column
from gisrelay.sheets.table import Table
from gisrelay.sheets.tables import flat_table

__all__ = [
    "CODED",
    "Asked",
    "Child",
    "ChildGuard",
    "Column",
    "Content",
    "Label",
    "Line",
    "Part",
    "Problem",
    "PulledRecord",
    "Recipe",
    "Registration",
    "Row",
    "Subject",
    "Surroundings",
    "Table",
    "Way",
    "caseless",
    "cells",
    "day",
    "flag",
    "flat_table",
    "number",
    "reduced",
    "repeated",
    "text",
]
