"""All the tables over one connection: the `Transaction` port."""

from collections.abc import Iterator
from contextlib import contextmanager

from eventsourcing.persistence import AggregateRecorder

from gisrelay.actors.ports import Ids
from gisrelay.actors.ports.archive import Archive
from gisrelay.adapters.store.exports import SqlExports
from gisrelay.adapters.store.incoming import SqlIncoming
from gisrelay.adapters.store.log import ChainedLog
from gisrelay.adapters.store.messages import SqlMessages
from gisrelay.adapters.store.pauses import SqlPauses
from gisrelay.adapters.store.records import SqlRecords
from gisrelay.adapters.store.sql import Sql, scalar
from gisrelay.adapters.store.vault import SqlVault
from gisrelay.adapters.store.work import SqlWork
from gisrelay.domain.errors import StorageError

DERIVED_TABLES = (
    "records",
    "claims",
    "settlements",
    "aliases",
    "endings",
    "exports",
    "incoming",
    "work",
    "pauses",
    "organisations",
)


class Tables:
    """`recorder` and `archive` must work within the transaction of `sql`."""

    def __init__(self, sql: Sql, recorder: AggregateRecorder, archive: Archive, ids: Ids) -> None:
        self.sql = sql
        self.log = ChainedLog(recorder, archive)
        self.vault = SqlVault(sql, ids)
        self.work = SqlWork(sql)
        self.pauses = SqlPauses(sql)
        self.records = SqlRecords(sql)
        self.messages = SqlMessages(sql)
        self.exports = SqlExports(sql)
        self.incoming = SqlIncoming(sql)
        self.archive = archive

    def owe_scrub(self, *, owed: bool) -> None:
        self.sql.execute("UPDATE format SET scrub_owed = :owed", {"owed": int(owed)})

    def is_scrub_owed(self) -> bool:
        return bool(scalar(self.sql.execute("SELECT scrub_owed FROM format")))

    def clear_derived(self) -> None:
        for table in DERIVED_TABLES:
            self.sql.execute(f"DELETE FROM {table}")

    @contextmanager
    def savepoint(self) -> Iterator[None]:
        self.sql.execute("SAVEPOINT turn")
        try:
            yield
        except StorageError:
            raise  # the whole transaction is lost, and may be gone already
        except BaseException:
            self.sql.execute("ROLLBACK TO turn")
            self.sql.execute("RELEASE turn")
            raise
        self.sql.execute("RELEASE turn")
