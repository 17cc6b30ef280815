"""The `Transaction` port: the adapters of all the tables, over one connection."""

from collections.abc import Collection, Container, Iterable
from contextlib import AbstractContextManager
from typing import NamedTuple

from gisrelay.adapters.store.comparisons import SqlComparisons
from gisrelay.adapters.store.console_queries import SqlConsoleQueries
from gisrelay.adapters.store.due_jobs import SqlDueJobs
from gisrelay.adapters.store.exports import SqlExports
from gisrelay.adapters.store.handlers import SqlHandlers
from gisrelay.adapters.store.house_index import SqlHouseIndex
from gisrelay.adapters.store.incoming import SqlIncoming, incoming_columns
from gisrelay.adapters.store.input_files import SqlInputFiles
from gisrelay.adapters.store.labels import Labels
from gisrelay.adapters.store.log import ChainedLog
from gisrelay.adapters.store.messages import SqlMessages
from gisrelay.adapters.store.outbox import SqlOutbox
from gisrelay.adapters.store.packing import Packer
from gisrelay.adapters.store.pauses import SqlPauses
from gisrelay.adapters.store.raw_rows import SqlRawRows
from gisrelay.adapters.store.receipts import SqlReceipts
from gisrelay.adapters.store.records import SqlRecords
from gisrelay.adapters.store.schema import (
    CLOSED_TO_FORMAT_1,
    DERIVED_TABLES,
    FORMAT,
    missing_derived,
)
from gisrelay.adapters.store.session import Session
from gisrelay.adapters.store.space import space_lines
from gisrelay.adapters.store.sql import scalar
from gisrelay.adapters.store.stream_states import SqlStreamStates
from gisrelay.adapters.store.vault import SqlVault
from gisrelay.adapters.store.work import SqlWork
from gisrelay.adapters.store.workers import SqlWorkers
from gisrelay.application.ports import Ids
from gisrelay.application.ports.space import SpaceLine


class Stamp(NamedTuple):
    """The database's format, and the database that has taken its place, if any."""

    version: int
    moved_to: str | None


class SqlTransaction:
    """The `Transaction` port. It lasts as long as its connection, so that its caches do too."""

    def __init__(self, sql: Session, ids: Ids) -> None:
        self.sql = sql
        self.connection_key = object()
        self._stamp: dict[None, Stamp] = sql.cache()
        self.packer = packer = Packer()

        def is_upgraded() -> bool:
            return self.is_upgraded

        self.labels = labels = Labels(sql, is_upgraded)
        self.raw_rows = SqlRawRows(sql, labels, packer, is_upgraded)
        self.log = ChainedLog(sql, packer, self.raw_rows, self._note_new_stream)
        self.vault = SqlVault(sql, packer, ids)
        self.work = self.leases = self.parking = SqlWork(sql)
        self.due_jobs = SqlDueJobs(sql, self.work)
        self.pauses = SqlPauses(sql)
        self.records = self.claims = self.outcome_feed = SqlRecords(
            sql, labels, packer, is_upgraded
        )
        self.stream_states = SqlStreamStates(sql, is_upgraded)
        self.house_index = SqlHouseIndex(sql)
        self.messages = SqlMessages(sql)
        self.exports = SqlExports(sql)
        self.incoming = SqlIncoming(sql, self._incoming_columns)
        self.workers = SqlWorkers(sql)
        self.handlers = SqlHandlers(sql)
        self.outbox = SqlOutbox(sql)
        self.receipts = SqlReceipts(sql)
        self.input_files = SqlInputFiles(sql)
        self.comparisons = SqlComparisons(sql)
        self.console_queries = SqlConsoleQueries(sql, labels, is_upgraded)

    def prefetch(self, records: Collection[str], *, but_known: Container[str]) -> None:
        self.sql.make_room()
        self.log.prefetch(records, but_known=but_known)
        self.vault.prefetch(records)

    def prefetch_rows(self, records: Collection[str]) -> None:
        self.work.prefetch(records)
        self.records.prefetch(records)

    @property
    def is_upgraded(self) -> bool:
        return self.stamp().version == FORMAT

    def stamp(self) -> Stamp:
        """Return what the table `format` says, unchecked."""
        if not self._stamp:
            rows = self.sql.execute("SELECT version, moved_to FROM format")
            version, moved_to = rows[0] if rows else (0, None)
            self._stamp[None] = Stamp(version, None if moved_to == CLOSED_TO_FORMAT_1 else moved_to)
        return self._stamp[None]

    def define(self, statements: Iterable[str]) -> None:
        """Run statements of the schema or of a migration."""
        self.sql.flush(before_direct_write=True)
        for statement in statements:
            self.sql.connection.define(statement)

    def owe_scrub(self, *, owed: bool) -> None:
        self.sql.execute("UPDATE format SET scrub_owed = :owed", {"owed": int(owed)})

    def is_scrub_owed(self) -> bool:
        return bool(scalar(self.sql.execute("SELECT scrub_owed FROM format")))

    def space(self) -> Iterable[SpaceLine]:
        return space_lines(self.sql.connection)

    def clear_derived(self) -> None:
        present = {name for (name,) in self.sql.execute(self.sql.connection.dialect.relations)}
        self.define(missing_derived(present))
        for table in DERIVED_TABLES:
            self.sql.execute(f"DELETE FROM {table}")

    def savepoint(self) -> AbstractContextManager[None]:
        return self.sql.savepoint()

    def _incoming_columns(self) -> list[str]:
        return incoming_columns(is_upgraded=self.is_upgraded)

    def _note_new_stream(self, stream: str) -> None:
        self.vault.note_new_stream(stream)
        self.work.note_new_stream(stream)
        self.records.note_new_stream(stream)
        self.house_index.note_new_stream(stream)
