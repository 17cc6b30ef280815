"""Batches the pending records as delivery would, but looks nothing up and changes nothing."""

from collections import defaultdict
from collections.abc import Iterator

from gisrelay.application.delivery import batching
from gisrelay.application.intake import validation
from gisrelay.application.ports.read_models import Selection
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.record.state import Item
from gisrelay.domain.values import Data


def planned_requests(uow: UnitOfWork, operation: str) -> Iterator[tuple[str, str, Data]]:
    """Yield the organisation, operation and content of each request that the records would make."""
    batchable: dict[tuple[int, str, str, str], list[Item]] = defaultdict(list)
    for row in uow.tx.records.select(Selection(operation=operation)):
        for rank, item in enumerate(uow.record(row.record).unsettled):
            if not (validated := uow.vault.validated(item.content)).content.adopt:
                recipe = uow.ports.recipes.recipe_or_default(item.submitted)
                house = "" if recipe.spans_houses else item.house
                batchable[rank, row.org, house, validated.batch].append(item)

    for (_, org, _, _), items in sorted(batchable.items(), key=lambda pair: pair[0][0]):
        recipe, limit = (
            uow.ports.recipes.recipe_or_default(items[0].submitted),
            batching.batch_limit(uow, items[0]),
        )
        start = 0
        while batch := items[start : start + limit]:
            batch = batch[: batching.within_size(uow, batch)]
            start += len(batch)
            contents = (uow.vault.content(item.content) for item in batch)
            yield (
                org,
                items[0].submitted.sent_as or operation,
                recipe.request(
                    [validation.trial_part(recipe, each, uow.ports.ids.guid()) for each in contents]
                ),
            )
