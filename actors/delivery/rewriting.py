"""Guards a request that repeats other rows from a snapshot, as a flat's may repeat its house.

Such a request would undo a change made to those rows after the snapshot. So an item that repeats
a row, and an item that changes that row, are never both past their snapshots.
"""

from gisrelay.actors.claims import id_claim, rewrite_claim
from gisrelay.actors.delivery.completing import Completion
from gisrelay.actors.ports.work import Awaited
from gisrelay.actors.taking import intake
from gisrelay.actors.turn import Turn
from gisrelay.domain.content import Content
from gisrelay.domain.errors import InvalidRecordError
from gisrelay.domain.recipes.rows import Holdings, Row
from gisrelay.domain.record.state import Phase, Record

_BEFORE_THE_SNAPSHOT = (Phase.QUEUED, Phase.READING, Phase.ASKING)


def with_parents(
    turn: Turn, record: Record, completion: Completion, theirs: Row | None, rows: Holdings
) -> Completion:
    """Add to an item the rows that its request must repeat, less what no import takes."""
    item = record.shown
    recipe = turn.ports.recipes.recipe(item.submitted)
    content: Content = (completion.filed or turn.vaulted.filed(item.content)).content
    lost: list[str] = []
    while (
        not content.adopt and (whole := recipe.with_parents(content, theirs, rows, lost)) != content
    ):
        try:
            filed = intake.file(turn.ports, record.operation, recipe, whole)
        except InvalidRecordError as error:
            if error.problems[0].field in lost:
                raise
            lost.append(error.problems[0].field)
        else:
            return Completion(filed, (*completion.lost, *lost))
    return completion


def owners(turn: Turn, record: Record, gis_ids: tuple[str, ...]) -> list[Record]:
    """Return the records of the rows that an item would repeat."""
    claims = map(id_claim, gis_ids)
    streams = (turn.tx.records.rival(record.id, record.org, record.operation, c) for c in claims)
    return [turn.record(stream) for stream in streams if stream]


def obstacle(
    turn: Turn, record: Record, gis_id: str | None, parents: list[Record]
) -> Awaited | None:
    """Return a record on its way to GIS that changes one of those parents, or repeats this row."""
    others = list(parents)
    if gis_id and turn.ports.recipes.recipe(record.shown.submitted).rewrites_parents:
        others += map(turn.record, sorted(turn.tx.records.claimants(rewrite_claim(gis_id))))
    for other in others:
        is_on_its_way = other.current and other.current.phase not in _BEFORE_THE_SNAPSHOT
        if is_on_its_way and other.org == record.org:
            return Awaited(other.operation, turn.vaulted.text(other.key))
    return None
