"""Recognises what accounting programs write where they have no value."""

import re
from typing import Any

# 1C's empty date, in ISO's order, in Russian order and packed, and as its blank input mask.
# Through COM it becomes 0100-01-01, and through Delphi or Excel the day before their day one.
_EMPTY_DATE = re.compile(
    r"(0001-01-01|0?1[./]0?1[./]0001|00010101(000000)?|0100-01-01|01\.01\.0100"
    r"|1899-12-30|30\.12\.1899|00\.01\.1900)"
    r"([T ]+(0?0:00(:00([.,]0+)?)?|12:00:00 AM))?(Z|[+-][0-9:]+)?"
    r"|[ .:]*",
    re.IGNORECASE,
)


def is_blank_text(value: object) -> bool:
    """Return whether the value is text with nothing in it but spaces."""
    return isinstance(value, str) and not value.strip()


def is_empty_date(value: object) -> bool:
    """Return whether the text, date or datetime is a program's way to say "no date"."""
    return bool(_EMPTY_DATE.fullmatch(str(value).strip()))


def without_blank_text(data: Any) -> Any:  # noqa: ANN401
    """Return the data without its blank texts, and without the fields that held nothing else.

    Content of format 1 may hold blank text that is left out today. The two are equal without it.
    """
    if isinstance(data, list):
        return [without_blank_text(each) for each in data if not _holds_only_blanks(each)]
    if isinstance(data, dict):
        kept = ((name, each) for name, each in data.items() if not _holds_only_blanks(each))
        return {name: without_blank_text(each) for name, each in kept}
    return data


def _holds_only_blanks(value: object) -> bool:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return bool(value) and all(map(_holds_only_blanks, value))
    return is_blank_text(value)
