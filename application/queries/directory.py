"""Reads the directory: names, addresses, and each organisation's houses. Nothing here calls GIS."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from gisrelay.application import directory_exports
from gisrelay.application.ports import Ports
from gisrelay.application.queries.house_numbers import house_numbers
from gisrelay.application.unit_of_work import UnitOfWork, read_unit
from gisrelay.domain.directory.directory import Directory, Learnt
from gisrelay.domain.directory.names import Named, is_name
from gisrelay.domain.directory.sources import Source
from gisrelay.domain.errors import DamagedStreamError, InvalidRecordError
from gisrelay.domain.incoming import Feed
from gisrelay.domain.values import guid

_LENT = ("lent",)


def directory(uow: UnitOfWork) -> Directory:
    """Return the directory as the caller may know it, for use within this unit of work."""
    whole, limit = _whole(uow), uow.ports.limit
    return whole.within(limit, partial(may_know_house, uow)) if limit.is_set else whole


def may_know_house(uow: UnitOfWork, house: str) -> bool:
    """Return whether a house is within the caller's limit: it is, unless it is others' alone."""
    owners = {*uow.tx.console_queries.orgs_in_house(house), *_whole(uow).contractors(house)}
    return not owners or any(map(uow.ports.limit.allows, owners))


def _whole(uow: UnitOfWork) -> Directory:
    """Return the directory as it is now. This costs one query unless the directory has changed."""
    streams, cache = directory_exports.kept_streams(uow), uow.ports.directory_cache
    if (found := cache.get(streams)) is None:
        lent = cache.get(_LENT)
        learnt = [*(lent.learnt if lent else ()), *_learnt(uow, streams)]
        found = Directory(uow.ports.given_names, learnt)
        cache.clear()
        cache.update({streams: found} | ({_LENT: lent} if lent else {}))
    return found


def read_directory(ports: Ports) -> Directory:
    """Return the directory as it is now, to a caller that is in no unit of work.

    The first look for what may be a house's unique number reads the database again.
    """

    def numbers() -> list[Named]:
        with read_unit(ports) as later:
            return house_numbers(later)

    def may_know(house: str) -> bool:
        with read_unit(ports) as later:
            return may_know_house(later, house)

    with read_unit(ports) as uow:
        whole = _whole(uow)
    known = whole.within(ports.limit, may_know) if ports.limit.is_set else whole
    return known.for_one_reader(numbers)


def lend_directory(lender: Ports, borrower: Ports) -> None:
    """Let ports whose database has learnt nothing, such as a dry run's, use another's directory."""
    with read_unit(lender) as uow:
        numbers = [{"guid": each.guid, "number": each.name} for each in house_numbers(uow)]
        learnt = [*directory(uow).learnt, Learnt(Source.RECORDS, "", uow.now, numbers)]
    borrower.directory_cache.clear()
    borrower.directory_cache[_LENT] = Directory(lender.given_names, learnt)


def known_houses(uow: UnitOfWork, org: str) -> list[str]:
    """Return the houses that GIS last listed for an organisation, and those of its records."""
    known = directory(uow)
    listed = (*known.listed(Source.CONTRACTS, org), *known.listed(Source.SUPPLY_CONTRACTS, org))
    return sorted({*listed, *uow.tx.records.houses(org)})


def known_orgs(uow: UnitOfWork) -> list[str]:
    """Return the caller's organisations: all that have records, rights, a feed or a setting."""
    if (own := uow.ports.limit.orgs) is not None:
        return list(own)
    known = directory(uow)
    given = [*(each.guid for each in known.given.orgs), *known.given.other_orgs]
    with_records = (org for org, _, _, count in uow.tx.records.count(None) if count)
    fed = (
        org for feed in Feed for org in (*uow.tx.incoming.orgs(feed), *subscribed_orgs(uow, feed))
    )
    return sorted({*known.delegators(), *given, *with_records, *fed})


def subscribed_orgs(uow: UnitOfWork, feed: Feed) -> set[str]:
    """Return the organisations for which this process's settings switch a feed on."""
    found = {each.org for each in uow.ports.subscriptions if each.feed is feed}
    for each in uow.ports.subscriptions_by_name:
        with suppress(InvalidRecordError):  # a worker refuses to start, and says why
            found |= {directory(uow).orgs.resolve(each.org, "org")} if each.feed is feed else set()
    return found


def house_address(uow: UnitOfWork, guid: str) -> str | None:
    """Return a house's address, if the settings or GIS have given it."""
    return directory(uow).houses.of(guid.lower())


def org_guid(where: Ports | UnitOfWork, value: object, field: str = "org") -> str:
    """Return the orgPPAGUID that a user's value is or names. Raises `InvalidRecordError`."""
    org = _of(where).orgs.resolve(value, field) if is_name(value) else guid(value, field)
    return (where if isinstance(where, Ports) else where.ports).limit.checked(org, field)


def house_guid(where: Ports | UnitOfWork, value: object, field: str = "house") -> str:
    """Return the FIAS GUID that a user's value is or names. Raises `InvalidRecordError`."""
    return _of(where).houses.resolve(value, field) if is_name(value) else guid(value, field)


def _of(where: Ports | UnitOfWork) -> Directory:
    if isinstance(where, Ports):
        return read_directory(where)
    return directory(where).for_one_reader(partial(house_numbers, where))


def _learnt(uow: UnitOfWork, streams: Sequence[str]) -> Iterator[Learnt]:
    for export in directory_exports.readable(uow, streams):
        ordered = export.ordered
        if export.is_complete and ordered.operation in list(Source):
            try:
                rows = directory_exports.rows_of(uow, export)
            except DamagedStreamError:  # `audit verify` reports it, and asking GIS again mends it
                continue
            yield Learnt(Source(ordered.operation), ordered.org, export.ordered_at, rows)
