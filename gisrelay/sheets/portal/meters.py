"""The portal's workbook of meters."""

from collections.abc import Mapping

from gisrelay.domain.recipes.metering.meter_fields import (
    COMMISSIONED,
    NUMBER,
    RATIO,
    SEALED,
    TARIFFS,
)
from gisrelay.sheets import cells
from gisrelay.sheets.columns import HOUSE_NUMBER, Column
from gisrelay.sheets.kinds import meter_columns as ours
from gisrelay.sheets.table import Sheet

_A_METER = {
    "Адрес дома": "address",
    "Заводской (серийный) номер ПУ": NUMBER,
    "Вид ПУ": ours.KIND,
    "Марка ПУ": "MeteringDeviceStamp",
}
_ACCOUNT = {
    "Номер лицевого счета/Единый лицевой счет/Идентификатор ЖКУ|"
    "Номер лицевого счета/Единый лицевой счет": Column(
        ours.ANY_ACCOUNT, "", cells.identifier, per_line=True
    )
}
_ROOM = {"Уникальный номер комнаты": ours.ROOMS[1]}
_LINK = {"Номер ПУ в ГИС ЖКХ, с которым требуется установить связь текущего ПУ": ours.LINKS[0]}
_RESOURCE = {"Вид коммунального ресурса": ours.RESOURCE}
_SENSORS = "Информация о наличии датчиков {} с указанием их местоположения на узле учета"

_MAIN = Sheet(
    "Сведения о ПУ",
    {
        **_A_METER,
        "Модель ПУ": "MeteringDeviceModel",
        "Уникальный номер дома": HOUSE_NUMBER,
        "Уникальный номер помещения": ours.FLATS[1],
        **_ROOM,
        **_ACCOUNT,
        "Наличие возможности дистанционного снятия показаний": "RemoteMeteringMode",
        "Информация о наличии возможности дистанционного снятия показаний ПУ указанием "
        "наименования установленной системы": "RemoteMeteringInfo",
        "Объем ресурса(ов) определяется с помощью нескольких приборов учета": ours.IS_LINKED,
        "Место установки текущего ПУ": ours.LINK_PLACE,
        **_LINK,
        **_RESOURCE,
        "Вид ПУ по количеству тарифов": ours.TARIFF_COUNT,
        **{f"Базовое показание (Т{n})": each for n, each in enumerate(TARIFFS, start=1)},
        "Коэффициент трансформации": RATIO,
        "Дата установки": "InstallationDate",
        "Дата ввода в эксплуатацию": COMMISSIONED,
        "Дата последней поверки": "FirstVerificationDate",
        "Дата опломбирования ПУ заводом-изготовителем": SEALED,
        "Межповерочный интервал": ours.INTERVAL,
        "Наличие датчиков температуры": "TemperatureSensor",
        _SENSORS.format("температуры"): "TemperatureSensingElementInfo",
        "Наличие датчиков давления": "PressureSensor",
        _SENSORS.format("давления"): "PressureSensingElementInfo",
        "Номер прибора учета в ГИС ЖКХ": ours.GIS_NUMBER,
    },
    needs=(NUMBER, ours.KIND, ours.RESOURCE),
    constants={ours.MAY_BE_OF_A_HOUSE: "true"},
    joined_by=(NUMBER, *(each for each in _A_METER.values() if each != NUMBER)),
)


def _details(title: str, columns: Mapping[str, str | Column]) -> Sheet:
    first = next(iter(columns.values()))
    needed = first if isinstance(first, str) else first.field
    return Sheet(title, {**_A_METER, **columns}, (NUMBER, ours.KIND, needed), main=_MAIN)


SHEETS = (
    _MAIN,
    _details("Доп. комм. ресурсы", _RESOURCE | {"Базовое показание": TARIFFS[0]}),
    _details("Доп. лицевые счета ПУ", _ACCOUNT),
    _details("Доп. комнаты ПУ", _ROOM),
    _details("Доп. ПУ для связи с текущим ПУ", _LINK),
)
