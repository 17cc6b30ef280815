"""Reads from a record's content its month, its parent, and the months in which it is in force.

Content is read by the schema's field names, so a rebuild needs no recipe.
"""

import re
from collections.abc import Iterator, Mapping
from enum import StrEnum
from typing import NamedTuple

from gisrelay.domain.content import Content
from gisrelay.domain.days import MONTH
from gisrelay.domain.search_terms import TermKind, terms_in, texts_at
from gisrelay.domain.values import repeated


class RecordKind(StrEnum):
    """What a record is to its house. A parent's kind comes before its children's."""

    ACCOUNTS = "accounts"
    METERS = "meters"
    READINGS = "readings"
    BILLS = "bills"
    PAYMENTS = "payments"
    OTHER = "other"


OPERATIONS: Mapping[RecordKind, str] = {
    RecordKind.ACCOUNTS: "importAccountData",
    RecordKind.METERS: "importMeteringDeviceData",
    RecordKind.READINGS: "importMeteringDeviceValues",
    RecordKind.BILLS: "importPaymentDocumentData",
    RecordKind.PAYMENTS: "importSupplierNotificationsOfOrderExecution",
}

_KINDS = {operation: kind for kind, operation in OPERATIONS.items()}

# The fields that may name a record's parent, with that parent's kind.
_PARENTS = {
    "AccountGuid": RecordKind.ACCOUNTS,
    "ServiceID": RecordKind.ACCOUNTS,
    "PaymentDocumentID": RecordKind.BILLS,
    "bill": RecordKind.BILLS,
    "MeteringDeviceRootGUID": RecordKind.METERS,
    "MeteringDeviceVersionGUID": RecordKind.METERS,
}
_DEVICES = ("OneRateDeviceValue", "ElectricDeviceValue", "VolumeDeviceValue")
_BEGINNINGS = (
    ("CreationDate",),
    ("DeviceDataToCreate", "BasicChatacteristicts", "CommissioningDate"),
)
_BILL_ID = re.compile(r"(\S{10}-\d{2})-\S{4}")


class ParentName(NamedTuple):
    """One way to name an account, a meter or a bill: by its `key`, its `number` or an `id`."""

    kind: RecordKind
    way: str
    text: str


def kind_of(operation: str) -> RecordKind:
    """Return the kind of an operation's records."""
    return _KINDS.get(operation, RecordKind.OTHER)


def period_of(kind: RecordKind, content: Content) -> str:
    """Return the month that a reading, a bill or a payment is for, or else an empty string.

    A payment is for the month in which it was paid. A meter's verification is for none.
    """
    months: list[str] = []
    if kind is RecordKind.BILLS:
        months = [_month(content.context)]
    elif kind is RecordKind.PAYMENTS:
        months = [day[:7] for day in texts_at(content.data, ("OrderDate",))]
    elif kind is RecordKind.READINGS:
        months = [
            _month(value.get("Period") or {}) or str(value.get("DateValue"))[:7]
            for device in _DEVICES
            for value in repeated((content.data.get(device) or {}).get("CurrentValue"))
        ]
    return max(filter(MONTH.fullmatch, months), default="")


def parent_of(content: Content) -> ParentName | None:
    """Return the name by which the content refers to its account, meter or bill."""
    for field, kind in _PARENTS.items():
        if not isinstance(value := content.data.get(field), str):
            continue
        link = next((each for each in content.links if each.stand_in == value), None)
        if link is None:
            return name_by_id(kind, value)
        if link.parent:
            return ParentName(kind_of(link.parent.operation), "key", link.parent.key)
        if link.numbered:
            return name_by_number(kind, link.numbered.house, link.numbered.number)
        if given := link.unique or link.meter:
            return name_by_id(kind, given.number)
    return None


def name_by_id(kind: RecordKind, gis_id: str) -> ParentName:
    """Return the name that one of GIS's ids gives.

    A bill's id stands for its account's ServiceID, which it begins with and no correction changes.
    """
    gis_id = gis_id.strip().lower()
    if kind is RecordKind.BILLS and (found := _BILL_ID.fullmatch(gis_id)):
        return ParentName(RecordKind.ACCOUNTS, "id", found[1])
    return ParentName(kind, "id", gis_id)


def name_by_number(kind: RecordKind, house: str, number: str) -> ParentName:
    """Return the name that a number gives. A meter's serial may recur in another house."""
    return ParentName(kind, "number", f"{house} {number}" if kind is RecordKind.METERS else number)


def numbers_in(content: Content) -> list[str]:
    """Return an account's number or a meter's serial number, if the content has it."""
    wanted = (TermKind.ACCOUNT, TermKind.SERIAL)
    return [text for kind, text in terms_in(content, content) if kind in wanted]


def first_months(content: Content) -> Iterator[str]:
    """Yield the month in which the account was created or the meter commissioned, if given."""
    return (day[:7] for path in _BEGINNINGS for day in texts_at(content.data, path))


def closing_month(content: Content) -> str | None:
    """Return the month in which the content says that the account was closed."""
    return next((day[:7] for day in texts_at(content.data, ("Closed", "CloseDate"))), None)


def _month(fields: Mapping[str, object]) -> str:
    is_given = "Year" in fields and "Month" in fields
    return f"{fields['Year']}-{fields['Month']!s:0>2}" if is_given else ""
