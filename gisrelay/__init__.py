"""Delivers records to GIS ZhKH once each, and says truthfully what became of them.

Start with `connect`, which returns a `Relay`. Every type that the API takes or returns can be
imported from here.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gisrelay.adapters.gost.signers import Signer
    from gisrelay.api.confirmed import Confirmed
    from gisrelay.api.diff import Diff
    from gisrelay.api.directory import BookElement, KnownHouse, KnownOrg, Listing, UnreadSource
    from gisrelay.api.exports import Export
    from gisrelay.api.feeds import Feeds
    from gisrelay.api.operator import Operator
    from gisrelay.api.ordered_diffs import OrderedDiff
    from gisrelay.api.organisation import Organisation
    from gisrelay.api.pull import Pulled
    from gisrelay.api.spreadsheets import RowResult, RowSubmissions
    from gisrelay.api.submitting import Item, Refusal, Submissions
    from gisrelay.api.surveying import SurveyProgress
    from gisrelay.application.comparing.diff import DiffLine, DiffState, Gap
    from gisrelay.application.operator.selections import Acted, Actions
    from gisrelay.application.ports.space import SpaceLine
    from gisrelay.application.queries.action_previews import SeenSelection
    from gisrelay.application.queries.deadlines import Deadline
    from gisrelay.application.queries.exports import ExportProgress
    from gisrelay.application.queries.feeds import FeedPage
    from gisrelay.application.queries.filters import Where
    from gisrelay.application.queries.health import Health
    from gisrelay.application.queries.history import HistoryEvent
    from gisrelay.application.queries.house_month import Coverage
    from gisrelay.application.queries.house_report import Lacking, Report, ReportLine
    from gisrelay.application.queries.incoming import Incoming
    from gisrelay.application.queries.orphans import Orphan
    from gisrelay.application.queries.reports import Count, Outcome, ParkedWork, PausedWork, Summary
    from gisrelay.application.queries.space import Space
    from gisrelay.audit.auditor import Auditor, verify_bundle
    from gisrelay.audit.flaws import Flaw, Verification
    from gisrelay.domain.catalogue.text import Text
    from gisrelay.domain.content import Source
    from gisrelay.domain.debt_answers import DebtAnswer, Debtor
    from gisrelay.domain.errors import (
        ActionError,
        ClosedError,
        DamagedStreamError,
        DownloadError,
        IncompleteExportError,
        InvalidRecordError,
        MissingComponentError,
        NotFoundError,
        Problem,
        RelayError,
        SchemaError,
        SettingsError,
        SheetError,
        SigningError,
        StaleCursorError,
        StorageError,
    )
    from gisrelay.domain.incoming import Feed
    from gisrelay.domain.matching.differences import Difference
    from gisrelay.domain.record.events import Basis, Status
    from gisrelay.domain.timeliness.contents import RecordKind
    from gisrelay.domain.timeliness.placing import Timeliness
    from gisrelay.domain.values import GisError
    from gisrelay.metrics import Metrics
    from gisrelay.relay import Relay
    from gisrelay.sheets.options import Note, SheetOptions
    from gisrelay.sheets.submitting import FileSubmissions, RefusedRow
    from gisrelay.wiring import connect

__all__ = [
    "Acted",
    "ActionError",
    "Actions",
    "Auditor",
    "Basis",
    "BookElement",
    "ClosedError",
    "Confirmed",
    "Count",
    "Coverage",
    "DamagedStreamError",
    "Deadline",
    "DebtAnswer",
    "Debtor",
    "Diff",
    "DiffLine",
    "DiffState",
    "Difference",
    "DownloadError",
    "Export",
    "ExportProgress",
    "Feed",
    "FeedPage",
    "Feeds",
    "FileSubmissions",
    "Flaw",
    "Gap",
    "GisError",
    "Health",
    "HistoryEvent",
    "Incoming",
    "IncompleteExportError",
    "InvalidRecordError",
    "Item",
    "KnownHouse",
    "KnownOrg",
    "Lacking",
    "Listing",
    "Metrics",
    "MissingComponentError",
    "NotFoundError",
    "Note",
    "Operator",
    "OrderedDiff",
    "Organisation",
    "Orphan",
    "Outcome",
    "ParkedWork",
    "PausedWork",
    "Problem",
    "Pulled",
    "RecordKind",
    "Refusal",
    "RefusedRow",
    "Relay",
    "RelayError",
    "Report",
    "ReportLine",
    "RowResult",
    "RowSubmissions",
    "SchemaError",
    "SeenSelection",
    "SettingsError",
    "SheetError",
    "SheetOptions",
    "Signer",
    "SigningError",
    "Source",
    "Space",
    "SpaceLine",
    "StaleCursorError",
    "Status",
    "StorageError",
    "Submissions",
    "Summary",
    "SurveyProgress",
    "Text",
    "Timeliness",
    "UnreadSource",
    "Verification",
    "Where",
    "connect",
    "verify_bundle",
]

# pytest imports this package in every run, to get at the plugin, so names load on first use.
_NAMES_IN = {
    "adapters.gost.signers": ("Signer",),
    "api.confirmed": ("Confirmed",),
    "api.diff": ("Diff",),
    "api.directory": ("BookElement", "KnownHouse", "KnownOrg", "Listing", "UnreadSource"),
    "api.exports": ("Export",),
    "api.feeds": ("Feeds",),
    "api.operator": ("Operator",),
    "api.ordered_diffs": ("OrderedDiff",),
    "api.organisation": ("Organisation",),
    "api.pull": ("Pulled",),
    "api.spreadsheets": ("RowResult", "RowSubmissions"),
    "api.submitting": ("Item", "Refusal", "Submissions"),
    "api.surveying": ("SurveyProgress",),
    "application.comparing.diff": ("DiffLine", "DiffState", "Gap"),
    "application.operator.selections": ("Acted", "Actions"),
    "application.ports.space": ("SpaceLine",),
    "application.queries.action_previews": ("SeenSelection",),
    "application.queries.deadlines": ("Deadline",),
    "application.queries.exports": ("ExportProgress",),
    "application.queries.feeds": ("FeedPage",),
    "application.queries.filters": ("Where",),
    "application.queries.health": ("Health",),
    "application.queries.history": ("HistoryEvent",),
    "application.queries.house_month": ("Coverage",),
    "application.queries.house_report": ("Lacking", "Report", "ReportLine"),
    "application.queries.incoming": ("Incoming",),
    "application.queries.orphans": ("Orphan",),
    "application.queries.reports": ("Count", "Outcome", "ParkedWork", "PausedWork", "Summary"),
    "application.queries.space": ("Space",),
    "audit.auditor": ("Auditor", "verify_bundle"),
    "audit.flaws": ("Flaw", "Verification"),
    "domain.catalogue.text": ("Text",),
    "domain.content": ("Source",),
    "domain.debt_answers": ("DebtAnswer", "Debtor"),
    "domain.errors": (
        "ActionError",
        "ClosedError",
        "DamagedStreamError",
        "DownloadError",
        "IncompleteExportError",
        "InvalidRecordError",
        "MissingComponentError",
        "NotFoundError",
        "Problem",
        "RelayError",
        "SchemaError",
        "SettingsError",
        "SheetError",
        "SigningError",
        "StaleCursorError",
        "StorageError",
    ),
    "domain.incoming": ("Feed",),
    "domain.matching.differences": ("Difference",),
    "domain.record.events": ("Basis", "Status"),
    "domain.timeliness.contents": ("RecordKind",),
    "domain.timeliness.placing": ("Timeliness",),
    "domain.values": ("GisError",),
    "metrics": ("Metrics",),
    "relay": ("Relay",),
    "sheets.options": ("Note", "SheetOptions"),
    "sheets.submitting": ("FileSubmissions", "RefusedRow"),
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
