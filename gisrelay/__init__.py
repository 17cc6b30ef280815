"""Delivers records to GIS ZhKH once each, and says truthfully what became of them."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gisrelay.adapters.gost.signers import Signer
    from gisrelay.api.exports import Export
    from gisrelay.api.operator_actions import Actions, Operator
    from gisrelay.api.submitting import Item, Refusal, Submissions
    from gisrelay.application.queries.health import Health
    from gisrelay.application.queries.history import HistoryEvent
    from gisrelay.application.queries.incoming import Incoming
    from gisrelay.application.queries.reports import Outcome, Summary
    from gisrelay.audit.auditor import verify_bundle
    from gisrelay.audit.flaws import Verification
    from gisrelay.domain.errors import (
        ActionError,
        DownloadError,
        IncompleteExportError,
        InvalidRecordError,
        MissingComponentError,
        NotFoundError,
        RelayError,
        SchemaError,
        SettingsError,
        SheetError,
        SigningError,
        StorageError,
    )
    from gisrelay.domain.record.events import Basis, Status
    from gisrelay.domain.values import GisError
    from gisrelay.relay import Organisation, Relay
    from gisrelay.wiring import connect

__all__ = [
    "ActionError",
    "Actions",
    "Basis",
    "DownloadError",
    "Export",
    "GisError",
    "Health",
    "HistoryEvent",
    "Incoming",
    "IncompleteExportError",
    "InvalidRecordError",
    "Item",
    "MissingComponentError",
    "NotFoundError",
    "Operator",
    "Organisation",
    "Outcome",
    "Refusal",
    "Relay",
    "RelayError",
    "SchemaError",
    "SettingsError",
    "SheetError",
    "Signer",
    "SigningError",
    "Status",
    "StorageError",
    "Submissions",
    "Summary",
    "Verification",
    "connect",
    "verify_bundle",
]

# pytest imports this package in every run, to get at the plugin, so names load on first use.
_MODULE_OF = {
    "ActionError": "domain.errors",
    "Actions": "actions",
    "Basis": "domain.record.events",
    "DownloadError": "domain.errors",
    "Export": "exports",
    "GisError": "domain.values",
    "Health": "health",
    "HistoryEvent": "history",
    "Incoming": "incoming",
    "IncompleteExportError": "domain.errors",
    "InvalidRecordError": "domain.errors",
    "Item": "submitting",
    "MissingComponentError": "domain.errors",
    "NotFoundError": "domain.errors",
    "Operator": "actions",
    "Organisation": "relay",
    "Outcome": "reports",
    "Refusal": "submitting",
    "Relay": "relay",
    "RelayError": "domain.errors",
    "SchemaError": "domain.errors",
    "SettingsError": "domain.errors",
    "SheetError": "domain.errors",
    "Signer": "adapters.gost.signers",
    "SigningError": "domain.errors",
    "Status": "domain.record.events",
    "StorageError": "domain.errors",
    "Submissions": "submitting",
    "Summary": "reports",
    "Verification": "audit.flaws",
    "connect": "wiring",
    "verify_bundle": "audit.auditor",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'gisrelay' has no attribute {name!r}")
        return getattr(import_module(f"gisrelay.{_MODULE_OF[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
