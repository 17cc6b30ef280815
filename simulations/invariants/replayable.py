"""Replay equals live state, rebuilds every derived table, and calls nothing."""

from collections import defaultdict
from contextlib import suppress

from gisrelay.actors.ports.derived import Standing
from gisrelay.actors.turn import Turn
from gisrelay.actors.upkeep import replaying
from gisrelay.adapters.store.schema import DERIVED_TABLES
from gisrelay.adapters.store.tables import Tables
from gisrelay.domain.record.events import Batched, ReadOrdered, Retried
from gisrelay.simulations.invariants.invariant import Invariant
from gisrelay.simulations.trials.evidence import Evidence

# Leases, failures and the timing of probes are not in the log. Nor is the look at a message that
# `retry` asks for, so a message's due time is compared only when no operator has asked for one.
_COLUMNS = {
    "work": "subject, org, house, operation, needs, batch_limit, batch, due_at, urgency, deadline",
    "records": ", ".join(Standing._fields),
    "pauses": "paused, since",
}


class _RollbackError(Exception):
    """Undoes the rebuilding, which would otherwise mend what it should find."""


class Replayable(Invariant):
    """Rebuilds the tables in a transaction that is rolled back."""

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
            replaying.rebuild(Turn(self.box.relay.ports, tx))
            differing = live ^ _rows(tx)
            asked = _asked_messages(tx) if differing else set()
            for row in sorted(differing, key=repr):
                if row[0] != "work" or row[1] not in asked | set_back:
                    self.violated(
                        f"only the {'live' if row in live else 'rebuilt'} tables have {row}"
                    )
            raise _RollbackError
        if self.box.gis.calls != calls:
            self.violated("replaying made a call")


def _rows(tx: Tables) -> set[tuple[object, ...]]:
    return {
        (table, *row)
        for table in DERIVED_TABLES
        if table != "holdups"  # which counts sleep and parking
        for row in tx.sql.execute(f"SELECT {_COLUMNS.get(table, '*')} FROM {table}")
    }


def _asked_messages(tx: Tables) -> set[str]:
    messages: dict[str, list[str]] = defaultdict(list)
    asked = set()
    for _, recorded in tx.log.scan():
        if isinstance(recorded.event, Batched | ReadOrdered):
            messages[recorded.originator_id].append(recorded.event.message)
        elif isinstance(recorded.event, Retried):
            asked.update(messages[recorded.originator_id])
    return asked
