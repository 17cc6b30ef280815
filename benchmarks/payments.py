"""The calls and bytes that payments cost: python -m benchmarks.payments [PAYMENTS [HOUSES]]

Everything runs in the Sandbox with default settings, so the counts do not depend on the machine.
Calls are sends and polls. Bytes are the bodies of requests and replies, unsigned.
"""

import sys
from collections.abc import Iterable, Mapping
from datetime import UTC, date, datetime, timedelta
from itertools import groupby
from typing import NamedTuple

from benchmarks.job import BenchmarkError
from gisrelay import Item
from gisrelay.domain import days
from gisrelay.simulations.fake_gis.wire import Response
from gisrelay.simulations.month import Entry
from gisrelay.simulations.payment_records import payers
from gisrelay.simulations.sandbox import Sandbox

ORG = "0a000000-0000-4000-8000-000000000001"


class Cost(NamedTuple):
    """What one payment cost on average."""

    calls: float
    size_bytes: float

    def __str__(self) -> str:
        return f"{self.calls:.4f} calls and {self.size_bytes:,.0f} bytes each"


def submit_and_run(box: Sandbox, entries: Iterable[Entry]) -> list[Item]:
    """Submit the records, and run until the relay is idle."""
    items = []
    for operation, same in groupby(entries, key=lambda entry: entry.operation):
        done = box.relay.submit_many(operation, [entry.record for entry in same])
        if done.refused:
            raise done.refused[0].error
        items += done.items
    box.relay.run_until_idle()
    return items


def deliver(box: Sandbox, entries: Iterable[Entry]) -> int:
    """Submit the records, deliver them, and return how many they are. All must be accepted."""
    items = submit_and_run(box, entries)
    if failed := [item for item in items if item.outcome().status != "accepted"]:
        raise BenchmarkError(f"{len(failed)} were not accepted: {failed[0].outcome()}")
    return len(items)


def cost_of(box: Sandbox, payments: Iterable[Entry]) -> Cost:
    """Deliver the payments, and count every call until the relay has been idle for an hour."""
    sizes, handle, before = [], box.gis.handle, len(box.gis.held("payment"))

    def counted(method: str, path: str, headers: Mapping[str, str], body: bytes) -> Response:
        response = handle(method, path, headers, body)
        sizes.append(len(body) + len(response.body))
        return response

    box.run_for(3600)  # the control checks of the parents are not the payments' cost
    box.gis.handle = counted  # type: ignore[method-assign]
    count = deliver(box, payments)
    box.run_for(3600)
    del box.gis.handle
    if len(box.gis.held("payment")) != before + count:
        raise BenchmarkError("GIS does not hold each payment once")
    return Cost(len(sizes) / count, sum(sizes) / count)


def go_to(box: Sandbox, day: date) -> None:
    """Let time pass until noon of that day."""
    box.advance(datetime(day.year, day.month, day.day, 9, tzinfo=UTC).timestamp() - box.now)


def weeks(box: Sandbox, count: int, houses: int) -> dict[str, Cost]:
    """Return the cost of three weeks' payments, one to an account, each submitted at its end."""
    everyone = payers(ORG, count, houses)
    deliver(box, [*(each.account() for each in everyone), *(each.bill() for each in everyone)])
    costs = {}
    for name, how in {
        "by bill, in a new database": {},
        "by bill, naming no house": {"in_house": False},
        "by account": {"by_bill": False},
    }.items():
        go_to(box, today := date.fromisoformat(days.day_of(box.now)) + timedelta(days=7))
        paid = (each.payment(today - timedelta(n % 7), **how) for n, each in enumerate(everyone))
        costs[name] = cost_of(box, paid)
    return costs


def months(
    box: Sandbox, count: int, *, by_bill: bool, last: int = 36, by_banks: int = 0
) -> list[Cost]:
    """Return the cost of each month, in which every account pays once, two days before a submit.

    On the day of the submit, banks report `by_banks` payments for another account.
    """
    *_, another = accounts = [each.account() for each in payers(ORG, count + 1, 1)]
    deliver(box, accounts)
    number = another.record["data"]["AccountNumber"]
    paid_by_banks = next(each.guid for each in box.gis.accounts() if each.number == number)
    costs = []
    for passed in range(last):
        year, month = 2026 + passed // 12, passed % 12 + 1
        everyone = payers(ORG, count, 1, year, month)
        go_to(box, date(year, month, 12))
        deliver(box, [each.bill() for each in everyone if by_bill])
        for _ in range(by_banks):
            box.gis.portal.report_payment(paid_by_banks, "100")
        paid = [each.payment(date(year, month, 10), by_bill=by_bill) for each in everyone]
        costs.append(cost_of(box, paid))
    return costs


def main(count: int = 10_000, houses: int = 500) -> None:
    """Print the figures."""
    with Sandbox() as box:
        for name, cost in weeks(box, count, houses).items():
            sys.stdout.write(f"{count:,} of a week in {houses} houses, {name}: {cost}\n")
    for accounts in (1, 20):
        for by_bill in (True, False):
            with Sandbox() as box:
                costs = months(box, accounts, by_bill=by_bill)
            for month in (1, 3, 36):
                named = "bill" if by_bill else "account"
                cost = costs[month - 1]
                sys.stdout.write(f"{accounts} a month by {named}, month {month}: {cost}\n")
    for by_bill in (True, False):
        with Sandbox() as box:
            costs = months(box, 1, by_bill=by_bill, by_banks=300)
        for month in (1, 2, 3, 4, 35, 36):
            named, cost = "bill" if by_bill else "account", costs[month - 1]
            sys.stdout.write(f"1 a month among 300 of banks by {named}, month {month}: {cost}\n")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
