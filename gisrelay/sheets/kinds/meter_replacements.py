"""Turns a row that archives or replaces a meter into records that are safe to repeat.

Each meter has a key of its own, so a new one never renames the old. The old one is archived under
the key that it has, and a row that still describes it does not bring it back.
"""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache

from gisrelay.application.ports import Ports
from gisrelay.application.ports.read_models import Selection
from gisrelay.application.unit_of_work import UnitOfWork, read_unit
from gisrelay.domain.catalogue import HousingPhrase
from gisrelay.domain.errors import DamagedStreamError, InvalidRecordError, Problem
from gisrelay.domain.links import Way
from gisrelay.domain.recipes.metering.meter_fields import AFTER_READINGS, NUMBER, UPDATE
from gisrelay.domain.recipes.metering.meters import Meters, serial_number
from gisrelay.domain.recipes.metering.readings import METER
from gisrelay.domain.recipes.pulling import key_in_house
from gisrelay.domain.record.events import Status
from gisrelay.domain.values import Data
from gisrelay.sheets.building import picked
from gisrelay.sheets.columns import DUE, HOUSE, KEY, ORG, PULLED, Values
from gisrelay.sheets.kinds.meter_columns import FLAT, REASON, REASONS, REPLACED, REPLACED_REASON

ARCHIVE = "ArchiveDevice"

_NEVER_APPLIED = (Status.REJECTED, Status.CANCELLED, Status.SUPERSEDED)


def key_of(serial: str, house: str) -> str:
    """Return a meter's key, as `pull` gives it. It is part of the stored contract."""
    return key_in_house(f"meter {serial}", house)


def archiving(key: str, house: str, meter: Data, reason: str) -> Data:
    """Return the record that archives the `meter`, which is a reference, whoever placed it."""
    data = {UPDATE: {ARCHIVE: {REASON: REASONS.reference(reason)}}}
    return {"key": key, "context": {HOUSE.field: house, METER: meter}, "data": data}


@dataclass(slots=True)
class _Keys:
    """The keys that one serial number has in a house: while it is `live`, and once `archived`.

    `flats` are the numbers of the flats where it has stood, as far as records give them.
    """

    live: set[str] = field(default_factory=set)
    archived: set[str] = field(default_factory=set)
    flats: set[str] = field(default_factory=set)


class Replacements:
    """Plans the rows of one file by what is stored of their houses' meters."""

    def __init__(self, ports: Ports) -> None:
        self._ports = ports
        self._meters = cache(self._meters_in)

    def __call__(self, org: str, values: Values, record: Data) -> Sequence[Data]:
        """Return the row's own record, after those that archive a meter."""
        house, serial = values[HOUSE.field], values.get(NUMBER, "")
        meters, first = self._meters(org, house), list[Data]()
        if old := values.get(REPLACED):
            # It may be the old meter's pulled row, with the new one typed over it.
            record = {name: value for name, value in record.items() if name != PULLED.field}
            # Once that is done, another meter may come to have the old one's number.
            is_done = meters[old].archived and (
                record["key"] in meters[serial].live | meters[serial].archived
                or not meters[old].live
            )
            if not is_done:
                _refuse_a_neighbour(meters[old], values, REPLACED)
                key = _one(meters[old].live) or key_of(old, house)
                ending = archiving(key, house, {"serial": old}, values[REPLACED_REASON])
                first = _with_takeover(ending | picked(values, ORG.field, DUE.field), old, meters)
        own = meters[serial]
        if REASON in values:
            key = record["key"]
            if KEY.field not in values:
                _refuse_a_neighbour(own, values, NUMBER)
                key = (
                    key if key in own.live | own.archived else _one(own.archived or own.live) or key
                )
            if PULLED.field in record:  # the mark names the very row
                record = record | {"context": picked(values, HOUSE.field)}
            return [*first, *_with_takeover(record | {"key": key}, serial, meters)]
        if PULLED.field not in record and _would_revive(record["key"], own, values):
            raise InvalidRecordError(Problem(NUMBER, HousingPhrase.METER_ARCHIVED()))
        if record["key"] not in own.archived:
            own.live.add(record["key"])
            own.flats |= set(picked(values, FLAT).values())
        return [*first, record]

    def _meters_in(self, org: str, house: str) -> dict[str, _Keys]:
        meters: dict[str, _Keys] = defaultdict(_Keys)
        with read_unit(self._ports) as uow:
            for row in list(uow.tx.records.select(Selection(org, Meters.operation, house=house))):
                with suppress(DamagedStreamError):  # storing a row under that key reports it
                    _add(uow, row.record, row.key, meters)
        return meters


def _add(uow: UnitOfWork, stream: str, key: str, meters: dict[str, _Keys]) -> None:
    """Add the serial numbers that a key has had, counting the items that are on their way."""
    serial = None
    record = uow.record(stream)
    for item in () if record.erased else record.items:
        if item.status in _NEVER_APPLIED or item is record.held_ending:
            continue
        if not item.submitted.ends:
            content = uow.vault.content(item.submitted.content)
            if serial := serial_number(content) or serial:
                named = filter(None, (link.numbered for link in content.links))
                meters[serial].flats |= {each.number for each in named if each.way is Way.FLAT}
        elif serial:
            meters[serial].archived.add(key)
            serial = None
    if serial:
        meters[serial].live.add(key)


def _with_takeover(ending: Data, serial: str, meters: dict[str, _Keys]) -> list[Data]:
    """Return an archiving, after a version that changes nothing if its key has no meter yet.

    An archiving waits for the readings submitted before it only once its key has the meter.
    """
    keys, key = meters[serial], ending["key"]
    is_known = not serial or key in keys.live or key in keys.archived
    keys.live.discard(key)
    keys.archived.add(key)
    takeover = ending | {"data": {UPDATE: {AFTER_READINGS: {NUMBER: serial}}}}
    return [ending] if is_known else [takeover, ending]


def _refuse_a_neighbour(meter: _Keys, values: Values, blamed: str) -> None:
    """Refuse to archive a meter of another flat: neighbours' numbers often differ by a digit."""
    if meter.flats and FLAT in values and values[FLAT] not in meter.flats:
        cause = HousingPhrase.METER_OF_OTHER_FLAT(flat=min(meter.flats))
        raise InvalidRecordError(Problem(blamed, cause))


def _would_revive(key: str, own: _Keys, values: Values) -> bool:
    """Return whether a row would create an archived meter again, unseen by the table's guard."""
    if key in own.live:
        return False
    if KEY.field in values:
        return key in own.archived
    return bool(own.archived) and key not in own.archived


def _one(keys: set[str]) -> str | None:
    return min(keys) if len(keys) == 1 else None
