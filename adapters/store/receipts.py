"""The receipts of confirmed actions."""

import msgspec

from gisrelay.adapters.store.session import Session, Table
from gisrelay.adapters.store.sql import scalar
from gisrelay.application.ports.receipts import Receipt
from gisrelay.domain.values import Instant

_RECEIPTS = Table("receipts", ("id", "stored_at", "receipt"), fixed=1)


class SqlReceipts:
    """The `Receipts` port on one connection."""

    def __init__(self, sql: Session) -> None:
        self._sql = sql

    def get(self, receipt: str) -> Receipt | None:
        stored = scalar(self._sql.execute("SELECT receipt FROM receipts WHERE id = ?", [receipt]))
        return msgspec.json.decode(stored, type=Receipt) if stored else None

    def put(self, receipt: Receipt, at: Instant) -> None:
        self._sql.put(_RECEIPTS, (receipt.id, at, msgspec.json.encode(receipt)))

    def remove_before(self, at: Instant) -> None:
        self._sql.execute("DELETE FROM receipts WHERE stored_at < ?", [at])
