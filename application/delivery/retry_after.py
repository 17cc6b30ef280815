"""Obeys the `Retry-After` header with which GIS asks for a break in the calls."""

import logging
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz
from http import HTTPStatus

from gisrelay.application.ports.gateway import Answer
from gisrelay.application.ports.worker_tables import Wait
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.timing import MAX_RETRY_AFTER_SECONDS
from gisrelay.domain.values import Instant

logger = logging.getLogger("gisrelay")

_MAY_ASK_TO_WAIT = (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE)


def heed_retry_after(uow: UnitOfWork, answer: Answer) -> None:
    """Hold every worker's calls back for as long as the answer asks, up to a fixed limit."""
    if answer.status not in _MAY_ASK_TO_WAIT:
        return
    seconds = min(_seconds_asked(answer.headers, uow.now), MAX_RETRY_AFTER_SECONDS)
    if uow.now + seconds > max(uow.now, uow.tx.workers.booked_until(Wait.RETRY_AFTER)):
        uow.tx.workers.book(uow.now + seconds, Wait.RETRY_AFTER)
        logger.info("GIS asks for no calls in the next %.0f s", seconds)


def _seconds_asked(headers: Mapping[str, str], now: Instant) -> float:
    """Return the wait that the header asks for, whether it gives seconds or a date.

    A date is measured from the answer's own `Date`, so that our clock need not be right.
    """
    asked = headers.get("retry-after", "").strip()
    if asked.isascii() and asked.isdigit():
        return float(asked)
    until = _http_date(asked)
    return 0 if until is None else until - (_http_date(headers.get("date", "")) or now)


def _http_date(text: str) -> Instant | None:
    try:
        parts = parsedate_tz(text)
        return mktime_tz(parts) if parts else None
    except (ValueError, OverflowError):
        return None
