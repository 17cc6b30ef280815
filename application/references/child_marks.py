"""Lists the marks that a row's children bear, whichever way they name it.

`claims.link_claims` gives the same marks from the side of a reference.
"""

from collections.abc import Iterator

from gisrelay.application.claims import (
    child_claim,
    element_code_claim,
    element_name_claim,
    numbered_claim,
    room_claim,
    unique_claim,
)
from gisrelay.application.references.books import name_given_by
from gisrelay.application.references.own_rows import held_rows
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.links import ANY_BOOK, CODE_ID
from gisrelay.domain.numbered import ROOM, own_number
from gisrelay.domain.recipes.house_list import HouseList
from gisrelay.domain.recipes.rows import Row
from gisrelay.domain.record.state import Record


def marks_of(uow: UnitOfWork, parent: Record, shown: Row | None) -> set[str]:
    """Return the marks of the references that mean the parent's live row.

    The record and the row that a snapshot has `shown` both count: a record that was adopted may
    not know its numbers, and an export may lag.
    """
    marks = {child_claim(parent.operation, uow.vault.text(parent.key))} if parent.live_id else set()
    recipes = uow.ports.recipes
    if listed := recipes.list_of(parent.operation):
        marks.update(_as_held(uow, listed, parent, is_shown=shown is not None))
        marks.update(_as_shown(listed, parent.shown.house, shown) if shown else ())
    if (recipe := recipes.get(parent.operation)) and recipe.own_book:
        marks.update(_of_a_service(uow, recipe.own_book, parent, shown))
    return marks


def _as_held(
    uow: UnitOfWork, listed: HouseList, parent: Record, *, is_shown: bool
) -> Iterator[str]:
    house, row = parent.shown.house, held_rows(uow, listed, parent).get(str(parent.live_id))
    if row is None:
        return
    if unique := row.id(listed.unique_id):
        yield unique_claim(listed.way, house, unique)
    if row.number and row.kind != ROOM:
        yield numbered_claim(listed.way, house, row.number)
    elif row.number and not is_shown:  # only a snapshot has the number of a room's flat
        in_any_flat = room_claim(house, own_number(row.number), "")
        yield from (claim for claim, _, _ in uow.tx.claims.claims_like(in_any_flat))


def _as_shown(listed: HouseList, house: str, row: Row) -> Iterator[str]:
    if unique := row.ids.get(listed.unique_id):
        yield unique_claim(listed.way, house, unique)
    number, room = listed.numbers_of(row)
    if room:
        yield room_claim(house, room, number)
    elif number:
        yield numbered_claim(listed.way, house, number)


def _of_a_service(uow: UnitOfWork, book: int, parent: Record, shown: Row | None) -> Iterator[str]:
    given = name_given_by(uow, parent.accepted) if parent.accepted else ""
    for name in filter(None, (given, shown.label if shown else "")):
        yield from (element_name_claim(each, name) for each in (book, ANY_BOOK))
    if code := uow.vault.ids(parent.ids).get(CODE_ID):
        yield element_code_claim(book, code)
