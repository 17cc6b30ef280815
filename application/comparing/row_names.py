"""Names the flats, accounts and meters that a diff mentions by id, with no further call to GIS."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from gisrelay.application.claims import id_claim
from gisrelay.application.comparing.diff import DiffLine
from gisrelay.application.comparing.diff_plan import Portion
from gisrelay.application.comparing.surveys import Surveyor
from gisrelay.application.references.books import BookCache
from gisrelay.application.references.own_rows import held_rows
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.catalogue import DriftPhrase, Text
from gisrelay.domain.errors import DamagedStreamError
from gisrelay.domain.links import Way
from gisrelay.domain.numbered import BLOCK, ROOM, Candidate
from gisrelay.domain.recipes.recipe import Recipe

_PHRASES = {
    Way.FLAT: DriftPhrase.FLAT,
    Way.ACCOUNT: DriftPhrase.ACCOUNT,
    Way.SERIAL: DriftPhrase.METER,
}


def names_in(
    uow: UnitOfWork, surveyor: Surveyor, recipe: Recipe, portion: Portion, lines: Iterable[DiffLine]
) -> dict[str, Text]:
    """Return a name for each id in a compared portion's labels and values whose number is known."""
    wanted = {each for line in lines for each in line.mentioned_ids}
    if not wanted:
        return {}
    known = [*_ours(uow, surveyor.org, wanted), *_listed(uow, surveyor, recipe, portion)]
    return {
        gis_id: _PHRASES[way](number=number)
        for gis_id, way, number in known
        if number and gis_id in wanted
    }


def _labelled(way: Way, rows: Iterable[Candidate]) -> Iterator[tuple[str, Way, str]]:
    return ((row.gis_id, way, row.number) for row in rows if row.kind not in (BLOCK, ROOM))


def _ours(uow: UnitOfWork, org: str, ids: Iterable[str]) -> Iterator[tuple[str, Way, str]]:
    for stream in {each for gis_id in ids for each in uow.tx.claims.claimants(id_claim(gis_id))}:
        with suppress(DamagedStreamError):
            record = uow.record(stream)
            if record.org == org and (listed := uow.ports.recipes.list_of(record.operation)):
                rows = held_rows(uow, listed, record).values()
                yield from _labelled(listed.way, rows)


def _listed(
    uow: UnitOfWork, surveyor: Surveyor, recipe: Recipe, portion: Portion
) -> Iterator[tuple[str, Way, str]]:
    """Yield the rows of the house's cached lists, and then of the parents that the diff read."""
    recipes, books = uow.ports.recipes, BookCache(uow, surveyor.org)
    for listed in recipes.house_lists() if portion.house else ():
        rows = books.kept_rows(listed, portion.house) or {}
        yield from _labelled(listed.way, rows.values())
    parent = recipes.get(recipe.surveyed_through or "")
    if parent and parent.house_list and portion.house and (portion.period or not recipe.by_month):
        read = surveyor.survey(uow, parent, portion.house).rows
        yield from ((str(row.gis_id), parent.house_list.way, row.label) for row in read)
