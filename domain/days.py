"""Dates and deadlines by Moscow time, as GIS keeps them. Nothing here reads a clock."""

import re
from datetime import date, datetime, time, timedelta, timezone
from typing import TypeAlias
from zoneinfo import ZoneInfo

from gisrelay.domain.blanks import is_empty_date
from gisrelay.domain.catalogue import CommonPhrase, DriftPhrase
from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.domain.values import Instant

MOSCOW = timezone(timedelta(hours=3))
MOSCOW_ZONE = "Europe/Moscow"

MONTH = re.compile(r"20[0-9]{2}-(0[1-9]|1[0-2])")
"""A month in the one spelling that is stored and compared."""

Day: TypeAlias = date
"""A day of the calendar. The rest of the domain does not import `datetime`, which has a clock."""

ONE_DAY = timedelta(days=1)

_YEARS = range(1990, 3000)
_YEAR_FIRST = re.compile(r"(?P<year>20[0-9]{2})-(?P<month>0?[1-9]|1[0-2])")
_MONTH_FIRST = re.compile(r"(?P<month>0?[1-9]|1[0-2])\.(?P<year>20[0-9]{2})")
_DEADLINE = re.compile(r"([0-9]{4}-[0-9]{2}-[0-9]{2})(?:[Tt ]([0-9:.,]+))?(Z|[+-][0-9:]+)?")
_PLAIN_MIDNIGHT = re.compile(r"[Tt ]00:00(:00([.,]0+)?)?$")


def day_of(moment: Instant) -> str:
    """Return the date in Moscow at that moment, as XSD spells it."""
    return datetime.fromtimestamp(moment, MOSCOW).date().isoformat()


def date_of(written: str) -> str:
    """Return the date of an ISO time, as XSD spells it. Raises `ValueError`.

    Midnight is how programs write a plain date, whatever offset they add. Any other time with an
    offset is dated by Moscow's clocks of that year, which were often four hours ahead of UTC.
    """
    moment = datetime.fromisoformat(written.upper())
    if moment.tzinfo and moment.time() != time.min:
        try:
            moment = moment.astimezone(ZoneInfo(MOSCOW_ZONE))
        except OverflowError:
            raise ValueError(f"{written} lies outside the calendar") from None
    return moment.date().isoformat()


def instant_of(written: str) -> Instant:
    """Return an ISO time, which is Moscow's unless it has an offset. Raises `ValueError`."""
    moment = datetime.fromisoformat(written.strip())
    return moment.replace(tzinfo=moment.tzinfo or MOSCOW).timestamp()


def start_of(day: str) -> Instant | None:
    """Return when a day begins in Moscow, or None if the text is no date."""
    try:
        return datetime.combine(date.fromisoformat(day), time.min, MOSCOW).timestamp()
    except ValueError:
        return None


def moment_of(written: str, time_of_day: time) -> datetime:
    """Return an ISO time, or that time of day in Moscow on an ISO date. Raises `ValueError`."""
    try:
        return datetime.combine(date.fromisoformat(written), time_of_day, MOSCOW)
    except ValueError:
        return datetime.fromisoformat(written)


def end_of_day(day: Day, zone: str) -> Instant:
    """Return the last second of a day in a zone of the IANA database."""
    return datetime.combine(day, time(23, 59, 59), ZoneInfo(zone)).timestamp()


def checked_month(given: object, field: str) -> str:
    """Return a month that a user wrote, as `2026-12`. Raises `InvalidRecordError`."""
    typed = str(given).strip()
    if found := _YEAR_FIRST.fullmatch(typed) or _MONTH_FIRST.fullmatch(typed):
        return f"{found['year']}-{int(found['month']):02}"
    raise InvalidRecordError(Problem(field, DriftPhrase.NOT_A_PERIOD()))


def first_of_month(day: str, months_later: int = 0) -> str:
    """Return the first day of that day's month, or of a later month."""
    year, month = divmod(int(day[:4]) * 12 + int(day[5:7]) - 1 + months_later, 12)
    return f"{year:04}-{month + 1:02}-01"


def last_of_month(day: str, months_later: int = 0) -> str:
    """Return the last day of that day's month, or of a later month."""
    following = date.fromisoformat(first_of_month(day, months_later + 1))
    return (following - timedelta(days=1)).isoformat()


def deadline(given: object, field: str) -> Instant | None:
    """Return the end of the given day, or the given time, or None for an empty date.

    A day or a time is Moscow's unless it has an offset. Text that says midnight with no offset is a
    day, since 1C has no date without a time.
    """
    if is_empty_date(given):
        return None
    text = given.isoformat() if isinstance(given, date) else str(given).strip()
    text = _PLAIN_MIDNIGHT.sub("", text) if isinstance(given, str) else text
    parts = _DEADLINE.fullmatch(text) if isinstance(given, str | date) else None
    try:
        spelled = f"{parts[1]}T{parts[2] or '23:59:59'}{parts[3] or ''}" if parts else ""
        moment = datetime.fromisoformat(spelled)
    except ValueError:
        cause = CommonPhrase.NOT_A_DEADLINE(value=text[:40])
        raise InvalidRecordError(Problem(field, cause)) from None
    if moment.year not in _YEARS:
        cause = CommonPhrase.DEADLINE_YEAR(first=_YEARS[0], last=_YEARS[-1])
        raise InvalidRecordError(Problem(field, cause))
    return moment.replace(tzinfo=moment.tzinfo or MOSCOW).timestamp()
