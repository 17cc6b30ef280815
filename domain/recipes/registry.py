"""The recipes in force: gisrelay's own, and the host's."""

from collections.abc import Iterable, Iterator

from gisrelay.domain.errors import NotFoundError
from gisrelay.domain.recipes.accounts import Accounts
from gisrelay.domain.recipes.bills import Bills
from gisrelay.domain.recipes.debts import DebtAnswers
from gisrelay.domain.recipes.default_recipe import DefaultRecipe
from gisrelay.domain.recipes.houses import Houses
from gisrelay.domain.recipes.meters import Meters
from gisrelay.domain.recipes.payments import Payments
from gisrelay.domain.recipes.readings import Readings
from gisrelay.domain.recipes.recipe import Recipe
from gisrelay.domain.record.events import Submitted

BUILT_IN = (Houses(), Accounts(), Meters(), Readings(), Bills(), Payments(), DebtAnswers())


class Registry:
    """A host's recipe takes the place of a built-in one for the same operation."""

    def __init__(self, own: Iterable[Recipe] = ()) -> None:
        self._recipes = {recipe.operation: recipe for recipe in (*BUILT_IN, *own)}

    def __iter__(self) -> Iterator[Recipe]:
        return iter(self._recipes.values())

    def get(self, operation: str) -> Recipe | None:
        """The operation's recipe, if it has one."""
        return self._recipes.get(operation)

    def recipe(self, submitted: Submitted) -> Recipe:
        """The recipe that an item was submitted with. To go on without it would not be safe."""
        recipe = self.get(submitted.operation)
        if recipe is None or recipe.export != submitted.export:
            raise NotFoundError(
                f"records of {submitted.operation} were submitted with a recipe that this "
                "process lacks: name it in the setting `recipes`"
            )
        return recipe

    def form(self, submitted: Submitted) -> DefaultRecipe:
        """How an item is sent."""
        return self.recipe(submitted) if submitted.export else DefaultRecipe()

    def referred_by(self, field: str) -> Recipe | None:
        """The recipe whose records a reference in that field means, unless it says otherwise."""
        return next((recipe for recipe in self if field in recipe.referred_as), None)
