"""The endpoints that read: a record's outcome and history, the two feeds, and the summary."""

from dataclasses import dataclass
from datetime import datetime
from http import HTTPStatus

from gisrelay.api.feeds import MAX_PAGE_SIZE
from gisrelay.api.json_forms import event_json, outcome_json
from gisrelay.application.queries import reports
from gisrelay.application.queries.feeds import PAGE_SIZE, FeedPage
from gisrelay.application.queries.incoming import Incoming
from gisrelay.application.queries.reports import Summary
from gisrelay.domain import cursors
from gisrelay.domain.catalogue import ApiPhrase, HttpPhrase
from gisrelay.domain.errors import NotFoundError, Problem
from gisrelay.http_api.answers import RequestError
from gisrelay.http_api.endpoints import PREFIX, Call, Endpoint
from gisrelay.http_api.parameters import OPERATION, ORG, TEXT, Parameter, whole_number

# These types describe the answers in the OpenAPI document. `json_forms` fills them in.


@dataclass(frozen=True, slots=True)
class Outcome(reports.Outcome):
    """What has become of one version of a record, which `item` numbers.

    `gis_id` and `ids` are GIS's ids for it. `errors` say why it was rejected, and `hints` what to
    do. `basis` is what a final status rests on, and `reason` what holds up one that is not final.
    `drift` has the fields that GIS now shows otherwise. `due` is its deadline, and `accepted_at`
    when gisrelay learnt that GIS held it. `cursor` is there only in the feed.
    """

    hints: tuple[str, ...] = ()  # type: ignore[assignment]


@dataclass(frozen=True, slots=True)
class HistoryEvent:
    """One event, with the record's status `after` it, and its `due` and `accepted_at` then.

    `message` is the MessageGUID, or null for an event of the record itself. Each kind of event has
    further fields.
    """

    at: datetime
    event: str
    message: str | None
    after: str
    due: datetime | None
    accepted_at: datetime | None


@dataclass(frozen=True, slots=True)
class History:
    """A record's events and those of its messages, in order."""

    items: list[HistoryEvent]


class OutcomePage(FeedPage[Outcome]):
    """A part of the feed. Pass `next` as `after` to go on: now if it `has_more`, or else later."""


class IncomingPage(FeedPage[Incoming]):
    """A part of the feed. Pass `next` as `after` to go on: now if it `has_more`, or else later."""


def get_record(call: Call) -> dict[str, object]:
    """Give a record's present outcome, which may be pending."""
    return outcome_json(_record(call), call.language)


def get_history(call: Call) -> dict[str, object]:
    """Give a record's history."""
    found = _record(call)
    events = call.relay.history(found.key, org=found.org, operation=found.operation)
    return {"items": [event_json(each) for each in events]}


def get_outcomes(call: Call) -> FeedPage[object]:
    """Give the final outcome of every item, once each, in the order in which they were reached."""
    page = call.relay.feeds.outcomes(call["after"], call["limit"], org=call["org"])
    items = [outcome_json(each, call.language) for each in page.items]
    return FeedPage(items, page.next, page.has_more)


def get_incoming(call: Call) -> FeedPage[Incoming]:
    """Give the readings, debt requests and payments that were fetched from GIS, once each."""
    return call.relay.feeds.incoming(call["after"], call["limit"], org=call["org"])


def get_summary(call: Call) -> Summary:
    """Count the records by status, and list what is paused, parked or late."""
    if org := call.org:
        return call.relay.org(org).summary(language=call.language)
    try:
        return call.relay.summary(language=call.language)
    except NotFoundError:
        raise RequestError(
            HTTPStatus.BAD_REQUEST, Problem("org", ApiPhrase.NAME_YOUR_ORG())
        ) from None


def _record(call: Call) -> reports.Outcome:
    """Return the outcome of the one record that a request names."""
    relay = call.relay
    operation = relay.queries.operation_named(call["operation"])
    try:
        found = list(
            relay.results(call["key"], language=call.language, org=call["org"], operation=operation)
        )
    except NotFoundError:  # no such operation
        found = []
    if not found:
        raise RequestError(HTTPStatus.NOT_FOUND, HttpPhrase.NO_SUCH_RECORD())
    if found[1:]:
        raise RequestError(HTTPStatus.BAD_REQUEST, Problem("org", HttpPhrase.KEY_OF_SEVERAL_ORGS()))
    return found[0]


# A key is no part of the path, where proxies and clients would rewrite its slashes and dots.
_OF_A_RECORD = (
    OPERATION,
    Parameter("key", TEXT, "The record's key.", required=True, example="4001"),
    ORG.described("Its organisation. This is needed only if several have that key."),
)
_NO_RECORD = {HTTPStatus.NOT_FOUND: "There is no such record that this token may see."}

_OF_A_FEED = (
    Parameter(
        "after",
        whole_number(0, cursors.LARGEST),
        "The last page's `next`, or the `cursor` of the last item that you have dealt with.",
        default=0,
    ),
    Parameter(
        "limit", whole_number(1, MAX_PAGE_SIZE), "The most items to give.", default=PAGE_SIZE
    ),
    ORG,
)
_STALE = {HTTPStatus.GONE: "The cursor was lost in a restore from backup, or is not of this feed."}

ENDPOINTS = (
    Endpoint(
        f"{PREFIX}/records/{{operation}}", get_record, Outcome, _OF_A_RECORD, errors=_NO_RECORD
    ),
    Endpoint(
        f"{PREFIX}/history/{{operation}}", get_history, History, _OF_A_RECORD, errors=_NO_RECORD
    ),
    Endpoint(f"{PREFIX}/outcomes", get_outcomes, OutcomePage, _OF_A_FEED, errors=_STALE),
    Endpoint(f"{PREFIX}/incoming", get_incoming, IncomingPage, _OF_A_FEED, errors=_STALE),
    Endpoint(
        f"{PREFIX}/summary",
        get_summary,
        Summary,
        [ORG.described("One organisation. A token that is limited to several must name one.")],
    ),
)
