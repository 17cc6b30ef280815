"""Turns a workbook's value into the text that its user sees, but never rounded.

Every format's reader comes here, with a number format spelled as Excel spells it.
"""

import math
import re
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import lru_cache, partial

from openpyxl.styles.numbers import is_date_format, is_timedelta_format
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel, from_ISO8601

from gisrelay.adapters.sheets.grid import Number, Prefixed, Share, check_limit
from gisrelay.domain.catalogue import LimitPhrase

MAX_FORMAT_LENGTH = 1_000
"""Excel allows 255 characters."""

DATE_FORMAT = "dd.mm.yyyy"

_EXACT_DIGITS = 15
_BAD_VALUE = "#VALUE!"
_ERROR = re.compile(r"#(N/A|Н/Д|[A-ZА-Я/0]+[!?])")

# A format's pieces: text in quotes or after a backslash; spacing, a colour or a locale; a code.
_PIECE = re.compile(r'"(?P<quoted>[^"]*)"|\\(?P<escaped>.)|[_*].|\[[^]<>=]*\]|(?P<code>.)', re.S)
_DIGITS = re.compile(r"#*0+")
_FRACTION = re.compile(r"[?#0] */ *[?#0-9]")


@lru_cache(maxsize=2**14)  # so that equal cells share one string
def number_text(value: float, number_format: str, is_1904: bool = False) -> str:
    """Return a number as its format shows it. `is_1904` says where the workbook's days start."""
    return _formatter(number_format, is_1904)(value) if math.isfinite(value) else "#NUM!"


def numeral_text(numeral: str, number_format: str, is_1904: bool) -> str:
    """Return a number that XML spells. Text that its writer took for a number stays as it is."""
    try:
        value = float(numeral)
    except ValueError:
        return numeral
    return number_text(value, number_format, is_1904)


def boolean_text(value: bool) -> str:
    """Return a boolean as an accountant would type it."""
    return "да" if value else "нет"


def error_text(shown: str) -> str:
    """Return an error as Excel shows one, so that LibreOffice's `Err:502` is not taken for text."""
    return shown if _ERROR.fullmatch(shown) else _BAD_VALUE


def iso_text(spelled: str) -> str:
    """Return a date, a time or a duration that the workbook holds in ISO 8601."""
    try:
        return _moment_text(from_ISO8601(spelled))
    except (ValueError, OverflowError):
        return _BAD_VALUE


@lru_cache(maxsize=2**10)
def _formatter(number_format: str, is_1904: bool) -> Callable[[float], str]:
    """Return the function that shows numbers in a format."""
    check_limit(len(number_format), MAX_FORMAT_LENGTH, LimitPhrase.FORMAT_LENGTH)
    if is_date_format(number_format):
        epoch = MAC_EPOCH if is_1904 else WINDOWS_EPOCH
        return partial(_serial_text, epoch, is_timedelta_format(number_format))
    prefix, codes, suffix = _split(number_format)
    if "%" in codes:
        return _percentage
    if _FRACTION.search(codes):
        return _fraction
    if not _DIGITS.fullmatch(codes):
        return _plain
    width = codes.count("0")
    # Text after a number is its unit, unless leading zeros show that the number is an id.
    suffix = suffix.rstrip() if width > 1 else ""
    if prefix.strip() or suffix:
        return partial(_labelled, prefix, width, suffix)
    return partial(_plain, width=width)


def _split(number_format: str) -> tuple[str, str, str]:
    """Return the text before a positive number, the codes that show it, and the text after it."""
    before, codes, after = "", "", ""
    for piece in _PIECE.finditer(number_format):
        code = piece["code"] or ""
        if code == ";":  # the other sections are for negatives, zero and text
            break
        if code.isascii() and code.strip(" -"):
            codes, after = codes + code, ""
        elif codes:
            after += piece["quoted"] or piece["escaped"] or code
        else:
            before += piece["quoted"] or piece["escaped"] or code
    return before, codes, after


def _plain(value: float, width: int = 0) -> Number:
    """Spell a number to Excel's 15 digits, so that 0.1 + 0.2 is 0,3, with zeros up to `width`."""
    spelled = f"{value or 0:.{_EXACT_DIGITS}g}"
    if "e" in spelled:
        spelled = format(Decimal(spelled), "E" if abs(value) > 1 else "f")
    return Number(spelled.zfill(width).replace(".", ","))


def _percentage(value: float) -> Number:
    exact = Decimal(f"{value:.{_EXACT_DIGITS}g}")
    return Number(f"{exact.scaleb(2):f}%".replace(".", ","))


def _fraction(value: float) -> Number:
    if not 0 < value <= 1:
        return _plain(value)
    share = Share(_percentage(value))
    share.bare = _plain(value)
    return share


def _labelled(prefix: str, width: int, suffix: str, value: float) -> Number:
    bare = _plain(value, width)
    if "E" in bare:  # digits are lost, which a label must not hide
        return bare
    shown = Prefixed(prefix + bare + suffix)
    shown.bare = bare
    return shown


def _serial_text(epoch: datetime, is_duration: bool, days: float) -> str:
    try:
        return _moment_text(from_excel(days, epoch, is_duration))
    except (ValueError, OverflowError):
        return _BAD_VALUE


def _moment_text(moment: date | time | timedelta) -> str:
    match moment:
        case timedelta(days=0):
            return _moment_text((WINDOWS_EPOCH + moment).time())
        case datetime(year=1899, month=12, day=30 | 31):  # day zero, in LibreOffice and in Excel
            return _moment_text(moment.time())
        case date(year=1899, month=12, day=30 | 31) | time.min:
            return "00.01.1900"
        case datetime() if moment.time() != time.min:
            return f"{moment:%d.%m}.{moment.year:04} {moment:%H:%M:%S}"
        case date():
            return f"{moment:%d.%m}.{moment.year:04}"
        case time():
            return f"{moment:%H:%M:%S}"
    return str(moment) if moment else ""
