"""What the feed of payments asks of GIS in each round, and what it hands over of a row."""

from decimal import Decimal
from typing import NamedTuple

from gisrelay.domain.days import ONE_DAY, Day
from gisrelay.domain.recipes.paying import payment_dates, payments
from gisrelay.domain.recipes.spellings import text
from gisrelay.domain.values import Data

GUID = "NotificationsOfOrderExecutionGUID"

_DAILY_DAYS, _WEEKLY_DAYS, _ANNULMENT_DAYS = 35, 92, 366
_ABOUT_MATCHING = ("AcknowledgmentRequestsList", "AcknowledgmentAmount")


class Payment(NamedTuple):
    """The facts of a stored row. `bill` and `account` are GIS's ids, where the row has them."""

    amount: Decimal
    is_annulment: bool
    bill: str | None
    account: str | None


def queries(covered: str | None, last_day: str) -> list[Data]:
    """Return a round's queries, newest first. The last whole round ended on the day `covered`.

    GIS may list a payment under its own day however late it is placed or annulled. So each day's
    first round looks further back, and each week's first further still.
    """
    last = Day.fromisoformat(last_day)
    since = min(Day.fromisoformat(covered or last_day), last)
    is_weekly = covered is None or since.isocalendar()[:2] != last.isocalendar()[:2]
    first = since - ONE_DAY * (_WEEKLY_DAYS if is_weekly else _DAILY_DAYS if since < last else 1)
    old = since - ONE_DAY * _ANNULMENT_DAYS
    annulled = payment_dates.queries(old, first - ONE_DAY, [payment_dates.ANNULLED])
    return [*(annulled if is_weekly else []), *payment_dates.queries(first, last + ONE_DAY)][::-1]


def as_reported(row: Data) -> Data:
    """Return an exported row as it was when reported: in roubles, and without its matching."""
    order = row["OrderInfo"] | {"Amount": payments.roubles(row["OrderInfo"]["Amount"])}
    kept = {name: value for name, value in row.items() if name not in _ABOUT_MATCHING}
    return kept | {"OrderInfo": order, "AckStatus": "0"}


def impersonal(data: Data) -> Data:
    """Return only what undoing an erased payment takes: its id and its sum."""
    order = {"Amount": data["OrderInfo"]["Amount"]}
    return {GUID: data[GUID], "AckStatus": data["AckStatus"], "OrderInfo": order}


def facts(data: Data) -> Payment:
    """Return the facts of a row as the feed has stored it."""
    order = data["OrderInfo"]
    return Payment(
        Decimal(order["Amount"]),
        data["AckStatus"] == payment_dates.ANNULLED,
        text(order.get("PaymentDocumentID", "")) or None,
        payments.account_named_in(order),
    )
