"""The board of houses by month, a house's report, and that report's downloads."""

from io import BytesIO
from typing import Any

from flask import Blueprint, Response, abort, redirect, render_template, request, url_for
from werkzeug import Response as AnyResponse

from gisrelay.application.queries.board import BoardPlace
from gisrelay.application.queries.house_month import COUNTED, MOST_HOUSELESS
from gisrelay.application.queries.house_report import ReportPart, Shown
from gisrelay.console.downloads import attachment
from gisrelay.console.visit import (
    argument,
    checked_guid,
    checked_org,
    chosen_org,
    chosen_position,
    visit,
)
from gisrelay.domain.days import checked_month, first_of_month
from gisrelay.domain.errors import InvalidRecordError, RelayError, StorageError
from gisrelay.domain.timeliness.contents import RecordKind

pages = Blueprint("board", __name__)

_LINES_PER_PAGE = 100


@pages.get("/board")
def houses() -> str | AnyResponse | tuple[str, int]:
    """Show a page of the houses, or go to the report of the house whose address was typed."""
    queries, org, period = visit().relay.queries, chosen_org(), _chosen_period()
    refusal = None
    if typed := argument("address").strip():
        try:
            owner, house = queries.house_with_records(org, typed)
            return redirect(url_for(".report", org=owner, house=house, period=period))
        except InvalidRecordError as error:
            refusal = error.problems[0].text.render(visit().words.language)
    place = BoardPlace(argument("from_org"), argument("from_house"))
    board = queries.board(org, period, place)

    def address(to: BoardPlace) -> str:
        owner, house = to.org or None, to.house or None
        return url_for(".houses", org=org, period=period, from_org=owner, from_house=house)

    page = render_template(
        "board.html",
        org=org,
        period=period,
        board=board,
        kinds=COUNTED,
        typed=typed,
        refusal=refusal,
        first=address(BoardPlace()) if any(place) else None,
        following=address(board.following) if board.following else None,
    )
    return (page, 404) if refusal else page


@pages.get("/board/houseless")
def houseless() -> str:
    """List a month's records that are in no known house."""
    org, period = checked_org(argument("org")), _chosen_period()
    lines = visit().relay.queries.houseless(org, period)
    return render_template(
        "houseless.html", org=org, period=period, lines=lines, most=MOST_HOUSELESS
    )


@pages.get("/report")
def report() -> str:
    """Show a page of a house's report, or of the records behind one of its numbers."""
    (org, house, period), skipped = _chosen_report(), chosen_position()
    if argument("kind") not in ("", *COUNTED) or argument("shown") not in ("", *Shown):
        abort(404)
    kind = RecordKind(argument("kind")) if argument("kind") else None
    shown = Shown((kind and argument("shown")) or Shown.EXPECTED)
    # One more than fits, to learn whether a page follows.
    part = ReportPart(kind, shown, slice(skipped, skipped + _LINES_PER_PAGE + 1))
    found = visit().relay.queries.house_report(org, house, period, part)
    has_more = max(map(len, (found.lines, found.no_bill, found.no_reading))) > _LINES_PER_PAGE

    def address(after: int | None) -> str:
        view: dict[str, Any] = {"kind": kind, "shown": shown} if kind else {}
        return url_for(".report", org=org, house=house, period=period, after=after, **view)

    return render_template(
        "report.html",
        org=org,
        report=found,
        part=part,
        most=_LINES_PER_PAGE,
        first=address(None) if skipped else None,
        following=address(skipped + _LINES_PER_PAGE) if has_more else None,
    )


@pages.get("/report.xlsx")
def workbook() -> Response:
    """Send a house's whole report as a workbook."""
    (org, house, period), file = _chosen_report(), BytesIO()
    visit().relay.org(org).write_report(house, period, file, language=visit().words.language)
    return attachment(file.getvalue(), f"report-{period}-{house}.xlsx")


@pages.route("/report/evidence", methods=["GET", "POST"])
def evidence() -> Response:
    """Send a house's report as an evidence bundle. Only a POST seals the log first."""
    (org, house, period), seal = _chosen_report(), request.method == "POST"
    try:
        text = visit().relay.audit.export(
            org=org, house=house, period=period, language=visit().words.language, seal=seal
        )
    except (StorageError, InvalidRecordError):
        raise
    except RelayError:
        abort(409, "damaged" if seal else "unsealed")
    return attachment(text.encode(), f"evidence-{period}-{house}.html")


@pages.errorhandler(InvalidRecordError)
def refused(error: InvalidRecordError) -> tuple[str, int]:
    """Say why there is no such board or report."""
    cause = error.problems[0].text.render(visit().words.language)
    sentence = f"{cause[:1].upper()}{cause[1:]}."
    return render_template("problem.html", cause=sentence, way_out=("board.houses", "board")), 404


@pages.context_processor
def month_helpers() -> dict[str, object]:
    """Let the templates step from one month to the next."""
    return {"month_after": lambda period, months: first_of_month(period, months)[:7]}


def _chosen_report() -> tuple[str, str, str]:
    return checked_org(argument("org")), checked_guid(argument("house")), _chosen_period()


def _chosen_period() -> str:
    """Return the month that the address names, or else last month."""
    if argument("period"):
        return checked_month(argument("period"), "period")
    return visit().last_month()
