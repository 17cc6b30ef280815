"""The recipe for meters' readings and verifications. Each record holds one value."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from gisrelay.domain import days
from gisrelay.domain.catalogue import CommonPhrase, RecipePhrase
from gisrelay.domain.content import HOUSE, Content
from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.domain.links import Way
from gisrelay.domain.recipes.default_recipe import Part
from gisrelay.domain.recipes.metering.meter_fields import (
    COLLECTIVE,
    ENERGY,
    GIS_NUMBER,
    described,
    flattened,
)
from gisrelay.domain.recipes.pulling import PulledRecord, Surroundings, as_written
from gisrelay.domain.recipes.recipe import Asked, Recipe, Subject, in_house
from gisrelay.domain.recipes.rows import Row
from gisrelay.domain.recipes.spellings import CODED, Shape, caseless, day, number, reduced, text
from gisrelay.domain.replies import Line
from gisrelay.domain.values import NUMBER_SIGN, Data, batched, repeated

METER = "MeteringDeviceRootGUID"
CURRENT = "CurrentValue"

_DEVICES = ("OneRateDeviceValue", "ElectricDeviceValue", "VolumeDeviceValue")
_KINDS = (CURRENT, "ControlValue", "VerificationValue")
_FURTHER_TARIFFS = ("MeteringValueT2", "MeteringValueT3")

_VALUE: dict[str, Shape] = {f"MeteringValue{tariff}": number for tariff in ("", "T1", "T2", "T3")}
COMPARED: dict[str, Shape] = {
    **_VALUE,
    **dict.fromkeys(("DateValue", "StartDateValue", "EndDateValue", "SealDate"), day),
    **{name: {**_VALUE, "MunicipalResource": CODED} for name in ("StartValue", "EndValue")},
    "VerificationReason": CODED,
}


class Reading(NamedTuple):
    """One value of one meter, submitted or exported."""

    meter: str
    device: str
    kind: str
    value: Data

    @property
    def resource(self) -> str:
        """The resource's code in book 2. It is empty for electricity and for a verification."""
        return text(self.value.get("MunicipalResource", {}).get("Code", ""))

    @property
    def day(self) -> str:
        """The day on which the reading was taken."""
        return day(self.value.get("DateValue") or self.value.get("StartDateValue") or "")

    @property
    def slot(self) -> str:
        """The kind of value, its resource, and the month or day that it is for."""
        when = self.day[:7] if self.kind == CURRENT else self.day
        if period := self.value.get("Period"):
            when = f"{int(period.get('Year', 0)):04}-{int(period.get('Month', 0)):02}"
        return f"{self.kind} {self.resource} {when}"

    @property
    def natural_key(self) -> str:
        """The text that tells this reading from every other of the organisation's."""
        return f"{self.slot} of {self.meter}"

    @property
    def fields(self) -> Data:
        """The fields that are compared, each in one spelling."""
        return reduced(self.value, COMPARED)

    @property
    def content(self) -> Content:
        """The content of a record that would send this reading."""
        return Content({METER: self.meter, self.device: {self.kind: self.value}}, {})

    @property
    def row(self) -> Row:
        """The reading as a `Row`, for comparing."""
        key = self.natural_key
        alias = f"{self.kind} {self.resource} on {self.day} of {self.meter}"
        return Row(fields=self.fields, natural_key=key, alias=alias, places=frozenset({self.meter}))

    def path_of(self, field: str) -> str:
        """Return the path of one of its fields in a record's data."""
        return f"{self.device}.{self.kind}.{field}"


def exported(data: Data) -> Iterator[Reading]:
    """Yield the readings in a row of the exported history, or in a record's data."""
    for device in _DEVICES:
        if not (values := data.get(device)):
            continue
        values = (values["Values"] or {}) if "Values" in values else values
        for kind in _KINDS:
            for value in repeated(values[kind]) if kind in values else ():
                yield Reading(caseless(data.get(METER, "")), device, kind, value)


