"""Which part of the fake answers which operation."""

from collections.abc import Callable
from functools import partial
from typing import Protocol

from gisrelay.adapters.soap.operation import Operation
from gisrelay.adapters.soap.xml import Element
from gisrelay.simulations.fake_gis.desk import Filing, Stored, View
from gisrelay.simulations.fake_gis.faults import EXPORT, IMPORT
from gisrelay.simulations.fake_gis.kinds import (
    accounts,
    bill_export,
    bills,
    book_export,
    debts,
    house_export,
    houses,
    meter_export,
    meters,
    others,
    payments,
    reading_export,
    readings,
)
from gisrelay.simulations.fake_gis.register import Register


class Importer(Protocol):
    """The module of one kind."""

    def number(self, register: Register, item: Element, /) -> str:
        """The organisation's own number for what the item is about."""

    def store(self, filing: Filing, /) -> Stored:
        """Apply an item, or raise RefusedError having changed nothing."""


_IMPORTS: dict[str, Importer] = {
    IMPORT: accounts,
    "importHouseUOData": houses,
    "importMeteringDeviceData": meters,
    "importMeteringDeviceValues": readings,
    "importPaymentDocumentData": bills,
    "importSupplierNotificationsOfOrderExecution": payments,
    "importResponses": debts,
}
_EXPORTS: dict[str, Callable[[View], list[Element]]] = {
    EXPORT: accounts.export,
    "exportHouseData": house_export.export,
    "exportMeteringDeviceData": meter_export.export,
    "exportMeteringDeviceHistory": reading_export.export,
    "exportPaymentDocumentData": bill_export.export,
    "exportNotificationsOfOrderExecution": payments.export,
    "exportDebtSubrequests": debts.export,
    "exportNsiItem": book_export.export,
    "exportNsiPagingItem": book_export.export,
    "exportDataProviderNsiItem": book_export.export,
    "exportDataProviderPagingNsiItem": book_export.export,
}
STATEFUL = frozenset({*_IMPORTS, *_EXPORTS})


def importer(operation: str) -> Importer:
    """What applies the items of an import."""
    return _IMPORTS.get(operation, others)


def exporter(operation: Operation) -> Callable[[View], list[Element]]:
    """What finds the rows of an export."""
    return _EXPORTS.get(operation.name) or partial(others.export, operation)
