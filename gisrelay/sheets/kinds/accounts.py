"""The columns of personal accounts. An account with several premises takes a row for each."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import zip_longest

from gisrelay.domain.catalogue import SheetPhrase
from gisrelay.domain.content import Content
from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.domain.values import Data, repeated
from gisrelay.sheets import cells
from gisrelay.sheets.building import (
    clearing,
    from_lines,
    is_cleared_whole,
    leaves,
    one_of,
    picked,
    reference,
    require,
)
from gisrelay.sheets.columns import ADDRESS, CLEAR, COMMON, HOUSE, Column, Values
from gisrelay.sheets.kinds import account_contracts, payers, samples
from gisrelay.sheets.portal import accounts as portal
from gisrelay.sheets.table import Joining, Table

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
_CLOSE_REASONS = cells.Book(
    22,
    {
        "1": "Окончание действия договора социального найма",
        "2": "Окончание договора аренды",
        "3": "Окончание договора найма",
        "5": "Окончание права собственности",
        "6": "Перевод помещения в нежилое",
        "7": "Снос дома",
        "8": "Объединение лицевых счетов",
        "9": "Изменение реквизитов лицевого счета",
        "10": "Ошибка ввода",
        "11": "Расторжение договора",
        "12": "Смена исполнителя жилищно-коммунальных услуг",
    },
)

_SHARE, _FLAT, _ROOM = "SharePercent", "PremisesGUID:flat", "room"
_FLATS = (_FLAT, "PremisesGUID:ref", "PremisesGUID", "PremisesGUID:number")
_PLACES = (*_FLATS, "LivingRoomGUID:ref", "LivingRoomGUID", "LivingRoomGUID:number")
_IS_A_PLACE = "is_a_place"  # the portal's row of premises that names none is the whole house
_MEASURES = ("LivingPersonsNumber", "TotalSquare", "ResidentialSquare", "HeatedArea")
_CLOSING = ("CloseDate", "CloseReason")

# fmt: off
_OF_A_PLACE = (
    Column(_FLAT, "Номер помещения|Flat number|Номер квартиры|Квартира|Кв.|№ кв.|№ квартиры|"
           "Помещение|Flat", cells.flat, can_clear=True),
    Column("premises", "Тип помещения|Premises type", cells.kind_of_premises, in_template=False),
    Column(_ROOM, "Номер комнаты|Room number|Комната|Room", cells.identifier, in_template=False),
    *(Column(field, names, read, in_template=False, can_clear=True) for field, names, read in (
        ("PremisesGUID:ref", "Ключ помещения|Premises key", cells.identifier),
        ("PremisesGUID", "GUID помещения|Premises GUID|Идентификатор помещения", cells.guid),
        ("LivingRoomGUID:ref", "Ключ комнаты|Room key", cells.identifier),
        ("LivingRoomGUID", "GUID комнаты|Room GUID", cells.guid),
    )),
    Column("PremisesGUID:number", "Уникальный номер помещения|Premises GIS number",
           cells.identifier, in_template=False, gives_way_to=(_FLAT,)),
    Column("LivingRoomGUID:number", "Уникальный номер комнаты|Room GIS number", cells.identifier,
           in_template=False),
    Column(_SHARE, "Доля, %|Share, %|Доля внесения платы", cells.percent, can_clear=True),
    Column(_IS_A_PLACE, "Весь дом|Whole house", cells.yes_or_no, in_template=False),
)
_COLUMNS = (
    Column("AccountNumber", "Номер ЛС|Account number|ЛС|№ ЛС|Лицевой счет|Номер лицевого счета|"
           "Account|Номер ЛС (иной идентификатор потребителя)", cells.identifier),
    Column("kind", "Тип лицевого счета|Account type|Тип ЛС|Type", _KINDS),
    ADDRESS,
    HOUSE,
    *(replace(each, per_line=True) for each in _OF_A_PLACE),
    Column("TotalSquare", "Общая площадь|Total area|Площадь|Area|Общая площадь, кв. м",
           cells.number, can_clear=True),
    Column("ResidentialSquare", "Жилая площадь|Living area|Residential area|Жилая площадь, кв. м",
           cells.number, can_clear=True),
    Column("HeatedArea", "Отапливаемая площадь|Heated area|Отапливаемая площадь, кв. м",
           cells.number, can_clear=True),
    Column("LivingPersonsNumber", "Количество проживающих|Residents|Проживающих|"
           "Количество проживающих, чел.", cells.number, can_clear=True),
    *payers.COLUMNS,
    Column("CloseDate", "Дата закрытия|Close date", cells.day, can_clear=True),
    Column("CloseReason", "Причина закрытия|Close reason|Код причины закрытия|Close reason code",
           _CLOSE_REASONS, can_clear=True),
    *account_contracts.COLUMNS,
    Column("AccountGUID:number", "Идентификатор ЖКУ|Service ID", cells.identifier,
           in_template=False),
    Column("AccountGUID", "GUID лицевого счета|Account GUID", cells.guid, in_template=False),
    *COMMON,
)
# fmt: on


def _record(values: Values, lines: Sequence[Values]) -> Data:
    """Return a record of only what the cells say, so that GIS keeps the rest."""
    require(values, "AccountNumber", "kind", HOUSE.field)
    parts = {
        "Accommodation": _accommodation(picked(values, HOUSE.field), lines),
        "PayerInfo": payers.payer_of(values),
        "Closed": _closing(values),
        "AccountReasons": account_contracts.reasons_of(lines),
    }
    data = {values["kind"]: "true", **picked(values, "AccountNumber", *_MEASURES)}
    if named := one_of(values, "AccountGUID", "AccountGUID:number"):
        data |= reference(values, named)
    data |= {name: part for name, part in parts.items() if part}
    return {"key": values["AccountNumber"], "context": picked(values, HOUSE.field), "data": data}


def _accommodation(house: Data, lines: Sequence[Values]) -> list[Data]:
    """Return each place once. Only an account's one place may be left unsaid beside its share."""
    own = (line for line in lines if any(each.field in line for each in _OF_A_PLACE))
    found: dict[str, Data] = {}
    for each in from_lines(own, partial(_place, house)):
        place = repr({name: value for name, value in each.items() if name != _SHARE})
        if found.setdefault(place, each) != each:
            raise InvalidRecordError(Problem(_SHARE, SheetPhrase.TWO_SHARES()))
    if repr({}) in found and len(found) > 1:
        raise InvalidRecordError(Problem(_SHARE, SheetPhrase.SHARE_WITHOUT_PREMISES()))
    return list(found.values())


