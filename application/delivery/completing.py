"""Completes an item with what GIS is to keep, and validates the result against the schema.

`domain.matching.keeping` says which fields are ours to clear, and which would be lost.
"""

from dataclasses import replace
from typing import NamedTuple

from gisrelay.application.intake import validation
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.catalogue import CommonPhrase, Text
from gisrelay.domain.content import Content, ValidatedContent
from gisrelay.domain.errors import InvalidRecordError
from gisrelay.domain.matching import keeping
from gisrelay.domain.matching.facts import Subject
from gisrelay.domain.matching.keeping import Write
from gisrelay.domain.recipes.rows import ExportIndex, Row
from gisrelay.domain.values import Instant


class Completion(NamedTuple):
    """An item laid over what GIS holds."""

    validated: ValidatedContent | None = None  # the content to send, unless it is the item's own
    lost: tuple[str, ...] = ()  # the fields of other writers that GIS would lose
    refusal: Text | None = None  # why GIS would accept the update and yet not hold it


def complete(uow: UnitOfWork, subject: Subject, row: Row, lags_to: Instant) -> Completion:
    """Lay the item over GIS's row. Our writes after `lags_to` may not show in that row."""
    recipe, own = subject.recipe, subject.content
    if not recipe.can_clear or own.adopt:
        return Completion()
    ours = our_fields(uow, subject, row, lags_to)
    content = keeping.clearing(subject, ours)
    if refusal := recipe.refusal(content, row):
        # A host's recipe may give a plain string.
        text = refusal if isinstance(refusal, Text) else CommonPhrase.VERBATIM(text=refusal)
        return Completion(refusal=text)

    dropped = list(recipe.loses(content, row))
    while True:
        attempt = replace(content, cleared=(*content.cleared, *dropped))
        try:
            validated = _validated(uow, subject, recipe.completed(attempt, row))
        except InvalidRecordError as error:  # an export may hold what no import takes
            field = keeping.field_to_drop(error.problems[0].field, row, attempt.cleared)
            if field is None:
                return Completion(None, tuple(sorted(row.data.keys() - own.data.keys())))
            dropped.append(field)
        else:
            return Completion(validated, keeping.lost_by_others(dropped, ours, row))


def our_fields(uow: UnitOfWork, subject: Subject, row: Row, lags_to: Instant) -> set[str]:
    """Return the fields of GIS's row that the record's earlier items have sent."""
    earlier = keeping.earlier_writes(subject, row)
    writes = [Write(item, uow.vault.content(item.content)) for item in earlier]
    return keeping.our_fields(subject, writes, row, lags_to)


def with_parents(
    uow: UnitOfWork, subject: Subject, completion: Completion, row: Row | None, rows: ExportIndex
) -> Completion:
    """Add the other rows that the item's request must repeat, less what no import takes."""
    recipe = subject.recipe
    content = completion.validated.content if completion.validated else subject.content
    if not recipe.rewrites_parents or content.adopt:
        return completion
    dropped: list[str] = []
    while (whole := recipe.with_parents(content, row, rows, dropped)) != content:
        try:
            validated = validation.validate_content(
                uow.ports, subject.record.operation, recipe, whole
            )
        except InvalidRecordError as error:
            if error.problems[0].field in dropped:
                raise
            dropped.append(error.problems[0].field)
        else:
            return Completion(validated, (*completion.lost, *dropped))
    return completion


def _validated(uow: UnitOfWork, subject: Subject, completed: Content) -> ValidatedContent | None:
    """Validate completed content. Return None if completing has added nothing to the item."""
    recipe = subject.recipe
    if completed == subject.content:
        return None
    path = recipe.path(completed.element, completed.context)
    data = uow.ports.codec.normalised(recipe.operation, path, completed.data, "data")
    completed = replace(completed, data=data)
    if completed == subject.content:
        return None
    return validation.validate_content(uow.ports, recipe.operation, recipe, completed)
