"""All the tables over one connection: the `Transaction` port."""

from collections.abc import Iterator
from contextlib import contextmanager

from gisrelay.actors.ports import Ids
from gisrelay.adapters.store.log import ChainedLog, Recorder
from gisrelay.adapters.store.pauses import SqlPauses
from gisrelay.adapters.store.records import SqlRecords
from gisrelay.adapters.store.sql import Sql
from gisrelay.adapters.store.vault import SqlVault
from gisrelay.adapters.store.work import SqlWork
from gisrelay.domain.errors import StorageError

DERIVED_TABLES = ("records", "claims", "settlements", "work", "pauses", "organisations")


class Tables:
    """`recorder` must work on the same connection as `sql`, within its transaction."""

    def __init__(self, sql: Sql, recorder: Recorder, ids: Ids) -> None:
        self.sql = sql
        self.log = ChainedLog(recorder)
        self.vault = SqlVault(sql, ids)
        self.work = SqlWork(sql)
        self.pauses = SqlPauses(sql)
        self.records = SqlRecords(sql)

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