def _place(house: Data, line: Values) -> Data:
    """Return the premises and the share that a row gives. With the flat cleared, the house."""
    share, named = picked(line, _SHARE), one_of(line, *_PLACES)
    if named == _FLAT:
        flat = {"flat": line[_FLAT]}
        if _ROOM in line:
            return {"LivingRoomGUID": flat | picked(line, _ROOM)} | share
        kind = {"kind": line["premises"]} if "premises" in line else {}
        return {"PremisesGUID": flat | kind} | share
    if named == "PremisesGUID:number" and _ROOM in line:  # the portal has one column for both
        return {"LivingRoomGUID": {"number": line[named]}} | share
    if _ROOM in line or ("premises" in line and not named):
        require(line, _FLAT)
    if named:
        return reference(line, named) | share
    if picked(line, *_FLATS, _IS_A_PLACE):
        return house | share
    if rooms := picked(line, *_PLACES):
        raise InvalidRecordError(Problem(min(rooms), SheetPhrase.CLEARED_WITHOUT_PREMISES()))
    return share


def _closing(values: Values) -> Data:
    if is_cleared_whole(values, *_CLOSING):
        return clearing()
    if not picked(values, *_CLOSING):
        return {}
    require(values, *_CLOSING)
    reason = _CLOSE_REASONS.reference(values["CloseReason"])
    return {"CloseReason": reason, "CloseDate": values["CloseDate"]}


def _rows(record: Data) -> list[dict[str, object]]:
    """Return the values of an account's rows: the reverse of `_record`."""
    data = dict(record["data"])
    places = map(_line_of, repeated(data.pop("Accommodation", None)))
    contracts = account_contracts.lines_of(data.pop("AccountReasons", None) or {})
    own = payers.values_of(data.pop("PayerInfo", None) or {})
    own |= leaves({"context": record["context"], "data": data}) | {"kind": _kind(data)}
    own |= {"CloseDate": own.pop("Closed")} if "Closed" in own else {}
    lines = zip_longest(places, contracts)
    return [own | (place or {}) | (contract or {}) for place, contract in lines] or [own]


def _line_of(place: Data) -> dict[str, object]:
    names = {"kind": "premises", "LivingRoomGUID:flat": _FLAT}
    found = {names.get(name, name): value for name, value in leaves(place).items()}
    return found | ({_FLAT: CLEAR} if found.pop(HOUSE.field, None) else {})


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


_SAMPLE = samples.HOUSE | {
    "AccountNumber": samples.ACCOUNT,
    "kind": "isUOAccount",
    _FLAT: samples.FLAT,
    "TotalSquare": "45.5",
    "LivingPersonsNumber": "2",
    "Surname": "Образцов",
    "FirstName": "Глеб",
    "Patronymic": "Ильич",
}

ACCOUNTS = Table(
    "accounts",
    _COLUMNS,
    (("AccountNumber",), ("kind",)),
    _record,
    _rows,
    key_field="AccountNumber",
    blamed={
        "key": ("key", "AccountNumber"),
        "LivingRoomGUID": ("LivingRoomGUID", _ROOM),
        "orgVersionGUID": ("orgVersionGUID", "ogrn", "nza"),
        **{name: (name, "full name") for name in ("Surname", "FirstName", "Patronymic")},
        **{name: (f"ID.{name}",) for name in ("Series", "Number", "IssueDate")},
    },
    guard=_refuse_namesake,
    joining=Joining(told_apart_by=("kind", HOUSE.field), in_all_or_none=("CloseDate",)),
    samples=[_SAMPLE],
    sheets=portal.SHEETS,
)
