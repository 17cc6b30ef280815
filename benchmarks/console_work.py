"""What `benchmarks.console` needs for the pages of comparisons, incoming work and handlers."""

from urllib.parse import urlencode

from gisrelay.application.delivery import incoming_feeds
from gisrelay.application.ports import Subscription
from gisrelay.application.queries.reports import Outcome
from gisrelay.application.unit_of_work import write_unit
from gisrelay.domain.days import day_of
from gisrelay.domain.incoming import Feed
from gisrelay.relay import Relay
from gisrelay.simulations.fake_gis.faults import IMPORT
from gisrelay.simulations.sandbox import Sandbox

_HANDLER = "benchmark"
_ROWS = 2
_APART = 10_000  # the copies' numbers, so that none is taken
_LONG_AGO = "1e7 - i * 1e5"  # the copies are history, and not near their deadlines

# For each table: its columns, the values of a copy's, and which rows are copied.
_COPIES = {
    "incoming": (
        """position, stream, org, feed, fingerprint, gis_id, received_at, due, page, dated,
           is_answered""",
        f"""position + i * {_APART}, stream || i, org, feed, fingerprint || i, gis_id || i,
            received_at - {_LONG_AGO}, due - {_LONG_AGO}, page, dated - {_LONG_AGO}, is_answered""",
        "TRUE",
    ),
    "exports": (
        "stream, org, operation, purpose, name, ended_at, complete, kept",
        "stream || i, org || i, operation, purpose, name, ended_at, complete, kept",
        "purpose = 'incoming'",
    ),
    "comparison_lines": (
        "comparison, state, number, record, line",
        f"comparison, state, number + i * {_APART}, record, line",
        "TRUE",
    ),
    "backlog": (
        "handler, cursor, record, failures, traceback, org",
        f"handler, cursor + i * {_APART}, record, failures, traceback, org",
        "TRUE",
    ),
}


def prepare(box: Sandbox) -> None:
    """Fetch a few payments and debt requests, compare one house, and let a handler fail."""
    relay, portal = box.relay, box.gis.portal
    accepted = {each.org: each for each in list(relay.results(status="accepted"))}
    for org, outcome in accepted.items():
        house = _house_of(relay, outcome)
        for _ in range(_ROWS):
            portal.report_payment(str(outcome.gis_id), "100")
            portal.raise_debt_request(org, house)
        with write_unit(relay.ports) as uow:
            for feed in (Feed.PAYMENTS, Feed.DEBT_REQUESTS):
                incoming_feeds.order_round(uow, Subscription(org, feed))
        relay.org(org).order_diff(IMPORT, house=house)
    failing = {each.id for each in accepted.values()}

    @relay.on_outcome(_HANDLER)
    def fail_on_some(outcome: Outcome) -> None:
        if outcome.id in failing:
            raise LookupError(outcome.key)

    relay.run_until_idle()


def pages(relay: Relay) -> dict[str, str]:
    """Return the address of each page to be timed."""
    comparison, *_ = relay.queries.comparisons(None)
    request = next(each for each in list(relay.incoming()) if each.feed is Feed.DEBT_REQUESTS)
    today = day_of(request.received.timestamp())
    dates = urlencode({"org": request.org, "from": today, "to": today, "by": "arrival"})
    return {
        "ordering a comparison": "/compare",
        "a comparison": f"/compare/{comparison.id}",
        "incoming payments": "/incoming/payments",
        "those received on one day": f"/incoming/payments?{dates}",
        "a feed that is off": "/incoming/readings",
        "debt requests": "/incoming/debt_requests",
        "a debt request": f"/debt-request/{request.org}/{request.gis_id}",
        "pauses": "/pauses",
        "pausing": "/pause",
        "failed handlers": "/handlers",
        "retrying a handler": f"/handlers/retry?handler={_HANDLER}",
    }


def copying(numbers: str) -> list[str]:
    """Return the statements that copy these rows once for each `i` of the table `n`."""
    return [
        f"INSERT INTO {table} ({columns}) {numbers} SELECT {values} FROM {table}, n WHERE {which}"
        for table, (columns, values, which) in _COPIES.items()
    ]


def _house_of(relay: Relay, outcome: Outcome) -> str:
    details = relay.queries.record(outcome.id.partition(":")[0], None, raw=False)
    return details.snapshot.house if details.snapshot else ""
