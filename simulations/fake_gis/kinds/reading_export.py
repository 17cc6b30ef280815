"""Exports the history of meters' readings."""

from datetime import date, timedelta

from gisrelay.adapters.soap import xml
from gisrelay.adapters.soap.xml import Element
from gisrelay.simulations.fake_gis import codes
from gisrelay.simulations.fake_gis.codes import RefusedError
from gisrelay.simulations.fake_gis.context import ExportView
from gisrelay.simulations.fake_gis.elements import (
    DIAL,
    HOUSE_OFFSET,
    READINGS,
    day,
    every,
    flag,
    guid,
    guids,
    pick,
    text,
    timestamp,
    today,
)
from gisrelay.simulations.fake_gis.kinds import meters, readings
from gisrelay.simulations.fake_gis.kinds.meter_export import DIALS, fits
from gisrelay.simulations.fake_gis.register import Kind, Thing, Write

_KINDS = ("CurrentValue", "ControlValue", "VerificationValue")
_OPERATOR = "Оператор организации"


def export(view: ExportView) -> list[Element]:
    """Return a row for each meter that has values. It is paged unless one house is named."""
    query, window = view.query, _window(view)
    houses, roots = guids(query, "FIASHouseGuid"), guids(query, "MeteringDeviceRootGUID")
    rows = []
    for meter, write in view.by_id(Kind.METER, roots) if roots else view.of_kind(Kind.METER):
        hidden = meters.is_archived(write.element) and not flag(query, "SerchArchived")
        elsewhere = houses and write.houses.isdisjoint(houses)
        if hidden or elsewhere or not fits(query, write.element):
            continue
        if len(values := _values(view, meter, write, window)):
            rows.append((meter, _row(meter, write, values, with_house=len(houses) != 1)))
    if len(houses) == 1:
        return [row for _, row in rows]

    page, cursor = view.page(rows, guid(query, "ExportMeteringDeviceRootGUID"))
    end = READINGS.ExportMeteringDeviceRootGUID(cursor) if cursor else READINGS.LastPage("true")
    return [*page, READINGS.PagedOutput(end)] if page else []


def _window(view: ExportView) -> tuple[date, date]:
    last_month = today(view.now).replace(day=1) - timedelta(days=1)
    first = day(view.query, "inputDateFrom") or last_month.replace(day=1)
    last = day(view.query, "inputDateTo") or today(view.now)
    if (last.year - first.year) * 12 + last.month - first.month > 1:
        raise RefusedError(codes.WINDOW_TOO_LONG)
    return first, last


def _is_excluded(view: ExportView, source: str) -> bool:
    if source == view.org:
        flags = ["ExcludeCurrentOrgAsDataSource", "excludeISValues"]
    else:
        flags = ["ExcludeOtherOrgAsDataSource" if source else "ExcludePersonAsDataSource"]
    return view.honours_exclusions and any(flag(view.query, each) for each in flags)


def _row(meter: Thing, write: Write, values: Element, *, with_house: bool) -> Element:
    row = READINGS.exportMeteringDeviceHistoryResult(READINGS.MeteringDeviceRootGUID(meter.guid))
    if with_house:
        row.append(READINGS.FIASHouseGuid(min(write.houses)))
    row.append(values)
    for reason in pick(write.element, "ArchivingReason"):
        row.append(READINGS.ArchivedValues(READINGS.ArchivingReason(*reason)))
    return row


def _values(view: ExportView, meter: Thing, held: Write, window: tuple[date, date]) -> Element:
    form = readings.form(held.element)
    shown = [
        _value(form, write)
        for _, write in view.under(Kind.READING, meter)
        if window[0] <= readings.taken_on(write.element) <= window[1]
        and not _is_excluded(view, text(write.element, "orgPPAGUID"))
    ]
    shown.sort(key=lambda value: _KINDS.index(xml.name(value)))
    if form == readings.VOLUME:
        return READINGS(form, *shown)

    values = READINGS(form)
    if not _is_excluded(view, meter.org):
        for start in pick(held.element, "MunicipalResourceNotEnergy MunicipalResourceEnergy"):
            entry = _entry(form, _OPERATOR, meter.org, meter.writes[0].at)
            values.append(READINGS.BaseValue(*pick(start, DIALS), *entry))
    if shown:
        values.append(READINGS.Values(*shown))
    return values


def _value(form: str, write: Write) -> Element:
    held = write.element
    source = (text(held, "ReadingsSource") or _OPERATOR, text(held, "orgPPAGUID"), write.at)
    if xml.name(held) != "VerificationValue":
        taken = READINGS.DateValue(f"{readings.taken_on(held)}T00:00:00.000{HOUSE_OFFSET}")
        fields = [*pick(held, DIALS), *_entry(form, *source), taken, *pick(held, "Period")]
        return READINGS(xml.name(held), *fields)

    value = READINGS.VerificationValue(
        *pick(held, "StartDateValue EndDateValue SealDate StartValue EndValue"),
        *pick(held, "PlannedVerification VerificationReason"),
    )
    for dials in every(value, "StartValue") + every(value, "EndValue"):
        dials.extend(_entry(form, *source))
    return value


def _entry(form: str, who: str, org: str, at: float) -> list[Element]:
    make = READINGS if form == readings.VOLUME else DIAL
    by_org = [make.orgPPAGUID(org)] if org else []
    return [make.ReadingsSource(who), *by_org, make.EnterIntoSystem(timestamp(at))]
