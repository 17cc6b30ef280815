"""Replays the fake's writes to tell what was matched of each payment and bill at any time.

It shares no code with the recipe, so that it cannot repeat its mistakes. Sums are in kopecks.
"""

from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from gisrelay.application.queries.reports import Outcome
from gisrelay.simulations.fake_gis.kinds.bills import sum_of_lines
from gisrelay.simulations.fake_gis.register import Kind, Register, Write
from gisrelay.simulations.trials.content import is_ended

_PAYMENT, _BILL, _SUM = "NotificationsOfOrderExecutionGUID", "PaymentDocumentID", "Kopecks"


class Line(NamedTuple):
    """One line of a match, with the write that made it."""

    payment: str
    bill: str
    service: str
    kopecks: Decimal
    write: Write


class Matched(NamedTuple):
    """The lines in force just after the write `last`."""

    last: Write
    lines: tuple[Line, ...]

    def of(self, payment: str | None = None, bill: str | None = None) -> list[Line]:
        """Return the lines of a payment, of a bill, or of both."""
        return [n for n in self.lines if payment in (None, n.payment) and bill in (None, n.bill)]

    def total(self, payment: str | None = None, bill: str | None = None) -> Decimal:
        """Return the sum of those lines."""
        return sum((each.kopecks for each in self.of(payment, bill)), Decimal())


def states(register: Register) -> Iterator[Matched]:
    """Yield what is matched after each write that changes it. An annulment ends a payment's."""
    lines: dict[str, Line] = {}
    for write in register.writes:
        data = write.data
        if write.kind is Kind.PAYMENT and is_ended(data):
            lines = {guid: each for guid, each in lines.items() if each.payment != write.guid}
        elif write.kind is not Kind.ACKNOWLEDGMENT:
            continue
        elif is_ended(data):
            lines.pop(write.guid, None)
        else:
            service = repr({name: data[name] for name in data if name != _SUM})
            lines[write.guid] = Line(
                data[_PAYMENT], data[_BILL], service, Decimal(data[_SUM]), write
            )
        yield Matched(write, tuple(lines.values()))


def ids_in(write: Write) -> set[str | None]:
    """Return the payment and the bill that a write to a line of a match is about."""
    return {write.data.get(_PAYMENT), write.data.get(_BILL)}


def pair_of(outcome: Outcome) -> tuple[str, str]:
    """Return the ids of the payment and the bill of an accepted match."""
    payment, _, bill = str(outcome.gis_id).partition("/")
    return payment, bill


def worth(write: Write) -> Decimal:
    """Return the sum of a payment, or the total of a bill, as that write left it."""
    is_bill = write.kind is Kind.BILL
    return 100 * (sum_of_lines(write.element) if is_bill else Decimal(write.data["Amount"]))
