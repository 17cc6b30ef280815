"""Readers of a cell's text, which know each of the ways that offices write a value.

A reader returns the value as a record spells it, or raises `BadValueError`.
"""

import re
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import lru_cache

from gisrelay.adapters.sheets.grid import UNCOMPUTED, Number, Prefixed
from gisrelay.domain.blanks import is_empty_date
from gisrelay.domain.catalogue import CommonPhrase, Language, SheetPhrase
from gisrelay.domain.days import date_of
from gisrelay.domain.errors import BadValueError
from gisrelay.domain.values import GUID, Data

_LIKE_A_GUID = re.compile(r"\{?\w{6,10}(-\w{2,14}){4}\}?")
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u202a-\u202e\u2060\ufeff]")
_FIXED_SPACE = "[\u00a0\u2007\u2009\u202f]"
# Digits grouped by fixed spaces come from a number format, since nobody types them.
_GROUPED = re.compile(f"[1-9][0-9]{{0,2}}({_FIXED_SPACE}[0-9]{{3}})+(,0+)?")
_NO_VALUE = frozenset({"", "-", "--", "–", "—", "−", "‒", "―"})
_EXCEL_ERROR = re.compile(r"#(N/A|Н/Д|[A-ZА-Я/0]+[!?]|#+)")
_PLACEHOLDERS = frozenset({"null", "n/a", "н/д", "nan", "none", "\\n"})
# Signs of Windows-1251 and CP866 that no Russian text has; KOI8's swapped case; lost letters.
_GARBLED = re.compile(
    r"[\ufffdЂђЃѓЉљЊњЋћЏџЌќЅѕЈј¤¦¬®¶†‡‰€‹›‚\u2500-\u25a0]"
    r"|[РС][°±µ»Ў]|^[а-я][А-Я]{2}|\?\?"
)
_FORCED_TEXT = re.compile(r'="(.*)"|\'([0-9]+)')

_MONTHS = (
    "янв jan", "фев feb", "мар mar", "апр apr", "май мая may", "июн jun",
    "июл jul", "авг aug", "сен sep", "окт oct", "ноя nov", "дек dec",
)  # fmt: skip
_MONTH_OF = {stem: n for n, stems in enumerate(_MONTHS, start=1) for stem in stems.split()}
_STEM = f"(?:{'|'.join(_MONTH_OF)})"
_MADE_A_DATE = re.compile(
    rf"\d\d?[./]\d\d?[./](19|20)\d\d( [\d:]+)?|\d\d?[-. ]{_STEM}([-. ]\d+)?|{_STEM}[-. ]\d\d", re.I
)
_MADE_A_NUMBER = re.compile(
    r"\d+[.,]0|\d{3,}[.,]00|[1-9]\d{0,2}(,\d{3})+|\d([.,]\d+)?[EЕ]\+\d+|\d[.,]\d+E\d+", re.I
)

_NUMBER = re.compile(
    r"\+?(?P<whole>[0-9]*|[1-9][0-9]{0,2}(?P<gap>[ '’.,])[0-9]{3}(?:(?P=gap)[0-9]{3})*)"
    r"(?:(?P<mark>[.,])(?P<fraction>[0-9]*))?"
)
_PLAIN_NUMBER = re.compile(r"(0|[1-9][0-9]*)(?:[.,]([0-9]{0,8}[1-9])?0*)?")
_NEGATIVE = re.compile(r"[-−–] ?([0-9.,].*)|\(([0-9].*)\)|([0-9].*[0-9]|[0-9])[-−–]")
_FRACTION = re.compile(r"([0-9]{1,9}) ?/ ?([1-9][0-9]{0,8})")
_POWER = re.compile(r"[0-9](?:[.,]([0-9]+))?[Ee]([+-][0-9]{1,2})")
_TIME = re.compile(r"[ t]+(\d\d?):(\d\d)(?::(\d\d)(?:\.\d+)?)? ?([ap]m)?(z|[+-]\d\d:\d\d)?$")
_EXCEL_EPOCH = date(1899, 12, 30)
# From 1995 to 2050. Other five digits are likelier a slip, such as 20261, than a date.
_SERIAL = re.compile(r"(3[5-9][0-9]{3}|4[0-9]{4}|5[0-4][0-9]{3})(?:[.,][0-9]+)?")
_SHORT_MONTH = re.compile(r"(0[1-9]|1[0-2])[.,/]?(1[3-9]|[2-4][0-9])")  # 12.11 may be a day
_BEFORE_A_FLAT = re.compile(r"(квартира|кв|помещение|пом)\.?\s*(№\s*)?(?=[0-9])|№\s*", re.I)
_CODE = re.compile(r"[0-9]+(\.[0-9]+)*")
_YEARS = range(1900, 2100)


