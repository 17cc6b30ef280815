"""Orders the exports that are made only to compare. Each is named by its import and its query."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from gisrelay.application.intake.validation import token
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.content import Content
from gisrelay.domain.errors import NotFoundError
from gisrelay.domain.export import series
from gisrelay.domain.export.events import Ordered, Purpose
from gisrelay.domain.export.pages import first_page
from gisrelay.domain.export.state import Export
from gisrelay.domain.organisation import Scope
from gisrelay.domain.recipes.by_date import ByDate
from gisrelay.domain.recipes.default_recipe import Part
from gisrelay.domain.recipes.recipe import MAX_RECORDS_PER_WIDER_EXPORT, Recipe
from gisrelay.domain.timing import DAY_SECONDS
from gisrelay.domain.values import Data, Instant, Stage, batched

_BUSY_FOR_SECONDS = 35 * DAY_SECONDS  # finding out anew costs a page that may be thrown away


def queries_for(recipe: Recipe, parts: Iterable[Part], *, wide: bool = False) -> Iterator[Data]:
    """Yield the queries that delivery would read these records by, or else its wider ones."""
    groups: dict[str, list[Part]] = defaultdict(list)
    for part in parts:
        groups[token([part.content.house, recipe.reading(part.content)])].append(part)
    for group in groups.values():
        most = MAX_RECORDS_PER_WIDER_EXPORT if wide else recipe.read_limit(group[0].content)
        for some in batched(group, most or len(group)):
            if query := recipe.wider_query(some) if wide else recipe.query(some):
                yield query


def name_of(uow: UnitOfWork, recipe: Recipe, query: Data) -> str:
    """Return the name by which an export of that query is found again."""
    return f"{recipe.operation} {token([uow.ports.stand, query])}"


def latest(uow: UnitOfWork, purpose: Purpose, name: str, org: str | None) -> Export | None:
    """Return the export of that name that was ordered last, however it has fared."""
    stream = uow.tx.exports.latest(purpose, name, org, complete=False)
    return uow.export(stream) if stream else None


def order(
    uow: UnitOfWork,
    purpose: Purpose,
    name: str,
    scope: Scope,
    query: Data,
    *,
    not_before: Instant = 0,
    record: str | None = None,
) -> Export:
    """Order an export of the scope's organisation, house and operation."""
    codec, stream = uow.ports.codec, uow.ports.ids.guid()
    outdated = codec.layout(scope.operation).outdated
    query = {field: value for field, value in query.items() if field not in outdated}
    query = codec.normalised(scope.operation, (), first_page(scope.operation, query), "query")
    ordered = Ordered(
        scope.org,
        scope.operation,
        purpose,
        uow.vault.put_query(stream, Content(query, {})),
        name=name,
        not_before=not_before,
        house=scope.house,
        record=record,
    )
    return uow.change_export(stream, None, [ordered])


def recipe_of(uow: UnitOfWork, export: Export) -> Recipe:
    """Return the recipe that reads an export's rows. Raises `NotFoundError`."""
    operation = export.ordered.name.partition(" ")[0]
    if (recipe := uow.ports.recipes.get(operation)) is None:
        raise NotFoundError(f"this process lacks the recipe of {operation}: name it in `recipes`")
    return recipe


def is_in_schemas(uow: UnitOfWork, operation: str) -> bool:
    """Return whether the schema package in use has the operation."""
    try:
        uow.ports.codec.layout(operation)
    except NotFoundError:
        return False
    return True


def by_date_of(uow: UnitOfWork, recipe: Recipe) -> ByDate | None:
    """Return the recipe's export by date, if it has one that the schema package has too."""
    by_date = recipe.by_date
    return by_date if by_date and is_in_schemas(uow, by_date.export) else None


def dated_name(uow: UnitOfWork, recipe: Recipe, use: str) -> str:
    """Return the name by which an export by date is found again. `use` is a stage or a month."""
    return f"{recipe.operation} by date for {use} at {uow.ports.stand}"


def rows_per_query(uow: UnitOfWork, recipe: Recipe, org: str) -> float:
    """Return how many rows a query by date has lately brought, or 0 if that is not known."""
    names = (dated_name(uow, recipe, stage) for stage in (Stage.READ, Stage.CHECK))
    exports = filter(None, (latest(uow, Purpose.BY_DATE, name, org) for name in names))
    recent = [each for each in exports if abs(uow.now - each.changed_at) < _BUSY_FOR_SECONDS]
    return max((each.rows / _queries_read(each) for each in recent), default=0)


def _queries_read(export: Export) -> int:
    return max(1, len({series.position(cursor) for cursor in export.cursors[:-1]}))
