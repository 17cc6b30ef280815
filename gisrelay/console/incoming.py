"""What has come from GIS: residents' readings, payments and debt requests, as pages and files."""

from io import BytesIO
from math import inf, isfinite
from typing import Any, Literal

from flask import Blueprint, Response, abort, render_template, request, url_for

from gisrelay.application.queries.incoming_lists import Feed, IncomingFilter, IncomingPlace
from gisrelay.console.downloads import attachment
from gisrelay.console.visit import argument, chosen_org, chosen_position, visit
from gisrelay.domain import days
from gisrelay.domain.timing import DAY_SECONDS
from gisrelay.sheets import incoming_report

pages = Blueprint("incoming", __name__)

MAX_DOWNLOADED_ROWS = 50_000

_FEEDS = f"<any({', '.join(Feed)}):feed>"
_LINES_PER_PAGE = 50


@pages.get("/incoming")
@pages.get(f"/incoming/{_FEEDS}")
def show(feed: str = Feed.READINGS.value) -> str:
    """Show a page of one feed, with when it was last read."""
    queries, wanted, after = visit().relay.queries, _chosen_filter(feed), _chosen_place()
    page = queries.incoming_page(wanted, after, _LINES_PER_PAGE)
    kept: dict[str, Any] = {"org": wanted.org} | {
        name: argument(name) or None for name in ("from", "to", "by")
    }
    following = None
    if last := page.last:
        place: dict[str, Any] = {
            "after": last.position,
            "after_at": last.at,
            "open": int(last.is_open) or None,
        }
        following = url_for("incoming.show", feed=feed, **kept, **place)
    return render_template(
        "incoming.html",
        org=wanted.org,
        feed=feed,
        page=page,
        kept=kept,
        obstacles=queries.obstacles(wanted.org),
        first=url_for("incoming.show", feed=feed, **kept) if after else None,
        following=following,
    )


@pages.get(f"/incoming/{_FEEDS}.<any(xlsx, csv):kind>")
def download(feed: str, kind: Literal["xlsx", "csv"]) -> Response:
    """Send every row that the page's filters pick, as a spreadsheet."""
    wanted, file = _chosen_filter(feed), BytesIO()
    if (lines := visit().relay.queries.all_incoming(wanted, MAX_DOWNLOADED_ROWS)) is None:
        abort(400, "too_many_rows")
    names = {org: visit().org_name(org) or org for org in {line.org for line in lines}}
    incoming_report.write(wanted.feed, lines, names, file, kind, visit().words.language)
    return attachment(file.getvalue(), f"{feed}.{kind}")


def _chosen_filter(feed: str) -> IncomingFilter:
    start, last = _chosen_day("from", -inf), _chosen_day("to", inf)
    if start > last:
        abort(400, "backward_period")
    by_arrival = argument("by") == "arrival"
    return IncomingFilter(Feed(feed), chosen_org(), start, last + DAY_SECONDS, by_arrival)


def _chosen_day(name: str, default: float) -> float:
    """Return the start of a day that the address names, or answer 400 if it is no date."""
    start = days.start_of(text) if (text := argument(name).strip()) else default
    return abort(400, "time") if start is None else start


def _chosen_place() -> IncomingPlace | None:
    if not (position := chosen_position()):
        return None
    if not isfinite(at := request.args.get("after_at", inf, type=float)):
        abort(400, "time")
    return IncomingPlace(at, position, bool(argument("open")))
