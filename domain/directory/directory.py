"""What is known of organisations and houses at one moment, from the settings and from GIS."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from typing import NamedTuple

from gisrelay.domain.directory.names import OF_HOUSES, OF_ORGS, Named, Names
from gisrelay.domain.directory.sources import Source
from gisrelay.domain.org_limit import OrgLimit
from gisrelay.domain.values import Data, Instant


class GivenNames(NamedTuple):
    """The names of organisations and the addresses of houses that the settings give.

    `other_orgs` are those that the settings mention elsewhere, by GUID.
    """

    orgs: Sequence[Named] = ()
    houses: Sequence[Named] = ()
    other_orgs: Sequence[str] = ()


class Learnt(NamedTuple):
    """The kept rows of one complete export, which was made in the name of `org`."""

    source: Source
    org: str
    at: Instant
    rows: Sequence[Data]


class Directory:
    """The names in `orgs`, the addresses in `houses`, and the lists that GIS gave last.

    `learnt` comes oldest first, since what is learnt later replaces what was learnt earlier.
    """

    def __init__(self, given: GivenNames, learnt: Iterable[Learnt] = ()) -> None:
        self.learnt = list(learnt)
        entries: dict[str, Data] = {}
        numbers: list[Named] = []
        noted: dict[tuple[str, str], str] = {}
        addresses: dict[Source, dict[str, str]] = {Source.ADDRESSES: {}, Source.LICENCES: {}}
        self._lists: dict[tuple[Source, str], list[str]] = {}
        self._addressed_at: dict[str, Instant] = {}
        for source, org, at, rows in self.learnt:
            numbers += (Named(row["number"], row["guid"]) for row in rows if row.get("number"))
            if source is Source.RECORDS:
                noted |= {(org, row["guid"]): row["address"] for row in rows if "address" in row}
            elif source is Source.REGISTRY:
                entries |= {row["guid"]: row for row in rows}
            elif source in addresses:
                addresses[source] |= {row["guid"]: row["address"] for row in rows}
                self._addressed_at |= {row["guid"]: at for row in rows}
            else:
                self._lists[source, org] = [row["guid"] for row in rows]

        self.given = given
        self.registry: Mapping[str, Data] = entries
        names = [Named(name, org) for org, entry in entries.items() for name in entry["names"]]
        self.orgs = Names(OF_ORGS, given.orgs, names)
        spelled = [
            Named(text, house) for each in addresses.values() for house, text in each.items()
        ]
        spelled += (Named(text, house) for (_, house), text in noted.items())
        self.houses = Names(OF_HOUSES, given.houses, spelled, numbers)

    def for_one_reader(self, more_numbers: Callable[[], Iterable[Named]]) -> "Directory":
        """Return a cheap copy whose `houses` are as `Names.for_one_reader` gives them."""
        own = copy(self)
        own.houses = self.houses.for_one_reader(more_numbers)
        return own

    def within(self, limit: OrgLimit, may_know_house: Callable[[str], bool]) -> "Directory":
        """Return a cheap copy without other organisations' names, and their houses' addresses."""
        own = copy(self)
        own.orgs, own.houses = self.orgs.only(limit.allows), self.houses.only(may_know_house)
        own.registry = {org: entry for org, entry in self.registry.items() if limit.allows(org)}
        return own

    def delegators(self) -> list[str]:
        """Return the organisations that had given us rights when GIS was last asked."""
        lists = (each for (source, _), each in self._lists.items() if source is Source.DELEGATIONS)
        return [org for each in lists for org in each]

    def listed(self, source: Source, org: str) -> list[str]:
        """Return the houses that a source last listed for an organisation."""
        return self._lists.get((source, org), [])

    def contractors(self, house: str) -> set[str]:
        """Return the organisations for which GIS last listed a house."""
        return {org for (_, org), houses in self._lists.items() if house in houses}

    def under_contract(self) -> set[str]:
        """Return the houses that GIS last listed for any organisation."""
        lists = (each for key, each in self._lists.items() if key[0] is not Source.DELEGATIONS)
        return {house for each in lists for house in each}

    def has_address_since(self, house: str, moment: Instant) -> bool:
        """Return whether GIS has given a house's address since that moment."""
        return house in self._addressed_at and self._addressed_at[house] >= moment
