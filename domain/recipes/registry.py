"""The operations that a relay knows: each with its recipe, its labels and its spreadsheet columns.

`gisrelay/operations.py` lists the built-in ones. Nothing here names any of them.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from gisrelay.domain.content import Content
from gisrelay.domain.errors import NotFoundError
from gisrelay.domain.links import Way, field_of
from gisrelay.domain.recipes.default_recipe import DefaultRecipe
from gisrelay.domain.recipes.house_list import CachedList, CodedList, HouseList
from gisrelay.domain.recipes.recipe import Child, Recipe
from gisrelay.domain.recipes.wholes import Whole
from gisrelay.domain.record.events import Submitted
from gisrelay.domain.values import Data


class Label(NamedTuple):
    """An operation's everyday name, as the console shows it in each language."""

    en: str
    ru: str


class Columns(Protocol):
    """A `Table` of spreadsheet columns. The registry only carries it for the spreadsheet code."""

    @property
    def name(self) -> str:
        """The word that `gisrelay template` knows the columns by."""


@dataclass(frozen=True, slots=True)
class Registration:
    """Everything that gisrelay is told about one import operation.

    `label` names the import in the console, and `export_label` the export that reads it back.
    Without a label the console shows GIS's own name. Without a `table`, a spreadsheet holds the
    operation's records in its JSON column.

        Registration(ParkingSpaces(), Label(en="Parking spaces", ru="Машино-места"))
    """

    recipe: Recipe
    label: Label | None = None
    export_label: Label | None = None
    table: Columns | None = None


class Registry:
    """The registered operations. Iterating yields the recipes in force.

    A later registration of an operation replaces the earlier one's recipe, and keeps the labels
    and columns that it does not give itself.
    """

    def __init__(self, registrations: Iterable[Registration]) -> None:
        self._all = list(registrations)
        self._recipes = {each.recipe.operation: each.recipe for each in self._all}
        # The first recipe that lists a field decides, and `refers_to` goes before `referred_as`.
        last_first = list(self)[::-1]
        self._referred = {field: n.operation for n in last_first for field in n.referred_as}
        self._referred |= {field: to for n in last_first for field, to in n.refers_to.items()}

    def __iter__(self) -> Iterator[Recipe]:
        return iter(self._recipes.values())

    def get(self, operation: str) -> Recipe | None:
        """Return the operation's recipe, if it has one."""
        return self._recipes.get(operation)

    def recipe(self, submitted: Submitted) -> Recipe:
        """Return the recipe that an item was submitted with.

        Raises `NotFoundError` if this process lacks it, since going on without would be unsafe.
        """
        recipe = self.get(submitted.operation)
        if recipe is None or recipe.export != submitted.export:
            raise NotFoundError(
                f"records of {submitted.operation} were submitted with a recipe that this "
                "process lacks: name it in the setting `recipes`"
            )
        return recipe

    def recipe_or_default(self, submitted: Submitted) -> DefaultRecipe:
        """Return the recipe that sends an item: the default one, if it has no read-back."""
        return self.recipe(submitted) if submitted.export else DefaultRecipe()

    def referred_by(self, field: str) -> Recipe | None:
        """Return the recipe of the records that a reference in that field means by default."""
        return self._recipes.get(self._referred.get(field, ""))

    def field_at(self, operation: str, place: str) -> str:
        """Return the name under which recipes list the field at a place in a record or query.

        A name that several kinds of row share is listed after its parent's, or its operation's.
        """
        field, parent = field_of(place), field_of(place.rpartition(".")[0])
        qualified = f"{parent if place.count('.') > 1 else operation}.{field}"
        return qualified if self.referred_by(qualified) else field

    def lasting_query(self, export: str, query: Data) -> Data:
        """Return a host's query as the recipes would have it, so that no reference goes stale."""
        for recipe in self:
            query = recipe.lasting_query(export, query)
        return query

    def cached_lists(self) -> list[CachedList]:
        """Return the `house_lists`, and the lists of the parts of each whole."""
        return [*self.house_lists(), *(n.parts_list for n in self if isinstance(n, Whole))]

    def keeper_of(self, book: int) -> Recipe | None:
        """Return the recipe whose records are the elements of an organisation's own book."""
        return next((recipe for recipe in self if recipe.own_book == book), None)

    def with_service_lines(self) -> Recipe | None:
        """Return the recipe whose records may name a service without its book."""
        return next((recipe for recipe in self if recipe.service_lines), None)

    def house_lists(self) -> list[HouseList]:
        """Return the lists that references are looked up in, the latest registration's first."""
        return [each.recipe.house_list for each in reversed(self._all) if each.recipe.house_list]

    def coded_lists(self) -> list[CodedList]:
        """Return those of the `house_lists` whose elements have codes."""
        return [each for each in self.house_lists() if isinstance(each, CodedList)]

    def list_for(self, way: Way) -> HouseList:
        """Return the list in which a reference that is written that way is looked up."""
        return next(each for each in self.house_lists() if each.way == way)

    def list_of(self, operation: str) -> HouseList | None:
        """Return the list whose rows are that operation's records, if there is one."""
        return next((each for each in self.house_lists() if each.operation == operation), None)

    def house_for_child(self, operation: str, parent: Content, child: Child | None) -> str | None:
        """Return the house that a child of that parent must be in, if any recipe demands one.

        A recipe that has been replaced is asked too, since this is a fact about GIS's objects.
        """
        recipes = (n.recipe for n in reversed(self._all) if n.recipe.operation == operation)
        houses = (recipe.house_for_child(parent, child) for recipe in recipes)
        return next((house for house in houses if house is not None), None)

    def operation_named(self, name: str) -> str:
        """Return the operation whose table has a name such as `bills`, or else the name itself."""
        return next((each for each, table in self.tables().items() if table.name == name), name)

    def labels(self, language: str) -> dict[str, str]:
        """Return the labels in "en" or "ru", by the names of the imports and their exports."""
        return {
            name: label.ru if language == "ru" else label.en
            for each in self._all
            for name, label in (
                (each.recipe.operation, each.label),
                (each.recipe.export, each.export_label),
            )
            if label
        }

    def tables(self) -> dict[str, Columns]:
        """Return the spreadsheet columns of each operation that has its own."""
        return {each.recipe.operation: each.table for each in self._all if each.table}
