"""Finds the row of a version that is only compared: an accepted item, or a line of a file."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from gisrelay.application.comparing import amendments
from gisrelay.application.delivery import matching
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.matching import locating
from gisrelay.domain.matching.facts import Subject, WholeExport
from gisrelay.domain.recipes.recipe import Recipe
from gisrelay.domain.recipes.rows import ExportIndex, Row
from gisrelay.domain.recipes.wholes import PartOfWhole
from gisrelay.domain.record.state import Item, Record


class Located(NamedTuple):
    """The version's own row, or else the rows that have its natural key and stand in its way."""

    row: Row | None = None
    rivals: Sequence[Row] = ()


def of_item(uow: UnitOfWork, recipe: Recipe, record: Record, item: Item) -> Subject:
    """Return a stored item of a record, ready to be matched."""
    content = amendments.in_full(uow, recipe, record, item)
    row = recipe.ours(content) if item.submitted.amends else uow.vault.row(recipe, item.content)
    return Subject(record, recipe, content, row, compared=item)


def renewed(recipe: Recipe, ours: Row, rows: ExportIndex) -> Row | None:
    """Return a part's row by its natural key, even if its whole has ended. Its id may be new."""
    if not (isinstance(recipe, PartOfWhole) and ours.natural_key):
        return None
    same = rows.matching(replace(ours, closed=True), None)
    return same[0] if len(same) == 1 else None


def locate(uow: UnitOfWork, subject: Subject, export: WholeExport) -> Located:
    """Return the row that delivery would take for the version's.

    If the record's row has ended and nothing has taken its place, that row is returned.
    """
    rows, known_id = export.rows, subject.known_id
    known = (
        (rows.by_id(known_id) or renewed(subject.recipe, subject.ours, rows)) if known_id else None
    )
    gis_id = locating.id_to_look_for(subject, rows)
    if gis_id:
        return Located(rows.by_id(gis_id))
    found = matching.matches(uow, subject.record, subject.ours, None, rows, uow.now)
    chosen = locating.choose(subject, found, by_id=False)
    if row := chosen if isinstance(chosen, Row) else known:
        return Located(row)
    return Located(rivals=[*found.taken, *found.free])
