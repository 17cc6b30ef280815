"""Counts what a worker has done, by organisation and stage, for its log."""

import logging
from collections import Counter
from dataclasses import dataclass, field

from gisrelay.application.delivery.message_calls import CallResult
from gisrelay.domain.message.events import Created
from gisrelay.domain.record.events import Status
from gisrelay.domain.record.state import Item, Phase
from gisrelay.domain.values import Instant, Stage

logger = logging.getLogger("gisrelay")

LOG_EVERY_SECONDS = 10.0


@dataclass(slots=True)
class _Line:
    """The counts of one organisation and stage."""

    began_at: Instant
    ended_at: Instant
    counts: Counter[str] = field(default_factory=Counter)
    in_progress: dict[str, int] = field(default_factory=dict)


class ProgressLog:
    """A worker's running counts. Every figure but `messages` counts records."""

    def __init__(self, now: Instant) -> None:
        self._logged_at = now
        self._lines: dict[tuple[str, Stage], _Line] = {}
        self._unlogged: set[tuple[str, Stage]] = set()

    def count_message(self, created: Created, now: Instant) -> None:
        """Count a new message."""
        if created.export:
            return
        line = self._line(created, now)
        line.counts.update(messages=1, created=len(created.entries))
        line.in_progress[created.message_guid] = len(created.entries)

    def count_result(self, result: CallResult, now: Instant) -> None:
        """Count what became of a message's records in one call."""
        if (created := result.created).export:
            return
        line = self._line(created, now)
        line.counts["sent"] += len(created.entries) if result.first_send else 0
        line.counts.update(map(_column, result.items))
        if asking := sum(item.phase is Phase.ASKING for item in result.items):
            logger.warning(
                "%d records wait for an operator's answer: see `gisrelay status`", asking
            )
        if result.in_progress:
            line.in_progress[created.message_guid] = len(created.entries)
        else:
            line.in_progress.pop(created.message_guid, None)

    def log_if_due(self, now: Instant) -> None:
        """Log the changed lines, but at most once in `LOG_EVERY_SECONDS`."""
        if abs(now - self._logged_at) >= LOG_EVERY_SECONDS:
            self.log()
            self._logged_at = now

    def log(self) -> None:
        """Log the lines that have changed since they were last logged."""
        for org, stage in sorted(self._unlogged, key=lambda at: (at[0], list(Stage).index(at[1]))):
            line = self._lines[org, stage]
            logger.info(
                "%s %s: %d created, %d sent, %d in progress, %d done, %d failed, "
                "%d to be tried again; messages: %d, seconds: %.1f",
                org,
                stage,
                line.counts["created"],
                line.counts["sent"],
                sum(line.in_progress.values()),
                line.counts["done"],
                line.counts["failed"],
                line.counts["again"],
                line.counts["messages"],
                line.ended_at - line.began_at,
            )
        self._unlogged.clear()

    def _line(self, created: Created, now: Instant) -> _Line:
        key = (created.org, created.stage)
        line = self._lines[key] = self._lines.get(key) or _Line(now, now)
        line.ended_at = now
        self._unlogged.add(key)
        return line


def _column(item: Item) -> str:
    if item.status is Status.REJECTED or item.phase is Phase.ESCALATED:
        return "failed"
    return "done" if item.phase in (Phase.SETTLED, Phase.READY, Phase.ASKING) else "again"
