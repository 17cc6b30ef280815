"""Tells an office's meter from a flat's, where a row has only GIS's number for the premises."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache

from gisrelay.adapters.sheets.grid import Grid
from gisrelay.application.ports import Ports
from gisrelay.application.ports.read_models import Selection
from gisrelay.application.unit_of_work import read_unit
from gisrelay.domain.errors import DamagedStreamError
from gisrelay.domain.numbered import UNIQUE_NUMBER
from gisrelay.domain.recipes.housing.houses import Houses
from gisrelay.sheets.columns import HOUSE, Values
from gisrelay.sheets.kinds.meter_columns import FLATS, PREMISES_KIND

_BY_NUMBER = FLATS[1]


class KindsOfPremises:
    """Looks up the premises that have been submitted or adopted, with a cache for one file."""

    def __init__(self, ports: Ports, _grids: Sequence[Grid]) -> None:
        self._ports = ports
        self._offices = cache(lambda org, house: frozenset(self._offices_in(org, house)))

    def __call__(self, org: str, values: Values, _lines: Sequence[Values]) -> None:
        """Add the kind of the row's premises, if they are known to be non-residential."""
        number, house = values.get(_BY_NUMBER), values.get(HOUSE.field)
        if number and house and number in self._offices(org, house):
            values.setdefault(PREMISES_KIND, "non-residential")

    def _offices_in(self, org: str, house: str) -> Iterator[str | None]:
        with read_unit(self._ports) as uow:
            for row in list(uow.tx.records.select(Selection(org, Houses.operation, house=house))):
                with suppress(DamagedStreamError):  # `audit verify` reports it
                    item = uow.record(row.record).accepted
                    if item and uow.vault.content(item.content).element.startswith("NonResid"):
                        yield uow.vault.ids(row.ids).get(UNIQUE_NUMBER)