class Readings(Recipe):
    """A reading is known by its meter, resource, kind and period. GIS gives it no id."""

    operation = "importMeteringDeviceValues"
    export = "exportMeteringDeviceHistory"
    row_elements = ("exportMeteringDeviceHistoryResult",)
    in_example = (HOUSE, CURRENT)
    needs_id = False
    has_id = False
    reads_at_most = 100
    reads_by_house = True
    known_by = f"{METER}, and one value with its resource and date"
    guards_unsent = True
    can_clear = True
    by_month = True
    surveyed_through = "importMeteringDeviceData"
    subject = Subject(METER, Problem("key", RecipePhrase.OTHER_METERS_READING()))

    def fits(self, content: Content) -> bool:
        return METER in content.data and len(list(exported(content.data))) == 1

    def checked(self, content: Content) -> Content:
        if not (reading := _only(content)).day:
            field = "StartDateValue" if reading.kind == _KINDS[-1] else "DateValue"
            place = f"data.{reading.device}.{reading.kind}.{field}"
            raise InvalidRecordError(Problem(place, CommonPhrase.REQUIRED()))
        return in_house(content)

    def check_change(self, earlier: Content, later: Content, ids: Collection[str] | None) -> None:  # noqa: ARG002
        if self.fits(earlier) and (slot := _only(earlier).slot) != _only(later).slot:
            raise InvalidRecordError(Problem("key", RecipePhrase.OTHER_READING(slot=slot)))

    def completed(self, content: Content, theirs: Row) -> Content:
        """Keep the other tariffs in a correction for the same day. Otherwise replace the whole."""
        ours, held = _only(content), next(exported(theirs.data))
        kept = {name: held.value[name] for name in _other_tariffs(content, held)}
        if not kept or ours.day != held.day:
            return content
        return replace(content, data=content.data | {ours.device: {ours.kind: ours.value | kept}})

    def loses(self, content: Content, theirs: Row) -> Collection[str]:
        """Name the tariffs of another day's reading: only an operator may let them go."""
        ours, held = _only(content), next(exported(theirs.data))
        names = () if ours.day == held.day else _other_tariffs(content, held)
        return [ours.path_of(name) for name in names]

    def gis_id(self, line: Line) -> None:
        """Take no id from the result line, since the exported history would not show it."""

    def ids(self, line: Line) -> Mapping[str, str]:  # noqa: ARG002
        return {}

    def reading(self, content: Content) -> object:
        return self.period(content)

    def query(self, parts: Sequence[Part]) -> Data:
        first = parts[0].content
        meters = sorted({part.content.data[METER] for part in parts})
        return _history(first.house, meters, self.period(first))

    def period(self, content: Content) -> str:
        return _only(content).day[:7]

    def survey(self, house: str, period: str, parents: Sequence[Row]) -> Sequence[Data]:
        meters = sorted(str(row.gis_id) for row in parents)
        return [_history(house, some, period) for some in batched(meters, self.reads_at_most)]

    def is_a_record(self, theirs: Row) -> bool:
        return bool(theirs.fields)

    def ours(self, content: Content) -> Row:
        return _only(content).row

    def theirs(self, data: Data, asked: Asked) -> Iterator[Row]:
        def precedence(reading: Reading) -> tuple[bool, str]:
            return "orgPPAGUID" in reading.value, str(reading.value.get("EnterIntoSystem"))

        # A meter with no values still shows that the export covers it.
        meter = caseless(data[METER])
        yield Row(fields={}, natural_key=meter, places=frozenset({meter}))
        # The last row with a natural key counts, so our organisation's latest is sorted last.
        for reading in sorted(exported(data), key=precedence):
            if caseless(reading.value.get("orgPPAGUID", asked.org)) == asked.org:
                row = replace(reading.row, data=reading.content.data, period=reading.day[:7])
                # GIS often leaves the period out, and then the date is all there is to go by.
                yield replace(row, alias=None) if "Period" in reading.value else row

    def as_record(self, theirs: Row, around: Surroundings) -> PulledRecord:
        """Give a monthly reading the key that a spreadsheet with the meter's GIS number gives."""
        reading = next(exported(theirs.data))
        meter, named = (
            around.row(Way.SERIAL, reading.meter),
            around.reference(Way.SERIAL, reading.meter),
        )
        # Another organisation's collective meter, which we do not read, may have the same serial.
        if meter and flattened(described(meter.data), around.house).get("Kind") == COLLECTIVE:
            named = reading.meter
        gis_number = meter and meter.ids.get(GIS_NUMBER)
        resource = ENERGY if reading.device == "ElectricDeviceValue" else reading.resource
        steps = [
            NUMBER_SIGN + text(gis_number) if gis_number else reading.meter,
            resource,
            reading.slot.rpartition(" ")[2],
            "" if reading.kind == CURRENT else reading.kind.removesuffix("Value").lower(),
        ]
        return PulledRecord(
            ["/".join(filter(None, steps))], as_written(theirs.data) | {METER: named}
        )


def monthly_keys(meter: str, resources: Iterable[str], years: Iterable[int]) -> list[str]:
    """Return the natural keys that a meter's current readings of those years can have."""
    named = [{}, *({"MunicipalResource": {"Code": code}} for code in resources)]
    periods = [{"Year": year, "Month": month} for year in years for month in range(1, 13)]
    values = (resource | {"Period": period} for resource in named for period in periods)
    return [Reading(meter, "", CURRENT, value).natural_key for value in values]


def _history(house: str, meters: Sequence[str], month: str) -> Data:
    """Return the query for what our organisation has entered for those meters in a month."""
    return {
        HOUSE: [house],  # with exactly one house, the history is not paged
        METER: list(meters),
        "SerchArchived": "true",
        "inputDateFrom": days.first_of_month(month),
        "inputDateTo": days.last_of_month(month),
        "ExcludePersonAsDataSource": "true",
        "ExcludeOtherOrgAsDataSource": "true",
    }


def _other_tariffs(content: Content, held: Reading) -> list[str]:
    """Return the tariffs that GIS's reading has, and that ours neither gives nor clears."""
    ours = _only(content)
    lacking = (name for name in _FURTHER_TARIFFS if name in held.value and name not in ours.value)
    return [name for name in lacking if ours.path_of(name) not in content.cleared]


def _only(content: Content) -> Reading:
    return next(exported(content.data))
