"""The incoming feeds: what each asks of GIS, and which rows of the answer are work for the host."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from hashlib import sha256
from typing import NamedTuple

from gisrelay.domain import days, payment_feed
from gisrelay.domain.content import Content
from gisrelay.domain.incoming import Feed
from gisrelay.domain.links import EVERY_CODE
from gisrelay.domain.recipes.billing.debts import DebtAnswers
from gisrelay.domain.recipes.metering import readings
from gisrelay.domain.recipes.paying import payment_dates
from gisrelay.domain.recipes.recipe import Recipe
from gisrelay.domain.recipes.spellings import caseless, day, text
from gisrelay.domain.values import Data, Instant

DEBT_ANSWERS = DebtAnswers.operation

_METER_TYPES = 27
_DEBT_MONTHS = 5  # GIS allows six
_REQUEST_ID = "subrequestGUID"


class Work(NamedTuple):
    """One piece of incoming work. Two with an equal `fingerprint` are the same piece.

    `as_ours` is the content that the record would have, had we sent this value ourselves. A
    payment has a `reporter`, and its annulment `undoes` the work with that fingerprint.
    """

    data: Data
    fingerprint: str
    gis_id: str
    day: str
    due: Instant | None = None
    as_ours: Content | None = None
    reporter: str | None = None
    undoes: str | None = None


class FeedSource(NamedTuple):
    """A feed's export, the queries of a round, and the work in a row.

    A round's queries follow from the day that the last one covered, and from its own last day.
    `sent_by` is the recipe of our own records that the export may hand back to us.
    """

    operation: str
    queries: Callable[[str | None, str], list[Data]]
    work: Callable[[Data], Iterator[Work]]
    sent_by: Recipe | None = None


def next_day(covered: str | None, today: str) -> str:
    """Return the last day of the next round. After a long stop, each round covers a month."""
    return min(today, days.last_of_month(covered, 1)) if covered else today


def annulment_of(payment: str) -> str:
    """Return the fingerprint of the annulment of the payment with that GUID."""
    return f"{payment} annulled"


def queries_about(requests: Sequence[str]) -> list[Data]:
    """Return the queries that ask GIS how those debt requests stand."""
    most = DebtAnswers.reads_at_most
    return [{_REQUEST_ID: list(requests[n : n + most])} for n in range(0, len(requests), most)]


def answered_among(rows: Iterable[Data]) -> dict[str, bool]:
    """Return whether each debt request among some rows has an answer, by its GUID.

    One that GIS has made up after the deadline is no answer of the organisation's.
    """
    requests = (row for row in rows if _REQUEST_ID in row and "responseStatus" in row)
    return {caseless(row[_REQUEST_ID]): text(row["responseStatus"]) == "Sent" for row in requests}


def _readings_query(last_day: str) -> Data:
    return {
        "MeteringDeviceType": [{"book": _METER_TYPES, "code": EVERY_CODE}],
        "SerchArchived": True,
        "inputDateFrom": days.first_of_month(last_day, -1),
        "inputDateTo": last_day,
        "ExcludeCurrentOrgAsDataSource": True,
        "ExcludeOtherOrgAsDataSource": True,
    }


def _residents_readings(row: Data) -> Iterator[Work]:
    about = {name: value for name, value in row.items() if isinstance(value, str)}
    for reading in readings.exported(row):
        # GIS names the organisation behind every value but a resident's.
        if reading.kind != readings.CURRENT or reading.value.get("orgPPAGUID"):
            continue
        entered = str(reading.value.get("EnterIntoSystem")).strip()
        # The period is left out, since GIS gives it in some replies and not in others.
        facts = [reading.meter, reading.resource, reading.fields, entered]
        fingerprint = sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()
        data = about | reading.value
        yield Work(data, fingerprint, reading.meter, reading.day, as_ours=reading.content)


def _debts_query(last_day: str) -> Data:
    period = {"startDate": days.first_of_month(last_day, -_DEBT_MONTHS), "endDate": last_day}
    return {"periodOfSendingRequest": period, "responseStatus": ["NotSent"]}


def _debt_request(row: Data) -> Iterator[Work]:
    if row.get("responseStatus") == "NotSent":
        guid = caseless(row[_REQUEST_ID])
        due = days.deadline(day(row["requestInfo"]["responseDate"]), "responseDate")
        yield Work(row, guid, guid, day(row["requestInfo"].get("sentDate", "")), due)


def _payment(row: Data) -> Iterator[Work]:
    """Yield the payment, and then any annulment, so that a host's books add up whenever it asks."""
    guid, reporter = caseless(row[payment_feed.GUID]), caseless(row["orgPPAGUID"])
    data = payment_feed.as_reported(row)
    paid_on = day(data["OrderInfo"].get("OrderDate", ""))
    yield Work(data, guid, guid, paid_on, reporter=reporter)
    if text(row["AckStatus"]) == payment_dates.ANNULLED:
        data = data | {"AckStatus": payment_dates.ANNULLED}
        yield Work(data, annulment_of(guid), guid, paid_on, reporter=reporter, undoes=guid)


SOURCES = {
    Feed.READINGS: FeedSource(
        readings.Readings.export,
        lambda _, day: [_readings_query(day)],
        _residents_readings,
        readings.Readings(),
    ),
    Feed.DEBT_REQUESTS: FeedSource(
        DebtAnswers.export, lambda _, day: [_debts_query(day)], _debt_request
    ),
    Feed.PAYMENTS: FeedSource(payment_dates.PAGED_EXPORT, payment_feed.queries, _payment),
}
