"""The calendar as GIS keeps it: Moscow time. Nothing here reads a clock."""

import re
from datetime import date, datetime, timedelta, timezone

from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.domain.values import Instant

MOSCOW = timezone(timedelta(hours=3))

_YEARS = range(1990, 3000)
_DEADLINE = re.compile(r"([0-9]{4}-[0-9]{2}-[0-9]{2})(?:[Tt ]([0-9:.,]+))?(Z|[+-][0-9:]+)?")


def day_of(moment: Instant) -> str:
    """The date, as XSD spells it."""
    return datetime.fromtimestamp(moment, MOSCOW).date().isoformat()


def first_of_month(day: str, months_later: int = 0) -> str:
    """The first day of that day's month, or of a later one."""
    year, month = divmod(int(day[:4]) * 12 + int(day[5:7]) - 1 + months_later, 12)
    return f"{year:04}-{month + 1:02}-01"


def last_of_month(day: str, months_later: int = 0) -> str:
    """The last day of that day's month, or of a later one."""
    following = date.fromisoformat(first_of_month(day, months_later + 1))
    return (following - timedelta(days=1)).isoformat()


def deadline(given: object, field: str) -> Instant:
    """The end of a day, or a time. Either is Moscow's unless it has an offset."""
    text = given.isoformat() if isinstance(given, date) else str(given).strip()
    parts = _DEADLINE.fullmatch(text) if isinstance(given, str | date) else None
    try:
        spelled = f"{parts[1]}T{parts[2] or '23:59:59'}{parts[3] or ''}" if parts else ""
        moment = datetime.fromisoformat(spelled)
    except ValueError:
        cause = f"must be like 2026-12-31 or 2026-12-31T18:00+03:00, not {text[:40]!r}"
        raise InvalidRecordError(Problem(field, cause)) from None
    if moment.year not in _YEARS:
        cause = f"must be in the years {_YEARS[0]} to {_YEARS[-1]}; leave it out if there is none"
        raise InvalidRecordError(Problem(field, cause))
    return moment.replace(tzinfo=moment.tzinfo or MOSCOW).timestamp()
