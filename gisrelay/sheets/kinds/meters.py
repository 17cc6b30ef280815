"""Meters: a row describes one or archives it. More resources, accounts or rooms take more rows."""

import re
from collections.abc import Sequence

from gisrelay.domain import links
from gisrelay.domain.catalogue import HousingPhrase
from gisrelay.domain.content import Content
from gisrelay.domain.errors import InvalidRecordError, OutdatedRecordError, Problem
from gisrelay.domain.recipes.metering.meter_fields import (
    BASICS,
    COLLECTIVE,
    COMMISSIONED,
    CREATE,
    ELECTRIC,
    FLAGS,
    NUMBER,
    ONE_RATE,
    SEALED,
    TARIFFS,
    UPDATE,
    VOLUMES,
)
from gisrelay.domain.recipes.metering.meters import resources, serial_number
from gisrelay.domain.recipes.metering.readings import METER
from gisrelay.domain.values import Data
from gisrelay.sheets.building import leaves, picked, require
from gisrelay.sheets.columns import CLEAR, HOUSE, KEY, Values
from gisrelay.sheets.kinds import meter_parts, samples
from gisrelay.sheets.kinds.meter_columns import (
    ACCOUNTS,
    COLUMNS,
    FLAT,
    FLATS,
    GIS_NUMBER,
    INDIVIDUAL,
    INTERVAL,
    INTERVALS,
    IS_VOLUME,
    KIND,
    PREMISES_KIND,
    REASON,
    REPLACED,
    REPLACED_REASON,
    RESOURCE,
    ROOMS,
)
from gisrelay.sheets.kinds.meter_replacements import ARCHIVE, Replacements, archiving, key_of
from gisrelay.sheets.portal import meters as portal
from gisrelay.sheets.table import Joining, Table

_PLAIN = (
    *(NUMBER, "MeteringDeviceStamp", "MeteringDeviceModel", "InstallationDate", COMMISSIONED),
    *(SEALED, "FirstVerificationDate", "RemoteMeteringInfo", INTERVAL, IS_VOLUME, *FLAGS),
)


def _record(values: Values, lines: Sequence[Values]) -> Data:
    """Return a record of only what the cells say, so that GIS keeps the rest."""
    is_named = picked(values, REASON, GIS_NUMBER, KEY.field).keys() == {REASON, GIS_NUMBER, "key"}
    require(values, HOUSE.field, *[NUMBER] * (not is_named))
    if picked(values, REPLACED, REPLACED_REASON):
        require(values, REPLACED, REPLACED_REASON)
        if values[REPLACED] == values.get(NUMBER):
            raise InvalidRecordError(Problem(REPLACED, HousingPhrase.REPLACES_ITSELF()))
    house, serial = values[HOUSE.field], values.get(NUMBER, "")
    named = {"number": values[GIS_NUMBER]} if GIS_NUMBER in values else None
    if REASON in values:
        return archiving(key_of(serial, house), house, named or {"serial": serial}, values[REASON])
    if lines[1:] and KEY.field not in values and not re.search("[1-9]", serial):
        raise InvalidRecordError(Problem(NUMBER, HousingPhrase.NO_REAL_SERIAL(cell=serial)))

    basics = picked(values, *_PLAIN) | meter_parts.place_of(values, lines)
    if values.get(INTERVAL, CLEAR) != CLEAR:
        basics[INTERVAL] = INTERVALS.reference(values[INTERVAL])
    if "RemoteMeteringInfo" in basics:  # GIS reads it only beside this flag
        basics.setdefault("RemoteMeteringMode", "true")
    meter = {BASICS: basics} | meter_parts.dials_of(values, lines)
    context = picked(values, HOUSE.field) | ({METER: named} if named else {})
    data = {CREATE: meter | meter_parts.links_of(values, lines)}
    return {"key": key_of(serial, house), "context": context, "data": data}


