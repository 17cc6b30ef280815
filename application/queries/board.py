"""The board: for each house, how much of a month has been placed."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gisrelay.application.queries import house_month
from gisrelay.application.queries.directory import directory, house_guid
from gisrelay.application.queries.house_month import COUNTED, Coverage, HouseMonth
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.catalogue import DeadlinePhrase
from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.domain.timeliness.contents import RecordKind

HOUSES_PER_PAGE = 20

HOUSES_PER_BLOCK = 400
"""The database knows no addresses. So it gives the houses by blocks, and each block is sorted."""


class BoardPlace(NamedTuple):
    """Where a page begins: the first house of its block, and how many of the block it skips."""

    org: str = ""
    house: str = ""
    skipped: int = 0


class BoardRow(NamedTuple):
    """One house of the board."""

    org: str
    house: str
    counts: Mapping[RecordKind, Coverage]


class Board(NamedTuple):
    """A page of the board. `with_houseless` are the organisations that have records in no house."""

    rows: Sequence[BoardRow]
    following: BoardPlace | None
    with_houseless: Sequence[str]


def house_with_records(uow: UnitOfWork, org: str | None, named: str) -> tuple[str, str]:
    """Return the house that a user has named, after the one organisation with records there."""
    house = house_guid(uow, named)
    orgs = [each for each in uow.tx.console_queries.orgs_in_house(house) if org in (None, each)]
    if len(orgs) != 1:
        cause = DeadlinePhrase.SEVERAL_ORGS() if orgs else DeadlinePhrase.UNKNOWN_HOUSE(house=named)
        raise InvalidRecordError(Problem("house", cause))
    return orgs[0], house


def board(uow: UnitOfWork, org: str | None, period: str, place: BoardPlace) -> Board:
    """Return a page of one organisation's houses, or of all, in the order of their addresses."""
    house_month.require_index(uow)
    found = uow.tx.house_index.houses(org, (place.org, place.house), HOUSES_PER_BLOCK + 1)
    addresses = directory(uow).houses

    def order(pair: tuple[str, str]) -> tuple[object, ...]:
        address = addresses.of(pair[1]) or ""
        return pair[0], not address, house_month.in_natural_order(address.casefold()), pair[1]

    block, end = sorted(found[:HOUSES_PER_BLOCK], key=order), place.skipped + HOUSES_PER_PAGE
    rows = []
    for owner, house in block[place.skipped : end]:
        month = HouseMonth(uow, owner, house, period)
        rows.append(BoardRow(owner, house, {kind: month.tally(kind).coverage for kind in COUNTED}))

    following = BoardPlace(*found[-1]) if len(found) > len(block) else None
    following = place._replace(skipped=end) if end < len(block) else following
    # An organisation may have no house at all, so the last page speaks for every one.
    orgs = {n.org for n in rows} if following else {n[0] for n in uow.tx.records.count(org)}
    return Board(
        rows, following, [n for n in sorted(orgs) if house_month.houseless(uow, n, period)]
    )
