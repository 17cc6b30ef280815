"""Made-up payments of any day, with their annulments, and the least that they need in GIS."""

from datetime import date
from typing import NamedTuple

from gisrelay.simulations.month import PAYMENTS, Entry, Month


def annulment(payment: Entry, **fields: object) -> Entry:
    """Return the record that annuls that payment."""
    return Entry(PAYMENTS, payment.record | {"data": {"Cancel": True, **fields}})


class Payer(NamedTuple):
    """An account on a whole house, which needs no flat. Its `number` is unique in the company."""

    month: Month
    number: str

    def account(self) -> Entry:
        """Return the record of the account."""
        place = [{"FIASHouseGuid": self.month.house}]
        return self.month.account(self.number, Accommodation=place)

    def bill(self) -> Entry:
        """Return the account's bill for the month."""
        return self.month.bill(self.number)

    def payment(
        self, on: date, amount: object = "100", *, by_bill: bool = True, in_house: bool = True
    ) -> Entry:
        """Return a payment that names the month's bill by reference, or else the account."""
        record = self.month.payment(self.number, amount).record
        data = record["data"] | {"OrderDate": on.isoformat()}
        if not by_bill:
            del data["PaymentDocumentID"]
            data["ServiceID"] = {"ref": f"account {self.number}"}
        key, context = f"payment {self.number} {on} {amount}", record["context"] if in_house else {}
        return Entry(PAYMENTS, record | {"key": key, "data": data, "context": context})


def payers(org: str, count: int, houses: int, year: int = 2026, month: int = 1) -> list[Payer]:
    """Return that many payers, spread evenly over the houses."""
    months = [
        Month(org, f"0b000000-0000-4000-8000-{n + 1:012}", year, month) for n in range(houses)
    ]
    return [Payer(months[n % houses], str(n + 1)) for n in range(count)]
