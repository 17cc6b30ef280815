"""The columns of houses and their parts, and which of them each kind of row may fill."""

from dataclasses import replace
from typing import NamedTuple

from gisrelay.domain.recipes.housing.house_fields import CHILD_HOUSE, CONFIRMED
from gisrelay.domain.recipes.housing.houses import LIFT_TYPES_BOOK, STAGES_BOOK
from gisrelay.sheets import cells
from gisrelay.sheets.columns import ADDRESS, COMMON, HOUSE, Column
from gisrelay.sheets.kinds import house_parameters

KIND, FLAT, OFFICE, ROOM, BLOCK = "kind", "PremisesNum", "office", "RoomNumber", "BlockNum"
ENTRANCE, LIFT, AREA, FLOORS = "EntranceNum", "FactoryNum", "TotalArea", "FloorCount"
CADASTRAL, CONDITIONAL, RIGHT = "CadastralNumber", "ConditionalNumber", ("RegNumber", "RegDate")
ANNULMENT = ("AnnulmentReason", "AnnulmentInfo")
HOLDERS = ("PremisesGUID:ref", "PremisesGUID")

_ZONES = (
    "Калининград|Europe/Kaliningrad", "Москва|Europe/Moscow", "Симферополь|Europe/Simferopol",
    "Волгоград|Europe/Volgograd", "Самара|Europe/Samara", "Екатеринбург|Asia/Yekaterinburg",
    "Новосибирск|Asia/Novosibirsk", "Омск|Asia/Omsk", "Красноярск|Asia/Krasnoyarsk",
    "Новокузнецк|Asia/Novokuznetsk", "Иркутск|Asia/Irkutsk", "Чита|Asia/Chita",
    "Якутск|Asia/Yakutsk", "Хандыга|Asia/Khandyga", "Владивосток|Asia/Vladivostok",
    "Магадан|Asia/Magadan", "Сахалин|Asia/Sakhalin", "Усть-Нера|Asia/Ust-Nera",
    "Среднеколымск|Asia/Srednekolymsk", "Камчатка|Asia/Kamchatka", "Анадырь|Asia/Anadyr",
)  # fmt: skip

BOOKS = {
    "State": cells.Book(24, {"1": "Аварийный|Unsafe", "2": "Исправный|Sound", "3": "Ветхий|Worn"}),
    "OlsonTZ": cells.Book(32, {str(code): each for code, each in enumerate(_ZONES, start=1)}),
    "PremisesCharacteristic": cells.Book(
        30,
        {
            "1": "Отдельная квартира|Separate flat",
            "2": "Квартира коммунального заселения|Communal flat|Коммунальная квартира",
            "3": "Общежитие|Hostel",
        },
    ),
    "Type": cells.Book(LIFT_TYPES_BOOK, {}),
    "LifeCycleStage": cells.Book(STAGES_BOOK, {}),
    "AnnulmentReason": cells.Book(330, {}),
}


class Kind(NamedTuple):
    """A kind of row: its element, its word in a key, its number's column and its other columns.

    The `names` are the record's fields for the columns that several kinds share.
    """

    element: str
    word: str
    number: str
    fields: tuple[str, ...]
    names: tuple[tuple[str, str], ...] = ()


ONLY_OF_A_HOUSE = (
    *("TotalSquare", "State", "UsedYear", "OlsonTZ", "CulturalHeritage", "UndergroundFloorCount"),
    *("OKTMO", "LifeCycleStage", "IsMunicipalProperty", "IsRegionProperty", "HasBlocks"),
    "HasMultipleHousesWithSameAddress",
)
_REGISTERED = (CADASTRAL, CONDITIONAL, *RIGHT, house_parameters.FIELD)
_OF_A_HOUSE = (*ONLY_OF_A_HOUSE, AREA, FLOORS, *_REGISTERED)
_OF_PREMISES = (AREA, CONFIRMED, *_REGISTERED, *ANNULMENT)
_OF_A_HOME = (*_OF_PREMISES, "PremisesCharacteristic", "GrossArea", "NoGrossArea")
_OF_AN_ENTRANCE = (FLOORS, "CreationYear", CONFIRMED, CHILD_HOUSE, *ANNULMENT)
_OF_A_LIFT = (ENTRANCE, "Type", CHILD_HOUSE, house_parameters.FIELD, *ANNULMENT)
_OF_AN_OFFICE = (*_OF_PREMISES, FLAT, "IsCommonProperty", CHILD_HOUSE)
_OF_A_ROOM = (*_OF_PREMISES, FLAT, ENTRANCE, BLOCK, *HOLDERS)

