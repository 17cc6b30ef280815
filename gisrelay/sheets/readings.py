"""The columns of meter readings, including those of the portal's two workbooks."""

from gisrelay.domain.catalogue import SheetPhrase
from gisrelay.domain.content import Content
from gisrelay.domain.errors import InvalidRecordError, OutdatedRecordError, Problem
from gisrelay.domain.recipes.metering import readings
from gisrelay.domain.recipes.metering.readings import CURRENT, METER
from gisrelay.domain.values import Data
from gisrelay.sheets import cells
from gisrelay.sheets.table import (
    ADDRESS,
    COMMON,
    HOUSE,
    Column,
    Table,
    Values,
    leaves,
    one_of,
    picked,
    reference,
    require,
)

BY_KEY, BY_NUMBER = f"{METER}:ref", f"{METER}:number"
BY_SERIAL = f"{METER}:serial"
RESOURCE = "MunicipalResource"
ELECTRICITY = "3"
NUMBER_SIGN = readings.NUMBER_SIGN

_RESOURCES_BOOK = 2
_RESOURCES = cells.Choice(
    {
        "1": "Холодная вода|Cold water|ХВС|ХВ|Холодное водоснабжение",
        "2": "Горячая вода|Hot water|ГВС|ГВ|Горячее водоснабжение",
        ELECTRICITY: "Электрическая энергия|Electricity|Электроэнергия|Электричество|ЭЭ",
        "4": "Газ|Gas",
        "5": "Тепловая энергия|Heat|Отопление|Тепло",
        "8": "Сточные бытовые воды|Waste water|Сточные воды|Водоотведение",
    }
)
_T1, _T2, _T3 = (f"MeteringValueT{tariff}" for tariff in (1, 2, 3))
_PORTAL = "Показания / объем потребленных ресурсов за период по тарифу"

# fmt: off
_COLUMNS = (
    Column(BY_KEY, "Ключ ПУ|Meter key|Meter|ПУ|Счетчик|Прибор учета|Ключ прибора учета",
           cells.identifier),
    Column(BY_NUMBER, "Номер ПУ в ГИС ЖКХ|Meter GIS number|Номер ПУ в ГИС|GIS number|"
           "MeteringDeviceGISGKHNumber", cells.identifier),
    Column(BY_SERIAL, "Заводской номер ПУ|Meter serial number", cells.identifier,
           in_template=False),
    Column(METER, "GUID ПУ|Meter GUID", cells.guid, in_template=False),
    HOUSE,
    ADDRESS,
    Column(RESOURCE, "Коммунальный ресурс|Resource|Ресурс", _RESOURCES),
    Column(_T1, f"Показание|Reading|Показания|Value|Показание Т1|Показания Т1|Т1|T1|Reading T1|"
           f"MeteringValue|{_PORTAL} Т1", cells.number),
    Column(_T2, f"Показание Т2|Reading T2|Показания Т2|Т2|T2|{_PORTAL} Т2 "
           "(обязательно для двух- и трех- тарифных ПУ)", cells.number),
    Column(_T3, f"Показание Т3|Reading T3|Показания Т3|Т3|T3|{_PORTAL} Т3 "
           "(обязательно для трех- тарифных ПУ)", cells.number),
    Column("DateValue", "Дата снятия показания|Date|Дата|Дата показания|Дата снятия показаний|"
           "Дата снятия|Reading date", cells.day),
    Column("Period", "Период|Period|Месяц|Month|Период, за который передаются показания",
           cells.month),
    Column("ConsumedVolume", "Передается объем|Is volume|Наличие технической возможности "
           "автоматического расчета потребляемого объема ресурса", cells.yes_or_no),
    *COMMON,
)
# fmt: on


def _record(values: Values) -> Data:
    """Return the record of a row's reading, with a key made of its meter, resource and month."""
    meter = one_of(values, BY_KEY, BY_NUMBER, BY_SERIAL, METER) or BY_KEY
    require(values, meter, RESOURCE, _T1, "DateValue", HOUSE.field, *[_T2] * (_T3 in values))
    value = picked(values, "DateValue")
    if period := values.get("Period"):
        value["Period"] = {"Year": period[:4], "Month": period[5:].lstrip("0")}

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
    key = f"{named}/{values[RESOURCE]}/{period or values['DateValue'][:7]}"
    data = reference(values, meter) | device
    return {"key": key, "context": picked(values, HOUSE.field), "data": data}


def _values(record: Data) -> dict[str, object]:
    """Return the cells' values for a reading's record: the reverse of `_record`."""
    found = leaves(record)
    return {
        _T1: found.get("MeteringValue", ""),
        RESOURCE: ELECTRICITY,
        "Period": f"{found['Year']}-{found.get('Month')!s:0>2}" if "Year" in found else "",
        "ConsumedVolume": "true" if "VolumeDeviceValue" in record["data"] else "",
    } | found


def _refuse_older(key: str, earlier: Content, later: Content) -> None:
    """Refuse a row that would replace a later reading of the same month."""
    held, given = (str(leaves(each.data).get("DateValue", ""))[:10] for each in (earlier, later))
    if given < held:
        cause = SheetPhrase.OLDER_READING(day=held, key=key)
        raise OutdatedRecordError(Problem("DateValue", cause))


READINGS = Table(
    "readings",
    _COLUMNS,
    ((BY_KEY, BY_NUMBER, METER, BY_SERIAL), (_T1,), ("DateValue",)),
    _record,
    _values,
    {"MeteringValue": (_T1,), "key": ("key", METER), "VolumeDeviceValue": ("ConsumedVolume",)},
    _refuse_older,
)
