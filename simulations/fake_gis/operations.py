"""Says which part of the fake answers which operation."""

from collections.abc import Callable
from functools import partial
from typing import Protocol

from gisrelay.adapters.soap.catalog import Catalog
from gisrelay.adapters.soap.operation import Operation
from gisrelay.adapters.soap.xml import Element
from gisrelay.simulations.fake_gis.context import ExportView, ImportContext, Stored
from gisrelay.simulations.fake_gis.faults import EXPORT, IMPORT
from gisrelay.simulations.fake_gis.kinds import (
    accounts,
    acknowledgments,
    annulments,
    bill_export,
    bills,
    book_export,
    contract_export,
    debts,
    house_export,
    houses,
    meter_export,
    meters,
    others,
    payments,
    reading_export,
    readings,
    registry_export,
    services,
    supply_addresses,
    supply_contracts,
    supply_export,
)
from gisrelay.simulations.fake_gis.register import Register
from gisrelay.simulations.fake_gis.teaching import FakeOperation, TaughtHandler


class Importer(Protocol):
    """Stores the items of one import. Each module in `kinds` that has a `store` is one."""

    def number(self, register: Register, item: Element, /) -> str:
        """Return the organisation's own number for the thing that the item is about."""

    def store(self, context: ImportContext, /) -> Stored:
        """Apply an item, or raise RefusedError having changed nothing."""


_IMPORTS: dict[str, Importer] = {
    IMPORT: accounts,
    "importHouseUOData": houses,
    "importSupplyResourceContractData": supply_contracts,
    "importSupplyResourceContractObjectAddressData": supply_addresses,
    "importAdditionalServices": services,
    "importMunicipalServices": services,
    "importGeneralNeedsMunicipalResource": services,
    "importMeteringDeviceData": meters,
    "importMeteringDeviceValues": readings,
    "importPaymentDocumentData": bills,
    "importAcknowledgment": acknowledgments,
    "importSupplierNotificationsOfOrderExecution": payments,
    "importNotificationsOfOrderExecutionCancellation": annulments,
    "importResponses": debts,
}
_EXPORTS: dict[str, Callable[[ExportView], list[Element]]] = {
    EXPORT: accounts.export,
    "exportHouseData": house_export.export,
    "exportBriefApartmentHouse": house_export.export_brief,
    "exportMeteringDeviceData": meter_export.export,
    "exportMeteringDeviceHistory": reading_export.export,
    "exportPaymentDocumentData": bill_export.export,
    "exportNotificationsOfOrderExecution": payments.export,
    "exportNotificationsOfOrderExecutionPaginal": payments.export_page,
    "exportDebtSubrequests": debts.export,
    "exportNsiItem": book_export.export,
    "exportNsiPagingItem": book_export.export,
    "exportDataProviderNsiItem": book_export.export,
    "exportDataProviderPagingNsiItem": book_export.export,
    "exportDelegatedAccess": registry_export.delegations,
    "exportOrgRegistry": registry_export.entries,
    "exportBriefBasicHouse": registry_export.addresses,
    "exportLicense": registry_export.licences,
    "exportCAChData": contract_export.management,
    "exportBriefSupplyResourceContract": contract_export.supply,
    "exportSupplyResourceContractData": supply_export.contracts,
    "exportSupplyResourceContractObjectAddressData": supply_export.addresses,
}
STATEFUL = frozenset({*_IMPORTS, *_EXPORTS})


class Handlers:
    """The importers and exporters of one fake: the built-in ones, and those that it was taught."""

    def __init__(self) -> None:
        self._imports = dict(_IMPORTS)
        self._exports = dict(_EXPORTS)

    def teach(self, taught: FakeOperation, catalog: Catalog) -> None:
        """Let a host's description answer its import and export, in place of any built-in one."""
        export = catalog.operation(taught.export)
        handler = TaughtHandler(taught, export)
        self._imports[catalog.operation(taught.operation).name] = handler
        self._exports[export.name] = handler.export

    def importer(self, operation: str) -> Importer:
        """Return what applies the items of an import."""
        return self._imports.get(operation, others)

    def exporter(self, operation: Operation) -> Callable[[ExportView], list[Element]]:
        """Return what finds the rows of an export."""
        return self._exports.get(operation.name) or partial(others.export, operation)
