"""Counts what a worker has done, by organisation and stage, for its log."""

import logging
from collections import Counter
from dataclasses import dataclass, field

from gisrelay.actors.actor_messages import Finished
from gisrelay.domain.message.events import Created
from gisrelay.domain.record.events import Status
from gisrelay.domain.record.state import Item, Phase
from gisrelay.domain.values import Instant, Stage

logger = logging.getLogger("gisrelay")


@dataclass(slots=True)
class _Line:
    began_at: Instant
    ended_at: Instant
    counts: Counter[str] = field(default_factory=Counter)
    in_progress: dict[str, int] = field(default_factory=dict)


class ProgressLog:
    """Every figure but `messages` counts records."""

    def __init__(self) -> None:
        self._lines: dict[tuple[str, Stage], _Line] = {}
        self._unlogged: set[tuple[str, Stage]] = set()

    def created(self, created: Created, now: Instant) -> None:
        """Count a new message."""
        if created.export:
            return
        line = self._line(created, now)
        line.counts.update(messages=1, created=len(created.entries))
        line.in_progress[created.message_guid] = len(created.entries)

    def finished(self, finished: Finished, now: Instant) -> None:
        """Count what an actor did."""
        if (created := finished.created) is None or created.export:
            return
        line = self._line(created, now)
        line.counts["sent"] += len(created.entries) if finished.first_send else 0
        line.counts.update(map(_column, finished.items))
        if asking := sum(item.phase is Phase.ASKING for item in finished.items):
            logger.warning(
                "%d records wait for an operator's answer: see `gisrelay status`", asking
            )
        if finished.in_progress:
            line.in_progress[finished.message] = len(created.entries)
        else:
            line.in_progress.pop(finished.message, None)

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
        place = (created.org, created.stage)
        line = self._lines.setdefault(place, _Line(now, now))
        line.ended_at = now
        self._unlogged.add(place)
        return line


def _column(item: Item) -> str:
    if item.status is Status.REJECTED or item.phase is Phase.ESCALATED:
        return "failed"
    return "done" if item.phase in (Phase.SETTLED, Phase.READY, Phase.ASKING) else "again"
