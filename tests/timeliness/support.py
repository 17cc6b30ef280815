"""December 2025, whose bills are due on 15 January. Virtual time begins on 1 January."""

from datetime import datetime

from gisrelay.domain.days import MOSCOW
from gisrelay.simulations.month import Entry, Month
from tests.month.support import altered, given, put, send
from tests.support import DAY, HOUR, HOUSE, ORG, OTHER_HOUSE, account

PERIOD = "2025-12"
M, NEXT_DOOR = Month(ORG, HOUSE, 2025, 12), Month(ORG, OTHER_HOUSE, 2025, 12)
RULES = [{"operation": "bills", "day": 15}]
DUE = datetime(2026, 1, 15, 23, 59, 59, tzinfo=MOSCOW)
NAMES = {"orgs": {"УК Берёзка": ORG}, "houses": {"ул. Мира, 1": HOUSE, "ул. Чужая, 3": OTHER_HOUSE}}


def plain_account(number, house=HOUSE, **fields):
    return Entry("importAccountData", account(number, ORG, house, f"account {number}", **fields))


def with_accounts(box, *numbers, house=HOUSE):
    return given(box, *(plain_account(number, house) for number in numbers))


def houseless(entry):
    context = {k: v for k, v in entry.record["context"].items() if k != "FIASHouseGuid"}
    return Entry(entry.operation, entry.record | {"context": context})


def report(box, house=HOUSE, period=PERIOD):
    return box.relay.org(ORG).report(house, period)


def lines(box, **which):
    """A report's lines, by their keys less the month."""
    return {each.key.replace(f" {PERIOD}", ""): each for each in report(box, **which).lines}


def send_rejected(box, *entries):
    box.fault("reject-item", on=entries[0].operation, times=len(entries))
    assert {item.outcome().status for item in send(box, *entries)} == {"rejected"}


def send_hung(box, entry, fault):
    box.fault(fault, on=entry.operation)
    (item,) = put(box, entry)
    box.run_for(HOUR, until=lambda: item.outcome().status != "pending")
    box.relay.run_until_idle()


def eventful_month(box):
    """Gives each account's bill another story, and ends after the deadline. See `STORIES`."""
    anna = box.relay.operator("anna", "seen in the portal")
    with_accounts(box, *range(1, 14))
    given(box, *map(M.bill, ["1", "2", "4", "11", "12"]))
    send_rejected(box, M.bill("3"), M.bill("7"), altered(M.bill("8"), due="2026-02-01"))
    send_hung(box, M.bill("5"), "hang-stored")
    send_hung(box, M.bill("6"), "hang-running")
    anna.resolve_accepted(f"bill 6 {PERIOD}", gis_id="10АА000006-01-5121")
    put(box, M.bill("9"))
    anna.cancel(f"bill 9 {PERIOD}")

    box.advance(20 * DAY)
    given(box, M.bill("2", "200"), M.bill("3", "300"), M.withdrawal("4"), M.withdrawal("11"))
    given(box, M.bill("11", "1100"), houseless(M.payment("1")))
    send_rejected(box, M.bill("12", "1200"))
    send_hung(box, M.bill("13"), "hang-stored")


STORIES = {
    "bill 1": ("accepted", "on-time", True),
    "bill 2": ("accepted", "on-time", True),  # and corrected after the deadline
    "bill 3": ("accepted", "late", False),  # rejected in time
    "bill 4": ("accepted", "withdrawn", None),
    "bill 5": ("accepted", "on-time", True),  # by read-back
    "bill 6": ("accepted", "on-time", True),  # on an operator's word
    "bill 7": ("rejected", "overdue", False),
    "bill 8": ("rejected", "not-yet-due", None),  # by its own deadline
    "bill 9": ("cancelled", "cancelled", None),
    "bill 11": ("accepted", "late", False),  # withdrawn, and issued anew
    "bill 12": ("rejected", "on-time", True),  # only the correction failed
    "bill 13": ("accepted", "confirmed-late", False),
    "payment 1 #1": ("accepted", "no-deadline", None),
}
