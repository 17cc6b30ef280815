"""Guards a request that repeats other rows from a snapshot, as a flat's may repeat its house.

Such a request would undo a change made to those rows after the snapshot. So an item that repeats
a row, and an item that changes that row, are never both past their snapshots.
"""

from gisrelay.application.claims import id_claim, rewrite_claim
from gisrelay.application.delivery.completing import Completion
from gisrelay.application.intake import validation
from gisrelay.application.ports.work import Awaited
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.content import Content
from gisrelay.domain.errors import InvalidRecordError
from gisrelay.domain.recipes.rows import ExportIndex, Row
from gisrelay.domain.record.state import Phase, Record

_BEFORE_THE_SNAPSHOT = (Phase.QUEUED, Phase.READING, Phase.ASKING)


def with_parents(
    uow: UnitOfWork, record: Record, completion: Completion, theirs: Row | None, rows: ExportIndex
) -> Completion:
    """Add to an item the rows that its request must repeat, less what no import takes."""
    item = record.shown
    recipe = uow.ports.recipes.recipe(item.submitted)
    content: Content = (completion.filed or uow.vault.filed(item.content)).content
    lost: list[str] = []
    while (
        not content.adopt and (whole := recipe.with_parents(content, theirs, rows, lost)) != content
    ):
        try:
            filed = validation.file(uow.ports, record.operation, recipe, whole)
        except InvalidRecordError as error:
            if error.problems[0].field in lost:
                raise
            lost.append(error.problems[0].field)
        else:
            return Completion(filed, (*completion.lost, *lost))
    return completion


def owners(uow: UnitOfWork, record: Record, gis_ids: tuple[str, ...]) -> list[Record]:
    """Return the records of the rows that an item would repeat."""
    claims = map(id_claim, gis_ids)
    streams = (uow.tx.records.rival(record.id, record.org, record.operation, c) for c in claims)
    return [uow.record(stream) for stream in streams if stream]


def obstacle(
    uow: UnitOfWork, record: Record, gis_id: str | None, parents: list[Record]
) -> Awaited | None:
    """Return a record on its way to GIS that changes one of those parents, or repeats this row."""
    others = list(parents)
    if gis_id and uow.ports.recipes.recipe(record.shown.submitted).rewrites_parents:
        others += map(uow.record, sorted(uow.tx.records.claimants(rewrite_claim(gis_id))))
    for other in others:
        is_on_its_way = other.current and other.current.phase not in _BEFORE_THE_SNAPSHOT
        if is_on_its_way and other.org == record.org:
            return Awaited(other.operation, uow.vault.text(other.key))
    return None
