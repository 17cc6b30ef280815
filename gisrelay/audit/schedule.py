"""Checks the tables `work` and `pauses`, which say when each job may run.

The log does not fix their times, which also depend on the settings of the day, on failures, on
operators and on steps of the clock. So the only check of a time is that it is not too far off.
"""

from collections.abc import Sequence
from dataclasses import astuple
from functools import partial
from math import inf, isnan
from typing import Any, TypeAlias

import msgspec

from gisrelay.application.ports.raw_rows import PauseRow, WorkRow
from gisrelay.application.ports.store import Kind
from gisrelay.application.ports.work import Awaited, JobSuspension, Pause
from gisrelay.application.projections import asked_job, project_event, project_job
from gisrelay.audit.streams import Replayed, StreamVault
from gisrelay.domain.message.state import Message
from gisrelay.domain.organisation import Organisation, Paused
from gisrelay.domain.record.events import Deferred
from gisrelay.domain.record.state import Record
from gisrelay.domain.timing import DAY_SECONDS, WATCH_SECONDS, Timing
from gisrelay.domain.values import Instant, Stage

_Row: TypeAlias = tuple[Any, ...]

_NO_WAITS = Timing(poll=(0,), retry=(0,), grace=0, recheck=(0,))
_USUAL = Timing()
_NO_RECHECKS = Timing(recheck=(inf,))


class Schedule:
    """Checks each stream's job as the streams go by, and then the pauses and the due times."""

    def __init__(self, timing: Timing) -> None:
        # The settings may have been longer when a row was written, so there is room for that.
        self._short_wait = max(DAY_SECONDS, *timing.retry)
        self._long_wait = max(
            WATCH_SECONDS, *timing.poll, *timing.retry, *timing.recheck, timing.grace, timing.lease
        )
        self._pauses: dict[_Row, Pause] = {}
        self._newest_event_at = -inf
        # For each table: the earliest moment at which its furthest time could rightly have been
        # set, and the stream that has that time.
        self._furthest: dict[str, tuple[Instant, str]] = {}

    def note(self, replayed: Replayed) -> None:
        """Take note of a stream's times, and of the pauses that it has in force."""
        self._newest_event_at = max(self._newest_event_at, *(each.at for each in replayed.events))
        if isinstance(replayed.state, Organisation):
            for row in (project_event(each, _USUAL) for each in replayed.events):
                if isinstance(row, Pause):
                    scope, cause = row.paused.scope, row.paused.cause
                    if (scope, cause) in replayed.state.pauses:
                        self._pauses[*astuple(scope), cause] = row

    def is_job_sound(self, replayed: Replayed, rows: Sequence[_Row], vault: StreamVault) -> bool:
        """Return whether a stream has the job that its events call for, or rightly has none."""
        job_with = partial(project_job, replayed.state, vault)
        earliest = job_with(_NO_WAITS)
        if not rows:
            # Whether a recheck still falls within the watch depends on the settings.
            return earliest is None or job_with(_NO_RECHECKS) is None
        try:
            (row,) = msgspec.convert(rows, list[WorkRow])
            is_suspension_sound = _is_suspension_sound(row, replayed, vault)
        except (msgspec.MsgspecError, ValueError):
            return False

        state = replayed.state
        asked = asked_job(state, 0) if isinstance(state, Message) else None
        if row.job(state.id)._replace(due_at=0) not in (
            each._replace(due_at=0) for each in (earliest, asked) if each
        ):
            return False
        waits = row.failures or earliest != job_with(_USUAL)
        wait = self._long_wait if waits else self._short_wait
        if not (earliest and row.due_at <= earliest.due_at + wait):
            self._note_time("work", state.id, row.due_at - wait)
        if row.leased_until is not None:
            self._note_time("work", state.id, row.leased_until - self._long_wait)
        return is_suspension_sound

    def are_pauses_sound(self, rows: Sequence[_Row]) -> bool:
        """Return whether the table has just the pauses that the log has in force."""
        try:
            pauses = msgspec.convert(rows, list[PauseRow])
            stored = {row[:4]: msgspec.json.decode(row.paused, type=Paused) for row in pauses}
        except msgspec.MsgspecError:
            return False
        if stored != {key: pause.paused for key, pause in self._pauses.items()}:
            return False
        for row in pauses:
            expected = self._pauses[row[:4]]
            if row.since > expected.since or (row.probe_at is None) != (expected.probe_at is None):
                return False
            if row.probe_at is not None:
                # A probe that is under way adds its own wait to that of the pause.
                self._note_time("pauses", "", row.probe_at - 2 * self._long_wait)
            elif row.probe is not None:
                return False
        return True

    def too_far_off(self, now: Instant) -> dict[str, str]:
        """Return each table with a time that no wait explains, and that row's stream if any."""
        # A copy may be checked on a machine whose clock is behind the log.
        present = max(now, self._newest_event_at)
        return {table: stream for table, (at, stream) in self._furthest.items() if at > present}

    def _note_time(self, table: str, stream: str, set_after: Instant) -> None:
        if isnan(set_after):  # which PostgreSQL takes for later than any time
            set_after = inf
        self._furthest[table] = max(self._furthest.get(table, (-inf, "")), (set_after, stream))


def _is_suspension_sound(row: WorkRow, replayed: Replayed, vault: StreamVault) -> bool:
    """Return whether a job may sleep or be parked as its row says, and is counted accordingly."""
    holdup, vault_rows = None, vault.rows
    if row.awaited is not None:
        awaited = msgspec.json.decode(row.awaited, type=Awaited)
        is_deferred = isinstance(replayed.events[-1].event, Deferred)
        if not (
            is_deferred
            or row.needs in (Stage.LINK, Stage.EXPORT)
            or (awaited.reading and row.needs in (Stage.READ, Stage.CHECK))
            or _takes_turns(row, replayed, vault)
        ):
            return False
        holdup = None if row.needs is Stage.EXPORT else awaited.suspension
    if row.traceback is not None:
        if row.traceback not in vault_rows or vault_rows[row.traceback].kind != Kind.TRACEBACK:
            return False
        holdup = JobSuspension.PARKED
    operation = row.job(replayed.state.id).own_operation if holdup else None
    return (row.holdup, row.held_operation) == (holdup, operation)


def _takes_turns(row: WorkRow, replayed: Replayed, vault: StreamVault) -> bool:
    """Return whether the job reads for a record that draws on rows which others draw on too."""
    items = replayed.state.items if isinstance(replayed.state, Record) else ()
    shares = (vault.validated(item.outgoing).identity.shares for item in items)
    return row.needs == Stage.READ and any(shares)
