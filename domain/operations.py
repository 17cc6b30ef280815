"""The facts about GIS's operations that its schemas leave out: versions, pointers and paging."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto

TRANSPORT_GUID = "TransportGUID"
TRANSPORT_GUIDS = frozenset({TRANSPORT_GUID, "TransportGuid"})

ITEM = "gisrelay-item"
"""The key that marks an item in a request. The item's TransportGUIDs count up from its value."""

WHOLE_REQUEST = ""
"""The name of the item's element, for an operation whose whole request is one item."""

VERSIONS = {
    "exportMeteringDeviceHistory": "10.0.1.1",
    "exportNotificationsOfOrderExecution": "13.1.8.1",
    "exportNotificationsOfOrderExecutionPaginal": "13.1.8.1",
}
"""The versions to send where a schema fixes and lists none. Working clients send these."""

VERSIONED_FIELDS = {"exportDebtSubrequests": {"includeResponses": "13.1.10.1"}}
"""Fields of a query that only an annotation ties to one version. GIS may refuse them in others."""

POINTERS = {
    "PaymentInformationKey": ("PaymentInformation",),
    "PairKey": ("ContractSubject", "Pair"),
    "AddressObjectKey": ("ObjectAddress",),
}
"""Fields that hold the TransportGUID of another element: the first of these that the item has."""

UNANSWERED = frozenset({"PaymentInformation"})
"""Elements with a TransportGUID that are no items, and get no line in the result."""


class Turning(Enum):
    """The way in which an export asks for its next page."""

    NEVER = auto()
    BY_CURSOR = auto()
    BY_NUMBER = auto()
    BY_OFFSET = auto()


@dataclass(frozen=True, slots=True)
class Paging:
    """How an export is paged.

    `cursor` maps each field of the next request to the field of the result that fills it. `rows`
    names the rows, if they stand inside a wrapper element.
    """

    turning: Turning = Turning.NEVER
    cursor: Mapping[str, str] = field(default_factory=dict)
    rows: str | None = None


def _by_cursor(rows: str | None, **cursor: str) -> Paging:
    return Paging(Turning.BY_CURSOR, cursor, rows)


PAGING = {
    "exportDebt": _by_cursor("Debt", NextPageExportRequestGUID="ExportDebtGUID"),
    "exportDebtRequests": _by_cursor("requestData", exportRequestGUID="nextRequestGUID"),
    "exportDebtSubrequests": _by_cursor(
        "subrequestData", exportSubrequestGUID="nextSubrequestGUID"
    ),
    "exportMeteringDeviceHistory": _by_cursor(
        None, ExportMeteringDeviceRootGUID="ExportMeteringDeviceRootGUID"
    ),
    "exportNotificationsOfOrderExecutionPaginal": _by_cursor(
        "NotificationOfOrderExecutionWithStatus",
        ExportNotificationsOfOrderExecutionGUID="ExportNotificationsOfOrderExecutionGUID",
    ),
    "exportSupplyResourceContractData": _by_cursor(
        "Contract", ExportContractRootGUID="ExportContractRootGUID"
    ),
    "exportSupplyResourceContractObjectAddressData": _by_cursor(
        "ObjectAddress", ExportObjectGUID="ExportObjectGUID"
    ),
    "exportBriefSupplyResourceContract": _by_cursor(
        "Contract",
        NextPageContractRootGUID="NextPageContractRootGUID",
        NextPageObjectGUID="NextPageObjectGUID",
    ),
    "exportOutageReport": _by_cursor(
        "OutageReport", NextPageExportRequestGUID="ExportOutageReportGUID"
    ),
    "exportManagingOrganization": _by_cursor(
        "ManagingOrganization", exportRequestGUID="ExportOrgGUID"
    ),
    "exportDecision": _by_cursor("Decision", exportRequestGUID="ExportDecisionGUID"),
    "exportNsiPagingItem": Paging(Turning.BY_NUMBER, rows="NsiElement"),
    "exportDataProviderPagingNsiItem": Paging(Turning.BY_NUMBER, rows="NsiElement"),
    "exportDelegatedAccess": Paging(Turning.BY_NUMBER),
    "exportObjectsDelegatedAccess": Paging(Turning.BY_NUMBER),
    "exportTerritoryDelegatedAccess": Paging(Turning.BY_NUMBER),
    "exportPlanWork": Paging(Turning.BY_OFFSET),
    "exportRegionalProgramWork": Paging(Turning.BY_OFFSET),
    "exportCitizenSubsidy": Paging(Turning.BY_OFFSET),
    "exportCitizenCompensation": Paging(Turning.BY_OFFSET),
    "exportNotificationsOfOrderExecution": Paging(rows="NotificationOfOrderExecutionWithStatus"),
    "exportNsiItem": Paging(rows="NsiElement"),
    "exportDataProviderNsiItem": Paging(rows="NsiElement"),
}


def paging(operation: str) -> Paging:
    """Return an export's paging. Its name may be qualified by a service."""
    return PAGING.get(operation.rpartition(".")[2], Paging())


def unpaged(operation: str) -> str:
    """Return the export that lists the same rows in one piece, if there is such a twin."""
    return operation.removesuffix("Paginal")


@dataclass(frozen=True, slots=True)
class Layout:
    """What delivery must know about an operation's schema.

    `items` has the elements that can be a record, each with how many one request may carry.
    `shared` has the request's other fields, and `outdated` those of another version than ours.
    """

    name: str
    service: str
    is_import: bool
    needs_org: bool
    items: Mapping[str, int]
    shared: frozenset[str]
    outdated: frozenset[str] = frozenset()
