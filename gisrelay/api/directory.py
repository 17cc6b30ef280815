"""Asks GIS for the organisations, an organisation's houses, or a reference book."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Generic, NamedTuple, TypeVar

from gisrelay.api.running import Running
from gisrelay.application.intake import directory_orders
from gisrelay.application.intake.export_orders import NO_ORG
from gisrelay.application.ports import Ports
from gisrelay.application.queries.directory import directory, org_guid, read_directory
from gisrelay.application.queries.exports import export_progress
from gisrelay.application.unit_of_work import read_unit
from gisrelay.domain.catalogue import DirectoryPhrase, LinkPhrase, Text
from gisrelay.domain.codes import DENIALS, Meaning, meanings
from gisrelay.domain.directory import sources
from gisrelay.domain.directory.names import natural_order
from gisrelay.domain.directory.sources import GUIDS_PER_QUERY, Source
from gisrelay.domain.errors import IncompleteExportError, InvalidRecordError, NotFoundError, Problem
from gisrelay.domain.links import BOOK_GROUPS, OWN_BOOKS
from gisrelay.domain.timing import DAY_SECONDS
from gisrelay.domain.values import Data, GisError

_ADDRESS_LASTS_SECONDS = 30 * DAY_SECONDS
_MAX_BOOK_DIGITS = 9

_Known = TypeVar("_Known")


@dataclass(frozen=True, slots=True)
class KnownOrg:
    """An organisation, with its orgPPAGUID and its name if one is known.

    `sources` says why it is listed: `delegation`, `records` or `settings`.
    """

    guid: str
    name: str | None
    sources: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class KnownHouse:
    """A house, with its FIAS GUID and its address if one is known.

    `sources` says why it is listed: `management`, `supply`, `records` or `settings`.
    """

    guid: str
    address: str | None
    sources: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class BookElement:
    """An element of a reference book. `parent` is the code of the element that it is nested in.

    `fields` has all its values by GIS's labels, and `name` is the one that best names it.
    """

    code: str
    name: str
    guid: str
    parent: str | None
    fields: Mapping[str, str]


@dataclass(frozen=True, slots=True)
class UnreadSource:
    """An export that could not be read, with the `reason` in words and any `errors` behind it.

    If it is `essential`, the list may lack entries. Otherwise only names or addresses may be
    missing, or the export is for another kind of organisation.
    """

    operation: str
    reason: str
    errors: tuple[GisError, ...] = ()
    essential: bool = False

    def __str__(self) -> str:
        return f"{self.operation} could not be read: {self.reason}"


@dataclass(frozen=True, slots=True)
class Listing(Generic[_Known]):
    """The `items` of a list of organisations or houses, and the sources that are `unread`.

    Iterate over it for the items. For a source that is unread, they include what it gave last.
    """

    items: tuple[_Known, ...]
    unread: tuple[UnreadSource, ...]

    @property
    def complete(self) -> bool:
        """Whether GIS has just given every list that the items are drawn from."""
        return not any(each.essential for each in self.unread)

    def __iter__(self) -> Iterator[_Known]:
        return iter(self.items)

    def __len__(self) -> int:
        return len(self.items)


class _Answer(NamedTuple):
    rows: Sequence[Data] = ()
    unread: UnreadSource | None = None


class DirectoryFetcher:
    """Runs the directory's exports one after another, each on a worker that does nothing else."""

    def __init__(self, ports: Ports, start: Callable[[str], Running]) -> None:
        self._ports = ports
        self._start = start

    def orgs(self) -> Listing[KnownOrg]:
        """Learn who has given us rights, and the names of all the organisations that we know."""
        delegations = self._ask(NO_ORG, Source.DELEGATIONS, {}).unread
        with read_unit(self._ports) as uow:
            known = directory(uow)
            with_records = [org for org, _, _, count in uow.tx.records.count(None) if count]
        found = _by_guid(
            delegation=known.delegators(),
            records=with_records,
            settings=[*(each.guid for each in known.given.orgs), *known.given.other_orgs],
        )
        registry = self._look_up(NO_ORG, Source.REGISTRY, sources.registry_query, sorted(found))
        names = read_directory(self._ports).orgs
        items = (KnownOrg(org, names.of(org), why) for org, why in found.items())
        return Listing(
            tuple(sorted(items, key=lambda each: natural_order(each.name, each.guid))),
            tuple(filter(None, [delegations and replace(delegations, essential=True), registry])),
        )

    def houses(self, named: object) -> Listing[KnownHouse]:
        """Learn an organisation's houses and their addresses."""
        org = org_guid(self._ports, named)
        unread = [self._ask(NO_ORG, Source.REGISTRY, sources.registry_query([org])).unread]
        entry = read_directory(self._ports).registry.get(org)
        unread += self._learn_contracts(org, entry, is_unlisted=not (entry or unread[0]))
        found = self._houses_of(org)
        unread += self._learn_addresses(org, entry, sorted(found))
        addresses = read_directory(self._ports).houses
        items = (KnownHouse(house, addresses.of(house), why) for house, why in found.items())
        return Listing(
            tuple(sorted(items, key=lambda each: natural_order(each.address, each.guid))),
            tuple(filter(None, unread)),
        )

    def book(self, book: object, org: object, group: str) -> list[BookElement]:
        """Fetch the elements of a reference book that are in force."""
        digits = str(book).strip()
        is_number = digits.isascii() and digits.isdigit() and len(digits) <= _MAX_BOOK_DIGITS
        if not (number := int(digits) if is_number else 0):
            raise InvalidRecordError(Problem("book", LinkPhrase.NOT_A_BOOK()))
        if group not in BOOK_GROUPS:
            raise InvalidRecordError(Problem("group", LinkPhrase.NOT_A_GROUP()))
        owner = NO_ORG if org is None else org_guid(self._ports, org)
        query, name = {"RegistryNumber": str(number)}, f"book {group} {number}"
        if number in OWN_BOOKS and group == BOOK_GROUPS[0]:
            if org is None:
                cause = DirectoryPhrase.OWN_BOOK_NEEDS_ORG(book=number)
                raise InvalidRecordError(Problem("org", cause))
            whole, paged = "exportDataProviderNsiItem", "exportDataProviderPagingNsiItem"
        else:
            owner, query = NO_ORG, query | {"ListGroup": group}
            whole, paged = "exportNsiItem", "exportNsiPagingItem"

        # Each way has its own name, so that a paged export which was stopped is taken up again.
        rows, unread = self._ask(owner, whole, query, name)
        if unread and Meaning.NEEDS_PAGING in meanings(unread.errors):
            rows, unread = self._ask(owner, paged, query, f"{name} in pages")
        if unread:
            raise IncompleteExportError(f"book {number} could not be read: {unread.reason}")
        return sorted(
            (BookElement(**row) for row in rows), key=lambda each: natural_order(each.code, "")
        )

    def _learn_contracts(
        self, org: str, entry: Data | None, *, is_unlisted: bool
    ) -> list[UnreadSource]:
        """Ask for both kinds of contract, and return the sources that could not be read.

        An organisation that the registry says it lacks `is_unlisted`, and can supply nobody.
        """
        managed = self._ask(org, Source.CONTRACTS, {}).unread
        supplied = (
            self._ask(org, Source.SUPPLY_CONTRACTS, sources.supply_query(entry)).unread
            if entry
            else _unread(Source.SUPPLY_CONTRACTS, DirectoryPhrase.NOT_IN_REGISTRY())
        )

        def is_expected(unread: UnreadSource) -> bool:
            is_denied = bool(unread.errors) and meanings(unread.errors) <= DENIALS
            source = Source(unread.operation)
            if is_unlisted and source is Source.SUPPLY_CONTRACTS:
                return True
            return is_denied and entry is not None and sources.is_beside_the_point(source, entry)

        failed = filter(None, [managed, supplied])
        return [replace(each, essential=not is_expected(each)) for each in failed]

    def _houses_of(self, org: str) -> dict[str, tuple[str, ...]]:
        with read_unit(self._ports) as uow:
            known, records = directory(uow), uow.tx.records
            ours = {
                "management": known.listed(Source.CONTRACTS, org),
                "supply": known.listed(Source.SUPPLY_CONTRACTS, org),
                "records": records.houses(org),
            }
            # The settings do not say whose a house is, so it counts unless it is another's alone.
            given = {each.guid for each in known.given.houses}
            taken = known.under_contract().union(records.houses(None)) if given else set()
        return _by_guid(**ours, settings=sorted(given - taken.difference(*ours.values())))

    def _learn_addresses(
        self, org: str, entry: Data | None, houses: Sequence[str]
    ) -> list[UnreadSource]:
        """Ask for the addresses that are not known, or are old. Licences are the second resort."""
        since = self._ports.clock.now() - _ADDRESS_LASTS_SECONDS

        def missing() -> list[str]:
            known = read_directory(self._ports)
            return [house for house in houses if not known.has_address_since(house, since)]

        unread = [self._look_up(org, Source.ADDRESSES, sources.addresses_query, missing())]
        if entry and entry["ogrn"] and missing():
            unread.append(self._ask(org, Source.LICENCES, sources.licences_query(entry)).unread)
        addresses = read_directory(self._ports).houses
        if unread[0] is None and (count := sum(not addresses.of(house) for house in houses)):
            unread[0] = _unread(Source.ADDRESSES, DirectoryPhrase.NO_ADDRESS(count=count))
        return list(filter(None, unread))

    def _look_up(
        self, org: str, source: Source, query: Callable[[Sequence[str]], Data], guids: Sequence[str]
    ) -> UnreadSource | None:
        """Ask about the GUIDs, as many at a time as GIS takes, until an export fails."""
        for first in range(0, len(guids), GUIDS_PER_QUERY):
            if unread := self._ask(org, source, query(guids[first:][:GUIDS_PER_QUERY])).unread:
                return unread
        return None

    def _ask(self, org: str, source: str, query: Data, name: str = "") -> _Answer:
        """Run one export until it ends, or until a pause holds it."""
        operation = str(source)
        try:
            stream = directory_orders.order(self._ports, org, name or operation, operation, query)
        except (NotFoundError, InvalidRecordError) as error:  # the schemas lack it, or differ
            return _Answer(unread=UnreadSource(operation, str(error)))
        worker = self._start(stream)
        try:
            worker.wait(None)
        finally:
            worker.stop()
        if (rows := directory_orders.rows_if_complete(self._ports, stream)) is not None:
            return _Answer(rows)
        progress = export_progress(self._ports, stream)
        reason = "; ".join(
            error.text if error.own_text else str(error) for error in progress.errors
        )
        reason = reason or progress.reason or str(DirectoryPhrase.NO_RESULT())
        return _Answer(unread=UnreadSource(operation, reason, progress.errors))


def _unread(source: Source, why: Text) -> UnreadSource:
    return UnreadSource(source.value, str(why))


def _by_guid(**lists: Sequence[str]) -> dict[str, tuple[str, ...]]:
    """Return every GUID of the lists, with the names of the lists that have it."""
    found: dict[str, tuple[str, ...]] = {}
    for source, guids in lists.items():
        for each in dict.fromkeys(guids):
            found[each] = (*found.get(each, ()), source)
    return found
