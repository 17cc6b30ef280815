"""The one list of records, to which every count leads."""

from math import isfinite

from flask import Blueprint, abort, render_template, request, url_for

from gisrelay.application.queries.advice import advice
from gisrelay.application.queries.attention_groups import Group
from gisrelay.application.queries.deadlines import Lateness
from gisrelay.application.queries.record_lists import Filter, Place
from gisrelay.application.queries.reports import RECORD_STATUSES
from gisrelay.console.visit import argument, chosen_group, chosen_org, chosen_position, visit
from gisrelay.domain.record.events import Status

pages = Blueprint("lists", __name__)

_LINES_PER_PAGE = 50
_STATUSES: dict[str, Status | Lateness] = {
    **{each.value: each for each in RECORD_STATUSES},
    **{each.value: each for each in Lateness},
}
_LATEST_TIME = 2**35  # a date in the fourth millennium


@pages.get("/records")
def records() -> str:
    """Show a page of the records that have a `status`, or that need attention for a `cause`."""
    queries, after = visit().relay.queries, _chosen_place()
    wanted = chosen_group() if argument("cause") else _chosen_filter()
    page = queries.list_page(wanted, after, _LINES_PER_PAGE)
    group = wanted if isinstance(wanted, Group) else None
    return render_template(
        "list.html",
        org=wanted.org,
        wanted=wanted,
        group=group,
        advice=advice(group.cause) if group else None,
        page=page,
        statuses=_STATUSES,
        known=queries.kinds_of_work(),
        first=_address(wanted, None) if after else None,
        following=_address(wanted, page.last) if page.last else None,
    )


def _chosen_filter() -> Filter:
    if (status := _STATUSES.get(argument("status") or Status.PENDING)) is None:
        abort(404)
    period = (_chosen_time("start"), _chosen_time("end")) if isinstance(status, Status) else ()
    return Filter(status, chosen_org(), argument("operation") or None, *period)


def _chosen_place() -> Place | None:
    if not (position := chosen_position()):
        return None
    at = _chosen_time("after_at") or 0
    return Place(argument("after_org"), argument("after_operation"), at, position)


def _chosen_time(name: str) -> float | None:
    """Return a Unix time from the address, or answer 400 if it is outside the calendar."""
    at = request.args.get(name, type=float)
    if at is not None and not (isfinite(at) and 0 <= at < _LATEST_TIME):
        abort(400, "time")
    return at


def _address(wanted: Filter | Group, after: Place | None) -> str:
    """Return the address of the list's page that follows a place, or of its first page."""
    values = wanted._asdict()
    if after:
        values |= {"after": after.position, "after_at": after.at}
        values |= {"after_org": after.org, "after_operation": after.operation}
    return url_for("lists.records", **values)
