"""Rewrites PostgreSQL's tables, so that their files hold nothing that was deleted."""

import time
from collections.abc import Iterable

from gisrelay.adapters.store.sql import Connection, scalar
from gisrelay.domain.errors import StorageError

PERSONAL = {
    "vault": ["content"],
    "records": ["key", "input_digest"],
    "claims": ["claim"],
    "work": ["awaited"],
    "comparison_parts": ["part"],
    "comparison_lines": ["line"],
    "outbox": ["key", "submission", "refusal"],
    "input_files": ["facts"],
    "input_parts": ["content"],
    "input_records": ["cells"],
}
WAIT_SECONDS = 10.0

# A writer in any database counts, since it holds back the vacuum's own snapshot.
_OLDER = """
    SELECT 1 FROM (
        SELECT backend_xid AS seen FROM pg_stat_activity
        UNION ALL SELECT transaction FROM pg_prepared_xacts
        UNION ALL SELECT xmin FROM pg_replication_slots
        UNION ALL SELECT backend_xmin FROM pg_stat_activity
            WHERE coalesce(datname, current_database()) = current_database()
              AND pid NOT IN (SELECT pid FROM pg_stat_progress_vacuum)
    ) AS horizons WHERE age(seen) >= age(?::text::xid8::xid)
"""


def rewrite(connection: Connection, database: object, tables: Iterable[str]) -> None:
    """Rewrite those tables. Call it outside any transaction.

    VACUUM reports success even where it could not do the job, so this checks before and after.
    """
    now = scalar(connection.execute("SELECT pg_current_xact_id()::text"))
    deadline = time.monotonic() + WAIT_SECONDS
    while connection.execute(_OLDER, [now]):  # VACUUM keeps what an older transaction may see
        if time.monotonic() > deadline:
            raise StorageError(
                f"an older transaction or a replica is using {database}, so deleted content "
                "stays in its files for now; repeat this when that has finished"
            )
        time.sleep(0.02)
    for table in tables:
        file = f"SELECT pg_relation_filenode('{table}')"
        earlier = connection.execute(file)
        # Workers queue behind our wait for a host's transaction, so that is kept short.
        connection.execute(f"SET lock_timeout = '{1 if table == 'outbox' else 10}s'")
        try:
            connection.execute(f"VACUUM FULL {table}")
        finally:
            connection.execute("SET lock_timeout = '10s'")
        if connection.execute(file) == earlier:
            raise StorageError(
                f"only the owner of the tables in {database} can rewrite them, so deleted content "
                "stays in their files for now; repeat this as that role"
            )
