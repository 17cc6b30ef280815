"""The board: for each house, how much of a month has been placed."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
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
"""How many houses one query reads, or asks about."""


class BoardPlace(NamedTuple):
    """Where a page begins: its first house, with that house's organisation."""

    org: str = ""
    house: str = ""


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
    """Return the one organisation that has records in the named house, and that house's GUID."""
    house = house_guid(uow, named)
    orgs = [each for each in uow.tx.console_queries.orgs_in_house(house) if org in (None, each)]
    if len(orgs) != 1:
        cause = DeadlinePhrase.SEVERAL_ORGS() if orgs else DeadlinePhrase.UNKNOWN_HOUSE(house=named)
        raise InvalidRecordError(Problem("house", cause))
    return orgs[0], house


def board(uow: UnitOfWork, org: str | None, period: str, place: BoardPlace) -> Board:
    """Return a page of one organisation's houses, or of all, in the order of their addresses."""
    house_month.require_index(uow)
    orgs = directory(uow).orgs.in_order({each[0] for each in uow.tx.records.count(org)})
    found = list(islice(_houses_from(uow, orgs, place), HOUSES_PER_PAGE + 1))
    rows = []
    for owner, house in found[:HOUSES_PER_PAGE]:
        month = HouseMonth(uow, owner, house, period)
        rows.append(BoardRow(owner, house, {kind: month.tally(kind).coverage for kind in COUNTED}))

    following = found[-1] if found[HOUSES_PER_PAGE:] else None
    # An organisation may have no house at all, so the last page speaks for every one.
    shown = dict.fromkeys(each.org for each in rows) if following else orgs
    return Board(rows, following, [n for n in shown if house_month.houseless(uow, n, period)])


def _houses_from(uow: UnitOfWork, orgs: Sequence[str], first: BoardPlace) -> Iterator[BoardPlace]:
    for org in orgs[orgs.index(first.org) if first.org in orgs else 0 :]:
        houses = _by_address(uow, org, first.house if org == first.org else "")
        yield from (BoardPlace(org, house) for house in houses)


def _by_address(uow: UnitOfWork, org: str, first: str) -> Iterator[str]:
    """Yield an organisation's houses from `first` on, and last those that have no address.

    The database knows no addresses. So a few houses are read and sorted, and many are found by
    going through the directory in its order.
    """
    addresses, records = directory(uow).houses, uow.tx.records
    if len(few := records.houses(org, HOUSES_PER_BLOCK)) < HOUSES_PER_BLOCK:
        in_order = addresses.in_order(few)
        yield from in_order[in_order.index(first) if first in in_order else 0 :]
        return
    named = addresses.named_from(first)
    while block := list(islice(named, HOUSES_PER_BLOCK)):
        yield from addresses.in_order(records.houses_among(org, block))
    start: str | None = "" if addresses.of(first) else first
    while start is not None:
        block = list(records.houses(org, HOUSES_PER_BLOCK + 1, start))
        start = block.pop() if block[HOUSES_PER_BLOCK:] else None
        yield from (house for house in block if not addresses.of(house))