@lru_cache(maxsize=1024)
def folded(text: str) -> str:
    """Return the text without case, spaces, punctuation and the dots of ё, for comparing."""
    plain = unicodedata.normalize("NFC", text).casefold().replace("ё", "е")
    return re.sub(r"[^\w№]|_", "", plain)


def tidied(cell: str) -> str:
    """Return a cell's text without stray spaces, or an empty string if it holds no value."""
    if isinstance(cell, Number):
        return cell
    if cell == UNCOMPUTED:
        raise BadValueError(SheetPhrase.UNCOMPUTED_FORMULA())
    spelled = cell.strip()
    if not spelled.isascii():
        spelled = unicodedata.normalize("NFC", _INVISIBLE.sub("", spelled))
        is_grouped = _GROUPED.fullmatch(spelled)
        spelled = re.sub(_FIXED_SPACE, " ", spelled).strip()
        if is_grouped:
            return Number(spelled)
    if _EXCEL_ERROR.fullmatch(spelled):
        raise BadValueError(SheetPhrase.EXCEL_ERROR(cell=spelled))
    forced = _FORCED_TEXT.fullmatch(spelled)
    return "" if spelled in _NO_VALUE else (forced[1] or forced[2] or "") if forced else spelled


def is_blank(cell: str) -> bool:
    """Return whether a cell has nothing but spaces or a dash."""
    return cell.strip() in _NO_VALUE


def text(cell: str) -> str:
    """Read free text. Refuse text in a wrong encoding, and placeholders such as NULL."""
    if _GARBLED.search(cell):
        raise BadValueError(SheetPhrase.WRONG_ENCODING(cell=cell))
    if cell.casefold() in _PLACEHOLDERS:
        raise BadValueError(SheetPhrase.PLACEHOLDER(cell=cell))
    return str(cell)


def name(cell: str) -> str:
    """Read a person's name. A number is refused: it is a formula's 0, or a shifted cell."""
    if re.fullmatch(r"[0-9][0-9 .,]*", cell):
        raise BadValueError(SheetPhrase.NUMBER_FOR_NAME(cell=cell))
    return text(cell)


def identifier(cell: str) -> str:
    """Read an id, keeping its zeros and its alphabet. Refuse one that Excel has converted."""
    if _MADE_A_DATE.fullmatch(cell):
        raise BadValueError(SheetPhrase.ID_MADE_A_DATE(cell=cell))
    if _MADE_A_NUMBER.fullmatch(cell) or (
        isinstance(cell, Number) and re.search("[ ,E]", _bare(cell))
    ):
        raise BadValueError(SheetPhrase.ID_MADE_A_NUMBER(cell=cell))
    return text(cell)


def digits(cell: str) -> str:
    """Read an id that may be written in groups, such as a SNILS."""
    return re.sub("[ -]", "", identifier(cell))


def flat(cell: str) -> str:
    """Read the number of a flat, which may have «кв.» before it."""
    return identifier(bare_flat(cell))


def bare_flat(cell: str) -> str:
    """Return a number without the «кв.», «пом.» or № before it."""
    before = _BEFORE_A_FLAT.match(cell)
    return cell[before.end() :] if before else cell


def is_guid(cell: str) -> bool:
    """Return whether the cell is a GUID, in either case and with or without braces."""
    return bool(GUID.fullmatch(cell.strip("{}").lower()))


def guid(cell: str) -> str:
    """Read a GUID, and spell it as GIS does."""
    if is_guid(cell):
        return cell.strip("{}").lower()
    if cell.isascii():
        raise BadValueError(CommonPhrase.NOT_A_GUID(value=repr(cell)[:60]))
    raise BadValueError(SheetPhrase.GUID_NOT_LATIN(cell=cell))


def guid_or_name(cell: str) -> str:
    """Read a GUID, or a name that is yet to be looked up. A mistyped GUID is taken for no name."""
    return guid(cell) if _LIKE_A_GUID.fullmatch(cell) else cell


