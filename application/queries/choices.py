"""What the console's forms offer to choose from: houses, and kinds of record."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gisrelay.application.queries.directory import directory, house_guid, known_orgs
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.catalogue import FormPhrase
from gisrelay.domain.directory.sources import Source
from gisrelay.domain.errors import InvalidRecordError, Problem

MOST_HOUSES = 150
"""More houses than this are not listed, and have to be typed."""


class KindOfRecord(NamedTuple):
    """An import that has a recipe, and whether its records go by month and lie in houses."""

    operation: str
    by_month: bool
    has_house: bool


@dataclass(frozen=True, slots=True)
class FormOptions:
    """What a form offers: the kinds of record, and the addresses of each organisation's houses.

    `houses` is None if there are too many to list.
    """

    kinds: Sequence[KindOfRecord]
    houses: Mapping[str, Mapping[str, str]] | None


def choices(uow: UnitOfWork) -> FormOptions:
    """Return the choices of every organisation that the caller may see."""
    kinds = [KindOfRecord(n.operation, n.by_month, not n.own_book) for n in uow.ports.recipes]
    return FormOptions(kinds, _houses(uow))


def own_house(uow: UnitOfWork, org: str | None, named: str) -> str:
    """Return the GUID of a named house of the organisation. With no `org`, any known one serves.

    Raises `InvalidRecordError` for any other.
    """
    house = house_guid(uow, named)
    owners = {*uow.tx.console_queries.orgs_in_house(house), *directory(uow).contractors(house)}
    if not (org in owners if org else owners):
        raise InvalidRecordError(Problem("house", FormPhrase.OTHER_ORGS_HOUSE()))
    return house


def _houses(uow: UnitOfWork) -> dict[str, dict[str, str]] | None:
    known, found, room = directory(uow), dict[str, dict[str, str]](), MOST_HOUSES
    for org in known_orgs(uow):
        listed = (*known.listed(Source.CONTRACTS, org), *known.listed(Source.SUPPLY_CONTRACTS, org))
        houses = {*listed, *uow.tx.records.houses(org, room + 1)}
        if (room := room - len(houses)) < 0:
            return None
        in_order = known.houses.in_order(houses)
        found[org] = {house: known.houses.of(house) or house for house in in_order}
    return found
