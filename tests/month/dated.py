"""A company whose payments are dated by the sandbox's own clock, so that they are read by date."""

from datetime import date, timedelta

from benchmarks.payments import deliver, go_to
from gisrelay.domain import days
from gisrelay.domain.recipes.paying.payment_dates import PAGED_EXPORT
from gisrelay.simulations.payment_records import payers
from tests.month.support import texts
from tests.support import ORG, sql


def company(box, count=4, houses=2, *, has_paid=True):
    """Place accounts and bills. If one `has_paid`, an export by date can be tested on that."""
    everyone = payers(ORG, count, houses)
    deliver(box, [*(each.account() for each in everyone), *(each.bill() for each in everyone)])
    go_to(box, date(2026, 1, 10))
    if has_paid:
        deliver(box, [everyone[0].payment(today(box), "1")])
        box.run_for(3600)
    return everyone


def today(box, days_ago=0):
    return date.fromisoformat(days.day_of(box.now)) - timedelta(days_ago)


def bill_id(box, payer):
    return next(n.guid for n in box.gis.held("bill") if n.number == f"B-{payer.number}")


def asked(box, since=0):
    """Return how each export of payments since that request has asked."""
    exports = [n for n in box.gis.requests[since:] if n.operation.startswith("exportNotif")]
    return {
        "date" if n.operation == PAGED_EXPORT or texts(n, "DateFrom") else "one by one"
        for n in exports
    }


def statuses(items):
    return [item.outcome().status for item in items]


def stored_bytes(box):
    return b"".join(content for (content,) in sql(box.relay, "SELECT content FROM vault"))
