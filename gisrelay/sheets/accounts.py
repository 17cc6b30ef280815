"""The columns of personal accounts."""

from dataclasses import replace

from gisrelay.domain.catalogue import (
    SheetPhrase,
)
from gisrelay.domain.content import Content
from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.domain.values import Data
from gisrelay.sheets import cells
from gisrelay.sheets.table import (
    ADDRESS,
    CLEAR,
    COMMON,
    HOUSE,
    Column,
    Table,
    Values,
    clearing,
    is_cleared_whole,
    leaves,
    one_of,
    picked,
    reference,
    require,
)

_KINDS = cells.Choice(
    {
        "isUOAccount": "ЛС УО|UO|УО",
        "isRSOAccount": "ЛС РСО|RSO|РСО",
        "isCRAccount": "ЛС КР|CR|КР",
        "isRCAccount": "ЛС РЦ|RC|РЦ|ЛС РКЦ|РКЦ",
        "isOGVorOMSAccount": "ЛС ОГВ/ОМС|OGV/OMS|ОГВ/ОМС",
        "isTKOAccount": "ЛС ТКО|TKO|ТКО",
    }
)
_SEXES = cells.Choice({"M": "м|male|муж|мужской", "F": "ж|female|жен|женский"})
_CLOSE_REASONS_BOOK = 22

# fmt: off
_COLUMNS = (
    Column("AccountNumber", "Номер ЛС|Account number|ЛС|№ ЛС|Лицевой счет|Номер лицевого счета|"
           "Account|Номер ЛС (иной идентификатор потребителя)", cells.identifier),
    Column("kind", "Тип лицевого счета|Account type|Тип ЛС|Type", _KINDS),
    HOUSE,
    ADDRESS,
    Column("PremisesGUID:flat", "Номер помещения|Flat number|Номер квартиры", cells.identifier,
           in_template=False),
    Column("PremisesGUID:ref", "Ключ помещения|Premises key", cells.identifier),
    Column("PremisesGUID", "GUID помещения|Premises GUID|Идентификатор помещения", cells.guid),
    Column("LivingRoomGUID:ref", "Ключ комнаты|Room key", cells.identifier, in_template=False),
    Column("LivingRoomGUID", "GUID комнаты|Room GUID", cells.guid, in_template=False),
    Column("SharePercent", "Доля, %|Share, %|Доля внесения платы", cells.percent),
    Column("TotalSquare", "Общая площадь|Total area|Площадь|Area|Общая площадь, кв. м",
           cells.number),
    Column("ResidentialSquare", "Жилая площадь|Living area|Residential area|Жилая площадь, кв. м",
           cells.number),
    Column("HeatedArea", "Отапливаемая площадь|Heated area|Отапливаемая площадь, кв. м",
           cells.number),
    Column("LivingPersonsNumber", "Количество проживающих|Residents|Проживающих|"
           "Количество проживающих, чел.", cells.number),
    Column("Surname", "Фамилия|Surname|Last name", cells.name),
    Column("FirstName", "Имя|First name|Имя потребителя", cells.name),
    Column("Patronymic", "Отчество|Patronymic|Middle name|Отчество (при наличии)", cells.name),
    Column("Sex", "Пол|Sex", _SEXES, in_template=False),
    Column("DateOfBirth", "Дата рождения|Date of birth", cells.birthday, in_template=False),
    Column("SNILS", "СНИЛС|SNILS|СНИЛС потребителя", cells.digits),
    Column("orgVersionGUID", "GUID организации-плательщика|Paying organisation GUID", cells.guid,
           in_template=False),
    Column("IsRenter", "Является нанимателем|Renter|Наниматель", cells.yes_or_no),
    Column("isAccountsDivided", "Лицевые счета разделены|Accounts divided|"
           "Лицевые счета на помещение(я) разделены", cells.yes_or_no),
    Column("CloseDate", "Дата закрытия|Close date", cells.day, in_template=False),
    Column("CloseReason", "Код причины закрытия|Close reason code", cells.identifier,
           in_template=False),
    Column("AccountGUID", "GUID лицевого счета|Account GUID", cells.guid, in_template=False),
    *COMMON,
)
# fmt: on

SHARE = "SharePercent"
_FLATS = ("PremisesGUID:ref", "PremisesGUID:flat", "PremisesGUID")
PLACES = (*_FLATS, "LivingRoomGUID:ref", "LivingRoomGUID")

