"""Completes a row of readings with what the stored record of its meter says."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, lru_cache

from gisrelay.adapters.sheets.grid import Grid
from gisrelay.application.ports import Ports
from gisrelay.application.ports.read_models import Selection
from gisrelay.application.unit_of_work import read_unit
from gisrelay.domain.errors import DamagedStreamError
from gisrelay.domain.recipes.metering.meter_fields import GIS_NUMBER
from gisrelay.domain.recipes.metering.meters import Meters, resources
from gisrelay.domain.recipes.metering.readings import METER
from gisrelay.sheets.building import leaves, picked
from gisrelay.sheets.columns import ADDRESS, ASSUMED_HOUSE, HOUSE, Values

BY_KEY, BY_NUMBER, BY_SERIAL = f"{METER}:ref", f"{METER}:number", f"{METER}:serial"
BY_KEY_OR_SERIAL = f"{METER}:either"
RESOURCE = "MunicipalResource"


class KnownMeters:
    """Looks up the meters that have been submitted or adopted, with a cache for one file."""

    def __init__(self, ports: Ports, _grids: Sequence[Grid]) -> None:
        self._ports = ports
        self._by_number = cache(self._keys_by_number)
        self._by_serial = cache(self._meters_by_serial)
        self._values = lru_cache(maxsize=1024)(self._values_of)

    def __call__(self, org: str, values: Values, _lines: Sequence[Values]) -> None:
        """Add the house of the row's meter, and its resource if it has only one."""
        if values.keys().isdisjoint((BY_KEY, BY_SERIAL)) and BY_KEY_OR_SERIAL in values:
            name = values.pop(BY_KEY_OR_SERIAL)
            values[BY_SERIAL if self._values(org, name) is None else BY_KEY] = name
        key, number = values.get(BY_KEY), values.get(BY_NUMBER)
        if key and number and self._by_number(org).get(number) == key:
            del values[BY_NUMBER]  # it names the same meter twice
        # Only a serial number depends on the house, so any other name overrules the file's house.
        is_assumed = BY_SERIAL not in values and bool(values.pop(ASSUMED_HOUSE, ""))
        if values.keys() >= {HOUSE.field, RESOURCE} and not is_assumed:
            return
        if key := self._by_number(org).get(number) if number else key:
            known = self._values(org, key) or {}
            values |= known | values | (picked(known, HOUSE.field) if is_assumed else {})
        elif BY_SERIAL in values and (HOUSE.field in values or ADDRESS.field not in values):
            house = values.get(HOUSE.field)
            alike = self._by_serial(org).get(values[BY_SERIAL], ())
            if len(here := [n for n in alike if house in (None, n[HOUSE.field])]) == 1:
                values |= here[0] | values

    def _keys_by_number(self, org: str) -> dict[str | None, str]:
        with read_unit(self._ports) as uow:
            meters = uow.tx.records.select(Selection(org, Meters.operation))
            return {uow.vault.ids(each.ids).get(GIS_NUMBER): each.key for each in meters}

    def _meters_by_serial(self, org: str) -> dict[str, list[Values]]:
        with read_unit(self._ports) as uow:
            keys = [each.key for each in uow.tx.records.select(Selection(org, Meters.operation))]
        found = defaultdict(list)
        for values in filter(None, (self._values_of(org, key, with_serial=True) for key in keys)):
            found[values.pop(BY_SERIAL)].append(values)
        return found

    def _values_of(self, org: str, key: str, *, with_serial: bool = False) -> Values | None:
        """Return what a meter's record says, or None if no meter has that key."""
        contents = []
        with read_unit(self._ports) as uow:
            if (stream := uow.tx.records.find(org, Meters.operation, key)) is None:
                return None
            with suppress(DamagedStreamError):  # the row is then refused for what it lacks
                items = uow.record(stream).items
                contents = [uow.vault.content(item.submitted.content) for item in items]
        if not contents:
            return {}
        found = {HOUSE.field: contents[-1].house}
        if len(codes := {code for content in contents for code in resources(content)}) == 1:
            found[RESOURCE] = min(codes)
        if with_serial:
            serials = (leaves(each.data).get("MeteringDeviceNumber") for each in reversed(contents))
            found[BY_SERIAL] = str(next(filter(None, serials), ""))
        return found
