"""The demo for a file of readings: installs the meters that it names, and checks the result."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from decimal import Decimal
from typing import Any, TypeAlias

from gisrelay.domain.recipes.metering.meters import Meters
from gisrelay.domain.recipes.metering.readings import METER, exported
from gisrelay.domain.record.events import Status
from gisrelay.domain.values import Data
from gisrelay.relay import Relay
from gisrelay.simulations.comparison import Comparison
from gisrelay.simulations.fake_gis import FakeGis

Records: TypeAlias = Mapping[tuple[str, str], Data]

_ELECTRICITY = "3"


def install_meters(gis: FakeGis, relay: Relay, records: Records) -> dict[tuple[str, str], str]:
    """Give GIS each meter that the records name, and adopt those that are named by key.

    Return the GUID of each record's meter, by organisation and key.
    """
    readers: dict[tuple[str, str, str, str], list[str]] = defaultdict(list)
    for (org, key), record in records.items():
        named = record["data"].get(METER)
        way, name = next(iter(named.items())) if isinstance(named, dict) else ("guid", named)
        readers[org, record["context"]["FIASHouseGuid"], way, name].append(key)

    meters: dict[tuple[str, str], str] = {}
    for (org, house, way, name), keys in readers.items():
        values = [each for key in keys for each in exported(_bare(records[org, key]["data"]))]
        meter = gis.portal.install_meter(
            org,
            house,
            sorted(
                {
                    each.value.get("MunicipalResource", {}).get("code", _ELECTRICITY)
                    for each in values
                }
            ),
            guid=name if way == "guid" else None,
            gis_number=name if way == "number" else "",
            serial=name if way == "serial" else "",
            as_volume=any(each.device == "VolumeDeviceValue" for each in values),
        )
        if way == "ref":
            context, data = {"FIASHouseGuid": house}, {METER: meter.guid}
            relay.org(org).adopt(Meters.operation, key=name, context=context, data=data)
        meters |= {(org, key): meter.guid for key in keys}
    return meters


def compare(
    records: Records, meters: Mapping[tuple[str, str], str], relay: Relay, gis: FakeGis
) -> Comparison:
    """Compare what the relay reports with what GIS holds.

    A reading has no id, so its copies are the writes with the same meter, day and values.
    """
    held = gis.held("reading")
    writes = Counter((each.parent, _facts(write.data)) for each in held for write in each.writes)
    found = Comparison(len(held))
    for outcome in relay.results(operation="importMeteringDeviceValues"):
        name = outcome.org, outcome.key
        values = exported(_bare(records[name]["data"]))
        copies = max((writes[meters[name], _facts(each.value)] for each in values), default=0)
        if outcome.status is Status.PENDING:
            found.lost.append(outcome.key)
        elif copies > 1:
            found.doubled.append(outcome.key)
        elif outcome.status is Status.UNKNOWN:
            found.unknown.append(outcome.key)
        elif bool(copies) != (outcome.status is Status.ACCEPTED):
            found.misreported.append(outcome.key)
        else:
            found.confirmed += 1
    return found


def _bare(data: Data) -> Data:
    """Return the data without its meter, which may be a reference and not text."""
    return data | {METER: ""}


def _facts(value: Mapping[str, Any]) -> tuple[object, ...]:
    """Return the resource, day and values of a reading, spelled alike for ours and GIS's."""
    resource = value.get("MunicipalResource", {})
    numbers = ((name, Decimal(value[name])) for name in sorted(value) if "MeteringValue" in name)
    return resource.get("Code") or resource.get("code"), value.get("DateValue"), *numbers
