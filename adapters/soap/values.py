"""Gives each submitted value its one spelling, by its XSD type. Nothing is ever rounded."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from functools import partial
from uuid import UUID

from gisrelay.domain.catalogue import (
    CommonPhrase,
    SchemaPhrase,
    Text,
)
from gisrelay.domain.days import date_of
from gisrelay.domain.errors import BadValueError
from gisrelay.domain.operations import POINTERS
from gisrelay.domain.values import GUID

MAX_TEXT_LENGTH = 100_000
MAX_DIGITS = 60

_DECIMAL = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,9})?")
_SPELLED_DECIMAL = re.compile(r"(0|-?[1-9][0-9]{0,19})(\.[0-9]{0,19}[1-9])?")
_NUMERIC_PATTERN = re.compile(r".*\\d.*\(\\\.\\d\{[0-9,]+\}\)\?")
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(Z|[+-][0-9]{2}:[0-9]{2})?")
_DATE_AND_TIME = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}[Tt ][0-9].*")
_GROUPED_SNILS = re.compile(r"[0-9]{3}-[0-9]{3}-[0-9]{3}[ -][0-9]{2}")
NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")

_INTEGERS = frozenset(
    {"integer", "int", "long", "short", "byte", "positiveInteger", "nonNegativeInteger"}
    | {"unsignedLong", "unsignedInt", "unsignedShort", "unsignedByte"}
)
NUMBERS = _INTEGERS | {"decimal"}


@dataclass(frozen=True, slots=True)
class Simple:
    """An XSD simple type. `base` is the built-in type, and `names` are those derived on the way."""

    base: str
    names: tuple[str, ...] = ()
    facets: Mapping[str, str] = field(default_factory=dict, hash=False)
    patterns: tuple[str, ...] = ()
    choices: tuple[str, ...] = ()

    @property
    def is_guid(self) -> bool:
        """Whether it is one of GIS's GUID types."""
        return any("GUIDType" in name for name in self.names)


def fits(simple: Simple, text: str) -> bool:
    """Return whether the text matches the type's patterns, which XSD and Python read alike."""
    return all(re.fullmatch(pattern, text) for pattern in simple.patterns)


def _snils(value: object) -> str:
    """Spell a SNILS as its eleven digits, although people and 1C write them in groups."""
    spelled = _text(value)
    return re.sub("[ -]", "", spelled) if _GROUPED_SNILS.fullmatch(spelled.strip()) else spelled


def _pointer(given: object) -> str:
    spelled = str(given).strip() if isinstance(given, int | str) else ""
    if not re.fullmatch("[1-9][0-9]{0,5}", spelled):
        raise BadValueError(SchemaPhrase.NOT_A_POINTER())
    return spelled


def speller(name: str, simple: Simple) -> Callable[[object], str]:
    """Return the function that spells the values of a field. That function raises `ValueError`."""
    if name in POINTERS:
        return _pointer
    if name == "SNILS":
        return _snils
    # Readings and some sums are declared as text, with a pattern that makes them numbers.
    is_number_as_text = any(_NUMERIC_PATTERN.fullmatch(each) for each in simple.patterns)
    if simple.base == "decimal" or is_number_as_text:
        return partial(_padded, simple) if simple.patterns else _decimal
    if simple.base in _INTEGERS:
        return _integer
    by_base = {"boolean": _boolean, "date": _date, "dateTime": _moment}
    return _guid if simple.is_guid else by_base.get(simple.base, _text)


def _padded(simple: Simple, value: object) -> str:
    """Spell a decimal with a trailing zero if its pattern wants two digits after the point."""
    spelled = _decimal(value)
    return (
        f"{spelled}0"
        if "." in spelled and not fits(simple, spelled) and fits(simple, f"{spelled}0")
        else spelled
    )


def _text(value: object) -> str:
    if not isinstance(value, str):
        if isinstance(value, int) and not isinstance(value, bool):
            return _decimal(value)
        raise BadValueError(SchemaPhrase.NOT_TEXT(value=_kind(value)))
    if len(value) > MAX_TEXT_LENGTH:
        raise BadValueError(CommonPhrase.TOO_LONG(most=MAX_TEXT_LENGTH))
    if found := NOT_IN_XML.search(value):
        raise BadValueError(SchemaPhrase.NOT_IN_XML(point=f"{ord(found[0]):04X}"))
    return str.__str__(value)


def _guid(value: object) -> str:
    spelled = str(value) if isinstance(value, UUID) else _text(value).strip().lower()
    if not GUID.fullmatch(spelled):
        raise BadValueError(CommonPhrase.NOT_A_GUID(value=_shown(spelled)))
    return spelled


def _boolean(value: object) -> str:
    spelled = str(value).strip().lower() if isinstance(value, (int, str)) else None
    if spelled not in ("true", "false", "1", "0"):
        raise BadValueError(SchemaPhrase.NOT_A_BOOLEAN(value=_shown(value)))
    return "true" if spelled in ("true", "1") else "false"


def _decimal(value: object) -> str:
    # A float's shortest spelling, so that 45.5 passes and 0.1 + 0.2 has too many digits.
    spelled = str(value).strip() if isinstance(value, (str, int, float, Decimal)) else ""
    if _SPELLED_DECIMAL.fullmatch(spelled):
        return spelled
    if not _DECIMAL.fullmatch(spelled):
        raise BadValueError(SchemaPhrase.NOT_A_NUMBER(value=_shown(value)))
    number = Decimal(spelled)
    if not number:
        return "0"
    if len(spelled) > MAX_DIGITS or abs(number.adjusted()) > MAX_DIGITS:
        raise BadValueError(SchemaPhrase.TOO_MANY_DIGITS(most=MAX_DIGITS))
    plain = format(number, "f")
    return plain.rstrip("0").rstrip(".") if "." in plain else plain


def _integer(value: object) -> str:
    if "." in (spelled := _decimal(value)):
        raise BadValueError(SchemaPhrase.NOT_A_WHOLE_NUMBER(value=spelled))
    return spelled


def _date(value: object) -> str:
    spelled = value.isoformat() if isinstance(value, date) else _text(value).strip()
    if _DATE_AND_TIME.fullmatch(spelled):
        with suppress(ValueError):
            return date_of(spelled)
    if not _DATE.fullmatch(spelled):
        raise BadValueError(SchemaPhrase.NOT_A_DATE(value=_shown(spelled)))
    return spelled


def _moment(value: object) -> str:
    spelled = value.isoformat() if isinstance(value, datetime) else _text(value).strip()
    if "T" not in spelled:
        raise BadValueError(SchemaPhrase.NOT_A_TIME(value=_shown(spelled)))
    return spelled


def _kind(value: object) -> str | Text:
    if isinstance(value, dict):
        return SchemaPhrase.AN_OBJECT()
    return SchemaPhrase.A_LIST() if isinstance(value, list | tuple) else _shown(value)


def _shown(value: object) -> str:
    return repr(value[:40]) if isinstance(value, str) else str(value)[:40]
