"""Completes a row of readings with what the stored record of its meter says."""

from contextlib import suppress
from functools import cache, lru_cache

from gisrelay.application.ports import Ports
from gisrelay.application.ports.read_models import Selection
from gisrelay.application.unit_of_work import read_unit
from gisrelay.domain.errors import DamagedStreamError
from gisrelay.domain.recipes.metering.meter_fields import GIS_NUMBER
from gisrelay.domain.recipes.metering.meters import Meters, resources
from gisrelay.sheets.readings import BY_KEY, BY_NUMBER, RESOURCE
from gisrelay.sheets.table import HOUSE, Values


class KnownMeters:
    """Looks up the meters that have been submitted or adopted, with a cache for one file."""

    def __init__(self, ports: Ports) -> None:
        self._ports = ports
        self._keys = cache(self._keys_by_number)
        self._values = lru_cache(maxsize=1024)(self._values_of)

    def complete(self, org: str, values: Values) -> None:
        """Add the house of the row's meter, and its resource if it has only one."""
        key = values.get(BY_KEY)
        if key and BY_NUMBER in values and self._keys(org).get(values[BY_NUMBER]) == key:
            del values[BY_NUMBER]  # it names the same meter twice
        if values.keys() >= {HOUSE.field, RESOURCE}:
            return
        if key := self._keys(org).get(values[BY_NUMBER]) if BY_NUMBER in values else key:
            with suppress(DamagedStreamError):  # the row is then refused for what it lacks
                values |= self._values(org, key) | values

    def _keys_by_number(self, org: str) -> dict[str | None, str]:
        with read_unit(self._ports) as uow:
            meters = uow.tx.records.select(Selection(org, Meters.operation))
            return {uow.vault.ids(each.ids).get(GIS_NUMBER): each.key for each in meters}

    def _values_of(self, org: str, key: str) -> Values:
        with read_unit(self._ports) as uow:
            if (stream := uow.tx.records.find(org, Meters.operation, key)) is None:
                return {}
            items = uow.record(stream).items
            contents = [uow.vault.content(item.submitted.content) for item in items]
        codes = {code for content in contents for code in resources(content)}
        return {HOUSE.field: contents[-1].house} | (
            {RESOURCE: min(codes)} if len(codes) == 1 else {}
        )
