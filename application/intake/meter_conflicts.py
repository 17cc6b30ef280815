"""Refuses what would mix up a meter and its successor. These checks span several records."""

from collections.abc import Iterable, Sequence

from gisrelay.application.claims import child_claim, key_claim
from gisrelay.application.references import parent_version
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain import days
from gisrelay.domain.content import Content
from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.domain.links import Parent
from gisrelay.domain.recipes import meters, readings
from gisrelay.domain.recipes.lookalikes import folded
from gisrelay.domain.recipes.meter_fields import AFTER_READINGS, BASICS, CREATE, NUMBER, UPDATE
from gisrelay.domain.recipes.meters import Meters
from gisrelay.domain.recipes.readings import METER, Readings
from gisrelay.domain.record.events import Status
from gisrelay.domain.record.state import Item, Record

_FIRST_YEAR_OF_GIS = 2015


def check_meter(
    uow: UnitOfWork, record: Record | None, dropped: Sequence[Item], later: Content
) -> None:
    """Refuse a new meter without its dates, or a new serial number for one that has readings.

    `dropped` are the record's unsent items whose place this version would take.
    """
    if later.adopt or CREATE not in later.data:
        return
    items = _of_the_present_row(record, dropped) if record else []
    if not items and not any(_content(uow, item).adopt for item in dropped):
        meters.check_new(later)
    serials = [serial for item in items if (serial := meters.serial_number(_content(uow, item)))]
    is_renamed = serials and folded(serials[-1]) != folded(meters.serial_number(later) or "")
    # After a restore the log may lack the replacement itself, and then the snapshot decides.
    if record is None or record.unconfirmed or not is_renamed:
        return
    if _has_readings(uow, record, meters.resources(later)):
        cause = (
            f"is not {serials[-1]!r}, the number of this key's meter, which has readings. To "
            f"replace the meter, first submit {UPDATE} with ArchiveDevice under this key. To "
            f"correct a typing mistake, submit {UPDATE}.{AFTER_READINGS}.{NUMBER}, and let GIS "
            "accept that"
        )
        raise InvalidRecordError(Problem(f"data.{CREATE}.{BASICS}.{NUMBER}", cause))


def check_reading(uow: UnitOfWork, record: Record, later: Content) -> None:
    """Refuse a reading that would take the place of another meter's, which is still on its way."""
    for item in record.unsettled:
        if _is_of_another_meter(uow, record, item, later):
            cause = (
                "belongs to a reading of another meter, which is not yet in GIS and would be lost; "
                "give the new meter's reading another key, or `cancel` the earlier one"
            )
            raise InvalidRecordError(Problem("key", cause))


def _is_of_another_meter(uow: UnitOfWork, record: Record, item: Item, later: Content) -> bool:
    earlier = _content(uow, item)
    meter = earlier.data.get(METER)
    is_same_name = meter == later.data.get(METER)
    parent = next((link.parent for link in earlier.links if link.stand_in == meter), None)
    if parent is None:
        return meter is not None and not is_same_name
    if (meter_record := _find(uow, record.org, parent)) is None:
        return False  # a key that nobody has submitted is a mistake, which this version mends
    return not is_same_name or parent_version.has_ending_after(uow, meter_record, record, item)


def _of_the_present_row(record: Record, dropped: Sequence[Item]) -> list[Item]:
    """Return the items since the last ending that GIS holds, or will before a new one's turn."""
    found: list[Item] = []
    for item in record.items:
        stays = item.status is Status.ACCEPTED or (item.settled is None and item not in dropped)
        if stays:
            found = [] if item.submitted.ends else [*found, item]
    return found


def _has_readings(uow: UnitOfWork, meter: Record, resources: Iterable[str]) -> bool:
    """Return whether we have submitted a monthly reading of it. GIS itself guards the others."""
    years = range(_FIRST_YEAR_OF_GIS, int(days.day_of(uow.now)[:4]) + 2)
    keys = readings.monthly_keys(meter.live_id, resources, years) if meter.live_id else []
    claims = [*map(key_claim, keys), child_claim(Meters.operation, uow.vault.text(meter.key))]
    records = uow.tx.records
    records.prefetch_claims(claims)
    return any(records.rival("", meter.org, Readings.operation, claim) for claim in claims)


def _find(uow: UnitOfWork, org: str, parent: Parent) -> Record | None:
    stream = uow.tx.records.find(org, parent.operation, parent.key)
    return uow.record(stream) if stream else None


def _content(uow: UnitOfWork, item: Item) -> Content:
    return uow.vault.content(item.submitted.content)
