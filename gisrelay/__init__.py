"""Delivers records to GIS ZhKH once each, and says truthfully what became of them."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gisrelay.actions import Actions, Operator
    from gisrelay.adapters.gost.signers import Signer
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
    from gisrelay.exports import Export
    from gisrelay.health import Health
    from gisrelay.history import HistoryEvent
    from gisrelay.incoming import Incoming
    from gisrelay.relay import Organisation, Relay
    from gisrelay.reports import Outcome, Summary
    from gisrelay.submitting import Item, Refusal, Submissions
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
_MODULES = (
    "domain.errors",
    "domain.record.events",
    "domain.values",
    "adapters.gost.signers",
    "actions",
    "exports",
    "incoming",
    "health",
    "history",
    "reports",
    "submitting",
    "relay",
    "wiring",
    "audit.auditor",
)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'gisrelay' has no attribute {name!r}")
        modules = (import_module(f"gisrelay.{module}") for module in _MODULES)
        return next(getattr(module, name) for module in modules if hasattr(module, name))

    def __dir__() -> list[str]:
        return __all__
