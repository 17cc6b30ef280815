"""Checks that replaying the log gives the live derived tables, and makes no call to GIS."""

from collections import defaultdict
from contextlib import suppress
from itertools import product
from typing import Any

from gisrelay.adapters.store.schema import DERIVED_TABLES
from gisrelay.adapters.store.transaction import SqlTransaction
from gisrelay.application.ports.read_models import RecordRow
from gisrelay.application.recovery import rebuilding
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.record.events import Batched, ReadOrdered, Retried
from gisrelay.simulations.invariants.invariant import Invariant
from gisrelay.simulations.trials.evidence import Evidence

# Leases, failures and the timing of probes are not in the log. Nor is the early poll that `retry`
# causes, so a message's due time is compared only if no operator has retried one of its records.
_COLUMNS = {
    "work": "subject, org, house, operation, needs, batch_limit, batch, urgency, deadline, due_at",
    "pauses": "paused, since",
}

_Row = tuple[Any, ...]


class _RollbackError(Exception):
    """Rolls the rebuild back, since committing it would repair the differences being sought."""


class Replayable(Invariant):
    """Rebuilds the derived tables in a transaction that is rolled back, and compares their rows."""

    name = "replayable"

    def before_healing(self) -> None:
        self._compare()

    def at_end(self, _: Evidence) -> None:
        self._compare()

    def _compare(self) -> None:
        calls = self.box.gis.calls
        with suppress(_RollbackError), self.box.store.write() as tx:
            live = _rows(tx)
            set_back = {row[0] for row in tx.sql.execute("SELECT subject FROM work WHERE failures")}
            rebuilding.rebuild(UnitOfWork(self.box.relay.ports, tx))
            rebuilt = _rows(tx)
            differing = live ^ rebuilt
            if self.box.machine.scheduler.was_set_back:
                differing -= _brought_forward(live - rebuilt, rebuilt - live)
            asked = _retried_messages(tx) if differing else set()
            for row in sorted(differing, key=repr):
                if row[0] != "work" or row[1] not in asked | set_back:
                    self.violated(
                        f"only the {'live' if row in live else 'rebuilt'} tables have {row}"
                    )
            raise _RollbackError
        if self.box.gis.calls != calls:
            self.violated("replaying made a call")


def _brought_forward(live: set[_Row], rebuilt: set[_Row]) -> set[_Row]:
    """Return the rows that differ only in that the live time is earlier.

    The relay brings such times forward when its clock is set back, and logs no event for that.
    """
    return {
        row
        for ours, theirs in product(live, rebuilt)
        if ours[0] in ("work", "pauses") and ours[:-1] == theirs[:-1] and ours[-1] < theirs[-1]
        for row in (ours, theirs)
    }


def _rows(tx: SqlTransaction) -> set[_Row]:
    columns = _COLUMNS | {
        "records": tx.labels.selected(RecordRow._fields),
        "claims": tx.labels.selected(("record", "claim", "org", "operation")),
    }
    return {
        (table, *row)
        for table in DERIVED_TABLES
        # Sleeping and parked jobs are not in the log, and a label counts only by its meaning.
        if table not in ("holdups", "labels")
        for row in tx.sql.execute(f"SELECT {columns.get(table, '*')} FROM {table}")
    }


def _retried_messages(tx: SqlTransaction) -> set[str]:
    """Return the messages of retried records, whose due times the log does not determine."""
    messages: dict[str, list[str]] = defaultdict(list)
    asked = set()
    for _, recorded in tx.log.scan():
        if isinstance(recorded.event, Batched | ReadOrdered):
            messages[recorded.originator_id].append(recorded.event.message)
        elif isinstance(recorded.event, Retried):
            asked.update(messages[recorded.originator_id])
    return asked
