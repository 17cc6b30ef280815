"""The portal's workbook of apartment houses, for a management company."""

from collections.abc import Mapping
from dataclasses import replace

from gisrelay.sheets.columns import NOT_SENT, Column
from gisrelay.sheets.kinds.flat_columns import (
    AREA,
    CADASTRAL,
    COLUMNS,
    CONDITIONAL,
    ENTRANCE,
    FLAT,
    FLOORS,
    KIND,
    LIFT,
    OFFICE,
    RIGHT,
    ROOM,
)
from gisrelay.sheets.kinds.house_parameters import NAME, PARAMETER_LIST, VALUE, VALUE_LIST
from gisrelay.sheets.table import Sheet

_ADDRESS = "address"
_CADASTRAL = {"Кадастровый номер": CADASTRAL}
_CONFIRMED = {"Информация подтверждена поставщиком": "InformationConfirmed"}
_AN_OFFICE = {
    "Адрес МКД, в котором расположено нежилое помещение": _ADDRESS,
    "Номер помещения": OFFICE,
}
_A_FLAT = {"Адрес МКД, в котором расположено жилое помещение": _ADDRESS, "Номер помещения": FLAT}
_A_ROOM = _A_FLAT | {"Номер комнаты": ROOM}
_AN_ENTRANCE = {"Адрес МКД, в котором расположен подъезд": _ADDRESS, "Номер подъезда": ENTRANCE}
_A_LIFT = _AN_ENTRANCE | {"Заводской номер": LIFT}
# Offices, flats and rooms are joined alike, since one sheet has the rights to them all.
_PREMISES = (_ADDRESS, OFFICE, FLAT, ROOM)

_HOUSES = Sheet(
    "Характеристики МКД",
    {
        "Адрес": _ADDRESS,
        "Глобальный уникальный идентификатор дома по ФИАС/Идентификационный код дома в ГИС ЖКХ|"
        "Глобальный уникальный идентификатор дома по ФИАС": "FIASHouseGuid",
        "ОКТМО": "OKTMO",
        "Состояние": "State",
        "Стадия жизненного цикла": "LifeCycleStage",
        "Общая площадь здания": "TotalSquare",
        "Год ввода в эксплуатацию": "UsedYear",
        "Кол-во этажей": FLOORS,
        "Кол-во подземных этажей": "UndergroundFloorCount",
        "Количество этажей, наименьшее": NOT_SENT,  # the schema says that GIS ignores it
        "Часовая зона по Olson": "OlsonTZ",
        "Наличие статуса объекта культурного наследия": "CulturalHeritage",
        **_CADASTRAL,
    },
    needs=(CADASTRAL, _ADDRESS),  # by its address alone, a report's title would pass for it
    constants={KIND: "house"},
    joined_by=(_ADDRESS,),
)
_OFFICES = Sheet(
    "Нежилые помещения",
    {
        **_AN_OFFICE,
        "Помещение, составляющее общее имущество в многоквартирном доме": "IsCommonProperty",
        "Общая площадь нежилого помещения по паспорту помещения": AREA,
        **_CADASTRAL,
        **_CONFIRMED,
    },
    needs=(OFFICE, _ADDRESS),
    constants={KIND: "office"},
    joined_by=_PREMISES,
)
_ENTRANCES = Sheet(
    "Подъезды",
    {**_AN_ENTRANCE, "Этажность": FLOORS, "Год постройки": "CreationYear", **_CONFIRMED},
    needs=(ENTRANCE, _ADDRESS),
    constants={KIND: "entrance"},
)
_LIFTS = Sheet(
    "Лифты",
    {**_A_LIFT, "Тип лифта": "Type", "Предельный срок эксплуатации": NOT_SENT},
    needs=(LIFT, _ADDRESS),
    constants={KIND: "lift"},
    joined_by=(_ADDRESS, ENTRANCE, LIFT),
)
_FLATS = Sheet(
    "Жилые помещения",
    {
        **_A_FLAT,
        "Номер подъезда": ENTRANCE,
        "Характеристика помещения": "PremisesCharacteristic",
        "Общая площадь жилого помещения по паспорту помещения": AREA,
        "Жилая площадь жилого помещения по паспорту помещения": "GrossArea",
        **_CADASTRAL,
        **_CONFIRMED,
    },
    needs=(FLAT, _ADDRESS),
    constants={KIND: "flat"},
    joined_by=_PREMISES,
)
_ROOMS = Sheet(
    "Комнаты",
    {**_A_ROOM, "Площадь комнаты": AREA, **_CADASTRAL, **_CONFIRMED},
    needs=(ROOM, _ADDRESS),
    constants={KIND: "room"},
    joined_by=_PREMISES,
)

_NUMBER, _DATE = (replace(each, per_line=True) for each in COLUMNS if each.field in RIGHT)
_RIGHTS = Sheet(
    "Доп критерии поиска в ЕГРП",
    {
        "Адрес МКД, в котором расположено помещение": _ADDRESS,
        "Номер нежилого помещения": OFFICE,
        "Номер жилого помещения": FLAT,
        "Номер комнаты": ROOM,
        "Условный номер ЕГРП": CONDITIONAL,
        "Номер государственной регистрации права": _NUMBER,
        "Дата государственной регистрации права": _DATE,
    },
    needs=(FLAT, _ADDRESS),
    main=_FLATS,
)

_LISTS = tuple(
    Sheet(title, {each: Column(f"list {each}", "") for each in headings}, needs=())
    for title, headings in (("ОЖФ_Параметры", PARAMETER_LIST), ("ОЖФ_Перечисления", VALUE_LIST))
)


def _parameters(title: str, naming: Mapping[str, str], main: Sheet) -> Sheet:
    columns: dict[str, str | Column] = {**naming, "Параметр": NAME, "Значение": VALUE}
    return Sheet(title, columns, (NAME.field, *naming.values()), main=main, needs_lists=True)


SHEETS = (
    *(_HOUSES, _OFFICES, _ENTRANCES, _LIFTS, _FLATS, _ROOMS, _RIGHTS, *_LISTS),
    *(
        _parameters(title, {"Адрес МКД, для которого задается информация": _ADDRESS}, _HOUSES)
        for title in ("Информация о МКД", "Конструктивные элементы", "Внутридомовые сети")
    ),
    _parameters("Информация о нежилых помещениях", _AN_OFFICE, _OFFICES),
    _parameters("Информация о лифтах", _A_LIFT, _LIFTS),
    _parameters("Информация о жилых помещениях", _A_FLAT, _FLATS),
    _parameters("Информация о комнатах", _A_ROOM, _ROOMS),
)
