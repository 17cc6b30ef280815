"""What the XSD cannot say about an import: its natural key, and how to read it back."""

from gisrelay.domain.errors import NotFoundError
from gisrelay.domain.recipes.accounts import Accounts
from gisrelay.domain.recipes.recipe import Recipe

RECIPES: tuple[Recipe, ...] = (Accounts(),)


def recipe_for(operation: str) -> Recipe:
    """The recipe of an import that a user named."""
    for recipe in RECIPES:
        if recipe.operation == operation:
            return recipe
    known = ", ".join(recipe.operation for recipe in RECIPES)
    raise NotFoundError(f"gisrelay cannot deliver {operation!r}; it delivers {known}")


def recipe_using(operation: str) -> Recipe:
    """The recipe that a message belongs to, be it the import or the export."""
    return next(each for each in RECIPES if operation in (each.operation, each.export))
