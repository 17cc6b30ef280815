"""Says what is cached of the rows of an export that was ordered to follow references."""

from collections.abc import Iterable

from gisrelay.application.claims import ERASED, id_claim, numbered_claim
from gisrelay.application.references.lookups import every_lookup
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.book_names import NAME
from gisrelay.domain.directory.books import elements_in_force
from gisrelay.domain.export import premises
from gisrelay.domain.export.state import Export
from gisrelay.domain.recipes.house_list import HouseList
from gisrelay.domain.recipes.recipe import Asked
from gisrelay.domain.values import Data


def elements_in(uow: UnitOfWork, export: Export, rows: Iterable[Data]) -> list[Data]:
    """Return the elements to cache of a page's rows, each with a `Code` and a `GUID`."""
    for lookup in every_lookup(uow.ports):
        if export.ordered.name.startswith(lookup.title):
            return list(lookup.elements(rows))
    operation = export.ordered.operation
    operation = premises.FULL if operation == premises.BRIEF else operation
    listed = next((n for n in uow.ports.recipes.cached_lists() if n.export == operation), None)
    if listed is None:
        return _of_a_book(uow, export, list(rows))
    elements = listed.elements(rows)
    if isinstance(listed, HouseList) and listed.is_personal:
        return [n for n in elements if _may_be_kept(uow, listed, export.ordered.house, n)]
    return list(elements)


def _of_a_book(uow: UnitOfWork, export: Export, rows: list[Data]) -> list[Data]:
    """Return a book's elements in force. An own book's recipe tells services from headings."""
    elements, query = list(elements_in_force(rows)), uow.vault.query(export.query).data
    names = {each["guid"]: each["name"] for each in elements}
    if keeper := uow.ports.recipes.keeper_of(int(query["RegistryNumber"])):
        named = [(name, row) for name in list(keeper.row_elements)[:1] for row in rows]
        if (services := keeper.holdings(named, Asked(export.ordered.org, "", query))) is not None:
            names = {each.gis_id: each.label for each in services}
    return [
        {"Code": n["code"], "GUID": n["guid"], NAME: names.get(n["guid"], "")} for n in elements
    ]


def _may_be_kept(uow: UnitOfWork, listed: HouseList, house: str, element: Data) -> bool:
    """Return False for the row of an erased record, which GIS goes on listing.

    One stays if a record now refers to it by its number, since that record holds the number anyway.
    """
    claimants = uow.tx.claims.claimants
    return bool(
        not claimants(ERASED + element["GUID"])
        or claimants(id_claim(element["GUID"]))
        or claimants(numbered_claim(str(listed.way), house, element.get("Number", "")))
    )
