"""The page of a record, and that of a message."""

from collections.abc import Iterable, Iterator
from datetime import datetime, time, timedelta
from itertools import groupby
from typing import NamedTuple

from flask import Blueprint, abort, render_template

from gisrelay.application.queries.history import HistoryEvent
from gisrelay.console.content import sections
from gisrelay.console.visit import argument, checked_guid, checked_record_id, chosen_position, visit
from gisrelay.domain.days import MOSCOW, moment_of

pages = Blueprint("records", __name__)


class Step(NamedTuple):
    """A line of a timeline: consecutive events that say the same. `number` is the last one's."""

    number: int
    event: HistoryEvent
    text: str
    repeats: int
    first_at: datetime


@pages.get("/record/<stream>")
def record(stream: str) -> str:
    """Show a record as it is now, or as it was at the moment that `?at=` names."""
    at, raw = _chosen_moment(), bool(argument("raw"))
    details = visit().relay.queries.record(checked_record_id(stream), at, raw=raw)
    return render_template(
        "record.html",
        record=details,
        at=at,
        raw=raw,
        moscow=MOSCOW,
        sections=sections(details.snapshot, visit()) if details.snapshot else [],
        steps=list(_steps(details.events, merge=not raw)),
    )


@pages.get("/message/<stream>")
def message(stream: str) -> str:
    """Show a message's events with their raw XML, and the records that it carries."""
    skipped = chosen_position()
    details = visit().relay.queries.message(checked_guid(stream), skipped)
    steps = list(_steps(details.events, merge=False))
    return render_template("message.html", message=details, steps=steps, skipped=skipped)


def _chosen_moment() -> datetime | None:
    if not (text := argument("at")):
        return None
    try:
        at = moment_of(text, time.max)
        # Times are shown to the second, so one that is typed means the end of that second.
        return (
            at.astimezone(MOSCOW)
            if at.tzinfo
            else at.replace(microsecond=0, tzinfo=MOSCOW) + timedelta(microseconds=999_999)
        )
    except (ValueError, OverflowError):
        abort(400, "time")


def _steps(events: Iterable[HistoryEvent], *, merge: bool) -> Iterator[Step]:
    """Put a timeline into words. With `merge`, a run of like events becomes one step."""
    told = [Step(n, each, visit().words.event(each), 1, each.at) for n, each in enumerate(events)]

    def sameness(step: Step) -> object:
        return (step.text, step.event.message, step.event.details) if merge else step.number

    for _, alike in groupby(told, sameness):
        run = list(alike)
        yield run[-1]._replace(repeats=len(run), first_at=run[0].first_at)
