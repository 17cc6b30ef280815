"""The columns of meters."""

from gisrelay.domain.recipes.metering.meter_fields import (
    COLLECTIVE,
    COMMISSIONED,
    NUMBER,
    RATIO,
    SEALED,
    TARIFFS,
)
from gisrelay.domain.recipes.metering.readings import METER
from gisrelay.sheets import cells
from gisrelay.sheets.columns import ADDRESS, COMMON, HOUSE, Column
from gisrelay.sheets.kinds.readings import RESOURCES

KIND, PREMISES_KIND, GIS_NUMBER = "meter kind", "premises", f"{METER}:number"
FLAT, ROOM, OTHER_FLAT = "PremiseGUID:flat", "LivingRoomGUID:room", "other flat"
FLATS = (FLAT, "PremiseGUID:number", "PremiseGUID:ref", "PremiseGUID")
ROOMS = (ROOM, "LivingRoomGUID:number", "LivingRoomGUID:ref", "LivingRoomGUID")
ACCOUNTS = ("AccountGUID:account", "AccountGUID:number", "AccountGUID:ref", "AccountGUID")
ANY_ACCOUNT = "AccountGUID:any"  # the portal has one column for its number and for GIS's
LINKS = ("LinkedMeteringDeviceVersionGUID:number", "LinkedMeteringDeviceVersionGUID")
IS_LINKED, LINK_PLACE, IS_VOLUME = "is linked", "InstallationPlace", "ConsumedVolume"
RESOURCE, TARIFF_COUNT, INTERVAL = "MunicipalResource", "TariffCount", "VerificationInterval"
REASON, REPLACED, REPLACED_REASON = "ArchivingReason", "replaced", "replaced reason"
MAY_BE_OF_A_HOUSE = "may be of a house"  # the portal's individual meter that names no premises

INDIVIDUAL, OF_A_ROOM, OF_A_HOUSE = (
    "ResidentialPremiseDevice",
    "LivingRoomDevice",
    "ApartmentHouseDevice",
)
KINDS = cells.Choice(
    {
        INDIVIDUAL: "Индивидуальный|Individual|ИПУ",
        COLLECTIVE: "Коллективный (общедомовой)|Collective|Коллективный|Общедомовой|ОДПУ",
        "CollectiveApartmentDevice": "Общий (квартирный)|Shared by a flat|Общий|Квартирный",
        OF_A_ROOM: "Комнатный|Room",
        OF_A_HOUSE: "Индивидуальный в жилом доме|Private house",
    }
)
INTERVALS = cells.Book(
    16,
    {
        str(n): f"{n} {'год' if n == 1 else 'года' if n < 5 else 'лет'}|{n} year{'s' * (n > 1)}"
        for n in range(1, 21)
    },
)
REASONS = cells.Book(21, {})

_KNOWN_REASONS = ("Истек срок эксплуатации прибора учета", "Ошибка")
_TARIFF_COUNTS = cells.Choice(
    {
        "1": "Однотарифный|One tariff",
        "2": "Двухтарифный|Two tariffs",
        "3": "Трехтарифный|Three tariffs",
    }
)
_LINK_PLACES = cells.Choice(
    {
        "in": "На входе/на подающем трубопроводе|Inlet|На входе",
        "out": "На выходе/на обратном трубопроводе|Outlet|На выходе",
    }
)

