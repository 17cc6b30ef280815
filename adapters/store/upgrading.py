"""Brings a database of an older format up to date, within the writers' lock and one transaction.

No stored event or vault content is rewritten, so every hash and anchor stands.
"""

from gisrelay.adapters.store import schema
from gisrelay.adapters.store.transaction import SqlTransaction
from gisrelay.application.ports.store import Recorded
from gisrelay.application.recovery.rebuilding import rebuild_tables
from gisrelay.domain.journal import STREAM, Bound
from gisrelay.domain.timing import Timing
from gisrelay.domain.values import Instant

# Shown as: "this database has been bound to the stand ... since this worker started".
_NOTICE = "of a newer gisrelay (it upgraded the stored format, so upgrade this worker too)"


def upgrade(tables: SqlTransaction, timing: Timing, now: Instant) -> None:
    """Run the migrations that are due, and make the derived tables again by today's rules."""
    found = tables.stamp().version
    for number in range(found + 1, schema.FORMAT + 1):
        tables.define(schema.migration(number))
    tables.sql.execute("UPDATE format SET version = ?", [schema.FORMAT])
    rebuild_tables(tables, timing)
    if found == 1 and any(each.running for each in tables.workers.all()):
        _stop_workers_of_format_1(tables, now)


def _stop_workers_of_format_1(tables: SqlTransaction, now: Instant) -> None:
    """Make running workers of format 1 exit, by an event that looks like a change of stand.

    They would retry a refused write for ever, but they exit with a message when the stand changes.
    """
    notice = Bound(_NOTICE, upgraded_to=schema.FORMAT)
    tables.log.append([Recorded(STREAM, tables.log.version(STREAM) + 1, now, notice)])
