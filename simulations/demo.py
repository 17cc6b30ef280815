"""Sets up the demo: a real relay, and a fake GIS on loopback with scripted faults."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import UUID, uuid5

from gisrelay.adapters.soap import xml
from gisrelay.adapters.soap.xml import Element
from gisrelay.application.ports.read_models import Selection
from gisrelay.application.queries.history import HistoryEvent
from gisrelay.application.unit_of_work import read_unit
from gisrelay.domain.content import HOUSE
from gisrelay.domain.recipes.metering.readings import Readings
from gisrelay.domain.values import Data
from gisrelay.relay import Relay
from gisrelay.simulations import samples
from gisrelay.simulations.fake_gis import DEMO_SCHEMAS, FakeGis, Fault, serve
from gisrelay.simulations.fake_gis.elements import HOUSES
from gisrelay.simulations.fake_gis.faults import EXPORT, IMPORT
from gisrelay.simulations.fake_gis.register import Kind, Register, Write
from gisrelay.wiring import connect

# GIS's days and minutes, shrunk to seconds.
TIMING = {
    "poll": [0.05, 0.2, 0.5],
    "retry": [0.1, 0.3, 1],
    "give_up_after": 3,
    "grace": 0.2,
    "recheck": [1],
}

_RECORDS_TO_CONSIDER = 1_100


def accounts() -> list[Data]:
    """Return the demo's own accounts: three organisations with four houses each."""
    return list(samples.town(seed=1, orgs=3, houses_each=4, accounts_each=84))


def bad_day(gis: FakeGis) -> None:
    """Script the faults. They strike by count, so they suit any file."""
    for operation, export in ((IMPORT, EXPORT), (Readings.operation, Readings.export)):
        _script(gis, operation, export)


def _script(gis: FakeGis, operation: str, export: str) -> None:
    strike = partial(gis.script, on=operation)
    gis.script(Fault.GATEWAY_PAGE, on=export, times=2)
    strike(Fault.LOST_ACK, times=3)
    strike(Fault.GATEWAY_PAGE_AFTER, times=2)
    strike(Fault.SEND_FAULT)
    strike(Fault.CRASH, stored=50, times=2)
    strike(Fault.HANG_STORED)
    strike(Fault.POLL_PAGE, times=3)
    strike(Fault.REJECT_ITEM, skip=300, times=2)
    strike(Fault.OMIT_LINE, skip=400)


@contextmanager
def stage(schemas: Path = DEMO_SCHEMAS) -> Iterator[tuple[Relay, FakeGis]]:
    """Yield a relay and its fake GIS, which both vanish when the block ends."""
    gis = FakeGis(schemas)
    bad_day(gis)
    with TemporaryDirectory(prefix="gisrelay-demo-") as folder, serve(gis) as url:
        settings = {"url": url, "schemas": schemas, "requests_per_minute": 60_000}
        with connect(database=Path(folder, "demo.db"), gis=settings, timing=TIMING) as relay:
            yield relay, gis


def furnish(gis: FakeGis, relay: Relay) -> None:
    """Give GIS the premises, rooms and accounts that the submitted records name by GUID."""
    with read_unit(relay.ports) as uow:
        for row in uow.tx.records.select(Selection()):
            data = uow.vault.content(uow.record(row.record).shown.content).data
            if named := data.get("AccountGUID"):
                gis.register.reserve(row.org, named)
            for place in data.get("Accommodation", []):
                for field in place.keys() & {"PremisesGUID", "LivingRoomGUID"}:
                    _install(gis.register, row.org, row.house, field, place[field])


def _install(register: Register, org: str, house: str, field: str, guid: str) -> None:
    """Put a flat or a room in a house, whose export then shows it."""

    def add(kind: Kind, own: str, parent: str | None, element: Element) -> None:
        if own not in register.named:
            houses, data = frozenset([house]), xml.content(element)
            write = Write(own, kind, 0, None, None, element, houses, data, element)
            register.record(register.add(kind, org, own, parent), write)

    basics = HOUSES.BasicCharacteristicts(HOUSES.FIASHouseGuid(house))
    add(Kind.HOUSE, house, None, HOUSES.ApartmentHouseToCreate(basics))
    number = str(len(register.house_of) + 1)
    flat = guid if field == "PremisesGUID" else str(uuid5(UUID(guid), "its flat"))
    add(Kind.PREMISES, flat, house, HOUSES.ResidentialPremisesToCreate(HOUSES.PremisesNum(number)))
    if flat != guid:
        add(Kind.ROOM, guid, flat, HOUSES.LivingRoomToCreate(HOUSES.RoomNumber("1")))
    register.house_of[guid] = house


def expected(relay: Relay) -> dict[tuple[str, str], Data]:
    """Return what GIS should hold of each new account, by organisation and key.

    That is its stored data, without blanks, and in the whole house if it names no premises.
    """
    found = {}
    with read_unit(relay.ports) as uow:
        for row in uow.tx.records.select(Selection()):
            data = uow.vault.content(uow.record(row.record).items[-1].content).data
            places = [
                place if place.keys() - {"SharePercent"} else {HOUSE: row.house} | place
                for place in data.get("Accommodation", [] if "Closed" in data else [{}])
            ]
            found[row.org, row.key] = data | {"Accommodation": places}
    return found


def telling_history(
    relay: Relay, keys: Sequence[tuple[str, str]], operation: str = IMPORT
) -> tuple[str, list[HistoryEvent]]:
    """Return the key and history of the sampled record that met the most kinds of event."""
    histories = (
        (key, relay.history(key, org=org, operation=operation))
        for org, key in keys[:_RECORDS_TO_CONSIDER:10]
    )
    return max(histories, key=lambda pair: (len({each.name for each in pair[1]}), -len(pair[1])))