# fmt: off
COLUMNS = (
    ADDRESS,
    HOUSE,
    Column(NUMBER, "Заводской номер ПУ|Meter serial number|Заводской номер|Серийный номер|"
           "Serial number|Номер счетчика|Заводской (серийный) номер ПУ", cells.identifier),
    Column(KIND, "Вид ПУ|Meter kind|Тип ПУ|Вид прибора", KINDS),
    Column(FLAT, "Номер помещения|Flat number|Номер квартиры|Квартира|Кв.|№ кв.|№ квартиры|"
           "Помещение|Flat", cells.flat),
    Column(PREMISES_KIND, "Тип помещения|Premises type", cells.kind_of_premises),
    Column(ROOM, "Номер комнаты|Room number|Комната|Room", cells.identifier, per_line=True),
    Column(ACCOUNTS[0], "Номер ЛС|Account number|ЛС|№ ЛС|Лицевой счет|Номер лицевого счета|"
           "Account", cells.identifier, per_line=True),
    Column(RESOURCE, "Коммунальный ресурс|Resource|Ресурс|Вид коммунального ресурса", RESOURCES,
           per_line=True),
    Column(TARIFFS[0], "Базовое показание|Base value|Начальное показание|Начальные показания|"
           "Базовое показание Т1|Начальное показание Т1", cells.number, per_line=True),
    *(Column(TARIFFS[n - 1], f"Базовое показание Т{n}|Base value T{n}|Начальное показание Т{n}",
             cells.number, can_clear=True, per_line=True) for n in (2, 3)),
    Column("MeteringDeviceStamp", "Марка ПУ|Make|Марка"),
    Column("MeteringDeviceModel", "Модель ПУ|Model|Модель"),
    Column(SEALED, "Дата опломбирования заводом|Factory seal date|Дата опломбирования|"
           "Дата опломбирования ПУ заводом-изготовителем", cells.day),
    Column("InstallationDate", "Дата установки|Installation date", cells.day, can_clear=True),
    Column(COMMISSIONED, "Дата ввода в эксплуатацию|Commissioning date|Дата ввода", cells.day),
    Column("FirstVerificationDate", "Дата последней поверки|Last verification date|Дата поверки",
           cells.day, can_clear=True),
    Column(INTERVAL, "Межповерочный интервал|Verification interval|МПИ", INTERVALS,
           can_clear=True),
    Column(REPLACED, "Заменяет ПУ|Replaces meter|Номер старого ПУ|Номер снятого ПУ|Взамен",
           cells.identifier),
    Column(REPLACED_REASON, "Причина замены|Replacement reason", REASONS, offers=_KNOWN_REASONS),
    Column(REASON, "Причина архивации|Archiving reason|Причина снятия", REASONS,
           offers=_KNOWN_REASONS),
    *(Column(field, headings, read, in_template=False) for field, headings, read in (
        (GIS_NUMBER, "Номер ПУ в ГИС ЖКХ|Meter GIS number|Номер прибора учета в ГИС ЖКХ",
         cells.identifier),
        (FLATS[1], "Уникальный номер помещения|Premises GIS number", cells.identifier),
        (FLATS[2], "Ключ помещения|Premises key", cells.identifier),
        (FLATS[3], "GUID помещения|Premises GUID", cells.guid),
        ("RemoteMeteringMode", "Дистанционное снятие показаний|Remote reading",
         cells.true_or_false),
        ("RemoteMeteringInfo", "Система дистанционного снятия|Remote system", cells.text),
        ("TemperatureSensor", "Датчики температуры|Temperature sensors", cells.true_or_false),
        ("PressureSensor", "Датчики давления|Pressure sensors", cells.true_or_false),
        ("PressureSensingElementInfo", "Где датчики давления|Pressure sensors' place", cells.text),
        ("TemperatureSensingElementInfo", "Где датчики температуры|Temperature sensors' place",
         cells.text),
        (IS_VOLUME, "Передается объем|Is volume", cells.yes_or_no),
        (IS_LINKED, "Связан с другими ПУ|Is linked", cells.true_or_false),
        (LINK_PLACE, "Место установки в узле|Place among linked meters", _LINK_PLACES),
    )),
    *(Column(field, names, read, in_template=False, per_line=True) for field, names, read in (
        (OTHER_FLAT, "Еще одно помещение|Another flat", cells.flat),
        (ROOMS[1], "Уникальный номер комнаты|Room GIS number", cells.identifier),
        (ROOMS[2], "Ключ комнаты|Room key", cells.identifier),
        (ROOMS[3], "GUID комнаты|Room GUID", cells.guid),
        (ACCOUNTS[1], "Идентификатор ЖКУ|Service ID|ЕЛС|Единый лицевой счет", cells.identifier),
        (ACCOUNTS[2], "Ключ ЛС|Account key", cells.identifier),
        (ACCOUNTS[3], "GUID лицевого счета|Account GUID", cells.guid),
        (TARIFF_COUNT, "Количество тарифов|Tariffs|Тарифность", _TARIFF_COUNTS),
        (RATIO, "Коэффициент трансформации|Transformation ratio", cells.number),
        ("Unit", "Единица измерения по ОКЕИ|Unit code", cells.identifier),
        (LINKS[0], "Номер связанного ПУ в ГИС ЖКХ|Linked meter GIS number", cells.identifier),
        (LINKS[1], "GUID версии связанного ПУ|Linked meter version GUID", cells.guid),
    )),
    *COMMON,
)
# fmt: on
