"""The columns of an account's payer: a person, or an organisation."""

import re
from dataclasses import replace

from gisrelay.domain.catalogue import SheetPhrase
from gisrelay.domain.errors import BadValueError, InvalidRecordError, Problem
from gisrelay.domain.values import Data
from gisrelay.sheets import cells
from gisrelay.sheets.building import clearing, is_cleared_whole, leaves, one_of, picked, require
from gisrelay.sheets.columns import CLEAR, Column, Values

_NAME = ("Surname", "FirstName", "Patronymic")
_FULL_NAME, _ORG = "full name", "orgVersionGUID"
_PERSON = (*_NAME, "Sex", "DateOfBirth", "SNILS")
_DOCUMENT = ("ID.Type", "ID.Number", "ID.IssueDate", "ID.Series")
_FLAGS = ("IsRenter", "isAccountsDivided")

_WORD = re.compile(r"[^\W\d_]{2,}|[^\W\d_]+([-'’][^\W\d_]+)+")
_SON_OR_DAUGHTER = re.compile(r"(?i)(?<=\w) (оглы|огли|угли|улы|уулу|кызы|гызы|кизи)$")
_PATRONYMIC = re.compile(r"(?i).*(вич|ьич|вна|чна)")
_ORGANISATION = re.compile(
    r"(?i)(ооо|оао|зао|пао|ао|ип|тсж|тсн|жск|муп|гуп|фгуп|м[абк]у|г[абк]у|администрация|комитет"
    r"|департамент|управление|общество|нет|не)\b"
)


def _full_name(cell: str) -> str:
    """Read «Фамилия Имя Отчество», and return its parts with tabs between them."""
    text = _SON_OR_DAUGHTER.sub(r"_\1", " ".join(cells.name(cell).split()))
    parts = [each.replace("_", " ") for each in text.split(" ")]
    if _ORGANISATION.match(text) or re.search('["«]', text):
        raise BadValueError(SheetPhrase.NOT_A_PERSON(cell=cell))
    is_plain = len(parts) in (2, 3) and all(map(_WORD.fullmatch, re.split("[ _]", text)))
    # In «Глеб Ильич Образцов» the surname is last, and in «Глеб Ильич» there is none.
    if not is_plain or _PATRONYMIC.fullmatch(parts[1]):
        raise BadValueError(SheetPhrase.UNCLEAR_FULL_NAME(cell=cell))
    return "\t".join(parts)


_SEXES = cells.Choice({"M": "м|male|муж|мужской", "F": "ж|female|жен|женский"})
_DOCUMENTS = cells.Book(
    95, {"1": "Паспорт гражданина Российской Федерации|Russian passport|Паспорт"}
)

# fmt: off
_OF_A_PERSON = (
    Column(_FULL_NAME, "ФИО|Full name|ФИО плательщика|Фамилия, имя, отчество", _full_name,
           in_template=False),
    Column("Surname", "Фамилия|Surname|Last name", cells.name),
    Column("FirstName", "Имя|First name|Имя потребителя", cells.name),
    Column("Patronymic", "Отчество|Patronymic|Middle name|Отчество (при наличии)", cells.name),
    Column("Sex", "Пол|Sex", _SEXES, in_template=False),
    Column("DateOfBirth", "Дата рождения|Date of birth", cells.birthday, in_template=False),
    Column("SNILS", "СНИЛС|SNILS|СНИЛС потребителя", cells.digits),
)
_OF_A_DOCUMENT = (
    Column("ID.Type", "Вид документа|Document type", _DOCUMENTS),
    Column("ID.Series", "Серия документа|Document series", cells.identifier),
    Column("ID.Number", "Номер документа|Document number", cells.identifier),
    Column("ID.IssueDate", "Дата выдачи документа|Document date", cells.day),
)
COLUMNS = (
    # The portal asks for a sole trader's name too, and for a document beside the SNILS.
    *(replace(each, can_clear=True, gives_way_to=("ogrn",)) for each in _OF_A_PERSON),
    *(replace(each, in_template=False, gives_way_to=("SNILS", "ogrn")) for each in _OF_A_DOCUMENT),
    Column("ogrn", "ОГРН плательщика|Payer's OGRN|ОГРН|ОГРНИП|OGRN", cells.identifier),
    Column("kpp", "КПП плательщика|Payer's KPP|КПП|KPP", cells.identifier, in_template=False),
    Column("nza", "НЗА плательщика|Payer's NZA|НЗА|NZA", cells.identifier, in_template=False),
    Column(_ORG, "GUID организации-плательщика|Paying organisation GUID", cells.guid,
           in_template=False, can_clear=True),
    Column("IsRenter", "Является нанимателем|Renter|Наниматель", cells.yes_or_no, can_clear=True),
    Column("isAccountsDivided", "Лицевые счета разделены|Accounts divided|"
           "Лицевые счета на помещение(я) разделены", cells.yes_or_no, can_clear=True),
)
# fmt: on


def payer_of(values: Values) -> Data:
    """Return the `PayerInfo` that a record's values give, which may be nothing."""
    values = _with_name_in_parts(values)
    payer = picked(values, *_FLAGS)
    if is_cleared_whole(values, *_PERSON, *_DOCUMENT):
        payer["Ind"] = clearing()
    elif person := picked(values, *_PERSON) | _document(values):
        if any(each != clearing() for each in person.values()):
            require(values, "Surname", "FirstName")
        payer["Ind"] = person
    if "kpp" in values and "nza" not in values:
        require(values, "ogrn")
    match one_of(values, "Surname", _ORG, "ogrn", "nza"):
        case "ogrn":
            payer["Org"] = {_ORG: picked(values, "ogrn", "kpp")}
        case "nza":
            payer["Org"] = {_ORG: picked(values, "nza")}
        case named if _ORG in values:
            payer["Org"] = picked(values, _ORG) if named == _ORG else clearing()
    return payer


def values_of(payer: Data) -> dict[str, object]:
    """Return the values of a `PayerInfo`: the reverse of `payer_of`."""
    person = dict(payer.get("Ind") or {})
    document = {f"ID.{name}": n for name, n in leaves(person.pop("ID", None) or {}).items()}
    found = leaves({**payer, "Ind": person})
    cleared_in = {"Ind": "Surname", "Org": _ORG}
    return {cleared_in.get(name, name): value for name, value in found.items()} | document


def _with_name_in_parts(values: Values) -> Values:
    if (full := values.get(_FULL_NAME)) is None:
        return values
    parts = dict(zip(_NAME, [CLEAR] if full == CLEAR else full.split("\t"), strict=False))
    for field in values.keys() & set(_NAME):
        if values[field] != parts.get(field):
            raise InvalidRecordError(Problem(_FULL_NAME, SheetPhrase.TWO_VALUES()))
    return values | parts


def _document(values: Values) -> Data:
    if not (given := picked(values, *_DOCUMENT)):
        return {}
    require(values, *_DOCUMENT[:3])
    fields = {name.removeprefix("ID."): value for name, value in given.items()}
    return {"ID": fields | {"Type": _DOCUMENTS.reference(values["ID.Type"])}}