_PERSON = ("Surname", "FirstName", "Patronymic", "Sex", "DateOfBirth", "SNILS")
_MEASURES = ("LivingPersonsNumber", "TotalSquare", "ResidentialSquare", "HeatedArea")
_FLAGS = ("IsRenter", "isAccountsDivided")
_CLOSING = ("CloseDate", "CloseReason")
_CLEARABLE = (*PLACES, SHARE, *_PERSON, *_MEASURES, *_FLAGS, *_CLOSING, "orgVersionGUID")
_MAIN_COLUMNS = {"Ind": "Surname", "Org": "orgVersionGUID", "Closed": "CloseDate"}
"""The column in which «удалить» clears each of these elements whole."""


def _record(values: Values) -> Data:
    """Return a record of only what the cells say, so that GIS keeps the rest."""
    require(values, "AccountNumber", "kind", HOUSE.field)
    place = accommodation(values)
    parts = {
        "Accommodation": [place] if place else [],
        "PayerInfo": _payer(values),
        "Closed": _closing(values),
    }
    data = {values["kind"]: "true", **picked(values, "AccountNumber", "AccountGUID", *_MEASURES)}
    data |= {name: part for name, part in parts.items() if part}
    return {"key": values["AccountNumber"], "context": picked(values, HOUSE.field), "data": data}


def accommodation(values: Values) -> Data:
    """Return the premises and the share that a row gives. With the flat cleared, the house."""
    share = picked(values, SHARE)
    if named := one_of(values, *PLACES):
        return reference(values, named) | share
    if picked(values, *_FLATS):
        require(values, HOUSE.field)
        return picked(values, HOUSE.field) | share
    if rooms := picked(values, *PLACES):
        cause = SheetPhrase.CLEARED_WITHOUT_PREMISES()
        raise InvalidRecordError(Problem(min(rooms), cause))
    return share


def _payer(values: Values) -> Data:
    payer = picked(values, *_FLAGS)
    if is_cleared_whole(values, *_PERSON):
        payer["Ind"] = clearing()
    elif person := picked(values, *_PERSON):
        if any(each != clearing() for each in person.values()):
            require(values, "Surname", "FirstName")
        payer["Ind"] = person
    if one_of(values, "Surname", "orgVersionGUID") == "orgVersionGUID":
        payer["Org"] = picked(values, "orgVersionGUID")
    elif "orgVersionGUID" in values:
        payer["Org"] = clearing()
    return payer


def _closing(values: Values) -> Data:
    if is_cleared_whole(values, *_CLOSING):
        return clearing()
    if not picked(values, *_CLOSING):
        return {}
    require(values, *_CLOSING)
    reason = {"book": _CLOSE_REASONS_BOOK, "code": values["CloseReason"]}
    return {"CloseReason": reason, "CloseDate": values["CloseDate"]}


def _values(record: Data) -> dict[str, object]:
    """Return the cells' values for an account's record: the reverse of `_record`."""
    found = {_MAIN_COLUMNS.get(name, name): value for name, value in leaves(record).items()}
    is_whole_house = HOUSE.field in leaves(record["data"])
    return found | {"kind": _kind(record["data"])} | ({_FLATS[0]: CLEAR} if is_whole_house else {})


def _kind(data: Data) -> str:
    return next((each for each in _KINDS.spellings if each in data), "")


def _refuse_namesake(key: str, earlier: Content, later: Content) -> None:
    """Refuse a row whose account number is already the key of a different account."""
    if (number := earlier.data.get("AccountNumber", key)) != key:
        cause = SheetPhrase.KEY_OF_OTHER_ACCOUNT(number=number)
    elif _kind(earlier.data) not in ("", _kind(later.data)):
        cause = SheetPhrase.ACCOUNT_OF_OTHER_TYPE()
    elif earlier.house != later.house:
        cause = SheetPhrase.ACCOUNT_IN_OTHER_HOUSE(house=earlier.house)
    else:
        return
    raise InvalidRecordError(Problem("AccountNumber", cause))


ACCOUNTS = Table(
    "accounts",
    tuple(replace(each, can_clear=True) if each.field in _CLEARABLE else each for each in _COLUMNS),
    (("AccountNumber",), ("kind",)),
    _record,
    _values,
    {"key": ("key", "AccountNumber")},
    _refuse_namesake,
)
