"""The columns of meter readings."""

from collections.abc import Sequence

from gisrelay.domain.catalogue import SheetPhrase
from gisrelay.domain.content import Content
from gisrelay.domain.errors import InvalidRecordError, OutdatedRecordError, Problem
from gisrelay.domain.recipes.metering.readings import CURRENT, METER
from gisrelay.domain.values import NUMBER_SIGN, Data
from gisrelay.sheets import cells
from gisrelay.sheets.building import leaves, month_of, one_of, period, picked, reference, require
from gisrelay.sheets.columns import ADDRESS, COMMON, HOUSE, NOT_SENT, Column, Values
from gisrelay.sheets.kinds import samples
from gisrelay.sheets.kinds.known_meters import (
    BY_KEY,
    BY_KEY_OR_SERIAL,
    BY_NUMBER,
    BY_SERIAL,
    RESOURCE,
    KnownMeters,
)
from gisrelay.sheets.portal import readings as portal
from gisrelay.sheets.table import Table

ELECTRICITY = "3"

_RESOURCES_BOOK = 2
RESOURCES = cells.Choice(
    {
        "1": "Холодная вода|Cold water|ХВС|ХВ|Холодное водоснабжение",
        "2": "Горячая вода|Hot water|ГВС|ГВ|Горячее водоснабжение",
        ELECTRICITY: "Электрическая энергия|Electricity|Электроэнергия|Электричество|ЭЭ",
        "4": "Газ|Gas",
        "5": "Тепловая энергия|Heat|Отопление|Тепло",
        "8": "Сточные бытовые воды|Waste water|Сточные воды|Водоотведение",
    }
)
_METERS = (BY_SERIAL, BY_KEY_OR_SERIAL, BY_KEY, BY_NUMBER, METER)
_T1, _T2, _T3 = (f"MeteringValueT{tariff}" for tariff in (1, 2, 3))

# fmt: off
_COLUMNS = (
    ADDRESS,
    HOUSE,
    Column(BY_SERIAL, "Заводской номер ПУ|Meter serial number|Заводской номер|Серийный номер|"
           "Serial number", cells.identifier),
    Column(BY_KEY_OR_SERIAL, "Счетчик|Meter|ПУ|Прибор учета|Номер счетчика", cells.identifier,
           in_template=False),
    Column(BY_KEY, "Ключ ПУ|Meter key|Ключ прибора учета", cells.identifier, in_template=False),
    Column(BY_NUMBER, "Номер ПУ в ГИС ЖКХ|Meter GIS number|Номер ПУ в ГИС|GIS number|"
           "MeteringDeviceGISGKHNumber", cells.identifier, in_template=False),
    Column(METER, "GUID ПУ|Meter GUID", cells.guid, in_template=False),
    Column(RESOURCE, "Коммунальный ресурс|Resource|Ресурс", RESOURCES),
    Column(_T1, "Показание|Reading|Показания|Value|Показание Т1|Показания Т1|Т1|T1|Reading T1|"
           "MeteringValue|Текущее показание|Текущие показания", cells.number),
    Column(_T2, "Показание Т2|Reading T2|Показания Т2|Т2|T2", cells.number),
    Column(_T3, "Показание Т3|Reading T3|Показания Т3|Т3|T3", cells.number),
    Column("DateValue", "Дата снятия показания|Date|Дата|Дата показания|Дата снятия показаний|"
           "Дата снятия|Reading date", cells.day),
    Column("Period", "Период|Period|Месяц|Month", cells.month),
    Column("ConsumedVolume", "Передается объем|Is volume", cells.yes_or_no),
    Column(NOT_SENT, "Квартира|Flat|Номер квартиры|Номер помещения", in_template=False),
    Column(NOT_SENT, "Номер ЛС|Account number|Лицевой счет", in_template=False),
    *COMMON,
)
# fmt: on


def _record(values: Values, _lines: Sequence[Values]) -> Data:
    """Return the record of a row's reading, with a key made of its meter, resource and month."""
    meter = one_of(values, *_METERS) or BY_SERIAL
    require(values, meter, RESOURCE, _T1, "DateValue", HOUSE.field, *[_T2] * (_T3 in values))
    value = picked(values, "DateValue")
    if month := values.get("Period"):
        value["Period"] = period(month)

    tariffs = picked(values, _T1, _T2, _T3)
    resource = {RESOURCE: {"book": _RESOURCES_BOOK, "code": values[RESOURCE]}}
    device: Data
    if _T2 in values and values[RESOURCE] != ELECTRICITY:
        raise InvalidRecordError(Problem(_T2, SheetPhrase.ONLY_FOR_ELECTRICITY()))
    if "ConsumedVolume" in values:
        device = {"VolumeDeviceValue": {CURRENT: [value | resource | tariffs]}}
    elif values[RESOURCE] == ELECTRICITY:
        device = {"ElectricDeviceValue": {CURRENT: value | tariffs}}
    else:
        one_rate = value | resource | {"MeteringValue": values[_T1]}
        device = {"OneRateDeviceValue": {CURRENT: [one_rate]}}

    # Part of the stored contract: with another key, a file would not be a repeat of itself.
    named = NUMBER_SIGN + values[meter] if meter == BY_NUMBER else values[meter]
    if meter == BY_SERIAL:  # another house may have a meter with the same serial number
        named = f"{named} of {values[HOUSE.field]}"
    key = f"{named}/{values[RESOURCE]}/{month or values['DateValue'][:7]}"
    data = reference(values, meter) | device
    return {"key": key, "context": picked(values, HOUSE.field), "data": data}


def _rows(record: Data) -> list[dict[str, object]]:
    """Return the cells' values for a reading's record: the reverse of `_record`."""
    found = leaves(record)
    implied = {
        _T1: found.get("MeteringValue", ""),
        RESOURCE: ELECTRICITY,
        "Period": month_of(found),
        "ConsumedVolume": "true" if "VolumeDeviceValue" in record["data"] else "",
    }
    return [implied | found]


def _refuse_older(key: str, earlier: Content, later: Content) -> None:
    """Refuse a row that would replace a later reading of the same month."""
    held, given = (str(leaves(each.data).get("DateValue", ""))[:10] for each in (earlier, later))
    if given < held:
        cause = SheetPhrase.OLDER_READING(day=held, key=key)
        raise OutdatedRecordError(Problem("DateValue", cause))


_SAMPLE = samples.HOUSE | {
    BY_SERIAL: samples.SERIAL,
    RESOURCE: "1",
    _T1: "12.5",
    "DateValue": f"{samples.MONTH}-20",
}

READINGS = Table(
    "readings",
    _COLUMNS,
    (_METERS, (_T1,), ("DateValue",)),
    _record,
    _rows,
    {"MeteringValue": (_T1,), "key": ("key", METER), "VolumeDeviceValue": ("ConsumedVolume",)},
    _refuse_older,
    samples=[_SAMPLE],
    sheets=portal.SHEETS,
    completer=KnownMeters,
)