def _rows(record: Data) -> list[dict[str, object]]:
    """Return the values of a meter's rows: the reverse of `_record`."""
    found = leaves(record["context"])
    found[NUMBER] = found.pop(f"{METER}:serial", None)
    if (meter := record["data"].get(CREATE)) is None:
        return [found | leaves(record["data"])]
    basics = meter.get(BASICS, {})
    found |= leaves({name: basics[name] for name in _PLAIN if name in basics})
    found[IS_VOLUME] = "true" if found.get(IS_VOLUME) == "true" else ""
    return [found | each for each in meter_parts.rows_of(meter, *meter_parts.device_of(basics))]


def _refuse_namesake(key: str, earlier: Content, later: Content) -> None:
    """Refuse a row whose serial number is already the key of another meter, or an archived one."""
    was, now = serial_number(earlier), serial_number(later)
    if earlier.house != later.house:
        cause = HousingPhrase.KEY_IN_OTHER_HOUSE(key=key, house=earlier.house)
    elif now and ARCHIVE in earlier.data.get(UPDATE, {}):
        raise OutdatedRecordError(Problem(NUMBER, HousingPhrase.METER_ARCHIVED()))
    elif was and now and was != now:
        cause = HousingPhrase.KEY_OF_RENUMBERED_METER(key=key, number=was)
    elif CREATE in earlier.data and CREATE in later.data and _are_two(earlier, later):
        cause = HousingPhrase.KEY_OF_OTHER_METER(key=key)
    else:
        return
    raise InvalidRecordError(Problem(NUMBER, cause))


def _are_two(earlier: Content, later: Content) -> bool:
    """Return whether two descriptions differ in place or resource, as far as they compare."""
    was, now = (_places(each) for each in (earlier, later))
    is_elsewhere = any(was[field].isdisjoint(now[field]) for field in was.keys() & now.keys())
    codes = resources(earlier)
    return is_elsewhere or (codes.isdisjoint(resources(later)) and all(map(str.isdigit, codes)))


def _places(content: Content) -> dict[str, set[object]]:
    """Return what a meter's rows would have in the columns that say where it stands."""
    rows = _rows(links.shown({"context": {}, "data": content.data}, content.links))
    fields = (KIND, PREMISES_KIND, *FLATS, *ROOMS)
    rows = [{PREMISES_KIND: "residential"} | row if FLAT in row else row for row in rows]
    return {field: found for field in fields if (found := {n[field] for n in rows if field in n})}


_PASSPORT = {
    SEALED: "2026-03-02",
    COMMISSIONED: "2026-09-15",
    "FirstVerificationDate": "2026-03-02",
}
_SAMPLES = (
    {
        NUMBER: samples.SERIAL,
        KIND: INDIVIDUAL,
        FLAT: samples.FLAT,
        ACCOUNTS[0]: samples.ACCOUNT,
        RESOURCE: "1",
        TARIFFS[0]: "0.1",
        "MeteringDeviceStamp": "СВ",
        "MeteringDeviceModel": "СВ-15",
        INTERVAL: "6",
    },
    {
        NUMBER: "045678",
        KIND: COLLECTIVE,
        RESOURCE: "3",
        TARIFFS[0]: "1250",
        TARIFFS[1]: "430",
        "MeteringDeviceStamp": "ЭС",
        "MeteringDeviceModel": "ЭС-230",
        INTERVAL: "16",
    },
)

METERS = Table(
    "meters",
    COLUMNS,
    ((NUMBER,), (RESOURCE, REASON)),
    _record,
    _rows,
    blamed={
        "key": ("key", NUMBER),
        METER: (METER, NUMBER),
        REASON: (REASON, REPLACED_REASON),
        **dict.fromkeys(("MeteringValue", ONE_RATE, ELECTRIC, VOLUMES), (TARIFFS[0],)),
        **{each: (each, each.partition(":")[0]) for each in (ACCOUNTS[0], FLAT, ROOMS[0])},
    },
    guard=_refuse_namesake,
    joining=Joining(told_apart_by=(HOUSE.field, KIND, *FLATS, GIS_NUMBER)),
    samples=[samples.HOUSE | _PASSPORT | each for each in _SAMPLES],
    sheets=portal.SHEETS,
    planner=Replacements,
)