def number(cell: str) -> str:
    """Read a number that is not negative. A lone comma or point is taken for the decimal mark."""
    cell = _bare(cell)
    if plain := _PLAIN_NUMBER.fullmatch(cell):  # most are, and a bill's line has several
        return f"{plain[1]}.{plain[2]}" if plain[2] else plain[1]
    if re.match("[-−–(] ?[0-9]", cell):
        raise BadValueError(SheetPhrase.BELOW_ZERO(cell=cell))
    if power := _POWER.fullmatch(cell):
        if int(power[2]) > len(power[1] or ""):
            raise BadValueError(SheetPhrase.MAYBE_ROUNDED(cell=cell))
        cell = f"{Decimal(cell.replace(',', '.')):f}"
    parts = _NUMBER.fullmatch(cell)
    if not parts or not cell.strip("+.,") or (parts["gap"] and parts["gap"] == parts["mark"]):
        raise BadValueError(SheetPhrase.NOT_A_NUMBER(cell=cell))
    whole = parts["whole"].replace(parts["gap"] or " ", "").lstrip("0") or "0"
    return f"{whole}.{parts['fraction'] or ''}".rstrip("0").rstrip(".")


def signed(cell: str) -> str:
    """Read a number that may be negative, by a minus on either side or by brackets."""
    if not (negative := _NEGATIVE.fullmatch(_bare(cell))):
        return number(cell)
    size = number(negative[1] or negative[2] or negative[3])
    return size if size == "0" else f"-{size}"


def percent(cell: str) -> str:
    """Return a percentage that is written with or without its sign, or as a fraction."""
    if parts := _FRACTION.fullmatch(cell):
        exact = Decimal(parts[1]) * 100 / Decimal(parts[2])
        if exact != (rounded := round(exact, 2)):
            example = str(rounded).replace(".", ",")
            raise BadValueError(SheetPhrase.INEXACT_PERCENTAGE(cell=cell, rounded=example))
        return number(f"{rounded:f}")
    return number(cell.removesuffix("%").rstrip() or cell)


def day(cell: str) -> str:
    """Return the date as XSD spells it, or nothing for an empty date."""
    written = moment(cell)
    try:
        return written and date_of(written)
    except ValueError:
        raise BadValueError(SheetPhrase.NOT_A_DATE(cell=cell)) from None


def month(cell: str) -> str:
    """Read a month, or any date in it, and spell it as 2026-12."""
    if is_empty_date(cell):
        return ""
    if short := _SHORT_MONTH.fullmatch(cell):
        return f"20{short[2]}-{short[1]}"
    match _parts(cell.lower()):
        case [first, second] if len(first) == 4 or len(second) == 4 or first.isalpha():
            year, named = (first, second) if first.isdigit() and first[3:] else (second, first)
            with suppress(ValueError):
                return _date(year, named, "1").isoformat()[:7]
        case [_] | [_, _, _, *_]:
            return day(cell)[:7]
    raise BadValueError(SheetPhrase.NOT_A_MONTH(cell=cell))


def moment(cell: str) -> str:
    """Return the date, with its time unless that is plain midnight; nothing for an empty date."""
    if is_empty_date(cell):
        return ""
    named_day = _day(_TIME.sub("", cell.lower())).isoformat()
    if not (time := _TIME.search(cell.lower())):
        return named_day
    hour, minute, second = (int(each or 0) for each in time.groups()[:3])
    hour = hour % 12 + 12 * (time[4] == "pm") if time[4] else hour
    clock = f"T{hour:02}:{minute:02}:{second:02}{(time[5] or '').upper()}"
    return named_day + ("" if clock == "T00:00:00" else clock)


def written_moment(at: datetime) -> str:
    """Write a moment so that `moment` reads it back. The end of a day is just its date."""
    return at.strftime("%d.%m.%Y %H:%M:%S").removesuffix(" 23:59:59")


