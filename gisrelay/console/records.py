"""The page of a record, and that of a message."""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from itertools import groupby
from typing import NamedTuple

from flask import Blueprint, abort, render_template

from gisrelay.application.ports.read_models import RecordRow
from gisrelay.application.queries import history
from gisrelay.application.queries.history import HistoryEvent
from gisrelay.application.queries.lookup import Found
from gisrelay.application.queries.reports import moment
from gisrelay.application.unit_of_work import UnitOfWork, read_unit
from gisrelay.audit.formats.v1 import flatten
from gisrelay.console.acting import actions_for
from gisrelay.console.listing import lines, restored
from gisrelay.console.visit import argument, visit
from gisrelay.domain import links
from gisrelay.domain.days import MOSCOW
from gisrelay.domain.message.state import Message
from gisrelay.domain.record.state import Record

pages = Blueprint("records", __name__)

_RECORDS_NAMED = 1_000


class Step(NamedTuple):
    """A line of a timeline: events in a row that say the same. `number` is that of the last."""

    number: int
    event: HistoryEvent
    text: str
    repeats: int
    first_at: datetime


@pages.get("/record/<stream>")
def record(stream: str) -> str:
    """As it is now, or as it was `at` a moment."""
    at, raw = _chosen_moment(), bool(argument("raw"))
    with read_unit(visit().relay.ports) as uow:
        now = restored(uow, stream, Record)
        past = [
            each for _, when, each in history.states(uow, now.id) if not at or moment(when) <= at
        ]
        then = past[-1] if past else None
        (line,) = lines(uow, [now.id])
        events = history.timeline(uow, Found(now.id, is_record=True), raw=raw)
        return render_template(
            "record.html",
            record=now,
            then=then,
            line=line,
            at=at,
            raw=raw,
            moscow=MOSCOW,
            actions=actions_for(uow, now),
            content=list(_content(uow, then)) if then and not now.erased else [],
            steps=list(_steps(events, merge=not raw)),
        )


@pages.get("/message/<stream>")
def message(stream: str) -> str:
    """Its events with their raw XML, and the records that it carries."""
    with read_unit(visit().relay.ports) as uow:
        state = restored(uow, stream, Message)
        entries = state.created.entries
        carried: list[RecordRow | None] = [
            uow.tx.records.get(each.record) for each in entries[:_RECORDS_NAMED]
        ]
        events = history.timeline(uow, Found(state.id, is_record=False), raw=True)
        return render_template(
            "message.html",
            message=state,
            carried=list(filter(None, carried)),
            steps=list(_steps(events, merge=False)),
        )


def _chosen_moment() -> datetime | None:
    if not (text := argument("at")):
        return None
    try:
        at = datetime.fromisoformat(text)
        # Times are shown to the second, so one that is typed means the end of that second.
        return (
            at.astimezone(MOSCOW)
            if at.tzinfo
            else at.replace(microsecond=0, tzinfo=MOSCOW) + timedelta(microseconds=999_999)
        )
    except (ValueError, OverflowError):
        abort(400, "time")


def _content(uow: UnitOfWork, state: Record) -> Iterator[tuple[str, str]]:
    content, words = uow.vault.content(state.shown.content), visit().words.audit
    for path, value in flatten(links.shown(content.context | content.data, content.links), ()):
        label = " / ".join(words["field"].get(name, name) for name in path)
        yield label, words["value"].get(value, value)


def _steps(events: Iterable[HistoryEvent], *, merge: bool) -> Iterator[Step]:
    told = [Step(n, each, visit().words.event(each), 1, each.at) for n, each in enumerate(events)]

    def sameness(step: Step) -> object:
        return (step.text, step.event.message, step.event.details) if merge else step.number

    for _, alike in groupby(told, sameness):
        run = list(alike)
        yield run[-1]._replace(repeats=len(run), first_at=run[0].first_at)
