"""Search: by a key or its beginning, or by any GUID that the log knows."""

from contextlib import suppress

from flask import Blueprint, redirect, render_template, url_for
from werkzeug import Response

from gisrelay.application.queries.lookup import find
from gisrelay.application.unit_of_work import UnitOfWork, read_unit
from gisrelay.console.listing import lines
from gisrelay.console.visit import argument, chosen_position, visit
from gisrelay.domain.errors import InvalidRecordError, NotFoundError
from gisrelay.domain.values import GUID, MAX_KEY_LENGTH
from gisrelay.sheets.readings import NUMBER_SIGN

pages = Blueprint("searching", __name__)

_MOST_FOUND = 50


@pages.get("/search")
def search() -> str | Response:
    """A single exact match leads straight to its page."""
    query = argument("q").strip()[:MAX_KEY_LENGTH]
    query = query.strip("{}") if GUID.fullmatch(query.strip("{}")) else query
    with read_unit(visit().relay.ports) as uow:
        if GUID.fullmatch(query) and (of_house := _of_house(uow, query.lower())):
            return of_house
        streams = _keyed_like(uow, query) if query else []
        found = lines(uow, streams[:_MOST_FOUND])
        if not found[1:]:
            with suppress(NotFoundError, InvalidRecordError):
                stream, is_record = find(uow, query, {})
                page = "records.record" if is_record else "records.message"
                return redirect(url_for(page, stream=stream))
        if not found and GUID.fullmatch(query) and uow.tx.records.count(query.lower()):
            return redirect(url_for("overview.show", org=query.lower()))
    return render_template(
        "search.html", query=query, lines=found, is_cut=len(streams) > len(found), last=None
    )


def _keyed_like(uow: UnitOfWork, query: str) -> list[str]:
    """A meter's number finds its readings, whose keys have a sign before it."""
    keyed_like = uow.tx.console_queries.keyed_like
    return [
        each for key in (query, NUMBER_SIGN + query) for each in keyed_like(key, _MOST_FOUND + 1)
    ]


def _of_house(uow: UnitOfWork, house: str) -> str | None:
    found = uow.tx.console_queries.in_house(house, chosen_position(), _MOST_FOUND + 1)
    if not (page := found[:_MOST_FOUND]):
        return None
    return render_template(
        "search.html",
        query=house,
        lines=lines(uow, (each.subject for each in page)),
        is_cut=False,
        last=page[-1] if len(found) > len(page) else None,
    )
