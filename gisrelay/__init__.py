"""Delivers records to GIS ZhKH once each, and says truthfully what became of them."""

from gisrelay.actions import Actions, Operator
from gisrelay.domain.errors import (
    ActionError,
    InvalidRecordError,
    NotFoundError,
    RelayError,
    SchemaError,
    SettingsError,
    StorageError,
)
from gisrelay.domain.record.events import Basis, Status
from gisrelay.domain.values import GisError
from gisrelay.history import HistoryEvent
from gisrelay.relay import Organisation, Relay
from gisrelay.reports import Outcome, Summary
from gisrelay.submitting import Item, Refusal, Submissions
from gisrelay.wiring import connect

__all__ = [
    "ActionError",
    "Actions",
    "Basis",
    "GisError",
    "HistoryEvent",
    "InvalidRecordError",
    "Item",
    "NotFoundError",
    "Operator",
    "Organisation",
    "Outcome",
    "Refusal",
    "Relay",
    "RelayError",
    "SchemaError",
    "SettingsError",
    "Status",
    "StorageError",
    "Submissions",
    "Summary",
    "connect",
]
