"""Gives each exported row that has several ids the one by which our records know it."""

from dataclasses import replace

from gisrelay.application.claims import id_claim
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.recipes.recipe import Recipe
from gisrelay.domain.recipes.rows import ExportIndex, Row


def as_known(
    uow: UnitOfWork, org: str, recipe: Recipe, rows: ExportIndex | None
) -> ExportIndex | None:
    """Return the rows, each under the newest of its ids that a record has claimed.

    So a record keeps its row when someone else makes a new version of it.
    """
    if rows is None or not any(row.other_ids for row in rows):
        return rows

    def known(row: Row) -> Row:
        ids = (str(row.gis_id), *row.other_ids) if row.other_ids else ()
        claimed = (n for n in ids if uow.tx.claims.rival("", org, recipe.operation, id_claim(n)))
        return replace(row, gis_id=next(claimed, row.gis_id))

    return ExportIndex(map(known, rows))