class Choice:
    """A reader of one of a few values.

    Each value has its spellings, with `|` between them: first the Russian, then the English.
    """

    def __init__(self, spellings: Mapping[str, str]) -> None:
        self.spellings = {value: each.split("|") for value, each in spellings.items()}
        self._values = {
            folded(each): value for value, own in self.spellings.items() for each in (value, *own)
        }

    def __call__(self, cell: str) -> str:
        if (value := self._values.get(folded(cell))) is None or cell.startswith("-"):
            listed = ", ".join(each[0] for each in self.spellings.values())
            raise BadValueError(SheetPhrase.NOT_A_CHOICE(choices=listed, cell=cell))
        return value

    def __contains__(self, cell: str) -> bool:
        return folded(cell) in self._values

    def spelled(self, value: str, language: Language) -> str:
        """Return a value as it is written in that language, or in Russian if it has no English."""
        return self.spellings.get(value, [value])[: 1 + (language == "en")][-1]


class Book(Choice):
    """A reader of an element of one of GIS's reference books, by its name or its code.

    The `spellings` are those of the codes that every stand has. Any other name is kept as it is,
    and looked up in the stand's own book before the record is sent.
    """

    def __init__(self, number: int, spellings: Mapping[str, str]) -> None:
        super().__init__(spellings)
        self._number = number

    def __call__(self, cell: str) -> str:
        if folded(cell).isdigit():  # without its signs, +5 or 1,5 would pass for another code
            return text(cell)
        return self._values.get(folded(cell), text(cell))

    def reference(self, value: str) -> Data:
        """Return what this reader has read as a record refers to it."""
        return {"book": self._number, "code" if _CODE.fullmatch(value) else "name": value}


yes_or_no = Choice({"true": "да|yes|д|y|1|истина", "": "нет|no|н|n|0|ложь|false"})
"""GIS's flags can only be true or left out, so "no" is no value."""

true_or_false = Choice({"true": "да|yes|д|y|1|истина", "false": "нет|no|н|n|0|ложь"})
"""Reads the few flags that GIS takes either way."""

kind_of_premises = Choice(
    {
        "residential": "Жилое помещение|Residential|Жилое|Квартира",
        "non-residential": "Нежилое помещение|Non-residential|Нежилое",
        "block": "Блок|Block|Блок в доме блокированной застройки",
    }
)
"""Reads the kind that tells apart two premises with one number."""

QUANTITIES = (number, signed, percent)
IDENTIFIERS = (identifier, digits, flat)


def _bare(cell: str) -> str:
    return cell.bare if isinstance(cell, Prefixed) else cell


def _parts(spelled: str) -> list[str]:
    return re.findall(r"[0-9]+|[^\W\d]+", re.sub(r" ?(г|года?)\.?$", "", spelled))


@lru_cache(maxsize=4096)
def _day(spelled: str) -> date:
    if serial := _SERIAL.fullmatch(spelled):
        return _EXCEL_EPOCH + timedelta(days=int(serial[1]))
    match _parts(spelled):
        case [packed] if len(packed) == 8:
            order = [packed[:4], packed[4:6], packed[6:]]
        case [first, second, third] if first.isdigit() and len(first) == 4:
            order = [first, second, third]
        case [first, second, third] if first.isalpha():
            order = [third, first, second]
        case [first, second, third] if "/" in spelled and (first + second).isdecimal():
            if int(first) != int(second) and max(int(first), int(second)) <= 12:
                raise BadValueError(SheetPhrase.DAY_OR_MONTH_FIRST(cell=spelled))
            order = [third, *sorted([first, second], key=int)]
        case [first, second, third]:
            order = [third, second, first]
        case _:
            order = ["", "", ""]
    try:
        return _date(*order)
    except (ValueError, OverflowError):
        raise BadValueError(SheetPhrase.NOT_A_DATE(cell=spelled)) from None


def _date(year: str, named: str, day_of_month: str) -> date:
    full_year = int(year) + 2000 * (len(year) == 2)
    if full_year not in _YEARS or len(named) > 9:
        raise ValueError(year)
    return date(full_year, _MONTH_OF.get(named[:3]) or int(named), int(day_of_month))


def birthday(cell: str) -> str:
    """Read a date of birth. It may lie far back, so a year of two digits is refused."""
    if re.fullmatch("[1-4][0-9]{4}", cell):
        return (_EXCEL_EPOCH + timedelta(days=int(cell))).isoformat()
    if re.fullmatch(r"\d\d?\D+\w+\D+\d\d", cell) and not re.search(r"\d{4}", cell):
        raise BadValueError(SheetPhrase.SHORT_YEAR(cell=cell))
    return day(cell)
