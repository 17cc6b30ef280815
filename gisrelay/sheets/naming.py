"""Finds the GUIDs of the organisations and houses that a file's rows name."""

from collections.abc import Sequence
from functools import cache, cached_property, lru_cache

from gisrelay.application.intake.naming import NameResolver
from gisrelay.application.ports import Ports
from gisrelay.domain.catalogue import ApiPhrase, SheetPhrase
from gisrelay.domain.directory.names import OF_HOUSES, Named, Names, is_name, without_premises
from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.sheets import cells
from gisrelay.sheets.blocks import Block
from gisrelay.sheets.columns import ADDRESS, HOUSE, HOUSE_NUMBER, ORG, Values


class RowNames:
    """Resolves names for one file. A row that has both an address and a GUID teaches the others."""

    def __init__(self, ports: Ports, blocks: Sequence[Block]) -> None:
        self._resolver = NameResolver(ports)
        self._limit = ports.limit
        self._blocks = blocks
        self._houses_at = lru_cache(maxsize=4096)(self._find_houses_at)
        self._given_to = cache(self._addresses_given_to)

    def resolve(self, values: Values) -> list[Problem]:
        """Put GUIDs in place of names, and add the house of a known address. Return what failed."""
        problems: list[Problem] = []
        # Only a house that has been sent or read has a known number, so an address may stand in.
        number = values.pop(HOUSE_NUMBER.field, None)
        if number and (ADDRESS.field not in values or self._houses_at(number)):
            values.setdefault(HOUSE.field, number)
        for field in (ORG.field, HOUSE.field):
            if is_name(name := values.get(field)):
                known = self._resolver.directory
                try:
                    names = known.orgs if field == ORG.field else known.houses
                    values[field] = names.resolve(name, field)
                except InvalidRecordError as error:
                    del values[field]
                    problems += error.problems
        # Stored records complete a row, so another organisation's must go no further.
        if (org := values.get(ORG.field)) and not self._limit.allows(org):
            del values[ORG.field]
            problems.append(Problem(ORG.field, ApiPhrase.NOT_YOUR_ORG(org=org)))
        if HOUSE.field not in values and (address := values.get(ADDRESS.field)):
            match self._houses_at(address):
                case [house]:
                    values[HOUSE.field] = house
                case [_, *_]:
                    problems += self.why_not(address)
        return problems

    def why_not(self, address: str) -> Sequence[Problem]:
        """Return why an address gives no house: it is that of several, or these are the nearest."""
        houses = self._houses_at(address)
        names = self._resolver.directory.houses
        if houses:  # under these words alone, they are the candidates that the refusal lists
            names = Names(OF_HOUSES, [], [Named(address, each) for each in houses])
        try:
            names.resolve(address, ADDRESS.field)
        except InvalidRecordError as error:
            return error.problems
        return [Problem(ADDRESS.field, SheetPhrase.NO_HOUSE())]

    def rival_of(self, address: str, house: str) -> str | None:
        """Return the address of another house, if the file would give that one this GUID too."""
        own = without_premises(address)
        return next((n for words, n in self._given_to(house).items() if words != own), None)

    def _addresses_given_to(self, house: str) -> dict[tuple[str, ...], str]:
        addresses = dict.fromkeys(
            block.first_value(row, [ADDRESS.field])
            for block in self._blocks
            for row in block.rows.values()
            if not block.first_value(row, [HOUSE.field])
        )
        fitting = (n for n in addresses if n and list(self._houses_at(n)) in ([], [house]))
        return {without_premises(each): each for each in fitting if not cells.is_guid(each)}

    def _find_houses_at(self, address: str) -> Sequence[str]:
        if cells.is_guid(address):
            return [cells.guid(address)]
        known = self._resolver.directory.houses
        return known.leading(address) or self._taught.leading(address)

    @cached_property
    def _taught(self) -> Names:
        pairs = {
            Named(block.first_value(row, [ADDRESS.field]), block.first_value(row, [HOUSE.field]))
            for block in self._blocks
            if block.has(ADDRESS.field) and block.has(HOUSE.field)
            for row in block.rows.values()
        }
        return Names(OF_HOUSES, [], sorted(each for each in pairs if cells.is_guid(each.guid)))
