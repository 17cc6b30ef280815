"""Completes an update with what GIS holds, so that it clears only what is ours."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from gisrelay.application.intake import validation
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.content import Content, ValidatedContent
from gisrelay.domain.errors import InvalidRecordError
from gisrelay.domain.recipes import merging
from gisrelay.domain.recipes.recipe import Recipe
from gisrelay.domain.recipes.rows import Row
from gisrelay.domain.record.events import Status
from gisrelay.domain.record.state import Item, Record
from gisrelay.domain.values import Instant

_INDEX = re.compile(r"\[\d+\]")


class Completion(NamedTuple):
    """The content to send, unless it is the item's own, and the fields that GIS would lose."""

    filed: ValidatedContent | None = None
    lost: tuple[str, ...] = ()
    refusal: str | None = None  # why GIS would not come to hold the item


def complete(uow: UnitOfWork, record: Record, item: Item, row: Row, lags_to: Instant) -> Completion:
    """Lay an item over GIS's row. Our writes after `lags_to` may not show in that row."""
    recipe, own = uow.ports.recipes.recipe(item.submitted), uow.vault.content(item.content)
    if not recipe.can_clear or own.adopt:
        return Completion()
    sent = _sent_before(uow, record, item, row, lags_to)
    content = replace(own, cleared=tuple(sorted({*own.cleared, *(sent - recipe.paths(own))})))
    if refusal := recipe.refusal(content, row):
        return Completion(refusal=refusal)
    lost = list(recipe.loses(content, row))
    while True:
        dropping = replace(content, cleared=(*content.cleared, *lost))
        try:
            filed = _filed(uow, recipe, own, recipe.completed(dropping, row))
        except InvalidRecordError as error:  # an export may hold what no import takes
            if (field := _blamed(error, row, dropping.cleared)) is None:
                return Completion(None, tuple(sorted(row.data.keys() - own.data.keys())))
            lost.append(field)
        else:
            return Completion(filed, tuple(each for each in lost if not _is_ours(each, sent, row)))


def _is_ours(field: str, sent: set[str], row: Row) -> bool:
    """Whether we sent the field, and GIS's row shows nothing in it that we did not."""
    others = merging.paths(row.data) - sent
    has_ours, has_others = (
        any(merging.lies_in(p, [field]) for p in each) for each in (sent, others)
    )
    return has_ours and not has_others


def _sent_before(
    uow: UnitOfWork, record: Record, item: Item, row: Row, lags_to: Instant
) -> set[str]:
    """Return the fields of that row which are ours, since earlier items of the key sent them."""
    if item.submitted.amends:  # it speaks only of what it changes
        return set()
    recipe = uow.ports.recipes.recipe(item.submitted)
    ours: set[str] = set()
    for earlier in _writes_to(record, row):
        content = uow.vault.content(earlier.content)
        if earlier.changed_at > lags_to:  # the row may still show what this one took away
            ours |= {*content.cleared}
        elif earlier.submitted.amends:
            ours = {path for path in ours if not merging.lies_in(path, content.cleared)}
        else:
            ours = set()
        ours |= recipe.still_ours(content, row)
    return ours


def _writes_to(record: Record, row: Row) -> Iterator[Item]:
    """Yield the items that we sent to the record's present row, oldest first."""
    if row.gis_id != record.gis_id:
        return
    accepted = [each for each in record.items if each.status is Status.ACCEPTED]
    endings = [each.number for each in accepted if each.submitted.ends]
    for each in accepted:
        if each.number > max(endings, default=0) and each.was_sent and each.submitted.export:
            yield each


def _filed(
    uow: UnitOfWork, recipe: Recipe, own: Content, completed: Content
) -> ValidatedContent | None:
    if completed == own:
        return None
    path = recipe.path(completed.element, completed.context)
    data = uow.ports.codec.normalised(recipe.operation, path, completed.data, "data")
    completed = replace(completed, data=data)
    return (
        None
        if completed == own
        else validation.file(uow.ports, recipe.operation, recipe, completed)
    )


def _blamed(error: InvalidRecordError, row: Row, dropped: tuple[str, ...]) -> str | None:
    """Return the smallest part of GIS's row that has the first problem, and is not yet dropped."""
    held = merging.paths(row.data)
    path = _INDEX.sub("", error.problems[0].field).removeprefix("data.")
    while path:
        is_held = any(merging.lies_in(each, [path]) for each in held)
        if is_held and not merging.lies_in(path, dropped):
            return path
        path = path.rpartition(".")[0]
    return None
