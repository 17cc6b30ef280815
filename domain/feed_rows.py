"""Extracts the fields that people read from the stored rows of the incoming feeds."""

from decimal import Decimal, InvalidOperation
from typing import NamedTuple

from gisrelay.domain import payment_feed
from gisrelay.domain.recipes.spellings import caseless, day
from gisrelay.domain.values import Data

_ELECTRICITY = "3"  # in book 2. Its readings name no resource
_TARIFFS = ("MeteringValueT1", "MeteringValueT2", "MeteringValueT3")


class Reading(NamedTuple):
    """A resident's reading, with a value for each tariff. `resource` is a code of book 2."""

    house: str
    resource: str
    values: tuple[Decimal | None, ...]
    entered_by: str


class Payment(NamedTuple):
    """A payment, or its annulment, whose `amount` is then negative.

    `bill` and `account` are GIS's ids, and the numbers are as the bank wrote them.
    """

    house: str
    amount: Decimal
    is_annulment: bool
    bill: str | None
    account: str | None
    bill_number: str
    account_number: str
    period: str
    payer: str
    purpose: str
    order_id: str


class DebtRequest(NamedTuple):
    """An agency's question whether a court has confirmed a debt at an address in a period."""

    house: str
    number: str
    agency: str
    address: str
    first_day: str
    last_day: str


def reading(data: Data) -> Reading:
    """Extract a resident's reading from a stored row of that feed."""
    tariffs = [data.get(name) for name in _TARIFFS]
    tariffs[0] = data.get("MeteringValue", tariffs[0])
    return Reading(
        house=caseless(_text(data, "FIASHouseGuid")),
        resource=_text(data, "MunicipalResource", "Code")
        or (_ELECTRICITY if _TARIFFS[0] in data else ""),
        values=tuple(map(_number, tariffs)),
        entered_by=_text(data, "ReadingsSource"),
    )


def payment(data: Data) -> Payment:
    """Extract a payment or its annulment from a stored row of that feed."""
    paid, order = payment_feed.facts(data), data["OrderInfo"]
    year, month = _text(order, "Year"), _text(order, "Month")
    return Payment(
        house=caseless(_text(order, "AddressAndConsumer", "FIASHouseGuid")),
        amount=-paid.amount if paid.is_annulment else paid.amount,
        is_annulment=paid.is_annulment,
        bill=paid.bill,
        account=paid.account,
        bill_number=_text(order, "PaymentDocumentNumber") or paid.bill or "",
        account_number=_text(order, "AccountNumber")
        or _text(order, "UnifiedAccountNumber")
        or paid.account
        or "",
        period=f"{year}-{month:0>2}" if year and month else "",
        payer=_text(data, "SupplierInfo", "SupplierName"),
        purpose=_text(order, "PaymentPurpose"),
        order_id=_text(order, "OrderID"),
    )


def debt_request(data: Data) -> DebtRequest:
    """Extract a debt request from a stored row of that feed."""
    asked = data["requestInfo"]
    place = (_text(asked, "housingFundObject", name) for name in ("address", "addressDetails"))
    return DebtRequest(
        house=caseless(_text(asked, "housingFundObject", "fiasHouseGUID")),
        number=_text(asked, "requestNumber"),
        agency=_text(asked, "organization", "name"),
        address=", ".join(filter(None, place)),
        first_day=day(_text(asked, "period", "startDate")),
        last_day=day(_text(asked, "period", "endDate")),
    )


def _text(data: object, *path: str) -> str:
    for name in path:
        data = data.get(name) if isinstance(data, dict) else None
    return data.strip() if isinstance(data, str) else ""


def _number(value: object) -> Decimal | None:
    try:
        return Decimal(value) if isinstance(value, str) else None
    except InvalidOperation:
        return None
