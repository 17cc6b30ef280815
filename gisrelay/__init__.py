"""Delivers records to GIS ZhKH once each, and says truthfully what became of them.

Start with `connect`, which returns a `Relay`. Every type that the API takes or returns can be
imported from here.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gisrelay.adapters.gost.signers import Signer
    from gisrelay.api.exports import Export
    from gisrelay.api.operator import Operator
    from gisrelay.api.organisation import Organisation
    from gisrelay.api.submitting import Item, Refusal, Submissions
    from gisrelay.application.operator.selections import Acted, Actions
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
    from gisrelay.relay import Relay
    from gisrelay.wiring import connect

__all__ = [
    "Acted",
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
_NAMES_IN = {
    "adapters.gost.signers": ("Signer",),
    "api.exports": ("Export",),
    "api.operator": ("Operator",),
    "api.organisation": ("Organisation",),
    "api.submitting": ("Item", "Refusal", "Submissions"),
    "application.operator.selections": ("Acted", "Actions"),
    "application.queries.health": ("Health",),
    "application.queries.history": ("HistoryEvent",),
    "application.queries.incoming": ("Incoming",),
    "application.queries.reports": ("Outcome", "Summary"),
    "audit.auditor": ("verify_bundle",),
    "audit.flaws": ("Verification",),
    "domain.errors": (
        "ActionError",
        "DownloadError",
        "IncompleteExportError",
        "InvalidRecordError",
        "MissingComponentError",
        "NotFoundError",
        "RelayError",
        "SchemaError",
        "SettingsError",
        "SheetError",
        "SigningError",
        "StorageError",
    ),
    "domain.record.events": ("Basis", "Status"),
    "domain.values": ("GisError",),
    "relay": ("Relay",),
    "wiring": ("connect",),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _NAMES_IN.items():
            if name in names:
                return getattr(import_module(f"gisrelay.{module}"), name)
        raise AttributeError(f"module 'gisrelay' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