KINDS = {
    "house": Kind("ApartmentHouse", "house", "", _OF_A_HOUSE, ((AREA, "TotalSquare"),)),
    "entrance": Kind("Entrance", "entrance", ENTRANCE, _OF_AN_ENTRANCE,
                     ((FLOORS, "StoreysCount"),)),
    "flat": Kind("ResidentialPremises", "flat", FLAT, (*_OF_A_HOME, ENTRANCE, CHILD_HOUSE)),
    "office": Kind("NonResidentialPremise", "premises", OFFICE, _OF_AN_OFFICE, ((OFFICE, FLAT),)),
    "room": Kind("LivingRoom", "room", ROOM, _OF_A_ROOM, ((AREA, "Square"),)),
    "lift": Kind("Lift", "lift", LIFT, _OF_A_LIFT),
    "private house": Kind("LivingHouse", "house", "", _OF_A_HOUSE, ((AREA, "TotalSquare"),)),
    "block": Kind("Block", "block", BLOCK, (*_OF_A_HOME, "Category")),
    "private room": Kind("LivingRoom", "room", ROOM, _OF_PREMISES, ((AREA, "Square"),)),
}  # fmt: skip
KIND_NAMES = cells.Choice(
    {
        "house": "Дом|House|МКД|Многоквартирный дом",
        "entrance": "Подъезд|Entrance",
        "flat": "Квартира|Flat|Жилое помещение|Жилое|Residential",
        "office": "Нежилое помещение|Non-residential|Нежилое|Офис",
        "room": "Комната|Room",
        "lift": "Лифт|Lift",
        "private house": "Жилой дом|Private house|Частный дом",
        "block": "Блок|Block",
        "private room": "Комната жилого дома|Room of a private house",
    }
)
_CATEGORIES = cells.Choice(
    {"Residential": "Жилое|Residential", "NonResidential": "Нежилое|Non-residential"}
)

# fmt: off
COLUMNS = (
    Column(KIND, "Вид объекта|Kind|Тип объекта|Тип помещения|Вид помещения|Premises type",
           KIND_NAMES),
    ADDRESS,
    replace(HOUSE, in_template=True),
    Column(ENTRANCE, "Номер подъезда|Entrance number|Подъезд|Entrance", cells.identifier,
           can_clear=True),
    Column(FLAT, "Номер помещения|Flat number|Номер квартиры|Квартира|Кв.|№ кв.|№ квартиры|"
           "Помещение|Flat", cells.identifier),
    Column(ROOM, "Номер комнаты|Room number|Комната|Room", cells.identifier),
    Column(AREA, "Общая площадь|Total area|Площадь|Area|Общая площадь, кв. м|Площадь комнаты",
           cells.number, can_clear=True),
    Column("GrossArea", "Жилая площадь|Living area|Жилая площадь, кв. м", cells.number,
           can_clear=True),
    Column("PremisesCharacteristic", "Характеристика помещения|Flat type",
           BOOKS["PremisesCharacteristic"], can_clear=True),
    Column("IsCommonProperty", "Общее имущество|Common property", cells.true_or_false),
    Column(CADASTRAL, "Кадастровый номер|Cadastral number", cells.identifier, can_clear=True),
    Column(FLOORS, "Количество этажей|Floors|Этажность|Этажей|Кол-во этажей", cells.number,
           can_clear=True),
    Column("UndergroundFloorCount", "Подземных этажей|Underground floors|"
           "Количество подземных этажей|Кол-во подземных этажей", cells.number),
    Column("UsedYear", "Год ввода в эксплуатацию|Year commissioned|Год ввода", cells.number),
    Column("State", "Состояние|Condition", BOOKS["State"]),
    Column("OlsonTZ", "Часовая зона|Time zone|Часовой пояс", BOOKS["OlsonTZ"]),
    Column("CulturalHeritage", "Объект культурного наследия|Cultural heritage",
           cells.true_or_false),
    Column(LIFT, "Заводской номер лифта|Lift serial number|Номер лифта", cells.identifier),
    Column("Type", "Тип лифта|Lift type", BOOKS["Type"],
           offers=("Пассажирский", "Грузовой", "Грузопассажирский")),
    Column("AnnulmentReason", "Причина аннулирования|Annulment reason", BOOKS["AnnulmentReason"]),
    *(Column(field, headings, read, in_template=False) for field, headings, read in (
        ("AnnulmentInfo", "Пояснение к аннулированию|Annulment note", cells.text),
        (OFFICE, "Номер нежилого помещения|Non-residential number", cells.flat),
        (BLOCK, "Номер блока|Block number", cells.identifier),
        ("Category", "Категория блока|Block category", _CATEGORIES),
        ("NoGrossArea", "Нет жилой площади|No living area", cells.yes_or_no),
        ("CreationYear", "Год постройки подъезда|Entrance year|Год постройки", cells.number),
        ("TotalSquare", "Общая площадь здания|Building area|Площадь дома", cells.number),
        ("OKTMO", "ОКТМО|OKTMO", cells.digits),
        ("LifeCycleStage", "Стадия жизненного цикла|Life cycle stage", BOOKS["LifeCycleStage"]),
        ("IsMunicipalProperty", "Муниципальное общежитие|Municipal hostel", cells.true_or_false),
        ("IsRegionProperty", "Общежитие субъекта РФ|Regional hostel", cells.true_or_false),
        ("HasBlocks", "Блокированная застройка|Has blocks", cells.true_or_false),
        ("HasMultipleHousesWithSameAddress", "Несколько домов с одним адресом|Shares its address",
         cells.true_or_false),
        (CONFIRMED, "Информация подтверждена|Confirmed|Информация подтверждена поставщиком",
         cells.true_or_false),
        (CONDITIONAL, "Условный номер ЕГРП|Conditional number", cells.identifier),
        (RIGHT[0], "Номер регистрации права|Right number", cells.identifier),
        (RIGHT[1], "Дата регистрации права|Right date", cells.day),
        (CHILD_HOUSE, "ФИАС корпуса|Building FIAS", cells.guid),
        (HOLDERS[0], "Ключ помещения|Premises key", cells.identifier),
        (HOLDERS[1], "GUID помещения|Premises GUID", cells.guid),
        (house_parameters.FIELD, "Параметры ОЖФ|Extended parameters", str),
    )),
    *COMMON,
)
# fmt: on
