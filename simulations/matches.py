"""Made-up matches of payments to bills, which go with the records of a `Month`."""

from gisrelay.domain.values import Data
from gisrelay.simulations.month import Entry, Month

MATCHES = "importAcknowledgment"


def match(month: Month, number: str, serial: int = 1, **fields: object) -> Entry:
    """Return the match of that flat's payment to its bill.

    Keyword `fields` go into the data: an `amount`, a `split`, or another `payment` or `bill`.
    """
    data: Data = {
        "payment": {"ref": month.payment(number, serial=serial).record["key"]},
        "bill": {"ref": month.bill(number).record["key"]},
    }
    return _entry(month, number, serial, data | fields)


def unmatching(month: Month, number: str, serial: int = 1) -> Entry:
    """Return the record that cancels that match."""
    return _entry(month, number, serial, {"Cancel": True})


def _entry(month: Month, number: str, serial: int, data: Data) -> Entry:
    key = f"match {number} {month.year}-{month.month:02} #{serial}"
    context = {"FIASHouseGuid": month.house}
    return Entry(MATCHES, {"org": month.org, "key": key, "context": context, "data": data})
