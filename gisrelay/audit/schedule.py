"""Checks the tables `work` and `pauses`, which say when each job may run.

The log does not fix their times. Those also depend on the settings of the day, on failures, on
operators and on steps of the clock. So a time is only checked not to be too far off.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple
from functools import partial
from math import inf, isnan
from typing import Any, TypeAlias

import msgspec

from gisrelay.application import projections
from gisrelay.application.ports.raw_rows import PauseRow, VaultRow, WorkRow
from gisrelay.application.ports.store import Kind
from gisrelay.application.ports.work import Awaited, Job, JobSuspension
from gisrelay.audit.streams import Replayed
from gisrelay.domain.content import ValidatedContent
from gisrelay.domain.export.state import Export
from gisrelay.domain.message.state import Message
from gisrelay.domain.organisation import Organisation, Paused, Proof
from gisrelay.domain.record.events import Deferred
from gisrelay.domain.record.state import Record
from gisrelay.domain.timing import DAY_SECONDS, WATCH_SECONDS, Timing
from gisrelay.domain.upload.state import Upload
from gisrelay.domain.values import Instant, Ref, Stage

_Row: TypeAlias = tuple[Any, ...]

_NO_WAITS = Timing(poll=(0,), retry=(0,), grace=0, recheck=(0,))
_USUAL = Timing()
_NO_RECHECKS = Timing(recheck=(inf,))


class Schedule:
    """Is shown each stream in turn, and then says whether the pauses and the times are sound."""

    def __init__(self, timing: Timing) -> None:
        # The settings may have been longer when a row was written, so there is room for that.
        self._short_wait = max(DAY_SECONDS, *timing.retry)
        self._long_wait = max(
            WATCH_SECONDS, *timing.poll, *timing.retry, *timing.recheck, timing.grace, timing.lease
        )
        self._pauses: dict[_Row, tuple[Paused, Instant]] = {}
        self._newest_event_at = -inf
        # For each table: the earliest present that explains its times, and the stream that asks it.
        self._furthest: dict[str, tuple[Instant, str]] = {}

    def note(self, replayed: Replayed) -> None:
        """Take note of a stream's times, and of the pauses that it has in force."""
        self._newest_event_at = max(self._newest_event_at, *(each.at for each in replayed.events))
        if isinstance(replayed.state, Organisation):
            for _, _, at, event, _ in replayed.events:
                if (
                    isinstance(event, Paused)
                    and (event.scope, event.cause) in replayed.state.pauses
                ):
                    self._pauses[*astuple(event.scope), event.cause] = (event, at)

    def is_work_sound(
        self,
        replayed: Replayed,
        rows: Sequence[_Row],
        pieces: Mapping[str, VaultRow],
        filed_as: Callable[[Ref], ValidatedContent],
    ) -> bool:
        """Return whether a stream has the job that its events call for, or rightly has none."""
        job_with = partial(_job, replayed, filed_as)
        prompt = job_with(_NO_WAITS)
        if not rows:
            # Whether a recheck still falls within the watch depends on the settings.
            return prompt is None or job_with(_NO_RECHECKS) is None
        try:
            (row,) = msgspec.convert(rows, list[WorkRow])
            is_held_openly = _is_held_openly(row, replayed, pieces)
        except (msgspec.MsgspecError, ValueError):
            return False

        state = replayed.state
        asked = projections.asked_job(state, 0) if isinstance(state, Message) else None
        if row.job(state.id)._replace(due_at=0) not in (
            each._replace(due_at=0) for each in (prompt, asked) if each
        ):
            return False
        waits = row.failures or prompt != job_with(_USUAL)
        wait = self._long_wait if waits else self._short_wait
        if not (prompt and row.due_at <= prompt.due_at + wait):
            self._note_time("work", state.id, row.due_at - wait)
        if row.leased_until is not None:
            self._note_time("work", state.id, row.leased_until - self._long_wait)
        return is_held_openly

    def are_pauses_sound(self, rows: Sequence[_Row]) -> bool:
        """Return whether the table has just the pauses that the log has in force."""
        try:
            pauses = msgspec.convert(rows, list[PauseRow])
            stored = {row[:4]: msgspec.json.decode(row.paused, type=Paused) for row in pauses}
        except msgspec.MsgspecError:
            return False
        if stored != {place: paused for place, (paused, _) in self._pauses.items()}:
            return False
        for row in pauses:
            paused, began_at = self._pauses[row[:4]]
            is_probed = paused.until is not Proof.OPERATOR
            if row.since > began_at or is_probed != (row.probe_at is not None):
                return False
            if row.probe_at is not None:
                # A probe that is under way adds its own wait to that of the pause.
                self._note_time("pauses", "", row.probe_at - 2 * self._long_wait)
            elif row.probe is not None:
                return False
        return True

    def too_far_off(self, now: Instant) -> dict[str, str]:
        """Return each table with a time that no wait explains, and the stream if it is of one."""
        # A copy may be checked on a machine whose clock is behind the log.
        present = max(now, self._newest_event_at)
        return {table: stream for table, (at, stream) in self._furthest.items() if at > present}

    def _note_time(self, table: str, stream: str, set_after: Instant) -> None:
        if isnan(set_after):  # which PostgreSQL takes for later than any time
            set_after = inf
        self._furthest[table] = max(self._furthest.get(table, (-inf, "")), (set_after, stream))


def _job(
    replayed: Replayed, filed_as: Callable[[Ref], ValidatedContent], timing: Timing
) -> Job | None:
    match state := replayed.state:
        case Record():
            return projections.record_job(state, filed_as, timing)
        case Message():
            return projections.message_job(state, timing)
        case Export():
            return projections.export_job(state, timing)
        case Upload():
            return projections.upload_job(state, timing)
        case _:
            return None


def _is_held_openly(row: WorkRow, replayed: Replayed, pieces: Mapping[str, VaultRow]) -> bool:
    """Return whether a job that sleeps or is parked can be so, and is counted where it shows."""
    holdup = None
    if row.awaited is not None:
        awaited = msgspec.json.decode(row.awaited, type=Awaited)
        is_deferred = isinstance(replayed.events[-1].event, Deferred)
        if not (is_deferred or row.needs in (Stage.LINK, Stage.EXPORT)):
            return False
        holdup = None if row.needs is Stage.EXPORT else awaited.suspension
    if row.traceback is not None:
        if row.traceback not in pieces or pieces[row.traceback].kind != Kind.TRACEBACK:
            return False
        holdup = JobSuspension.PARKED
    operation = row.job(replayed.state.id).own_operation if holdup else None
    return (row.holdup, row.held_operation) == (holdup, operation)
